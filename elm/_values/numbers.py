"""Turns a span into the number that an `integer` or `number` parameter wants."""

import re
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from elm._conversation.model import Conversation, Span, per_conversation
from elm._conversation.searched import searched_ranges
from elm._english import measures as cues
from elm._english.amounts import SETTINGS
from elm._tools.model import Param
from elm._tools.params import per_param
from elm._tools.prose import labels
from elm._values.changes import is_level, is_lowering
from elm._values.implied import Rule, find_implied, rules_for
from elm._values.scan import decimal_mark, is_inside, quantities, touched
from elm._values.units import Measure, measure
from elm._values.value import Value
from elm.normalizers import LETTERS, Quantity, Unit, convert_unit, dimension, find_quantities, fold, read_unit
from elm.normalizers._number_words import PHRASE_END

MAX_LENGTH = 200
LONGEST_RACE = 50
"""A 10k is ten kilometres, but a car with 120k has done thousands."""
PERCENT: Unit = (("percent", 1),)
BASIS_POINT: Unit = (("basis_point", 1),)
YEAR: Unit = (("year", 1),)
# What a number is counted in where the schema names no unit.
PLAIN_UNITS: dict[Unit, Unit] = {(("ten_years", 1),): YEAR, (("century", 1),): YEAR}
CELSIUS: Unit = (("degC", 1),)
# Sizes and frequencies often go by their prefix alone: "1.2G", "512m".
PREFIXED = {"data": "byte", "time*-1": "hertz"}
PREFIXES = {"k": 10**3, "m": 10**6, "g": 10**9, "t": 10**12, "b": 1}
DAY: Unit = (("day", 1),)
MINUTE: Unit = (("minute", 1),)
MONTH: Unit = (("month", 1),)
CENT: Unit = (("cent", 1),)
DOLLAR: Unit = (("dollar", 1),)
# No quantity of one of these is ever meant for a parameter that measures another.
DISTINCT = {"length", "mass", "time", "temperature", "data", "money"}
MEASURED = DISTINCT - {"money"}
SPEED = "length time*-1"
FEET_AND_INCHES = re.compile(r"[4-7](?:\d|1[01])")
CUT_CLOCK = re.compile(r"(?<=\d:)\d\d:|(?<=:\d\d):\d")
OUT_OF = re.compile(r"(\d+) ?/ ?(\d+)")


class _Unclear(Exception):
    """A quantity is stated, but not so that one value follows."""


@per_param
def _rules(param: Param) -> tuple[Rule, ...]:
    return rules_for(measure(param))


def numeric_spans(param: Param, conversation: Conversation, turn: int) -> Iterator[Span]:
    """Yield every stretch of a turn that states or implies a number."""
    text = conversation.turns[turn].text
    yield from _stated(conversation, turn)
    for first, last in searched_ranges(conversation, turn) if conversation.turns[turn].role == "user" else ():
        for start, end, _ in find_implied(_rules(param), measure(param), text[first:last], conversation.now):
            yield Span(turn, first + start, first + end)


@per_conversation
def _stated(conversation: Conversation, turn: int) -> tuple[Span, ...]:
    return tuple(_stated_spans(conversation, turn))


def _stated_spans(conversation: Conversation, turn: int) -> Iterator[Span]:
    opening = 0
    for quantity in quantities(conversation, turn):
        if quantity.continues:
            yield Span(turn, opening, quantity.end)
        else:
            opening = quantity.start
        yield Span(turn, quantity.start, quantity.end)
        yield from (Span(turn, *piece) for piece in quantity.number.pieces)


def convert_number(param: Param, conversation: Conversation, span: Span) -> Value | None:
    """Return the one number that a span gives, in the parameter's unit and on its scale."""
    try:
        return _read(param, conversation, span)
    except _Unclear:
        return None


def is_loose_year(param: Param, text: str) -> bool:
    """Whether digits are a year only together with the words around them, as in "twenty 24" and "44 BC"."""
    words = measure(param).words if param.is_numeric else ""
    return bool(cues.IS_YEAR.match(words) and (len(text) < 4 or cues.SAYS_SIGNED.search(words)))


