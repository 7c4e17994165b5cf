"""Numbers that words imply for a particular parameter: "from rest", "March", "11 pm", "full volume"."""

import re
from collections.abc import Callable, Iterator
from datetime import datetime
from fractions import Fraction

from elm._english.implied import NUMBERED_DAY, SHAPES, WORDINGS
from elm._values.units import Measure
from elm.normalizers import MONTH_NUMBERS, STEPS, WEEKDAY_NUMBERS, convert_unit

Reader = Callable[[re.Match[str], Measure, datetime], float | Fraction | None]


def _month(match: re.Match[str], measure: Measure, now: datetime) -> int:
    if match["shift"]:
        return (now.month - 1 + STEPS[match["shift"].lower()]) % 12 + 1
    return MONTH_NUMBERS[match[0].lower()]


def _weekday(match: re.Match[str], measure: Measure, now: datetime) -> int:
    """Count from the day that the description numbers, else from Monday as 1."""
    day = WEEKDAY_NUMBERS[match[1].lower()]
    stated = NUMBERED_DAY.search(measure.words)
    if not stated:
        return day + 1
    return (day + ("sun" in stated.groups())) % 7 + int(stated[1] or stated[4])


def _hour(match: re.Match[str], measure: Measure, now: datetime) -> Fraction:
    if not match["hour"]:
        return Fraction(12 if match["noon"] else 0)
    return int(match["hour"]) % 12 + 12 * (match["half"].lower() == "p") + Fraction(int(match["minute"] or 0), 60)


def _stopwatch(match: re.Match[str], measure: Measure, now: datetime) -> Fraction | None:
    """Read "1:30" as minutes and seconds where seconds are wanted, else as hours and minutes."""
    second = (("second", 1),)
    fields = [int(field) for field in match[0].split(":")]
    hours, minutes, seconds = [0, *fields] if len(fields) == 2 and measure.unit == second else [*fields, 0][:3]
    return convert_unit(Fraction(3600 * hours + 60 * minutes + seconds), second, measure.unit)


def _constant(value: int) -> Reader:
    return lambda match, measure, now: value


READERS: dict[str, Reader] = {
    "top": lambda match, measure, now: measure.top,
    "middle": lambda match, measure, now: measure.top and measure.top / 2,
    "sides": lambda match, measure, now: SHAPES[match[1].lower()],
    "year": lambda match, measure, now: now.year + STEPS[match[1].lower()],
    "sign": lambda match, measure, now: -1 if match[1] else 1,
    "month": _month,
    "weekday": _weekday,
    "hour": _hour,
    "stopwatch": _stopwatch,
}
COMPILED = [
    (
        re.compile(needs),
        re.compile(rf"(?<![\w'])(?:{words})(?![\w'])", re.I | re.A),
        READERS[meaning] if isinstance(meaning, str) else _constant(meaning),
    )
    for needs, words, meaning in WORDINGS
]
Rule = tuple[re.Pattern[str], Reader]


def rules_for(measure: Measure) -> tuple[Rule, ...]:
    """Return the rules that apply to a parameter."""
    return tuple((words, read) for needs, words, read in COMPILED if needs.search(measure.words))


def find_implied(
    rules: tuple[Rule, ...], measure: Measure, text: str, now: datetime
) -> Iterator[tuple[int, int, Fraction]]:
    """Yield the start, end and value of each implied number in a text."""
    for words, read in rules:
        for match in words.finditer(text):
            value = read(match, measure, now)
            if value is not None and -1e300 < value < 1e300:
                yield match.start() + match[0].startswith(" "), match.end(), Fraction(value)
