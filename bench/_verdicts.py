"""Turns the official checker's single-turn errors into failures with one main cause."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from elm._decision import Call, Decision
from elm._rows import IGNORED
from elm._tools.dialects import parse_tools
from elm._tools.model import Tool
from elm.bench._dataset import ANY_CALL, LANGUAGES, REFUSALS, Item
from elm.bench._entries import Cause, Expected, Failure, Fault, OneOf, Same, fits
from elm.bench._faults import argument_faults, find_faults, parameter, type_name
from elm.bench._files import Row

CAUSE_OF_ERROR: dict[str, Cause] = {
    "wrong_count": "call count",
    "wrong_func_name": "wrong function",
    "missing_required": "missing argument",
    "missing_optional": "missing argument",
    "unexpected_param": "extra argument",
    "type_error": "wrong type",
}
NO_CALL: dict[str, Cause] = {"missing": "needless question", "unsure": "unsure"}
NAMED_PARAMETER = re.compile(r"parameter:? '([^']*)'")
ATTEMPTED_CALL = re.compile(r"\s*(?:```\w*\s*)?(?:\[?\s*[\w.]+\(|\[?\s*\{|<tool_call)")


def same(value: Any, expected: Any) -> bool:
    """Compare two plain values as the official checker does."""
    if isinstance(value, str) and isinstance(expected, str):
        return standard(value) == standard(expected)
    return exact(value, expected)


def exact(value: Any, expected: Any) -> bool:
    """Compare without any leniency, as the simulated APIs' states are."""
    return isinstance(value, bool) == isinstance(expected, bool) and bool(value == expected)


def standard(text: str) -> str:
    return IGNORED.sub("", text).lower().replace("'", '"')


def expected_calls(item: Item) -> tuple[Expected, ...]:
    return tuple(
        Expected(name, {key: _accepted(values) for key, values in arguments.items()})
        for call in item.gold
        for name, arguments in call.items()
    )


def _accepted(values: Any, *, nested: bool = False) -> OneOf:
    """Gold lists the values for each parameter, and for each key of an object; `""` means that it may be left out."""

    def pattern(value: Any) -> Any:
        if isinstance(value, dict) and not nested:
            return {key: _accepted(part, nested=True) for key, part in value.items()}
        return [pattern(part) for part in value] if isinstance(value, list) else value

    listed = values if isinstance(values, list) else [values]
    return OneOf(tuple(pattern(value) for value in listed if value != ""), optional="" in listed)


def tools_named(item: Item, names: Iterable[str]) -> dict[str, Tool]:
    wanted = set(names)
    return {tool.name: tool for tool in parse_tools([tool for tool in item.tools if tool["name"] in wanted])}


def crash(message: Any) -> Failure:
    return Failure("crash", (Fault("crash"),), str(message)[:300])


def with_choices(scored: Sequence[Call], traced: Sequence[Call]) -> tuple[Call, ...]:
    """Give the calls that the checker saw the evidence in ELM's trace, if that has as many."""
    if len(scored) != len(traced):
        return tuple(scored)
    return tuple(replace(call, choices=own.choices) for call, own in zip(scored, traced, strict=True))


def single_turn_failure(item: Item, score: Row, decision: Decision | None) -> Failure:
    """Explain one row of a score file."""
    error = str(score["error_type"])
    decoded = score.get("model_result_decoded", score.get("decoded_result"))
    got = with_choices(_calls(item, decoded if isinstance(decoded, list) else []), decision.calls if decision else ())
    if item.category in REFUSALS:
        return Failure("false call", (Fault("false call"),), error, got=got)
    expected = expected_calls(item)
    tools = tools_named(item, (call.name for call in expected))
    if not got or item.category in ANY_CALL:
        raw = score.get("model_result_raw", score.get("model_result"))
        if ATTEMPTED_CALL.match(str(raw)):
            return replace(crash(f"The output could not be decoded: {raw}"), expected=expected)
        return refusal(expected, decision, tools, error, same)
    faults = find_faults(expected, got, tools, same)
    if error.endswith("cannot_find_match"):
        error, message = _closest_error(item, score["error"], tools)
    else:
        message = str(score["error"][0])
    cause: Cause = next((cause for part, cause in CAUSE_OF_ERROR.items() if part in error), "wrong value")
    return Failure(cause, faults or (_told_fault(cause, message, expected, got, tools),), error, expected, got)


