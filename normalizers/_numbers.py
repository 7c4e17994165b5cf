"""Finds the numbers of a text, each with its whole extent. Values are exact, and nothing is ever evaluated."""

import re
from collections.abc import Iterator
from fractions import Fraction

from elm.normalizers._number_phrases import MAX_TERMS, TERM, Phrases
from elm.normalizers._number_words import (
    CARDINALS,
    HESITATION,
    ORDINALS,
    PHRASE_END,
    POWERS,
    RUN_TOGETHER,
    WORDS,
    mistyped,
)
from elm.normalizers._numerals import Number

DIGIT = r"[1-9]|one|two|three|four|five|six|seven|eight|nine"
SIGN = r"(?:[A-Z]{0,2}[$€£¥₹₩] ?|[A-Z]{3} )?"
MINUS = re.compile(
    rf"(?:(?<![\w)\]%°-])[-−–‐‑－]{SIGN}|(?<!\d )(?<!plus or )\b(?i:minus|mnius|neg(?:[aei]?ti?ve)?)"
    rf"(?:{HESITATION}| about | {{1,4}}|-){SIGN}"
    r"|(?:(?<=\b(?:to|is|at|of) )|(?<== ))[-−] "  # Elsewhere, a dash that stands apart is a bullet or a pause.
    # In "5x^2 - 7x" the second coefficient is -7, while "10 - 7" has no negative number.
    r"|(?:(?<=[\d\s][xyzt])|(?<=^[xyzt])|(?<=[xyzt]\^\d)|(?<=[xyzt]\*\*\d)|(?<=[xyzt][²³])) ?[-−] ?)\Z"
)
# Vague words, and what a transcript makes of "two", "one", "eight", "three" and "four".
UNREAD_BEFORE = re.compile(
    r"\b(?:(?:an? )?few|several|many|umpteen|(?:ten|hundred)s of|too|won|ate|tree|fore) +\Z", re.I
)
UNREAD_AFTER = re.compile(
    r"[ -](?:something|(?<=-)some|and (?:a bit|something|change|umpteen))\b(?= *(?:[.,!?]|$|\w+s\b))"
    r"|(?<=[a-z])[ -](?:ty\b|teen\b(?! [a-z]))|'?s of (?:thousands|millions)\b| ?‰| per mil+e?\b|[百千万萬亿億]"
    r"|(?:kk|k\d\d+)\b|(?:(?<=[a-z]) (?:score|gross|eights)|(?<=ty) (?:to|for|fore|won|ate|tree))(?= *(?:[.!?]|$))"
    r"|(?:\^\d{1,9}){2,9}|(?<=[a-z]) score(?= and | years)|(?<=hundred) and [a-z]{2,6}[dt]y(?=[.!?]?$)",
    re.I,
)
# "A million two" is 1.2 million more often than 1,000,002.
TWO_READINGS = re.compile(rf"(?:(?:illion|lakh|crore) (?:{DIGIT})|fifty[- ]fifty)\Z", re.I)
# What may join two numbers into one that the grammar does not read, or may part the items of a list.
UNREAD_LINK = re.compile(
    r" comma |(?<=\d) \. (?=\d)|(?<=\d)\+(?=\d/\d)|(?<=dozen) and |(?:(?<=thousand)|(?<=illion)), and "
    r"| times (?=ten to the )|(?<=\bten) to the |(?<=below zero) by |(?<=\d)(?:\^\(|[·√]| ?[x×] ?(?=10\^))"
    rf"|(?:(?<=ty[ -]...)|(?<=ty[ -]....)|(?<=ty[ -].....)) or (?=(?:{DIGIT})\b)",
    re.I,
)
TIMES = re.compile(r" (?:times|[x×]|lots of) |(?<=twice) ", re.I)
FROM_THE_END = re.compile(r"[ -](?:to|from)[ -](?:the )?(?:last|end|bottom)\b|(?<=second)[ -]last\b|-last\b", re.I)
BAKERS = re.compile(r"\b(?:an? )?baker['’]?s \Z", re.I)
THOUSANDS = re.compile(r" ?k\b", re.I)
LETTERS = re.compile("[A-Za-z]{3}")
ZEROS = re.compile(r"00+(?:th)?\b(?![:./-]\d)")
GLUE = re.compile(
    rf"(?:{HESITATION}(?=and))?(?P<link>(?:[ -]*(?:and|point|an?|oh|double|triple)\b)+)?"
    rf"(?:(?P<pause>{HESITATION})|[ \t]+|-)",
    re.I,
)


def find_numbers(text: str, *, decimal: str = ".") -> Iterator[Number]:
    """Yield the numbers of a text in order. `decimal` is the writer's decimal mark, "." or ","."""
    phrases = Phrases(text, decimal)
    found: list[tuple[Number, str]] = []
    for number, slip in _fragments(phrases):
        while found and _is_one_phrase(phrases, found[-1][0], number, found[-1][1] or slip):
            first = found.pop()[0]
            core = first.core[0], number.end
            number, slip = Number(first.start, number.end, Fraction(0), core, "words", unclear=True), ""
        if found and _is_share_of(phrases, first := found[-1][0], number):
            core, value = (found.pop()[0].core[0], number.end), first.value * number.value
            number = Number(first.start, number.end, value, core, "words", pieces=(first[:2], number[:2]))
        elif found and _is_ratio(phrases, first := found[-1][0], number):
            core, value = (found.pop()[0].core[0], number.end), first.value / number.value
            number = Number(first.start, number.end, value, core, "share", pieces=(first[:2], number[:2]))
            number = number._replace(unclear=value.denominator == 1)  # "90 over 3" more likely shares 90 out.
        elif found and _is_linked(phrases, first := found[-1][0], number):
            core, pieces = (first.core[0], number.end), (*(first.pieces or [first[:2]]), number[:2])
            number = Number(found.pop()[0].start, number.end, Fraction(0), core, unclear=True, pieces=pieces)
        found.append((number, slip))
    # Alone, a word that is nearly a number is more likely some other word.
    return (number for number, slip in found if not slip or (slip in CARDINALS and phrases.unit(number.end)[1]))


