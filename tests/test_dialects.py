"""Tool definitions as their authors wrote them, and ELM's own settings."""

import itertools
import re
import threading
from dataclasses import dataclass
from datetime import date
from enum import Enum
from typing import Annotated, Any, Literal

import pytest
from oracle import read_tools
from pydantic import BaseModel, Field

from elm import LimitError, SchemaError, tool

SCHEMA = {"type": "object", "properties": {"city": {"type": "string", "description": "Where"}}, "required": ["city"]}
HEAD = {"name": "weather", "description": "Get the weather."}


def weather(city: str) -> str:
    """Get the weather.

    Args:
        city: Where
    """
    return city


class Forecasts:
    async def weather(self, city: Annotated[str, Field(description="Where")]) -> None:
        """Get the weather."""


@pytest.mark.parametrize(
    "definition",
    [
        {"type": "function", "function": HEAD | {"parameters": SCHEMA, "strict": True}},
        {"type": "function", **HEAD, "parameters": SCHEMA},
        HEAD | {"input_schema": SCHEMA},
        HEAD | {"type": "custom", "input_schema": SCHEMA},
        HEAD | {"inputSchema": SCHEMA},
        HEAD | {"parameters": SCHEMA | {"type": "dict"}},
        weather,
        Forecasts().weather,
    ],
)
def test_every_dialect_gives_the_same_tool(definition: Any) -> None:
    (loaded,) = read_tools([definition])
    assert (loaded.name, loaded.description) == ("weather", "Get the weather.")
    assert [(s.name, s.kind, s.description, s.required) for s in loaded.slots] == [("city", "string", "Where", True)]


def test_the_mcp_sdks_objects() -> None:
    types = pytest.importorskip("mcp.types")
    result = {"type": "object", "properties": {"sky": {"type": "string"}}}
    given = HEAD | {"inputSchema": SCHEMA, "outputSchema": result, "annotations": {"destructiveHint": True}}
    listing = types.ListToolsResult.model_validate({"tools": [given]})
    for definitions in (listing, listing.tools, {"tools": [given]}):
        (loaded,) = read_tools(definitions)
        assert (loaded.slots[0].name, loaded.returns, loaded.destructive) == ("city", ("sky",), True)


class Colour(Enum):
    RED = "red"
    BLUE = "blue"


class Size(BaseModel):
    w: int = Field(ge=1)
    h: int


class Order(BaseModel):
    """Order a poster."""

    size: Size
    colour: Colour = Colour.RED
    due: date | None = None
    kind: Literal["pdf"]
    corner: tuple[float, float] | None = None
    tags: dict[str, str] = {}


def test_a_pydantic_model() -> None:
    (loaded,) = read_tools([Order])
    slots = {".".join(slot.path): slot for slot in loaded.slots}
    assert (loaded.name, loaded.description) == ("Order", "Order a poster.")
    assert list(slots) == ["size.w", "size.h", "colour", "due", "kind", "corner.1", "corner.2", "tags"]
    assert (slots["colour"].options, slots["colour"].schema["default"]) == (("red", "blue"), "red")
    assert (slots["due"].schema["format"], slots["kind"].options, slots["tags"].kind) == ("date", ("pdf",), "map")
    assert [problem.path for problem in loaded.problems({"size": {"w": 0, "h": 1}, "kind": "pdf"})] == ["$.size.w"]


def test_a_function_with_defaults_and_a_typed_result() -> None:
    def measure(name, *, exact: bool = False) -> Size:  # type: ignore[no-untyped-def]
        """Measure a poster.

        :param exact: Do not round
        """
        return Size(w=1, h=1)

    (loaded,) = read_tools([measure])
    expected = [("name", "any", True, ""), ("exact", "boolean", False, "Do not round")]
    assert [(slot.name, slot.kind, slot.required, slot.description) for slot in loaded.slots] == expected
    assert loaded.returns == ("w", "h")


