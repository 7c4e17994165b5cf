"""Gives each number of a text its unit, and joins the parts of "5 ft 10 in"."""

import re
from fractions import Fraction
from typing import NamedTuple

from elm.normalizers._numbers import Number, and_part, find_numbers
from elm.normalizers._units import Unit, dimension, read_unit


class Quantity(NamedTuple):
    """A number with whatever says what it measures."""

    start: int
    end: int
    value: Fraction
    number: Number
    units: tuple[Unit, ...] = ()
    """The readings of the unit, likeliest first."""
    letter: str = ""
    """A letter that may be a scale or a unit, such as the K of "300K". The value does not include it."""
    borrowed: bool = False
    """The unit stands after a later number: "2, 3 and 5 km"."""
    continues: bool = False
    """This is the lesser part of the quantity before it."""
    period: bool = False
    """A time between events: "monthly", "every 3 days"."""


LETTERS = {"k": 10**3, "K": 10**3, "m": 10**6, "M": 10**6, "MM": 10**6, "b": 10**9, "B": 10**9, "T": 10**12}
LESSER = {"year": "month", "month": "day", "week": "day", "day": "hour", "hour": "minute", "minute": "second"}
LESSER |= {"foot": "inch", "stone": "pound", "pound": "ounce", "dollar": "cent"}
LESSER |= {"kilometer": "meter", "meter": "centimeter", "kilogram": "gram"}
PERIODS = {"hourly": "hour", "daily": "day", "nightly": "day", "weekly": "week", "fortnightly": "fortnight"}
PERIODS |= {"biweekly": "fortnight", "monthly": "month", "quarterly": "quarter"}
PERIODS |= {"yearly": "year", "annual": "year", "annually": "year"}

CURRENCY = re.compile(r"(?:(?:\b[A-Z]{1,2})?[$€£₹]|\b(?:USD|EUR|GBP|CAD|AUD|CHF|INR|Rs\.?)|(¥|\bJPY)) ?\Z")
LETTER = re.compile(r"( ?)(MM|[kKmMbBT])(?![\w/^²³])")
GAP = re.compile(r"(?:[ -](?:more|extra|additional|full|whole|business|working|calendar|US)\b)?[ \u00a0-]?")
SHARE_GAP = re.compile(r"(?: of)?(?: an?\b)?[ -]?")
NOT_INCHES = re.compile(r" in (?!(?:and|by|x|or|to|tall|long|wide|high|deep|in|of|into)\b)\w", re.I)
BELOW_ZERO = re.compile(r" below(?: zero|(?=[.,!?]|$))")
OFTEN = re.compile(r"(?: times?|x)? (?:an?|per|each|every) (hour|day|week|month|year)\b", re.I | re.A)
EVERY = re.compile(r"\b(?:every|each) \Z", re.I)
IMPLIED = re.compile(
    rf"\b(?=[abcdefhlmnpqstuwy][a-z]{{2}})(?:(?P<half>semi-?|half-|bi-?(?=annual))?(?P<period>{'|'.join(PERIODS)})"
    r"|(?:(?P<every>every|each)(?P<other> other)?|last|past|previous|next|coming|upcoming|this|the) "
    r"(?P<unit>second(?! \w)|minute|hour|day|week|fortnight|month|quarter|year|decade|century))\b",
    re.I | re.A,
)
JOINT = re.compile(r"|,? (?:and )?", re.I)
ENUMERATION = re.compile(r", ?|(?P<closing>,? (?:and|or|to|by|&|vs\.?) | ?[-–x×] ?)", re.I)
WORD_AFTER = re.compile(r" ?[A-Za-z%]|[:/]\d")


def find_quantities(text: str, *, decimal: str = ".") -> list[Quantity]:
    """Return every number of a text in order, with its unit where it has one."""
    found: list[Quantity] = []
    for number in find_numbers(text, decimal=decimal):
        if not found or number.core[0] >= found[-1].end:  # Else it is the 2 of "m/s^2".
            quantity = _measured(text, number)
            found.append(_continued(text, found[-1], quantity) if found else quantity)
            if found[-1].continues:
                found[-2] = found[-2]._replace(number=found[-2].number._replace(weak=False))
    for position in range(len(found) - 2, -1, -1):
        found[position] = _borrowing(text, found[position], found[position + 1])
    implied = [_implied(match) for match in IMPLIED.finditer(text)]
    if not implied:
        return found
    merged: list[Quantity] = []
    for quantity in sorted(implied + found, key=lambda quantity: quantity.start):
        if not merged or quantity.number.core[0] >= merged[-1].end:
            merged.append(quantity)
    return merged


