"""Finds the words around a phrase that belong to it and were not understood, so that no part of it gives a value."""

import re

from elm.normalizers import _date_words as words
from elm.normalizers._calendar import When
from elm.normalizers._codes import find_nationality
from elm.normalizers._date_spelling import mistyped
from elm.normalizers._date_words import MERIDIEM, MONTH, NOT_A_COUNT, ORDINAL, WEEKDAY, either
from elm.normalizers._number_words import CARDINALS, ORDINALS

REACH = 48
SPELLED = either([*CARDINALS, *ORDINALS, "hundred", "thousand", "oh"])
NUMBER = rf"(?:\d+(?:st|nd|rd|th)?|{SPELLED})"
UNIT = r"(?:minute|min|hour|day|weekday|night|week|weekend|fortnight|month|quarter|year)s?"
PLACE = rf"(?:{ORDINAL}|\d+(?:st|nd|rd|th)|last|final)"
SEASON = r"(?:spring|summer|autumn|fall|winter)"
LAST = r"(?=[.,!?](?!\d)|$)"
GAP = r"(?:,? |[-/.](?! ))"
BRIDGE = rf"(?:{GAP}(?:{NUMBER}|of|the|at|on|in|past|{UNIT}|{MERIDIEM}))"
"""What may stand between a mistyped word and the rest of its phrase."""
RELATION = (
    r"(?:on or )?(?:before|after)|prior to|preceding|following|(?:ahead|advance|side) of|(?:near|clos)est(?: to)?"
    r"|beyond|(?:out|away) from|way of|(?:leading|running) up to"
)
RELATED = re.compile(rf" (?:\w+ly |just |right |in |either |that (?:comes|is|falls) )?(?:{RELATION}) (?:the )?")
"""What places one piece of time by another."""
COUNT = rf"(?:the|an?|few|several|some|couple(?: of)?|(?<!how )many|{NUMBER})"


def _before(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{pattern})\Z")


# What the phrase must be, and the words that then make it mean something else.
BEFORE = (
    ("any", _before(rf"{COUNT} (?:\w+ )?{UNIT}{RELATED.pattern}")),
    ("untimed", _before(rf"{COUNT} (?:\w+ )?(?:{WEEKDAY}s?|{either(words.PARTS)}|while){RELATED.pattern}")),
    ("day", _before(rf"(?:few|several) {UNIT} from |{NUMBER} (?:weekend|{WEEKDAY})s from ")),
    ("now", _before(rf"(?:few|several|couple(?: of)?|{NUMBER}) \w+s from ")),
    ("weekday", _before(rf"(?:{ORDINAL}|next|holy|whit|advent|remembrance|super(?: bowl)?|business|bank holiday) ")),
    ("stepped", _before(r"(?:next|last) |(?:second|2nd|third|3rd)[ -]")),
    ("last", _before(r"(?:next|second|2nd|third|3rd)[ -](?:to|from)[ -](?:the )?")),
    ("holiday", _before(rf"(?:orthodox|jewish|persian|islamic|uk|{PLACE} (?:day|night) of|end of) ")),
    ("quarter", _before(r"(?:fy ?\d*|fiscal(?: year)?(?: \d+)?) ")),
    ("period", _before(rf"(?:{PLACE} (?:\w+ )?(?:{UNIT}|part|third|{WEEKDAY})|half) (?:of|in) (?:the )?")),
    ("day", _before(rf"(?:next|last) (?:day |{WEEKDAY} )?but (?:(?:one|two) (?:of |in )?(?:the )?)?")),
    ("period", _before(rf"(?:fiscal|financial|tax|academic|school) year |same (?:{UNIT}|period|{WEEKDAY}) ")),
    ("period", _before(rf"(?:\d+(?:st|nd|rd|th)|{SEASON}) (?:of )?|\d+[-/.]")),
    ("week", _before(rf"{PLACE} (?:\w+ )?")),
    ("lone day", _before(rf"{ORDINAL} of the ")),
    ("spelled", _before(rf"(?:{either(words.TENS)}|hundred|thousand|oh|point)(?: and)?[ -]")),
    ("clock", _before(rf"(?:{NUMBER}|half|quarter|minutes) past |(?:half|quarter|minutes) (?:to|till?|after|before) ")),
    ("clock", _before(rf"(?<=at ){NUMBER} (?:after|before) ")),
    ("spelled hour", _before(rf"(?<!for ){either(words.ONES[:12])} ")),
    ("length", _before(rf"\d+[,/-]|{NUMBER} (?:or |to |x )")),
)
AFTER = (
    ("the weekday", re.compile(r" (?:before|after|prior to|following)\b(?! \d| all\b)")),
    ("day", re.compile(r" (?:after next|before last)\b(?! \w)| of (?:every|each) (?:other )?month\b")),
    ("day", re.compile(rf"(?: (?:plus|minus|\+|but) {NUMBER}|,? but the (?:next|one after)){LAST}")),
    ("day", re.compile(rf" but (?:one|two)(?= of | in )| (?:after|before) (?:this|that|the|next)(?: \w+)? one{LAST}")),
    ("period", re.compile(rf" and (?:the )?(?:next|last){LAST}|(?<=\d{{4}}) (?:to|through|until) \d\d{LAST}")),
    ("yearless", re.compile(rf",? '?(?:\d\d|{either(words.TENS)}(?:[ -]{SPELLED})?){LAST}")),
    ("clock", re.compile(rf" (?:and )?{NUMBER}(?:[ -]{NUMBER})? ?{MERIDIEM}| and [1-5]\d{LAST}| [1-5][05]$")),
    ("day", re.compile(rf"(?:, 1[0-4]\d\d|(?:,? \d+)? ?b\.?c\.?e?){LAST}")),
    ("any", re.compile(r" ?(?:[ap]\.m\b\.?|pm\b)| and a (?:half|quarter|bit)\b")),
    ("clock", re.compile(rf" ?(?:[ap]n|[oqs]m){LAST}")),
    ("holiday", re.compile(r"(?:'s)? (?:eve|week)\b|(?<=s day) in (?:the uk|britain|england)\b")),
    ("quarter", re.compile(r" (?:of )?(?:the )?(?:fy ?\d*|fiscal)\b")),
    ("dated", re.compile(r"(?:[-:]\d\d){2,3}\b")),
    ("open", re.compile(rf"(?:[-/.]\d+|:\w+)+\w*|(?:[ -]{NUMBER})+(?: ?{MERIDIEM}|\b(?={NOT_A_COUNT.pattern}))")),
    ("open", re.compile(rf"(?:(?<=ty)-|(?:(?<= oh)| oh) )[a-z]+|[ -][a-z]+ {MERIDIEM}(?! i\b)(?<! i am)")),
    ("shift", re.compile(rf" (?:and )?{NUMBER}\b(?={NOT_A_COUNT.pattern})")),
    ("length", re.compile(rf" or (?:two|three){LAST}")),
)
HOLIDAY = re.compile(words.HOLIDAY)
ADJECTIVE = _before(r"([a-z]{2,}(?:an|ish|ese|ch|i|ss|ek)) ")
OPEN = _before(rf"{MONTH}|{SPELLED}|\d\d?(?:st|nd|rd|th)?")
WORDS_BEFORE = re.compile(rf"(?<![\w'])(?=(?P<word>[a-z]{{3,12}})(?P<bridge>(?: to)?{BRIDGE}{{0,6}}){GAP}\Z)")
WORDS_AFTER = re.compile(rf"(?P<bridge>{BRIDGE}{{0,6}}){GAP}(?P<word>[a-z]{{3,12}})(?![\w'])")
RUNS_ON = re.compile(rf"{BRIDGE}{{0,6}}{GAP}")
"""What may stand between an unread phrase and another piece of the same mention."""


