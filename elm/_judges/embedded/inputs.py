"""The reader's five inputs. Each is `[CLS] conversation [SEP]`, followed by what is asked about.

compare  tool: description ; parameter ... [SEP] [CLS] tool: ... [SEP]    Which of these tools apply?
read     tool: description ; parameter: description | option ... [SEP]    Where are its values?
check    tool: description ; parameter: description | value ... [SEP]     Do these calls do exactly this, now?
step     as to compare, after the calls made so far and their errors      Which of these tools is next?
quote    key: excerpt ; what it is about [SEP] [CLS] key: ... [SEP]       Which of these excerpts answers?
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from elm._conversation.model import Conversation, Span, per_conversation
from elm._english.requests import FIRST_WORD
from elm._english.words import WORD, spaced, stem, stems
from elm._judges.embedded.passages import View, brief_view, excerpt, step_view, view
from elm._judges.embedded.settings import Settings
from elm._judges.embedded.tokens import OPENS, SHAPES, Token, Vocabulary
from elm._quoting.excerpts import Excerpt
from elm._records.model import Range
from elm._records.naming import namings
from elm._tools.model import Param, Tool
from elm._tools.prose import listed

PARTS = ("mark", "system", "user", "request", "assistant", "call", "tool", "name", "about", "slot", "detail", "option")
KINDS = ("string", "integer", "number", "boolean", "array", "tuple", "object", "map", "any")
CUES = (len(PARTS), SHAPES, 3, 1 + 4 * len(KINDS), 5, 2 * OPENS)
"""How many values each of a row's cues takes, from `part` to `form`."""
QUOTING, STEPPING, CHECKING = 2, 3, 4
"""The echo of the first token, which says what is asked."""
SCHEMA_TOKENS = 200
MOST_PASSES = 4
MAX_OPTIONS = 20
MAX_EXCERPTS = 8
"""In one pass."""
QUESTION_CHARACTERS = 400
NOWHERE = (-1, 0)
DIGITS = re.compile(r"\d+(?:[.,]\d+)*")

Shown = tuple[Tool, Sequence[tuple[Param, str]]]
"""A call as the check reads it: each value in the words that gave it."""


class Row(NamedTuple):
    """One token with its cues."""

    token: int
    part: int = 0
    shape: int = 0
    match: int = 0
    """Whether the other half of the input has the word too, and how prominently."""
    kind: int = 0
    echo: int = 0
    """In the request: whether the word names a known thing. Elsewhere: whether the request has the word."""
    form: int = 0
    group: int = 0
    """Which tool it belongs to. A tool sees the conversation, itself, and the other tools' first tokens."""
    position: int = 0
    """Every tool starts at the same one, so their order cannot matter."""


class Input(NamedTuple):
    """What the network is given. A tool, slot or option is two stretches of tokens, each to be averaged."""

    rows: tuple[Row, ...]
    tools: tuple[tuple[Range, Range], ...]
    slots: tuple[tuple[Range, Range], ...]
    options: tuple[tuple[Range, Range], ...]

    def pools(self) -> dict[str, NDArray[np.float32]]:
        pools = {}
        for name, ranges in (("tools", self.tools), ("slots", self.slots), ("options", self.options)):
            pools[name] = np.zeros((2, max(len(ranges), 1), len(self.rows)), dtype=np.float32)
            for position, pair in enumerate(ranges):
                for part, (start, end) in enumerate(pair):
                    pools[name][part, position, start:end] = 1 / max(end - start, 1)
        return pools


@dataclass
class Layout:
    """One pass of the reader."""

    rows: list[Row] = field(default_factory=list)
    starts: list[tuple[int, int]] = field(default_factory=list)
    ends: list[tuple[int, int]] = field(default_factory=list)
    """Turn and character offset of each conversation token. A mark is empty and ends its turn."""
    tools: list[tuple[Range, Range]] = field(default_factory=list)
    """Each tool's first token and its name."""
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
        return Input(tuple(self.rows), tuple(self.tools), slots, tuple((at, whole[p]) for p, _, at in self.options))

    def marked(self, question: int) -> "Layout":
        self.rows[0] = self.rows[0]._replace(echo=question)
        return self

    def locate(self, span: Span) -> Range | None:
        """Return the first and last token of a span, if the reader sees it."""
        first = bisect_right(self.ends, (span.turn, span.start))
        last = bisect_left(self.starts, (span.turn, span.end)) - 1
        return (first, last) if first <= last else None

    def span(self, first: int, last: int) -> Span:
        return Span(*self.starts[first], self.ends[last][1])


