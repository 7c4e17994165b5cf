"""Rules for the atoms that name times of day and lengths of time."""

import re
from datetime import time

from elm.normalizers import _date_words as words
from elm.normalizers._calendar import Length, When
from elm.normalizers._date_atoms import UNCLEAR, Atom, Match, Rules, after, alone, atom, before, uncounted
from elm.normalizers._date_words import CARDINAL, HOUR, MERIDIEM, OH, STEP, TWO_DIGITS, WEEKDAY, either, number

BACKWARD = ("to", "till", "til", "before", "of")
NAMED_HOURS = {"noon": 12, "noontime": 12, "midday": 12, "mid-day": 12, "mid day": 12, "midnight": 0, "mid night": 0}
PORTIONS = {"half": 30, "quarter": 15, "three quarters": 45}
DAY_WORD = rf"{WEEKDAY}|today|tomorrow|tonight|{words.ORDINAL}|{words.MONTH} \d\d?|\d\d? {words.MONTH}"
OTHER_PARTS = dict.fromkeys(("am", "first thing", "first thing in the morning", "breakfast time"), "morning")
OTHER_PARTS |= {"lunch": "lunchtime", "lunch time": "lunchtime", "pm": "afternoon"}
OTHER_PARTS |= dict.fromkeys(("dinner time", "dinnertime", "eve"), "evening")
OTHER_PARTS |= dict.fromkeys(("morn", "forenoon", "small hours", "early hours"), "morning") | {"overnight": "night"}
ANNOUNCED = r"at|@|until|till?"


def _one_unit(match: Match, locale: str) -> Atom:
    part = match["unit"] if match["unit"] in words.PARTS else None
    shift = words.UNITS.get(match["unit"], words.UNITS["day"]) * (1 if match["way"] in ("after", "following") else -1)
    return atom(match, When(shift=shift, refers=True, part=part))


def _a_week_on(match: Match, locale: str) -> Atom | None:
    """Read "a week on Friday", but not "for a week on Friday"."""
    days = (1 if match["n"] == "a" else number(match["n"])) * words.UNITS[match["unit"]].days
    is_length = after(match, "for|in|once|twice|times|days")
    return None if is_length else atom(match, When(shift=Length(days=days), refers=True))


def _day_week(match: Match, locale: str) -> Atom | None:
    """Read "Friday week"."""
    cued = after(match, rf"{WEEKDAY}|today|tomorrow|yesterday") and uncounted(match)
    return atom(match, When(shift=words.UNITS[match[0]], refers=False)) if cued else None


