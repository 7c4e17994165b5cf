"""Runs the reader, and gives its scores in terms of spans and options."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from elm._conversation.model import Conversation, Span, per_conversation
from elm._judges.base import count_tokens
from elm._judges.embedded.inputs import MAX_EXCERPTS, Input, Layout, Shown, Typesetter, core
from elm._judges.embedded.runtime import Session
from elm._judges.embedded.settings import Settings
from elm._judges.embedded.tokens import Vocabulary
from elm._quoting.excerpts import Excerpt
from elm._records.model import Range
from elm._tools.model import Param, Tool

Floats = NDArray[np.float32]
UNSEEN = -14.0
"""The logit of a span or option that the reader was not shown."""
APPLIES, COUNTS, EXACT = 0, slice(1, 6), 6
"""Of a tool's verdicts: whether it applies; one to four calls, and more; whether the calls shown are exact."""
CACHED_PASSES = 256


def blend(whole: float, part: float) -> float:
    """Join two readings' logits, to order candidates by. The chooser is also given each alone."""
    return 0.35 * max(whole, -9) + 0.65 * part


@dataclass(frozen=True, eq=False)
class SlotReading:
    """What the reader made of one parameter."""

    param: Param
    layout: Layout
    opening: Floats
    closing: Floats
    """A span's logit is its first token's opening plus its last token's closing."""
    stated: float
    options: list[tuple[Any, float, list[Span]]]
    """Each offered value, its logit and the words that suggest it."""
    links: Floats
    """For two tokens in the order of the text: the logit that their values belong to one call."""
    parts: "dict[Span, SlotReading]" = field(default_factory=dict)
    """Readings of stretches of the request, each alone."""
    unblended: "SlotReading | None" = None
    """Where there are parts: the reading of the whole request, without them."""

    def offered(self, value: Any) -> float | None:
        """Return the logit of one of the schema's own values."""
        return next((logit for option, logit, _ in self.options if option == value), None)

    def score(self, conversation: Conversation, span: Span) -> float:
        whole, part = self.scores(conversation, span)
        if part is None:
            return UNSEEN if whole is None else whole
        return part if whole is None else blend(whole, part)

    def scores(self, conversation: Conversation, span: Span) -> tuple[float | None, float | None]:
        """Return a span's logit in the whole reading and in its own part's, where they saw it."""
        at = self.layout.locate(core(self.param, conversation, span))
        whole = max(float(self.opening[at[0]] + self.closing[at[1]]), UNSEEN) if at else None
        for window, part in self.parts.items():
            if window.overlaps(span) and span.end <= window.end and (own := part.score(conversation, span)) > UNSEEN:
                return whole, own
        return whole, None

    def highest(self, conversation: Conversation) -> float:
        """Return the best logit of any option or span, or of the parameter being stated at all."""
        spans = [] if self.param.options else self.pointed(conversation)
        return max([self.stated - 3, *(logit for _, logit, _ in self.options), *(score for _, score in spans)])

    def touching(self, conversation: Conversation, span: Span) -> float:
        """Return the best logit of any span that overlaps this one."""
        return max((score for other, score in self.pointed(conversation) if other.overlaps(span)), default=UNSEEN)

    def pointed(self, conversation: Conversation) -> list[tuple[Span, float]]:
        """Return the spans that the reader scores highest, in the whole or in any part."""
        if not self.parts:
            return self._best
        return _pointed_anywhere(conversation, self)

    @cached_property
    def _best(self) -> list[tuple[Span, float]]:
        turn = np.array([turn if start >= 0 else -1 for turn, start in self.layout.starts])
        allowed = np.triu((turn[:, None] == turn) & (turn >= 0))
        scores = np.where(allowed, self.opening[:, None] + self.closing, -np.inf).ravel()
        top = np.flatnonzero(scores > max(min(-5, scores.max() - 4), UNSEEN))
        top = top[np.argsort(-scores[top], kind="stable")][: 12 + 2 * int((scores > -1).sum())][:96]
        return [(self.layout.span(*divmod(int(index), len(turn))), float(scores[index])) for index in top]


@per_conversation
def _pointed_anywhere(conversation: Conversation, whole: SlotReading) -> list[tuple[Span, float]]:
    spans = dict.fromkeys(span for reading in (whole, *whole.parts.values()) for span, _ in reading._best)
    return [(span, whole.score(conversation, span)) for span in spans]


@dataclass(frozen=True, eq=False)
class Reading:
    """What the reader made of one tool."""

    applies: float
    """A logit."""
    counts: list[float]
    """Given that it applies: the probabilities of one to four calls, and of more."""
    slots: dict[tuple[str, ...], SlotReading]


