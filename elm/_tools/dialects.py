"""Reads tool definitions as their authors wrote them: OpenAI, Anthropic, MCP, pydantic models and typed functions."""

import inspect
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

from elm._english.schemas import Effect, effect
from elm._errors import MAX_TOOLS, LimitError, SchemaError
from elm._tools.binding import bound
from elm._tools.model import Tool
from elm._tools.schemas import Size, parse_parameters

INPUT_KEYS = ("parameters", "input_schema", "inputSchema", "parametersJsonSchema")
OUTPUT_KEYS = ("outputSchema", "output_schema", "response")
PAUSE = re.compile(r"[.:]\s+(?=\S)")
SHORTEST_PREAMBLE = 60


def parse_tools(definitions: Iterable[Any]) -> tuple[Tool, ...]:
    """Return one tool for each definition, or raise: none is ever dropped."""
    for key in ("nextCursor", "next_cursor"):
        if definitions.get(key) if isinstance(definitions, Mapping) else getattr(definitions, key, None):
            raise SchemaError(f"This is one page of tools ({key} is set); fetch every page and give them in one list")
    if isinstance(definitions, Mapping) and "tools" in definitions:
        definitions = definitions["tools"]
    definitions = getattr(definitions, "tools", definitions)  # What an MCP client's `list_tools` returns.
    if isinstance(definitions, str | bytes | Mapping) or not isinstance(definitions, Iterable):
        raise SchemaError(f"Expected a list of tools, not {type(definitions).__name__}")
    listed = list(islice(definitions, MAX_TOOLS + 1))
    if len(listed) > MAX_TOOLS:
        raise LimitError(f"Too many tools were given; the limit is {MAX_TOOLS:,}")
    tools: list[Tool] = []
    size = Size()
    for position, definition in enumerate(listed):
        tools.append(read := _tool(definition, position, size))
        size.add("parameters", len(read.slots))
        size.add("characters", sum(map(len, (read.name, read.description, *read.aliases, *read.examples))))
    for name, count in Counter(tool.name for tool in tools).items():
        if count > 1:
            raise SchemaError(f"Tool {name!r} is defined {count} times")
    return _with_preambles(tools)


def _with_preambles(tools: list[Tool]) -> tuple[Tool, ...]:
    """Mark the long opening, such as a product's blurb, that four or more descriptions share."""
    openings = {
        tool: [tool.description[: stop.end()] for stop in PAUSE.finditer(tool.description, SHORTEST_PREAMBLE, 1000)]
        for tool in tools
    }
    counts = Counter(opening for own in openings.values() for opening in own)
    lengths = {tool: max((len(o) for o in own if counts[o] >= 4), default=0) for tool, own in openings.items()}
    return tuple(replace(tool, preamble=length) if length else tool for tool, length in lengths.items())


