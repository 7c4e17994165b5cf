"""Reads from a parameter's schema whether it takes a date or time, and in which layout."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from typing import Literal

from elm._english import date_schemas as cues
from elm._tools.model import Param
from elm._tools.validation import matches
from elm.normalizers._calendar import Lean, When
from elm.normalizers._date_formats import find_layouts, has_day, has_time, write_moment
from elm.normalizers._date_phrases import find_dates

Role = Literal["start", "end", ""]

DATE, TIME, LOCAL = "YYYY-MM-DD", "HH:mm", "YYYY-MM-DD[T]HH:mm:ss"
FORMATS = {"date": DATE, "date-time": LOCAL + "Z", "datetime": LOCAL + "Z", "time": "HH:mm:ssZ"}
USUAL: tuple[str, ...] = (DATE, TIME, "HH:mm:ss", LOCAL, LOCAL + "Z", LOCAL + "[Z]")
USUAL += (f"{DATE}[T]{TIME}", f"{DATE} {TIME}")
USUAL += (f"{DATE} HH:mm:ss", "MM/DD/YYYY", "DD.MM.YYYY", "DD-MM-YYYY", "YYYY/MM/DD", "YYYY-MM", "h:mm A", "YYYYMMDD")
"""Tried in turn against a schema's `pattern`."""
SAMPLE = datetime(2024, 11, 10, 10, 30, tzinfo=UTC)

JOINED = re.compile(r"(yyyy-mm-dd|mm/dd/yyyy|dd/mm/yyyy|hh:mm)( to | ?[-/,:] ?|\.\.)\1")


@dataclass(frozen=True, eq=False)
class Shape:
    """What a parameter wants of a date or time."""

    layouts: tuple[str, ...]
    """The layouts that it accepts; `P` is an ISO 8601 duration."""
    stated: bool
    """The schema gives them. If not, they serve for full dates only and other phrases stay as said."""
    role: Role
    lean: Lean | None
    offered: Mapping[When, str]
    """Words that the description quotes as values, such as 'today', by their meaning."""
    utc: bool
    exclusive: bool
    """As an end, it is the first moment after the range."""
    joiner: str
    """What stands between the two ends, where one value holds a whole range."""


@lru_cache(maxsize=4096)
def shape_of(param: Param, day_first: bool = False) -> Shape | None:
    """Return what a parameter wants, or None if it is no date or time."""
    if param.options or param.kind not in ("string", "any", "integer", "number"):
        return None
    name = _spaced(param.path[-2] if param.name.isdigit() and len(param.path) > 1 else param.name)
    prose = param.description.lower()
    numeric = param.kind in ("integer", "number")
    layouts = _numeric(param, name, prose) if numeric else _declared(param, name, prose, day_first)
    named = not cues.OTHER_NAME.search(name) and bool(
        cues.DAY_NAME.search(name)
        or cues.TIME_NAME.search(name)
        or (cues.LOOSE_NAME.search(name) and cues.SAYS_DATE.search(prose))
    )
    if named and not numeric and not layouts:
        layouts = _shown(param, day_first) or _described(name, prose)
    if not layouts and (numeric or not named):
        return None
    joined = JOINED.search(prose)
    return Shape(
        layouts=layouts or _iso(name, prose, LOCAL),
        stated=bool(layouts),
        role=_role(param, name, prose),
        lean="past" if cues.PAST.search(f"{name} {prose}") and not cues.NOT_PAST.search(prose) else None,
        offered={} if numeric or "format" in param.schema or "pattern" in param.schema else _offered(param),
        utc=bool(cues.IN_UTC.search(prose)),
        exclusive=bool(cues.EXCLUSIVE.search(prose)),
        joiner=joined[2] if joined else "",
    )


def _spaced(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z0-9])|[\W_]+", " ", name).lower().strip()


def _unix(name: str, prose: str) -> tuple[str, ...]:
    if not cues.UNIX.search(f"{prose} {name}"):
        return ()
    return ("x",) if cues.MILLISECONDS.search(f"{name} {prose}") else ("X",)


def _numeric(param: Param, name: str, prose: str) -> tuple[str, ...]:
    if name.endswith("timestamp") and not cues.IN_MEDIA.search(prose):
        prose += " unix time"
    layout, wording = cues.PARTS.get(name.rpartition(" ")[2], ("", "$^"))
    bounds = f"{prose} {param.schema.get('minimum', 0)}-{param.schema.get('maximum')}"
    if param.kind == "integer" and layout and " per " not in name and re.search(wording, bounds):
        return (layout,)
    return ("YYYYMMDD",) if "yyyymmdd" in prose else _unix(name, prose)


