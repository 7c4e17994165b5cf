"""The grammar of one number, in words, digits or both: "2 hundred and fifty", "zero point three", "six oh nine"."""

import math
import re
from fractions import Fraction
from typing import NamedTuple

from elm.normalizers._number_words import (
    ANDS,
    HESITATION,
    PADDING,
    PHRASE_END,
    POINTS,
    REPEATS,
    RUN_TOGETHER,
    SHORT_SCALES,
    VAGUE,
    WORDS,
)
from elm.normalizers._numerals import PI, VULGAR, Form, Number, read_numeral
from elm.normalizers._units import dimension, read_unit

MAX_TERMS = 40
TERM = re.compile(rf"(?P<digits>\d|(?<![\w.)\]])\.\d|[{VULGAR}])|[A-Za-zÀ-ÿπ]+|&|,(?= +[A-Za-z])")
PAUSE = re.compile(HESITATION)
SPACED_HYPHEN = r"(?<=ty) - (?=(?:one|two|three|four|five|six|seven|eight|nine|first|second|third|[a-z]{3,5}th)\b)"
GAP = re.compile(rf"{HESITATION}|{SPACED_HYPHEN}|[ \t\u00a0]{{1,8}}|[-‑](?=[A-Za-z])|(?<=ty)-(?=[1-9]\b)|")
PLURAL_TIME = re.compile(r"[ -](?:hours|days)\b", re.I)
HYPHENED_PARTS = re.compile(r"-(?:hundredths|thousandths|(?<=thirty-)(seconds)(?= of an?\b|[.!?]?$))", re.I)
HYPHENATED = re.compile(r"-[A-Za-z]")
OTHER_MEASURE = re.compile(r"[ -]?(?:%|percent|(?:year|month|week)s?\b)", re.I)
BETWEEN = re.compile(r"\bbetween +[$€£]?\Z", re.I)
SECOND_AND = re.compile(r"(?: +[\w-]+){1,4}? +and\b", re.I)
DEFINITE = re.compile(r"\b(?:the|my|our|his|her|its|their|your) +\Z", re.I)
AWAITS_NUMBER = re.compile(r"(?:^|\b(?:for|by|is|about|to) )\Z", re.I)
POINT_AS_NOUN = re.compile(r"\b(?:the|this|that|some|which|data|bullet|access|entry|check|from|at) +\Z", re.I)


class Term(NamedTuple):
    """A word, or a number in digits. Its kind is empty where it has no part in numbers."""

    start: int
    end: int
    kind: str = ""
    value: Fraction = Fraction(0)
    word: str = ""
    numeral: Number | None = None

    @property
    def is_whole(self) -> bool:
        return self.kind in ("small", "digits") and self.value.denominator == 1


class Reading(NamedTuple):
    """A value, with the last term that it took."""

    last: Term
    value: Fraction
    scale: int = 1


