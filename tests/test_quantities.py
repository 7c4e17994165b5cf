"""A quantity is read whole or not at all, in whatever way it is said."""

import random
import re
import string
from fractions import Fraction
from itertools import combinations_with_replacement

import pytest
from oracle import Oracle, function, heard, read_tools
from wordings import wordings

from elm import Judge, Selector, Span, ToolQuestion
from elm._candidates.model import Need  # Only the embedded judge points, and nothing public says where.
from elm.normalizers._number_words import LOOKALIKES, WORDS

NUMBER, INTEGER = {"type": "number"}, {"type": "integer"}


def offered(text, about="", /, **properties):
    """Return the values that code proposes for the first of some required parameters."""
    tool = function("set", properties, about, **properties)
    return next(iter(Selector([tool], judge=Oracle({})).candidates(text, "set").values()))


def table(rows):
    """Read "said = value, value" rows, divided by bars and lines."""
    cases = [case.strip().rpartition(" =") for row in rows.strip().splitlines() for case in row.split("|")]
    parsed = [(said, [float(Fraction(value)) for value in values.split(",") if value]) for said, _, values in cases]
    return pytest.mark.parametrize(("said", "values"), parsed)


@table("""
    two  hundred  and  fifty = 250 | 2 hundred and 50 = 250 | 1 hundred and ten = 110 | twentyfive = 25
    twelve hundred = 1200 | one million, two hundred thousand = 1200000 | 1 crore 20 lakh = 12000000
    2 million and a half = 2500000 | four million and three quarters = 4750000 | a dozen and a half = 18
    three quarters of a million = 750000 | a couple of hundred = 200 | 4.5 k = 4500 | 30 M = 3e7 | five k = 5000
    12 000 = 12000 | 250 500 = 250500 | 1'000 = 1000 | 12,50 = 12.5 | 1.234,56 = 1234.56
    a fifth = 1/5 | one over four = 1/4 | three twenty-fifths = 3/25 | 1  1/2 = 1.5 | 2-1/2 = 2.5 | 1 and a 1/2 = 1.5
    nought point eight = 0.8 | nine point nought five = 9.05 | negative point five = -0.5 | 3 point 5 = 3.5
    nineteen eighty eight = 1988 | four oh two = 402 | two double four = 244 | five below zero = -5
    the one hundredth = 100 | the twenty second = 22 | thirty second timer = 30
    two ten pound notes = 2, 10 | 2 500 ml bottles = 2, 500 | room 12 three times = 12, 3 | two five-star hotels = 2, 5
    between five hundred and two thousand = 500, 2000 | $2 million and 5 years = 2000000, 5 | 10000 over 5 = 10000, 5
    a few hundred = | twenty something = | 5 zillion = | two thousnd five = | two and a hlaf = | 1,00,0 = | 1O0 =
    two thousand three thousand = | 1.2.3 = | 12 00 = | a grand = 1000 | 2k5 = 2500 | 2^5 = 32
    a million million = 1e12 | three hundred thousandths = 0.3 | set it to - 5 = -5
    wait for point 5 seconds = 0.5 | mark some point 5 km off = 5 | see point 5 = 5
""")
def test_numbers(said, values):
    assert offered(said, x=NUMBER) == pytest.approx(values)


@table("""
    12 dollars 40 = 12.4 | 18 pounds 99 to Bob = 18.99 | five quid fifty = 5.5 | a dollar fifty = 1.5 | 99p = 0.99
    50 cents = 0.5 | 5 euros 05 = 5.05 | 2m dollars = 2000000 | $5 10 times = 5, 10 | nine ninety nine =
    12€50 = 12.5 | four dollars oh five = 4.05 | a fiver = 5
""")
def test_money(said, values):
    assert offered(said, amount=NUMBER) == pytest.approx(values)


@table("""
    1 and a 1/2 hours = 90 | 2 hours and a 1/2 = 150 | the hour and a half = 90 | 3/4 of an hour = 45 | 2 huors = 120
    one hour thirty = 90 | a couple of hours = 120 | 1 week, 2 days and 3 hours = 13140 | 1 day 30 minutes = 1470
    two hours and a hlaf = | one thirty = | 5 kg = | 1 hr. 30 min. = 90 | an hour and 15 = 75
""")
def test_durations(said, values):
    assert offered(said, minutes=INTEGER) == values


@table(
    "the boat's range is 5 nm = 9260 | the laser is 500 nm = 5e-7 | 5 nm = | 1m80 = 1.8 | 2 miles 300 yards = 3493.008"
)
def test_lengths(said, values):
    assert offered(said, length_m=NUMBER) == pytest.approx(values)


