"""Builds a call's arguments from the values chosen, and checks them against the schema."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from elm._candidates.pipeline import Candidate
from elm._conversation.model import Conversation, Turn
from elm._decision import Call, Choice, Option
from elm._errors import MAX_CALLS, MAX_ITEMS, LimitError
from elm._judges.questions import PartialCall, Path, Pick
from elm._tools.model import Param, Tool, problems

RUNNERS_UP = 4
ABSENT: Any = object()


class _Gap(Exception):
    """A tuple lacks a position."""


@dataclass(frozen=True)
class Planned:
    """A call that the request asks for."""

    tool: Tool
    call: Call
    missing: tuple[str, ...]
    """Parameters that are needed and have no valid value."""
    sketch: PartialCall

    def is_made_by(self, call: Turn) -> bool:
        return call.name == self.tool.name and dict(call.arguments) == self.call.arguments


def planned_call(sketch: PartialCall, conversation: Conversation) -> Planned:
    """Build a sketch's call, and name what it lacks."""
    values, root = sketch.values, sketch.tool.root
    arguments, missing = {}, []
    for param in root.fields:
        try:
            value = _build(param, (param.name,), values, needed=param.required)
        except _Gap:
            missing.append(param.name)
            continue
        if value is not ABSENT:
            arguments[param.name] = value
        if param.required if value is ABSENT else problems(param, value):
            missing.append(param.name)
    if not missing and sketch.tool.problems(arguments):  # A rule across parameters, such as "one of these two".
        missing = (
            [param.name for param in root.fields if param.name not in arguments] or list(arguments) or ["arguments"]
        )
    arguments = {name: value for name, value in arguments.items() if name not in missing}
    # The end of a list is a choice too, but not one that a reader of the evidence wants.
    shown = [pick for pick in sketch.picks if pick.candidate or not (isinstance(pick.path[-1], int) and pick.path[-1])]
    choices = tuple(_choice(pick, conversation) for pick in shown)
    return Planned(sketch.tool, Call(sketch.tool.name, arguments, choices), tuple(missing), sketch)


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