def why_unclear(param: Param, conversation: Conversation, span: Span) -> str:
    """Return why a span that states a quantity gives no number, or nothing if it states none or gives one."""
    try:
        _read(param, conversation, span)
    except _Unclear as unclear:
        return f"{conversation.text(span)!r} {unclear}"
    return ""


def _read(param: Param, conversation: Conversation, span: Span) -> Value | None:
    if span.end - span.start > MAX_LENGTH:
        return None
    text, wanted = conversation.text(span), measure(param)
    parts = _parts(conversation, span, text)
    if any(part.number.unclear for part in parts):
        raise _Unclear("is not one clear number")
    said, firm = conversation.turns[span.turn].text, [part for part in parts if not part.number.weak]
    if ":" in text and any(CUT_CLOCK.match(said, edge) for edge in (span.start, span.end)):
        return None
    for start, end, value in find_implied(_rules(param), wanted, text, conversation.now):
        # "11 pm" and "March 2022" are read by a rule; in "max 5 results" the stated number wins.
        if (
            not firm
            or text[start:end][0].isdigit()
            or (cues.IS_YEAR.match(wanted.words) is None and firm[0].value > 999)
        ):
            return _typed(param, value, "number")
    if not firm and (code := labelled(param, text)) is not None:
        return Value(code, "code")
    parts = firm or [part for part in parts if part.units or part.number.form == "digits"] or parts
    if len(parts) > 1 and cues.IS_YEAR.match(wanted.words):
        parts = [part for part in parts if 1000 <= part.value <= 2999]
    if not parts or not all(part.continues for part in parts[1:]):
        return None
    if not (firm or parts[0].units) and parts[0].number.form == "words" and dimension(wanted.unit) in MEASURED:
        return Value(1, "number") if wanted.unit == DAY else None  # "an overnight stay", but not "a 10-mile run"
    if any(mark.match(said, parts[0].number.end) and needs.match(wanted.words) for needs, mark in cues.NEGATIVE_AFTER):
        return _typed(param, -abs(parts[0].value), "number")
    if (mark := OUT_OF.fullmatch(said, *parts[0].number.core)) and int(mark[2]) == wanted.top:  # A rating of 4/5.
        return _typed(param, Fraction(mark[1]), "number")
    if mark and parts[0].value < 1:
        parts = [parts[0]._replace(number=parts[0].number._replace(form="share"))]
    if cues.IS_SHARE.search(wanted.name) and not parts[0].units:
        if total := _total(conversation, span, parts[-1]):
            return _typed(param, parts[0].value / total * wanted.percent, "percent")
        if _is_total(conversation, span, parts[0]):
            return None
    if conversation.turns[span.turn].role == "user" and (rest := _unread_rest(param, parts[-1], said)):
        raise _Unclear(rest)
    parts = [_in_row(wanted, parts[0], said), *parts[1:]]
    is_step = wanted.is_step or bool(cues.STEP_AFTER.match(said, parts[-1].end))
    first = _suffixed(wanted, parts[0], said) if conversation.turns[span.turn].role == "user" else parts[0]
    first = _settled(param, first, f"{said[max(0, span.start - 200) : span.end + 200]} {param.tool_description}")
    found = _measured(wanted, first, is_step) if len(parts) == 1 else _summed(wanted, parts)
    if not found:
        return None
    value, conversion = found
    if wanted.is_signed and value > 0 and conversation.turns[span.turn].role == "user":
        if is_level(said, parts[0].start):
            raise _Unclear("is the new value, and the tool takes a change")
        value = -value if is_lowering(said, parts[0].start, parts[-1].end) else value
    return _typed(param, value, conversion, is_rounded=dimension(wanted.unit) != "time")


def _total(conversation: Conversation, span: Span, part: Quantity) -> Fraction | None:
    """Return the five of "three out of five" and "three in five"."""
    link = cues.OF_TOTAL.match(conversation.turns[span.turn].text, part.end)
    after = touched(conversation, Span(span.turn, link.end(), link.end() + 1)) if link else []
    is_total = after and not (after[0].units or after[0].number.unclear) and after[0].value > part.value > 0
    return after[0].value if is_total and after[0].number.form != "ordinal" else None


