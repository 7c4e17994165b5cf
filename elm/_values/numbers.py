"""Turns a span into the number that an `integer` or `number` parameter wants."""

import re
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from elm._conversation.model import Conversation, Span, per_conversation
from elm._tools.model import Param
from elm._tools.params import per_param
from elm._tools.prose import labels
from elm._values.implied import Rule, find_implied, rules_for
from elm._values.scan import decimal_mark, quantities, touched
from elm._values.units import Measure, measure
from elm._values.value import Value
from elm.normalizers import LETTERS, Quantity, Unit, convert_unit, dimension, find_quantities, fold

MAX_LENGTH = 80
LONGEST_RACE = 50
"""A 10k is ten kilometres, but a car with 120k has done thousands."""
PERCENT: Unit = (("percent", 1),)
BASIS_POINT: Unit = (("basis_point", 1),)
# What a number is counted in where the schema names no unit.
PLAIN_UNITS: dict[Unit, Unit] = {(("ten_years", 1),): (("year", 1),), (("century", 1),): (("year", 1),)}
LETTER_IS_UNIT = {"M": re.compile(r"concentration|molar"), "K": re.compile(r"temp|kelvin"), "T": re.compile(r"magnet")}
IS_MONEY = re.compile(r"price|cost|amount|budget|revenue|income|salary|invest|principal|loan|population|sales|profit")
STEP_AFTER = re.compile(r" (?:warmer|cooler|colder|hotter|higher|lower|up|down)\b", re.I)
DIGIT_RUN = re.compile(r"\d+")
# One number to a European, whatever the locale says: "€9,99", "100 000".
CONTINENTAL = re.compile(r"-?[€£$]?(?:\d+(?:\.\d{3})*,\d{1,2}(?!\d|,)|\d{1,3}(?: \d{3})* 000(?!\d))")
# What makes a number negative from behind, and the parameters for which it does.
NEGATIVE_AFTER = [
    (re.compile(r"[^|]*\b(?:lat|lon|lng|coord)"), re.compile(r" ?(?:°|degrees)? ?(?:[SW]|(?i:south|west))\b")),
    (re.compile(r".*\bnegative\b"), re.compile(r" ?B\.?C")),
]
IS_YEAR = re.compile(r"[^|]*\byear\b")


@per_param
def _rules(param: Param) -> tuple[Rule, ...]:
    return rules_for(measure(param))


def numeric_spans(param: Param, conversation: Conversation, turn: int) -> Iterator[Span]:
    """Yield every stretch of a turn that states or implies a number."""
    text = conversation.turns[turn].text
    yield from _stated(conversation, turn)
    if conversation.turns[turn].role == "user":
        for start, end, _ in find_implied(_rules(param), measure(param), text, conversation.now):
            yield Span(turn, start, end)


@per_conversation
def _stated(conversation: Conversation, turn: int) -> tuple[Span, ...]:
    return tuple(_stated_spans(conversation, turn))


def _stated_spans(conversation: Conversation, turn: int) -> Iterator[Span]:
    text, opening = conversation.turns[turn].text, 0
    for quantity in quantities(conversation, turn):
        if quantity.continues:
            yield Span(turn, opening, quantity.end)
        else:
            opening = quantity.start
        yield Span(turn, quantity.start, quantity.end)
        start, end = quantity.number.core
        if "/" in text[start:end]:  # A blood pressure of 120/80 is two numbers.
            yield from (Span(turn, *run.span()) for run in DIGIT_RUN.finditer(text, start, end))


