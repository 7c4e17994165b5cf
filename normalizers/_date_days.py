"""Rules for the atoms that name days and periods."""

import re
from dataclasses import replace
from datetime import date, datetime

from elm.normalizers import _date_words as words
from elm.normalizers._calendar import Edge, Length, When
from elm.normalizers._date_atoms import UNCLEAR, Atom, Match, Rules, after, alone, atom, before, uncounted
from elm.normalizers._date_words import CARDINAL, MERIDIEM, MONTH, ORDINAL, STEP, WEEKDAY, YEAR, either, number
from elm.normalizers._holidays import MOVING, local_holiday
from elm.normalizers._number_words import CARDINALS

DAY_CUE = r"on|by|for|from|until|till?|through|thru|since|before|after|to|between|and|due|starting|about|it|of|is"
MONTH_CUE = r"in|during|early|late|mid|of|for|from|until|till?|through|thru|since|before|after|by|between"
_NOUNS = rf"people|guests|adults|times|items|thousand|hundred|o'? ?clock|{words.UNIT}|quarters"
_NOUNS += f"|{words.WORKDAY}"
COUNTED = rf"(?![.,:]\d| ?{MERIDIEM}| ?%| (?!second\b)(?:{_NOUNS})\b(?!&|(?<= w)/))"
ORDINARY = {"may", "march", "mar", "jan", "dec", "sep", "oct", "august", "sat", "sun", "mon", "wed", "weds"}
FOREIGN = (
    r"(?:ene|j[aä]n|gen|f[eé][bv]|m[aäÄ]r|maa|a[bpv]r|ma[iyg]|mei"
    r"|ju[nil]|giu|lug|ago|ao[uû]|aug|se[pt]|o[ckut]t|nov|d[eéi][cz])"
)
EDGES: dict[str, Edge] = {"early": "early", "late": "late", "rest": "rest", "remainder": "rest", "later": "rest"}
EDGES["earlier"] = "so far"
EDGES |= dict.fromkeys(("start", "beginning", "first day", "1st day"), "start")
EDGES |= dict.fromkeys(("end", "last day", "final day"), "end")
EDGES |= dict.fromkeys(("mid", "middle", "midpoint"), "middle")
EDGES |= dict.fromkeys(("first half", "1st half"), "first half")
EDGES |= dict.fromkeys(("second half", "2nd half", "last half", "latter half"), "second half")
FROM_LAST = {"last": -1, "final": -1, "penultimate": -2, "next to last": -2, "last but one": -2}
FROM_LAST |= {f"{nth} {to}last": -number(nth) for nth in ("second", "2nd", "third", "3rd") for to in ("", "to ")}


def _calendar(match: Match, year: int | None, month: int, day: int | None, *, weak: bool = False) -> Atom:
    """A day that does not exist keeps its place, so that no part of it is read on its own."""
    try:
        date(2000 if year is None else year, month, 1 if day is None else day)
    except ValueError:
        return atom(match, UNCLEAR, weak=weak or not (year or re.search("[a-z]", match[0])))
    return atom(match, When(year, month, day, step=words.step(match.groupdict().get("step"))), weak=weak)


def _timestamp(match: Match, locale: str) -> Atom:
    moment = datetime.fromisoformat(match[0].upper())
    clock = None if "w" in match[0] else moment.time()
    return atom(match, When(moment.year, moment.month, moment.day, clock=clock, zone=moment.tzinfo))


def _year_first(match: Match, locale: str) -> Atom:
    day = match.groupdict().get("d")
    return _calendar(match, int(match["y"]), int(match["m"]), int(day) if day else None)


def _numeric(match: Match, locale: str) -> Atom | None:
    first, second, year, dotted = int(match["a"]), int(match["b"]), match.groupdict().get("y"), "." in match[0]
    padded = len(match["a"]) == len(match["b"]) == 2
    if dotted and len(year or "") < 4 and not (words.is_day_first(locale) and (padded or after(match, DAY_CUE))):
        return None  # A version, or a decimal that ends a sentence.
    day_first = first > 12 or second <= 12 and (dotted or words.is_day_first(locale))
    day, month = (first, second) if day_first else (second, first)
    weak = not year and (match[0] == "24/7" or not (after(match, "on") or uncounted(match)))
    return _calendar(match, words.year(year) if year else None, month, day, weak=weak)


