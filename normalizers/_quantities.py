"""Gives each number of a text its unit, and joins the parts of "5 ft 10 in"."""

import re
from fractions import Fraction
from typing import NamedTuple

from elm.normalizers._number_phrases import Phrases
from elm.normalizers._number_words import COUNTS, HESITATION, PHRASE_END, WORDS, mistyped
from elm.normalizers._numbers import find_numbers
from elm.normalizers._numerals import Number
from elm.normalizers._units import Unit, dimension, read_mistyped_unit, read_unit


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
    from_freezing: bool = False
    """Degrees of no named scale, counted from the freezing point."""


LETTERS = {"k": 10**3, "K": 10**3, "m": 10**6, "M": 10**6, "MM": 10**6, "b": 10**9, "B": 10**9, "T": 10**12}
LETTERS |= {"mm": 10**6, "G": 10**9, "t": 10**12}
# The units that add up in one quantity, the greatest first.
LADDERS = [
    "year month week day hour minute second millisecond",
    "mile yard foot inch",
    "stone pound ounce",
    "kilometer meter centimeter millimeter",
    "metric_ton kilogram gram",
    "liter milliliter",
    "gallon quart pint cup fluid_ounce tablespoon teaspoon",
    "terabyte gigabyte megabyte kilobyte",
    "degree arcminute arcsecond",
    "dollar cent",
]
LESSER = {unit: rungs[i + 1 :] for rungs in map(str.split, LADDERS) for i, unit in enumerate(rungs[:-1])}
# The lesser unit that goes without saying, as in "7 euros 20", with the least and the most that it can be.
UNSAID = {"hour": ("minute", 0, 59), "minute": ("second", 0, 59), "foot": ("inch", 0, 59), "stone": ("pound", 0, 13)}
UNSAID |= {"dollar": ("cent", 0, 99), "pound": ("ounce", 0, 15), "meter": ("centimeter", 10, 99)}
UNSAID |= {"kilogram": ("gram", 100, 999), "kilometer": ("meter", 100, 999), "liter": ("milliliter", 100, 999)}
FREEZING = {"degC": Fraction(0), "degF": Fraction(32), "kelvin": Fraction("273.15")}
PERIODS = {"hourly": "hour", "daily": "day", "nightly": "day", "weekly": "week", "fortnightly": "fortnight"}
PERIODS |= {"biweekly": "fortnight", "monthly": "month", "quarterly": "quarter"}
PERIODS |= {"yearly": "year", "annual": "year", "annually": "year"}

