"""The reader of the marked-up training sources described in data/README.md."""

import json
import random
import re
import string
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from elm._errors import ElmError
from elm._tools.dialects import parse_tools
from elm._tools.model import Param, Tool
from elm.training._catalog import Catalog
from elm.training._notation import Schema, read_tool, typed

Verdict = Literal["right", "unasked", "inexact"]

MARK = re.compile(r"<([\w$][\w.#,$-]*)(?:=([^|<>]*))?\|([^>]*)>")
CALL = re.compile(r"(.+?)(?:\*(\d+))?(\??)")
ROLES = {"s": "system", "u": "user", "a": "assistant", "c": "call"}
VERDICTS: dict[str, Verdict] = {"!": "unasked", "~": "inexact"}
ID_STYLES: dict[str, Callable[[random.Random], str]] = {
    "u": lambda rng: str(uuid.UUID(int=rng.getrandbits(128), version=4)),
    "h": lambda rng: f"{rng.getrandbits(96):024x}"[: rng.choice([12, 16, 24])],
    "n": lambda rng: str(rng.randrange(10**6, 10 ** rng.choice([7, 9, 12]))),
    "k": lambda rng: f"{rng.choice('CKPTW')}0" + "".join(rng.choices(string.ascii_uppercase + string.digits, k=8)),
    "b": lambda rng: "".join(rng.choices(string.ascii_letters + string.digits * 2, k=rng.choice([14, 22]))),
}
PLACEHOLDER = re.compile(rf"%([{''.join(ID_STYLES)}])\d+")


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
    verdict: Verdict = "right"
    """Unless `right`, the calls are tempting but wrong: nobody asked for them, or they would not do exactly this."""


@dataclass
class App:
    """Related tools, and cases in which only the listed ones fit."""

    name: str
    is_real: bool = False
    definitions: dict[str, Schema] = field(default_factory=dict)
    cases: list[Case] = field(default_factory=list)
    system: str = ""
    scene: list[str] = field(default_factory=list)
    """The system prompt and the scene that are in force while the app is read."""

    @cached_property
    def tools(self) -> dict[str, Tool]:
        return {tool.name: tool for tool in parse_tools(self.definitions.values())}


def read_apps(path: Path, catalog: Catalog | None = None) -> tuple[list[App], list[str]]:
    """Return a file's apps, and a message for each block that had to be left out. Real apps need the catalog."""
    apps: list[App] = []
    problems = []
    for number, head, body in blocks(path.read_text(encoding="utf-8-sig")):
        keyword, _, rest = head.partition(" ")
        try:
            if keyword in ("app", "catalog"):
                apps.append(App(rest, is_real=keyword == "catalog"))
                if catalog and keyword == "catalog":
                    apps[-1].definitions = {tool["name"]: tool for tool in catalog.apps.get(rest, ())}
            elif not apps:
                raise ValueError("expected an 'app' or 'catalog' line first")
            elif catalog or not apps[-1].is_real:
                _add(apps[-1], keyword, _with_ids(rest, apps[-1]), [_with_ids(line, apps[-1]) for line in body])
        except (ValueError, ElmError) as error:
            problems.append(f"{path}:{number}: {error}")
    return [app for app in apps if app.cases], problems


def _add(app: App, keyword: str, rest: str, body: list[str]) -> None:
    if keyword == "system":
        app.system = "\n".join([rest, *body]).strip()
    elif keyword == "tool":
        tool = read_tool(rest, body)
        app.definitions[tool["name"]] = tool
        vars(app).pop("tools", None)
    elif keyword == "scene":
        app.scene = joined_lines(body)
    elif keyword in (">", ">>"):
        app.cases.append(_case(app, rest, app.scene if keyword == ">>" else [], joined_lines(body)))
    else:
        raise ValueError(f"unknown keyword {keyword!r}")


def split_call(text: str) -> tuple[str, dict[str, Any], int]:
    """Return a call line's name, its arguments and where its result starts."""
    name, _, rest = text.partition(" ")
    arguments, end = json.JSONDecoder().raw_decode(rest)
    if not isinstance(arguments, dict) or not rest[end:].startswith(" -> "):
        raise ValueError("expected 'c: NAME {arguments} -> result'")
    return name, arguments, len(name) + 1 + end + len(" -> ")


