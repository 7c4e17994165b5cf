"""Atoms for lengths of time: "for 45 minutes", "two hours ago", "the last 3 days". The number grammar reads them."""

import re
from functools import lru_cache

from elm.normalizers._calendar import Length, When
from elm.normalizers._date_atoms import UNCLEAR, Atom, follows
from elm.normalizers._date_words import MONTH, STEP, UNITS, WORKDAY, either, step
from elm.normalizers._number_phrases import Phrases
from elm.normalizers._quantities import Quantity, find_quantities

REACH = 48
"""How far a length may go on after its first number."""
DIRECTIONS = dict.fromkeys(("from now", "from today", "hence", "later", "later than", "after", "following"), 1)
DIRECTIONS |= dict.fromkeys(("ago", "back", "earlier", "sooner", "before", "prior to", "prior", "preceding"), -1)
DIRECTIONS |= dict.fromkeys(("earlier than", "sooner than", "ahead of", "in advance of", "shy of", "short of"), -1)
DIRECTIONS |= {"from": 1, "past": 1, "on from": 1, "net from": 1}
FROM_NOW = ("ago", "back", "from now", "from today", "hence")
OPENING = re.compile(rf"(?:(?P<step>{STEP}|following|first|final) )?")
# Reading quantities costs more than matching a pattern, so it waits for something like a unit.
HAS_UNIT = re.compile(
    r"[ -]?[smhdw](?![a-z&]|(?<=w)/)|(?: of an?| an?|[ -][a-z]{2,14})?[ -]?"
    r"(?:ms|milli|sec|min|mn|h[ru]|hou|day|night|fortn|wee|wk|work|mo|ye|yr|qu|dec|cent|sle)"
)
VAGUE = re.compile(r"\bodd\b|(?:last|past|previous) \S+ (?:full|complete|whole|calendar) ")
"""The last three full months end before today."""
MILITARY = re.compile(r"0\d{3}\b")
WORKING = re.compile(rf"[ -]{WORKDAY}\b")
WAY = re.compile(rf"(?:'?s?'? time\b)?(?: (?P<way>{either(DIRECTIONS)})\b)?(?![\w])")
OF_PERIOD = re.compile(rf" (?:of|in) (?:{MONTH}|\d{{4}}|(?:the|{STEP}) (?:week|month|quarter|year))\b")
# What the words before a length make of it: the sign of the shift, and whether it counts from an earlier mention.
LEADS = (
    ("(?:in|within|after)(?: about| around| another)?", 1, None),
    ("(?:forward|up|earlier)(?: by)?", -1, True),
    ("(?:back|later|out)(?: by)?|by|(?:push|delay|postpone|extend) (?:it|that)", 1, True),
)


def read_length(folded: str, start: int) -> Atom | None:
    """Return the length that starts at a position, as a window, a shift or a plain duration."""
    opening = OPENING.match(folded, start)
    phrases = Phrases(folded)
    first = opening and phrases.number(phrases.term(opening.end()))
    if not (opening and first and HAS_UNIT.match(folded, first.end)) or MILITARY.match(folded, start):
        return None
    size, length = _length(folded[opening.end() : first.end + REACH])
    tail = WAY.match(folded, end := opening.end() + size)
    if not (size and tail):
        return None
    if length is None or VAGUE.search(folded, start, end) or folded[start] != "a" and follows(folded, start, "twice"):
        return Atom(start, tail.end(), UNCLEAR)
    if opening["step"] in ("first", "last", "final") and OF_PERIOD.match(folded, end):
        return Atom(start, end, When(stretch=length * (1 if opening["step"] == "first" else -1)))
    if opening["step"] in ("first", "final"):
        return None
    if opening["step"]:
        return Atom(start, end, When(window=length * (step(opening["step"]) or 1)))
    way, said = tail["way"], folded[start:end]
    is_stay = way in ("from", "from today") and (re.search(r"\bnight", said) or follows(folded, start, "for"))
    if is_stay or folded.startswith(" of ", end) and follows(folded, start, "within"):
        return Atom(start, end, When(length=length))
    if way == "back" and follows(folded, start, "push|move|it|that|by"):
        way = "later"
    leads = (lead[1:] for lead in LEADS if follows(folded, start, lead[0]))
    sign, refers = (DIRECTIONS[way], way not in FROM_NOW or None) if way else next(leads, (0, None))
    when = When(shift=length * sign, refers=refers) if sign else When(length=length)
    return Atom(start, tail.end(), when, weak=said == "a second" and not sign)


@lru_cache(maxsize=1024)
def _length(text: str) -> tuple[int, Length | None]:
    """Return how much of a text's start is a length of time, and that length unless it is unclear."""
    end = 0
    months = days = seconds = hops = 0.0
    for quantity in find_quantities(text):
        unit, stop = _unit(text, quantity)
        if not (unit and (quantity.continues if end else quantity.start == 0)):
            break
        if quantity.number.unclear or abs(quantity.value) > 10**6:
            return stop, None
        end, count = stop, float(quantity.value)
        months, days, seconds = months + count * unit.months, days + count * unit.days, seconds + count * unit.seconds
        hops += count * unit.hops
    weekdays = UNITS["workday"].weekdays if hops else ()
    return end, Length(int(months), int(days + months % 1 * 30), seconds + days % 1 * 86400, int(hops), weekdays)


def _unit(text: str, quantity: Quantity) -> tuple[Length | None, int]:
    """Return a quantity's unit of time, and where that ends. "Monthly" and "the hour" are no lengths."""
    number = quantity.number
    if number.form == "ordinal":
        return None, 0
    if working := WORKING.match(text, number.end):
        return UNITS["workday"], working.end()
    if quantity.borrowed or number.end == quantity.end and not quantity.continues:
        return None, 0
    names = (unit[0][0] for unit in quantity.units if unit[0][1] == 1)
    return next((UNITS[name] for name in names if name in UNITS), None), quantity.end