def test_a_dataclass() -> None:
    @dataclass
    class Nap:
        """Take a nap."""

        minutes: int

    assert [(t.name, t.description, t.slots[0].kind) for t in read_tools([Nap])] == [("Nap", "Take a nap.", "integer")]


def test_settings() -> None:
    added = tool(tool(weather, aliases="forecast"), examples=["is it raining"], destructive=True, threshold=0.9)
    (loaded,) = read_tools([added])
    assert (loaded.aliases, loaded.examples) == (("forecast",), ("is it raining",))
    assert (loaded.destructive, loaded.threshold, loaded.slots[0].name) == (True, 0.9, "city")


@pytest.mark.parametrize(
    ("extra", "destructive"),
    [
        ({}, False),
        ({"annotations": {"destructiveHint": True, "readOnlyHint": True}}, False),
        ({"annotations": {"destructiveHint": True}, "x-elm": {"destructive": False}}, False),
        ({"function": HEAD | {"x-elm": {"destructive": True}}}, True),
    ],
)
def test_destructive(extra: dict[str, Any], destructive: bool) -> None:
    assert read_tools([HEAD | extra])[0].destructive is destructive


def hold(lock: threading.Event) -> None: ...


def by_position(a: int, /) -> None: ...


def undefined(a: "Nowhere") -> None: ...  # type: ignore[name-defined]  # noqa: F821


@pytest.mark.parametrize(
    ("definitions", "message"),
    [
        (HEAD, "Expected a list of tools, not dict"),
        ("weather", "Expected a list of tools, not str"),
        ([HEAD, 7], "Tool 2: expected a definition, model or function, not int"),
        ([HEAD, HEAD], "Tool 'weather' is defined 2 times"),
        ([{"type": "web_search"}], "Tool 1 has no name"),
        ([{"type": "bash_20250124", "name": "bash"}], "Tool 'bash', type: 'bash_20250124' is not a function tool"),
        ([{"type": "custom", "name": "sql"}], "Tool 'sql', type: 'custom' is not a function tool"),
        ([HEAD | {"params": SCHEMA}], "Tool 'weather', params: expected the schema under parameters"),
        ([HEAD | {"description": 5}], "Tool 'weather', description: expected text"),
        ([HEAD | {"x-elm": {"alias": []}}], "Tool 'weather', x-elm: expected an object with any of aliases"),
        ([HEAD | {"x-elm": {"threshold": 2}}], "Tool 'weather', x-elm.threshold: expected a number from 0 to 1"),
        ([HEAD | {"x-elm": {"aliases": "a"}}], "Tool 'weather', x-elm.aliases: expected a list of texts"),
        ([hold], "Tool 'hold', parameters: "),
        ([undefined], "Tool 'undefined', parameters: "),
        ([by_position], "Tool 'by_position', parameters: every parameter must be one that can be passed by name"),
    ],
)
def test_no_tool_is_dropped_silently(definitions: Any, message: str) -> None:
    with pytest.raises(SchemaError, match=re.escape(message)):
        read_tools(definitions)


def test_tool_limit() -> None:
    endless = ({"name": f"t{n}", "parameters": SCHEMA} for n in itertools.count())
    assert len(read_tools(itertools.islice(endless, 2_000))) == 2_000
    with pytest.raises(LimitError, match="the limit is 2,000"):
        read_tools(endless)


def test_parameter_limit() -> None:
    wide = {"name": "t", "parameters": {"properties": {f"p{n}": {} for n in range(1_000)}}}
    with pytest.raises(LimitError, match="too many parameters"):
        read_tools(read_tools([wide]) * 26)


@pytest.mark.parametrize(
    ("what", "schema"),
    [
        ("subschemas", {"anyOf": [True] * 1_000}),
        ("enum members", {"enum": list(range(10_000))}),
        ("characters", {"description": "a" * 100_000}),
    ],
)
def test_all_tools_together_have_a_limited_size(what: str, schema: Any) -> None:
    with pytest.raises(LimitError, match=f"too many {what} together"):
        read_tools([{"name": f"t{n}", "parameters": {"properties": {"x": schema}}} for n in range(50)])