CURRENCY = re.compile(r"(?:(?:\b[A-Z]{1,2})?(?<!\d)[$€£₹₩]|\b(?:USD|EUR|GBP|CAD|AUD|CHF|INR|Rs\.?)|(¥|\bJPY)) ?\Z")
LETTER = re.compile(r"( {0,3})(MM|mm|[kKmMbBGtT])(?![\w/^²³'’&]|[-.]\w)")
GAP = re.compile(
    r"(?:[ -](?:more|extra|additional|full|whole|good|business|working|calendar|US(?! ton)"
    r"|odd|or so|level|heap(?:ed|ing)|statute)\b"
    r"| [A-Z][A-Za-z]+(?: [A-Z][a-z]+)?(?= (?:dollar|peso|rupee|franc|cent)s?\b)|-?ish\b|\+(?= [a-z]))?"
    rf"(?:{HESITATION}|-| \((?=[a-z]{{2,}}\))|[ \u00a0]{{0,4}})"
)
# Any other word may describe a length of time: "2 solid hours", "3 consecutive weeks".
DESCRIBED = re.compile(
    r" (?!(?:[ap]m|few|some|most|many|several|all|other|these|those|next|last|past|every|within|over|after|before)\b)"
    r"([a-z]{3,14}(?<!s)) (?=(?:second|minute|hour|day|week|month|year)s\b)"
)
SHARE_GAP = re.compile(r"(?: +of)?(?:[ -]+an?\b|(?<=of) (?:one|1)\b)?(?:-| {0,4})", re.I)
NAMED_MONEY = re.compile(r" (?:rupees|rs|inr|dollars|euros)\b", re.I)
PREFIX = re.compile(r"-(?!long|wide|high|tall|deep|thick|old)[a-z]{3}")
PRICE = re.compile(r"[$€£]\d")
MORE_WORDS = re.compile(r"(?: and)?(?: an?)? ([a-z]+)")
BARE_UNIT = re.compile(
    r"\b(?:(?:the|this|last|past|next|another) )?(minute|hour|day|week|month|year|mile|cup) and \Z", re.I
)
NOT_INCHES = re.compile(r" in (?!(?:and|by|x|or|to|tall|long|wide|high|deep|in|of|into)\b)\w", re.I)
FROM_ZERO = re.compile(
    r" (?:(?P<way>below|under|sub|above)[ -](?:zero|0(?![.,]?\d)|(?P<freezing>freezing))\b|below(?=[.,!?]|$))", re.I
)
UNREAD_REST = re.compile(r" and (?:a (?:bit|dime|nickel)\b|(?:change|some(?:thing)?)(?= *(?:[.,!?]|$)))| of frost\b")
TAKEN_OFF = re.compile(r" (?:less|minus|short of|shy of) ")
STANDS_APART = re.compile(r"(?:\bbetween|\d[\w ]{0,10},) \Z", re.I)
CLAUSE_END = re.compile(r"[ \t]*(?:$|[.,;!?\n)]|(?:please|pls|thanks)\b)", re.I)
TEXT_END = re.compile(r"[.!?]?(?: please)?[.!?]?$")
COIN_AND_END = re.compile(rf"(?: [a-z]+(?<!s))?{TEXT_END.pattern}")
"""The word may name a lesser coin: "5 yuan 3 jiao"."""
OFTEN = re.compile(r"(?: times?|x)? (?:an?|per|each|every) (hour|day|week|month|year)\b", re.I | re.A)
EVERY = re.compile(r"\b(?:every|each) \Z", re.I)
IMPLIED = re.compile(
    rf"\b(?=[abcdefhlmnpqstuwy][a-z]{{2}})(?:(?P<half>semi-?|half-|bi-?(?=annual))?(?P<period>{'|'.join(PERIODS)})"
    r"|(?:(?P<every>every|each)(?P<other> other)?|last|past|previous|next|coming|upcoming|this|the|another) "
    r"(?P<unit>second(?! \w)|minute|hour|day|week|fortnight|month|quarter|year|decade|century))\b",
    re.I | re.A,
)
JOINT = re.compile(
    r"|(?<=-(?:foot|hour))-|(?:,|(?:(?<=\b(?:ft|hr|lb))|(?<=\b(?:min|hrs|lbs)))\.)? +(?:(?:and|&|\+|plus|oh) +)?"
    rf"|(?: and)?{HESITATION}(?:and )?",
    re.I,
)
ENUMERATION = re.compile(r", ?|(?P<closing>,? (?:and|or|to|through|thru|by|&|vs\.?) | ?[-–~x×] ?)", re.I)
NO_MEASURE = re.compile(r"(?! (?:hr|km|kg|lb|oz|yr|wk)).{0,3}| (?i:second)")
SHORTENED = re.compile(r" ?(?!in\b|on\b|me\b|so\b|do\b)([a-z]{2,6}?)[sz]?\b")
CLOCK_OR_DATE = re.compile(r"[:/]\d| ?%")


def find_quantities(text: str, *, decimal: str = ".") -> list[Quantity]:
    """Return every number of a text in order, with its unit where it has one."""
    found: list[Quantity] = []
    phrases = Phrases(text, decimal)
    for number in find_numbers(text, decimal=decimal):
        if not found or number.core[0] >= found[-1].end:  # Else it is the 2 of "m/s^2".
            quantity = _measured(phrases, number)
            found[-1:] = _paired(text, found[-1], quantity) if found else [quantity]
    for position in range(len(found) - 2, -1, -1):
        found[position] = _borrowing(text, found[position], found[position + 1])
    implied = [_implied(match) for match in IMPLIED.finditer(text)]
    if not implied:
        return found
    merged: list[Quantity] = []
    for quantity in sorted(implied + found, key=lambda quantity: (quantity.start, -quantity.end)):
        if not merged or quantity.number.core[0] >= merged[-1].end:
            merged.append(quantity)
    return merged


