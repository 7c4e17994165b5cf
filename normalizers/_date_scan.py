"""Finds the atoms of a text: at each place where one can start, the longest that a rule accepts."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

from elm.normalizers import _date_clocks as clocks
from elm.normalizers import _date_days as days
from elm.normalizers import _date_words as words
from elm.normalizers._date_atoms import UNCLEAR, Atom, Match, atom
from elm.normalizers._date_lengths import read_length
from elm.normalizers._holidays import MOVING
from elm.normalizers._number_words import WORDS
from elm.normalizers._numerals import VULGAR

_TABLES = (words.MONTH_NUMBERS, words.WEEKDAY_NUMBERS, words.STEPS, words.COMING, words.FIXED)
_MORE = (WORDS, clocks.PORTIONS, words.HOLIDAYS, MOVING, words.PARTS, days.EDGES, days.FROM_LAST, clocks.NAMED_HOURS)
OPENERS = {re.split("[ -]", phrase)[0] for table in (*_TABLES, *_MORE, clocks.OTHER_PARTS) for phrase in table}
OPENERS |= {word.removesuffix("s") for word in OPENERS}
OPENERS -= {"and", "of", "over", "upon", "n", "dot"}
OPENERS |= {"day", "fortnight", "q", "h", "oh", "o", "p", "noonish", "midweek"} | {f"{hour}ish" for hour in words.ONES}
ISH = re.compile(r"[ -]?ish\b")
DIGIT = rf"(?<!\d[.:/])\d|(?<=/)\d(?=\d{{3}}-\d\d-)|(?<!\S)\.(?=\d)|[{VULGAR}]"
TOKEN = re.compile(rf"(?<![0-9a-z_$€£#])(?:{DIGIT}|[a-z]+|(?<= )'(?=\d\d\b(?!')))")


@cache
def _rules(digit: bool) -> list[tuple[re.Pattern[str], Callable[[Match, str], Atom | None]]]:
    """The earlier rule wins a tie."""
    own = clocks.DIGIT_RULES + days.DIGIT_RULES if digit else clocks.WORD_RULES + days.WORD_RULES
    common = clocks.COMMON_RULES + days.COMMON_RULES
    rules = own + common if digit else common + own
    return [(re.compile(rf"(?:{pattern})(?:(?![0-9a-zà-ÿ_])|(?=ish\b))"), build) for pattern, build in rules]


def find_atoms(folded: str, locale: str) -> Iterator[Atom]:
    """Yield the atoms of folded text in order. Each rule is tried only where one can start, and looks a bounded way."""
    position = 0
    while token := TOKEN.search(folded, position):
        position = token.end()
        if token[0].isalpha() and token[0] not in OPENERS:
            continue
        if found := _longest(folded, token.start(), locale):
            roughly = ISH.match(folded, found.end)
            position = roughly.end() if roughly else found.end
            yield replace(found, end=position)


def _longest(folded: str, start: int, locale: str) -> Atom | None:
    rules = _rules(folded[start].isdigit())
    matches = [(match, build) for rule, build in rules if (match := rule.match(folded, start))]
    length = read_length(folded, start)
    for match, build in sorted(matches, key=lambda pair: -pair[0].end()):
        if length and length.end > match.end():
            break
        try:
            if found := build(match, locale):
                return found
        except ValueError:
            return atom(match, UNCLEAR, weak=True)
    return length
