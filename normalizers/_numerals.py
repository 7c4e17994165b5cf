"""Reads one number that is written in digits."""

import math
import re
import unicodedata
from fractions import Fraction
from typing import Literal, NamedTuple

from elm.normalizers._units import dimension, read_unit

Form = Literal["digits", "words", "spoken", "ordinal", "share"]


class Number(NamedTuple):
    """A number in a text."""

    start: int
    end: int
    value: Fraction
    core: tuple[int, int]
    """Where the number stands without its sign."""
    form: Form = "digits"
    """A `share` is a fraction in words, such as "half". A `spoken` number is said in parts: "six oh nine"."""
    scale: int = 1
    """The part of the value that a closing word such as "million" gave."""
    weak: bool = False
    """An article, or digits inside a name: a number only where there is no better one."""
    unclear: bool = False
    """Some of it was not understood, so `value` means nothing."""
    pieces: tuple[tuple[int, int], ...] = ()
    """Where it could also be several numbers, as "120/80" and "250 500" could: each of them."""
    figures: str = ""
    """The digits of a spoken number, with any leading zeros."""


MAX_DIGITS = 60
VULGAR = "¼½¾⅐⅑⅒⅓⅔⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞"
PLAIN = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻−", "0123456789--")
EXPONENT = re.compile(
    r"\.?[eE]([-+−]?\d{1,3})(?!\w)|(?: ?[xX×*·⋅] ?| times )10"
    r"(?: ?(?:\^|\*\*) ?[({]?([-+−]?\d{1,3})(?![./]?\d)[)}]?|(⁻?[⁰¹²³⁴-⁹]{1,3}))"
    r"| times (?:10|ten) to the (?:power (?:of )?)?((?:minus |negative |[-−])?\d{1,3})(?:st|nd|rd|th)?\b"
)
# After decimals only: "12 E 6" is a seat, and "3 x 10-12" a workout.
LOOSE_EXPONENT = re.compile(
    r"(?: [eE](?: (?=[-+−]|\d\d?[.!?]?$))?|(?:(?<=\b\d\.\d)|(?<=\b\d\.\d\d)|(?<=\b\d\.\d{3})) ?[x×] ?10(?=[-−]))"
    r"([-+−]?\d{1,2})(?!\w|\.\d| reps)"
)
RADIX = re.compile(r"(?<!\w)0(?:[xX][0-9a-fA-F]{1,16}|o[0-7]{1,20}|b[01]{1,60})\b")
POWER_OF_TEN = re.compile(r"(?<!\^)10(?:(?:\^|\*\*)\(?([-+−]?\d{1,3})(?![\d^]|\.\d)\)?|(⁻?[⁰¹²³⁴-⁹]{1,3}))")
POWER = re.compile(
    r"(?<![\^\w])(\d{1,4}(?:\.\d{1,6})?)(?:\^|\*\*)(?P<exponent>-?\d{1,2}(?P<part>\.\d{1,6})?)(?![\w^]|\.\d)"
)
INNER_K = re.compile(r"k(\d)\b")
FRACTION = re.compile(
    r"(?<![/\d])(?:(\d{1,4})(?:[ \u00a0]{1,4}|-)(?=\d\d?[/⁄]\d\d?(?!\d)))?(\d{1,4})"
    r"(?:[/⁄]|(?<!\d\d) / (?=\d\d?\b))([1-9]\d{0,2}(?:,?000){1,3}|[1-9]\d{0,3})(?![/\d]|\.\d| / )(?:(?:rd|th)s?\b)?"
)
GLYPH = re.compile(rf"[ -]{{0,4}}([{VULGAR}])")
PI = re.compile(r" ?\*? ?(?:π|[Pp]i\b)(?: ?/ ?([1-9]\d?))?")
# The "st" of "12st 4lb" is a stone.
ORDINAL_ENDING = re.compile(r"(?:st(?! \d)|(?<=1)(?<!11)st|(?:nd|rd|th)s?)\b", re.I)
INSIDE_NAME = re.compile(r"(?:(?<!\d)[A-Za-z_](?<![ m]x)|[A-Za-z](?:\^|\*\*))\Z")
ISO_LENGTH = re.compile(r"(?<=\bPT)[\d.]+[HMS]")
SPACED = re.compile(
    r"(?<![\w:/#.])(?<!\d[ ,-])(?<!\w-)(?<!\[)([1-9]\d{0,2}(?:(?: ?,)? {1,4}(?=0)\d{3}| \d{3}){1,6})(?:[.,](\d{1,9}))?"
    r"(?![\d:/\]%]|-\w| \d|[.,]\d|ths?\b)"
)
MARKED = re.compile(r"(?<![\w.,])\d+(?:(?:[.,]|\.\.(?=\d\d?\b))\d+){1,20}|(?<![\w.,-])[1-9]\d*[oO]+[\doO]*\b")
OTHER_MARKS = re.compile(r"[1-9]\d{0,2}(?:([.,])\d{3})(?:\1\d{3}){0,4}(?:(?!\1)[.,](\d+))?")
DATE = re.compile(r"\d\d?\.\d\d?\.\d\d(?:\d\d)?|\d{4}\.\d\d?\.\d\d?")
LIST_GOES_ON = re.compile(r"[)\]}]|(?:,? and|,| or) -?\d")
DIGIT_RUN = re.compile(r"\d+")
PLURAL = re.compile(r" (?!(?:is|as|was|has|this|plus|less|thanks|pls|across|towards)\b)(?:[a-z]+ )??[a-z]+s\b")


