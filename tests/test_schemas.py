"""JSON Schema features, and the errors for schemas that cannot be used."""

import copy
import json
import re
from typing import Any

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import Oracle, decide, function, pairs, read_tools
from pydantic import BaseModel

from elm import LimitError, Param, SchemaError, Selector, Tool

MAX_DEPTH = 16
TEXT, WHOLE, NULL = {"type": "string"}, {"type": "integer"}, {"type": "null"}
SIZE = {"type": "object", "properties": {"w": WHOLE, "h": WHOLE}, "required": ["w", "h"]}


def load(parameters: Any) -> Tool:
    return read_tools([{"name": "t", "parameters": parameters}])[0]


def only(schema: Any, **root: Any) -> Param:
    return load({"type": "object", "properties": {"x": schema}, **root}).root.fields[0]


def problems(param: Param, value: Any) -> list[Any]:
    return Tool("t", "", param).problems(value)


@pytest.mark.parametrize(
    ("schema", "kind", "good", "bad"),
    [
        (TEXT, "string", "a", 1),
        ({"type": "STRING"}, "string", "a", 1),
        ({"type": "float"}, "number", 1.5, "a"),
        ({"type": "long"}, "integer", 7, 1.5),
        ({"type": "dict"}, "map", {"a": 1}, []),
        ({"type": "HashMap"}, "map", {}, []),
        ({"type": "tuple", "items": WHOLE}, "array", [1, 2], ["a"]),
        ({"type": "object", "additionalProperties": TEXT}, "map", {"team": "red"}, {"team": 1}),
        ({"type": "array", "prefixItems": [WHOLE, TEXT]}, "tuple", [1, "a"], ["a", 1]),
        ({"type": "array", "items": [WHOLE], "additionalItems": False}, "tuple", [1], [1, 2]),
        ({"type": "array", "items": True, "enum": ["a", "b"]}, "array", ["a"], ["c"]),
        ({"type": "integer", "minimum": 1, "maximum": 5}, "integer", 5, 6),
        ({"type": "number", "minimum": 0, "exclusiveMinimum": True}, "number", 0.1, 0),
        ({"type": "string", "pattern": r"^(?<year>\d{4})$"}, "string", "2024", "24"),
        ({"allOf": [{"allOf": [WHOLE]}, {"minimum": 3}]}, "integer", 3, 2),
        ({"type": ["integer", "string"]}, "any", "0071", True),
        ({"anyOf": [{"const": "auto"}, WHOLE]}, "any", "auto", "manual"),
    ],
)
def test_kinds_and_validation(schema: dict[str, Any], kind: str, good: Any, bad: Any) -> None:
    param = only(schema)
    assert (param.kind, problems(param, good)) == (kind, [])
    assert problems(param, bad)


@pytest.mark.parametrize(
    ("schema", "kind", "options"),
    [
        ({"type": "integer", "enum": [90, 180]}, "integer", (90, 180)),
        ({"type": "integer", "enum": ["1", "2"]}, "integer", (1, 2)),
        ({"type": "string", "enum": [1, 2]}, "string", ("1", "2")),
        ({"type": "boolean", "enum": ["True", "False"]}, "boolean", (True, False)),
        ({"enum": ["a", "b", "a"]}, "string", ("a", "b")),
        ({"const": "pdf"}, "string", ("pdf",)),
        ({"anyOf": [{"const": 1}, {"const": 2}, NULL]}, "integer", (1, 2)),
        ({"type": "boolean"}, "boolean", (True, False)),
    ],
)
def test_every_option_is_valid(schema: dict[str, Any], kind: str, options: tuple[Any, ...]) -> None:
    param = only(schema)
    assert (param.kind, param.options) == (kind, options)
    assert not any(problems(param, option) for option in options)


def test_labels_of_constants_describe_the_enum() -> None:
    schema = {"description": "Size.", "oneOf": [{"const": "s", "title": "Small"}, {"const": "l", "title": "Large"}]}
    assert only(schema).description == "Size. s: Small. l: Large."


@pytest.mark.parametrize(
    "schema",
    [
        {"type": ["string", "null"]},
        {"anyOf": [TEXT, NULL]},
        {"type": "string", "nullable": True},
        {"enum": ["a", None]},
        {"type": ["string", "null"], "enum": ["a"]},
        {"type": "string", "enum": ["a"], "nullable": True},
    ],
)
def test_nullable_spellings(schema: dict[str, Any]) -> None:
    param = only(schema, required=["x"])
    assert (param.kind, param.required, param.nullable, problems(param, None)) == ("string", True, True, [])
    assert None not in param.options


def test_hints_inside_an_optional_are_lifted() -> None:
    param = only({"anyOf": [{"type": "string", "format": "date"}, NULL], "default": None, "description": "When"})
    assert (param.schema["format"], param.schema["default"], param.description) == ("date", None, "When")


