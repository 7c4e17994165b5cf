"""Labelled conversations: the one form that written sources, corpora and users' rows all take."""

import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from elm._conversation.attempts import attempts
from elm._conversation.messages import parse_conversation
from elm._conversation.model import Conversation, Span, Turn
from elm._english.words import WORD, squashed
from elm._judges.questions import Path
from elm._quoting.excerpts import Excerpt
from elm._records.model import Range
from elm._records.naming import holder, namings
from elm._tools.dialects import parse_tools
from elm._tools.model import Param, Tool
from elm._tools.prose import default, listed
from elm._values import convert, spans
from elm.training._written import App, Case, Verdict, split_call

NOW = datetime(2026, 3, 10, 9, 30, tzinfo=UTC)


@dataclass(frozen=True)
class Label:
    """One right value."""

    path: Path
    """With the position of each object in a list."""
    value: Any
    """None where only the span is known, and code converts it."""
    spans: tuple[Span, ...]
    """The places that may have given it."""
    traced: bool = True
    """False where the conversation does not seem to hold the value, which then teaches nothing."""
    named: Span | None = None
    """The words that name a known thing, whose value stands in `spans`."""

    @property
    def said(self) -> Span | None:
        return self.named or next(iter(self.spans), None)

    @property
    def leaf(self) -> tuple[str, ...]:
        return tuple(step for step in self.path if isinstance(step, str))


@dataclass(frozen=True)
class Example:
    """A conversation with every call that its latest request asks for."""

    conversation: Conversation
    tools: tuple[Tool, ...]
    calls: tuple[tuple[Tool, tuple[Label, ...]], ...]
    verdict: Verdict = "right"
    window: Range | None = None
    """The only stretch of the request that is read."""
    quoted: tuple[Span, ...] | None = None
    """Where the request is a question about a result: a character of each excerpt that answers it."""

    def is_answered_by(self, excerpt: Excerpt) -> bool:
        return any(map(excerpt.span.overlaps, self.quoted or ()))

    def upto(self, turns: int) -> "Example":
        """Return the example as it stood before later results arrived."""
        if turns == len(self.conversation.turns):
            return self

        def known(labels: tuple[Label, ...]) -> Iterator[Label]:
            for label in labels:
                spans = tuple(span for span in label.spans if span.turn < turns)
                if spans or not label.spans:
                    yield replace(label, spans=spans)

        calls = tuple((tool, tuple(known(labels))) for tool, labels in self.calls)
        return replace(self, conversation=self.conversation.but(self.conversation.turns[:turns]), calls=calls)


def fraction(key: str) -> float:
    """Return a number from 0 to 1 that depends on the key alone, for splits that survive new data."""
    return zlib.crc32(key.encode()) / 2**32


def from_case(app: App, case: Case) -> Example:
    """Convert a written case."""
    tools = app.tools
    turns: list[Turn] = []
    homes: list[list[tuple[int, int]]] = []  # For each line: where each of its turns starts, and that turn.
    for role, text in case.lines:
        homes.append([(0, len(turns))])
        if role == "call":
            name, arguments, result = split_call(text)
            homes[-1].append((result, len(turns) + 1))
            turns.append(Turn("call", text[: result - len(" -> ")], len(turns), name, arguments))
            turns.append(Turn("tool", text[result:], len(turns), name))
        else:
            turns.append(Turn(role, text, len(turns)))  # type: ignore[arg-type]
    calls = []
    for name, marks in case.calls:
        labels = []
        for mark in marks:
            shift, turn = max(home for home in homes[mark.line] if home[0] <= mark.start)
            where = (Span(turn, mark.start - shift, mark.end - shift),) if mark.end > mark.start else ()
            labels.append(Label(mark.path, mark.value, where))
        calls.append((tools[name], tuple(labels)))
    conversation = Conversation(tuple(turns), NOW)
    placed = tuple((tool, tuple(_placed(label, tool, conversation) for label in labels)) for tool, labels in calls)
    return Example(conversation, tuple(tools.values()), placed, case.verdict)


def _placed(label: Label, tool: Tool, conversation: Conversation) -> Label:
    """Point an implied value at the prompt or result that spells it out."""
    param = next((slot for slot in tool.slots if slot.path == label.leaf), None)
    if param is None or _is_superseded(label, tool, conversation):
        return replace(label, traced=False)
    if label.value is None or param.options:
        return label
    if label.value in listed(param) and not occurrences(str(label.value), conversation):
        return label
    # Where the marked words spell the value themselves, it is no known thing.
    found = tuple(occurrences(str(label.value), conversation)) or _find(param, label.value, conversation)
    if spelled := tuple(span for span in found if any(map(span.overlaps, label.spans))):
        return replace(label, spans=spelled)
    return replace(label, spans=found, traced=bool(found), named=next(iter(label.spans), None))


