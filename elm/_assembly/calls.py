"""Builds a call's arguments from the values chosen, and checks them against the schema."""

import re
from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from elm._candidates.model import Candidate
from elm._conversation.model import Conversation, Turn
from elm._decision import Call, Choice, Option, Source
from elm._errors import MAX_CALLS, MAX_ITEMS, LimitError
from elm._judges.questions import PartialCall, Path, Pick, dotted
from elm._tools.binding import with_bound
from elm._tools.model import Param, Problem, Tool, problems

RUNNERS_UP = 4
NOT_GIVEN = "not given"
ABSENT: Any = object()


class _Gap(Exception):
    """A tuple lacks a position."""


@dataclass(frozen=True)
class Planned:
    """A call that the request asks for."""

    tool: Tool
    call: Call
    problems: Mapping[str, Mapping[str, str]]
    """For each parameter that has no valid value: what is wrong, by dotted path."""
    sketch: PartialCall

    @property
    def missing(self) -> tuple[str, ...]:
        return tuple(self.problems)

    @property
    def reasons(self) -> dict[str, str]:
        return {path: reason for own in self.problems.values() for path, reason in own.items()}

    def is_made_by(self, call: Turn) -> bool:
        return call.name == self.tool.name and dict(call.arguments) == self.call.arguments


def planned_call(sketch: PartialCall, conversation: Conversation) -> Planned:
    """Build a sketch's call, and name what it lacks."""
    tool, arguments = sketch.tool, {}
    found: dict[str, dict[str, str]] = {}
    for pick in sketch.picks:
        if pick.problem:
            found.setdefault(str(pick.path[0]), {})[dotted(pick.path)] = pick.problem
    for param in tool.root.fields:
        try:
            value = _build(param, (param.name,), sketch.values, needed=param.required)
        except _Gap:
            value = found.setdefault(param.name, {param.name: NOT_GIVEN})
        if value is not ABSENT:
            arguments[param.name] = value
        elif param.required:
            found[param.name] = {param.name: NOT_GIVEN}
    arguments = with_bound(tool, arguments) if tool.bound else arguments
    for param in tool.root.fields:
        if param.name in arguments and param.name not in found and (broken := problems(param, arguments[param.name])):
            found[param.name] = dict(_reason(param, problem) for problem in broken)
    if not found and (broken := tool.problems(arguments)):  # A rule across parameters, such as "one of these two".
        names = [param.name for param in tool.root.fields if param.name not in arguments] or list(arguments)
        names = [name for name in names if repr(name) in broken[0].expected] or names
        found = {name: {name: f"the call breaks {broken[0].expected}"} for name in names or ["arguments"]}
    found = {name: found[name] for name in (*(param.name for param in tool.root.fields), *found) if name in found}
    arguments = {name: value for name, value in arguments.items() if name not in found}
    # The end of a list is a choice too, but not one that a reader of the evidence wants.
    shown = [pick for pick in sketch.picks if pick.candidate or not (isinstance(pick.path[-1], int) and pick.path[-1])]
    choices = tuple(_choice(pick, conversation) for pick in shown)
    choices += tuple(
        Choice(path, Option(value, 1.0, Source("app"), "bound")) for path, (_, value) in tool.bound.items()
    )
    return Planned(tool, Call(tool.name, arguments, choices), found, sketch)


def sketched_call(sketch: PartialCall) -> Call:
    """Build a sketch's call to be shown, without the cost of checking it."""
    arguments = {}
    for param in sketch.tool.root.fields:
        with suppress(_Gap, LimitError):
            arguments[param.name] = _build(param, (param.name,), sketch.values, needed=param.required)
    given = {name: value for name, value in arguments.items() if value is not ABSENT}
    return Call(sketch.tool.name, with_bound(sketch.tool, given))


def _reason(param: Param, problem: Problem) -> tuple[str, str]:
    path = param.name + problem.path[1:]
    if absent := re.fullmatch(r"'(.*)' is a required property", problem.expected):
        return f"{path}.{absent[1]}", NOT_GIVEN
    if problem.expected.startswith(("anyOf", "oneOf")):
        return path, "it is none of the allowed forms"
    return path, f"{problem.got!r} breaks {problem.expected}"[:300]


def _build(param: Param, path: Path, values: Mapping[Path, Any], *, needed: bool) -> Any:
    """Return the value at a path, or ABSENT."""
    if path in values:
        return deepcopy(values[path])  # It may be the schema's own list.
    if not any(key[: len(path)] == path for key in values):
        if not needed or param.nullable or param.kind != "object":
            return None if needed and param.nullable else ABSENT
    elif param.is_list and param.items:
        positions = sorted({key[len(path)] for key in values if key[: len(path)] == path})
        if len(positions) > (limit := MAX_CALLS if param.items.fields else MAX_ITEMS):
            raise LimitError(f"The request gives {param.name} more than {limit} items")
        return [_build(param.items, (*path, position), values, needed=True) for position in positions]
    parts = {part.name: _build(part, (*path, part.name), values, needed=part.required) for part in param.fields}
    given = {name: value for name, value in parts.items() if value is not ABSENT}
    if param.kind == "tuple":
        is_whole = list(given) == list(parts)[: max(len(given), param.schema.get("minItems", len(parts)))]
        if not is_whole:
            raise _Gap
        return list(given.values())
    return given


def _choice(pick: Pick, conversation: Conversation) -> Choice:
    pooled: dict[str, tuple[Candidate | None, float]] = {}
    for candidate, probability in sorted(pick.weighed, key=lambda pair: (pair[0] is not pick.candidate, -pair[1])):
        key = repr(candidate.value) if candidate else ""
        kept, total = pooled.get(key, (candidate, 0.0))
        pooled[key] = kept, total + probability
    chosen, *others = (
        Option(c.value, min(p, 1.0), c.source(conversation), c.conversion) if c else Option(None, p)
        for c, p in pooled.values()
    )
    path = pick.path[:-1] if pick.candidate and pick.candidate.is_whole_list else pick.path
    return Choice(path, chosen, tuple(sorted(others, key=lambda option: -option.probability)[:RUNNERS_UP]))
