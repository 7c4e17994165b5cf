"""Decides and scores a user's own labelled rows."""

import json
import time
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from elm import Call, Decision, ElmError, JudgeError, RequestError, Selector
from elm._rows import is_right, read_rows, same, without_defaults
from elm._tools.dialects import parse_tools
from elm._tools.model import Tool
from elm.bench._entries import Entry, Expected, Failure, Fault, OneOf, Same, Scored
from elm.bench._faults import find_faults, parameter, type_name
from elm.bench._files import BenchError, Row
from elm.bench._stages import find_stages
from elm.bench._verdicts import crash, refusal

CLOCK = ("now", "timezone", "locale")
NO_KIND = "(none)"


class _CallLabel(BaseModel):
    name: str
    arguments: dict[str, Any] | None = None


class _Labels(BaseModel):
    messages: Any
    tools: Any
    calls: list[_CallLabel] | None = None
    tool: str | None = None
    missing: list[str] | None = None
    also: dict[str, list[Any]] | None = None


def evaluate_rows(path: Path, options: Mapping[str, Any], *, exact: bool = False) -> Scored:
    """Score every row with `Selector(tools, **options)`. A row that cannot be used is a crash, and the rest go on."""
    entries = []
    for number, row in read_rows(path):
        labels = row if isinstance(row, dict) else {}
        name = f"line {number}" if labels.get("id") is None else str(labels["id"])
        entry = Entry(name, str(labels.get("kind") or NO_KIND), "", "calls", None, labels.get("messages", ()))
        try:
            if isinstance(row, RequestError):
                raise row
            entries.append(_decided(entry, row, options, exact))
        except JudgeError:
            raise  # It would fail on every row, and says nothing about this one.
        except ElmError as error:
            message = str(error) if error is row else f"{path}, line {number}: {error}"
            entries.append(replace(entry, failure=crash(message)))
    if not entries:
        raise BenchError(f"{path} has no rows")
    return Scored(f"ELM on {path.name}", tuple(entries), heading="kind")


@lru_cache(maxsize=16)
def _parsed(definitions: str) -> tuple[Tool, ...]:
    """Rows of one app share their tools, and so what a judge has worked out about them, as they would in that app."""
    return parse_tools(json.loads(definitions))


def _checked_tools(row: Row) -> dict[str, Tool]:
    try:
        labels = _Labels.model_validate(row)
    except ValidationError as error:
        first = error.errors()[0]
        raise RequestError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from error
    if labels.calls is None and not labels.missing:
        raise RequestError("the row has no label: give `calls` (empty for a refusal), or `tool` and `missing`")
    tools = {tool.name: tool for tool in _parsed(json.dumps(row["tools"]))}
    for name in [labels.tool] if labels.missing else [call.name for call in labels.calls or ()]:
        if name not in tools:
            raise RequestError(f"the label names the tool {name!r}, which the row does not offer")
    return tools


def _decided(entry: Entry, row: Row, options: Mapping[str, Any], exact: bool) -> Entry:
    tools = _checked_tools(row)
    clock: dict[str, Any] = {key: row.get(key) or None for key in CLOCK}
    selector = Selector(tools.values(), **options)
    started = time.perf_counter()
    decision = selector.decide(row["messages"], **clock)
    seconds = time.perf_counter() - started
    failure = None
    if not is_right(row, decision, exact):
        alike = partial(same, exact=exact)
        failure = _failure(row, decision, tools, alike)
        stages = find_stages(failure, lambda name: selector.candidates(row["messages"], name, **clock), alike)
        failure = replace(failure, stages=stages)
    as_if_sure = replace(decision, outcome="call", calls=decision.guess)
    return replace(
        entry,
        wants="question" if row.get("missing") else "calls" if row["calls"] else "no call",
        failure=failure,
        decisions=(decision,),
        seconds=(seconds,),
        usage=decision.usage,
        right_if_sure=decision.outcome == "unsure" and is_right(row, as_if_sure, exact),
    )


def _failure(row: Row, decision: Decision, tools: dict[str, Tool], alike: Same) -> Failure:
    found = (Call(decision.tool, decision.arguments, decision.choices),) if decision.tool else ()
    got = decision.calls or decision.guess or found
    if row.get("missing"):
        fault = _question_fault(row, decision, tools[row["tool"]])
        detail = f"{row['tool']} should be missing {', '.join(row['missing'])}"
        return Failure(fault.cause, (fault,), detail, got=got)
    if not row["calls"]:
        return Failure("false call", (Fault("false call"),), got=got)
    expected = tuple(_expected(row, index, tools) for index in range(len(row["calls"])))
    if decision.outcome != "call":
        return replace(refusal(expected, decision, tools, "", alike), got=got)
    got = tuple(replace(call, arguments=without_defaults(call.arguments, tools[call.name].root)) for call in got)
    faults = find_faults(expected, got, tools, alike) or (Fault("wrong value"),)
    main = next((fault for fault in faults if not fault.parameter), faults[0])
    return Failure(main.cause, faults, "", expected, got)


def _question_fault(row: Row, decision: Decision, tool: Tool) -> Fault:
    """Say what happened instead of asking for exactly the values that were never given."""
    if decision.outcome != "missing":
        return Fault("false refusal" if decision.outcome == "none" else "false call")
    if decision.tool != tool.name:
        return Fault("wrong function", tool.name, expected=OneOf((tool.name,)), got=decision.tool)
    name = min(set(row["missing"]) ^ set(decision.missing))
    kind, value = type_name(parameter(tool, name)), decision.arguments.get(name)
    return Fault("extra argument" if name in row["missing"] else "missing argument", tool.name, name, kind, got=value)


def _expected(row: Row, index: int, tools: dict[str, Tool]) -> Expected:
    call = row["calls"][index]
    root = tools[call["name"]].root
    arguments = {}
    for name in dict.fromkeys([*(call.get("arguments") or {}), *(param.name for param in root.fields)]):
        labelled = {key: value for key, value in (call.get("arguments") or {}).items() if key == name}
        others = [{name: other} for other in (row.get("also") or {}).get(f"{index}.{name}", ())]
        options = [without_defaults(option, root) for option in (labelled, *others)]
        if any(options):
            arguments[name] = OneOf(tuple(option[name] for option in options if option), optional=not all(options))
    return Expected(call["name"], arguments)