def _is_total(conversation: Conversation, span: Span, part: Quantity) -> bool:
    """Whether a number is the five of "three out of five"."""
    link = cues.TOTAL_OF.search(conversation.turns[span.turn].text, max(0, part.start - 30), part.start)
    before = touched(conversation, Span(span.turn, link.start(), link.start() + 1)) if link else []
    return bool(before and not before[0].units and _total(conversation, span, before[0]))


def _unread_rest(param: Param, quantity: Quantity, said: str) -> str:
    """Return how the words beside a quantity change it, where the tool does not speak of them itself."""
    wanted, end = measure(param), quantity.end
    measures, known = dimension(wanted.unit), f"{wanted.words} {param.tool_description}".lower()
    if measures == SPEED and (quantity.period or (quantity.units and cues.RECURS.match(said, end))):
        return "" if any(dimension(unit) == SPEED for unit in quantity.units) else "is part of a speed"
    if (cues.IS_YEAR.match(wanted.words) or wanted.unit == YEAR) and cues.DECADE.match(said, quantity.number.end):
        return "" if cues.IS_START.search(wanted.words) else "is ten years"
    if measures == "temperature" and cues.DECADE.match(said, quantity.number.end):
        return "is ten degrees"
    if quantity.letter or quantity.number.weak or (quantity.units and not quantity.borrowed):
        return ""
    is_power = cues.RAISED.match(said, end) or cues.EXPONENT.search(said, max(0, quantity.start - 20), quantity.start)
    if is_power and not cues.TAKES_POWERS.search(known):
        return "is part of a power"
    if measures and cues.OTHER_SCALE.search(said, max(0, quantity.start - 10), quantity.start):
        return "is on another scale"
    if measures not in ("", "money") and cues.MIL.search(said, quantity.start, end):
        return "could end in a scale or a unit"
    if cues.SIGN_AFTER.match(said, end) and not cues.SIGNS.search(f"{known} {said[max(0, end - 200) : end]}"):
        return "may count backwards"
    label = cues.UNIT_BEFORE.search(said, max(0, quantity.start - 20), quantity.start) if measures else None
    if label and label[1].lower() not in cues.NOT_UNITS | cues.UNSURE_UNITS and _is_rival(wanted, label[1], 0):
        return f"may be in {label[1]}"
    qualifier = cues.QUALIFIER.match(said, end) if measures and quantity.number.form != "ordinal" else None
    if qualifier and _is_rival(wanted, said, qualifier.end()):
        return f"is in a unit that {qualifier[0].strip()!r} may change"
    # A frequency counts anything: "50 cycles per second".
    is_measured = measures not in ("", "money", "temperature", "time*-1") and quantity.number.form != "ordinal"
    unit = (cues.COINS if wanted.has_cents else cues.COUNTED).match(said, end)
    if not (unit and (is_measured or wanted.has_cents) and PHRASE_END.match(said, unit.end())):
        return ""
    word, own = unit[0].split()[-1], wanted.unit[0][0] if wanted.unit else ""
    is_own = word.startswith(own[:6]) or bool(re.match(".*".join(unit["stem"]), own))  # "kilogrammes", "mtrs"
    is_own = is_own or (len(word) > 2 and word.lower() == "p".join(name[0] for name, _ in wanted.unit))  # "MPG"
    is_known = re.search(rf"\b{word[:5].lower()}" + r"\b" * (len(word) < 3), known)
    return "" if (own and is_own) or is_known else f"is in {word!r}, which is no known unit"


def _is_rival(wanted: Measure, text: str, position: int) -> bool:
    """Whether another unit of the wanted kind stands at a position."""
    end, units = read_unit(text, position)
    is_word = end - position > 1 and text[position:end] != "in"
    return is_word and wanted.unit not in units and dimension(wanted.unit) in map(dimension, units)


