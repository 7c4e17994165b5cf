"""Finds numbers written in digits or in English words. Values are exact, and nothing is ever evaluated."""

import math
import re
import unicodedata
from collections.abc import Iterator
from fractions import Fraction
from typing import Literal, NamedTuple

Form = Literal["digits", "words", "ordinal", "share"]


class Number(NamedTuple):
    """A number in a text."""

    start: int
    end: int
    value: Fraction
    core: tuple[int, int]
    """Where the number stands without its sign and scale word."""
    form: Form = "digits"
    """A `share` is a fraction in words, such as "half"."""
    scale: int = 1
    """The part of the value that a closing word such as "million" gave."""
    weak: bool = False
    """An article, or digits inside a name: a number only where there is no better one."""


def _counted(words: str, first: int, step: int = 1) -> dict[str, int]:
    return {word: first + step * position for position, word in enumerate(words.split())}


CARDINALS = _counted("zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen", 0)
CARDINALS |= _counted("fifteen sixteen seventeen eighteen nineteen", 15)
CARDINALS |= _counted("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10)
ORDINALS = _counted("first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth", 1)
ORDINALS |= {word + "th": value for word, value in CARDINALS.items() if word.endswith("teen")}
ORDINALS |= {word[:-1] + "ieth": value for word, value in CARDINALS.items() if word.endswith("ty")}
SCALES = {"thousand": 10**3, "lakh": 10**5, "million": 10**6, "crore": 10**7, "billion": 10**9, "trillion": 10**12}
MULTIPLES = SCALES | {"dozen": 12, "hundred": 100, "grand": 10**3, "mil": 10**6, "mn": 10**6, "bn": 10**9}
PARTS = {"half": 2, "halve": 2, "quarter": 4} | {word: value for word, value in ORDINALS.items() if 2 < value <= 10}
COUNTS = {"once": 1, "single": 1, "twice": 2, "double": 2, "couple": 2, "pair": 2, "thrice": 3, "triple": 3}
ARTICLES = {"a", "an"}
VAGUE = {"few", "lot", "bit", "little", "while", "bunch", "number", "handful"}
FIRST_WORDS = {*CARDINALS, *ORDINALS, *SCALES, *COUNTS, *ARTICLES, "dozen", "hundred", "half", "quarter", "pi", "π"}

MAX_DIGITS = 60
VULGAR = "¼½¾⅓⅔⅕⅛⅜⅝⅞"
PLAIN = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻−", "0123456789--")
TOKEN = re.compile(rf"\d|(?<![\w.)\]])\.\d|[{VULGAR}]|[A-Za-zÀ-ÿπ]+")
WORD = re.compile(r"[ -]?([A-Za-zÀ-ÿπ]+)")
NEXT_WORD = re.compile(r"[ -]([A-Za-zÀ-ÿ]+)")
EXPONENT = re.compile(
    r"[eE]([-+−]?\d{1,3})(?!\w)| ?[x×*·] ?10(?:(?:\^|\*\*)[({]?([-+−]?\d{1,3})(?!\d)[)}]?|(⁻?[⁰¹²³⁴-⁹]{1,3}))"
)
POWER_OF_TEN = re.compile(r"(?<!\^)10(?:(?:\^|\*\*)\(?([-+−]?\d{1,3})(?![\d^])\)?|(⁻?[⁰¹²³⁴-⁹]{1,3}))")
FRACTION = re.compile(r"(?<![/\d])(?:(\d{1,4}) (?=\d/))?(\d{1,4})/([1-9]\d{0,3})(?![/\d]|\.\d)")
GLYPH = re.compile(rf" ?([{VULGAR}])")
PI = re.compile(r" ?\*? ?(?:π|[Pp]i\b)(?: ?/ ?([1-9]\d?))?")
ORDINAL_ENDING = re.compile(r"(?:st|nd|rd|th)\b")
AND_PART = re.compile(r"[ -]and[ -](?:an?|one|(three))[ -](half|quarter)s?\b", re.I | re.A)
OF_A = re.compile(r"(?: of)?(?: an?)?", re.I)
MINUS = re.compile(
    r"(?:(?<![\w)\]%°-])[-−–][$€£]?|(?<!\d )\b(?i:minus|negative) [$€£]?"
    # In "5x^2 - 7x" the second coefficient is -7, while "10 - 7" has no negative number.
    r"|(?:(?<=[\d\s][xyzt])|(?<=^[xyzt])|(?<=[xyzt]\^\d)|(?<=[xyzt]\*\*\d)|(?<=[xyzt][²³])) ?[-−] ?)\Z"
)
INSIDE_NAME = re.compile(r"(?:(?<!\d)[A-Za-z_](?<![ m]x)|[A-Za-z](?:\^|\*\*))\Z")


def _digits(group: str, point: str, spaces: str) -> re.Pattern[str]:
    g, p = re.escape(group), re.escape(point)
    return re.compile(
        rf"(?<!\d{g})(?P<grouped>(?:[1-9]\d{{0,2}}(?:[{g}{spaces}]\d{{3}}){{1,7}}"
        rf"|[1-9]\d?(?:{g}\d\d){{1,4}}{g}\d{{3}})(?!\d|{g}\d))(?:{p}(?P<decimals>\d+))?"
        rf"|(?<!\d{p})(?P<whole>\d*)(?:{p}|\.)(?P<part>\d+)(?!\d|{p}\d)|\d+"
    )


DIGITS = {".": _digits(",", ".", "\u00a0\u202f’"), ",": _digits(".", ",", "\u00a0\u202f’ ")}


def find_numbers(text: str, *, decimal: str = ".") -> Iterator[Number]:
    """Yield the numbers of a text in order. `decimal` is the writer's decimal mark, "." or ","."""
    position = 0
    while token := TOKEN.search(text, position):
        position = token.end()
        if not token[0][0].isalpha():
            position, number = _read_digits(text, token.start(), decimal)
        else:
            number = _read_words(text, token.start(), token[0].lower()) if token[0].lower() in FIRST_WORDS else None
        if number:
            number = _signed(text, _scaled(text, number))
            position = max(position, number.end)
            yield number


def _read_digits(text: str, start: int, decimal: str) -> tuple[int, Number | None]:
    match = DIGITS[decimal].match(text, start) or DIGITS["."].match(text, start)
    if not match:
        glyph = GLYPH.match(text, start)
        return start + 1, Number(start, start + 1, _glyph(glyph), (start, start + 1)) if glyph else None
    end = match.end()
    if end - start > MAX_DIGITS:
        return end, None
    if match["grouped"] and _is_bracketed_list(text, match):
        end = text.index(",", start)
        return end, Number(start, end, Fraction(int(text[start:end])), (start, end))
    decimals = match["decimals"] or match["part"] or ""
    whole = re.sub(r"\D", "", match["grouped"]) if match["grouped"] else match["whole"] if decimals else match[0]
    value = Fraction(int(whole + decimals), 10 ** len(decimals)) if decimals else Fraction(int(whole))
    if power := POWER_OF_TEN.match(text, start) or EXPONENT.match(text, end):
        exponent = int(power[power.lastindex or 0].translate(PLAIN))
        value, end = (value if power.re is EXPONENT else 1) * Fraction(10) ** exponent, power.end()
    elif fraction := FRACTION.match(text, start):
        value, end = int(fraction[1] or 0) + Fraction(int(fraction[2]), int(fraction[3])), fraction.end()
    elif glyph := GLYPH.match(text, end):
        value, end = value + _glyph(glyph), glyph.end()
    elif pi := PI.match(text, end):
        value, end = value * Fraction(math.pi) / int(pi[1] or 1), pi.end()
    elif ending := ORDINAL_ENDING.match(text, end):
        return ending.end(), Number(start, ending.end(), value, (start, end), "ordinal")
    weak = bool(INSIDE_NAME.search(text, max(0, start - 3), start))
    return end, Number(start, end, value, (start, end), weak=weak)


def _glyph(match: re.Match[str]) -> Fraction:
    return Fraction(unicodedata.numeric(match[1])).limit_denominator(8)


def _is_bracketed_list(text: str, match: re.Match[str]) -> bool:
    """Tell "[100,200]" from a hundred thousand."""
    before, after = text[match.start() - 1 : match.start()], text[match.end() : match.end() + 1]
    enclosed = before == "[" or (before, after) == ("(", ")")
    return enclosed and "," in match["grouped"] and ",0" not in match["grouped"]


def _read_words(text: str, start: int, word: str) -> Number | None:
    end = start + len(word)
    if word in ARTICLES:
        following = NEXT_WORD.match(text, end)
        name = following[1].lower() if following else ""
        if not following or name in VAGUE:
            return None
        if name not in (*SCALES, "hundred", "dozen", "couple", "pair", "single", "half", "quarter"):
            return Number(start, end, Fraction(1), (start, end), "words", weak=True)
        number = _read_words(text, following.start(1), name)
        return number._replace(start=start) if number else None
    if word in ("pi", "π"):
        pi = PI.match(text, start)
        return Number(start, pi.end(), Fraction(math.pi) / int(pi[1] or 1), (start, pi.end()), "words") if pi else None
    if word in ("half", "quarter"):
        return Number(start, end, Fraction(1, PARTS[word]), (start, end), "share")
    if word in COUNTS or word == "dozen":
        return Number(start, end, Fraction(COUNTS.get(word, 12)), (start, end), "words")
    return _read_cardinal(text, start)


def _read_cardinal(text: str, start: int) -> Number | None:
    """Read "two thousand and forty-one", stopping before the "and" of "one hundred and two hundred"."""
    total, group, scale, position = 0, 0, 0, start
    best: Number | None = None
    before_and: Number | None = None
    while match := WORD.match(text, position):
        word, position = match[1].lower(), match.end()
        small = CARDINALS.get(word, ORDINALS.get(word))
        if small is not None:
            is_round = group % 100 == 0 and total + group > 0
            fits = best is None or is_round or (group % 10 == 0 and group % 100 >= 20 and 0 < small < 10)
            if not fits or (word == "second" and best and match[0] + str(group) != "-second20"):
                break
            group += small
        elif word == "hundred" and group < 100 and (group or not best):
            group = (group or 1) * 100
        elif word in SCALES and (not scale or SCALES[word] < scale) and (group or not best):
            scale = SCALES[word]
            total, group, before_and = total + (group or 1) * scale, 0, None
        elif word == "and" and best and group % 100 == 0 and total + group > 0 and best is not before_and:
            before_and = best
            continue
        else:
            best = before_and if before_and and (word == "hundred" or word in SCALES) else best
            break
        form: Form = "ordinal" if word in ORDINALS else "words"
        best = Number(start, position, Fraction(total + group), (start, position), form, SCALES.get(word, 1))
        if form == "ordinal":
            return best
    return _with_decimals(text, best) if best else None


def _with_decimals(text: str, number: Number) -> Number:
    """Read on through "two point five" and "two thirds"."""
    following = NEXT_WORD.match(text, number.end)
    word = following[1].lower() if following else ""
    parts = PARTS.get(word.removesuffix("s"), 0)
    if following and 0 < number.value < parts and word.endswith("s") == (number.value > 1):
        return Number(number.start, following.end(), number.value / parts, (number.start, following.end()), "share")
    place = Fraction(1, 10)
    while word == "point" and following and (following := NEXT_WORD.match(text, following.end())):
        digit = CARDINALS.get(following[1].lower(), 10)
        if digit > 9 or place.denominator > 10**9:
            break
        number = Number(number.start, following.end(), number.value + digit * place, (number.start, following.end()))
        place /= 10
    return number


def and_part(text: str, position: int) -> tuple[int, Fraction]:
    """Return the end and the value of an "and a half" at a position; the value is 0 where there is none."""
    match = AND_PART.match(text, position)
    return (match.end(), Fraction(3 if match[1] else 1, PARTS[match[2].lower()])) if match else (position, Fraction(0))


def _scaled(text: str, number: Number) -> Number:
    if number.weak or number.form == "ordinal":
        return number
    end, extra = and_part(text, number.end)
    if extra:
        number = number._replace(end=end, value=number.value + extra * number.scale, core=(number.start, end))
    for _ in range(2):  # "3 hundred thousand"
        filler = OF_A.match(text, number.end) if number.form == "share" else None
        following = WORD.match(text, filler.end() if filler else number.end)
        scale = MULTIPLES.get(following[1].lower().removesuffix("s")) if following else None
        if not following or not scale:
            break
        form = "words" if number.form == "share" else number.form
        number = number._replace(end=following.end(), value=number.value * scale, scale=scale, form=form)
    return number


def _signed(text: str, number: Number) -> Number:
    minus = None if number.weak else MINUS.search(text, max(0, number.start - 10), number.start)
    if not minus:
        return number
    return number._replace(start=minus.start() + minus[0].startswith(" "), value=-number.value)
