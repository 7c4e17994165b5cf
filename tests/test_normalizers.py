"""Text becomes typed values with spans."""

import json
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from elm import normalizers
from elm.normalizers._units import DIMENSIONS, NOT_IN_PINT  # No public name lists every unit.

quick = settings(max_examples=100, derandomize=True, deadline=None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1,234.5 and .5 and 12,34,567", ["1234.5", "0.5", "1234567"]),
        ("2,3,4", ["2", "3", "4"]),
        ("for 1,5 and 10", ["1", "5", "10"]),
        ("6.02e23, 3 x 10^-2, 10^6, 2×10³", ["6.02e23", "0.03", "1e6", "2000"]),
        ("3/4, 1 1/2, 2½", ["3/4", "3/2", "5/2"]),
        ("5/6/2020", ["5", "6", "2020"]),
        ("-3, 3-5, 10 - 7, 10 minus 2, negative four", ["-3", "3", "5", "10", "7", "10", "2", "-4"]),
        ("two thousand and forty-one", ["2041"]),
        ("one hundred and two hundred", ["100", "200"]),
        ("one two", ["12"]),
        ("two point five million", ["2500000"]),
        ("half a million, two and a half, two thirds", ["500000", "5/2", "2/3"]),
        ("twenty-first, 3rd", ["21", "3"]),
        ("9" * 5000, []),
    ],
)
def test_numbers(text: str, expected: list[str]) -> None:
    assert [number.value for number in normalizers.find_numbers(text)] == list(map(Fraction, expected))


@quick
@given(st.integers(-(10**15), 10**15), st.integers(0, 99))
def test_grouped_digits_read_back_under_either_decimal_mark(whole: int, cents: int) -> None:
    english = f"{whole:,}.{cents:02}"
    for text, mark in ((english, "."), (english.translate(str.maketrans(",.", ".,")), ",")):
        (number,) = normalizers.find_numbers(f"pay {text} now", decimal=mark)
        assert number.value == Fraction(english.replace(",", ""))


def test_every_unit_converts_to_its_kind_and_back() -> None:
    first: dict[str, normalizers.Unit] = {}
    for name in (name for name in DIMENSIONS if name not in NOT_IN_PINT):
        unit = ((name, 1),)
        base = first.setdefault(normalizers.dimension(unit), unit)
        there = normalizers.convert_unit(Fraction(7), unit, base)
        assert there is not None, name
        assert normalizers.convert_unit(there, base, unit) == pytest.approx(7)


def test_units_of_different_kinds_do_not_convert() -> None:
    assert normalizers.convert_unit(Fraction(1), (("meter", 1),), (("second", 1),)) is None


@pytest.mark.parametrize(
    ("find", "text", "expected"),
    [
        (normalizers.find_quotes, "I'm Jo's pal, say 'it's late' and “bye”", ["it's late", "bye"]),
        (normalizers.find_quotes, "the dogs' bowls and the cats' toys", []),
        (normalizers.find_quotes, "run ```sh\nls -l\n``` now", ["ls -l"]),
        (normalizers.find_brackets, "(see below) [[1], [2]] and A(3,4)", ["[[1], [2]]", "[1]", "[2]", "(3,4)"]),
        (normalizers.find_brackets, "{'a': ']'} [", ["{'a': ']'}"]),
        (
            normalizers.find_identifiers,
            "See https://a.io/x?y=1, ~/a.txt or userId.",
            ["https://a.io/x?y=1", "~/a.txt", "userId"],
        ),
        (normalizers.find_names, "Find Bank of Peru in Waco, TX", ["Bank of Peru", "Waco", "TX", "Waco, TX"]),
        (normalizers.find_scalars, "{'a': [1, 'x'], \"b\": true}", ["1", "x", "true"]),
    ],
)
def test_scans(find: Callable[[str], Iterable[tuple[int, int]]], text: str, expected: list[str]) -> None:
    assert [text[start:end] for start, end in find(text)] == expected


def test_only_quotes_around_the_whole_are_taken_off() -> None:
    assert normalizers.unquote("'O'Brien'") == "O'Brien"
    assert normalizers.unquote('"a" and "b"') == '"a" and "b"'


SCALARS = st.none() | st.booleans() | st.integers(-(10**20), 10**20) | st.floats(-1e9, 1e9)
WORDS = st.text(st.sampled_from("ab1 ,:[]{}'\"\\\né"), max_size=8)
LITERALS = st.recursive(
    SCALARS | WORDS, lambda part: st.lists(part, max_size=3) | st.dictionaries(WORDS, part, max_size=3)
)


@quick
@given(LITERALS)
def test_json_and_python_spellings_read_back(value: Any) -> None:
    assert normalizers.parse_literal(json.dumps([value])) == [value]
    assert normalizers.parse_literal(repr([value])) == [value]


@pytest.mark.parametrize("text", ["[1, 2", "[" * 5000 + "]" * 5000, "{a: }", "[1] tail", "[f(x)", "__import__('os')"])
def test_broken_literals_are_none(text: str) -> None:
    assert normalizers.parse_literal(text) is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a=1 b=two", {"a": 1, "b": "two"}),
        ("a limit of '50' and owner set to Jo", {"limit": "50", "owner": "Jo"}),
        ("the key 'mode' with value 'fast'", {"mode": "fast"}),
        ("maths 90, art 75", {"maths": 90, "art": 75}),
        ("Mo salad, Pia drinks", {"Mo": "salad", "Pia": "drinks"}),
    ],
)
def test_pairs_in_prose(text: str, expected: dict[str, Any]) -> None:
    assert normalizers.parse_pairs(text) == expected