def _in_row(wanted: Measure, quantity: Quantity, said: str) -> Quantity:
    """Read "my forty-second try" as a place in a row, for a parameter that takes no time."""
    is_open = quantity.units and not wanted.unit and not cues.TAKES_TIME.search(wanted.words)
    if not (is_open and cues.SECOND_IN_ROW.search(said, max(0, quantity.start - 7), quantity.end)):
        return quantity
    if quantity.value % 30 == 0:
        raise _Unclear("could be a time, or a place in a row")
    return quantity._replace(value=quantity.value + 2, units=())


def _suffixed(wanted: Measure, quantity: Quantity, said: str) -> Quantity:
    """Read the letters that stand on a number, where the parameter has a unit or is money."""
    number, base = quantity.number, PREFIXED.get(dimension(wanted.unit))
    suffix = None if number.weak or number.form != "digits" else cues.SUFFIX.match(said, number.end)
    letter = (quantity.letter or (suffix[0] if suffix else "")).lower()
    if base and letter in PREFIXES:
        return quantity._replace(value=quantity.value * PREFIXES[letter], units=(((base, 1),),), letter="")
    if suffix and (wanted.unit or wanted.has_cents) and quantity.end == number.end and not quantity.units:
        raise _Unclear(f"is in {suffix[0]!r}, which is no known unit")
    return quantity


def _settled(param: Param, quantity: Quantity, around: str) -> Quantity:
    """Return a quantity with one meaning for a parameter, where its words have several."""
    wanted, number, units = measure(param), quantity.number, quantity.units
    measures, said = dimension(wanted.unit), {dimension(unit) for unit in units}
    is_money = "money" in said or measures == "money" or cues.IS_MONEY.search(wanted.name)
    if quantity.from_freezing:
        point = convert_unit(Fraction(0), CELSIUS, wanted.unit)
        if point is None:
            raise _Unclear("could be in Celsius or Fahrenheit")
        return quantity._replace(value=point + quantity.value, units=(wanted.unit,))
    if quantity.letter == "G" and is_money:
        raise _Unclear("could be thousands or billions")
    if number.pieces and measures == "length" and not units and FEET_AND_INCHES.fullmatch(number.figures):
        raise _Unclear(f"could be {number.figures}, or feet and inches")
    has_two_parts = len(number.figures) > 2 and (len(number.pieces) == 2 or number.figures[1:-1] == "0")
    if has_two_parts and ((is_money and param.kind == "number") or (measures == "time" and not units)):
        raise _Unclear(f"could be {number.figures} or {number.figures[:-2]}.{number.figures[-2:]}")
    is_named = quantity.end - number.end > 1 or PERCENT in units
    is_firm = units and is_named and not (quantity.borrowed or quantity.letter or number.weak)
    if is_firm and measures not in ("", "money", *said) and not any(_may_stand(wanted, own) for own in units):
        raise _Unclear("measures something else")
    if MINUTE in units and MONTH in units and wanted.unit in (MONTH, YEAR):
        return quantity._replace(units=(MONTH,))
    if quantity.letter in ("T", "B", "b") and measures not in ("", "money", *said):
        raise _Unclear(f"is in {quantity.letter!r}, which is no known unit")
    rivals = [unit for unit in units if unit[0][0] in SETTINGS and dimension(unit) == measures]
    if len(rivals) < 2 or wanted.unit in rivals:
        return quantity
    meant = [unit for unit in rivals if SETTINGS[unit[0][0]].search(f"{wanted.words} {around}")]
    if len(meant) != 1:
        raise _Unclear("could be in " + " or ".join(unit[0][0].replace("_", " ") + "s" for unit in rivals))
    return quantity._replace(units=tuple(meant))