def core(param: Param, conversation: Conversation, span: Span) -> Span:
    """Return the part of a span that the reader points at: a number without its sign or unit, which code finds."""
    if not param.is_numeric or param.options:
        return span
    text = conversation.text(span)
    match = DIGITS.search(text) or FIRST_WORD.search(text)
    return Span(span.turn, span.start + match.start(), span.start + match.end()) if match else span


@dataclass(frozen=True)
class Typesetter:
    """Lays a conversation and tools out as a reader with these settings expects them."""

    vocabulary: Vocabulary
    settings: Settings

    def comparison(self, conversation: Conversation, tools: Sequence[Tool], window: Range | None = None) -> Layout:
        return self._side_by_side(conversation, tools, window, brief_view)

    def step(self, conversation: Conversation, tools: Sequence[Tool]) -> Layout:
        return self._side_by_side(conversation, tools, None, step_view).marked(STEPPING)

    def readings(self, conversation: Conversation, tool: Tool, window: Range | None = None) -> Iterator[Layout]:
        """Yield the passes that cover a tool's parameters: of very many, those that are required or spoken of."""
        first = self._page(conversation, window, view, tool.topic)
        pending = list(tool.slots)
        if len(pending) > 8 * MOST_PASSES:
            pending.sort(key=lambda slot: (not tool.is_required(slot), -first.relevance(slot)))
        for _ in range(max(MOST_PASSES, sum(map(tool.is_required, pending)) // 4)):
            page = _Page(self, conversation, first.seen)
            page.title(tool, self.settings.about)
            limit = len(page.rows) + SCHEMA_TOKENS - 60
            while pending and len(page.rows) < limit:
                if page.slots and len(page.rows) + 5 * min(len(pending[0].options), MAX_OPTIONS) > SCHEMA_TOKENS - 20:
                    break
                page.slot(pending.pop(0), tool)
            yield page.layout()
            if not pending:
                return

    def check(self, conversation: Conversation, calls: Sequence[Shown]) -> Layout:
        page = self._page(conversation, None, brief_view, frozenset().union(*(tool.topic for tool, _ in calls)))
        for number, (tool, values) in enumerate(calls):
            is_new = all(tool is not earlier for earlier, _ in calls[:number])
            page.title(tool, self.settings.brief_about * is_new)
            for param, words in values:
                page.value(param, tool, words, 8 * (is_new and len(values) < 6))
        del page.rows[SCHEMA_TOKENS:]
        return page.layout().marked(CHECKING)

    def quote(self, conversation: Conversation, excerpts: Sequence[Excerpt]) -> Layout:
        end = len(conversation.request.text)
        page = self._page(conversation, (max(0, end - QUESTION_CHARACTERS), end), None, frozenset())
        for own in excerpts:
            page.quotable(own)
        return page.layout().marked(QUOTING)

    def _side_by_side(
        self, conversation: Conversation, tools: Sequence[Tool], window: Range | None, viewer: Any
    ) -> Layout:
        page = self._page(conversation, window, viewer, frozenset().union(*(tool.topic for tool in tools)))
        for tool in tools:
            page.title(tool, self.settings.brief_about, is_apart=True)
            page.outline(tool)
        return page.layout()

    def _page(self, conversation: Conversation, window: Range | None, viewer: Any, topic: frozenset[str]) -> "_Page":
        if window:
            return _Page(self, conversation, excerpt(conversation, self.vocabulary, window))
        return _Page(self, conversation, viewer(conversation, self.vocabulary, self.settings, topic))


class _Page:
    """A layout as it is built. `rows` is its second half."""

    def __init__(self, typesetter: Typesetter, conversation: Conversation, seen: View) -> None:
        self.vocabulary, self.settings = typesetter.vocabulary, typesetter.settings
        self.conversation, self.seen, latest = conversation, seen, conversation.latest
        self.said = {token.stem: 1 for _, token in seen} | {t.stem: 2 for turn, t in seen if turn == latest} | {"": 0}
        self.named: dict[str, int] = {}
        self.rows: list[tuple[int, ...]] = []
        self.titles: list[Range] = []
        """The name of each tool that stands apart."""
        self.slots: list[tuple[Param, Range, Range]] = []
        self.options: list[tuple[Param, Any, Range]] = []

    def mark(self, mark: str, part: str, kind: int = 0) -> None:
        self.rows.append((self.vocabulary.marks[mark], PARTS.index(part), 0, 0, kind, 0, 0))

    def add(self, tokens: Sequence[Token], part: str, kind: int = 0) -> None:
        number, prominence = PARTS.index(part), 1 if part in ("about", "detail") else 2
        self.rows += [(t.id, number, t.shape, self.said.get(t.stem, 0), kind, 0, t.form) for t in tokens]
        for token in tokens:
            self.named[token.stem] = max(self.named.get(token.stem, 0), prominence)

    def _open(self, *, is_apart: bool) -> int:
        """End the last heading's stretch, and return where the next starts."""
        if self.rows:
            self.mark("[SEP]", "about")
        if self.rows and is_apart:
            self.mark("[CLS]", "mark")
        return len(self.rows)

    def title(self, tool: Tool, about: int, *, is_apart: bool = False) -> None:
        start = self._open(is_apart=is_apart)
        self.add(self.vocabulary(spaced(" | ".join([tool.name, *tool.aliases])))[:32], "name")
        if is_apart or not self.titles:
            self.titles.append((start, len(self.rows)))
        self.mark(":", "about")
        self.add(self.vocabulary(tool.gist[:400])[:about], "about")
        if tool.examples and about:
            nearest = max(tool.examples, key=lambda example: sum(self.said.get(word, 0) for word in stems(example)))
            self.add(self.vocabulary(f"e.g. {nearest[:200]}")[:24], "about")

    def quotable(self, own: Excerpt) -> None:
        """Add an excerpt as if it were a tool, with the question's words that stand only around it."""
        start, lead = self._open(is_apart=True), self.vocabulary(own.lead[:200])[:12]
        self.add(self.vocabulary(spaced(own.key)[:60])[:8], "name")
        self.mark(":", "about")
        self.add(self.vocabulary(own.text)[:44], "about")
        self.titles.append((start, len(self.rows)))
        shown = stems(f"{own.key} {own.text}") | {token.stem for token in lead}
        around = {stem(word): word for word in WORD.findall(" ".join(own.context)) if self.said.get(stem(word))}
        self.mark(";", "slot")
        self.add(lead, "detail")
        self.add(self.vocabulary(" ".join(word for root, word in around.items() if root not in shown))[:6], "option")

    def outline(self, tool: Tool) -> None:
        """Add the names of a tool's chief parameters, and the members of its first required enum."""
        limit = len(self.rows) + self.settings.brief_slots
        operation = next((slot for slot in tool.slots if len(slot.enum) > 1 and tool.is_required(slot)), None)
        slots = sorted(tool.slots[:60], key=lambda slot: (not tool.is_required(slot), -self.relevance(slot)))
        for slot in slots:
            if len(self.rows) < limit:
                self.name(slot, tool, slot.name)
        for value in self._nearest(operation.enum, self.settings.brief_options) if operation else ():
            self.mark("|", "option")
            self.add(self.vocabulary(spaced(str(value))[:60])[:3], "option")

    def relevance(self, slot: Param) -> int:
        words = stems(" ".join([slot.name, *map(str, slot.enum[:MAX_OPTIONS])]))
        return sum(self.said.get(word) == 2 for word in words)

    def name(self, param: Param, tool: Tool, name: str) -> Range:
        kind = 1 + 4 * KINDS.index(param.kind) + 2 * tool.is_repeated(param) + tool.is_required(param)
        start = len(self.rows)
        self.mark(";", "slot", kind)
        self.add(self.vocabulary(spaced(name))[:10], "slot", kind)
        return start, len(self.rows)

    def value(self, param: Param, tool: Tool, words: str, detail: int) -> None:
        self.name(param, tool, param.name)
        self.add(self.vocabulary(param.description[:120])[:detail], "detail")
        self.mark("|", "option")
        tokens = self.vocabulary(words[:400])
        self.add(tokens[:8] + tokens[8:][-4:], "option")
        self.named |= {token.stem: 2 for token in tokens}

    def slot(self, param: Param, tool: Tool) -> None:
        name = self.name(param, tool, " ".join(param.path[-2:]))
        description = (param.description or tool.lineage(param)[0].description)[:300]
        detail = self.vocabulary(description)[: self.settings.detail - 10 * (len(tool.slots) >= 9)]
        if detail:
            self.mark(":", "detail")
        base = len(self.rows)
        self.add(detail, "detail")
        # The operations that a parameter serves are often named last, past what is shown.
        unshown = (own for own in tool.served.get(param, ()) if not stems(str(own)) <= {t.stem for t in detail})
        self.add(self.vocabulary(spaced(" ".join(map(str, unshown)))[:60])[:4], "detail")
        self.slots.append((param, name, (base, len(self.rows))))
        for value in self._nearest(param.options, MAX_OPTIONS) if param.options else self._nearest(listed(param), 8):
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

    def _nearest(self, values: Sequence[Any], most: int) -> Sequence[Any]:
        if len(values) <= min(most, 12):
            return values
        return sorted(values, key=lambda value: -sum(self.said.get(word, 0) for word in stems(str(value))))[:most]

    def layout(self) -> Layout:
        layout = self._conversation()
        shift = len(layout.rows)
        self.mark("[SEP]", "about")
        # A later tool's first token stands right before its name.
        bounds = [0, *(start - 1 for start, _ in self.titles[1:]), len(self.rows)]
        for group, (start, end) in enumerate(self.titles, 1):
            rows = self.rows[bounds[group - 1] : bounds[group]]
            head = len(layout.rows) if group > 1 else 0
            positions = [0] * (group > 1) + list(range(shift, shift + len(rows)))
            layout.rows += [Row(*row, group, min(at, 511)) for row, at in zip(rows, positions, strict=False)]  # type: ignore[call-arg]
            layout.tools.append(((head, head + 1), (start + shift, end + shift)))
        layout.slots = [(p, (a + shift, b + shift), (c + shift, d + shift)) for p, (a, b), (c, d) in self.slots]
        layout.options = [(p, value, (start + shift, end + shift)) for p, value, (start, end) in self.options]
        return layout

    def _conversation(self) -> Layout:
        conversation, marks, seen = self.conversation, self.vocabulary.marks, self.seen
        layout = Layout(rows=[Row(marks["[CLS]"], group=1)], starts=[NOWHERE], ends=[NOWHERE])
        naming, named, rows = _naming_words(conversation), self.named | {"": 0}, layout.rows
        for at, (turn, token) in enumerate(seen):
            if turn == conversation.latest:
                part, echo = "request", naming.get(token.stem, 0)
            else:
                part, echo = conversation.turns[turn].role, int(self.said[token.stem] == 2)
            match = named.get(token.stem, 0)
            rows.append(Row(token.id, PARTS.index(part), token.shape, match, 0, echo, token.form, 0, len(rows)))
            layout.starts.append((turn, token.start))
            layout.ends.append((turn, token.end))
            if at + 1 == len(seen) or seen[at + 1][0] != turn:
                rows.append(Row(marks["[SEP]"], position=len(rows)))
                layout.starts.append((turn + 1, -1))
                layout.ends.append((turn + 1, -1))
        return layout


@per_conversation
def _naming_words(conversation: Conversation) -> dict[str, int]:
    """For a word of the request: 2 if it names a thing of the system prompt, 3 if one of an earlier result."""
    found: dict[str, int] = {}
    for record, naming in namings(conversation).items():
        role = conversation.turns[record.turn].role
        if record.has_id and role != "call" and record.turn < conversation.latest:
            for word in stems(" ".join(map(conversation.text, naming.words))):
                found[word] = max(found.get(word, 0), 2 if role == "system" else 3)
    return found
