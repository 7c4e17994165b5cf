"""The vocabulary of dates, times and durations, as tables and as pieces of regular expressions over folded text."""

import re
import string
import threading
from collections.abc import Iterable
from datetime import UTC, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from zoneinfo import ZoneInfo, available_timezones

from elm.normalizers._calendar import MONTHS, WEEKDAYS, Length, When

# Unlike `str.lower`, this keeps every offset.
FOLD = str.maketrans(string.ascii_uppercase + "–—‑’\u00a0\u202f\t", string.ascii_lowercase + "---'   ")


def either(words: Iterable[str]) -> str:
    return "(?:" + "|".join(sorted(words, key=len, reverse=True)) + ")"


def _compounds(tens: Iterable[tuple[str, int]], ones: list[str]) -> dict[str, int]:
    return {f"{ten}{gap}{one}": n + i for ten, n in tens for i, one in enumerate(ones[:9], 1) for gap in " -"}


_ONES = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_FIRSTS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth"
ONES = f"{_ONES} seventeen eighteen nineteen".split()
FIRSTS = f"{_FIRSTS} fifteenth sixteenth seventeenth eighteenth nineteenth twentieth".split()
ORDINALS = {word: n for n, word in enumerate(FIRSTS, 1)}
TENS = {"twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "seventy": 70, "eighty": 80, "ninety": 90}
NUMBERS = {word: n for words in (ONES, FIRSTS) for n, word in enumerate(words, 1)} | TENS | {"thirtieth": 30}
NUMBERS |= _compounds(TENS.items(), ONES) | _compounds(TENS.items(), FIRSTS)
MONTH_NUMBERS = {name.lower()[:size]: n for n, name in enumerate(MONTHS, 1) for size in (3, 9)}
MONTH_NUMBERS |= {"sept": 9, "febuary": 2}
WEEKDAY_NUMBERS = {name.lower()[:size]: n for n, name in enumerate(WEEKDAYS) for size in (3, 9)}
WEEKDAY_NUMBERS |= {"tues": 1, "weds": 2, "wensday": 2, "thur": 3, "thurs": 3}
STEPS = {"this": 0, "current": 0, "next": 1, "last": -1, "past": -1, "previous": -1, "prior": -1}
COMING = ("this coming", "coming", "upcoming")
DAYS_AHEAD = {"today": 0, "todays": 0, "2day": 0, "yesterday": -1, "yday": -1}
DAYS_AHEAD |= dict.fromkeys(
    ("tomorrow", "tomorow", "tommorow", "tommorrow", "tomorro", "tmrw", "tmr", "tmw", "2moro"), 1
)
FIXED = {word: When(unit="day", step=step) for word, step in DAYS_AHEAD.items()} | {
    **dict.fromkeys(("tonight", "tonite"), When(unit="day", step=0, part="night")),
    **{f"this {part}": When(unit="day", step=0, part=part) for part in ("morning", "afternoon", "evening")},
    **dict.fromkeys(("now", "right now", "right away", "immediately", "asap"), When(shift=Length())),
    **dict.fromkeys(("same day", "same date", "same time", "that day", "that date"), When(refers=True)),
    **{f"that {part}": When(refers=True, part=part) for part in ("morning", "afternoon", "evening", "night")},
    **dict.fromkeys(("next day", "following day"), When(shift=Length(days=1), refers=True)),
    **dict.fromkeys(("next morning", "following morning"), When(shift=Length(days=1), refers=True, part="morning")),
    "previous day": When(shift=Length(days=-1), refers=True),
    "following week": When(shift=Length(days=7), refers=True),
    "last night": When(unit="day", step=-1, part="night"),
    "week after next": When(unit="week", step=2),
    "weekend": When(unit="weekend"),
    **dict.fromkeys(("end of day", "end of the day", "eod"), When(edge="end")),
    **dict.fromkeys(("christmas", "christmas day", "xmas"), When(month=12, day=25)),
    **dict.fromkeys(("christmas eve", "xmas eve"), When(month=12, day=24)),
    **dict.fromkeys(("new year's eve", "new years eve", "nye"), When(month=12, day=31)),
    **dict.fromkeys(("new year's day", "new years day", "new year's", "new years"), When(month=1, day=1)),
    **dict.fromkeys(("valentine's day", "valentines day"), When(month=2, day=14)),
    "boxing day": When(month=12, day=26),
    "halloween": When(month=10, day=31),
    "thanksgiving": When(month=11, weekday=3, nth=4),
}
UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), Length(seconds=1)),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), Length(seconds=60)),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), Length(seconds=3600)),
    **dict.fromkeys(("d", "day", "days", "night", "nights"), Length(days=1)),
    **dict.fromkeys(("w", "wk", "wks", "week", "weeks"), Length(days=7)),
    **dict.fromkeys(("fortnight", "fortnights"), Length(days=14)),
    **dict.fromkeys(("mo", "mos", "month", "months"), Length(months=1)),
    **dict.fromkeys(("yr", "yrs", "year", "years"), Length(months=12)),
}
AMOUNTS = {"a": 1.0, "an": 1.0, "a couple": 2, "a couple of": 2, "half": 0.5, "half a": 0.5, "half an": 0.5}
AMOUNTS |= {"a half": 0.5, "quarter of an": 0.25, "a quarter of an": 0.25, "three quarters of an": 0.75}
FRACTIONS = {"half": 0.5, "quarter": 0.25}
# People write EST all year round, so a region's abbreviations all mean its wall clock.
REGIONS = {
    "America/New_York": "et est edt eastern",
    "America/Chicago": "ct cst cdt central",
    "America/Denver": "mt mst mdt mountain",
    "America/Los_Angeles": "pt pst pdt pacific",
    "Europe/London": "bst uk",
    "Europe/Paris": "cet cest",
    "Europe/Athens": "eet eest",
    "Asia/Kolkata": "ist india",
    "Asia/Shanghai": "beijing china",
    "Asia/Singapore": "sgt",
    "Asia/Tokyo": "jst japan",
    "Asia/Seoul": "kst",
    "Australia/Sydney": "aest aedt",
}
ZONES = {word: zone for zone, words in REGIONS.items() for word in words.split()}