def _declared(param: Param, name: str, prose: str, day_first: bool) -> tuple[str, ...]:
    """Return the layouts that make a parameter temporal whatever its name."""
    declared = param.schema.get("format", "")
    if declared == "duration" or cues.ISO_DURATION.search(prose):
        return ("P",)
    if declared in FORMATS:
        spelled = spelled_layouts(param.description) if declared == "time" else ()
        return _fitting(param, (*spelled, FORMATS[declared]))[:1] or _fitting(param, USUAL)[:1] or (FORMATS[declared],)
    if cues.OTHER_NAME.search(name):
        return ()
    layouts = spelled_layouts(declared) or spelled_layouts(param.description) or _unix(name, prose)
    if not layouts and re.search(r"iso[ -]?8601|rfc[ -]?3339", prose):
        layouts = _shown(param, day_first) or _described(name, prose)
    if cues.IS_DURATION.search(name):
        return ()
    return _fitting(param, layouts) or layouts


def spelled_layouts(text: str) -> tuple[str, ...]:
    return tuple(find_layouts(re.sub(r"(?<![Hh\d])\d+", "", text)))


def _shown(param: Param, day_first: bool) -> tuple[str, ...]:
    """Return the layouts of a parameter's examples and default, else the first that its pattern accepts."""
    examples = param.schema.get("examples")
    given = [*(examples if isinstance(examples, list) else ()), *map(param.schema.get, ("example", "default"))]
    text = "; ".join(value for value in (*given, param.description) if isinstance(value, str))
    layouts = tuple(find_layouts(text, day_first=day_first))
    if re.search(r"24[ -]?h", text, re.I) and not re.search(r"12[ -]?h", text, re.I):  # "19:00 for 7 PM"
        layouts = tuple(layout for layout in layouts if "h" not in layout)
    if "pattern" not in param.schema:
        return layouts
    swapped = tuple(layout.replace("MM/DD", "DD/MM") if day_first else layout for layout in USUAL)
    return _fitting(param, layouts) or _fitting(param, swapped)[:1]


def _fitting(param: Param, layouts: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(layout for layout in layouts if matches(param.schema.get("pattern", ""), write_moment(SAMPLE, layout)))


def _described(name: str, prose: str) -> tuple[str, ...]:
    if re.search(r"rfc[ -]?3339", prose):
        return (LOCAL + "Z",)
    if re.search(r"\biso\b|iso[ -]?8601", prose):
        zoned = cues.ZONED.search(prose) and not cues.DENIAL.search(prose)
        return _iso(name.replace("due date", "due"), prose, LOCAL + "Z" * bool(zoned))
    if cues.WEEKDAY.search(f"{name} {prose}") and "date" not in f"{name} {prose}":
        return ("dddd",)
    if cues.CLOCK_24.search(prose):
        return (TIME,)
    return ("h:mm A",) if cues.CLOCK_12.search(prose) else ()


def _iso(name: str, prose: str, both: str) -> tuple[str, ...]:
    """Return the ISO layouts that suit a parameter's wording."""
    timed = cues.NAMES_TIME.search(name) or cues.DATE_AND_TIME.search(prose)
    if timed and not cues.DATE_OR.search(f"{name} {prose}"):
        return (both,)
    return (DATE,) if cues.DAY_NAME.search(name) and not timed and not cues.DEADLINE.search(name) else (DATE, both)


def _role(param: Param, name: str, prose: str) -> Role:
    if param.name in ("1", "2"):
        return "start" if param.name == "1" else "end"
    opening = cues.OPENING_WORD.match(prose)
    # The `dateTime` of an `end` object is an end.
    parent = _spaced(param.path[-2]) if len(param.path) > 1 else ""
    for text in (name, _spaced(opening[1]) if opening else "", parent):
        for role, pattern in cues.ROLES.items():
            if pattern.search(text):
                return role
    return ""


def _offered(param: Param) -> dict[When, str]:
    if cues.REFUSES_WORDS.search(param.description):
        return {}
    words = re.findall(r"""(?<!\w)['"`]([A-Za-z][A-Za-z _]{1,20})['"`]""", param.description)
    words += cues.OFFERED_WORD.findall(param.description)
    found = [(word, find_dates(word.replace("_", " "))) for word in words]
    return {p.when: word for word, phrases in found for p in phrases if p.end - p.start == len(word)}


def choose_layout(shape: Shape, *, day: bool, clock: bool) -> str:
    """Return the accepted layout that keeps most of what the user gave and invents least."""
    return max(shape.layouts, key=lambda layout: 2 * (has_day(layout) == day) + (has_time(layout) == clock))
