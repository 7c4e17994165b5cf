"""Runs the reader, and gives its scores in terms of spans and options."""

import os
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from elm._conversation.model import Conversation, Span
from elm._judges.base import count_tokens
from elm._judges.embedded.inputs import Input, Layout, Range, core, layouts
from elm._judges.embedded.tokens import Vocabulary
from elm._tools.model import Param, Tool

Floats = NDArray[np.float32]
UNSEEN = -14.0
"""The logit of a span or option that the reader was not shown."""
MAX_THREADS = 4
CACHED_PASSES = 256


def blend(whole: float, part: float) -> float:
    """Join two readings' logits."""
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

    def score(self, conversation: Conversation, span: Span) -> float:
        at = self.layout.locate(core(self.param, conversation, span))
        whole = max(float(self.opening[at[0]] + self.closing[at[1]]), UNSEEN) if at else UNSEEN
        for window, part in self.parts.items():
            if window.overlaps(span) and span.end <= window.end and (own := part.score(conversation, span)) > UNSEEN:
                return blend(whole, own) if at else own
        return whole

    def pointed(self, conversation: Conversation) -> list[tuple[Span, float]]:
        """Return the spans that the reader scores highest, in the whole or in any part."""
        if not self.parts:
            return self._best
        spans = dict.fromkeys(span for reading in (self, *self.parts.values()) for span, _ in reading._best)
        return [(span, self.score(conversation, span)) for span in spans]

    @cached_property
    def _best(self) -> list[tuple[Span, float]]:
        turn = np.array([turn if start >= 0 else -1 for turn, start in self.layout.starts])
        allowed = np.triu((turn[:, None] == turn) & (turn >= 0))
        scores = np.where(allowed, self.opening[:, None] + self.closing, -np.inf).ravel()
        top = np.flatnonzero(scores > max(min(-5, scores.max() - 4), UNSEEN))
        top = top[np.argsort(-scores[top], kind="stable")][: 12 + 2 * int((scores > -1).sum())][:96]
        return [(self.layout.span(*divmod(int(index), len(turn))), float(scores[index])) for index in top]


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

    def __init__(self, folder: Path, threads: int | None = None) -> None:
        self.vocabulary = Vocabulary(folder / "tokenizer.json")
        with np.load(folder / "words.npz", allow_pickle=False) as stored:
            self._words, self._scales = stored["words"], stored["scales"]
        settings = onnxruntime.SessionOptions()
        wanted = os.environ.get("OMP_NUM_THREADS", "")
        settings.intra_op_num_threads = threads or (
            int(wanted) if wanted.isdigit() else min(os.cpu_count() or 1, MAX_THREADS)
        )
        settings.add_session_config_entry("session.force_spinning_stop", "1")
        settings.enable_mem_pattern = False  # Every input has another length.
        self._session = onnxruntime.InferenceSession(folder / "reader.onnx", settings, ["CPUExecutionProvider"])
        # Each step of one turn repeats the passes that hold no result.
        self._passes = lru_cache(maxsize=CACHED_PASSES)(lambda given: self.encode(given))

    def embeddings(self, ids: NDArray[np.int64]) -> Floats:
        return self._words[ids] * self._scales[ids, None]  # type: ignore[no-any-return]

    def encode(self, given: Input) -> list[Floats]:
        """Run the bare network. One pass at a time, since quantisation would make a batch's rows affect each other."""
        rows = np.array(given.rows, dtype=np.int64)
        slots, options = given.pools()
        parts = {"words": self.embeddings(rows[:, 0]), "rows": rows, "slots": slots, "options": options}
        inputs = {name: np.asarray(part)[None] for name, part in parts.items()}
        return [output[0].copy() for output in self._session.run(None, inputs)]

    def glance(self, conversation: Conversation, tool: Tool, window: Range | None = None) -> Reading:
        """Read whether a tool applies, from a view that holds no tool result or from a stretch of the request."""
        return self._read(conversation, tool, window, brief=True)

    def read(self, conversation: Conversation, tool: Tool, window: Range | None = None) -> Reading:
        """Read a tool with all its parameters."""
        return self._read(conversation, tool, window, brief=False)

    def _read(self, conversation: Conversation, tool: Tool, window: Range | None, *, brief: bool) -> Reading:
        key = (self, tool, window, brief)
        if key not in conversation.memo:
            slots: dict[tuple[str, ...], SlotReading] = {}
            counts = []
            for layout in layouts(conversation, tool, self.vocabulary, brief=brief, window=window):
                count_tokens(conversation, len(layout.rows))
                count, *pointers = self._passes(layout.input)
                counts.append(count)
                slots |= {} if brief else {slot.param.path: slot for slot in _slots(layout, *pointers)}
            conversation.memo[key] = _reading(counts[0], slots)
        return conversation.memo[key]  # type: ignore[no-any-return]


def _reading(count: Floats, slots: dict[tuple[str, ...], SlotReading]) -> Reading:
    odds = np.exp(count[1:] - count[1:].max())
    return Reading(float(count[0]), (odds / odds.sum()).tolist(), slots)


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
