"""The short notation in which written sources define an invented tool."""

import json
import re
from typing import Any

Schema = dict[str, Any]

PARAMETER = re.compile(
    r"(?P<path>[\w.\[\]$-]+)(?P<required>\*?) (?P<type>list\[enum\(.*?\)\]|enum\(.*?\)(?=[=:]|$)|[\w\[\]]+)"
    r"(?:=(?P<default>.*?))?(?:: (?P<description>.*)|:)?"
)
SCALARS: dict[str, Schema] = {
    "str": {"type": "string"},
    "int": {"type": "integer"},
    "num": {"type": "number"},
    "bool": {"type": "boolean"},
    "map": {"type": "object"},
    "matrix": {"type": "array", "items": {"type": "array"}},
    "any": {},
}


def _type(text: str) -> Schema:
    if text in SCALARS:
        return dict(SCALARS[text])
    if text.startswith("list["):
        return {"type": "array", "items": _type(text[5:-1])}
    if not text.startswith("enum("):
        raise ValueError(f"unknown type {text!r}")
    members = [member.strip() for member in text[5:-1].split("|")]
    if all(re.fullmatch(r"0|[1-9]\d*", member) for member in members):
        return {"type": "integer", "enum": [int(member) for member in members]}
    return {"type": "string", "enum": members}


def typed(text: str, schema: Schema) -> Any:
    if schema.get("type", "string") == "string":
        return text.strip('"')
    try:
        return json.loads(text.lower() if schema["type"] == "boolean" else text)
    except ValueError:
        return text


def read_tool(head: str, body: list[str]) -> Schema:
    """Return the definition that a `tool` block spells."""
    name, _, description = head.partition(": ")
    root: Schema = {"type": "object", "properties": {}, "required": []}
    tool: Schema = {"name": name.rstrip("!:"), "description": description, "parameters": root}
    for line in map(str.strip, body):
        match = PARAMETER.fullmatch(line)
        if line.startswith("returns ") and not (match and match["description"]):
            fields = {key.strip(): {} for key in line[8:].split(",")}  # type: dict[str, Schema]
            tool["outputSchema"] = {"type": "object", "properties": fields}
            continue
        if not match:
            raise ValueError(f"not a parameter: {line!r}")
        schema = _type(match["type"])
        if match["description"]:
            schema["description"] = match["description"]
        if match["default"] is not None:
            schema["default"] = typed(match["default"], schema)
        _insert(root, match["path"].split("."), schema, required=bool(match["required"]))
    return tool


def _insert(parent: Schema, path: list[str], schema: Schema, *, required: bool) -> None:
    name = path[0].removesuffix("[]")
    if required and name not in parent["required"]:
        parent["required"].append(name)
    if len(path) == 1:
        parent["properties"][name] = schema
        return
    group: Schema = {"type": "object", "properties": {}, "required": []}
    child = parent["properties"].setdefault(name, group if name == path[0] else {"type": "array", "items": group})
    child = child.get("items", child)
    if "properties" not in child:
        raise ValueError(f"{name} has fields, so it needs no line of its own")
    _insert(child, path[1:], schema, required=required)
