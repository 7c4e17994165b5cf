"""From a judge's choices to schema-valid calls."""

import random

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import Oracle, decide, function, pairs

import elm
from elm import Judge, JudgeError, LimitError, Selector

WEATHER = function("weather", ["city"], city="string", days="integer")
TIMER = function("timer", ["minutes"], minutes="integer")
LINE = function("", ["item"], item="string", count="integer")["parameters"]
WORDS = {"type": "array", "items": {"type": "string"}}


def test_a_value_traces_to_its_span():
    decision = decide([TIMER], "timer for 2 hours", [("timer", {"minutes": 120})])
    (choice,) = decision.calls[0].choices
    assert pairs(decision.calls) == [("timer", {"minutes": 120})]
    assert choice.chosen.conversion == "unit"
    assert choice.chosen.source == elm.Source("message", 0, (10, 17), "2 hours")


def test_parallel_calls_come_in_the_order_asked():
    text = "timer for 5 minutes, then weather in Oslo and Lima for 3 days"
    weather = [("weather", {"city": city, "days": 3}) for city in ("Oslo", "Lima")]
    decision = decide([WEATHER, TIMER], text, [*weather, ("timer", {"minutes": 5})])
    assert pairs(decision.calls) == [("timer", {"minutes": 5}), *weather]


def test_parallel_can_be_turned_off():
    calls = [("weather", {"city": "Oslo"}), ("weather", {"city": "Lima"})]
    assert pairs(decide([WEATHER], "Oslo and Lima", calls, parallel=False).calls) == calls[:1]


def test_a_required_value_that_was_never_given_is_missing():
    decision = decide([WEATHER], "weather for 3 days", [("weather", {"days": 3})])
    assert (decision.outcome, decision.tool, decision.missing) == ("missing", "weather", ("city",))
    assert (decision.arguments, decision.calls) == ({"days": 3}, ())


def test_require_rules_out_a_refusal():
    assert decide([TIMER], "hello", []).outcome == "none"
    assert decide([TIMER], "hello", [], require=True).tool == "timer"


@pytest.mark.parametrize(
    ("schema", "text", "value"),
    [
        (WORDS, "add tea and jam", ["tea", "jam"]),
        ({"type": "array", "items": {"type": "integer"}}, "sum 4, 4 and 9", [4, 4, 9]),
        ({"type": "array", "items": {"enum": ["red", "blue"]}}, "blue then red", ["blue", "red"]),
        (LINE, "2 scones", {"item": "scones", "count": 2}),
        ({"type": "array", "items": LINE}, "2 scones and tea", [{"item": "scones", "count": 2}, {"item": "tea"}]),
        ({"type": "object", "additionalProperties": {"type": "string"}}, "tag it team=red", {"team": "red"}),
        ({"enum": [90, 180]}, "rotate it ninety degrees", 90),
    ],
)
def test_structures_are_composed_from_their_leaves(schema, text, value):
    calls = [("f", {"items": value})]
    assert pairs(decide([function("f", ["items"], items=schema)], text, calls).calls) == calls


def test_constants_and_strict_nulls_are_filled_without_asking():
    tool = function("f", ["kind", "note"], kind={"const": "pdf"}, note={"type": ["string", "null"]}, extra="string")
    assert pairs(decide([tool], "export", [("f", {})]).calls) == [("f", {"kind": "pdf", "note": None})]


def test_a_list_that_breaks_its_schema_is_missing_not_sent():
    tool = function("f", ["names"], names={**WORDS, "minItems": 2})
    assert decide([tool], "invite Ann", [("f", {"names": ["Ann"]})]).missing == ("names",)


def test_too_many_calls_are_refused_not_cut():
    text = " ".join(map(str, range(1, 41)))
    with pytest.raises(LimitError, match="more than 32 calls"):
        decide([TIMER], text, [("timer", {"minutes": n}) for n in range(1, 41)])


@pytest.mark.parametrize(
    ("settings", "threshold", "outcome"),
    [
        ({}, 0.6, "call"),
        ({}, 0.8, "unsure"),
        ({"destructive": True}, 0.6, "unsure"),
        ({"destructive": True}, 0, "call"),
        ({"threshold": 0.95}, 0.6, "unsure"),
        ({"threshold": 0.5}, 0.9, "call"),
    ],
)
def test_thresholds(settings, threshold, outcome):
    judge = Oracle({"5 minutes": [("timer", {"minutes": 5})]}, sure=0.9)
    decision = Selector([elm.tool(TIMER, **settings)], judge=judge, threshold=threshold).decide("5 minutes")
    assert (decision.outcome, decision.confidence) == (outcome, pytest.approx(0.9**3))
    assert pairs(decision.calls if outcome == "call" else decision.guess) == [("timer", {"minutes": 5})]
    assert not (decision.calls and decision.guess)


@pytest.mark.parametrize("answer", [[], [[1.0]], [[0.0, 0.0]], [[float("nan"), 1.0]], [[-1.0, 2.0]]])
def test_a_bad_answer_is_an_error_not_a_refusal(answer):
    class Broken(Judge):
        def answer(self, questions):
            return answer

    with pytest.raises(JudgeError):
        Selector([TIMER], judge=Broken()).decide("5 minutes")


