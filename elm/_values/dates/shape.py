"""Reads from a parameter's schema whether it takes a date or time, and in which layout."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from typing import Literal

from elm._tools.model import Param
from elm._tools.validation import matches
from elm.normalizers._calendar import Lean, When
from elm.normalizers._date_formats import find_layouts, has_day, has_time, write_moment
from elm.normalizers._date_phrases import find_dates

Role = Literal["start", "end", ""]

DATE, TIME, LOCAL = "YYYY-MM-DD", "HH:mm", "YYYY-MM-DD[T]HH:mm:ss"
FORMATS = {"date": DATE, "date-time": LOCAL + "Z", "datetime": LOCAL + "Z", "time": "HH:mm:ssZ"}
USUAL: tuple[str, ...] = (
    DATE,
    TIME,
    "HH:mm:ss",
    LOCAL,
    LOCAL + "Z",
    LOCAL + "[Z]",
    f"{DATE}[T]{TIME}",
    f"{DATE} {TIME}",
)
USUAL += (f"{DATE} HH:mm:ss", "MM/DD/YYYY", "DD.MM.YYYY", "DD-MM-YYYY", "YYYY/MM/DD", "YYYY-MM", "h:mm A", "YYYYMMDD")
"""Tried in turn against a schema's `pattern`."""
SAMPLE = datetime(2024, 11, 10, 10, 30, tzinfo=UTC)

DAY_NAME = re.compile(r"\b(?:dates?|day|dob|birth ?(?:day|date)|weekday|month|check ?(?:in|out)|deadline|due)\b|date$")
TIME_NAME = re.compile(r"\b(?:times?|datetime|timestamp|when|since|until)\b|(?:^| )(?:at|on)$")
LOOSE_NAME = re.compile(
    r"\b(?:start|end|begin|from|to|before|after|departure|arrival|return|expir\w+|created|updated)\b"
)
OTHER_NAME = re.compile(
    r"\b(?:zone|timezone|tz|format|unit|units|complexity|signature|type|id|name|file|filename|path|url|query|text|title"
    r"|message|field|column|sort|order by|pattern|cron|expression|location|city|limit|count|number|per)$"
)
PARTS = {
    "hour": ("H", r"\b0?0 ?(?:-|to|and) ?23\b|24.hour|of (?:the )?day"),
    "minute": ("m", r"\b0?0 ?(?:-|to|and) ?59\b|(?:of|past) the hour"),
    "day": ("D", r"\b0?1 ?(?:-|to|and) ?31\b|of (?:the )?month"),
    "month": ("M", r"\b0?1 ?(?:-|to|and) ?12\b|january|of (?:the )?year"),
    "year": ("YYYY", r"^(?!.*(?:number of|how many|years|duration|period|\bage\b))"),
}
"""Numeric parameters that hold one field of a moment, with the wording that tells them from durations."""
ROLES: dict[Role, re.Pattern[str]] = {
    "end": re.compile(
        r"\b(?:end|ending|until|till|check ?out|drop ?off|return|last|latest|max|before|finish|stop|lte?)\b"
        r"|^to\b|\bto$|^end"
    ),
    "start": re.compile(
        r"\b(?:start|starting|begin|beginning|from|since|check ?in|first|earliest|min|after|gte?)\b|^start"
    ),
}
PAST = re.compile(
    r"\b(?:since|birth\w*|dob|born|histor\w+|past|created|updated|modified|published|occurred|happened)\b"
)
UNIX = re.compile(
    r"\b(?:unix|posix)[ -](?:time|epoch|seconds|milli)"
    r"|\b(?:seconds|ms) (?:since|from) (?:the )?(?:unix )?(?:epoch|1970)"
    r"|\bepoch (?:time|seconds|milli|ms|format)|milliseconds since|\bunix$"
)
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
    named = not OTHER_NAME.search(name) and bool(
        DAY_NAME.search(name)
        or TIME_NAME.search(name)
        or (LOOSE_NAME.search(name) and re.search(r"\b(?:date|time|datetime|timestamp)\b(?! ?zone)", prose))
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
        lean="past" if PAST.search(f"{name} {prose}") and not re.search(r"\bnot\b|epoch|1970", prose) else None,
        offered={} if numeric or "format" in param.schema or "pattern" in param.schema else _offered(param),
        utc=bool(re.search(r"\bin utc\b|\(utc\)|\butc (?:time|date)|, utc\b", prose)),
        exclusive=bool(re.search(r"\bexclusive\b|\bnot includ|\bnon-inclusive", prose)),
        joiner=joined[2] if joined else "",
    )


def _spaced(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z0-9])|[\W_]+", " ", name).lower().strip()


def _unix(name: str, prose: str) -> tuple[str, ...]:
    if not UNIX.search(f"{prose} {name}"):
        return ()
    return ("x",) if re.search(r"\b(?:milli\w*|ms)\b", f"{name} {prose}") else ("X",)