def tool(
    definition: Any,
    *,
    aliases: Iterable[str] = (),
    examples: Iterable[str] = (),
    destructive: bool | None = None,
    threshold: float | None = None,
    bind: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """Return a definition of any dialect with ELM's own settings added, under the key `x-elm`."""
    plain = dict(_plain(definition, 0))
    given: dict[str, Any] = {"destructive": destructive, "threshold": threshold, "bind": bind}
    for key, texts in (("aliases", aliases), ("examples", examples)):
        given[key] = [texts] if isinstance(texts, str) else list(texts)
    plain["x-elm"] = {**plain.get("x-elm", {}), **{k: v for k, v in given.items() if v is not None and v != []}}
    return plain


def _tool(definition: Any, position: int, size: Size) -> Tool:
    if isinstance(definition, Tool):
        return definition
    plain = _plain(definition, position)
    name, description = plain.get("name"), plain.get("description") or ""
    if not isinstance(name, str) or not name.strip():
        raise SchemaError(f"Tool {position + 1} has no name; only function tools can be chosen")
    if not any(key in plain for key in INPUT_KEYS):
        if plain.get("type", "function") != "function":
            raise SchemaError(f"Tool {name!r}, type: {plain['type']!r} is not a function tool")
        for key in plain:  # A misspelt key would otherwise give a tool that quietly takes no arguments.
            if plain[key] and key not in OUTPUT_KEYS and re.search("(?i)param|^arg|schema|^input|properties", str(key)):
                raise SchemaError(f"Tool {name!r}, {key}: expected the schema under {' or '.join(INPUT_KEYS[:3])}")
    if not isinstance(description, str):
        raise SchemaError(f"Tool {name!r}, description: expected text")
    schema: Any = next((plain[key] for key in INPUT_KEYS if plain.get(key)), {})
    output: Mapping[str, Any] = next((plain[key] for key in OUTPUT_KEYS if isinstance(plain.get(key), Mapping)), {})
    settings = _settings(name, plain.get("x-elm", {}))
    marked, fixed = _marked(plain, settings.pop("destructive", None)), settings.pop("bind", None)
    root = parse_parameters(schema, tool=name, description=description, size=size)
    return bound([Tool(name, description, root, _returned(output), marked, **settings)], fixed)[0]


def _marked(plain: Mapping[str, Any], destructive: bool | None) -> Effect | None:
    """Return what a definition says that its tool does. MCP takes a tool that does not only read to be destructive."""
    hints = plain["annotations"] if isinstance(plain.get("annotations"), Mapping) else {}
    plainly = effect(plain["name"], plain.get("description") or "")
    if destructive:
        return "destroys"
    if hints.get("readOnlyHint"):
        return "reads"
    is_changing = hints.get("readOnlyHint") is False
    if destructive is False:
        return "acts" if is_changing or plainly != "reads" else "reads"
    if hints.get("destructiveHint") is False:
        return "acts" if is_changing and plainly == "reads" else None
    is_mcp = bool(hints) or "inputSchema" in plain
    return "destroys" if hints.get("destructiveHint") or is_changing or (is_mcp and plainly != "reads") else None


def _returned(output: Mapping[str, Any]) -> tuple[str, ...]:
    """Return the field names of a result, or of its rows."""
    rows = output.get("items")
    fields = (rows if isinstance(rows, Mapping) else output).get("properties")
    return tuple(map(str, fields)) if isinstance(fields, Mapping) else ()


def _is_texts(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)


SETTINGS = {
    "aliases": ("a list of texts", _is_texts),
    "examples": ("a list of texts", _is_texts),
    "destructive": ("true or false", lambda value: isinstance(value, bool)),
    "threshold": ("a number from 0 to 1", lambda value: type(value) in (int, float) and 0 <= value <= 1),
    "bind": ("an object of parameter names and values", lambda value: isinstance(value, Mapping)),
}


def _settings(name: str, settings: Any) -> dict[str, Any]:
    if not isinstance(settings, Mapping) or not set(settings) <= set(SETTINGS):
        raise SchemaError(f"Tool {name!r}, x-elm: expected an object with any of {', '.join(SETTINGS)}")
    for key, value in settings.items():
        expected, fits = SETTINGS[key]
        if not fits(value):
            raise SchemaError(f"Tool {name!r}, x-elm.{key}: expected {expected}")
    return {key: tuple(value) if isinstance(value, list) else value for key, value in settings.items()}


def _plain(definition: Any, position: int) -> Mapping[str, Any]:
    """Return any definition as a mapping with `name` at its top level."""
    if isinstance(definition, Mapping):
        inner = definition.get("function")
        return {**definition, **inner} if isinstance(inner, Mapping) else definition
    if not inspect.isclass(definition) and hasattr(definition, "model_dump"):  # The MCP and OpenAI SDKs' own objects.
        return _plain(definition.model_dump(by_alias=True, exclude_none=True), position)
    if callable(definition):
        from elm._tools.callables import describe  # Keeps pydantic out of the start-up of JSON users.

        return describe(definition)
    raise SchemaError(f"Tool {position + 1}: expected a definition, model or function, not {type(definition).__name__}")