@pytest.mark.parametrize("folder", ["$defs", "definitions"])
def test_references_are_inlined(folder: str) -> None:
    param = only({"$ref": f"#/{folder}/a~1b%20c", "description": "Size"}, **{folder: {"a/b c": SIZE}})
    assert (param.description, [leaf.path for leaf in param.leaves()]) == ("Size", [("x", "w"), ("x", "h")])
    assert "$ref" not in json.dumps(param.schema)


def test_a_list_of_objects_has_their_fields_as_slots() -> None:
    tool = load({"properties": {"boxes": {"type": "array", "items": SIZE}, "grid": {"items": {"items": WHOLE}}}})
    assert [slot.path for slot in tool.slots] == [("boxes", "w"), ("boxes", "h"), ("grid",)]


def test_a_union_of_objects_offers_every_field() -> None:
    card = {"properties": {"kind": {"const": "card"}, "digits": TEXT}, "required": ["kind", "digits"]}
    cash = {"properties": {"kind": {"const": "cash"}}, "required": ["kind"]}
    kind, digits = only({"oneOf": [card, cash]}).fields
    assert (kind.options, kind.required, digits.required) == (("card", "cash"), True, False)


def test_all_of_joins_objects() -> None:
    tool = load({"allOf": [SIZE, {"properties": {"d": WHOLE}}]})
    assert [(slot.name, slot.required) for slot in tool.slots] == [("w", True), ("h", True), ("d", False)]


def test_required_on_the_property_itself() -> None:
    assert [problem.path for problem in load({"properties": {"x": TEXT | {"required": True}}}).problems({})] == ["$"]


@pytest.mark.parametrize("name", ["items", "type", "properties", "required", "enum", "description", "$ref", "default"])
def test_a_parameter_named_like_a_keyword_is_ordinary(name: str) -> None:
    tool = load({"type": "object", "properties": {name: TEXT}, "required": [name]})
    assert ([slot.name for slot in tool.slots], tool.problems({name: "a"})) == ([name], [])


@pytest.mark.parametrize("parameters", [None, {}, {"type": "object"}, {"type": "object", "properties": {}}])
def test_no_parameters(parameters: Any) -> None:
    assert (load(parameters).slots, load(parameters).problems({})) == ((), [])


def test_loading_leaves_the_definition_alone() -> None:
    schema = {"type": "dict", "properties": {"x": {"type": ["string", "null"], "enum": ["a"], "required": True}}}
    before = copy.deepcopy(schema)
    load(schema)
    assert schema == before


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ({"type": "strnig"}, "x.type: unknown type 'strnig'"),
        ("string", "x: expected a schema, not str"),
        ({"not": {"$ref": "#/$defs/gone"}}, "x.not: $ref '#/$defs/gone' points at nothing"),
        ({"enum": "abc"}, "x.enum: 'abc' is not valid here"),
        ({"enum": [object()]}, "x.enum: expected JSON data"),
        ({"minimum": "1"}, "x.minimum: '1' is not valid here"),
        ({"minimum": 2, "maximum": 1}, "x.minimum: 2 is above maximum"),
        ({"multipleOf": 0}, "x.multipleOf: expected a number above 0"),
        ({"pattern": "("}, "x.pattern: not a regular expression"),
        ({"required": [1]}, "x.required: expected names as text"),
        ({"properties": {1: TEXT}}, "x.properties: expected names as text"),
    ],
)
def test_an_unusable_schema_is_reported_with_tool_and_path(schema: Any, message: str) -> None:
    with pytest.raises(SchemaError, match=re.escape(f"Tool 't', parameters.properties.{message}")):
        only(schema)


@pytest.mark.parametrize(
    ("schema", "reason"),
    [
        ({"$ref": "https://schemas.invalid/a.json"}, "points outside"),
        ({"$ref": "#/$defs/gone"}, "$ref '#/$defs/gone' points at nothing"),
        ({"$dynamicRef": "#a"}, "$dynamicRef is not supported"),
        ({"type": {"1": "RED"}}, "its type is not a name"),
        ({"type": "string", "enum": []}, "enum []"),
    ],
)
def test_a_parameter_that_no_value_fits_stops_only_the_requests_that_give_it(schema: Any, reason: str) -> None:
    tools = [function("paint", x=schema)]
    assert pairs(decide(tools, "Paint", [("paint", {})]).calls) == [("paint", {})]
    given = decide(tools, "Paint it 'red'", [("paint", {"x": "red"})])
    assert given.outcome == "missing"
    assert reason in given.reasons["x"]


def test_a_dangling_reference_for_the_whole_schema_is_reported() -> None:
    with pytest.raises(SchemaError, match="parameters: .* points at nothing"):
        load({"$ref": "#/$defs/gone"})


def test_a_recursive_model_is_filled_to_its_first_level() -> None:
    class Folder(BaseModel):
        title: str
        parent: "Folder | None" = None
        children: "list[Folder]" = []

    decision = decide([Folder], "Make the folder 'Tax'", [("Folder", {"title": "Tax"})])
    assert pairs(decision.calls) == [("Folder", {"title": "Tax"})]


