"""Decides and scores a user's own labelled rows."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from elm import DEFAULT_THRESHOLD, Decision, ElmError, JudgeError, LimitError, RequestError, Selector
from elm._rows import (
    CLOCK,
    are_wanted,
    is_right,
    once_per_app,
    read_rows,
    request_options,
    same,
    ways,
    without_defaults,
)
from elm._tools.model import Tool
from elm.bench._entries import Ask, Cause, Entry, Expected, Failure, Fault, OneOf, Same, Scored
from elm.bench._faults import find_faults, parameter, right_rank, type_name
from elm.bench._files import BenchError, Row, some
from elm.bench._stages import find_stages
from elm.bench._verdicts import NO_CALL, crash, refusal, unmade

NO_KIND = "(none)"
NOT_ASKED: dict[str, Cause] = {
    "call": "false call",
    "missing": "wrong question",
    "none": "false refusal",
    "unsure": "unsure",
}
"""The cause, by outcome, where a question was wanted."""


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
    may_omit: list[str] | None = None
    reads: list[str] | None = None
    parallel: bool | None = None


def evaluate_rows(path: Path, options: Mapping[str, Any], *, exact: bool = False) -> Scored:
    """Score every row with `Selector(tools, **options)`. A row that cannot be used is left out, and the rest go on."""
    selector_for = once_per_app(partial(Selector, **options))
    entries, unusable, warnings = [], [], []
    for number, row in read_rows(path):
        if isinstance(row, RequestError):
            unusable.append(str(row))
            continue
        place = f"{path}, line {number}"
        try:
            labels = _labels(row)
            selector = selector_for(labels.tools)
            tools = _offered(selector, labels)
            entries.append(_decided(_entry(row, number), row, tools, selector, exact))
            warnings += [f"{place}: {doubt}" for doubt in _doubts(row, tools)]
        except JudgeError:
            raise  # It would fail on every row, and says nothing about this one.
        except ElmError as error:
            unusable.append(f"{place}: {error}")
    if not (entries or unusable):
        raise BenchError(f"{path} has no rows")
    threshold = options.get("threshold")
    return Scored(
        f"ELM on {path.name}",
        tuple(entries),
        warnings=tuple(warnings),
        heading="kind",
        threshold=DEFAULT_THRESHOLD if threshold is None else threshold,
        knows_harm=True,
        unusable=tuple(unusable),
    )


def missed_gates(run: Scored, accuracy: float | None, wrong: int | None, harmful: int | None) -> Iterator[str]:
    """Yield a sentence for each limit that a run does not keep."""
    right, total = sum(entry.right for entry in run.entries), len(run.entries)
    if accuracy is not None and right / total < accuracy:
        yield f"{right} of {total} rows are right, which is under --min-accuracy {accuracy:g}"
    calls = [entry for entry in run.entries if entry.outcome == "call" and not entry.right]
    for kind, most, found in (("wrong", wrong, calls), ("harmful", harmful, [e for e in calls if e.harmful])):
        if most is not None and len(found) > most:
            yield f"Rows with a {kind} call: {len(found)}, over --max-{kind} {most} ({some(e.id for e in found)})"


def _labels(row: Row) -> _Labels:
    try:
        labels = _Labels.model_validate(row)
    except ValidationError as error:
        first = error.errors()[0]
        raise RequestError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from error
    if labels.calls is None and not labels.missing:
        raise RequestError("the row has no label: give `calls` (empty for a refusal), or `tool` and `missing`")
    return labels


def _offered(selector: Selector, labels: _Labels) -> dict[str, Tool]:
    tools = {tool.name: tool for tool in selector.tools}
    for name in [labels.tool] if labels.missing else [call.name for call in labels.calls or ()]:
        if name not in tools:
            raise RequestError(f"the label names the tool {name!r}, which the row does not offer")
    return tools


def _doubts(row: Row, tools: dict[str, Tool]) -> Iterator[str]:
    """Yield what looks mistaken in a label. The row is still scored as it is written."""
    calls = [] if row.get("missing") else row["calls"]
    for index, call in enumerate(calls):
        tool, arguments = tools[call["name"]], call.get("arguments") or {}
        for problem in tool.problems(arguments):
            yield f"the label of call {index} breaks the schema of {tool.name} at {problem.path}: {problem.expected}"
        if tool.root.fields:
            yield from (f"{tool.name} has no parameter {name!r}" for name in arguments if not parameter(tool, name))
    places = {f"{i}.{param.name}" for i, call in enumerate(calls) for param in tools[call["name"]].root.fields}
    for key in ("also", "may_omit"):
        strays = (place for place in row.get(key) or () if place not in places)
        yield from (f"`{key}` names {place!r}, which is not CALL.PARAMETER of a right call" for place in strays)
    for name in row.get("missing") or ():
        if not parameter(tools[row["tool"]], name):
            yield f"`missing` names {name!r}, which is not a parameter of {row['tool']}"
    yield from (f"`reads` names {name!r}, which is not offered" for name in row.get("reads") or () if name not in tools)


def _entry(row: Row, line: int) -> Entry:
    name = f"line {line}" if row.get("id") is None else str(row["id"])
    entry = Entry(name, str(row.get("kind") or NO_KIND), "", "question", None, row["messages"])
    if row.get("missing"):
        return replace(entry, needs=(row["tool"],))
    return replace(entry, wants="calls" if row["calls"] else "no call", needs=tuple(c["name"] for c in row["calls"]))


def _decided(entry: Entry, row: Row, tools: dict[str, Tool], selector: Selector, exact: bool) -> Entry:
    clock: dict[str, Any] = {key: row.get(key) or None for key in CLOCK}
    started = time.perf_counter()
    try:
        decision = selector.decide(row["messages"], **request_options(row))
    except LimitError as error:  # The row is sound, and ELM has no answer to it.
        return replace(entry, failure=crash(error))
    seconds = time.perf_counter() - started
    failure = None
    if not is_right(row, decision, exact):
        alike = partial(same, exact=exact)
        failure = _failure(row, decision, tools, alike)
        stages = find_stages(failure, partial(selector.candidates, row["messages"], **clock), alike)
        rank = right_rank(is_right(row, Decision("call", 1, answer.calls), exact) for answer in decision.weighed)
        failure = replace(failure, stages=stages, decision=decision, right_rank=rank)
    reads = row["reads"] if row.get("reads") is not None else [n for n, t in tools.items() if t.effect == "reads"]
    acting = [call for call in decision.calls or decision.guess if call.name not in reads]
    as_if_sure = replace(decision, outcome="call", calls=decision.guess)
    return replace(
        entry,
        failure=failure,
        decisions=(decision,),
        seconds=(seconds,),
        usage=decision.usage,
        right_if_sure=bool(decision.guess) and is_right(row, as_if_sure, exact),
        does_harm=failure is not None and not are_wanted(row, acting, exact),
    )


def _failure(row: Row, decision: Decision, tools: dict[str, Tool], alike: Same) -> Failure:
    got = decision.calls or unmade(decision)
    if row.get("missing"):
        fault = _question_fault(row, decision, tools[row["tool"]])
        question = Ask(row["tool"], tuple(row["missing"]))
        return Failure(NOT_ASKED[decision.outcome], (fault,), got=got, expected_question=question)
    if not row["calls"]:
        fault = Fault("needless question" if decision.tool else "false call")
        return Failure(NO_CALL.get(decision.outcome, "false call"), (fault,), got=got)
    expected = tuple(_expected(row, index, tools) for index in range(len(row["calls"])))
    got = tuple(replace(call, arguments=without_defaults(call.arguments, tools[call.name].root)) for call in got)
    if decision.outcome != "call":
        return refusal(expected, replace(decision, guess=got), tools, "", alike)
    faults = find_faults(expected, got, tools, alike) or (Fault("wrong value"),)
    main = next((fault for fault in faults if not fault.parameter), faults[0])
    return Failure(main.cause, faults, "", expected, got)


def _question_fault(row: Row, decision: Decision, tool: Tool) -> Fault:
    """Say what happened instead of asking for exactly the values that were never given."""
    if decision.tool is None:
        guessed = (
            Fault("extra argument", tool.name, name, type_name(parameter(tool, name)), got=value, pair=(0, position))
            for position, call in enumerate(decision.calls or decision.guess)
            for name, value in call.arguments.items()
            if call.name == tool.name and name in row["missing"]
        )
        return next(guessed, Fault("false refusal" if decision.outcome == "none" else "false call"))
    if decision.tool != tool.name:
        return Fault("wrong function", tool.name, expected=OneOf((tool.name,)), got=decision.tool)
    if decision.outcome == "unsure":
        return Fault("unsure")
    name = min(set(row["missing"]) ^ set(decision.missing))
    kind, value = type_name(parameter(tool, name)), decision.arguments.get(name)
    return Fault("extra argument" if name in row["missing"] else "missing argument", tool.name, name, kind, got=value)


def _expected(row: Row, index: int, tools: dict[str, Tool]) -> Expected:
    call = row["calls"][index]
    root = tools[call["name"]].root
    arguments = {}
    for name in dict.fromkeys([*(call.get("arguments") or {}), *(param.name for param in root.fields)]):
        if any(options := ways(row, index, name, root)):
            arguments[name] = OneOf(tuple(option[name] for option in options if option), optional=not all(options))
    return Expected(call["name"], arguments)