def convert_number(param: Param, conversation: Conversation, span: Span) -> Value | None:
    """Return the one number that a span gives, in the parameter's unit and on its scale."""
    if span.end - span.start > MAX_LENGTH:
        return None
    text, wanted = conversation.text(span), measure(param)
    parts = _parts(conversation, span, text)
    firm = [part for part in parts if not part.number.weak]
    for start, end, value in find_implied(_rules(param), wanted, text, conversation.now):
        # "11 pm" and "March 2022" are read by a rule; in "max 5 results" the stated number wins.
        if not firm or text[start:end][0].isdigit() or (IS_YEAR.match(wanted.words) is None and firm[0].value > 999):
            return _typed(param, value, "number")
    if not firm and (code := labelled(param, text)) is not None:
        return Value(code, "code")
    parts = firm or [part for part in parts if part.units or part.number.form == "digits"] or parts
    if len(parts) > 1 and IS_YEAR.match(wanted.words):
        parts = [part for part in parts if 1000 <= part.value <= 2999]
    if not parts or not all(part.continues for part in parts[1:]):
        return None
    said = conversation.turns[span.turn].text
    if any(mark.match(said, parts[0].number.end) and needs.match(wanted.words) for needs, mark in NEGATIVE_AFTER):
        return _typed(param, -abs(parts[0].value), "number")
    is_step = wanted.is_step or bool(STEP_AFTER.match(said, parts[-1].end))
    found = _measured(wanted, parts[0], is_step) if len(parts) == 1 else _summed(wanted, parts)
    return _typed(param, *found, is_rounded=dimension(wanted.unit) != "time") if found else None


def labelled(param: Param, text: str) -> Any:
    """Return the code that the description gives to these words: 2 for "ironing" given "2 for ironing service"."""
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
    if len(parts) > 1 and CONTINENTAL.match(text):
        return find_quantities(text, decimal=",")
    if not parts and text.lower() in ("minute", "hour", "day", "week", "month", "year"):  # "a free hour"
        return find_quantities("a " + text)
    is_cut = any(part.number.core[0] < span.start or part.number.core[1] > span.end for part in parts)
    if is_cut or (not parts and (text.isdecimal() or text.lower() in ("a", "an"))):
        return find_quantities(text + " x" * text.isalpha(), decimal=decimal_mark(conversation, span.turn))
    if len(parts) == 1 and text.startswith(("-", "−")) and parts[0].value > 0 and parts[0].start <= span.start + 2:
        return [parts[0]._replace(value=-parts[0].value)]
    return parts


def _measured(wanted: Measure, quantity: Quantity, is_step: bool) -> tuple[Fraction, str] | None:
    value, units = quantity.value, quantity.units
    if BASIS_POINT in units and wanted.is_ratio and wanted.unit != BASIS_POINT:
        value, units = value / 100, (PERCENT,)
    if PERCENT in units and wanted.unit != BASIS_POINT:
        is_lent = quantity.borrowed and not (wanted.is_ratio and abs(value) <= 100)
        return (value, "number") if is_lent else (value * wanted.percent / 100, "percent")
    if quantity.number.form == "share" and not units and wanted.percent == 100 and (wanted.is_ratio or wanted.top):
        return value * 100, "percent"
    if recurring := _recurring(wanted, quantity):
        return recurring, "unit"
    if quantity.letter and _is_scale(wanted, quantity):
        value, units = value * LETTERS[quantity.letter], ()
    is_scaled = value != quantity.value or quantity.number.scale > 1
    if wanted.scale > 1 and (is_scaled or abs(value) >= wanted.scale):
        return value / wanted.scale, "unit"
    # A rate such as "5 km a day" also gives a plain distance.
    for unit in (*units, *(unit[:1] for unit in units if len(unit) > 1)):
        target = wanted.unit or PLAIN_UNITS.get(unit, ())
        if unit == target:
            break
        if target and (converted := convert_unit(value, unit, target, step=is_step)) is not None:
            return converted, "unit"
    if not units and wanted.unit == (("cent", 1),) and value.denominator > 1:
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
        return bool(IS_MONEY.search(wanted.words.partition("|")[0]))
    as_unit = LETTER_IS_UNIT.get(quantity.letter.replace("k", "K"))
    return not (as_unit and as_unit.search(wanted.words))


def _summed(wanted: Measure, parts: list[Quantity]) -> tuple[Fraction, str] | None:
    """Add up "5 ft 10 in": in the parameter's unit, else in the least unit named."""
    least = parts[-1].units[0]
    target = wanted.unit if dimension(wanted.unit) == dimension(least) else least
    if target == (("cent", 1),) and not wanted.unit:
        target = (("dollar", 1),)
    total = Fraction(0)
    for part in parts:
        readings = (convert_unit(abs(part.value), unit, target) for unit in part.units)
        value = next((reading for reading in readings if reading is not None), None)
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