class Phrases:
    """Reads the number that starts at any place of one text."""

    def __init__(self, text: str, decimal: str = ".") -> None:
        self.text, self.decimal = text, decimal
        self._terms: dict[int, Term] = {}

    def term(self, position: int) -> Term:
        if position not in self._terms:
            self._terms[position] = self._term(position)
        return self._terms[position]

    def _term(self, start: int) -> Term:
        match = TERM.match(self.text, start)
        if not match:
            return Term(start, start)
        if match["digits"]:
            end, numeral = read_numeral(self.text, start, self.decimal)
            kind = "" if not numeral or numeral.weak or numeral.unclear else "digits"
            if numeral and numeral.form == "ordinal" and numeral.value:
                kind = "parts" if self.text[end - 1] in "sS" else "ordinal"
            return Term(start, end, kind, numeral.value if numeral else Fraction(0), "", numeral)
        word = match[0].lower()
        if word not in WORDS and (joined := RUN_TOGETHER.fullmatch(word)):
            word = joined[1]
        kind, value = WORDS.get(word, ("", 0))
        return Term(start, start + len(word), kind, Fraction(value), word)

    def after(self, term: Term) -> Term:
        gap = GAP.match(self.text, term.end)
        return self.term(gap.end() if gap else term.end)

    def number(self, first: Term) -> Number | None:
        """Return the longest number that starts with a term."""
        if first.word in ("pi", "π") and (pi := PI.match(self.text, first.start)):
            return Number(first.start, pi.end(), Fraction(math.pi) / int(pi[1] or 1), pi.span(), "words")
        if first.numeral and first.kind == "parts":  # "8ths", with no count before it
            return first.numeral._replace(form="words", unclear=True)
        if not first.kind or (first.numeral and (first.numeral.form == "ordinal" or not self.after(first).kind)):
            return first.numeral
        if first.kind == "digits" and first.value.denominator > 1:
            whole = self._of_scale(Reading(first, first.value)) if first.value < 1 else None
            whole = whole or self._cardinal(first)
            return self._number(first, whole, "digits") if whole else first.numeral
        if share := self._fraction(first):
            scaled = self._of_scale(share)
            return self._number(first, scaled or share, "words" if scaled else "share")
        if first.kind == "article":
            return self._after_article(first)
        if spoken := self._spoken(first):
            return spoken
        if first.kind == "count":
            count = Reading(first, first.value)
            return self._number(first, (first.word == "couple" and self._of_scale(count)) or count, "words")
        whole = self._cardinal(first)
        if not whole:
            return None
        if (parts := self.after(whole.last)).kind == "parts" and parts.word != "quarters":
            return self._number(first, Reading(parts, whole.value / parts.value), "share")
        is_ordinal = whole.last.kind.startswith("ordinal") and whole.value.denominator == 1  # Not "one and a third"
        return self._number(first, whole, "ordinal" if is_ordinal else "digits" if first.numeral else "words")

    def _number(self, first: Term, reading: Reading, form: Form) -> Number:
        if first.numeral and reading.last is first:
            return first.numeral
        extent = first.start, reading.last.end
        return Number(*extent, reading.value, extent, form, reading.scale)

    def _after_article(self, article: Term) -> Number | None:
        following = self.after(article)
        if not following.word[:1].isalpha() or following.word in VAGUE:
            return None
        if following.word in PADDING and self.after(following).kind in ("part", "scale"):  # "an extra half hour"
            return None
        if following.word in SHORT_SCALES and self.counts_nothing(following.end):  # "a grand"
            return self._number(
                article, self._cardinal(following, Fraction(1)) or Reading(article, Fraction(1)), "words"
            )
        if following.kind == "scale" or following.word in ("couple", "pair", "trio", "single", "fiver", "tenner"):
            number = self.number(following)
            return number._replace(start=article.start) if number else None
        return Number(article.start, article.end, Fraction(1), (article.start, article.end), "words", weak=True)

    def _of_scale(self, count: Reading) -> Reading | None:
        """Read on through "half a million" and "a couple of hundred"."""
        term = self.after(count.last)
        term = self.after(term) if term.word == "of" else term
        term = self.after(term) if term.kind == "article" else term
        return self._cardinal(term, count.value) if term.kind in ("scale", "multiplier") else None

    def _cardinal(self, term: Term, count: Fraction | None = None) -> Reading | None:
        """Read "two thousand and forty-one", stopping before the "and" of "one hundred and two hundred"."""
        start = term.start
        # What has been said so far, as sums, each with the room that it leaves below it.
        sums: list[tuple[Fraction, int]] = [(count, 0)] if count else []
        best: Reading | None = None
        before_group: Reading | None = None
        for _ in range(MAX_TERMS):
            room, joint = sums[-1][1] if sums else 0, ""
            if (room >= 100 and term.word in ANDS and self._joins(start, term)) or (room >= 1000 and term.word == ","):
                joint, term = term.word, self.after(term)
            scale = 1
            if term.kind in ("small", "ordinal", "digits") and (not sums or self._fits(term, room, joint)):
                before_group = best if room >= 100 else before_group
                is_tens = term.kind == "small" and term.value >= 20
                sums.append((term.value, 10 if is_tens else 0))
            elif term.kind in ("scale", "ordinal scale") or (term.kind == "multiplier" and sums):
                scale = int(term.value)
                if joint or not _multiply(sums, scale):
                    return best if joint else before_group or best
                before_group = before_group if scale == 100 else None
            elif not sums and (term.kind == "oh" or self._opens_decimal(term)) and self._decimals(term, term):
                sums.append((Fraction(0), 0))
            else:
                break
            if not term.kind.startswith("ordinal") and sums[-1][0].denominator == 1:
                term = self._tail(start, term, sums, scale)
            best = Reading(term, sum((value for value, _ in sums), Fraction(0)), scale)
            if term.kind.startswith("ordinal"):
                break
            term = self.after(term)
        return best

    def _tail(self, start: int, term: Term, sums: list[tuple[Fraction, int]], scale: int) -> Term:
        """Add the decimals or the fraction that follow a term, and return the last term taken."""
        if decimals := self._decimals(term, term if term.kind == "link" else self.after(term)):
            sums.append((decimals.value, 0))
            return decimals.last
        part = self.and_part(term.end) if self._joins(start, self.after(term)) else None
        if part and not (scale > 1 and self._of_scale(part)):  # Not "between a million and half a billion".
            sums.append((part.value * (1 if scale == 100 else scale), 0))
            return part.last
        return term

    def _joins(self, start: int, link: Term) -> bool:
        """Whether an "and" is inside a number, and not that of "between 5 hundred and 900"."""
        return not BETWEEN.search(self.text, max(0, start - 12), start) or bool(SECOND_AND.match(self.text, link.end))

    def _fits(self, term: Term, room: int, joint: str) -> bool:
        if not 0 < term.value < room or (term.word == "second" and room == 10 and not self._ends_ordinal(term)):
            return False
        if term.kind == "ordinal" and (term.numeral or room > 100) and not self.counts_nothing(term.end):
            return bool(joint)  # "5 million third quarter"
        has_scale = self.after(term).kind in ("scale", "multiplier")
        if joint == ",":
            return has_scale
        if term.kind != "digits" or has_scale:
            return True
        is_apart = HYPHENATED.match(self.text, term.end) or (room > 100 and OTHER_MEASURE.match(self.text, term.end))
        return not is_apart and (100 <= room <= 1000 or self.counts_nothing(term.end))

    def _ends_ordinal(self, second: Term) -> bool:
        """Tell "the twenty second" from "a thirty second timer"."""
        is_definite = DEFINITE.search(
            self.text, max(0, second.start - 16), self.text.rfind(" ", 0, second.start - 1) + 1
        )
        return self.text[second.start - 7 : second.start].lower() == "twenty-" or bool(
            is_definite and PHRASE_END.match(self.text, second.end)
        )

    def counts_nothing(self, position: int) -> bool:
        """Whether no noun follows a position, other than money."""
        return bool(PHRASE_END.match(self.text, position)) or self.unit(position)[1] == "money"

    def unit(self, position: int) -> tuple[int, str]:
        """Return the end and the dimension of the unit that follows a position."""
        end, units = read_unit(self.text, position + self.text.startswith((" ", "-"), position))
        return end, dimension(units[0]) if units else ""

    def _opens_decimal(self, term: Term) -> bool:
        if term.word != "point":
            return False
        reach, figures = (max(0, term.start - 10), term.start), self.after(term)
        if figures.kind == "digits":  # "Wait for point 5 seconds", but not "see point 5" or "a point 5 km off".
            return bool(AWAITS_NUMBER.search(self.text, *reach) and self.unit(figures.end)[1])
        return not POINT_AS_NOUN.search(self.text, *reach)

    def _decimals(self, term: Term, point: Term) -> Reading | None:
        point = self.after(point) if point is term and term.kind == "oh" else point
        if point.word not in POINTS:
            return None
        first = self.after(point)
        written = self.text[first.start : first.end]
        groups = [(first, first, written)] if first.numeral and written.isdecimal() else self._groups(first)
        if len(groups) == 1 and (hundred := self.after(first)).word == "hundred":  # "point two hundred and five"
            whole = self._cardinal(first)
            if whole and whole.last is not hundred and whole.value < 1000 and whole.value.denominator == 1:
                return Reading(whole.last, whole.value / 1000)
        figures = "".join(group[2] for group in groups)
        return Reading(groups[-1][1], Fraction(int(figures), 10 ** len(figures))) if groups else None

    def _groups(self, term: Term) -> list[tuple[Term, Term, str]]:
        """Return the first term, last term and digits of each group in "oh", "double four", "eighty eight"."""
        groups: list[tuple[Term, Term, str]] = []
        while len(groups) < MAX_TERMS:
            last, following = term, self.after(term)
            if term.word in REPEATS and following.kind in ("small", "oh") and following.value < 10:
                last, figures = following, str(following.value) * REPEATS[term.word]
            elif term.kind == "small" and term.value >= 20 and following.kind == "small" and 0 < following.value < 10:
                last, figures = following, str(term.value + following.value)
            elif term.kind in ("small", "oh") and not self.text.startswith(("'", "’"), term.end):
                figures = str(term.value)
            else:
                break
            groups.append((term, last, figures))
            term = self.after(last)
        return groups

    def _spoken(self, first: Term) -> Number | None:
        """Read a number that is said in parts. "Two ten pound notes" and "two six packs" hold two numbers."""
        groups = self._groups(first)
        if len(groups) > 1 and self._fraction(groups[-1][0]):
            groups.pop()
        if not groups or (len(groups) < 2 + (first.kind == "oh") and first.word not in REPEATS):
            return None
        last, figures = groups[-1][1], "".join(group[2] for group in groups)
        if len(groups) == 2 and not PHRASE_END.match(self.text, last.end):
            end, measures = self.unit(last.end)
            is_size = measures and not PHRASE_END.match(self.text, end)
            is_decimal = self.after(last).word == "point"
            if HYPHENATED.match(self.text, last.end) or is_size or (len(figures) < 3 and not is_decimal):
                return None
        if len(groups) == 2 and PAUSE.match(self.text, groups[0][1].end):  # "five, uh, six" corrects itself.
            return None
        pieces = tuple((group[0].start, group[1].end) for group in groups if len(groups) > 1)
        reading = Reading(last, Fraction(int(figures)))
        if decimals := self._decimals(last, self.after(last)):
            reading, figures, pieces = Reading(decimals.last, reading.value + decimals.value), "", ()
        if self.after(reading.last).kind in ("scale", "multiplier"):  # "two fifty thousand"
            return self._number(first, self._of_scale(reading) or reading, "spoken")._replace(unclear=len(figures) == 2)
        return self._number(first, reading, "spoken")._replace(pieces=pieces, figures=figures)

    def and_part(self, position: int) -> Reading | None:
        """Return the "and a half" or "and 3/4" that follows a position."""
        link = self.after(Term(position, position))
        if link.word not in ANDS:
            return None
        term = self.after(link)
        written = self.after(term) if term.kind == "article" else term
        if written.numeral and re.search(f"[/⁄{VULGAR}]", self.text[written.start : written.end]):
            return Reading(written, written.value) if written.value < 1 else None
        part = self._fraction(term, is_expected=True)
        return part if part and part.value < 1 else None

    def _fraction(self, first: Term, *, is_expected: bool = False) -> Reading | None:
        """Read "half", "a fifth", "three twenty-fifths" and "nine ten-thousandths"."""
        if first.kind == "part":
            return Reading(first, 1 / first.value)
        if first.kind != "article" and not first.is_whole:
            return None
        count, term = first.value, self.after(first)
        if first.kind == "small" and count >= 20 and term.kind == "small" and 0 < term.value < 10:
            count, term = count + term.value, self.after(term)
        if term.word == "over" and is_expected and (below := self.after(term)).is_whole and count < below.value:
            return Reading(below, count / below.value) if PHRASE_END.match(self.text, below.end) else None
        divisor, following = term.value, self.after(term)
        is_tens = term.kind == "small" and divisor >= 20
        if is_tens and following.kind in ("ordinal", "parts") and following.value < 10 and following.word != "quarters":
            divisor, term = divisor + following.value, following
        elif term.kind == "small" and divisor and (lesser := HYPHENED_PARTS.match(self.text, term.end)):
            return Reading(following, count / (32 if lesser[1] else divisor * following.value))
        if term.numeral and term.kind == "ordinal":  # "a 10th of", "one 4th"
            is_part = following.word == "of" or (
                (first.kind == "small" or is_expected) and PHRASE_END.match(self.text, term.end)
            )
            return Reading(term, 1 / divisor) if is_part and count == 1 < divisor and not first.numeral else None
        if term.kind == "parts":
            return Reading(term, count / divisor) if count != 1 and (term.word != "quarters" or count < 4) else None
        if term.kind == "part":
            is_share = count == 1 or count / divisor == 0.75 or bool(PLURAL_TIME.match(self.text, term.end))
            return Reading(term, count / divisor) if is_share else None
        if not term.kind.startswith("ordinal") or divisor < 3 or count >= divisor:
            return None
        # "A third of it" is a share, but "a third person" and "the one hundredth" are places in a row.
        measures = self.unit(term.end)[1]
        is_share = bool(PHRASE_END.match(self.text, term.end) or (measures and (measures != "time" or is_expected)))
        is_share = is_share or (count == 1 and first.kind == "small") or (is_expected and following.kind == "scale")
        is_place = DEFINITE.search(self.text, max(0, first.start - 8), first.start) or (count > 1 and divisor > 10)
        return Reading(term, count / divisor) if is_share and not is_place else None


def _multiply(sums: list[tuple[Fraction, int]], scale: int) -> bool:
    """Apply a scale to the sums that it governs, and return whether they then fit below the rest."""
    count = Fraction(0 if sums else 1)
    while sums and (sums[-1][1] < scale or (sums[-1][1] == scale > 100 and not count)):  # "a million million"
        count += sums.pop()[0]
    if not count or (sums and count * scale >= sums[-1][1]):
        return False
    sums.append((count * scale, scale if count.denominator == 1 and scale != 12 else 0))
    return True
