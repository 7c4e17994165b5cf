"""Says what is wrong with arguments that a generator wrote, as plain facts with an example."""

import json
from collections.abc import Iterator
from typing import Any

from elm._tools.binding import with_bound
from elm._tools.model import Param, Problem, Tool, problems

MAX_FAULTS = 8
SHOWN_CHARACTERS = 200
FORMATS = {"date": "2025-01-31", "date-time": "2025-01-31T09:30:00Z", "time": "09:30:00", "email": "name@example.com"}
NOTHING: Any = object()


def faults(tool: Tool, arguments: Any) -> list[str]:
    """Return one line for each fault, or nothing for valid arguments."""
    if not isinstance(arguments, dict):
        return [_fact("$", "a JSON object", arguments, tool.root, ())]
    arguments, fixed = with_bound(tool, arguments), {path[0] for path in tool.bound}
    params = {param.name: param for param in tool.root.fields}
    found = []
    for name, param in params.items():
        if name in arguments:
            found += [_broken(f"$.{name}", problem, param, (name,)) for problem in problems(param, arguments[name])]
        elif param.required:
            found.append(_fact(f"$.{name}", "a value, since it is required", NOTHING, param, (name,)))
    # JSON Schema lets undeclared names through, and a function does not.
    if tool.root.schema.get("additionalProperties", False) is False and "patternProperties" not in tool.root.schema:
        known = f"only the parameters {json.dumps(list(params))}"
        found += [
            _fact(f"$.{name}", known, value, tool.root, ())
            for name, value in arguments.items()
            if name not in {*params, *fixed}
        ]
    return (found or [_broken("$", problem, tool.root, ()) for problem in tool.problems(arguments)])[:MAX_FAULTS]


def _broken(home: str, problem: Problem, param: Param, names: tuple[str, ...]) -> str:
    return _fact(home + problem.path[1:], problem.expected, problem.got, param, names)


def _fact(path: str, expected: str, got: Any, param: Param, names: tuple[str, ...]) -> str:
    shown = "nothing" if got is NOTHING else json.dumps(got, ensure_ascii=False)[:SHOWN_CHARACTERS]
    fact = f"At {path}: expected {expected}; got {shown}."
    if (example := _example(param)) is NOTHING:
        return fact
    form = json.dumps({names[0]: example} if names else example, ensure_ascii=False)
    return f"{fact} Example of the form, not of the value: {form}"


def _example(param: Param) -> Any:
    """Return a valid value, or NOTHING where only a pattern says what one looks like."""
    return next((value for value in _samples(param) if value is not NOTHING and not problems(param, value)), NOTHING)


def _samples(param: Param) -> Iterator[Any]:
    schema = param.schema
    yield from schema["examples"] if isinstance(schema.get("examples"), list) else ()
    yield from param.options
    yield from map(_example, param.alternatives)
    if param.kind in ("object", "map", "tuple"):
        parts = {part.name: _example(part) for part in param.fields if part.required or param.kind == "tuple"}
        if NOTHING not in parts.values():
            yield list(parts.values()) if param.kind == "tuple" else parts
    elif param.kind == "array":
        item = _example(param.items) if param.items else 1
        yield [] if item is NOTHING else [item] * min(max(int(schema.get("minItems", 1)), 1), MAX_FAULTS)
    elif param.kind in ("integer", "number"):
        yield from (1, *(schema[key] for key in ("multipleOf", "minimum", "maximum") if key in schema))
        yield from (schema.get("exclusiveMinimum", 0) + 1, schema.get("exclusiveMaximum", 1.5) - 1)
    else:
        yield FORMATS.get(schema.get("format", ""), "text")
    yield schema.get("default", NOTHING)
