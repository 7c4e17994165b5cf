"""Finds the smallest pieces of dates and times: "March 3", "2024", "next Friday", "5pm", "two hours ago"."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, time
from functools import cache

from elm.normalizers import _date_words as words
from elm.normalizers._calendar import When
from elm.normalizers._date_words import CARDINAL, HOUR, MERIDIEM, MONTH, ORDINAL, STEP, WEEKDAY, either, number

Match = re.Match[str]


@dataclass(frozen=True)
class Atom:
    start: int
    end: int
    when: When
    weak: bool = False
    """It may be an ordinary word ("sat", "the second"), unless a neighbour makes it a date."""
    number: int | None = None
    """A bare number, which only its neighbours can make an hour or a day."""


NOT_A_COUNT = re.compile(
    r" ?(?:$|[\n,;!?)\"'-]|[.:](?!\d))| (?:and|or|to|till?|until|thru|through|on|in|at|for|from|with|if|so|but|then"
    r"|instead|please|pls|plz|sharp|thanks|not|no|i|we|is|was|works|would|will|today|tomorrow|tmrw|tonight|this|next|last"
    rf"|every|each|about|called|that|the|my|too|again|actually|{WEEKDAY})\b"
)
"""What may follow a number that stands alone, as opposed to the noun that it counts."""
DAY_CUE = r"on|by|for|from|until|till?|through|thru|since|before|after|to|between|and|due|starting|about|it|of|is"
MONTH_CUE = r"in|during|early|late|mid|of|for|from|until|till?|through|thru|since|before|after|by|between"
COUNTED = rf"(?![.,:]\d| ?{MERIDIEM}| ?%| (?:people|guests|adults|times|items|{either(words.UNITS)})\b)"
ORDINARY = {"may", "march", "mar", "jan", "dec", "sep", "oct", "august", "sat", "sun", "mon", "wed", "weds"}
FOREIGN = (
    r"(?:ene|j[aä]n|gen|f[eé][bv]|m[aäÄ]r|maa|a[bpv]r|ma[iyg]|mei"
    r"|ju[nil]|giu|lug|ago|ao[uû]|aug|se[pt]|o[ckut]t|nov|d[eéi][cz])"
)
LENGTH = rf"(?P<length>{words.LENGTH_PART}(?:(?:,? and |,? )?{words.LENGTH_PART}){{0,3}})"
DIRECTIONS = {"ago": -1, "from now": 1, "hence": 1, "later": 1, "after": 1, "from": 1, "earlier": -1, "sooner": -1}
DIRECTIONS |= {"before": -1, "prior to": -1}


def follows(text: str, position: int, cue: str) -> bool:
    """Whether the words just before a position match a cue."""
    return _cue(cue).search(text, max(0, position - 40), position) is not None


@cache
def _cue(cue: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{cue})[ :-]{{0,3}}\Z")


def _after(match: Match, cue: str) -> bool:
    return follows(match.string, match.start(), cue)


def _alone(match: Match) -> bool:
    return match.start() == 0 and len(match.string) - match.end() < 2


def _atom(match: Match, when: When, *, weak: bool = False) -> Atom:
    return Atom(match.start(), match.end(), when, weak)


def _calendar(match: Match, year: int | None, month: int, day: int | None, *, weak: bool = False) -> Atom:
    """A day that does not exist keeps its place as an empty atom, so that no part of it is read on its own."""
    try:
        date(2000 if year is None else year, month, 1 if day is None else day)
    except ValueError:
        return _atom(match, When(), weak=True)
    return _atom(match, When(year, month, day), weak=weak)


def _year(digits: str) -> int:
    return int(digits) + (0 if len(digits) == 4 else 1900 if int(digits) > 68 else 2000)  # POSIX's pivot.


def _timestamp(match: Match, locale: str) -> Atom:
    moment = datetime.fromisoformat(match[0].upper())
    return _atom(match, When(moment.year, moment.month, moment.day, clock=moment.time(), zone=moment.tzinfo))


def _year_first(match: Match, locale: str) -> Atom:
    day = match.groupdict().get("d")
    return _calendar(match, int(match["y"]), int(match["m"]), int(day) if day else None)


def _numeric(match: Match, locale: str) -> Atom | None:
    first, second, year, dotted = int(match["a"]), int(match["b"]), match.groupdict().get("y"), "." in match[0]
    padded = len(match["a"]) == len(match["b"]) == 2
    if dotted and len(year or "") < 4 and not (words.is_day_first(locale) and (padded or _after(match, DAY_CUE))):
        return None  # A version, or a decimal that ends a sentence.
    day_first = first > 12 or second <= 12 and (dotted or words.is_day_first(locale))
    day, month = (first, second) if day_first else (second, first)
    weak = not year and (
        match[0] == "24/7" or not (_after(match, "on") or NOT_A_COUNT.match(match.string, match.end()))
    )
    return _calendar(match, _year(year) if year else None, month, day, weak=weak)


def _named(match: Match, locale: str) -> Atom | None:
    if match["m"] == "may" and re.match(r" (?:i|we|be|not|have|need|want)\b", match.string[match.end() :][:6]):
        return None
    year = match.groupdict().get("y")
    weak = (
        match["d"] in words.FIRSTS[:2] and " of " not in match[0] and not NOT_A_COUNT.match(match.string, match.end())
    )
    return _calendar(
        match, _year(year) if year else None, words.MONTH_NUMBERS[match["m"]], number(match["d"]), weak=weak
    )


def _foreign(match: Match, locale: str) -> Atom | None:
    if match["m"] in words.MONTH_NUMBERS or locale.startswith("en") and not match["y"]:
        return None
    month = words.foreign_month(match["m"], locale.partition("_")[0])
    return _calendar(match, int(match["y"]) if match["y"] else None, month, int(match["d"])) if month else None


def _step(word: str | None) -> int | None:
    return words.STEPS.get((word or "").removeprefix("this "))


def _month(match: Match, locale: str) -> Atom:
    sure = match["m"] not in ORDINARY or _after(match, MONTH_CUE) or _alone(match)
    sure = sure or bool(match["step"] and NOT_A_COUNT.match(match.string, match.end()))
    return _atom(match, When(month=words.MONTH_NUMBERS[match["m"]], step=_step(match["step"])), weak=not sure)


def _weekday(match: Match, locale: str) -> Atom:
    sure = match["w"] not in ORDINARY or match["step"] or _after(match, DAY_CUE) or _alone(match)
    step = 1 if match["step"] == "following" else _step(match["step"])
    return _atom(match, When(weekday=words.WEEKDAY_NUMBERS[match["w"]], step=step), weak=not sure)


def _nth_weekday(match: Match, locale: str) -> Atom:
    nth = -1 if match["n"] == "last" else number(match["n"])
    return _atom(match, When(weekday=words.WEEKDAY_NUMBERS[match["w"]], nth=nth), weak=True)


def _ordinal(match: Match, locale: str) -> Atom | None:
    cued = _after(match, "the") if match[0][0].isdigit() else _after(match, "(?:on|by|until|till?|from) the")
    sure = (cued or _after(match, "on") or _alone(match)) and NOT_A_COUNT.match(match.string, match.end())
    return _atom(match, When(day=number(match[0])), weak=not sure) if 1 <= number(match[0]) <= 31 else None


def _lone_year(match: Match, locale: str) -> Atom:
    sure = _after(match, MONTH_CUE + "|year|year is|it'?s|it is|to|and") or _alone(match)
    return _atom(match, When(year=_year(match[0].lstrip("'"))), weak=not sure)


def _period(match: Match, locale: str) -> Atom:
    unit, step = match["unit"], match["step"]
    if unit in words.UNITS and (step == "past" or step == "last" and _after(match, "(?:in|over|within|for) the")):
        return _atom(match, When(window=-words.UNITS[unit]))
    if unit in ("day", "hour"):
        return _atom(match, When(window=words.UNITS[unit]), weak=step != "next")
    return _atom(match, When(unit=unit, step=int(unit != "weekend") if step in words.COMING else _step(step)))


def _edge(match: Match, locale: str) -> Atom:
    edge = When(edge="end" if match["edge"] in ("end", "last day") else "start", unit=match["unit"])
    return _atom(match, edge, weak=not match["unit"])


def _quarter(match: Match, locale: str) -> Atom | None:
    quarter = number(match["q"] or match["n"])
    return _atom(match, When(month=quarter * 3 - 2, unit="quarter")) if 1 <= quarter <= 4 else None


def _length(match: Match, locale: str) -> Atom:
    length, way = words.length(match["length"]), match["way"]
    if way == "from" and ("night" in match[0] or _after(match, "for")):
        return Atom(match.start(), match.end("length"), When(length=length))
    if way:
        shift = length if DIRECTIONS[way] > 0 else -length
        return _atom(match, When(shift=shift, refers=way not in ("ago", "from now", "hence") or None))
    if _after(match, "(?:in|within|after)(?: about| around| exactly| like| another)?"):
        return _atom(match, When(shift=length))
    if _after(match, r"(?:forward|up|earlier)(?: by)?"):
        return _atom(match, When(shift=-length, refers=True))
    if _after(match, r"(?:back|later|out)(?: by)?|by|(?:push|delay|postpone|extend) (?:it|that)"):
        return _atom(match, When(shift=length, refers=True))
    return _atom(match, When(length=length), weak=match[0] == "a second")


def _one_unit(match: Match, locale: str) -> Atom:
    unit = words.UNITS[match["unit"]]
    return _atom(match, When(shift=unit if match["way"] == "after" else -unit, refers=True))


def _window(match: Match, locale: str) -> Atom:
    length = words.length(match["length"])
    return _atom(match, When(window=-length if _step(match["step"]) == -1 else length))


def _clock(match: Match, locale: str) -> Atom | None:
    found = match.groupdict()
    hour, mark = number(found["h"]), (found.get("mark") or "").strip()
    minute = number((found.get("m") or "0").removeprefix("oh "))
    if way := found.get("way"):
        minute = {"half": 30, "quarter": 15}.get(found["n"]) or number(found["n"])
        if way in ("to", "till", "before") and found["n"] != "quarter" and _after(match, "from|between"):
            return None
    if mark[:1] in ("a", "p") and hour <= 12:
        hour = hour % 12 + 12 * (mark[0] == "p")
    vague = 1 <= hour <= 12 and not found["h"].startswith("0") and mark[:1] in ("", "o")
    if hour > 24 or minute > 59 or hour == 24 and minute:
        return _atom(match, When(), weak=True)
    minutes = hour * 60 + (-minute if way in ("to", "till", "before") else minute)
    clock = time(minutes // 60 % 24, minutes % 60, int(found.get("s") or 0))
    return _atom(match, When(clock=clock, vague=vague or None))


def _cued_clock(match: Match, locale: str) -> Atom | None:
    """Forms that are also decimals, years or durations count only where a time is announced: "at 7.30", "at 1900"."""
    cued = _after(match, "at|@|until|till?" + "|for|by|around" * match["h"].isalpha())
    return _clock(match, locale) if cued and NOT_A_COUNT.match(match.string, match.end()) else None


def _half(match: Match, locale: str) -> Atom | None:
    hour = number(match["h"])
    cued = hour <= 12 and NOT_A_COUNT.match(match.string, match.end())
    return _atom(match, When(clock=time(hour, 30), vague=True)) if cued else None


def _part(match: Match, locale: str) -> Atom:
    return _atom(match, When(part=match[0]), weak=not _after(match, "in the|at"))


def _fixed(match: Match, locale: str) -> Atom:
    filler = match[0] == "now" and not (_after(match, "to|until|till?|right|at|is|of|and|starting") or _alone(match))
    return _atom(match, words.FIXED[match[0]], weak=filler and not NOT_A_COUNT.match(match.string, match.end()))


def _bare(match: Match, locale: str) -> Atom | None:
    return Atom(match.start(), match.end(), When(), True, number(match[0])) if number(match[0]) <= 31 else None


# The longest match wins, and the earlier rule wins a tie.
DIGIT_RULES: tuple[tuple[str, Callable[[Match, str], Atom | None]], ...] = (
    (
        r"\d{4}-\d\d-\d\d(?:t\d\d:\d\d| \d\d:\d\d(?=:\d\d[.z+]))(?::\d\d(?:\.\d{1,9})?)?(?:z|[+-]\d\d:?\d\d)?",
        _timestamp,
    ),
    (r"(?P<y>\d{4})(?P<gap>[-/.])(?P<m>\d\d?)(?P=gap)(?P<d>\d\d?)(?!\.\d)", _year_first),
    (r"(?P<y>(?:19|20)\d\d)(?P<m>0[1-9]|1[0-2])(?P<d>[0-3]\d)", _year_first),
    (r"(?P<y>\d{4})[年년] ?(?P<m>\d\d?)[月월] ?(?P<d>\d\d?)(?:[日号일]|\b)", _year_first),
    (r"(?P<y>(?:19|20)\d\d)[-/](?P<m>0[1-9]|1[0-2])(?![-/]\d)", _year_first),
    (r"(?P<m>\d\d?)/(?P<y>(?:19|20)\d\d)", _year_first),
    (r"(?P<a>\d\d?)(?P<gap>[-/.])(?P<b>\d\d?)(?P=gap)(?P<y>\d{4}|\d\d)(?![/.]\d)", _numeric),
    (r"(?P<a>\d\d?)(?:/|\.(?=\d\d?\.))(?P<b>\d\d?)(?![/.]\d)(?:(?<=\.\d)\.|(?<=\.\d\d)\.)?", _numeric),
    (rf"(?P<d>\d\d?)(?P<gap>[-/]?)(?P<m>{MONTH})(?P=gap)(?P<y>\d{{4}}|\d\d)", _named),
    (rf"(?P<d>\d\d?)(?:\.|er)? (?:de )?(?P<m>{FOREIGN}[^\W\d]{{0,7}})(?: (?:de |del )?(?P<y>\d{{4}}))?", _foreign),
    (rf"(?P<h>\d\d?):(?P<m>\d\d)(?::(?P<s>[0-5]\d))?(?P<mark> ?(?:{MERIDIEM}|hrs|hours|uhr|h)|[ap])?(?!:\d)", _clock),
    (rf"(?P<h>\d\d?)[. ]?(?P<m>[0-5]\d)(?P<mark> ?(?:{MERIDIEM}|uhr))", _clock),
    (r"(?P<h>\d\d?)(?:\.|(?P<mark>h))(?P<m>[0-5]\d)", _cued_clock),
    (r"(?P<h>\d\d?)(?P<m>[0-5]\d)(?P<mark> ?(?:hrs|hours|h))?", _cued_clock),
    (r"(?P<h>\d\d?)(?P<mark>h|a|p)", _cued_clock),
    (r"(?:1[5-9]|2[01])\d\d(?![.,]\d)", _lone_year),
)
COMMON_RULES: tuple[tuple[str, Callable[[Match, str], Atom | None]], ...] = (
    (rf"(?P<d>{ORDINAL}|\d\d?)(?: day of | of |\.? |-)?(?P<m>{MONTH})", _named),
    (rf"(?P<n>{ORDINAL}|last) (?P<w>{WEEKDAY})(?= (?:of|in) (?:{MONTH}|(?:the|this|next|last) month)\b)", _nth_weekday),
    (rf"q(?P<q>[1-4])|(?P<n>{ORDINAL}) quarter", _quarter),
    (rf"(?P<h>{HOUR})(?P<mark> ?(?:{MERIDIEM}|uhr|o'? ?clock(?! ?{MERIDIEM})))", _clock),
    (rf"(?P<h>{HOUR}) o'? ?clock(?P<mark> ?{MERIDIEM})", _clock),
    (
        rf"(?P<n>half|quarter|five|ten|twenty(?:[ -]five)?|\d\d?(?= past| min))(?: minutes| mins?)? "
        rf"(?P<way>past|after|to|till|before) (?P<h>{HOUR})(?P<mark> ?{MERIDIEM})?(?![:.]\d)",
        _clock,
    ),
    (rf"{LENGTH}(?: (?P<way>ago|from now|hence|later|earlier|sooner|after|before|prior to|from))?", _length),
    (ORDINAL, _ordinal),
    (either(words.FIXED), _fixed),
    (rf"(?:\d\d?|{either(words.ONES[:12])})(?![.,:/]\d| ?[%°])", _bare),
)
_MINUTES = (
    rf"(?P<h>{HOUR})[ -](?P<m>oh {either(words.ONES[:9])}|(?={either([*words.TENS, 'ten', 'fifteen'])}){CARDINAL})"
)
WORD_RULES: tuple[tuple[str, Callable[[Match, str], Atom | None]], ...] = (
    (rf"(?P<m>{MONTH})(?:\.? ?| the |-)(?P<d>{ORDINAL}|\d\d?)(?:,(?P<y>\d{{4}})|{COUNTED})", _named),
    (rf"(?:(?P<step>{STEP}) )?(?P<m>{MONTH})", _month),
    (rf"(?:(?P<step>{STEP}|following) )?(?P<w>{WEEKDAY})", _weekday),
    (rf"(?P<step>{STEP}) (?P<unit>weekend|week|month|quarter|year|hour|day)", _period),
    (rf"(?P<step>{STEP}) {LENGTH}", _window),
    (r"(?P<edge>end|start|beginning|(?:first|last) day) of(?: the)?(?: (?P<unit>week|month|quarter|year))?", _edge),
    (r"(?P<unit>day|week|month) (?P<way>after|before)", _one_unit),
    (rf"{_MINUTES}(?P<mark> {MERIDIEM}|(?= in the (?:morning|afternoon|evening)| tonight))", _clock),
    (_MINUTES, _cued_clock),
    (rf"half (?P<h>{HOUR})", _half),
    (r"morning|afternoon|evening|night", _part),
    (r"'\d\d", _lone_year),
)
NOON = re.compile(r"(?:12(?::00)? ?|twelve )?(?:(?P<noon>noon|midday)|midnight)\b")
OPENERS = frozenset(
    phrase.replace("-", " ").replace("'", " ").split()[0]
    for table in (words.NUMBERS, words.MONTH_NUMBERS, words.WEEKDAY_NUMBERS, words.STEPS, words.FIXED, words.AMOUNTS)
    for phrase in table
) | {"coming", "upcoming", "end", "start", "beginning", "day", "month", "q", "noon", "midday", "midnight"}
OPENERS |= {"morning", "afternoon", "evening", "night"}
TOKEN = re.compile(r"(?<![0-9a-z_$€£#])(?:(?<!\d[.:/])\d|[a-z]+|(?<= )'(?=\d\d\b(?!')))")


@cache
def _rules(digit: bool) -> list[tuple[re.Pattern[str], Callable[[Match, str], Atom | None]]]:
    rules = DIGIT_RULES + COMMON_RULES if digit else COMMON_RULES + WORD_RULES
    return [(re.compile(rf"(?:{pattern})(?![0-9a-zà-ÿ_])"), build) for pattern, build in rules]


def find_atoms(folded: str, locale: str) -> Iterator[Atom]:
    """Yield the atoms of folded text in order. Each rule is tried only where one can start, and looks a bounded way."""
    position = 0
    while token := TOKEN.search(folded, position):
        position = token.end()
        if token[0].isalpha() and token[0] not in OPENERS:
            continue
        if atom := _longest(folded, token.start(), locale):
            position = atom.end
            yield atom


def _longest(folded: str, start: int, locale: str) -> Atom | None:
    if noon := NOON.match(folded, start):
        return _atom(noon, When(clock=time(12 if noon["noon"] else 0)))
    matches = [
        (match, build) for rule, build in _rules(folded[start].isdigit()) if (match := rule.match(folded, start))
    ]
    for match, build in sorted(matches, key=lambda pair: -pair[0].end()):
        try:
            if atom := build(match, locale):
                return atom
        except ValueError:
            return _atom(match, When(), weak=True)
    return None