def blocks(text: str) -> Iterator[tuple[int, str, list[str]]]:
    found: list[tuple[int, str, list[str]]] = []
    for number, line in enumerate(text.splitlines(), 1):
        if not line.strip() or line.startswith("#"):
            continue
        if line[0].isspace() and found:
            found[-1][2].append(line.removeprefix("  ").rstrip())
        else:
            found.append((number, line.strip(), []))
    yield from found


def joined_lines(body: list[str]) -> list[str]:
    """Join each line that starts with a bar to the one before it."""
    lines: list[str] = []
    for line in map(str.lstrip, body):
        if line.startswith("|") and lines:
            lines[-1] += "\n" + line[2:]
        else:
            lines.append(line)
    return lines


def _with_ids(text: str, app: App) -> str:
    return PLACEHOLDER.sub(lambda match: ID_STYLES[match[1]](random.Random(app.name + match[0])), text)


def _resolve(tool: Tool, path: tuple[str | int, ...]) -> Param | None:
    """Return the parameter at a path, whose numbers are positions in lists of objects."""
    param: Param | None = tool.root
    for step in path:
        if param is None:
            break
        if isinstance(step, int) and param.kind != "tuple":
            param = param.items if param.is_list and param.items and param.items.fields else None
        else:
            name = step if isinstance(step, str) else str(step + 1)
            param = next((part for part in param.fields if part.name == name), None)
    return param


def _case(app: App, head: str, scene: list[str], body: list[str]) -> Case:
    header, _, text = f"{head} ".partition(": ")
    case = Case(verdict=VERDICTS.get(header[:1], "right"))
    incomplete = []
    for item in header.lstrip("!~").split(",") if header != "none" else []:
        match = CALL.fullmatch(item.strip())
        if not match or match[1] not in app.tools:
            raise ValueError(f"unknown tool {item.strip()!r}")
        for _ in range(int(match[2] or 1)):
            case.calls.append((match[1], []))
            incomplete.append(bool(match[3]))
    lines = [*scene, *([f"u: {text.strip()}"] if text.strip() else []), *body]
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
                (param, marks)
                for number, (tool, marks) in enumerate(case.calls, 1)
                if (param := _resolve(app.tools[tool], path)) is not None and (not numbers or str(number) in numbers)
            ]
            if len(owners) < max(len(numbers), 1):
                raise ValueError(f"no listed call has {target!r}")
            for owner, marks in owners:
                value = _value(name, _leaf(owner), match[2], match[3])
                marks.append(Mark(path, len(case.lines), len(plain), len(plain) + len(match[3]), value))
        plain += match[3]
    plain += text[position:]
    if re.search(r"<[\w.#,=]+\|", plain):
        raise ValueError("a mark is nested or not closed")
    return plain


def _leaf(param: Param) -> Param:
    return param.items if param.is_list and param.items else param


def _value(name: str, param: Param, stated: str | None, text: str) -> Any:
    if param.fields:
        raise ValueError(f"mark the fields of {name}, not the whole")
    if not param.options:
        if stated is None and not text:
            raise ValueError(f"{name} has neither text nor a value")
        return None if stated is None else typed(stated, {"type": "string" if param.kind == "any" else param.kind})
    for option in param.options:
        if str(option).lower() == (text if stated is None else stated).lower():
            return option
    raise ValueError(f"{name} needs '=value' with one of {list(param.options[:30])}")


def _check(tool: Tool, marks: list[Mark], *, incomplete: bool) -> None:
    paths = [mark.path for mark in marks]
    for path in paths:
        if paths.count(path) > 1 and (param := _resolve(tool, path)) and param.kind != "array":
            raise ValueError(f"{path[-1]} has two values in one call of {tool.name}; number them with '#'")
    marked = {tuple(step for step in path if isinstance(step, str)) for path in paths}
    absent = [".".join(slot.path) for slot in tool.slots if slot.path not in marked and _is_needed(tool, slot, paths)]
    if absent and not incomplete:
        raise ValueError(f"{tool.name} lacks {absent}; mark them, or write '{tool.name}?'")
    if incomplete and not absent:
        raise ValueError(f"{tool.name}? lacks nothing")


def _is_needed(tool: Tool, slot: Param, paths: list[tuple[str | int, ...]]) -> bool:
    """A constant fills itself, and a tuple's positions are marked by number."""
    is_placed = slot.name.isdigit() and any(path[0] == slot.path[0] for path in paths)
    return tool.is_required(slot) and len(slot.enum) != 1 and not is_placed
