"""A span becomes the one value that its parameter's schema asks for."""

import gc
import weakref
from typing import Any

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from oracle import Oracle, exchange, function, heard, read_tools, user

from elm import Candidate, Span
from elm._tools.prose import NO_DEFAULT, default  # Nothing public shows the default of an optional parameter.
from elm._values.strings import spelling

NOW = "2026-03-06T09:30:00+00:00"
Leaf = dict[str, Any]
"""The definition of a tool with one required parameter."""


def param(name: str, kind: Any, description: str = "", **keywords: Any) -> Leaf:
    return function(
        "set", [name], **{name: {"description": description, **({"type": kind} if kind else {}), **keywords}}
    )


def num(name: str, description: str = "", **keywords: Any) -> Leaf:
    return param(name, "number", description, **keywords)


def whole(name: str, description: str = "", **keywords: Any) -> Leaf:
    return param(name, "integer", description, **keywords)


def text(name: str, description: str = "", **keywords: Any) -> Leaf:
    return param(name, "string", description, **keywords)


def proposed(leaf: Leaf, said: Any, locale: str | None = None) -> list[Candidate]:
    (tool,) = read_tools([leaf])
    found = Oracle({}).candidates(heard(said, now=NOW, locale=locale), tool, tool.slots[0])
    return [candidate for candidate in found if not candidate.problem]


def check(leaf: Leaf, marked: str, expected: Any, locale: str | None = None) -> None:
    """Compare what stands between two bars, or the whole text, with a value and its type. A number may be longer."""
    before, inside, after = marked.split("|") if "|" in marked else ("", marked, "")
    span = Span(0, len(before), len(before) + len(inside))
    found = [own for own in proposed(leaf, before + inside + after, locale) if own.span]
    values = {repr(own.value) for own in found if own.span == span}
    if not values and read_tools([leaf])[0].slots[0].is_numeric:
        values = {repr(own.value) for own in found if span.overlaps(own.span)}
    assert values == (set() if expected is None else {repr(expected)})


@pytest.mark.parametrize(
    ("leaf", "marked", "expected"),
    [
        (whole("n"), "1,200", 1200),
        (num("x"), "7", 7),
        (whole("n"), "2.5", None),
        (whole("n"), "soon", None),
        (whole("n"), "3 or |4|", 4),
        (whole("n"), "two dozen", 24),
        (whole("n"), "|five rooms| please", 5),
        (whole("n"), "add |a| cone", 1),
        (whole("n"), "a 5-star hotel", 5),
        (whole("n"), "$1.2M", 1_200_000),
        (whole("n"), "|1.5| million", 1_500_000),
        (whole("n"), "|2| and 3 million", 2_000_000),
        (whole("n"), "from |500| to 2 million", 500),
        (whole("n"), "minus 3", -3),
        (whole("n"), "3-|5| days", 5),
        (whole("n"), "3x|4|", 4),
        (whole("n"), "|120|/80", None),
        (whole("n"), "[100,|200|]", 200),
        (whole("order_id"), "ORD-4417", 4417),
        (whole("n", minimum=1, maximum=8), "9", None),
        (whole("n", multipleOf=5), "12", None),
        (whole("angle", minimum=90), "ninety degrees", 90),
        (num("mass"), "9^9^9 kg", None),
        (num("x"), "1e999", None),
        (num("x"), "€3,50", 3.5),
        (whole("n"), "100 000", 100_000),
        (whole("n"), "a few", None),
        (num("longitude"), "|70.6|° W", -70.6),
        (num("power"), "70.6 W", 70.6),
        (whole("year", "Negative before the common era."), "44 BC", -44),
        (whole("b", "Coefficient of x."), "5x^2 |- 7x| + 3", -7),
        (whole("a", "Coefficient of x squared."), "|5|x^2 - 7x + 3", 5),
        (whole("a", "Coefficient of x squared."), "solve |x^2| - 7x + 3", 1),
    ],
)
def test_numbers(leaf: Leaf, marked: str, expected: Any) -> None:
    check(leaf, marked, expected)


@pytest.mark.parametrize(("locale", "expected"), [("de-DE", 4500), ("en-US", 4.5)])
def test_decimal_marks_follow_the_locale(locale: str, expected: float) -> None:
    check(num("amount"), "4.500", expected, locale)