def test_a_part_of_a_total_is_a_share_only_where_one_is_wanted():
    assert offered("three out of five", probability=NUMBER)[0] == 0.6
    assert offered("three out of five", stars=INTEGER)[0] == 3


def test_a_year_has_365_days_in_every_unit():
    assert offered("1 year", seconds=INTEGER) == [365 * 86400]


@table("50% = 128 | half = 128 | a hundred percent = 255 | 40 = 40 | up by 10 = | 10 brighter = | up to 40 = 40")
def test_a_level_on_a_scale_of_its_own(said, values):
    assert offered(said, "Set the lamp.", brightness=INTEGER | {"minimum": 0, "maximum": 255}) == values


@table("""
    take 12 mugs out of stock = -12 | remove 3 more = -3 | 5 fewer = -5 | put 3 back in stock = 3 | reduce by -4 = -4
    add 2 and remove 3 = 2, -3 | take 4 from the shelf = -4 | cut the stock to 12 =
""")
def test_signed_changes(said, values):
    assert offered(said, change=INTEGER | {"description": "Negative to remove."}) == values


def test_a_tool_that_only_lowers_takes_the_size_of_the_change():
    assert offered("remove 3", "Remove stock.", change=INTEGER) == [3]


def test_only_a_change_takes_its_sign_from_a_verb():
    assert offered("remove change 1234", change_number=INTEGER) == [1234]
    assert offered("drop 47", latitude=NUMBER | {"description": "Negative in the south.", "minimum": -90}) == [47]


def test_the_tool_decides_between_one_number_and_several():
    assert offered("200 140 190", red=INTEGER, green=INTEGER, blue=INTEGER) == [200, 140, 190]
    assert offered("101 108 115", ticket_id=INTEGER) == [101, 108, 115]
    assert offered("1 hour 20 minutes at 180", minutes=INTEGER, celsius=INTEGER) == [80, 180]
    assert 20 in offered("1 hour 20 minutes", minutes=INTEGER, hours=INTEGER)


def test_spoken_digits_give_a_code_whole():
    found = offered("oh two one three nine", zip_code="string")
    assert [value for value in found if value.isdigit()] == ["02139"]


class Eager(Judge):
    """Makes one call, with the first candidate."""

    def answer(self, questions):
        chosen = [q.size - 1 if isinstance(q, ToolQuestion) and q.calls else 0 for q in questions]
        return [[float(i == own) for i in range(q.size)] for q, own in zip(questions, chosen, strict=True)]


@pytest.mark.parametrize("required", [["count"], []])
def test_an_unclear_number_is_asked_for_even_where_optional(required):
    decision = Selector([function("order", required, count="integer")], judge=Eager()).decide("two thousnd five")
    assert (decision.outcome, decision.reasons) == ("missing", {"count": "'two thousnd five' is not one clear number"})


UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
UNITS = [*UNITS.split(), "seventeen", "eighteen", "nineteen"]
TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
SCALES = {10**9: "billion", 10**6: "million", 1000: "thousand", 100: "hundred"}