def _measured(text: str, number: Number) -> Quantity:
    start, end, value = number.start, number.end, number.value
    if number.form == "ordinal":
        return Quantity(start, end, value, number)
    currency = CURRENCY.search(text, max(0, number.core[0] - 5), number.core[0])
    letter = LETTER.match(text, end) if number.form == "digits" and not number.weak else None
    if letter and letter[1] and not currency:
        letter = None
    if letter:
        stop, units = _unit_after(text, letter.end(), number)
        if currency or (units and letter[2] != "m"):
            scale = LETTERS[letter[2]]
            end, value, letter = letter.end(), value * scale, None
            number = number._replace(end=end, value=value, scale=scale)
    if currency:
        money = (("yen" if currency[1] else "dollar", 1),)
        return Quantity(min(start, currency.start()), end, value, number._replace(weak=False), (money,))
    stop, units = _unit_after(text, end, number)
    if number.weak and (number.form == "digits" or stop - end < 4 or text[end:stop].lower() == " second"):
        units = ()  # The 30 of "1h30m" is left to `_continued`; "a m" and "a second car" are no quantities.
    if not units and not number.weak and (often := OFTEN.match(text, end)):
        return Quantity(start, often.end(), value, number, (((often[1].lower(), -1),),))
    if not units:
        return Quantity(start, letter.end() if letter else end, value, number, letter=letter[2] if letter else "")
    end, extra = and_part(text, stop)
    if below := BELOW_ZERO.match(text, end):
        end, value = below.end(), -value
    period = dimension(units[0]) == "time" and bool(EVERY.search(text, max(0, start - 6), start))
    return Quantity(start, end, value + extra, number, units, letter[2] if letter else "", period=period)


def _unit_after(text: str, position: int, number: Number) -> tuple[int, tuple[Unit, ...]]:
    gap = (SHARE_GAP if number.form == "share" else GAP).match(text, position)
    start = gap.end() if gap else position
    mark = text[start : start + 1]
    if not mark or NOT_INCHES.match(text, position) or (mark in "$€£" and text[start + 1 : start + 2].isdigit()):
        return position, ()
    # A quotation mark is a unit only straight after digits that no quotation mark opened.
    if mark in "'\"" and (start > position or number.form != "digits" or _closes_quote(text, start)):
        return position, ()
    end, units = read_unit(text, start)
    if number.form != "digits" and end - start == 1:
        return position, ()
    return (end, units) if units else (position, ())


def _closes_quote(text: str, position: int) -> bool:
    opening = text.rfind(text[position], max(0, position - 80), position)
    return text[position + 1 : position + 2] == "s" or (opening >= 0 and not text[opening - 1 : opening].isalnum())


def _continued(text: str, previous: Quantity, quantity: Quantity) -> Quantity:
    gap = text[previous.end : min(quantity.start, previous.end + 8)]
    if not previous.units or not JOINT.fullmatch(gap) or quantity.value < 0:
        return quantity
    for unit in previous.units:
        lesser = ((LESSER.get(unit[0][0], ""), 1),)
        if len(unit) > 1 or unit[0][1] != 1 or not lesser[0][0]:
            continue
        # Alone, neither the m of "1h30m" nor the "in" of "2 in for" was taken for a unit.
        end, units = read_unit(text, quantity.number.end + text.startswith(" ", quantity.number.end))
        end, units = (quantity.end, quantity.units) if quantity.units or not units else (end, units)
        is_bare = not units and len(gap) < 2 and quantity.number.form != "ordinal" and quantity.value < 60
        is_bare = is_bare and unit[0][0] in ("hour", "minute", "foot", "stone") and not (gap and quantity.number.weak)
        if lesser in units or (is_bare and (unit[0][0] == "foot" or not WORD_AFTER.match(text, quantity.end))):
            number = quantity.number._replace(weak=False)
            return Quantity(quantity.start, max(end, number.end), quantity.value, number, (lesser,), continues=True)
    return quantity


def _borrowing(text: str, quantity: Quantity, later: Quantity) -> Quantity:
    """Lend the unit and scale at the end of an enumeration to a bare number in it."""
    joint = ENUMERATION.fullmatch(text, quantity.end, later.start) if later.start >= quantity.end else None
    number, scale = quantity.number, later.number.scale
    if not joint or number.weak or number.form == "ordinal" or quantity.letter or later.period:
        return quantity
    if quantity.units and dimension(quantity.units[0]) != "money":
        return quantity
    # "2 and 3 million" shares its scale, "500 to 2 million" does not.
    is_listed = joint["closing"] or later.borrowed
    if (
        is_listed
        and (scale > 1 or later.letter)
        and number.scale == 1
        and 0 < quantity.value < min(Fraction(1000), 10 * later.value / scale)
    ):
        if scale >= 1000:
            number = number._replace(scale=scale)
            quantity = quantity._replace(value=quantity.value * scale, number=number, borrowed=True)
        quantity = quantity._replace(letter=later.letter)
    if later.units and not quantity.units:
        return quantity._replace(units=later.units, borrowed=True)
    return quantity


def _implied(match: re.Match[str]) -> Quantity:
    name = PERIODS[match["period"].lower()] if match["period"] else match["unit"]
    value = Fraction(1, 2) if match["half"] else Fraction(2 if match["other"] else 1)
    start, end = match.span()
    number = Number(start, end, value, match.span("period" if match["period"] else "unit"), "words", weak=True)
    return Quantity(start, end, value, number, read_unit(name)[1], period=bool(match["period"] or match["every"]))