def _named(match: Match, locale: str) -> Atom | None:
    if match["m"] == "may" and before(match, r" (?:i|we|be|not|have|need|want)\b"):
        return None
    year, day = match.groupdict().get("y"), match["d"]
    if day == "one" and after(match, "the|that"):
        return None
    doubtful = day in (*words.FIRSTS[:2], "one") or day in CARDINALS and match["m"] in ORDINARY
    weak = doubtful and " of " not in match[0] and not uncounted(match)
    month = words.MONTH_NUMBERS[match["m"]]
    return _calendar(match, words.year(year.strip()) if year else None, month, number(day), weak=weak)


def _written(match: Match, locale: str) -> Atom | None:
    order = "YMD" if match[0][:4].isdecimal() else "DMY" if match[0][0].isdigit() else "MDY"
    if day := words.written_date(" ".join(re.findall(r"\d+(?:st|nd|rd|th)?|[^\W\d]{3,}", match[0])), order):
        return atom(match, When(day.year, day.month, day.day))
    return atom(match, UNCLEAR) if re.search(rf"(?<![a-z]){MONTH}(?![a-z])", match[0]) else None


def _holiday(match: Match, locale: str) -> Atom:
    said, step = re.sub("['.]", "", match["name"]).replace("-", " "), _step(match)
    name = next(name for name in (*words.HOLIDAYS, *MOVING) if name.replace("-", " ") == said)
    month, day = words.HOLIDAYS.get(name, (None, None))
    when = When(None, month, day) if month else When(holiday=local_holiday(name, locale.partition("_")[2][-2:]))
    return atom(match, replace(when, step=step))


def _step(match: Match) -> int | None:
    beyond = {"after next": 2, "before last": -2, "last": -1, "next": 1}.get(match["beyond"])
    if match["beyond"] and not beyond:  # "Friday just gone"
        return -1
    return beyond or (1 if match["step"] == "following" else words.step(match["step"]))


def _month(match: Match, locale: str) -> Atom:
    sure = match["m"] not in ORDINARY or after(match, MONTH_CUE) or alone(match)
    sure = sure or bool((match["step"] or match["beyond"]) and uncounted(match))
    return atom(match, When(month=words.MONTH_NUMBERS[match["m"]], step=_step(match)), weak=not sure)


def _weekday(match: Match, locale: str) -> Atom:
    sure = match["w"] not in ORDINARY or match["step"] or alone(match)
    sure = sure or after(match, DAY_CUE) and not (match[0] == "sun" and before(match, " in (?!the)"))
    return atom(match, When(weekday=words.WEEKDAY_NUMBERS[match["w"]], step=_step(match)), weak=not sure)


def _nth(word: str) -> int:
    return FROM_LAST.get(word) or number(word)


def _nth_weekday(match: Match, locale: str) -> Atom | None:
    is_placed = before(match, rf" (?:of|in) {_PERIOD}| {STEP} month\b| (?:on or )?(?:after|following|before) (?!last)")
    if not (is_placed or after(match, f"(?:{MONTH}|month)'s")):
        return None
    weekday = words.WEEKDAY_NUMBERS.get(match["w"])
    among = None if weekday is not None else tuple(range(7 if match["w"] == "day" else 5))
    return atom(match, When(weekday=weekday, among=among, nth=_nth(match["n"])), weak=True)


def _bounded(match: Match, locale: str) -> Atom:
    stretch = words.UNITS[match["unit"]] * (-1 if match["way"].startswith("end") else 1)
    return atom(match, When(stretch=stretch), weak=True)


