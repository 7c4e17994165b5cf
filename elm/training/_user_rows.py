"""A user's rows: checked, split three ways, and made into items."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from elm._calibration import request_digest
from elm._errors import ElmError, RequestError
from elm._rows import read_rows, same
from elm._tools.model import Tool
from elm._tools.prose import default
from elm.training._examples import Example, Label, fraction, from_row
from elm.training._sources import OWN, Item

FEWEST_REQUESTS = 10
HELD, LATE = 0.2, 0.25

Row = Mapping[str, Any]


class Split(NamedTuple):
    held: list[Row]
    """No weights are fitted on these, so they are evidence."""
    late: list[Row]
    """The choosers learn from these while the reader has not seen them yet."""
    early: list[Row]


def labelled_rows(path: Path) -> list[Row]:
    rows: list[Row] = []
    for number, row in read_rows(path):
        if isinstance(row, RequestError):
            raise row
        try:
            example = from_row(row)
            if example.conversation.latest < 0:
                raise RequestError("the row has no user message")
            tools = {tool.name: tool for tool in example.tools}
            for problem in (p for call in row["calls"] for p in tools[call["name"]].problems(call["arguments"])):
                raise RequestError(f"a call breaks its schema at {problem.path}: {problem.expected}")
        except KeyError as error:
            raise RequestError(f"{path}, line {number}: the field or tool {error} is not there") from error
        except (ElmError, TypeError) as error:
            raise RequestError(f"{path}, line {number}: {error}") from error
        rows.append(row)
    return rows


def split(rows: Sequence[Row], seen: Collection[str]) -> Split:
    """The steps of one request fall on one side. Requests that the model has `seen` are the last to be held back."""
    digests = list(map(request_digest, rows))
    keys = sorted(set(digests), key=lambda key: (key in seen, fraction(key), key))
    if len(keys) < FEWEST_REQUESTS:
        raise ElmError(f"The rows have {len(keys)} different requests; fine-tuning needs at least {FEWEST_REQUESTS}")
    sides = {key: (n >= int(HELD * len(keys))) + (n >= int((HELD + LATE) * len(keys))) for n, key in enumerate(keys)}
    # In the order of the hash, so that the rows which fit into a time limit are a fair sample.
    ordered = sorted(zip(digests, rows, strict=True), key=lambda pair: fraction(pair[0]))
    return Split(*([row for key, row in ordered if sides[key] == side] for side in range(3)))


def items(rows: Sequence[Row], name: str, weight: float = 1) -> list[Item]:
    loads = (cache(partial(example_of, row)) for row in rows)
    return [Item(f"{name}/{n}", OWN, OWN, weight, False, load) for n, load in enumerate(loads)]


def example_of(row: Row) -> Example:
    """Take a row's values as certain, even those that code cannot find: an answer that lacks one is then wrong."""

    def is_default(tool: Tool, label: Label) -> bool:
        return any(s.path == label.leaf and not s.required and same(label.value, default(s)) for s in tool.slots)

    def certain(tool: Tool, labels: Sequence[Label]) -> tuple[Label, ...]:
        kept = (label for label in labels if label.traced or not is_default(tool, label))
        return tuple(replace(label, traced=label.value is not None) for label in kept)

    example = from_row(row)
    return replace(example, calls=tuple((tool, certain(tool, labels)) for tool, labels in example.calls))
