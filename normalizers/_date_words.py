"""The vocabulary of dates, times and durations, as tables and as pieces of regular expressions over folded text."""

import re
import string
import threading
from collections.abc import Iterable
from datetime import UTC, date, time, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from zoneinfo import ZoneInfo, available_timezones

from elm.normalizers._calendar import MONTHS, MONTHS_IN, WEEKDAYS, Length, When
from elm.normalizers._holidays import FIXED_DAYS, MOVING
from elm.normalizers._number_words import CARDINALS, ORDINALS
from elm.normalizers._numbers import find_numbers
from elm.normalizers._units import CLOCK

# Unlike `str.lower`, this keeps every offset.
FOLD = str.maketrans(string.ascii_uppercase + "–—‑’\u00a0\u202f\t", string.ascii_lowercase + "---'   ")


def either(words: Iterable[str]) -> str:
    return "(?:" + "|".join(sorted(words, key=len, reverse=True)) + ")"


ONES = [{n: word for word, n in reversed(CARDINALS.items())}[n] for n in range(1, 20)]
FIRSTS = [{n: word for word, n in reversed(ORDINALS.items())}[n] for n in range(1, 21)]
TENS = {word: n for word, n in CARDINALS.items() if n >= 20}
MONTH_NUMBERS = {name.lower()[:size]: n for n, name in enumerate(MONTHS, 1) for size in (3, 9)}
MONTH_NUMBERS |= {"sept": 9}
WEEKDAY_NUMBERS = {name.lower()[:size]: n for n, name in enumerate(WEEKDAYS) for size in (3, 9)}
WEEKDAY_NUMBERS |= {"tues": 1, "weds": 2, "thur": 3, "thurs": 3}
STEPS = {"this": 0, "current": 0, "next": 1, "last": -1, "past": -1, "previous": -1, "prior": -1}
PARTS = ("morning", "lunchtime", "afternoon", "evening", "night")
COMING = ("this coming", "coming", "upcoming")
DAYS_AHEAD = {"today": 0, "todays": 0, "yesterday": -1, "tomorrow": 1, "tomorrows": 1}
FIXED = {word: When(unit="day", step=step) for word, step in DAYS_AHEAD.items()} | {
    "tonight": When(unit="day", step=0, part="night"),
    **{f"this {part}": When(unit="day", step=0, part=part) for part in PARTS},
    **dict.fromkeys(("now", "right now", "right away", "immediately", "asap", "just now"), When(shift=Length())),
    **dict.fromkeys(("at the moment", "at this moment", "at present", "at this time"), When(shift=Length())),
    **dict.fromkeys(("straight away", "as soon as possible", "this instant", "this minute"), When(shift=Length())),
    **dict.fromkeys(("currently", "presently", "atm", "current time"), When(shift=Length())),
    **dict.fromkeys(("current date", "current day", "this day"), When(unit="day", step=0)),
    **dict.fromkeys(("same day", "same date", "that day", "that date"), When(refers=True)),
    "same time": When(refers=True, current=True),
    **{f"that {part}": When(refers=True, part=part) for part in PARTS},
    **dict.fromkeys(("next day", "following day"), When(shift=Length(days=1), refers=True)),
    **dict.fromkeys(("next morning", "following morning"), When(shift=Length(days=1), refers=True, part="morning")),
    "previous day": When(shift=Length(days=-1), refers=True),
    "following week": When(shift=Length(days=7), refers=True),
    **{f"last {part}": When(unit="day", step=-1, part=part) for part in ("evening", "night")},
    "night before last": When(unit="day", step=-2, part="night"),
    "overmorrow": When(unit="day", step=2),
    "weekend": When(unit="weekend"),
    "within the hour": When(shift=Length(seconds=3600)),
    **dict.fromkeys(("close of business", "end of business", "cob", "eob"), When(clock=time(17))),
    **dict.fromkeys(("end of day", "end of the day", "eod"), When(edge="end")),
    **{f"eo{unit[0]}": When(unit=unit, edge="end") for unit in ("week", "month", "quarter", "year")},
    **{f"{unit}{gap}end": When(unit=unit, edge="end") for unit in ("month", "quarter", "year") for gap in " -"},
    **{
        said: When(unit=unit, edge="so far")
        for unit in ("week", "month", "quarter", "year")
        for said in (f"{unit} to date", f"{unit}-to-date", f"{unit} so far", f"{unit[0]}td")
    },
}
HOLIDAYS = {name: day for names, day in FIXED_DAYS.items() for name in names.split("|")}
UNITS = {name: Length(seconds=CLOCK[name] / 1000) for name in ("millisecond", "second", "minute", "hour")}
UNITS |= {"day": Length(days=1), "night": Length(days=1), "week": Length(days=7), "fortnight": Length(days=14)}
UNITS |= {name: Length(months=n) for name, n in (MONTHS_IN | {"ten_years": 120, "century": 1200}).items()}
UNITS |= {"workday": Length(hops=1, weekdays=(0, 1, 2, 3, 4))}
FIXED |= {
    f"{way} {kind} day": When(shift=UNITS["workday"] * STEPS[way])
    for way in ("next", "previous")
    for kind in ("business", "working")
}
WORKDAY = r"(?:business |working |trading |banking |school |work ?|week ?)days?"
UNIT = r"(?:[smhdw]|(?:sec|second|min|minute|mn|hr|hour|day|night|wk|week|fortnight|mo|month|yr|year|decade)s?)"
# People write EST all year round, so a region's abbreviations all mean its wall clock.
REGIONS = """
America/New_York et est edt eastern, America/Chicago ct cst cdt central, America/Denver mt mst mdt mountain,
America/Los_Angeles pt pst pdt pacific, America/Anchorage akst akdt, America/Sao_Paulo brt, Pacific/Honolulu hst,
Europe/London bst uk, Europe/Paris cet cest, Europe/Athens eet eest, Europe/Moscow msk, Africa/Johannesburg sast,
Asia/Kolkata ist india, Asia/Shanghai beijing china, Asia/Singapore sgt, Asia/Tokyo jst japan, Asia/Seoul kst,
Asia/Hong_Kong hkt, Pacific/Auckland nzst nzdt, Australia/Perth awst, Australia/Adelaide acst acdt,
Australia/Sydney aest aedt
"""
ZONES = {word: zone for zone, *words in map(str.split, REGIONS.split(",")) for word in words}
AREAS = {"east coast": "et", "ny": "et", "nyc": "et", "west coast": "pt", "la": "pt", "california": "pt", "nz": "nzst"}
AREAS |= {"central european": "cet", "eastern european": "eet", "british": "uk", "british summer": "uk"}
"""These name a zone only before "time"."""