def _weekdays_away(match: Match, locale: str) -> Atom:
    hops = number(match["n"]) * (-1 if match["way"] in ("ago", "back") else 1)
    return atom(match, When(shift=Length(hops=hops, weekdays=(words.WEEKDAY_NUMBERS[match["w"]],))))


def _week(match: Match, locale: str) -> Atom:
    nth = match.groupdict().get("n")
    when = When(week=_nth(nth) if nth else 0, weekend="weekend" in match[0] or None)
    return atom(match, when, weak=not match[0][-1].isdigit())


def _ordinal(match: Match, locale: str) -> Atom | None:
    cued = after(match, "the") if match[0][0].isdigit() else after(match, "(?:on|by|until|till?|from) the")
    day = number(match["d"])
    cued = cued or day > 3 and after(match, "the" if day > 12 else "for the") or match[0].endswith("month")
    sure = (cued or after(match, "on") or alone(match)) and uncounted(match)
    return atom(match, When(day=day), weak=not sure) if 1 <= day <= 31 else None


def _lone_year(match: Match, locale: str) -> Atom:
    sure = after(match, MONTH_CUE + "|year|year is|it'?s|it is|to|and") or alone(match)
    return atom(match, When(year=words.year(match[0].lstrip("'"))), weak=not sure)


def _decade(match: Match, locale: str) -> Atom | None:
    is_named = len(match["y"]) == 4 or after(match, "(?:the|early|mid|late)'?") and uncounted(match)
    year = int(match["y"]) + (0 if len(match["y"]) == 4 else 1900 if match["y"] > "20" else 2000)
    return atom(match, When(year=year, stretch=words.UNITS["ten_years"])) if is_named else None


def _period(match: Match, locale: str) -> Atom | None:
    unit, step = match["unit"], match["step"]
    if not (step or match["beyond"]) or step == "following" and not after(match, "the|this|^"):
        return None
    is_rolling = step == "past" or step == "last" and after(match, "(?:in|over|within|for) the")
    is_rolling = is_rolling or step == "next" and after(match, "(?:in|over|within) the")
    if is_rolling and unit in words.UNITS and unit != "quarter" or unit in ("day", "hour", "fortnight") and step:
        sure = is_rolling or step == "next" or step == "last" and unit != "day" and uncounted(match)
        return atom(match, When(window=words.UNITS[unit] * (words.step(step) or 1)), weak=not sure)
    return atom(match, When(unit=unit, step=int(unit != "weekend") if step in words.COMING else _step(match)))


def _own_month(match: Match, locale: str) -> Atom | None:
    """The "month" of "the first Monday of the month"."""
    cued = after(match, rf"(?:{WEEKDAY}|\w*day|week|weekend|half|quarter|month)s? (?:of|in) the")
    return atom(match, When(unit=match[0]), weak=True) if cued else None


def _edge(match: Match, locale: str) -> Atom:
    unit = match.groupdict().get("unit")
    return atom(match, When(edge=EDGES[match["edge"]], unit=unit), weak=not unit)


def _quarter(match: Match, locale: str) -> Atom | None:
    found = match.groupdict()
    size, year = 6 if found["kind"][0] == "h" else 3, found.get("y")
    nth = 12 // size if found["n"] in FROM_LAST else number(found["n"])
    when = When(words.year(year) if year else None, (nth - 1) * size + 1, months=size)
    return atom(match, when, weak=size == 6 and not year) if 1 <= nth <= 12 // size else None


def _fixed(match: Match, locale: str) -> Atom | None:
    cued = after(match, "to|until|till?|right|at|is|of|and|starting|for|from") or alone(match)
    if match[0] == "at this time" and before(match, f" (?:tomorrow|yesterday|{STEP})"):
        return None
    filler = match[0] == "now" and not (cued or uncounted(match))
    if match[0] in ("currently", "presently", "atm"):
        filler = match.string[match.end() :][:1] not in ".?!" or after(match, r"an|the|nearest|[\d.]+")
    return atom(match, words.FIXED[match[0]], weak=filler)


