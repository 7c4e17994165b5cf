"""Conversions between the BFCL runner's formats and ELM's. Importing this does not import the runner.

decision = Selector(to_tools(functions), threshold=0).decide(messages, now=NOW, timezone=TIMEZONE)
calls = to_calls(decision, functions)
"""

import json
import keyword
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from elm.handlers._bfcl_source import source_text, split_prose, typed_schema

if TYPE_CHECKING:
    from elm import Decision

__all__ = ["MAX_STEPS", "NOW", "TIMEZONE", "call_string", "to_calls", "to_messages", "to_tools"]

Function = Mapping[str, Any]
Decoded = dict[str, dict[str, Any]]

NOW = "2026-03-23T12:00:00"
"""The clock of every benchmark decision: noon on the day of the runner's release."""
TIMEZONE = "UTC"
MAX_STEPS = 10
"""Decisions in one turn. The runner fails a whole entry past 20."""

LANGUAGE_NOTE = re.compile(r"(?: Note that the provided function is in (?:Python 3|Java 8 SDK|JavaScript) syntax\.)+\Z")


def to_tools(functions: Sequence[Function]) -> list[dict[str, Any]]:
    """Return ELM tools for functions as the runner hands them over: its added prose goes, real types come back."""
    return [
        {
            **function,
            "description": LANGUAGE_NOTE.sub("", function.get("description", "")),
            "parameters": {
                **function["parameters"],
                "properties": {name: typed_schema(schema) for name, schema in _properties(function).items()},
            },
        }
        for function in functions
    ]


def to_calls(decision: "Decision", functions: Sequence[Function]) -> list[Decoded]:
    """Return the runner's `[{name: {parameter: value}}]`. Every outcome but `call` is an empty list."""
    offered = {function["name"]: _properties(function) for function in functions}
    decoded = []
    for call in decision.calls:
        if call.name not in offered or not set(call.arguments) <= set(offered[call.name]):
            raise ValueError(f"{call.name}({', '.join(call.arguments)}) uses a name that was not offered")
        schemas = offered[call.name]
        decoded.append({call.name: {name: _written(value, schemas[name]) for name, value in call.arguments.items()}})
    return decoded


def to_messages(calls: Sequence[Decoded], results: Sequence[str], position: int) -> list[dict[str, Any]]:
    """Return one step's assistant message and tool messages, for a history that is `position` messages long."""
    tool_calls = [
        {
            "id": f"call_{position}_{index}",
            "type": "function",
            "function": {"name": name, "arguments": json.dumps(arguments, ensure_ascii=False)},
        }
        for index, call in enumerate(calls)
        for name, arguments in call.items()
    ]
    replies = [
        {"role": "tool", "tool_call_id": call["id"], "content": result}
        for call, result in zip(tool_calls, results, strict=True)
    ]
    return [{"role": "assistant", "content": None, "tool_calls": tool_calls}, *replies]


def call_string(call: Decoded) -> str:
    """Return a call as Python source. The runner passes it to `eval`, so it holds plain names and literals only."""
    ((name, arguments),) = call.items()
    for word in (name, *arguments):
        if not word.isidentifier() or keyword.iskeyword(word):
            raise ValueError(f"{word!r} cannot be written as a Python name")
    plain = json.loads(json.dumps(arguments, allow_nan=False))  # Leaves no object with a `repr` of its own.
    return f"{name}({', '.join(f'{key}={value!r}' for key, value in plain.items())})"


def _properties(function: Function) -> Mapping[str, Any]:
    return function["parameters"].get("properties") or {}


def _written(value: Any, schema: Mapping[str, Any]) -> Any:
    _, declared = split_prose(schema.get("description", ""))
    return source_text(value, declared) if declared else _python(value, schema)


def _python(value: Any, schema: Mapping[str, Any]) -> Any:
    """Give numbers their declared Python type: JSON Schema holds 2 and 2.0 to be the same, and the runner does not."""
    if isinstance(value, list):
        return [_python(item, schema.get("items") or {}) for item in value]
    if isinstance(value, dict):
        return {key: _python(item, (schema.get("properties") or {}).get(key, {})) for key, item in value.items()}
    if type(value) is int and schema.get("type") == "float":
        return float(value)
    if type(value) is float and schema.get("type") == "integer" and value.is_integer():
        return int(value)
    return value