@pytest.mark.parametrize(
    ("schema", "valid", "invalid"),
    [
        ({"type": "number", "multipleOf": 0.01}, 19.99, 19.995),
        ({"type": "number", "multipleOf": 0.1}, 0.3, float("inf")),
        ({"pattern": r"^\p{L}+$"}, "Zoë", "Z0e"),
        ({"pattern": r"^[\w-.]+$"}, "a-b.c", "a,b"),
        ({"pattern": r"^(?<q>a|b)[^]\k<q>\u{1F600}\cI$"}, "a\na😀\t", "a\nb😀\t"),
        ({"patternProperties": {r"^\p{Lu}": TEXT}, "additionalProperties": False}, {"É.": "a"}, {"é": "a"}),
        ({"patternProperties": {r"^\p{Lu}": TEXT, "É": {"minLength": 1}}}, {"É": "a", "e": 1}, {"É": 1}),
        ({"dependencies": {"card": ["cvc"]}}, {"card": 1, "cvc": 2}, {"card": 1}),
        ({"dependencies": {"card": {"required": ["cvc"]}}}, {"cvc": 2}, {"card": 1}),
    ],
)
def test_rules_mean_what_the_standard_says(schema: Any, valid: Any, invalid: Any) -> None:
    tool = load({"properties": {"x": schema}})
    assert (tool.problems({"x": valid}), len(tool.problems({"x": invalid}))) == ([], 1)


def test_a_broken_dependency_names_the_parameter_that_is_needed() -> None:
    pay = function("pay", card="integer", cvc="integer", note="string")
    pay["parameters"]["dependencies"] = {"card": ["cvc"]}
    assert decide([pay], "Pay with 4242", [("pay", {"card": 4242})]).missing == ("cvc",)


def test_a_pattern_that_never_ends_is_stopped() -> None:
    with pytest.raises(LimitError, match="pattern"):
        load({"properties": {"x": {"pattern": "^(a|aa)+$"}}}).problems({"x": "a" * 80 + "b"})


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("example.com/a?b=1", ["https://example.com/a?b=1"]),
        ("s3://bucket/key", ["s3://bucket/key"]),
        ("https://example.com/é%20a", ["https://example.com/%C3%A9%20a"]),
        ("docs/intro", []),
    ],
)
def test_a_uri_has_a_scheme(said: str, expected: list[str]) -> None:
    selector = Selector([function("fetch", link=TEXT | {"format": "uri"})], judge=Oracle({}))
    assert selector.candidates(f"Fetch {said}", "fetch")["link",][:1] == expected


def test_one_page_of_an_mcp_servers_tools_is_refused() -> None:
    page = {"tools": [{"name": "ping", "inputSchema": {"type": "object"}}], "nextCursor": "2"}
    for listed in (page, pytest.importorskip("mcp.types").ListToolsResult.model_validate(page)):
        with pytest.raises(SchemaError, match="one page of tools"):
            Selector(listed)
    assert len(Selector(page | {"nextCursor": None}).tools) == 1


def test_parameters_must_be_an_object_with_properties() -> None:
    with pytest.raises(SchemaError, match="expected an object schema, not string"):
        load(TEXT)
    with pytest.raises(SchemaError, match="parameters.city: parameters belong under 'properties'"):
        load({"city": TEXT})


def nested(depth: int) -> dict[str, Any]:
    schema: dict[str, Any] = TEXT
    for _ in range(depth):
        schema = {"type": "object", "properties": {"a": schema}}
    return schema


def test_depth_limit() -> None:
    assert len(load(nested(MAX_DEPTH)).slots[0].path) == MAX_DEPTH
    for depth in (MAX_DEPTH + 1, 5_000):
        with pytest.raises(LimitError, match="levels deep"):
            load(nested(depth))


def test_references_that_multiply_hit_the_size_limit() -> None:
    levels = {str(n): {"properties": dict.fromkeys("abcdefgh", {"$ref": f"#/$defs/{n + 1}"})} for n in range(12)}
    with pytest.raises(LimitError, match="subschemas"):
        only({"$ref": "#/$defs/0"}, **{"$defs": levels | {"12": TEXT}})


def test_a_large_enum_loads() -> None:
    assert len(only({"enum": [f"sku-{n}" for n in range(50_000)]}).options) == 50_000


KEYS = "type properties items prefixItems anyOf oneOf allOf enum const required additionalProperties $ref nullable a"
LEAVES = st.sampled_from([None, True, False, 0, "a", "object", "array", "null", "string", "#/properties/x/items"])
KEY = st.sampled_from([*KEYS.split(), "description", "dependentRequired", "minimum", "exclusiveMinimum"])
JUNK = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEY, inner, max_size=3))


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.dictionaries(KEY, JUNK, max_size=2), JUNK)
def test_any_schema_either_validates_or_is_reported(schema: dict[str, Any], value: Any) -> None:
    try:
        tool = load({"properties": {"x": schema}})
    except SchemaError as error:
        assert str(error).startswith("Tool 't', parameters.properties.x")
    else:
        assert all(slot.path[0] == "x" for slot in tool.slots)
        assert all(problem.path.startswith("$.x") for problem in tool.problems({"x": value}))