def _numeric(param: Param, name: str, prose: str) -> tuple[str, ...]:
    if name.endswith("timestamp") and not re.search("video|audio|track|offset|position", prose):
        prose += " unix time"
    layout, wording = PARTS.get(name.rpartition(" ")[2], ("", "$^"))
    bounds = f"{prose} {param.schema.get('minimum', 0)}-{param.schema.get('maximum')}"
    if param.kind == "integer" and layout and " per " not in name and re.search(wording, bounds):
        return (layout,)
    return ("YYYYMMDD",) if "yyyymmdd" in prose else _unix(name, prose)


def _declared(param: Param, name: str, prose: str, day_first: bool) -> tuple[str, ...]:
    """Return the layouts that make a parameter temporal whatever its name."""
    declared = param.schema.get("format", "")
    if declared == "duration" or re.search(r"iso[ -]?8601 duration|duration.{0,20}iso[ -]?8601", prose):
        return ("P",)
    if declared in FORMATS:
        spelled = spelled_layouts(param.description) if declared == "time" else ()
        return _fitting(param, (*spelled, FORMATS[declared]))[:1] or _fitting(param, USUAL)[:1] or (FORMATS[declared],)
    if OTHER_NAME.search(name):
        return ()
    layouts = spelled_layouts(declared) or spelled_layouts(param.description) or _unix(name, prose)
    if not layouts and re.search(r"iso[ -]?8601|rfc[ -]?3339", prose):
        layouts = _shown(param, day_first) or _described(name, prose)
    if re.search(r"\b(?:duration|elapsed|length)\b", name):
        return ()
    return _fitting(param, layouts) or layouts


def spelled_layouts(text: str) -> tuple[str, ...]:
    return tuple(find_layouts(re.sub(r"(?<![Hh\d])\d+", "", text)))


def _shown(param: Param, day_first: bool) -> tuple[str, ...]:
    """Return the layouts of a parameter's examples and default, else the first that its pattern accepts."""
    examples = param.schema.get("examples")
    given = [
        *(examples if isinstance(examples, list) else ()),
        param.schema.get("example"),
        param.schema.get("default"),
    ]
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
        zoned = re.search(r"offset|time ?zone|\butc\b", prose) and not re.search(r"\b(?:without|no|not)\b", prose)
        return _iso(name.replace("due date", "due"), prose, LOCAL + "Z" * bool(zoned))
    if re.search(r"\bday of (?:the )?week\b|\bweekday\b", f"{name} {prose}") and "date" not in f"{name} {prose}":
        return ("dddd",)
    if re.search(r"24[ -]?h(?:our|r)?\b(?!s)", prose):
        return (TIME,)
    return ("h:mm A",) if re.search(r"12[ -]?h(?:our|r)?\b(?!s)|am/pm", prose) else ()


def _iso(name: str, prose: str, both: str) -> tuple[str, ...]:
    """Return the ISO layouts that suit a parameter's wording."""
    timed = re.search(r"time|stamp", name) or re.search(r"date ?(?:and|&|-|/)? ?time|timestamp", prose)
    if timed and not re.search(r"date or\b", f"{name} {prose}"):
        return (both,)
    return (DATE,) if DAY_NAME.search(name) and not timed and not re.search("deadline|due$", name) else (DATE, both)


def _role(param: Param, name: str, prose: str) -> Role:
    if param.name in ("1", "2"):
        return "start" if param.name == "1" else "end"
    opening = re.match(r"(?:the |an? |optional )*(\w+(?:[ -](?:in|out|off))?)", prose)
    # The `dateTime` of an `end` object is an end.
    parent = _spaced(param.path[-2]) if len(param.path) > 1 else ""
    for text in (name, _spaced(opening[1]) if opening else "", parent):
        for role, pattern in ROLES.items():
            if pattern.search(text):
                return role
    return ""


def _offered(param: Param) -> dict[When, str]:
    if re.search(r"\b(?:resolve|convert|never|not use|not accept|instead of)", param.description, re.I):
        return {}
    words = re.findall(r"""(?<!\w)['"`]([A-Za-z][A-Za-z _]{1,20})['"`]""", param.description)
    words += re.findall(r"(?:\bor|e\.g\.,?|such as|like),? (today|tomorrow|yesterday|now)\b", param.description)
    found = [(word, find_dates(word.replace("_", " "))) for word in words]
    return {p.when: word for word, phrases in found for p in phrases if p.end - p.start == len(word)}


def choose_layout(shape: Shape, *, day: bool, clock: bool) -> str:
    """Return the accepted layout that keeps most of what the user gave and invents least."""
    return max(shape.layouts, key=lambda layout: 2 * (has_day(layout) == day) + (has_time(layout) == clock))
