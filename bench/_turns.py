"""Finds the first failing turn of a multi-turn entry, and its cause. Call strings are parsed, never run."""

import ast
import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from elm._decision import Call, Decision
from elm.bench._dataset import Item
from elm.bench._entries import Expected, Failure, Fault, OneOf
from elm.bench._faults import find_faults
from elm.bench._files import Row
from elm.bench._verdicts import crash, exact, refusal, tools_named, with_choices
from elm.handlers.bfcl import to_messages

TOLD_TURN = re.compile(r"for turn (\d+)")


def failing_turn(score: Row) -> int:
    """Return the position of the turn at which the checker stopped."""
    error = score["error"]
    if told := TOLD_TURN.search(str(error["error_message"])):
        return int(told[1])
    return len(error.get("execution_result") or score["model_result"]) - 1


def multi_turn_failure(item: Item, score: Row, traces: Sequence[Sequence[Decision]]) -> Failure:
    """Explain one row of a score file. `traces` has ELM's decisions by turn, or nothing."""
    error = str(score["error"]["error_type"])
    if error.endswith("inference_error"):
        return crash(score["model_result"])
    turn = failing_turn(score)
    expected = tuple(_expected(_parse(text, item)) for text in item.gold[turn])
    if error.endswith("force_terminated"):
        return Failure("call count", (Fault("call count"),), error, expected, turn=turn + 1)
    made = [[_parse(text, item) for step in steps for text in step] for steps in score["model_result_decoded"]]
    decisions = traces[turn] if traces else ()
    got = with_choices(made[turn], [call for decision in decisions for call in decision.calls])
    tools = tools_named(item, (call.name for call in expected))
    if not got:
        return replace(refusal(expected, decisions[0] if decisions else None, tools, error, exact), turn=turn + 1)
    faults = find_faults(expected, got, tools, exact)
    # A default changes neither state nor result, and extra calls count only if nothing else explains the failure.
    harmful = [fault for fault in faults if not (fault.minor and fault.cause != "wrong value")]
    harmful = [fault for fault in harmful if fault.parameter or fault.expected] or harmful
    if (
        turn
        and not item.gold[turn - 1]
        and made[turn - 1]
        and "state" in error
        and not any(f.parameter for f in harmful)
    ):
        # A turn that wants no call is not checked, so what was done in it shows one turn later.
        return Failure("false call", (Fault("false call"),), error, got=tuple(made[turn - 1]), turn=turn)
    # With the right calls all made, it was their order, or an earlier call whose effect shows only now.
    harmful = [replace(fault, minor=False) for fault in harmful] or [Fault("call count")]
    return Failure(harmful[0].cause, tuple(harmful), error, expected, got, turn + 1)


def _expected(call: Call) -> Expected:
    return Expected(call.name, {name: OneOf((value,)) for name, value in call.arguments.items()})


def _parse(text: str, item: Item) -> Call:
    """Read a call string. An argument that is not plain data stays text, and so does a string that is not a call."""
    try:
        node = ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, ValueError, MemoryError):
        return Call(text, {})
    if not isinstance(node, ast.Call):
        return Call(text, {})
    name = ast.unparse(node.func)
    order = next((list(f["parameters"]["properties"]) for f in item.functions if f["name"] == name), [])
    nodes = dict(zip(order, node.args, strict=False)) | {str(part.arg): part.value for part in node.keywords}
    return Call(name, {key: _literal(value) for key, value in nodes.items()})


def _literal(node: ast.expr) -> Any:
    try:
        return json.loads(json.dumps(ast.literal_eval(node)))
    except (ValueError, TypeError):
        return ast.unparse(node)


def history(item: Item, result: Row, turns: int, *, traced: bool) -> list[Row]:
    """Return the messages up to the end of a turn: for ELM's own runs as it saw them, otherwise the requests alone."""
    logs = [log for log in result.get("inference_log", ()) if isinstance(log, dict)][:turns]
    if not (traced and logs):
        return [message for turn in item.entry["question"][:turns] for message in turn]
    messages: list[Row] = []
    for log, steps in zip(logs, result["result"], strict=False):
        messages += log["begin_of_turn_query"]
        for number, calls in enumerate(steps):
            if calls:
                results = [line["content"] for line in log[f"step_{number}"] if line["role"] == "tool"]
                messages += to_messages(calls, results, len(messages))
    return messages