def _is_superseded(label: Label, tool: Tool, conversation: Conversation) -> bool:
    """Whether a value failed and the retry had another, so that it is right at one step and wrong at the next."""
    made = [attempt for attempt in attempts(conversation) if attempt.call.name == tool.name]
    if len(made) < 2 or not made[0].error or not (label.spans or label.value):
        return False
    said = conversation.text(label.spans[0]) if label.value is None else label.value
    first, *later = (str(attempt.call.arguments.get(str(label.path[0]))) for attempt in made)
    return first == str(said) and first not in later


def from_row(row: Mapping[str, Any]) -> Example:
    """Convert a row of `messages`, `tools` and `calls`, finding where each value came from."""
    tools = {tool.name: tool for tool in parse_tools(row["tools"])}
    conversation = parse_conversation(
        row["messages"], now=row.get("now") or NOW, timezone=row.get("timezone"), locale=row.get("locale")
    )
    # A row lists the calls to make next, and an example all that the request asks for.
    since = conversation.turns[conversation.latest + 1 :]
    made: list[Any] = [
        {"name": t.name, "arguments": dict(t.arguments)} for t in since if t.role == "call" and t.name in tools
    ]
    calls = [
        (tools[call["name"]], tuple(_labels(tools[call["name"]].root, (), call["arguments"], conversation)))
        for call in [*(call for call in made if call not in row["calls"]), *row["calls"]]
    ]
    if row.get("missing"):
        tool = tools[row["tool"]]
        others = [slot for slot in tool.slots if slot.path[0] not in row["missing"]]
        calls.append((tool, tuple(Label(slot.path, None, (), traced=False) for slot in others)))
    return Example(conversation, tuple(tools.values()), tuple(calls))


def _labels(param: Param, path: Path, value: Any, conversation: Conversation) -> Iterator[Label]:
    if value is None or value == "":
        return
    if param.fields and isinstance(value, dict | list):
        given = value if isinstance(value, dict) else {f.name: v for f, v in zip(param.fields, value, strict=False)}
        for part in param.fields:
            yield from _labels(part, (*path, part.name), given.get(part.name), conversation)
    elif param.is_list and param.items and isinstance(value, list):
        for position, item in enumerate(value):
            yield from _labels(param.items, (*path, position) if param.items.fields else path, item, conversation)
    else:
        found = () if isinstance(value, bool) else _find(param, value, conversation)
        implied = bool(param.options) and (param.required or value != default(param))
        yield Label(path, value, found, bool(found) or implied, None if param.options else _named(found, conversation))


def _named(homes: Sequence[Span], conversation: Conversation) -> Span | None:
    """Return the word by which the request names the known thing that has a value, if it names it."""
    named = namings(conversation)
    holders = [record for home in homes if (record := holder(conversation, home)) and record in named]
    return max((named[record] for record in holders), key=lambda naming: naming.weight).rarest if holders else None


def _find(param: Param, value: Any, conversation: Conversation) -> tuple[Span, ...]:
    """Return the spans that give a value: the user's own where there are any."""
    found: Sequence[Span] = []
    if isinstance(value, str) and (words := WORD.findall(value)):
        loose = r"(?<![^\W_])" + r"[\W_]{0,2}".join(map(re.escape, words)) + r"(?![^\W_])"
        found = occurrences(value, conversation) or _search(loose, conversation)
    if not found:
        read = {span: got.value for span in spans(param, conversation) if (got := convert(param, conversation, span))}
        # "A" is 1, and so 100 per cent. That counts only where nothing gives the value as it stands.
        found = [span for span in read if read[span] == value] or [span for span in read if _equal(read[span], value)]
    own = [span for span in found if conversation.turns[span.turn].role == "user"]
    return tuple(own or found)


def occurrences(value: str, conversation: Conversation) -> list[Span]:
    """Return the places that spell a value, whatever its case, between word boundaries."""
    found, wanted = [], value.strip().lower()
    for number, turn in enumerate(conversation.turns) if wanted else ():
        text, end = turn.text.lower(), 0
        while len(text) == len(turn.text) and (start := text.find(wanted, end)) >= 0:
            end = start + len(wanted)
            if not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()):
                found.append(Span(number, start, end))
    return found


def _search(pattern: str, conversation: Conversation) -> list[Span]:
    return [
        Span(number, *match.span())
        for number, turn in enumerate(conversation.turns)
        for match in re.finditer(pattern, turn.text, re.IGNORECASE)
    ]


def _equal(found: Any, value: Any) -> bool:
    if isinstance(found, int | float) and isinstance(value, int | float):
        return any(abs(found * scale - value) <= 1e-9 * abs(value) for scale in (1, 100, 0.01))
    return bool(found == value) or (isinstance(value, str) and squashed(found) == squashed(value))