def _measured(phrases: Phrases, number: Number) -> Quantity:
    text, start, end, value = phrases.text, number.start, number.end, number.value
    if number.form == "ordinal":
        return Quantity(start, end, value, number)
    currency = CURRENCY.search(text, max(0, number.core[0] - 5), number.core[0])
    letter = None if number.weak else LETTER.match(text, end)
    spaced = "kKmMBG" + "b" * (value.denominator > 1) if number.form == "digits" else "kKM"
    if letter and not currency and (letter[2] in ("mm", "t") or (letter[1] and letter[2] not in spaced)):
        letter = None
    if letter and letter[1] and letter[2] in "tT" and re.match(r" [a-z]", text[letter.end() :][:2]):  # "$20 t shirt"
        letter = None
    if letter and currency and letter[2] == "G":  # "$5G" is thousands in slang, and billions in print.
        return Quantity(min(start, currency.start()), letter.end(), value, number._replace(unclear=True))
    if letter:
        stop, units = _unit_after(text, letter.end(), number)
        if currency or (units and (letter[2] not in "mG" or dimension(units[0]) == "money")):
            scale = LETTERS[letter[2]]
            end, value, letter = letter.end(), value * scale, None
            number = number._replace(end=end, value=value, scale=scale)
    if currency:
        money = (("yen" if currency[1] else "dollar", 1),)
        return Quantity(min(start, currency.start()), end, value, number._replace(weak=False), (money,))
    stop, units = _unit_after(text, end, number)
    if number.weak and (number.form == "digits" or NO_MEASURE.fullmatch(text, end, stop)):
        units = ()  # The 30 of "1h30m" is left to `_continued`; "a m" and "a second car" are no quantities.
    if not units and not number.weak and (often := OFTEN.match(text, end)):
        return Quantity(start, often.end(), value, number, (((often[1].lower(), -1),),))
    if not units and number.form == "share" and (bare := BARE_UNIT.search(text, max(0, start - 18), start)):
        return Quantity(bare.start(), end, 1 + value, number, read_unit(bare[1])[1])  # "the hour and a half"
    if not units and not (letter or number.weak) and (zero := FROM_ZERO.match(text, end)) and zero["way"]:
        return _from_zero(Quantity(start, end, value, number), zero)
    if not units:
        return Quantity(start, letter.end() if letter else end, value, number, letter=letter[2] if letter else "")
    part = phrases.and_part(stop)
    if part and _unit_after(text, part.last.end, number._replace(form="share"))[1]:
        part = None  # The half of "2 cups and a half teaspoon" has a unit of its own.
    end, extra = (part.last.end, part.value * (-1 if value < 0 else 1)) if part else (stop, Fraction(0))
    more = MORE_WORDS.match(text, end)
    if unread := (more if more and mistyped(more[1]) else UNREAD_REST.match(text, end)):
        end, number = unread.end(), number._replace(unclear=True)
    if stop == number.end + 1 and text[number.end].isalpha() and NAMED_MONEY.match(text, stop):  # "2L rupees"
        number = number._replace(unclear=True)
    period = dimension(units[0]) == "time" and bool(EVERY.search(text, max(0, start - 6), start))
    quantity = Quantity(start, end, value + extra, number, units, letter[2] if letter else "", period=period)
    return _from_zero(quantity, zero) if (zero := FROM_ZERO.match(text, end)) else quantity


def _from_zero(quantity: Quantity, zero: re.Match[str]) -> Quantity:
    """Read "5 below zero Fahrenheit" and "9F above freezing"."""
    value = quantity.value if (zero["way"] or "").lower() == "above" else -abs(quantity.value)
    stop, later = read_unit(zero.string, zero.end() + 1)
    is_named = zero.string.startswith(" ", zero.end()) and later and dimension(later[0]) == "temperature"
    quantity = quantity._replace(end=stop if is_named else zero.end(), units=later if is_named else quantity.units)
    scale = quantity.units[0][0][0] if quantity.units else ""
    if not zero["freezing"]:
        return quantity._replace(value=value)
    return quantity._replace(value=value + FREEZING.get(scale, 0), from_freezing=scale not in FREEZING)


