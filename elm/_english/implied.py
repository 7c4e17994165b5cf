"""Words that imply a number for a particular parameter."""

import re

from elm.normalizers import MONTH_NUMBERS, STEPS, WEEKDAY_NUMBERS

SHAPES = {"triang": 3, "square": 4, "quadrilateral": 4, "rectang": 4, "pentagon": 5, "hexagon": 6, "heptagon": 7}
SHAPES |= {"octagon": 8, "nonagon": 9, "decagon": 10, "dodecagon": 12}
NUMBERED_DAY = re.compile(r"\b([01])\b[^\d,]{1,12}?\b(mon|sun)|\b(mon|sun)[^\d,]{1,12}\b([01])\b")
_STEP = "|".join(word for word in STEPS if word != "past")  # "The past year" is a length.

# What the parameter's name and description must say, the words, and their number or the name of its reader.
WORDINGS: list[tuple[str, str, int | str]] = [
    (
        r"veloc|speed|\b[uv] ?[0i]? \|",
        r"(?:(?:from|at|to) (?:a )?)?(?:(?:complete |full )?stop|rest|standstill)|stationary|dropped|stops",
        0,
    ),
    (r"volume|brightness|level", r"muted?|off|silent", 0),
    (r"price|cost|fee|budget", r"free", 0),
    (r"^(?:n|no|num|number|count)\b|count \||number of|how many", r"no|none|without|nobody", 0),
    (
        r"people|person|guest|adult|passenger|travell?er|party|seat|ticket",
        r"(?:just|only) me|(?:by |for )?myself|alone|solo",
        1,
    ),
    (r"number of|how many|count|quantity", r"both", 2),
    (r"", r"max(?:imum)?|full|all the way(?: up)?", "top"),
    (r"", r"half ?way", "middle"),
    (r"sides|vertices|edges", rf"({'|'.join(SHAPES)})(?:le|ular|al)?s?", "sides"),
    (r"^[^|]*\bmonth\b", rf"{'|'.join(MONTH_NUMBERS)}|(?P<shift>{_STEP}) month", "month"),
    (
        r"weekday|day of (?:the )?week",
        rf"({'|'.join(day for day in WEEKDAY_NUMBERS if day.endswith('day'))})s?",
        "weekday",
    ),
    (r"^[^|]*\b(?:year|season)\b(?<!per year)", rf"({_STEP}) (?:year|season)", "year"),
    (
        r"24.?h|^[^|]*\bhour\b|0 ?(?:-|to) ?23",
        r"(?P<hour>1[0-2]|0?[1-9])(?::(?P<minute>[0-5]\d))? ?(?P<half>[ap])\.?m|(?P<noon>noon)|midnight",
        "hour",
    ),
    (r"second|minute|hours", r"(?<!:)(?<!at )\d{1,3}(?::[0-5]\d){1,2}(?!:| ?[ap]m)", "stopwatch"),
    (r"coefficient", r"(?<![\d.*])(-)? ?(?<![\d.*])[xyz](?:\^\d|\*\*\d)?", "sign"),
]