def refusal(
    expected: Sequence[Expected], decision: Decision | None, tools: dict[str, Tool], detail: str, alike: Same
) -> Failure:
    """Explain a call that was not made. Where ELM knew the tool, the values that it did not find are the faults."""
    faults: tuple[Fault, ...] = ()
    got, cause = unmade(decision), NO_CALL.get(decision.outcome if decision else "", "false refusal")
    if decision and decision.outcome == "missing":
        found = find_faults(expected, got, tools, alike)
        faults = tuple(fault for fault in found if fault.parameter in decision.missing)
    elif cause == "unsure":
        faults = (Fault("unsure"), *(find_faults(expected, got, tools, alike) if expected and got else ()))
    return Failure(cause, faults or (Fault("false refusal"),), detail, tuple(expected), got)


def unmade(decision: Decision | None) -> tuple[Call, ...]:
    """Return the calls that a decision got as far as, and did not make."""
    if decision and decision.outcome == "missing":
        return (Call(decision.tool or "", decision.arguments, decision.choices),)
    return decision.guess if decision else ()


def _calls(item: Item, decoded: Sequence[Row]) -> tuple[Call, ...]:
    # For models that allow no dot in a name, the runner offers `a.b` as `a_b`.
    functions = {f["name"].replace(".", "_"): f for f in item.functions} | {f["name"]: f for f in item.functions}
    calls = []
    for name, arguments in (pair for call in decoded for pair in call.items()):
        function = functions.get(name, {"name": name, "parameters": {}})
        schemas = function["parameters"].get("properties", {})
        values = {key: _read_back(value, schemas.get(key), item.category) for key, value in arguments.items()}
        calls.append(Call(function["name"], values))
    return tuple(calls)


def _read_back(value: Any, schema: Row | None, category: str) -> Any:
    """Return the value that the checker reads in Java or JavaScript source text."""
    if category not in LANGUAGES or schema is None or not isinstance(value, str):
        return value
    # These two use regular expressions only, and import nothing that touches a project root.
    from bfcl_eval.eval_checker.ast_eval.type_convertor.java_type_converter import java_type_converter
    from bfcl_eval.eval_checker.ast_eval.type_convertor.js_type_converter import js_type_converter

    convert = java_type_converter if LANGUAGES[category] == "Java" else js_type_converter
    return convert(value, schema["type"], schema.get("items", {}).get("type"))


def _closest_error(item: Item, errors: Sequence[Any], tools: dict[str, Tool]) -> tuple[str, str]:
    """Among the calls that the checker tried against the first unmatched gold call, take the one that came closest."""

    def distance(attempt: Row) -> tuple[bool, int]:
        (wanted,) = expected_calls(replace(item, gold=[attempt["possible_answer_item"]]))
        (call,) = _calls(item, [attempt["model_output_item"]])
        return call.name != wanted.name, len(argument_faults(wanted, call, tools.get(wanted.name), same))

    closest = min((attempt for error in errors[1:] for attempt in error.values()), key=distance)
    return str(closest["sub_error_type"]), str(closest["sub_error"][0])


def _told_fault(
    cause: Cause, message: str, expected: Sequence[Expected], got: Sequence[Call], tools: dict[str, Tool]
) -> Fault:
    """Take the checker's word where it is stricter than a comparison of values, as between 2 and 2.0."""
    name = match[1] if (match := NAMED_PARAMETER.search(message)) else ""
    for i, wanted in enumerate(expected):
        for j, call in enumerate(got):
            accepted, value = wanted.arguments.get(name), call.arguments.get(name)
            if call.name == wanted.name and accepted and fits(value, accepted, same):
                kind = type_name(parameter(tools.get(call.name), name))
                return Fault(cause, call.name, name, kind, accepted, value, minor=True, pair=(i, j))
    return Fault(cause)