def _fragments(phrases: Phrases) -> Iterator[tuple[Number, str]]:
    """Yield each number, and each mistyped number word with the word that was meant."""
    text, position = phrases.text, 0
    while token := TERM.search(text, position):
        word, position = token[0].lower(), token.end()
        if token["digits"] or word in WORDS or word in ("pi", "π") or RUN_TOGETHER.fullmatch(word):
            term = phrases.term(token.start())
            number = phrases.number(term)
            number = number and _signed(text, _checked(text, number, term.kind))
            position = max(position, term.end, number.end if number else 0)
            if number:
                yield number, ""
        elif len(word) < 20 and (slip := mistyped(token[0] if token.start() else word)):
            yield Number(*token.span(), Fraction(0), token.span(), "words", unclear=True), slip


def _is_share_of(phrases: Phrases, one: Number, other: Number) -> bool:
    """Tell "half of 90" from "the first half of 2027" and "a third of 12 guests"."""
    is_plain = other.form != "ordinal" and not (
        other.weak or other.unclear or other.value == 1 or 1900 < other.value < 2100
    )
    is_joined = one.form == "share" and phrases.text[one.end : other.start] == " of "
    return is_joined and is_plain and phrases.counts_nothing(other.end)


def _is_ratio(phrases: Phrases, one: Number, other: Number) -> bool:
    """Tell "22 over 7" from "3 over 2 days" and "10000 over 5"."""
    if other.start - one.end > 6 or phrases.text[one.end : other.start].lower() not in (" over ", " upon "):
        return False
    is_plain = not any(own.weak or own.unclear or own.form == "ordinal" for own in (one, other))
    is_small = one.value < max(other.value, 100 if one.form == "digits" else 1000)
    return is_plain and is_small and other.value > 0 and phrases.counts_nothing(other.end)


def _is_linked(phrases: Phrases, one: Number, other: Number) -> bool:
    if TIMES.fullmatch(phrases.text, one.end, other.start):  # "3 x 20 minutes", but not "3 x 500 ml"
        end, measures = phrases.unit(other.end)
        if measures == "time" and not (one.weak or other.weak) and PHRASE_END.match(phrases.text, end):
            return len(one.pieces) < MAX_TERMS
    link = UNREAD_LINK.match(phrases.text, one.end)
    if not link or link.end() != other.start or (other.form == "ordinal" and "the" not in link[0]):
        return False
    is_last = phrases.counts_nothing(other.end) or not one.value or UNREAD_LINK.match(phrases.text, other.end)
    return bool(is_last) and other.scale == 1 and not other.weak and len(one.pieces) < MAX_TERMS


def _is_one_phrase(phrases: Phrases, one: Number, other: Number, slip: str) -> bool:
    """Whether two neighbours that the grammar could not join were still meant as one number."""
    if one.end == other.start and LETTERS.search(phrases.text, one.start, other.end) and not (slip or one.weak):
        return "words" in (one.form, other.form)  # "twenty1"
    glue = GLUE.fullmatch(phrases.text, one.end, other.start) if other.start - one.end < 20 else None
    is_place = one.form == "ordinal" or (
        other.form == "ordinal" and other.scale == 1 and other.value > 0
    )  # Not "one two hundredth".
    if not glue or is_place or other.weak:
        return False
    if one.weak:
        return one.form == "words" and slip in (*POWERS, "dozen", "grand", "half", "quarter")
    is_worded = any(LETTERS.search(phrases.text, *number.core) for number in (one, other) if not number.unclear)
    if slip in ORDINALS:
        return is_worded
    if slip:
        return is_worded or bool(glue["link"]) or slip not in CARDINALS or (one.unclear and other.unclear)
    if any(number.unclear and number.form == "words" for number in (one, other)):
        return True
    if not glue["link"] and phrases.text[one.end] == " " and ZEROS.match(phrases.text, other.start):
        return True
    if one.scale > 1000 and not glue["link"] and THOUSANDS.match(phrases.text, other.end):  # "2 million 500k"
        return True
    is_range = phrases.text[one.end] == "-"
    return (
        is_worded
        and not (glue["link"] or glue["pause"] or is_range or other.start < other.core[0])
        and phrases.counts_nothing(other.end)
    )


def _checked(text: str, number: Number, opening: str) -> Number:
    """Mark "a few hundred", "twenty something" and "third from last", which give no one value."""
    if (
        opening == "scale"
        and number.value == 12
        and (own := BAKERS.search(text, max(0, number.start - 11), number.start))
    ):
        return number._replace(start=own.start(), value=Fraction(13))
    if number.form == "ordinal" and (place := FROM_THE_END.match(text, number.end)):
        return number._replace(end=place.end(), unclear=True)
    if opening == "scale" and (vague := UNREAD_BEFORE.search(text, max(0, number.start - 16), number.start)):
        return number._replace(start=vague.start(), core=(vague.start(), number.end), unclear=True)
    if not number.weak and (vague := UNREAD_AFTER.match(text, number.end)):
        return number._replace(end=vague.end(), form="words", unclear=True)
    return number._replace(unclear=True, pieces=()) if TWO_READINGS.search(text, *number.core) else number


def _signed(text: str, number: Number) -> Number:
    minus = None if number.weak else MINUS.search(text, max(0, number.start - 20), number.start)
    if not minus:
        return number
    return number._replace(start=minus.start() + minus[0].startswith(" "), value=-number.value)