CARDINAL = rf"(?:{either(TENS)}(?:[ -]{either(ONES[:9])})?|{either(ONES)})"
ORDINAL = rf"(?:\d\d?(?:st|nd|rd|th)|2?[23]d(?= of)|(?:(?:twenty|thirty)[ -])?{either(FIRSTS)}|thirtieth)"
MONTH = either(MONTH_NUMBERS)
WEEKDAY = either(WEEKDAY_NUMBERS)
STEP = either([*STEPS, *COMING, "this past"])
HOLIDAY = either(
    re.sub(r"\b(st|jr) ", r"\1\\.? ", name).replace("s", "'?s'?").replace("-", "[ -]") for name in (*HOLIDAYS, *MOVING)
)
HOUR = rf"(?:\d\d?|{either(ONES[:12])})"
MERIDIEM = r"(?:[ap]\. ?m\b\.?|[ap] ?m\b)"
OH = rf"(?:oh|o|zero)[ -]{either(ONES[:9])}"
TWO_DIGITS = rf"(?:{OH}|{either(TENS)}(?:[ -]{either(ONES[:9])})?|{either(ONES[9:])})"
"""The minutes of a spoken time, or the end of a spoken year."""
YEAR = rf"(?:(?:nineteen|twenty)[ -]{TWO_DIGITS}|(?:two thousand|nineteen hundred)(?:(?: and)? {CARDINAL})?)"
NOT_A_COUNT = re.compile(
    r" ?(?:$|[\n,;!?)\"'-]|[.:](?!\d))| (?:and|or|to|till?|until|thru|through|on|in|at|for|from|with|if|so|but|then"
    r"|instead|please|pls|plz|sharp|thanks|not|no|i|we|is|was|works|would|will|today|tomorrow|tonight|this|next|last"
    rf"|every|each|about|called|that|the|my|too|again|actually|{WEEKDAY}|{MONTH}|yesterday|as|because|when|thank|ok|okay"
    rf"|inclusive|local|utc|gmt|zulu|{either(word for word in ZONES if len(word) > 2)})\b"
)
"""What may follow a number that stands alone, as opposed to the noun that it counts."""
ZONE = re.compile(
    r",? ?\(?(?:(?:utc|gmt|zulu|z|(?=\+\d\d:?\d\d)|(?<=:\d\d )(?=-\d{4}))"
    r"(?: ?(?P<sign>\+ ?|-|plus |minus )(?P<hours>\d\d?)(?::?(?P<minutes>[0-5]\d))?)?"
    rf"|(?P<region>{either(ZONES)})(?: standard| daylight)?"
    rf"(?: time|(?<![a-z]{{5}})(?! scan)|(?! [a-z])|(?={NOT_A_COUNT.pattern}))"  # Not "Central Park".
    r"|(?:in )?(?P<city>[a-z]{2,15}(?: [a-z]{3,15})?)(?: time|(?=\)))|[a-z]{2,10}/(?P<name>[a-z_]{3,20}))\b\)?"
)
DATEPARSER = threading.Lock()
"""dateparser keeps its settings and locales in shared state."""