@pytest.mark.parametrize(
    ("leaf", "marked", "expected"),
    [
        (num("rate"), "5%", 0.05),
        (num("rate"), "at |5|%", 0.05),
        (num("rate", "In percent."), "5 percent", 5),
        (num("rate", "A percentage: 7% is 0.07."), "5%", 0.05),
        (num("rate", "Such as 7.5 for 7.5%."), "5%", 5),
        (num("rate", default=2.5), "5%", 5),
        (num("opacity", "Percentage shown.", maximum=1), "40%", 0.4),
        (num("brightness"), "40%", 40),
        (whole("level", "From 0 to 100."), "half", 50),
        (num("rate"), "|4| and 5%", 0.04),
        (num("principal"), "|5000| and 5%", 5000),
        (num("rate", "As a decimal."), "25 basis points", 0.0025),
        (whole("spread", "In basis points."), "0.5%", 50),
    ],
)
def test_percentages(leaf: Leaf, marked: str, expected: Any) -> None:
    check(leaf, marked, expected)


@pytest.mark.parametrize(
    ("leaf", "marked", "expected"),
    [
        (whole("height", "In inches."), "2 ft 6 in", 30),
        (num("cm"), "5'10\"", 177.8),
        (whole("inches"), "5 ft |10 in|", 70),
        (whole("minutes"), "an hour and a half", 90),
        (whole("minutes"), "1h30", 90),
        (num("use", "In kWh per 100 km."), "28 kWh/100 km", 28),
        (whole("minutes"), "1:30", 90),
        (whole("seconds"), "1:30", 90),
        (whole("seconds"), "1:00:30", 3630),
        (whole("minutes"), "1h30m", 90),
        (whole("minutes"), "an hour and 5 minutes", 65),
        (whole("minutes"), "three quarters of an hour", 45),
        (whole("minutes"), "|2| hours", 120),
        (whole("minutes"), "|1|, 2 and 3 hours", 60),
        (whole("duration_s"), "20m", 1200),
        (whole("length_cm"), "20m", 2000),
        (whole("years"), "18 months", None),
        (whole("days"), "2 months", 60),
        (whole("nights"), "a week", 7),
        (num("celsius"), "50F", 10),
        (num("celsius"), "|9F| warmer", 5),
        (num("change", "In degrees Celsius."), "9 °F", 5),
        (num("temp", "In Celsius."), "20 degrees", 20),
        (num("temp", "In Celsius or Fahrenheit."), "50F", 50),
        (num("temperature"), "300K", 300),
        (num("salary"), "300K", 300_000),
        (num("concentration"), "0.5M", 0.5),
        (num("distance_km"), "10k", 10),
        (whole("miles"), "120k", 120_000),
        (num("speed", "In m/s."), "72 km/h", 20),
        (num("area", "In square metres."), "2 hectares", 20_000),
        (whole("ml"), "1 1/2 litres", 1500),
        (whole("ml"), "8 oz", 237),
        (num("weight", "In the specified unit, such as in kg."), "10 lb", 10),
        (num("revenue", "In millions of dollars."), "$2 billion", 2000),
        (num("revenue", "In millions of dollars."), "40", 40),
        (whole("limit", "In euro cents."), "750 euros", 75_000),
        (num("price"), "3 dollars and 50 cents", 3.5),
        (whole("seats"), "table for |6| in Leeds", 6),
    ],
)
def test_units(leaf: Leaf, marked: str, expected: Any) -> None:
    check(leaf, marked, expected)


@pytest.mark.parametrize(
    ("leaf", "marked", "expected"),
    [
        (num("initial_velocity"), "from rest", 0),
        (num("price"), "from rest", None),
        (whole("n", "Times compounded per year."), "monthly", 12),
        (whole("n", "Times compounded per year."), "semi-annually", 2),
        (whole("n", "Times compounded per year."), "twice a year", 2),
        (whole("n", "Times compounded per year."), "every 3 months", 4),
        (whole("frequency"), "3 times a day", 3),
        (whole("interval_hours"), "twice a day", 12),
        (whole("interval_days"), "weekly", 7),
        (whole("years"), "last decade", 10),
        (whole("sides"), "hexagon", 6),
        (whole("guests"), "just me", 1),
        (whole("volume", "From 0 to 11."), "full", 11),
        (whole("limit", maximum=50), "max |5|", 5),
        (whole("weekday", "0 for Monday."), "Friday", 4),
        (whole("closing", "In 24 hour format."), "11 PM", 23),
        (whole("job", "1 for window cleaning, 2 for laundry service."), "laundry", 2),
    ],
)
def test_implied_numbers(leaf: Leaf, marked: str, expected: Any) -> None:
    check(leaf, marked, expected)