def _clock(match: Match, locale: str) -> Atom:
    found = match.groupdict()
    said, mark = found["h"], re.sub(r"^.*?(?:ish|clock)", "", found.get("mark") or "").strip()
    hour = NAMED_HOURS[said] if said in NAMED_HOURS else number(said)
    minute = number(found.get("m") or "0")
    if found.get("n"):
        minute = (PORTIONS | {"a": 1}).get(found["n"]) or number(found["n"])
    if (
        hour > 24
        or minute > 59
        or hour == 24
        and minute
        or mark[:1] == "a"
        and hour > 12
        or mark[:1] == "p"
        and said == "00"
    ):
        return atom(match, UNCLEAR, weak=not (mark or after(match, ANNOUNCED)))
    if mark[:1] in ("a", "p") and hour <= 12:
        hour = hour % 12 + 12 * (mark[0] == "p")
    vague = 1 <= hour <= 12 and not (mark or said in NAMED_HOURS or re.match(r"0|oh? |zero", said))
    minutes = hour * 60 + (-minute if found.get("way") in BACKWARD else minute)
    clock = time(minutes // 60 % 24, minutes % 60, int(found.get("s") or 0))
    ends_day = None if clock != time() or said in NAMED_HOURS else hour == 24
    return atom(match, When(clock=clock, vague=vague or None, ends_day=ends_day))


def _around_hour(match: Match, locale: str) -> Atom | None:
    """Read "25 to 8" and "ten past noon". Where the minutes could be an hour, "10 to 6" may be a range."""
    said, way = match["n"], match["way"]
    if not (match["mark"] or match["h"] in NAMED_HOURS or uncounted(match) or way == "past"):
        return None
    if match["unit"] and way in ("before", "after") and said not in (*PORTIONS, "a") and number(said) > 59:
        return None  # A length, which shifts the time.
    if way == "past" or said in PORTIONS or match["unit"] and way != "of":
        return _clock(match, locale)
    minutes, hour = number(said), NAMED_HOURS.get(match["h"]) or (12 if "mid" in match["h"] else number(match["h"]))
    if after(match, "from|between") or minutes > 30 or hour > 12:
        return None
    following = match.string[match.end("h") : match.end("h") + 18]
    cued = after(match, r"at|@|by|it'?s|it is|(?:alarm|reminder|wake.?up call) for|at about|at around")
    timed = bool(match["mark"] or match["h"] in NAMED_HOURS or re.match(" in the | tonight| at night", following))
    if minutes % 5:
        sure = minutes > 12 and (cued or timed)
    elif minutes > 12:
        sure = cued or timed or said[0].isalpha() or alone(match) or after(match, rf"for|{WEEKDAY}|today|tomorrow")
    else:
        backwards = minutes > hour and re.match(r" ?a\.?m| in the morning", following)
        sure = cued or bool(backwards) or said.isalpha() and match["h"].isalpha() or way in ("after", "of")
    return _clock(match, locale) if sure and (way != "of" or cued or timed) else None


def _cued_clock(match: Match, locale: str) -> Atom | None:
    """Forms that are also decimals, years or counts need a cue ("at 7.30", "at 1900") or a day beside them."""
    spoken = match[0][-1].isalpha() and match["h"][0].isalpha()
    found = _clock(match, locale)
    if found.when.unclear or not uncounted(match):
        return None
    if match[0][0] == "0" and match[0].endswith(("hrs", "hours")) or alone(match) and match[0][-1] in "ap":
        return found
    if after(match, ANNOUNCED + "|for|by|around|about|from|to|it'?s" * spoken + "|(?:alarm|reminder) for"):
        is_dated = re.match("19|20|nineteen|twenty", match[0]) and not after(match, "at|@|(?:alarm|reminder) for")
        return None if is_dated and "." not in match[0] else found
    is_year = r"(?:19|20)\d\d" if after(match, f"{WEEKDAY}|today|tomorrow") else r"(?:1[5-9]|2[01])\d\d"
    if re.fullmatch(is_year + r"|\d+ ?(?:[hap]|hrs|hours)|(?:nineteen|twenty)\b.*", match[0]):
        return None
    is_beside_day = after(match, DAY_WORD) and match.string[match.start() - 1] == " "
    is_likely = spoken or is_beside_day or alone(match) and match[0][0] == "0"
    return atom(match, found.when, weak=not alone(match)) if is_likely else None


def _hours_and_minutes(match: Match, locale: str) -> Atom | None:
    """Read "9h15", which is a length in "in 1h30"."""
    length = Length(seconds=int(match["h"]) * 3600 + int(match["m"]) * 60)
    if after(match, "in|within") or int(match["h"]) < 5 and after(match, "after"):
        return atom(match, When(shift=length))
    lasts = after(match, "lasts?|lasting|takes?|took") or int(match["h"]) < 5 and after(match, "for|of")
    return atom(match, When(length=length)) if lasts else _clock(match, locale)


def _uncounted_clock(match: Match, locale: str) -> Atom | None:
    return _clock(match, locale) if uncounted(match) else None


def _garbled(match: Match, locale: str) -> Atom | None:
    return atom(match, UNCLEAR) if " " in match[0] or after(match, ANNOUNCED) and uncounted(match) else None


def _part(match: Match, locale: str) -> Atom | None:
    said, cued = match["part"].replace(".", ""), after(match, "in the|at")
    is_of_day = said != "lunch" and after(match, f"{WEEKDAY}|today|tomorrow") and not before(match, r" i\b")
    if after(match, "good") or (said in ("am", "pm", "lunch", "eve", "overnight") and not (cued or is_of_day)):
        return None
    return atom(match, When(part=OTHER_PARTS.get(said, said)), weak=not cued)


def _this_time(match: Match, locale: str) -> Atom:
    return atom(match, When(current=True), weak=True)


_MARK = rf"(?:[ -]?ish)?(?: o'? ?clock)? ?{MERIDIEM}"
_WAY = "after|following|before|prior to|preceding"
_NAMED = either(NAMED_HOURS)
_SPOKEN = rf"(?P<h>{OH}|{CARDINAL}|\d\d?)[ -](?P<m>{TWO_DIGITS})"
DIGIT_RULES: Rules = (
    (
        r"(?P<h>\d\d?) ?:(?:(?<= :) )?(?P<m>\d\d)(?::(?P<s>[0-5]\d)(?:\.\d{1,9})?)?"
        rf"(?P<mark>{_MARK}| ?(?:hrs|hours|uhr|h)|[ap])?(?!:\d)",
        _clock,
    ),
    (rf"(?P<h>\d\d?)[.h ]?(?P<m>[0-5]\d)(?P<mark>{_MARK}| ?uhr)", _clock),
    (r"(?P<h>\d\d?) ?(?P<mark>h) ?(?P<m>[0-5]\d)", _hours_and_minutes),
    (r"(?:(?<=at )|(?<=@ ))(?P<h>\d\d?) (?P<m>[0-5]\d)", _cued_clock),
    (r"(?P<h>\d\d?)[. ](?P<m>[0-5]\d)(?= in the (?:morning|afternoon|evening)| at night)", _clock),
    (r"(?P<h>\d\d?)\.(?P<m>[0-5]\d)(?P<mark> ?hrs)?", _cued_clock),
    (r"(?P<h>\d\d?)(?P<m>[0-5]\d)(?P<mark> ?(?:hrs|hours|h))?", _cued_clock),
    (r"(?P<h>\d\d?)(?P<mark>h|a|p)", _cued_clock),
    (r"\d\d?:\d(?:\d\d)?", _garbled),
)
COMMON_RULES: Rules = (
    (rf"(?:12(?::00)? ?|twelve )?(?:o'? ?clock )?(?P<h>{_NAMED})", _clock),
    (rf"(?P<h>{HOUR})(?P<mark>{_MARK}| ?uhr| ?o'? ?clock)", _clock),
    (rf"(?P<h>{HOUR})[ -]?ish", _uncounted_clock),
    (
        rf"(?:a (?=quarter))?(?P<n>{either(PORTIONS)}|a(?= minute [tp])|{CARDINAL}|\d\d?)"
        r"(?P<unit> ?(?:minutes?|mins?|mn))?[ -]"
        rf"(?P<way>past|after|{either(BACKWARD)})[ -](?P<h>{_NAMED}|{HOUR})(?P<mark>{_MARK}| ?o'? ?clock)?"
        rf"(?![:.]\d|[ -]{TWO_DIGITS}\b| {words.MONTH}\b)",
        _around_hour,
    ),
    (rf"{_SPOKEN}(?P<mark>{_MARK}|(?= in the (?:morning|afternoon|evening)| tonight| at night))", _clock),
    (rf"{_SPOKEN}", _cued_clock),
    (rf"(?P<h>{HOUR}) (?P<m>[0-5]\d)(?P<mark>{_MARK})", _clock),
    (rf"{HOUR} (?:and|or) (?:\d\d|{CARDINAL})(?: min\w*)? (?:past|(?<=twenty )to)", _garbled),
    (
        rf"(?P<n>a|{HOUR}) (?P<unit>week|fortnight)s?"
        rf"(?: past(?= {WEEKDAY})|(?= (?:on|this|next) {WEEKDAY}| today| tomorrow| yesterday))",
        _a_week_on,
    ),
)
WORD_RULES: Rules = (
    (rf"(?P<unit>day|night|week|month|year) (?P<way>{_WAY})|(?<=the )eve of", _one_unit),
    (
        rf"(?<=the )(?P<unit>morning|afternoon|evening) (?P<way>{_WAY})(?= (?:{words.MONTH}|{words.HOLIDAY})\b)",
        _one_unit,
    ),
    (r"week|fortnight", _day_week),
    (rf"(?P<h>{OH}|{CARDINAL}) (?P<mark>hundred(?: hours)?)", _cued_clock),
    (rf"(?P<n>half) (?P<h>{HOUR})(?P<mark>{_MARK})?", _uncounted_clock),
    (rf"(?:(?:early|late|mid)[ -]?)?(?P<part>{either(words.PARTS)}|{either(OTHER_PARTS)}|[ap]\.m\b\.?)", _part),
    (rf"this time(?= (?:tomorrow|yesterday|(?:on )?{WEEKDAY}|in (?:\d|a |{CARDINAL} )|{STEP} \w))", _this_time),
)