def _unit_after(text: str, position: int, number: Number) -> tuple[int, tuple[Unit, ...]]:
    is_share = number.form == "share" or (
        0 < number.value < 1 and (text[number.end - 2 : number.end - 1] == "/" or text.startswith(" of a", position))
    )
    gap = (SHARE_GAP if is_share or text.endswith("couple", 0, position) else GAP).match(text, position)
    start = gap.end() if gap else position
    mark = text[start : start + 1]
    if not mark or NOT_INCHES.match(text, position) or (start > position and PRICE.match(text, start)):
        return position, ()
    # A quotation mark is a unit only straight after digits that no quotation mark opened.
    if mark in "'\"’”" and (start > position or number.form != "digits" or _closes_quote(text, start)):
        return position, ()
    end, units = read_unit(text, start)
    if not units and not number.weak:
        end, units = read_mistyped_unit(text, start)
        word = None if units or PHRASE_END.match(text, position) else DESCRIBED.match(text, position)
        if word and word[1] not in WORDS and not mistyped(word[1]):
            end, units = read_unit(text, word.end())
    is_prefix = start > position and mark.isalpha() and PREFIX.match(text, end)  # "3 t-shirts"
    if end - start == 1 and (is_prefix or (number.form != "digits" and mark not in "%pCFcf")):
        return position, ()
    return (end + (text[start - 1] == "("), units) if units else (position, ())


def _closes_quote(text: str, position: int) -> bool:
    opening = text.rfind({"’": "‘", "”": "“"}.get(text[position], text[position]), max(0, position - 80), position)
    return text[position + 1 : position + 2] == "s" or (opening >= 0 and not text[opening - 1 : opening].isalnum())


def _paired(text: str, previous: Quantity, quantity: Quantity) -> list[Quantity]:
    """Return two neighbours as two quantities, as the parts of one, or as one that is unclear."""
    if text[quantity.number.start : quantity.number.end].lower() in COUNTS:  # "10 minutes twice"
        return [previous, quantity]
    is_taken_off = previous.units and TAKEN_OFF.fullmatch(text, previous.end, quantity.number.core[0])
    if is_taken_off and quantity.units:
        is_doubtful = previous.units != quantity.units and dimension(previous.units[0]) == dimension(quantity.units[0])
    elif is_taken_off and (
        quantity.number.form == "share" or PHRASE_END.match(text, quantity.end) and " of" in is_taken_off[0]
    ):
        is_doubtful = True
    else:
        quantity = _continued(text, previous, quantity)
        is_doubtful = quantity.number.unclear if quantity.continues else _is_left_over(text, previous, quantity)
    if is_doubtful:
        core = previous.number.core[0], quantity.number.core[1]
        number = previous.number._replace(end=core[1], core=core, weak=False, unclear=True, pieces=())
        return [previous._replace(end=quantity.end, number=number)]
    if quantity.continues:
        return [previous._replace(number=previous.number._replace(weak=False)), quantity]
    is_bare = not (quantity.units or quantity.letter or quantity.number.weak) and CLAUSE_END.match(text, quantity.end)
    if is_bare and text[previous.end : quantity.start] == " or " and quantity.value == previous.value + 1:
        quantity = quantity._replace(units=previous.units, borrowed=bool(previous.units))  # "an hour or two"
    return [previous, quantity]


def _is_left_over(text: str, previous: Quantity, quantity: Quantity) -> bool:
    """Whether a number is an unread rest of the one before it: "21 degrees 5", "2 weeks and 3", "1m 200k"."""
    gap = text[previous.end : quantity.start] if quantity.start - previous.end < 8 else ""
    if previous.letter and quantity.letter:
        return gap == " " and LETTERS[previous.letter] > LETTERS[quantity.letter]
    if previous.units and quantity.units == ((("cent", 1),),) and gap in (" ", " and "):  # "4 dinars 250 fils"
        return previous.units != quantity.units and dimension(previous.units[0]) == "money"
    is_named = previous.units and previous.units[0][0][0] in LESSER and previous.end - previous.number.end > 4
    is_bare = not (quantity.units or quantity.number.weak or quantity.number.form == "ordinal")
    ending = COIN_AND_END if is_named and dimension(previous.units[0]) == "money" else TEXT_END
    if not (is_named and is_bare and 0 < quantity.value < 100 and ending.match(text, quantity.end)):
        return False
    is_apart = STANDS_APART.search(text, max(0, previous.start - 14), previous.start)
    return gap in (" ", " point ") or (gap == " and " and dimension(previous.units[0]) == "time" and not is_apart)