CITY_STATE = text("city", "As 'City, State', such as 'Tulsa, OK'.")
CITY_EITHER = text("city", "As 'City, State' or 'City, Country'.")


@pytest.mark.parametrize(
    ("leaf", "marked", "expected"),
    [
        (text("currency"), "Canadian dollars", "CAD"),
        (text("currency"), "€20", "EUR"),
        (text("currency", "Such as 'usd'."), "yen", "jpy"),
        (text("currency", "The full name of the currency."), "CHF", "Swiss Franc"),
        (text("to", enum=["USD", "EUR"]), "euros", "EUR"),
        (text("country", "Two-letter ISO code."), "South Korea", "KR"),
        (text("country", "Two-letter ISO code."), "Brazilian", "BR"),
        (text("country", "ISO 3166-1 alpha-3."), "the UK", "GBR"),
        (text("country", "ISO code."), "Germnay", "DE"),
        (text("country"), "the UK", "the UK"),
        (text("country", "Such as 'Chile' or 'Peru'."), "DE", "Germany"),
        (text("lang", "Such as 'en' or 'fr'."), "German", "de"),
        (text("language", "Such as 'en-US'."), "Portuguese", "pt-BR"),
        (text("language"), "German", "German"),
        (text("language", "The programming language of the code."), "Go", "Go"),
        (text("state", "Two-letter abbreviation."), "New Mexico", "NM"),
        (text("state"), "Denver", "Colorado"),
        (text("state"), "open", "open"),
        (text("timezone", "An IANA zone."), "Tokyo time", "Asia/Tokyo"),
        (text("sex", "'M' for male, 'F' for female."), "female", "F"),
        (text("colour", "A hex colour."), "Red", "#FF0000"),
        (CITY_STATE, "Saint Louis", "Saint Louis, MO"),
        (CITY_STATE, "denver", "Denver, CO"),
        (CITY_STATE, "NYC", "New York, NY"),
        (CITY_STATE, "Albany, New York", "Albany, NY"),
        (CITY_STATE, "|Portland|, Maine", "Portland, ME"),
        (CITY_STATE, "Springfield", "Springfield"),
        (CITY_STATE, "Texas", "Texas"),
        (text("city", "Such as 'Tulsa, Oklahoma'."), "Denver, CO", "Denver, Colorado"),
        (CITY_EITHER, "Lisbon", "Lisbon, Portugal"),
        (text("city", "Such as 'Lyon, FR'."), "Lisbon", "Lisbon, PT"),
        (text("location", "Any place (e.g., city, country)."), "Lisbon", "Lisbon"),
    ],
)
def test_codes_and_places(leaf: Leaf, marked: str, expected: Any) -> None:
    check(leaf, marked, expected)


@pytest.mark.parametrize(
    ("leaf", "marked", "expected"),
    [
        (text("name"), "'|O'Brien|'", "O'Brien"),
        (text("message", "Such as 'on_my_way' or 'be_late'."), "I'm  OUTSIDE", "I'm  OUTSIDE"),
        (text("topic", "Such as 'world_news' or 'sport'."), "Local Weather", "local_weather"),
        (text("topic", "Such as 'half-life' or 'spin'."), "decay mode", "decay mode"),
        (text("suit", "Such as 'hearts' or 'clubs'."), "heart", "hearts"),
        (text("plate", pattern="^[A-Z]{2}[0-9]{3}$"), "ab 123", "AB123"),
        (text("plate", pattern="^[A-Z]{2}[0-9]{3}$"), "my car", None),
        (text("to", format="email"), "Jo", None),
        (text("tags", "Comma-separated."), "red, green and blue", "red,green,blue"),
        (text("number_of_rooms"), "three", "3"),
        (text("function", "To integrate."), "f(x) = 3x^2 + 2x", "3*x**2 + 2*x"),
        (text("function", "To integrate, e.g. '2x^3'."), "3x²", "3x^2"),
        (text("function", "A lambda to plot."), "t squared", "lambda t: t**2"),
        (text("function", "To integrate."), "the usual one", "the usual one"),
    ],
)
def test_strings(leaf: Leaf, marked: str, expected: Any) -> None:
    check(leaf, marked, expected)


