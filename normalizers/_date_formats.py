"""Reads the date and time layouts that prose describes or shows, and writes moments in them.

A layout is a pattern in the usual letters: `YYYY-MM-DD HH:mm`, `MMMM D, YYYY`, `h:mm A`.
`Z` is the offset, `[...]` is literal.
"""

import re
from collections.abc import Callable
from datetime import UTC, datetime

from elm.normalizers._calendar import MONTHS, WEEKDAYS

FIELDS: dict[str, Callable[[datetime], object]] = {
    "YYYY": lambda t: f"{t.year:04}",
    "YY": lambda t: f"{t.year % 100:02}",
    "MMMM": lambda t: MONTHS[t.month - 1],
    "MMM": lambda t: MONTHS[t.month - 1][:3],
    "MM": lambda t: f"{t.month:02}",
    "M": lambda t: t.month,
    "DD": lambda t: f"{t.day:02}",
    "D": lambda t: t.day,
    "dddd": lambda t: WEEKDAYS[t.weekday()],
    "HH": lambda t: f"{t.hour:02}",
    "H": lambda t: t.hour,
    "hh": lambda t: f"{t.hour % 12 or 12:02}",
    "h": lambda t: t.hour % 12 or 12,
    "mm": lambda t: f"{t.minute:02}",
    "m": lambda t: t.minute,
    "ss": lambda t: f"{t.second:02}",
    "SSSSSS": lambda t: f"{t.microsecond:06}",
    "SSS": lambda t: f"{t.microsecond // 1000:03}",
    "A": lambda t: "AM" if t.hour < 12 else "PM",
    "a": lambda t: "am" if t.hour < 12 else "pm",
    "ZZ": lambda t: t.strftime("%z"),
    "Z": lambda t: t.isoformat(timespec="seconds")[19:],
    "X": lambda t: int(t.timestamp()),
    "x": lambda t: round(t.timestamp() * 1000),
}
FIELD = re.compile(r"\[(\w+)\]|" + "|".join(FIELDS))
STRFTIME = {"Y": "YYYY", "y": "YY", "m": "MM", "d": "DD", "B": "MMMM", "b": "MMM", "F": "YYYY-MM-DD", "T": "HH:mm:ss"}
STRFTIME |= {"H": "HH", "I": "hh", "M": "mm", "S": "ss", "p": "A", "z": "ZZ", "f": "SSSSSS"}

_PIECE = r"(?:yyyy|yy|month|mon|mmmm|mmm|mm|dd|m|d|day|year)"
_NAME = "(?:" + "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS) + ")"
_DATE = (
    rf"(?P<letters>{_PIECE}(?:(?:[-/.]|,? )?{_PIECE}){{0,2}})"
    r"|(?P<iso>(?:19|20)\d\d(?:[-/.]\d\d[-/.]\d\d|-(?:0[1-9]|1[0-2])(?!-)|[01]\d[0-3]\d))"
    r"|(?P<local>\d\d?[-/.]\d\d?[-/.]\d{4})"
    rf"|(?P<named>{_NAME}\.? ?\d\d?(?:st|nd|rd|th)?, ?\d{{4}}|(?:\d\d?[ -])?{_NAME}[ -]\d{{4}})"
)
_TIME = (
    r"(?P<hour>hh?(?:24)?|\d\d?)(?P<minute>:(?:mm|mi|\d\d)|(?<=h)mm|(?<=\d)(?= ?[ap]m\b))"
    r"(?P<second>:(?:ss|\d\d)|(?<=m)ss)?(?P<fraction>\.(?:s+|f+|\d+))?"
    r"(?P<meridiem> ?(?:am/pm|[ap]m)| a\b(?! \w)| tt)?(?P<zone>'?z'?|(?:±|\+/-|[+-])(?:hh|\d\d):?(?:mm|\d\d)|tzd|xxx)?"
)
LAYOUT = re.compile(rf"(?<![\w%])(?=\w)(?:{_DATE})?(?:(?P<gap>'t'|t|,? |(?<!\w)){_TIME})?(?<=[\w'])(?!\w)", re.I | re.A)


