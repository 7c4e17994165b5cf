"""Arguments that the app fixes, so that no judge is asked for them and no message can change them."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any

from elm._errors import SchemaError
from elm._tools.model import Param, Tool, problems

Path = tuple[str, ...]


def bound(tools: Sequence[Tool], values: Mapping[str, Any] | None) -> tuple[Tool, ...]:
    """Return the tools with these values fixed. A key is a parameter's name, or its dotted path, in any tool."""
    if not isinstance(values, Mapping | None):
        raise SchemaError(f"bind: expected an object of parameter names and values, not {type(values).__name__}")
    for key, value in (values or {}).items():
        places = {tool: _places(tool.root, str(key)) for tool in tools}
        if not any(places[tool] or any(_is_called(path, str(key)) for path in tool.bound) for tool in tools):
            raise SchemaError(f"bind: no tool has a parameter {key!r}")
        tools = [_with(tool, places[tool], str(key), value) for tool in tools]
    return tuple(tools)


def with_bound(tool: Tool, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Return the arguments with the tool's fixed values, in place of whatever stood there."""
    whole = deepcopy(dict(arguments))
    for path, (_, value) in tool.bound.items():
        parent = whole
        for name in path[:-1]:
            if not isinstance(parent.get(name), dict):
                parent[name] = {}
            parent = parent[name]
        parent[path[-1]] = deepcopy(value)
    return whole


def _is_called(path: Path, key: str) -> bool:
    return key in (path[-1], ".".join(path))


def _places(parent: Param, key: str) -> list[Path]:
    """Return the parameters of this name, outside lists and optional objects: binding must not call those up."""
    found = [part.path for part in parent.fields if _is_called(part.path, key)]
    nested = (
        part
        for part in parent.fields
        if part.kind == "object" and (part.required or "." in key) and part.path not in found
    )
    return found + [path for part in nested for path in _places(part, key)]


def _with(tool: Tool, places: list[Path], key: str, value: Any) -> Tool:
    places = places + [path for path in tool.bound if _is_called(path, key)]
    for path in places:
        param = tool.bound[path][0] if path in tool.bound else _at(tool.root, path)
        for problem in problems(param, value):
            raise SchemaError(f"Tool {tool.name!r}, bind.{key}: expected {problem.expected}")
        tool = replace(tool, root=_without(tool.root, path), bound={**tool.bound, path: (param, value)})
    return tool


def _at(parent: Param, path: Path) -> Param:
    return parent if parent.path == path else _at(next(p for p in parent.fields if p.path == path[: len(p.path)]), path)


def _without(parent: Param, path: Path) -> Param:
    """An object that loses its last field goes too."""
    kept = (
        _without(part, path) if part.path == path[: len(part.path)] else part
        for part in parent.fields
        if part.path != path
    )
    fields = tuple(part for part in kept if part.fields or part.path != path[: len(part.path)])
    return replace(parent, fields=fields)