MATRIX = param("rows", "array", items={"type": "array", "items": {"type": "number"}})
ID = param("locker", ["integer", "string"])


@pytest.mark.parametrize(
    ("leaf", "marked", "expected"),
    [
        (MATRIX, "[[1, 2], [3, 4]]", [[1.0, 2.0], [3.0, 4.0]]),
        (MATRIX, "(1, 2) and (3, 4)", [[1.0, 2.0], [3.0, 4.0]]),
        (MATRIX, "[1, 2]", [[1.0, 2.0]]),
        (MATRIX, "some rows", None),
        (param("tags", "object"), "{team: 'red', on: true}", {"team": "red", "on": True}),
        (param("tags", "object"), "team=red and size: 3", {"team": "red", "size": 3}),
        (param("tags", "object", additionalProperties={"type": "string"}), "size=3", {"size": "3"}),
        (param("tags", "object"), "hello", None),
        (param("value", None), "42", 42),
        (param("value", None), "say '|42|'", "42"),
        (param("value", None), "[1, None]", [1, None]),
        (ID, "71", 71),
        (ID, "0071", "0071"),
        (ID, "row 7", "row 7"),
    ],
)
def test_literals_and_unions(leaf: Leaf, marked: str, expected: Any) -> None:
    check(leaf, marked, expected)


@pytest.mark.parametrize(
    ("leaf", "expected"),
    [
        (text("mode", "One of fast, slow or very slow."), ("fast", "slow", "very slow")),
        (text("diet", "The user's diet, e.g. vegan, gluten-free, etc."), ("vegan", "gluten-free")),
        (text("city", "The city, e.g. Boise, ID."), ("Boise, ID",)),
        (CITY_STATE, ("Tulsa, OK",)),
        (text("size", "Defaults to 'M'.", examples=["S", "M"]), ("M", "S")),
        (whole("job", "1 for cleaning, 2 for ironing."), (1, 2)),
        (num("step", "Such as 1 or 0.5."), (1.0, 0.5)),
        (text("size", "Such as 'S'.", enum=["S", "M"]), ()),
    ],
)
def test_listed_values(leaf: Leaf, expected: tuple[Any, ...]) -> None:
    found = proposed(leaf, "at 0.5, 1 or 2")
    assert repr(tuple(dict.fromkeys(own.value for own in found if own.rule == "example"))) == repr(expected)


def test_listed_values_are_capped() -> None:
    found = proposed(whole("n", examples=list(range(40))), ", ".join(map(str, range(40))))
    assert [own.value for own in found if own.rule == "example"] == list(range(16))


@pytest.mark.parametrize(
    ("leaf", "expected"),
    [
        (whole("n", "Default is 9.", default=3), 3),
        (param("loud", "boolean", default="false"), False),
        (param("loud", "boolean", "Defaults to true if omitted."), True),
        (num("g", "Gravity (default: 9.81)."), 9.81),
        (text("mode", "Either fast (default) or slow."), "fast"),
        (text("title", "Default is ''."), ""),
        (param("size", "array", "Default is [1, 2]."), [1, 2]),
        (text("day", "Defaults to the current day."), NO_DEFAULT),
        (text("database", "The default database to connect to."), NO_DEFAULT),
    ],
)
def test_defaults(leaf: Leaf, expected: Any) -> None:
    assert repr(default(read_tools([leaf])[0].slots[0])) == repr(expected)


def test_names_quotes_literals_addresses_amounts_and_dates_are_mentions() -> None:
    said = "Send Ana Ruiz's 3 files 'Q1 plan' and [1, 2] to a@b.io for $5 tomorrow"
    found = {own.value for own in proposed(text("name"), said) if own.rule == "mention"}
    assert found >= {"Ana Ruiz", "3", "Q1 plan", "[1, 2]", "a@b.io", "$5", "tomorrow"}


