"""The reader of the marked-up training sources described in data/README.md."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Schema = dict[str, Any]

PARAMETER = re.compile(
    r"(?P<path>[\w.\[\]$-]+)(?P<required>\*?) (?P<type>list\[enum\(.*?\)\]|enum\(.*?\)(?=[=:]|$)|[\w\[\]]+)"
    r"(?:=(?P<default>.*?))?(?:: (?P<description>.*)|:)?"
)
MARK = re.compile(r"<([\w$][\w.#,$-]*)(?:=([^|<>]*))?\|([^>]*)>")
CALL = re.compile(r"(.+?)(?:\*(\d+))?(\??)")
SCALARS: dict[str, Schema] = {
    "str": {"type": "string"},
    "int": {"type": "integer"},
    "num": {"type": "number"},
    "bool": {"type": "boolean"},
    "map": {"type": "object"},
    "matrix": {"type": "array", "items": {"type": "array"}},
    "any": {},
}
ROLES = {"s": "system", "u": "user", "a": "assistant", "c": "call"}


@dataclass(frozen=True)
class Mark:
    """Where a conversation gives one value."""

    path: tuple[str | int, ...]
    line: int
    start: int
    end: int
    value: Any = None
    """Set where the marked words only imply the value."""


@dataclass
class Case:
    """A conversation with the calls that its latest user message asks for."""

    lines: list[tuple[str, str]] = field(default_factory=list)
    """Role and text; the role `call` holds `NAME {arguments} -> result`."""
    calls: list[tuple[str, list[Mark]]] = field(default_factory=list)


@dataclass
class App:
    """Related tools, and cases in which only the listed ones fit."""

    name: str
    system: str = ""
    tools: dict[str, Schema] = field(default_factory=dict)
    cases: list[Case] = field(default_factory=list)


def read_apps(path: Path) -> tuple[list[App], list[str]]:
    """Return a file's apps, and a message for each block that had to be left out."""
    apps: list[App] = []
    problems = []
    for number, head, body in _blocks(path.read_text(encoding="utf-8-sig")):
        keyword, _, rest = head.partition(" ")
        try:
            if keyword == "app":
                apps.append(App(rest))
            elif not apps:
                raise ValueError("expected an 'app' line first")
            elif keyword == "system":
                apps[-1].system = rest
            elif keyword == "tool":
                tool = _tool(rest, body)
                apps[-1].tools[tool["name"]] = tool
            elif keyword == ">":
                apps[-1].cases.append(_case(apps[-1], rest, body))
            else:
                raise ValueError(f"unknown keyword {keyword!r}")
        except ValueError as error:
            problems.append(f"{path}:{number}: {error}")
    return apps, problems


def split_call(text: str) -> tuple[str, dict[str, Any], int]:
    """Return a call line's name, its arguments and where its result starts."""
    name, _, rest = text.partition(" ")
    arguments, end = json.JSONDecoder().raw_decode(rest)
    if not isinstance(arguments, dict) or not rest[end:].startswith(" -> "):
        raise ValueError("expected 'c: NAME {arguments} -> result'")
    return name, arguments, len(name) + 1 + end + len(" -> ")


def _blocks(text: str) -> Iterator[tuple[int, str, list[str]]]:
    blocks: list[tuple[int, str, list[str]]] = []
    for number, line in enumerate(text.splitlines(), 1):
        if not line.strip() or line.startswith("#"):
            continue
        if line[0].isspace() and blocks:
            blocks[-1][2].append(line.strip())
        else:
            blocks.append((number, line.strip(), []))
    yield from blocks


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


def _typed(text: str, schema: Schema) -> Any:
    if schema.get("type", "string") == "string":
        return text.strip('"')
    try:
        return json.loads(text.lower() if schema["type"] == "boolean" else text)
    except ValueError:
        return text


def _tool(head: str, body: list[str]) -> Schema:
    name, _, description = head.partition(": ")
    root: Schema = {"type": "object", "properties": {}, "required": []}
    tool: Schema = {"name": name.rstrip("!:"), "description": description, "parameters": root}
    for line in body:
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
            schema["default"] = _typed(match["default"], schema)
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


