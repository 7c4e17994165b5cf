"""Case files: JSON Lines rows of a request with its tools and, where labelled, the right answer."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from elm._decision import Call, Decision
from elm._errors import RequestError
from elm._tools.dialects import parse_tools
from elm._tools.model import Param

IGNORED = re.compile(r"[ ,./\-_*^]")


def read_text(path: Path) -> str:
    """Return a UTF-8 file's text."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise RequestError(f"{path} is not UTF-8 text (byte {error.start}); save it as UTF-8") from error
    except OSError as error:
        raise RequestError(f"{path}: {error.strerror}") from error


def parse_json(text: str, place: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}" if "\n" in text else f"column {error.colno}"
        raise RequestError(f"{place}: not valid JSON at {where}: {error.msg}") from error
    except (RecursionError, ValueError) as error:
        raise RequestError(f"{place}: the JSON is nested too deeply, or has a number that is too long") from error


def read_rows(path: Path) -> Iterator[tuple[int, dict[str, Any] | RequestError]]:
    """Yield each line's number with its row, or with the reason why it is not one."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip():
            continue
        try:
            row = parse_json(line, f"{path}, line {number}")
            if not isinstance(row, dict):
                raise RequestError(f"{path}, line {number}: expected one JSON object on each line")
        except RequestError as error:
            row = error
        yield number, row


def same(got: Any, expected: Any, exact: bool = False) -> bool:
    """Whether two values agree. Unless `exact`, strings may differ in case, spaces and light punctuation."""
    if isinstance(got, Mapping) and isinstance(expected, Mapping):
        return got.keys() == expected.keys() and all(same(got[key], expected[key], exact) for key in got)
    if isinstance(got, list | tuple) and isinstance(expected, list | tuple):
        return len(got) == len(expected) and all(same(a, b, exact) for a, b in zip(got, expected, strict=True))
    if isinstance(got, str) and isinstance(expected, str):
        instants = _instant(got), _instant(expected)
        if all(instants):
            return instants[0] == instants[1]
        return got == expected if exact else IGNORED.sub("", got).casefold() == IGNORED.sub("", expected).casefold()
    return isinstance(got, bool) == isinstance(expected, bool) and bool(got == expected)


def _instant(text: str) -> datetime | None:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return moment if moment.tzinfo else None


def without_defaults(value: Any, param: Param) -> Any:
    """Return arguments less the optional ones that equal their schema's default, at any depth."""
    if isinstance(value, list) and param.items:
        return [without_defaults(item, param.items) for item in value]
    if not isinstance(value, Mapping):
        return value
    fields = {part.name: part for part in param.fields}
    return {
        name: without_defaults(item, fields[name]) if name in fields else item
        for name, item in value.items()
        if not (name in fields and _is_default(item, fields[name]))
    }


def _is_default(value: Any, param: Param) -> bool:
    return not param.required and "default" in param.schema and same(value, param.schema["default"], exact=True)


def is_right(row: Mapping[str, Any], decision: Decision, exact: bool = False) -> bool:
    """Whether all of a decision agrees with a labelled row."""
    if row.get("missing"):
        return decision.outcome == "missing" and (decision.tool, set(decision.missing)) == (
            row["tool"],
            set(row["missing"]),
        )
    if not row["calls"]:
        return decision.outcome == "none"
    roots = {tool.name: tool.root for tool in parse_tools(row["tools"])}

    def fits(call: Call, index: int) -> bool:
        expected = row["calls"][index]
        if call.name != expected["name"]:
            return False
        root, wanted = roots[call.name], expected.get("arguments") or {}
        got = without_defaults(call.arguments, root)
        for name in {*got, *wanted}:
            others = (row.get("also") or {}).get(f"{index}.{name}", [])
            options = [{name: wanted[name]} if name in wanted else {}, *({name: other} for other in others)]
            given = {name: got[name]} if name in got else {}
            if not any(same(given, without_defaults(option, root), exact) for option in options):
                return False
        return True

    fitting = [[index for index in range(len(row["calls"])) if fits(call, index)] for call in decision.calls]
    return len(decision.calls) == len(row["calls"]) and _pair_off(fitting)


def _pair_off(fitting: Sequence[Sequence[int]]) -> bool:
    """Whether each call can have an expected call of its own (augmenting paths)."""
    owners: dict[int, int] = {}

    def place(call: int, visited: set[int]) -> bool:
        for index in fitting[call]:
            if index not in visited:
                visited.add(index)
                if index not in owners or place(owners[index], visited):
                    owners[index] = call
                    return True
        return False

    return all(place(call, set()) for call in range(len(fitting)))