def test_results_give_their_values_without_keys_or_escapes() -> None:
    messages = [user("look"), *exchange("look", {}, '{"path": "a\\\\b \\"c\\"", "size": 4.500}'), user("again")]
    assert 'a\\b "c"' in [own.value for own in proposed(text("path"), messages, "de-DE")]
    assert {own.value for own in proposed(num("size"), messages, "de-DE")} == {4.5}


def test_numeric_spans_cover_every_way_to_give_a_number() -> None:
    said = "From rest, roll a dozen 3x4 tiles twice over 5 ft 2 in for the third time"
    found = {said[own.span.start : own.span.end] for own in proposed(num("speed"), said)}
    assert found >= {"From rest", "a dozen", "3", "4", "twice", "5 ft 2 in", "third"}


def test_analysis_does_not_keep_a_parameter_alive() -> None:
    leaf = read_tools([text("function", "To integrate, e.g. 'x^2'.")])[0].slots[0]
    assert spelling(leaf) is spelling(leaf)
    gone = weakref.ref(leaf)
    del leaf
    gc.collect()
    assert gone() is None


PIECES = "0 1 12 007 1,000 .5 1e400 1/0 ½ ² - + ^ % $ ' \" ` ( ) [ ] { } : = , / \\ a an half and point million two"
PIECES += " second hour h m k ft °F kg per every monthly x Paris, CA euros İ ſ ٣ default e.g. in for"
NOISE = st.lists(st.sampled_from([*PIECES.split(), *" " * 25]), min_size=1, max_size=14).map("".join)
LEAVES = [whole("minutes", minimum=1), num("celsius"), num("rate"), whole("n", "Times compounded per year.")]
LEAVES += [CITY_STATE, text("currency"), text("function", "To plot."), text("id", pattern="^[A-Z]+$"), MATRIX, ID]
LEAVES += [param("tags", "object"), param("value", None), text("tags", "Comma-separated.")]


def invalid(leaf: Leaf, said: str) -> list[Any]:
    (schema,) = leaf["parameters"]["properties"].values()
    return [own.value for own in proposed(leaf, said) if not Draft202012Validator(schema).is_valid(own.value)]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(NOISE.filter(str.strip))
def test_any_request_gives_only_valid_values(said: str) -> None:
    assert [value for leaf in LEAVES for value in invalid(leaf, said)] == []


@settings(max_examples=150, derandomize=True, deadline=None)
@given(NOISE, st.sampled_from(["string", "integer", "number", "object"]))
def test_any_description_offers_only_valid_values(description: str, kind: str) -> None:
    assert invalid(param("value", kind, description), "2 hours, or 0, 1, 12, 0.5 or 1,000") == []


@pytest.mark.parametrize(
    ("description", "members"),
    [
        ("Seat. Must be one of 'aisle', 'window' or 'no preference'.", ("aisle", "window", "no preference")),
        ('The pump\'s mode. [Enum]: ["ON", "OFF"]', ("ON", "OFF")),
        ("Speed of delivery. Options are: slow, next-day, rush.", ("slow", "next-day", "rush")),
        ("Type of entry (Debit/Credit).", ("Debit", "Credit")),
        ("Must be one of and, or, not.", ("and", "or", "not")),
        ("Must be one of A, B OR C.", ("A", "B", "C")),
        ("Options: v1, v2.5", ()),
        ("Recipient. Must be either email or phone.", ()),
        ("Valid values are letters, digits and underscores.", ()),
        ("Options are: small, large. Any CSS size is accepted.", ()),
        ("The repository (owner/name).", ()),
        ("Options are jazz, rock, etc.", ()),
        ("Options include jazz and rock.", ()),
        ("Options are 'jazz', 'rock' or any other genre.", ()),
        ("Valid values are a, b, c. Several may be separated by commas.", ()),
    ],
)
def test_a_description_can_close_the_set_of_values(description: str, members: tuple[str, ...]) -> None:
    assert read_tools([text("choice", description)])[0].slots[0].enum == members