def _is_slip(match: re.Match[str]) -> bool:
    """A short word with a letter of its own may be a name ("Marcy"), unless a number follows it ("Marcy 5")."""
    word, meant = match["word"], mistyped(match["word"])
    return bool(meant and (len(meant) > 5 or set(word) <= set(meant) or re.search(r"\d", match["bridge"])))


def whole_extent(folded: str, start: int, end: int, when: When, limits: tuple[int, int]) -> tuple[int, int]:
    """Return a phrase's extent with the unread words that belong to it. `limits` are where its neighbours lie."""
    left, right = max(limits[0], start - REACH), min(limits[1], end + REACH)
    said, is_dated = folded[start:end], bool(when.year and when.day and when.clock is None)
    is_open = bool(OPEN.search(folded, start, end)) and ":" not in folded[end - 3 : end]
    kinds = {
        "any": not when.length,
        "day": when.names_day,
        "untimed": when.names_day and when.clock is None,
        "now": said == "now" and not folded.startswith((" to ", " until ", " till ", " on"), end),
        "weekday": bool(re.match(WEEKDAY, said)) and not when.day,
        "the weekday": folded.endswith("the ", 0, start) and bool(re.fullmatch(rf"{WEEKDAY}|weekend", said)),
        "period": when.names_day and not (when.day or when.holiday or when.unit == "day" or when.weekday is not None),
        "spelled": bool(re.match(rf"{SPELLED}\b", said)),
        "stepped": folded.startswith(("next ", "last "), start) and when.names_day,
        "last": folded.startswith("last ", start),
        "holiday": bool(when.names_day and HOLIDAY.match(folded, start)),
        "lone day": bool(when.day and not when.month),
        "quarter": bool(when.months),
        "dated": is_dated,
        "week": when.week == 0 and not when.day and said.startswith("week"),
        "yearless": bool(when.holiday or when.month and when.day) and not (when.year or when.clock),
        "spelled hour": when.clock is not None and bool(re.fullmatch(rf"{SPELLED} ?{MERIDIEM}", said)),
        "clock": when.clock is not None,
        "length": bool(when.length or when.shift and not when.names_day),
        "shift": bool(when.shift and when.shift.seconds and folded[end - 1] in "rs"),
        "open": is_open and not is_dated,
    }
    starts = [m.start() for kind, rule in BEFORE if kinds[kind] and (m := rule.search(folded, left, start))]
    starts += [m.start() for m in WORDS_BEFORE.finditer(folded, left, start) if _is_slip(m)]
    if kinds["holiday"] and (own := ADJECTIVE.search(folded, left, start)) and find_nationality(own[1]):
        starts.append(own.start())  # Another country keeps it on another day.
    ends = [m.end() for kind, rule in AFTER if kinds[kind] and (m := rule.match(folded, end)) and m.end() <= right]
    if (following := WORDS_AFTER.match(folded, end)) and following.end() <= right and _is_slip(following):
        ends.append(following.end())
    return min(starts, default=start), max(ends, default=end)