def _may_stand(wanted: Measure, unit: Unit) -> bool:
    """Whether a unit that does not convert is a loose way to say the wanted one: "20 degrees", "60 miles" for mph."""
    (name, power), own, measures = unit[0], wanted.unit[0][0], dimension(wanted.unit)
    is_named = (name == "percent" and wanted.is_ratio) or (name == "dollar" and cues.IS_MONEY.search(wanted.name))
    if power < 0 or is_named or measures in ("angle", "ratio"):
        return True
    if measures not in DISTINCT:
        return own.startswith(name) or name.startswith(own) or dimension(unit[:1]) == measures
    if dimension(unit[:1]) != measures:
        return (name, measures) == ("degree", "temperature") or (name.startswith(own) and wanted.is_rate)
    # "5 km a day" also gives a distance, but "10 m/s" and "5 mg/kg" are no length and no mass.
    is_routine = dimension(unit[1:]) == "time*-1" and (measures != "length" or unit[1][0] not in ("hour", "second"))
    return is_routine or wanted.is_rate


def labelled(param: Param, text: str) -> Any:
    """Return the code that the description gives to these words: 2 for "express" given "2 for express delivery"."""
    known = labels(param)
    if not known:
        return None
    key = fold(text)
    if key in known:
        return known[key]
    partial = [label for label in known if len(key) > 3 and label.startswith(key.removesuffix("s"))]
    is_whole_word = len(partial) == 1 and partial[0][len(key) : len(key) + 1] in ("", " ")
    return known[partial[0]] if is_whole_word and param.kind != "string" else None


def _parts(conversation: Conversation, span: Span, text: str) -> list[Quantity]:
    """Return a span's quantities as the whole turn gives them, so that "5" in "5%" keeps its meaning."""
    parts = touched(conversation, span)
    if len(parts) == 1 and (span.start, span.end) in parts[0].number.pieces:
        return [piece._replace(units=parts[0].units, borrowed=True) for piece in _alone(conversation, span)]
    if not parts and conversation.turns[span.turn].role == "user" and is_inside(conversation, span):
        return []
    if not parts and text.lower() in cues.BARE_UNITS:  # "a free hour"
        return find_quantities("a " + text)
    is_cut = any(part.number.core[0] < span.start or part.number.core[1] > span.end for part in parts)
    # A field of a result may end where it likes, but a person's number is read whole.
    is_one = text.lower() in ("a", "an") and not cues.NOT_ONE.match(conversation.turns[span.turn].text, span.end)
    if (is_cut and conversation.turns[span.turn].role != "user") or (not parts and (text.isdecimal() or is_one)):
        return _alone(conversation, span, " x" * text.isalpha())
    return parts


def _alone(conversation: Conversation, span: Span, noun: str = "") -> list[Quantity]:
    """Return the quantities of a span that is read without its neighbours, at their places in the turn."""
    found, at = [], span.start
    for own in find_quantities(conversation.text(span) + noun, decimal=decimal_mark(conversation, span.turn)):
        start, end, (first, last) = own.number.start, own.number.end, own.number.core
        number = own.number._replace(start=at + start, end=at + end, core=(at + first, at + last))
        found.append(own._replace(start=at + own.start, end=at + own.end, number=number))
    return found


def _measured(wanted: Measure, quantity: Quantity, is_step: bool) -> tuple[Fraction, str] | None:
    value, units = quantity.value, quantity.units
    if BASIS_POINT in units and wanted.is_ratio and wanted.unit != BASIS_POINT:
        value, units = value / 100, (PERCENT,)
    is_share = not units and quantity.number.form == "share"
    if wanted.dial and (is_share or (PERCENT in units and not quantity.borrowed)):
        share, (bottom, top) = value if is_share else value / 100, wanted.dial
        return bottom + share * (top - bottom), "unit"
    if PERCENT in units and wanted.unit != BASIS_POINT:
        is_lent = quantity.borrowed and not (wanted.is_ratio and abs(value) <= 100)
        return (value, "number") if is_lent else (value * wanted.percent / 100, "percent")
    if is_share and wanted.percent == 100 and (wanted.is_ratio or wanted.top == 100):
        return value * 100, "percent"
    if recurring := _recurring(wanted, quantity):
        return recurring, "unit"
    if quantity.letter and _is_scale(wanted, quantity):
        value, units = value * LETTERS[quantity.letter], ()
    is_scaled = value != quantity.value or quantity.number.scale > 1
    if wanted.scale > 1 and (is_scaled or abs(value) >= wanted.scale):
        return value / wanted.scale, "unit"
    for unit in (*units, *(unit[:1] for unit in units if len(unit) > 1)):
        target = wanted.unit or (DOLLAR if unit == CENT and wanted.has_cents else PLAIN_UNITS.get(unit, ()))
        if unit == target:
            break
        if target and (converted := convert_unit(value, unit, target, step=is_step)) is not None:
            return converted, "unit"
    if not units and wanted.unit == CENT and value.denominator > 1:
        return value * 100, "unit"
    return value, "number"