class Dice(Judge):
    width = 2

    def __init__(self, seed):
        self.random = random.Random(seed)

    def answer(self, questions):
        return [[self.random.random() ** 4 + 1e-9 for _ in range(question.size)] for question in questions]


LEAVES = st.sampled_from(
    [
        {"type": "string", "maxLength": 6},
        {"type": "string", "format": "date"},
        {"type": "integer", "minimum": 3},
        {"type": ["number", "null"]},
        {"type": "boolean"},
        {"enum": ["a", 2]},
        {"type": "object"},
        {"anyOf": [{"type": "integer"}, {"type": "string"}]},
        {"type": "array", "prefixItems": [{"type": "number"}, {"type": "string"}], "minItems": 2},
    ]
)


def objects(children):
    fields = st.dictionaries(st.sampled_from(["items", "type", "x"]), children, min_size=1)
    return st.builds(
        lambda p, n: {"type": "object", "properties": p, "required": list(p)[:n]}, fields, st.integers(0, 3)
    )


SCHEMAS = st.recursive(
    LEAVES,
    lambda inner: objects(inner) | inner.map(lambda s: {"type": "array", "items": s, "maxItems": 3}),
    max_leaves=5,
)


@settings(max_examples=120, derandomize=True, deadline=None, database=None)
@given(objects(SCHEMAS), st.integers(0, 1000))
def test_whatever_a_judge_says_calls_are_valid_and_traceable(schema, seed):
    text = "put 'a b' at [1, 2.5] for 7 on May 3, x=4"
    decision = Selector([{"name": "f", "parameters": schema}], judge=Dice(seed), threshold=0).decide(text, require=True)
    assert decision.outcome in ("call", "missing")
    assert 0 <= decision.confidence <= 1
    for call in decision.calls:
        jsonschema.Draft202012Validator(schema).validate(call.arguments)
        for source in (choice.chosen.source for choice in call.choices):
            assert source is None or source.span is None or text[slice(*source.span)] == source.text


@pytest.mark.parametrize(("name", "symbol"), [("Ford Motor Company", "F"), ("Procter and Gamble", "PG")])
def test_a_household_name_gives_its_ticker(name, symbol):
    tool = function("quote", ["symbol"], symbol={"type": "string", "description": "The stock ticker."})
    calls = [("quote", {"symbol": symbol})]
    assert pairs(decide([tool], f"price of {name}", calls).calls) == calls


@pytest.mark.parametrize("given", [[1], [1, None, 3]])
def test_a_tuple_with_a_gap_is_missing(given):
    tool = function("f", ["point"], point={"type": "array", "prefixItems": [{"type": "integer"}] * 3})
    assert decide([tool], "at 1 and 3", [("f", {"point": {str(i): v for i, v in enumerate(given)}})]).missing == (
        "point",
    )


def test_arguments_share_nothing_with_the_schema():
    selector = Selector([function("f", ["ids"], ids={"const": [1]})], judge=Oracle({"go": [("f", {})]}))
    selector.decide("go").calls[0].arguments["ids"].append(9)
    assert selector.decide("go").calls[0].arguments == {"ids": [1]}


class Eager(elm.Judge):
    """Makes one call, and would give every parameter its first candidate."""

    width = 4

    def answer(self, questions):
        done = [isinstance(question, elm.ToolQuestion) and bool(question.calls) for question in questions]
        return [
            [0.01] * (q.size - 1) + [9] if d else [9] + [1] * (q.size - 1) for q, d in zip(questions, done, strict=True)
        ]


@pytest.mark.parametrize("wrap", [lambda schema: schema, lambda schema: {"type": "array", "items": schema}])
def test_the_members_of_a_union_are_not_mixed(wrap):
    def member(kind, name):
        properties = {"kind": {"const": kind}, name: {"enum": ["small", "large"]}}
        return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}

    tool = function("pack", ["parcel"], parcel=wrap({"oneOf": [member("box", "lid"), member("tube", "cap")]}))
    (call,) = Selector([tool], judge=Eager(), threshold=0).decide("pack it").calls
    assert call.arguments["parcel"] in ({"kind": "box", "lid": "small"}, [{"kind": "box", "lid": "small"}])


def test_members_that_only_share_a_constant_may_be_combined():
    tool = function("act", version={"const": 1})
    tool["parameters"]["anyOf"] = [{"properties": {name: {"enum": ["x", "y"]}}} for name in ("a", "b")]
    (call,) = Selector([tool], judge=Eager(), threshold=0).decide("go").calls
    assert call.arguments == {"version": 1, "a": "x", "b": "x"}


def test_an_operation_whose_members_are_objects_is_an_ordinary_enum():
    tool = function("act", ["action"], action={"enum": [{"a": 1}, {"b": 2}]})
    assert Selector([tool], threshold=0).decide("act", require=True).tools.keys() == {"act"}
