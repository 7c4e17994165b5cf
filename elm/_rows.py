"""Case files: JSON rows of a request with its tools and, where labelled, the right answer."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from decimal import Decimal
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from elm._decision import Call, Decision
from elm._errors import RequestError
from elm._tools.dialects import parse_tools
from elm._tools.model import Param

CLOCK = ("now", "timezone", "locale")
IGNORED = re.compile(r"[ ,./\-_*^]")
PLAIN_NUMBER = re.compile(r"[+-]?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")
SIGN_OR_DECIMAL = re.compile(r"^-(?=[\d.])|(?<![\d.])\d+\.\d+(?!\.?\d)")
"""The punctuation that changes an amount. The dots of 555.123.4567 do not."""
SPREAD = re.compile(r"\s*(?:\[\s*[{\]]|\{[ \t]*\n)")
"""The start of a JSON array of rows, or of rows that are printed over several lines."""
ROW_START = re.compile(r"[^\s,\]]")

Made = TypeVar("Made")


def once_per_app(make: Callable[[Any], Made]) -> Callable[[Any], Made]:
    """Rows with equal tools share one selector, and so what a judge has worked out about the tools, as in an app."""
    remembered = lru_cache(maxsize=16)(lambda definitions: make(json.loads(definitions)))
    return lambda tools: remembered(json.dumps(tools))


def read_text(path: Path) -> str:
    """Return a UTF-8 file's text."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise RequestError(f"{path} is not UTF-8 text (byte {error.start}); save it as UTF-8") from error
    except OSError as error:
        raise RequestError(f"{path}: {error.strerror}") from error


@contextmanager
def _decoding(place: str) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}" if "\n" in error.doc else f"column {error.colno}"
        raise RequestError(f"{place}: not valid JSON at {where}: {error.msg}") from error
    except (RecursionError, ValueError) as error:
        raise RequestError(f"{place}: the JSON is nested too deeply, or has a number that is too long") from error


def parse_json(text: str, place: str) -> Any:
    with _decoding(place):
        return json.loads(text)


def read_rows(path: Path) -> Iterator[tuple[int, dict[str, Any] | RequestError]]:
    """Yield the line on which each row starts, with the row or with the reason why it is not one."""
    text = read_text(path)
    for number, row in _spread(text, path) if SPREAD.match(text) else _lines(text, path):
        is_usable = isinstance(row, dict | RequestError)
        yield (
            number,
            row if is_usable else RequestError(f"{path}, line {number}: expected one JSON object for each row"),
        )


def _lines(text: str, path: Path) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                yield number, parse_json(line, f"{path}, line {number}")
            except RequestError as error:
                yield number, error


def _spread(text: str, path: Path) -> list[tuple[int, Any]]:
    """Rows have no line of their own here, so a fault in the JSON is a fault of the whole file."""
    rows, decoder, line, start, end = [], json.JSONDecoder(), 1, 0, 0
    with _decoding(str(path)):
        if text.lstrip().startswith("["):
            json.loads(text)
            end = text.index("[") + 1
        while following := ROW_START.search(text, end):
            line += text.count("\n", start, following.start())
            start = following.start()
            row, end = decoder.raw_decode(text, start)
            rows.append((line, row))
    return rows


def request_options(row: Mapping[str, Any]) -> dict[str, Any]:
    """Return what a row tells `Selector.decide`, beside its messages."""
    return {key: row[key] for key in CLOCK if row.get(key)} | {"parallel": row.get("parallel") is not False}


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
        return got == expected if exact else _alike(got, expected)
    return isinstance(got, bool) == isinstance(expected, bool) and bool(got == expected)


def _alike(got: str, expected: str) -> bool:
    if PLAIN_NUMBER.fullmatch(got) and PLAIN_NUMBER.fullmatch(expected):
        return Decimal(got) == Decimal(expected)
    one, other = ((IGNORED.sub("", text).casefold(), SIGN_OR_DECIMAL.findall(text.strip())) for text in (got, expected))
    return one == other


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
    return len(decision.calls) == len(row["calls"]) and are_wanted(row, decision.calls, exact)


def are_wanted(row: Mapping[str, Any], calls: Sequence[Call], exact: bool = False) -> bool:
    """Whether each of the calls is one of a row's right calls, and none of those is made twice."""
    labels = () if row.get("missing") else row["calls"]
    roots = {tool.name: tool.root for tool in parse_tools(row["tools"])} if labels and calls else {}

    def fits(call: Call, index: int) -> bool:
        if call.name != labels[index]["name"]:
            return False
        root = roots[call.name]
        got = without_defaults(call.arguments, root)
        return all(
            any(same({name: got[name]} if name in got else {}, way, exact) for way in ways(row, index, name, root))
            for name in {*got, *(labels[index].get("arguments") or {})}
        )

    return _pair_off([[index for index in range(len(labels)) if fits(call, index)] for call in calls])


def ways(row: Mapping[str, Any], index: int, name: str, root: Param) -> list[dict[str, Any]]:
    """Return the right ways to give one argument of a row's call: each `{name: value}`, or `{}` to leave it out."""
    key, labelled = f"{index}.{name}", row["calls"][index].get("arguments") or {}
    found = [{name: labelled[name]} if name in labelled else {}]
    found += [{name: other} for other in (row.get("also") or {}).get(key, ())]
    found += [{}] if key in (row.get("may_omit") or ()) else []
    return [without_defaults(way, root) for way in found]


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
