"""Numbers that words imply for a particular parameter: "from rest", "March", "11 pm", "full volume"."""

import re
from collections.abc import Callable, Iterator
from datetime import datetime
from fractions import Fraction

from elm._values.units import Measure
from elm.normalizers import MONTH_NUMBERS, WEEKDAY_NUMBERS, convert_unit

SHAPES = {"triang": 3, "square": 4, "quadrilateral": 4, "rectang": 4, "pentagon": 5, "hexagon": 6, "heptagon": 7}
SHAPES |= {"octagon": 8, "nonagon": 9, "decagon": 10, "dodecagon": 12}
SHIFTS = {"this": 0, "current": 0, "last": -1, "previous": -1, "next": 1}

Reader = Callable[[re.Match[str], Measure, datetime], float | Fraction | None]


def _month(match: re.Match[str], measure: Measure, now: datetime) -> int:
    if match["shift"]:
        return (now.month - 1 + SHIFTS[match["shift"].lower()]) % 12 + 1
    return MONTH_NUMBERS[match[0].lower()]


def _weekday(match: re.Match[str], measure: Measure, now: datetime) -> int:
    """Count from the day that the description numbers, else from Monday as 1."""
    day = WEEKDAY_NUMBERS[match[1].lower()]
    stated = re.search(r"\b([01])\b[^\d,]{1,12}?\b(mon|sun)|\b(mon|sun)[^\d,]{1,12}\b([01])\b", measure.words)
    if not stated:
        return day + 1
    return (day + ("sun" in stated.groups())) % 7 + int(stated[1] or stated[4])


def _hour(match: re.Match[str], measure: Measure, now: datetime) -> Fraction:
    if not match["hour"]:
        return Fraction(12 if match[0].lower() == "noon" else 0)
    return int(match["hour"]) % 12 + 12 * (match["half"].lower() == "p") + Fraction(int(match["minute"] or 0), 60)


def _stopwatch(match: re.Match[str], measure: Measure, now: datetime) -> Fraction | None:
    """Read "1:30" as minutes and seconds where seconds are wanted, else as hours and minutes."""
    second = (("second", 1),)
    fields = [int(field) for field in match[0].split(":")]
    hours, minutes, seconds = [0, *fields] if len(fields) == 2 and measure.unit == second else [*fields, 0][:3]
    return convert_unit(Fraction(3600 * hours + 60 * minutes + seconds), second, measure.unit)


def _constant(value: int) -> Reader:
    return lambda match, measure, now: value


# What the parameter's name and description must say, the words, and their number.
RULES: list[tuple[str, str, Reader]] = [
    (
        r"veloc|speed|\b[uv] ?[0i]? \|",
        r"(?:(?:from|at|to) (?:a )?)?(?:(?:complete |full )?stop|rest|standstill)|stationary|dropped|stops",
        _constant(0),
    ),
    (r"volume|brightness|level", r"muted?|off|silent", _constant(0)),
    (r"price|cost|fee|budget", r"free", _constant(0)),
    (r"^(?:n|no|num|number|count)\b|count \||number of|how many", r"no|none|without|nobody", _constant(0)),
    (
        r"people|person|guest|adult|passenger|travell?er|party|seat|ticket",
        r"(?:just|only) me|(?:by |for )?myself|alone|solo",
        _constant(1),
    ),
    (r"number of|how many|count|quantity", r"both", _constant(2)),
    (r"", r"max(?:imum)?|full|all the way(?: up)?", lambda match, measure, now: measure.top),
    (r"", r"half ?way", lambda match, measure, now: measure.top and measure.top / 2),
    (
        r"sides|vertices|edges",
        rf"({'|'.join(SHAPES)})(?:le|ular|al)?s?",
        lambda match, measure, now: SHAPES[match[1].lower()],
    ),
    (
        r"^[^|]*\bmonth\b",
        rf"{'|'.join(MONTH_NUMBERS)}|(?P<shift>{'|'.join(SHIFTS)}) month",
        _month,
    ),
    (
        r"weekday|day of (?:the )?week",
        rf"({'|'.join(day for day in WEEKDAY_NUMBERS if day.endswith('day'))})s?",
        _weekday,
    ),
    (
        r"^[^|]*\b(?:year|season)\b(?<!per year)",
        rf"({'|'.join(SHIFTS)}) (?:year|season)",
        lambda match, measure, now: now.year + SHIFTS[match[1].lower()],
    ),
    (
        r"24.?h|^[^|]*\bhour\b|0 ?(?:-|to) ?23",
        r"(?P<hour>1[0-2]|0?[1-9])(?::(?P<minute>[0-5]\d))? ?(?P<half>[ap])\.?m|noon|midnight",
        _hour,
    ),
    (r"second|minute|hours", r"(?<!:)(?<!at )\d{1,3}(?::[0-5]\d){1,2}(?!:| ?[ap]m)", _stopwatch),
    (
        r"coefficient",
        r"(?<![\d.*])(-)? ?(?<![\d.*])[xyz](?:\^\d|\*\*\d)?",
        lambda match, measure, now: -1 if match[1] else 1,
    ),
]
COMPILED = [
    (re.compile(needs), re.compile(rf"(?<![\w'])(?:{words})(?![\w'])", re.I | re.A), read)
    for needs, words, read in RULES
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