def spell(rng, number, digits=0.0):
    """Say a whole number, with this share of its parts in digits."""
    if number < 100 and rng.random() < digits:
        return str(number)
    if number < 20:
        return UNITS[number]
    if number < 100:
        return TENS[number // 10 - 2] + (rng.choice(" -") + UNITS[number % 10] if number % 10 else "")
    scale = next(scale for scale in SCALES if number >= scale)
    count, rest = divmod(number, scale)
    joint = rng.choice([" ", " and "]) if rest < 100 else " "
    return f"{spell(rng, count, digits)} {SCALES[scale]}" + (joint + spell(rng, rest, digits) if rest else "")


def sayings(rng):
    """Yield one random value after another, each with a way to say it."""
    whole = rng.randrange(1, 10 ** rng.randint(1, 10))
    small, cents, code = rng.randint(1, 99), rng.randint(10, 99), rng.randint(100, 99999)
    yield whole, spell(rng, whole)
    yield whole, spell(rng, whole, digits=0.5)
    yield whole, spell(rng, whole).replace(" ", "  ").upper()
    yield whole, f"{whole:,}".replace(",", rng.choice(",  '_"))
    yield -whole, f"minus {spell(rng, whole)}"
    yield code, " ".join(UNITS[int(digit)] for digit in str(code)).replace("zero", rng.choice(["oh", "zero"]))
    yield small + cents / 100, f"{spell(rng, small)} point {UNITS[cents // 10]} {UNITS[cents % 10]}"
    yield small + cents / 100, f"{spell(rng, small, 0.5)} {rng.choice(['dollars', 'pounds'])} {spell(rng, cents, 0.5)}"
    yield small + 0.5, f"{spell(rng, small, 0.5)} and {rng.choice(['a half', 'a 1/2', 'one half', '½'])}"
    yield (small + 0.75) * 1e6, f"{spell(rng, small, 0.5)} million and three quarters"
    yield small * 100, f"{small / 10}{rng.choice(['k', ' k', ' thousand', ' grand'])}"
    yield small + cents / 100, f"{spell(rng, small, 0.5)} dollars and {spell(rng, cents, 0.5)} cents"
    yield whole, re.sub(r"(?<=(?:dred|sand|lion)) ", lambda _: rng.choice([" ", " uh ", ", um, "]), spell(rng, whole))
    parts = rng.choice([4, 5, 8, 10, 16, 100])
    yield small / parts, f"{spell(rng, small, 0.5)} {parts}ths"


def mistype(rng, said):
    """Drop, double, swap or change one letter of a number word, unless that makes a real word."""
    words = said.split(" ")
    at = rng.randrange(len(words))
    word, i = words[at], rng.randrange(max(1, len(words[at]) - 1))
    slips = [word[i + 1 :], word[i : i + 1] + word[i:], word[i + 1 : i + 2] + word[i : i + 1] + word[i + 2 :]]
    slip = word[:i] + rng.choice(slips + [rng.choice(string.ascii_lowercase) + word[i + 1 :]] * (len(word) > 3))
    is_slip = word in WORDS and len(word) > 2 and word != "and" and slip not in {*WORDS, *LOOKALIKES}
    return " ".join([*words[:at], slip if is_slip else word, *words[at + 1 :]])


@pytest.mark.parametrize("seed", range(20))
def test_a_value_comes_back_right_and_once_mistyped_right_or_not_at_all(seed):
    rng = random.Random(seed)
    selector = Selector([function("set", ["amount"], amount="number")], judge=Oracle({}))
    for value, said in (saying for _ in range(5) for saying in sayings(rng)):
        frame, right = rng.choice(["set it to {}", "make that {}, thanks", "{} for lunch"]), [pytest.approx(value)]
        assert selector.candidates(frame.format(said), "set")["amount",] == right, said
        for slip in (mistype(rng, said), mistype(rng, said)):
            assert selector.candidates(frame.format(slip), "set")["amount",] in (right, []), slip


def parted(rng):
    """Yield a parameter, a value, and a way to say it whose parts must not be read alone."""
    big, cents, minutes = rng.randint(2, 99), rng.randint(10, 99), rng.randint(10, 59)
    said, way = spell(rng, big, 0.5), rng.choice(["below", "above"])
    step = big if way == "above" else -big
    yield "amount", big + cents / 100, f"{said} {rng.choice(['dollars', 'euros'])} and {spell(rng, cents, 0.5)}"
    yield "amount", big + cents / 100, f"${big} and {cents}"
    yield "minutes", 60 * big + minutes, f"{said} hours and {spell(rng, minutes, 0.5)}"
    yield "minutes", 60 * big, f"{said} {rng.choice(['solid', 'uninterrupted', 'or so', 'um'])} hours"
    yield "celsius", step, f"{said} {rng.choice(['degrees ', ''])}{way} {rng.choice(['zero', 'freezing'])}"
    yield "fahrenheit", 32 + step, f"{said} degrees {way} freezing"
    letter, megabytes = rng.choice([("K", 0.001), ("M", 1), ("G", 1000), ("g", 1000), ("T", 10**6)])
    yield "size_mb", cents / 10 * megabytes, f"{cents / 10}{letter}"


@pytest.mark.parametrize("seed", range(8))
def test_a_quantity_in_parts_comes_back_whole(seed):
    for name, value, said in parted(random.Random(seed)):
        assert offered(f"make it {said}, please", **{name: NUMBER}) == [pytest.approx(value)], said


@table(
    "10 dollars and 20 to Bob = | 10 dollars and 5 for Bob = 10, 5 | $5, $10 and 20 = 5, 10, 20 | 2 hours less 5 mins ="
)
def test_a_number_that_may_or_may_not_be_a_part(said, values):
    assert offered(said, amount=NUMBER) == values


def test_a_power_gives_its_parts_to_a_tool_that_takes_two():
    assert {2, 3, 4, 5} <= set(offered("2^3 and 4^5", base=INTEGER, exponent=INTEGER))


@pytest.mark.parametrize(
    ("said", "name", "about", "values"),
    [
        ("five squared", "n", "Square a number.", [5]),
        ("2 to the power of 8", "n", "Raise to a power.", [2, 8]),
        ("5 dimes", "amount", "Count dimes.", [5]),
        ("20 laps", "minutes", "Each of the laps takes a minute.", [20]),
        ("the 1990s", "start_year", "", [1990]),
    ],
)
def test_an_unread_word_passes_where_the_tool_speaks_of_it(said, name, about, values):
    assert offered(said, about, **{name: NUMBER}) == values
    assert offered(said, **{name.removeprefix("start_"): NUMBER}) == []


def test_numbers_with_an_unread_link_are_two_for_a_tool_that_takes_two():
    assert offered("3 comma 5", a=NUMBER, b=NUMBER) == [3, 5]
    assert offered("3 comma 5", a=NUMBER) == []


def test_a_frequency_counts_anything():
    assert offered("50 cycles", frequency_hz=NUMBER) == [50]


def test_an_area_may_be_written_without_spaces():
    assert offered("100 sq.ft.", area=NUMBER | {"description": "In square metres."}) == pytest.approx([9.2903])


def pointed_at(name, said):
    """Return the value of every run of words, digits and marks that gives one."""
    (tool,) = read_tools([function("set", [name], **{name: NUMBER})])
    need, terms = Need(heard(said), tool, tool.slots[0]), re.finditer(r"\d+|[^\W\d]+|\S", said)
    spans = [Span(0, first.start(), last.end()) for first, last in combinations_with_replacement(terms, 2)]
    return {found.value for span in spans for found in need.read(span, "mention")}


def test_a_unit_alone_is_one_of_it():
    assert pointed_at("minutes", "a free hour") == {60}


@pytest.mark.parametrize("seed", range(3))
def test_no_part_of_a_quantity_gives_another_value_when_pointed_at(seed):
    rng = random.Random(seed)
    listed = [own for own in wordings("numbers") if own.sign != "!" and own.param not in ("year", "cents")]
    cases = [(own.param, own.values, own.said) for own in rng.sample(listed, 150)]
    cases += [("amount", [value], said) for value, said in sayings(rng)]
    for name, values, said in [*cases, *((name, [value], said) for name, value, said in parted(rng))]:
        right = [pytest.approx(value, rel=1e-4) for value in values]
        assert [found for found in pointed_at(name, said) if found not in right] == [], said


@table("""
    3 over 2 days = 3, 2 | 2 times a day = 2 | room 12 by the lift = 12 | what is 6 times 7 = 6, 7 | seat 12 E 6 = 12, 6
    split 100 over 3 = 100, 3 | 2 x 500 ml = 2, 500 | 3 x 10-12 reps = 3, 10, 12 | 3 positive and 15 negative = 3, 15
    buy a $20 t shirt = 20 | bench 62.5 x 10-12 = 62.5, 10, 12 | 48.85 N 2.35 E 10 km = 48.85, 2.35, 10
    mass 10 kg at 5 m/s for 3 s = 10, 5, 3 | 20 dollars twice = 20, 2 | 10 minutes once = 10, 1 | 2 hours 3 men = 2, 3
""")
def test_an_ordinary_request_keeps_its_numbers(said, values):
    assert offered(said, x=NUMBER) == values


@table("""
    12 wide = 12 | 30 exactly = 30 | 15 above ground = 15 | radius 5 centred at the origin = 5 | 15 OK = 15
    width 4 height 9 = 4, 9 | a ball at 20 m/s from 15 m = 15 | 5 km a day = 5000 | a radius of 7 units = 7
""")
def test_a_measure_keeps_a_number_before_a_word_that_is_no_unit(said, values):
    assert offered(said, length_m=NUMBER) == values


@pytest.mark.parametrize(
    ("said", "unit", "value"),
    [
        ("40 GPM", "gallons per minute", 40),
        ("9.8 m/s", "m/s^2", 9.8),
        ("60 miles", "mph", 60),
        ("5 N m", "Nm", 5),
        ("2 mg/kg", "mg, for each kg per day", 2),
    ],
)
def test_a_unit_that_is_said_loosely_passes(said, unit, value):
    assert offered(said, x=NUMBER | {"description": f"In {unit}."}) == [value]


def test_a_tool_that_takes_two_numbers_gets_both_sides_of_a_ratio_or_product():
    assert {3, 4} <= set(offered("3 over 4", a=INTEGER, b=INTEGER))
    assert offered("3 x 20 minutes", minutes=INTEGER, rounds=INTEGER) == [3, 20]