class Reader:
    """The int8 encoder of a model folder."""

    def __init__(self, folder: Path, settings: Settings, threads: int | None = None) -> None:
        self.settings = settings
        self.vocabulary = Vocabulary(folder / "tokenizer.json", folds_codes=settings.folds_codes)
        self._typesetter = Typesetter(self.vocabulary, settings)
        with np.load(folder / "words.npz", allow_pickle=False) as stored:
            self._words, self._scales = stored["words"], stored["scales"]
        self._session = Session(folder / "reader.onnx", threads)
        self._shapes = self._session.shapes
        # Each step of one turn repeats the passes that hold no result.
        self._passes = lru_cache(maxsize=CACHED_PASSES)(lambda given: self.encode(given))

    def embeddings(self, ids: NDArray[np.int64]) -> Floats:
        return self._words[ids] * self._scales[ids, None]  # type: ignore[no-any-return]

    def encode(self, given: Input) -> list[Floats]:
        """Run the bare network. One pass at a time, since quantisation would make a batch's rows affect each other."""
        rows = np.array(given.rows, dtype=np.int64)
        parts = {"words": self.embeddings(rows[:, 0]), "rows": rows[:, : self._shapes["rows"][-1]], **given.pools()}
        inputs = {name: np.asarray(parts[name])[None] for name in self._shapes}
        verdicts, *pointers = (output[0].copy() for output in self._session.run(inputs))
        return [np.atleast_2d(verdicts), *pointers]

    def compare(
        self, conversation: Conversation, tools: Sequence[Tool], window: Range | None = None
    ) -> dict[Tool, Reading]:
        """Read which tools apply, from a view that holds no tool result or from a stretch of the request."""
        heats, found = -(-len(tools) // self.settings.side_by_side), dict[Tool, Reading]()
        for number in range(heats):
            heat = sorted(tools[number::heats], key=lambda tool: tool.name)
            verdicts = self._run(conversation, self._typesetter.comparison(conversation, heat, window))[0]
            found |= {tool: _reading(own, {}) for tool, own in zip(heat, verdicts, strict=True)}
        return found

    def read(self, conversation: Conversation, tool: Tool, window: Range | None = None) -> Reading:
        """Read a tool with its parameters."""
        return _read(conversation, self, tool, window)

    def check(self, conversation: Conversation, calls: Sequence[Shown]) -> float:
        """Return the logit that these calls do exactly what was asked, now."""
        return float(self._run(conversation, self._typesetter.check(conversation, calls))[0][0, EXACT])

    def step(self, conversation: Conversation, tools: Sequence[Tool]) -> dict[Tool, float]:
        """Return the logit that each tool is next, against 0 for none."""
        tools = sorted(tools, key=lambda tool: tool.name)
        verdicts = self._run(conversation, self._typesetter.step(conversation, tools))[0]
        return dict(zip(tools, verdicts[:, APPLIES].tolist(), strict=True))

    def quote(self, conversation: Conversation, excerpts: Sequence[Excerpt]) -> list[float]:
        """Return the logit that each excerpt answers the request."""
        groups = (excerpts[start : start + MAX_EXCERPTS] for start in range(0, len(excerpts), MAX_EXCERPTS))
        passes = (self._run(conversation, self._typesetter.quote(conversation, group)) for group in groups)
        return [logit for verdicts, *_ in passes for logit in verdicts[:, APPLIES].tolist()]

    def _run(self, conversation: Conversation, layout: Layout) -> list[Floats]:
        count_tokens(conversation, len(layout.rows))
        return self._passes(layout.input)


@per_conversation
def _read(conversation: Conversation, reader: Reader, tool: Tool, window: Range | None) -> Reading:
    passes = [
        (layout, reader._run(conversation, layout))
        for layout in reader._typesetter.readings(conversation, tool, window)
    ]
    slots = {slot.param.path: slot for layout, (_, *pointers) in passes for slot in _slots(layout, *pointers)}
    return _reading(passes[0][1][0][0], slots)


def _reading(verdicts: Floats, slots: dict[tuple[str, ...], SlotReading]) -> Reading:
    odds = np.exp(verdicts[COUNTS] - verdicts[COUNTS].max())
    return Reading(float(verdicts[APPLIES]), (odds / odds.sum()).tolist(), slots)


def _slots(layout: Layout, *outputs: Floats) -> list[SlotReading]:
    first, last, inner, stated, evidence, links = outputs
    size = len(layout.starts)
    total = inner[:, :size].cumsum(1)
    opening, closing = first[:, :size] - total + inner[:, :size], last[:, :size] + total
    logits = np.logaddexp.reduce(evidence[:, :size], axis=1).tolist()
    options = [
        (p, value, logits[i], _anchors(layout, evidence[i, :size])) for i, (p, value, _) in enumerate(layout.options)
    ]
    left, right = np.split(links[:size], 2, axis=1)
    pairs = left @ right.T / left.shape[1] ** 0.5
    return [
        SlotReading(
            param, layout, opening[i], closing[i], float(stated[i]), [o[1:] for o in options if o[0] is param], pairs
        )
        for i, (param, *_) in enumerate(layout.slots)
    ]


def _anchors(layout: Layout, evidence: Floats) -> list[Span]:
    """Return the best tokens that lie well apart."""
    kept: list[int] = []
    for token in np.argsort(-evidence, kind="stable")[:8].tolist():
        if evidence[token] > evidence.max() - 1.5 and all(abs(token - other) > 5 for other in kept):
            kept.append(token)
    return [layout.span(token, token) for token in kept if token and layout.starts[token][1] >= 0]