def _continued(text: str, previous: Quantity, quantity: Quantity) -> Quantity:
    """Return a quantity as the lesser part of the one before it, if that is what it is."""
    stop, number = min(max(quantity.start, previous.end), previous.end + 16), quantity.number
    gap = text[previous.end : stop]
    if not JOINT.fullmatch(text, previous.end, stop) or quantity.value < 0 or number.form == "ordinal":
        return quantity
    names = [unit[0][0] for unit in previous.units if len(unit) == 1 and unit[0][1] == 1]
    lesser = [name for greater in names for name in LESSER.get(greater, [])[: 2 if "," in gap else None]]
    # Alone, neither the m of "1h30m" nor the "in" of "2 in for" was taken for a unit.
    end, units = read_unit(text, number.end + text.startswith(" ", number.end))
    if quantity.units or not units or (text[number.end : end] == " in" and "inch" not in lesser):
        end, units = quantity.end, quantity.units
    if "dollar" in names and text.startswith(" a", number.end) and OFTEN.match(text, number.end):
        units = ()  # "two dollars fifty a day"
    elif not units and lesser and (short := SHORTENED.match(text, end)) and re.match(".*".join(short[1]), lesser[0]):
        end, units = short.end(), (((lesser[0], 1),),)  # "1 hour 20 mnts"
    fitting = tuple(unit for name in lesser if (unit := ((name, 1),)) in units)
    is_added = gap == " and " and not STANDS_APART.search(text, max(0, previous.start - 14), previous.start)
    is_joined = is_added or gap.strip() in ("", "oh", "-")
    is_bare = is_joined and not (units or quantity.letter or (gap and number.weak) or CLOCK_OR_DATE.match(text, end))
    is_ended = PHRASE_END.match(text, end) or ("foot" in names and not is_added)
    if is_bare and is_ended and previous.value.denominator == 1:
        is_said_after = is_added or previous.end > previous.number.end  # "$5 10" is no five dollars ten.
        unsaid = (UNSAID[name] for name in names if name in UNSAID and is_said_after)
        fitting = tuple(((name, 1),) for name, least, most in unsaid if least <= quantity.value <= most)
        if is_added and not (previous.number.weak and "hour" in names) and not CLAUSE_END.match(text, end):
            # "10 dollars and 20 to Bob" is one sum or two. Nobody says 5 cents in that way.
            fitting, number = fitting * (quantity.value >= 10), number._replace(unclear=True)
        elif is_added and "dollar" in names and quantity.value < 10:
            number = number._replace(unclear=text[quantity.start] != "0")
        elif 0 < quantity.value < 1 or ("foot" in names and quantity.value >= 12):  # "2 hours 1/2"
            number = number._replace(unclear=True)
    if not fitting:
        return quantity
    number = number._replace(weak=False, form="words" if number.form == "spoken" else number.form, pieces=())
    return Quantity(quantity.start, end, quantity.value, number, fitting, continues=True)


def _borrowing(text: str, quantity: Quantity, later: Quantity) -> Quantity:
    """Lend the unit and scale at the end of an enumeration to a bare number in it."""
    joint = ENUMERATION.fullmatch(text, quantity.end, later.start) if later.start >= quantity.end else None
    number, scale = quantity.number, later.number.scale
    if not joint or number.weak or number.form == "ordinal" or quantity.letter or later.period:
        return quantity
    if quantity.units and dimension(quantity.units[0]) != "money":
        return quantity
    # "2 and 3 million" shares its scale, "500 to 2 million" does not.
    is_listed, own, count = joint["closing"] or later.borrowed, abs(quantity.value), abs(later.value) / scale
    if is_listed and (scale > 1 or later.letter) and number.scale == 1 and 0 < own < min(Fraction(1000), 10 * count):
        is_near = own < count <= 3 * own and (own > 1 or "or" in joint[0])
        if scale >= 1000 or (scale > 1 and is_near):  # "6 to 8 hundred", but "from 1 to 5 hundred"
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