def _recurring(wanted: Measure, quantity: Quantity) -> Fraction | None:
    """Give "every 3 months" as 4 times a year, and "twice a day" as an interval of 12 hours."""
    if not quantity.value or not quantity.units or len(quantity.units[0]) > 1:
        return None
    ((name, power),) = quantity.units[0]
    is_count, is_interval = power == -1, dimension(wanted.unit) == "time"
    if is_count and is_interval and "interval" in wanted.words:
        return convert_unit(1 / quantity.value, ((name, 1),), wanted.unit)
    if wanted.times_per and not is_interval and (is_count or quantity.period):
        return convert_unit(quantity.value if is_count else 1 / quantity.value, wanted.times_per, ((name, 1),))
    return None


def _is_scale(wanted: Measure, quantity: Quantity) -> bool:
    """Tell the K of a 300K salary from that of a 300K gas."""
    if wanted.unit and any(dimension(unit) == dimension(wanted.unit) for unit in quantity.units):
        return dimension(wanted.unit) == "length" and quantity.letter in "kK" and quantity.value > LONGEST_RACE
    if quantity.letter == "m":
        return bool(cues.IS_LARGE.search(wanted.name))
    if quantity.letter in "bB":
        return not cues.IS_PLACE.search(wanted.name)
    if quantity.letter == "G" and quantity.value.denominator == 1:  # "5G" is a network, and "12G" a seat.
        return bool(cues.IS_LARGE.search(wanted.name))
    as_unit = cues.LETTER_IS_UNIT.get(quantity.letter.replace("k", "K"))
    return not (as_unit and as_unit.search(wanted.words))


def _summed(wanted: Measure, parts: list[Quantity]) -> tuple[Fraction, str] | None:
    """Add up "5 ft 10 in": in the parameter's unit, else in the least unit named."""
    readings = parts[-1].units  # The 4 of "7 pounds 4" is ounces or pence.
    measures = dimension(wanted.unit) or ("mass" if cues.IS_WEIGHT.search(wanted.words) else "money")
    least = next((unit for unit in readings if dimension(unit) == measures), readings[0])
    if measures in DISTINCT - {"money", dimension(least)} and wanted.unit:
        raise _Unclear(f"is no {measures}")
    target = wanted.unit if dimension(wanted.unit) == dimension(least) else least
    if not wanted.unit and (target == CENT or dimension(target) == "angle"):
        target = DOLLAR if target == CENT else (("degree", 1),)
    total = Fraction(0)
    for part in parts:
        values = (convert_unit(abs(part.value), unit, target) for unit in part.units)
        value = next((value for value in values if value is not None), None)
        if value is None:
            return None
        total += value
    return -total if parts[0].value < 0 else total, "unit"


def _typed(param: Param, value: Fraction, conversion: str, *, is_rounded: bool = False) -> Value | None:
    """Give a value its type. Only a converted measurement is rounded: 2.5 people or 1.5 whole years are no value."""
    if abs(value) > 1e300:
        return None
    is_inexact = conversion == "unit" and (value * 10**6).denominator > 1
    if param.kind != "integer" and (value.denominator > 1 or abs(value) > 2**53):  # An id must not become 77.0.
        return Value(float(f"{float(value):.6g}") if is_inexact and abs(value) < 1e5 else float(value), conversion)
    if value.denominator == 1 or (conversion == "unit" and is_rounded and abs(value) >= 0.5):
        return Value(round(value), conversion)
    return None