def _digits(group: str, point: str) -> re.Pattern[str]:
    g, p = re.escape(group), re.escape(point)
    return re.compile(
        rf"(?<!\d{g})(?P<grouped>(?:[1-9]\d{{0,2}}(?:[{g}\u00a0\u2009\u202f’'_]\d{{3}}){{1,7}}"
        rf"|[1-9]\d?(?:{g}\d\d){{1,4}}{g}\d{{3}})(?!\d|{g}\d))(?:{p}(?P<decimals>\d+))?"
        rf"|(?<!\d{p})(?P<whole>\d*)(?:{p}|\.)(?P<part>\d+)(?!\d|{p}\d)|\d+"
    )


DIGITS = {".": _digits(",", "."), ",": _digits(".", ",")}


def read_numeral(text: str, start: int, decimal: str) -> tuple[int, Number | None]:
    """Return where the digits at a position end, and their number unless they are too many."""
    if radix := RADIX.match(text, start):
        return radix.end(), Number(start, radix.end(), Fraction(int(radix[0], 0)), radix.span())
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
    if number := _spaced(text, start) or _marked(text, start, end):
        return number.end, number
    decimals = match["decimals"] or match["part"] or ""
    value = _value(match["grouped"] or (match["whole"] if decimals else match[0]), decimals)
    pieces: tuple[tuple[int, int], ...] = ()
    loose = LOOSE_EXPONENT.match(text, end) if decimals else None
    if power := POWER_OF_TEN.match(text, start) or EXPONENT.match(text, end) or loose:
        exponent = int(re.sub("[a-z]+ ", "-", power[power.lastindex or 0]).translate(PLAIN))
        value, end = (1 if power.re is POWER_OF_TEN else value) * Fraction(10) ** exponent, power.end()
    elif power := POWER.match(text, start):
        unclear, pieces = bool(power["part"]) or not value, (power.span(1), power.span("exponent"))
        value = value if unclear else value ** int(power["exponent"])
        return power.end(), Number(start, power.end(), value, power.span(), unclear=unclear, pieces=pieces)
    elif hundreds := INNER_K.match(text, end):  # "2k5"
        value, end = 1000 * value + 100 * int(hundreds[1]), hundreds.end()
    elif fraction := FRACTION.match(text, start):
        value, end = int(fraction[1] or 0) + Fraction(int(fraction[2]), _value(fraction[3], "")), fraction.end()
        pieces = () if fraction[1] else (fraction.span(2), fraction.span(3))
    elif glyph := GLYPH.match(text, end):
        value, end = value + _glyph(glyph), glyph.end()
    elif pi := PI.match(text, end):
        value, end = value * Fraction(math.pi) / int(pi[1] or 1), pi.end()
    elif ending := ORDINAL_ENDING.match(text, end):
        return ending.end(), Number(start, ending.end(), value, (start, end), "ordinal")
    weak = bool(INSIDE_NAME.search(text, max(0, start - 3), start)) and not ISO_LENGTH.match(text, start)
    return end, Number(start, end, value, (start, end), weak=weak, pieces=pieces)


def _value(whole: str, decimals: str | None) -> Fraction:
    return Fraction(int(re.sub(r"\D", "", whole) + (decimals or "")), 10 ** len(decimals or ""))


def _runs(text: str, start: int, end: int) -> tuple[tuple[int, int], ...]:
    return tuple(run.span() for run in DIGIT_RUN.finditer(text, start, end))


def _spaced(text: str, start: int) -> Number | None:
    """Read "12 000". No number starts with a zero, but "250 500" could be two, and "2 500 ml bottles" is."""
    match = SPACED.match(text, start)
    if not match:
        return None
    is_one = " 0" in match[1] or text[start - 1 : start] in ("$", "€", "£")
    stop, units = read_unit(text, match.end() + text.startswith(" ", match.end()))
    if not is_one and units and dimension(units[0]) != "money" and PLURAL.match(text, stop):
        return None
    *firsts, last = _runs(text, *match.span(1))
    pieces = () if is_one else (*firsts, (last[0], match.end()))
    return Number(start, match.end(), _value(match[1], match[2]), match.span(), pieces=pieces)


def _marked(text: str, start: int, read: int) -> Number | None:
    """Read digits whose points and commas the locale does not explain: "9,99", "1.234,5", "1,00,0"."""
    match = MARKED.match(text, start)
    if not match or match.end() <= read or match.end() - start > MAX_DIGITS or DATE.fullmatch(match[0]):
        return None
    number = Number(start, match.end(), Fraction(0), match.span(), pieces=_runs(text, *match.span()))
    if other := OTHER_MARKS.fullmatch(match[0]):
        whole = match[0][: other.start(2)] if other[2] else match[0]
        return number._replace(value=_value(whole, other[2]), pieces=())
    whole, *rest = match[0].split(",")
    has_zeros = any(re.match(r"0\d", group) for group in rest)
    if rest and not has_zeros and (len(rest) > 1 or "." in match[0] or LIST_GOES_ON.match(text, match.end())):
        return None
    if len(rest) == 1 and (len(rest[0]) < 3 or whole == "0") and (whole + rest[0]).isdecimal():
        return number._replace(value=_value(whole, rest[0]), pieces=() if has_zeros else number.pieces)
    return number._replace(unclear=True, pieces=() if has_zeros or "o" in match[0].lower() else number.pieces)


def _glyph(match: re.Match[str]) -> Fraction:
    return Fraction(unicodedata.numeric(match[1])).limit_denominator(10)


def _is_bracketed_list(text: str, match: re.Match[str]) -> bool:
    """Tell "[100,200]" from a hundred thousand."""
    before, after = text[match.start() - 1 : match.start()], text[match.end() : match.end() + 1]
    enclosed = before == "[" or (before, after) == ("(", ")")
    return enclosed and "," in match["grouped"] and ",0" not in match["grouped"]
