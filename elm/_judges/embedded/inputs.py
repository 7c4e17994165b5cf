"""The reader's input: `[CLS] conversation [SEP] tool: description ; parameter: description | option ... [SEP]`."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from elm._conversation.model import Conversation, Span
from elm._english.words import spaced, stems
from elm._judges.embedded.passages import excerpt, view
from elm._judges.embedded.tokens import SHAPES, Token, Vocabulary
from elm._tools.model import Param, Tool
from elm._tools.prose import listed

PARTS = ("mark", "system", "user", "request", "assistant", "call", "tool", "name", "about", "slot", "detail", "option")
KINDS = ("string", "integer", "number", "boolean", "array", "tuple", "object", "map", "any")
CUES = (len(PARTS), SHAPES, 3, 1 + 4 * len(KINDS))
"""How many values each column after the token id takes: part, shape, word match and parameter kind."""

CONTEXT_TOKENS = {True: 64, False: 130}
SCHEMA_TOKENS = 200
ABOUT_TOKENS = 44
DETAIL_TOKENS = 26
MAX_OPTIONS = 20
DIGITS = re.compile(r"\d+(?:[.,]\d+)*")
FIRST_WORD = re.compile(r"\b(?!(?:a|an|the|from|at|minus|negative)\b)\w+", re.IGNORECASE)

Range = tuple[int, int]


class Input(NamedTuple):
    """What the network is given. A slot or option is the tokens that name it, and those that describe it."""

    rows: tuple[tuple[int, ...], ...]
    slots: tuple[tuple[Range, Range], ...]
    options: tuple[tuple[Range, Range], ...]

    def pools(self) -> list[NDArray[np.float32]]:
        """Return weights over the tokens, for the slots and for the options."""
        pools = []
        for ranges in (self.slots, self.options):
            pools.append(np.zeros((2, max(len(ranges), 1), len(self.rows)), dtype=np.float32))
            for position, pair in enumerate(ranges):
                for part, (start, end) in enumerate(pair):
                    pools[-1][part, position, start:end] = 1 / max(end - start, 1)
        return pools


@dataclass
class Layout:
    """One pass of the reader."""

    rows: list[tuple[int, int, int, int, int]] = field(default_factory=list)
    """A token id and its cues."""
    starts: list[tuple[int, int]] = field(default_factory=list)
    ends: list[tuple[int, int]] = field(default_factory=list)
    """Turn and character offset of each conversation token. A mark is empty and ends its turn."""
    slots: list[tuple[Param, Range, Range]] = field(default_factory=list)
    options: list[tuple[Param, Any, Range]] = field(default_factory=list)

    @cached_property
    def extents(self) -> dict[int, int]:
        """For each turn in view, where its last token starts."""
        return {turn: start for turn, start in self.starts if start >= 0}

    @property
    def input(self) -> Input:
        whole = {param: (name[0], detail[1]) for param, name, detail in self.slots}
        slots = tuple((name, detail) for _, name, detail in self.slots)
        return Input(tuple(self.rows), slots, tuple((at, whole[param]) for param, _, at in self.options))

    def locate(self, span: Span) -> Range | None:
        """Return the first and last token of a span, if the reader sees it."""
        first = bisect_right(self.ends, (span.turn, span.start))
        last = bisect_left(self.starts, (span.turn, span.end)) - 1
        return (first, last) if first <= last else None

    def span(self, first: int, last: int) -> Span:
        return Span(*self.starts[first], self.ends[last][1])


def core(param: Param, conversation: Conversation, span: Span) -> Span:
    """Return the part of a span that the reader points at: a number without its sign or unit, which code finds."""
    if param.kind not in ("integer", "number") or param.options:
        return span
    text = conversation.text(span)
    match = DIGITS.search(text) or FIRST_WORD.search(text)
    return Span(span.turn, span.start + match.start(), span.start + match.end()) if match else span


def topic(tool: Tool) -> frozenset[str]:
    """Return the stems of the words that name a tool and its parameters."""
    return stems(
        " ".join([tool.name, *tool.aliases, tool.gist[:300], *tool.examples, *(slot.name for slot in tool.slots)])
    )


def layouts(
    conversation: Conversation, tool: Tool, vocabulary: Vocabulary, *, brief: bool, window: Range | None = None
) -> Iterator[Layout]:
    """Yield the passes that cover a tool. A brief one names the parameters and only asks whether the tool applies."""
    if window:
        seen = excerpt(conversation, vocabulary, window)
    else:
        seen = view(conversation, vocabulary, topic(tool), brief=brief, budget=CONTEXT_TOKENS[brief])
    said = {token.stem: 1 for _, token in seen} | {token.stem: 2 for turn, token in seen if turn == conversation.latest}
    said[""] = 0
    pending = list(tool.slots)
    while True:
        schema = _Schema(vocabulary, said)
        schema.add(vocabulary(spaced(" | ".join([tool.name, *tool.aliases])))[:32], "name")
        schema.mark(":", "about")
        schema.add(vocabulary(tool.gist[:400])[:ABOUT_TOKENS], "about")
        if tool.examples:
            nearest = max(tool.examples, key=lambda example: sum(said.get(word, 0) for word in stems(example)))
            schema.add(vocabulary(f"e.g. {nearest[:200]}")[:24], "about")
        limit = len(schema.rows) + (28 if brief else SCHEMA_TOKENS - 60)
        while pending and len(schema.rows) < limit:
            if schema.slots and len(schema.rows) + 5 * min(len(pending[0].options), MAX_OPTIONS) > SCHEMA_TOKENS - 20:
                break
            schema.slot(pending.pop(0), tool, brief=brief)
        schema.rows = schema.rows[: SCHEMA_TOKENS + 20]
        yield _joined(conversation, seen, schema)
        if brief or not pending:
            return


class _Schema:
    """The tool's half of the input, as it is built."""

    def __init__(self, vocabulary: Vocabulary, said: dict[str, int]) -> None:
        self.vocabulary, self.said = vocabulary, said
        self.rows: list[tuple[int, int, int, int, int]] = []
        self.slots: list[tuple[Param, Range, Range]] = []
        self.options: list[tuple[Param, Any, Range]] = []
        self.named: dict[str, int] = {}

    def mark(self, mark: str, part: str, kind: int = 0) -> None:
        self.rows.append((self.vocabulary.marks[mark], PARTS.index(part), 0, 0, kind))

    def add(self, tokens: Sequence[Token], part: str, kind: int = 0) -> None:
        self.rows += [(t.id, PARTS.index(part), t.shape, self.said.get(t.stem, 0), kind) for t in tokens]
        for token in tokens:
            self.named[token.stem] = max(self.named.get(token.stem, 0), 1 if part in ("about", "detail") else 2)

    def slot(self, param: Param, tool: Tool, *, brief: bool) -> None:
        top = next(parent for parent in tool.root.fields if parent.name == param.path[0])
        kind = 1 + 4 * KINDS.index(param.kind) + 2 * tool.is_repeated(param) + tool.is_required(param)
        start = len(self.rows)
        self.mark(";", "slot", kind)
        self.add(self.vocabulary(spaced(" ".join(param.path[-2:])))[:10], "slot", kind)
        if brief:
            return
        name = start, len(self.rows)
        description = (param.description or top.description)[:300]
        detail = self.vocabulary(description)[: DETAIL_TOKENS if len(tool.slots) < 9 else DETAIL_TOKENS - 10]
        if detail:
            self.mark(":", "detail")
        base = len(self.rows)
        self.add(detail, "detail")
        self.slots.append((param, name, (base, len(self.rows))))
        for value in self._offered(param):
            # A value that the description shows is read where it stands.
            found = None if param.options else re.search(rf"(?<!\w){re.escape(str(value))}(?!\w)", description)
            inside = [i for i, t in enumerate(detail) if found and found.start() <= t.start < found.end()]
            start = len(self.rows)
            if inside:
                self.options.append((param, value, (base + inside[0], base + inside[-1] + 1)))
            elif start < SCHEMA_TOKENS + 12:
                self.mark("|", "option")
                self.add(self.vocabulary(spaced(str(value))[:60])[:7], "option")
                self.options.append((param, value, (start, len(self.rows))))

    def _offered(self, param: Param) -> Sequence[Any]:
        values, most = (param.options, MAX_OPTIONS) if param.options else (listed(param), 8)
        if len(values) <= min(most, 12):
            return values
        return sorted(values, key=lambda value: -sum(self.said.get(word, 0) for word in stems(str(value))))[:most]


def _joined(conversation: Conversation, seen: list[tuple[int, Token]], schema: _Schema) -> Layout:
    marks = schema.vocabulary.marks
    schema.named[""] = 0
    layout = Layout([(marks["[CLS]"], 0, 0, 0, 0)], [(-1, 0)], [(-1, 0)])
    for position, (turn, token) in enumerate(seen):
        part = "request" if turn == conversation.latest else conversation.turns[turn].role
        layout.rows.append((token.id, PARTS.index(part), token.shape, schema.named.get(token.stem, 0), 0))
        layout.starts.append((turn, token.start))
        layout.ends.append((turn, token.end))
        if position + 1 == len(seen) or seen[position + 1][0] != turn:
            layout.rows.append((marks["[SEP]"], 0, 0, 0, 0))
            layout.starts.append((turn + 1, -1))
            layout.ends.append((turn + 1, -1))
    shift = len(layout.rows)
    schema.mark("[SEP]", "about")
    layout.rows += schema.rows
    layout.slots = [(param, (a + shift, b + shift), (c + shift, d + shift)) for param, (a, b), (c, d) in schema.slots]
    layout.options = [(param, value, (start + shift, end + shift)) for param, value, (start, end) in schema.options]
    return layout