def find_layouts(text: str, *, day_first: bool = False) -> list[str]:
    """Return the layouts that a text spells out, else those of its examples."""
    if coded := re.search(r"%[YymdBbHIFT](?:[-/.:, T]{0,2}%[YymdBbHIMSpzfFT])+Z?", text):
        return [re.sub(r"%(\w)|[TZ]", lambda m: STRFTIME[m[1]] if m[1] else f"[{m[0]}]", coded[0])]
    spelled: list[str] = []
    shown: list[str] = []
    for match in LAYOUT.finditer(text):
        day, clock = _day_layout(match, day_first), _time_layout(match)
        gap = "[T]" if (match["gap"] or "").strip("'") in ("t", "T") else match["gap"]
        if layout := f"{day}{gap}{clock}" if day and clock else day or clock:
            (shown if match[0][0].isdigit() or match["named"] else spelled).append(layout)
    return list(dict.fromkeys(spelled or shown))


def _day_layout(match: re.Match[str], day_first: bool) -> str:
    if letters := match["letters"]:
        if not re.search(r"yy|dd\W?mm|mm\W?dd|\w[-/.]\w+[-/.]\w", letters, re.I):
            return ""
        names = {"month": "MMMM" if " " in letters else "MM", "mon": "MMM", "day": "D" if " " in letters else "DD"}
        return re.sub(_PIECE, lambda m: (names | {"year": "YYYY"}).get(m[0], m[0].upper()), letters.lower())
    if match["iso"]:
        return re.sub(r"\d\d", "DD", re.sub(r"\d{4}(\D?)\d\d", r"YYYY\1MM", match["iso"]))
    if match["local"]:
        first, gap, second, _, _ = re.split(r"(\D)", match["local"])
        order = "DM" if int(first) > 12 or int(second) <= 12 and (day_first or gap == ".") else "MD"
        return gap.join([*(letter * min(len(first), len(second)) for letter in order), "YYYY"])
    return re.sub(r"(\d{4})|(\d\d?)[a-z]*|[a-z]+", _named_field, match["named"] or "", flags=re.I)


def _named_field(match: re.Match[str]) -> str:
    if match[1] or match[2]:
        return "YYYY" if match[1] else "DD" if match[2].startswith("0") else "D"
    return "MMMM" if match[0].title() in MONTHS else "MMM"


def _time_layout(match: re.Match[str]) -> str:
    hour, meridiem, zone = match["hour"], match["meridiem"] or "", (match["zone"] or "").strip("'").lower()
    if not hour or hour.isdigit() and (int(hour) > 23 or len(match["minute"] or "") not in (0, 3)):
        return ""
    gap = ":" * (":" in match["minute"])
    layout = ("hh" if hour.lower() == "hh" or hour[0] == "0" else "h") if meridiem else "HH"
    layout += (f"{gap}mm" if match["minute"] else "?") + f"{gap}ss" * bool(match["second"])
    if 0 < len(match["fraction"] or "") <= 7:  # No clock here is finer than a microsecond.
        layout += ".SSSSSS" if len(match["fraction"]) > 4 else ".SSS"
    if meridiem:
        return layout + " " * meridiem.startswith(" ") + ("a" if meridiem.strip() in ("am", "pm") else "A")
    if zone == "z":
        return layout + "[Z]"
    # Without a date, what looks like an offset is the end of a range: "09:00-17:00".
    has_offset = bool(zone and (match["gap"] or match["second"]))
    return layout + ("ZZ" if zone[-1:].isdigit() and ":" not in zone else "Z") * has_offset


def has_day(layout: str) -> bool:
    return any(letter in layout for letter in "YMDdXx")


def has_time(layout: str) -> bool:
    return any(letter in layout for letter in "HhmXx")


def write_moment(moment: datetime, layout: str) -> str:
    """Return a moment in a layout. A literal Z means UTC, and `?` stands for minutes unless they are zero."""
    if layout.endswith("[Z]"):
        moment = moment.astimezone(UTC)
    layout = layout.replace("?", ":mm" if moment.minute else "")
    return FIELD.sub(lambda match: match[1] or str(FIELDS[match[0]](moment)), layout)