def _bare(match: Match, locale: str) -> Atom | None:
    return Atom(match.start(), match.end(), When(), True, number(match[0])) if number(match[0]) <= 31 else None


_DAY = rf"(?P<d>{ORDINAL}|\d\d?|{CARDINAL})"
_STEP = rf"(?:(?P<step>{STEP}) )?"
_NTH = rf"(?P<n>{either(FROM_LAST)}|{ORDINAL})"
_UNITS = "weekend|week|fortnight|month|quarter|year|hour|day"
_ENDS = r"(?=$|[\n,;!?)]|\.(?!\d)| (?:at|please)\b)"
_BEYOND = (
    rf"(?: (?P<beyond>(?:after next|before last)(?! (?:{WEEKDAY}|{MONTH}|week|month|year))"
    rf"|just (?:gone|passed|past|been)|(?:last|next|gone){_ENDS}))?"
)
_PERIOD = rf"(?:{MONTH}|q[1-4]|\d{{4}}|\d*0'?s|{YEAR}|(?:the|{STEP}) (?:month|quarter|year))\b"
_SECONDS = r"(?::\d\d(?:\.\d{1,9})?)?"
_YEAR_ENDS = rf"(?![ -](?:{CARDINAL}|oh|{MERIDIEM}|o'? ?clock)\b)"
DIGIT_RULES: Rules = (
    (
        rf"\d{{4}}-\d\d-\d\d(?:t\d\d:\d\d| \d\d:\d\d(?=:\d\d(?:[.z+]|-\d\d:\d\d(?!:)))){_SECONDS}(?:z|[+-]\d\d:?\d\d)?",
        _timestamp,
    ),
    (r"\d{8}t\d{4}(?:\d\d)?z?|\d{4}-\d\d-\d\dt\d\d|\d{4}-w\d\d-\d", _timestamp),
    (r"(?P<y>\d{4})(?P<gap>[-/._])(?P<m>\d\d?)(?P=gap)(?P<d>\d\d?)(?!\.\d)", _year_first),
    (r"(?P<y>(?:19|20)\d\d)(?P<m>0[1-9]|1[0-2])(?P<d>[0-3]\d)", _year_first),
    (r"(?P<y>\d{4})[年년] ?(?P<m>\d\d?)[月월] ?(?P<d>\d\d?)(?:[日号일]|\b)", _year_first),
    (r"(?P<y>(?:19|20)\d\d)[-/](?P<m>0[1-9]|1[0-2])(?![-/]\d)", _year_first),
    (r"(?P<m>\d\d?)/(?P<y>(?:19|20)\d\d)", _year_first),
    (r"(?P<a>\d\d?)(?P<gap>[-/.])(?P<b>\d\d?)(?P=gap)(?P<y>\d{4}|\d\d)(?![/.]\d)", _numeric),
    (r"(?P<a>\d\d?)(?:/|\.(?=\d\d?\.))(?P<b>\d\d?)(?![/.]\d)(?:(?<=\.\d)\.|(?<=\.\d\d)\.)?", _numeric),
    (r"(?P<a>\d\d?) (?P<gap>[-/.]) (?P<b>\d\d?) (?P=gap) (?P<y>\d{4})", _numeric),
    (r"(?P<a>\d\d?) (?P<b>\d\d?) (?P<y>(?:19|20)\d\d)", _numeric),
    (r"(?P<y>(?:19|20)\d\d)(?P<gap> [-/.] |,? )(?P<m>\d\d?)(?P=gap)(?P<d>\d\d?)(?![.:]\d)", _year_first),
    (rf"\d\d?(?:st|nd|rd|th)?(?P<gap>[-/._]?){MONTH}(?:(?P=gap)(?:\d{{4}}|\d\d)|[-/.]\d{{4}})", _written),
    (rf"\d{{4}}[-/._]?{MONTH}[-/._]?\d\d?", _written),
    (rf"\d\d?(?:\.|er)? (?:de )?(?!{MONTH}\b){FOREIGN}[^\W\d]{{0,7}} (?:de |del )?\d{{4}}", _written),
    (rf"(?P<d>{ORDINAL}|\d\d?) (?P<m>{MONTH}) (?P<y>1[3-9]|[2-9]\d){_ENDS}", _named),
    (r"(?P<y>\d{4}|\d\d(?=q))[ -]?(?P<kind>[qh])(?P<n>[1-4])", _quarter),
    (r"(?P<n>[1-4])(?P<kind>q) ?(?P<y>\d{4}|\d\d)?", _quarter),
    (r"(?:1[5-9]|2[01])\d\d(?![.,]\d)", _lone_year),
    (r"(?P<y>(?:19|20)?\d0)'?s", _decade),
)
COMMON_RULES: Rules = (
    (rf"{_STEP}{_DAY}(?: day of | of |\.? |[-/.])?(?P<m>{MONTH})", _named),
    (rf"{_NTH} (?P<w>{WEEKDAY}|{words.WORKDAY}|day)", _nth_weekday),
    (rf"{_NTH} week(?:end)?(?= (?:of|in) {_PERIOD})", _week),
    (rf"(?P<n>{ORDINAL}|(?:last|final)(?= quarter of {_PERIOD})) (?P<kind>quarter|qtr)", _quarter),
    (rf"(?P<edge>{either(EDGES)})[ -]of(?: the)?(?:[ -](?P<unit>week|month|quarter|year))?", _edge),
    (rf"(?P<n>\d\d?|{CARDINAL}) (?P<w>{WEEKDAY})s (?P<way>from now|from today|hence|ago|back)", _weekdays_away),
    (rf"(?P<d>{ORDINAL})(?! last day)(?:(?: day)? of the month(?! after next| before last))?", _ordinal),
    (either(words.FIXED), _fixed),
    (rf"(?:\d\d?|{either(words.ONES[:12])})(?![.,:/]\d| ?[%°])", _bare),
)
WORD_RULES: Rules = (
    (rf"{MONTH}(?P<gap>[-/._])\d\d?(?:st|nd|rd|th)?(?:(?P=gap)\d\d|[-/._]\d{{4}})", _written),
    (
        rf"{_STEP}(?P<m>{MONTH})(?:\.? ?| the |[-/]|, (?=\d\d?(?:,? \d{{4}}|{_ENDS})))(?!{YEAR}\b{_YEAR_ENDS}){_DAY}"
        rf"(?:,(?P<y>\d{{4}}| (?:3[2-9]|[4-9]\d){_ENDS})|{COUNTED})",
        _named,
    ),
    (rf"{MONTH} \d\d?(?:st|nd|rd|th)? (?:2[5-9]|[3-9]\d){_ENDS}", _written),
    (rf"{_STEP}(?P<name>{words.HOLIDAY}){_BEYOND}", _holiday),
    (rf"{_STEP}(?P<m>{MONTH}){_BEYOND}", _month),
    (rf"(?:(?P<step>{STEP}|following) )?(?P<w>{WEEKDAY}){_BEYOND}", _weekday),
    (rf"(?:(?P<step>{STEP}|following) )?(?P<unit>{_UNITS}){_BEYOND}", _period),
    (r"month|quarter|year", _own_month),
    (rf"week (?:number |no\.? )?(?P<n>\d\d?){COUNTED}(?! {MONTH})", _week),
    (r"week(?:end)? of|weekend (?:commencing|beginning|starting)", _week),
    (r"(?P<unit>week|fortnight|month|quarter|year) (?P<way>commencing|beginning|starting|ending|ended)", _bounded),
    (r"(?P<kind>[qh])(?P<n>[1-4])(?:[-/'](?P<y>\d{4}|\d\d))?", _quarter),
    (rf"(?P<edge>early|mid|late)(?:(?<=mid)[ -]?week)?(?=(?: in)?[ -](?:{_PERIOD}|{STEP} week\b))", _edge),
    (r"(?P<edge>earlier|later)(?= this (?:week|month|quarter|year)\b)", _edge),
    (rf"'\d\d|{YEAR}", _lone_year),
)