@lru_cache(maxsize=1024)
def number(text: str) -> int:
    """Return a cardinal, an ordinal or a spoken year that one of the patterns above matched."""
    if text[0].isdigit():
        return int(text.rstrip("stndrh"))
    said = "the " + re.sub(r"^(?:oh|o|zero)[ -]", "", text)  # So that "twenty second" is no length.
    (found,) = find_numbers(said)
    if found.unclear or found.end < len(said):
        raise ValueError(text)
    return int(found.value)


def step(word: str | None) -> int | None:
    return STEPS.get((word or "").removeprefix("this "))


def year(text: str) -> int:
    """Return a year of four digits, of two, or spoken."""
    if text.isdecimal():
        return int(text) + (0 if len(text) == 4 else 1900 if int(text) > 68 else 2000)  # POSIX's pivot.
    return number(text)


def zone(match: re.Match[str]) -> tzinfo | None:
    """Return the zone that a match of `ZONE` names, if there is one."""
    if match["region"]:
        return ZoneInfo(ZONES[match["region"]])
    if place := match["city"] or match["name"]:
        key = ZONES.get(AREAS.get(place, place)) or _cities().get(place.replace(" ", "_"))
        return ZoneInfo(key) if key else None
    offset = timedelta(hours=int(match["hours"] or 0), minutes=int(match["minutes"] or 0))
    if offset > timedelta(hours=14):
        return None
    return timezone(-offset if match["sign"] in ("-", "minus ") else offset) if offset else UTC


@cache
def _cities() -> dict[str, str]:
    return {key.rpartition("/")[2].lower(): key for key in sorted(available_timezones(), reverse=True)}


@lru_cache(maxsize=1024)
def written_date(text: str, order: str) -> date | None:
    """Return the date that dateparser reads in a day, a year and a month's name in a common language."""
    import dateparser  # Slow to import, and most dates do not need it.

    with DATEPARSER:
        found = dateparser.parse(
            text,
            languages=["en", "es", "fr", "de", "pt", "it", "nl"],
            settings={"STRICT_PARSING": True, "PARSERS": ["absolute-time"], "DATE_ORDER": order},
        )
    return found.date() if found else None


@lru_cache(maxsize=256)
def is_day_first(locale: str) -> bool:
    if locale == "en_US":
        return False
    from babel.dates import get_date_format

    pattern = get_date_format("short", locale).pattern
    return pattern.find("d") < pattern.find("M")