CARDINAL = rf"(?:{either(TENS)}(?:[ -]{either(ONES[:9])})?|{either(ONES)})"
ORDINAL = rf"(?:\d\d?(?:st|nd|rd|th)|(?:(?:twenty|thirty)[ -])?{either(FIRSTS)}|thirtieth)"
MONTH = either(MONTH_NUMBERS)
WEEKDAY = either(WEEKDAY_NUMBERS)
STEP = either([*STEPS, *COMING, "this past"])
HOUR = rf"(?:\d\d?|{either(ONES[:12])})"
MERIDIEM = r"(?:[ap]\.m\b\.?|[ap] ?m\b)"
_AMOUNT = rf"\d{{1,5}}(?:[.,]\d\d?)?|{CARDINAL}|{either(AMOUNTS)}"
_AND_A = "(?: and a (half|quarter))?"
# A one-letter unit needs digits before it, or "am" and "as" would be durations.
LENGTH_PART = rf"({_AMOUNT}){_AND_A}(?:(?<=\d)|[ -](?=\w\w))({either(UNITS)})(?![a-z]){_AND_A}"
ZONE = re.compile(
    r" ?\(?(?:(?:utc|gmt|z)(?: ?(?P<sign>[+-])(?P<hours>\d\d?)(?::?(?P<minutes>[0-5]\d))?)?"
    rf"|(?P<region>{either(ZONES)})(?: standard| daylight)?(?: time)?"
    r"|(?:in )?(?P<city>[a-z]{3,15}(?: [a-z]{3,15})?) time|[a-z]{4,10}/(?P<name>[a-z_]{3,20}))\b\)?"
)
DATEPARSER = threading.Lock()
"""dateparser keeps its settings and locales in shared state."""


def number(text: str) -> int:
    """Return a cardinal or ordinal that one of the patterns above matched."""
    return NUMBERS[text] if text in NUMBERS else int(text.rstrip("stndrh"))


def length(text: str) -> Length:
    months = days = seconds = 0.0
    for amount, before, name, after in re.findall(LENGTH_PART, text):
        count = AMOUNTS.get(amount) or NUMBERS.get(amount) or float(amount.replace(",", "."))
        count += FRACTIONS.get(before or after, 0)
        unit = UNITS[name]
        months, days, seconds = months + count * unit.months, days + count * unit.days, seconds + count * unit.seconds
    return Length(int(months), int(days + months % 1 * 30), seconds + days % 1 * 86400)


def zone(match: re.Match[str]) -> tzinfo | None:
    """Return the zone that a match of `ZONE` names, if there is one."""
    if match["region"]:
        return ZoneInfo(ZONES[match["region"]])
    if place := match["city"] or match["name"]:
        key = ZONES.get(place) or _cities().get(place.replace(" ", "_"))
        return ZoneInfo(key) if key else None
    offset = timedelta(hours=int(match["hours"] or 0), minutes=int(match["minutes"] or 0))
    if offset > timedelta(hours=14):
        return None
    return timezone(-offset if match["sign"] == "-" else offset) if offset else UTC


@cache
def _cities() -> dict[str, str]:
    return {key.rpartition("/")[2].lower(): key for key in sorted(available_timezones(), reverse=True)}


@lru_cache(maxsize=1024)
def foreign_month(word: str, language: str) -> int | None:
    """Return the month that a word names in the user's language or a common one."""
    import dateparser  # Slow to import, and English never needs it.
    from dateparser.data.languages_info import language_order

    languages = [
        code for code in dict.fromkeys((language, "es", "fr", "de", "pt", "it", "nl")) if code in language_order
    ]
    with DATEPARSER:
        found = dateparser.parse(
            f"15 {word} 2001", languages=languages, settings={"STRICT_PARSING": True, "PARSERS": ["absolute-time"]}
        )
    return found.month if found else None


@lru_cache(maxsize=256)
def is_day_first(locale: str) -> bool:
    if locale == "en_US":
        return False
    from babel.dates import get_date_format

    pattern = get_date_format("short", locale).pattern
    return pattern.find("d") < pattern.find("M")