def _resolve(schema: Schema, path: tuple[str | int, ...]) -> Schema | None:
    for step in path:
        child = schema.get("items") if isinstance(step, int) else schema.get("properties", {}).get(step)
        if child is None:
            return None
        schema = child
    return schema


def _case(app: App, head: str, body: list[str]) -> Case:
    header, _, text = f"{head} ".partition(": ")
    case = Case()
    incomplete = []
    for item in header.split(",") if header != "none" else []:
        match = CALL.fullmatch(item.strip())
        if not match or match[1] not in app.tools:
            raise ValueError(f"unknown tool {item.strip()!r}")
        for _ in range(int(match[2] or 1)):
            case.calls.append((match[1], []))
            incomplete.append(bool(match[3]))
    lines = [f"u: {text.strip()}"] * bool(text.strip()) + body
    if app.system and not any(line.startswith("s: ") for line in lines):
        lines.insert(0, f"s: {app.system}")
    for line in lines:
        if line[1:3] != ": " or line[0] not in ROLES:
            raise ValueError(f"expected 's: ', 'u: ', 'a: ' or 'c: ' at {line[:30]!r}")
        plain = _unmark(app, case, line[3:])
        if line[0] == "c":
            split_call(plain)
        case.lines.append((ROLES[line[0]], plain))
    if all(role != "user" for role, _ in case.lines):
        raise ValueError("no user message")
    for (name, marks), expected in zip(case.calls, incomplete, strict=True):
        _check(app.tools[name], marks, incomplete=expected)
    return case


def _unmark(app: App, case: Case, text: str) -> str:
    """Return a line's plain text, and add its marks to the case's calls."""
    plain, position = "", 0
    for match in MARK.finditer(text):
        plain += text[position : match.start()]
        position = match.end()
        for target in match[1].split(","):
            name, *numbers = target.split("#")
            path = tuple(int(step) - 1 if step.isdigit() else step for step in name.split("."))
            owners = [
                (schema, marks)
                for number, (tool, marks) in enumerate(case.calls, 1)
                if (schema := _resolve(app.tools[tool]["parameters"], path)) is not None
                and (not numbers or str(number) in numbers)
            ]
            if len(owners) < max(len(numbers), 1):
                raise ValueError(f"no listed call has {target!r}")
            for schema, marks in owners:
                value = _value(name, schema.get("items", schema), match[2], match[3])
                marks.append(Mark(path, len(case.lines), len(plain), len(plain) + len(match[3]), value))
        plain += match[3]
    plain += text[position:]
    if re.search(r"<[\w.#,=]+\|", plain):
        raise ValueError("a mark is nested or not closed")
    return plain


def _value(name: str, schema: Schema, stated: str | None, text: str) -> Any:
    options = [True, False] if schema.get("type") == "boolean" else schema.get("enum")
    if options is None:
        if stated is None and not text:
            raise ValueError(f"{name} has neither text nor a value")
        return None if stated is None else _typed(stated, schema)
    for option in options:
        if str(option).lower() == (text if stated is None else stated).lower():
            return option
    raise ValueError(f"{name} needs '=value' with one of {options}")


def _check(tool: Schema, marks: list[Mark], *, incomplete: bool) -> None:
    paths = [mark.path for mark in marks]
    for path in paths:
        schema = _resolve(tool["parameters"], path) or {}
        if "properties" in schema.get("items", schema):
            raise ValueError(f"mark the fields of {path[0]}, not the whole")
        if paths.count(path) > 1 and schema.get("type") != "array":
            raise ValueError(f"{path[-1]} has two values in one call of {tool['name']}; number them with '#'")
    absent = [name for name in tool["parameters"]["required"] if all(path[0] != name for path in paths)]
    if absent and not incomplete:
        raise ValueError(f"{tool['name']} lacks {absent}; mark them, or write '{tool['name']}?'")
    if incomplete and not absent:
        raise ValueError(f"{tool['name']}? lacks nothing")
