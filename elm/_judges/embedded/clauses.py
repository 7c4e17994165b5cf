"""Reads each part of a compound request alone: the reader is surer of a short text than of a long one."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace

from elm._conversation.model import Conversation, Span
from elm._english.requests import parts
from elm._judges.embedded.reader import UNSEEN, Reader, Reading, SlotReading, blend
from elm._judges.embedded.scored import sigmoid
from elm._judges.embedded.shortlist import Index
from elm._tools.model import Tool

TOOLS_PER_PART = 2
WORTH_READING = -1.0


class Clauses:
    """Which tools each part of the latest request asks for."""

    def __init__(self, reader: Reader, conversation: Conversation) -> None:
        self.reader, self.conversation = reader, conversation
        self.windows = parts(conversation.request.text)
        self.verdicts: list[dict[Tool, Reading]] = [{} for _ in self.windows]

    def compare(self, index: Index, tools: Sequence[Tool]) -> None:
        """Ask of each part which applies: one of the first tools, or of those whose words are most like its own."""
        text = self.conversation.request.text
        for window, found in zip(self.windows, self.verdicts, strict=True):
            similar = dict(zip(index.tools, index.match(text[slice(*window)]).tolist(), strict=True))
            nearest = sorted(tools, key=lambda tool: (-similar[tool], tool.name))[:TOOLS_PER_PART]
            found |= self.reader.compare(
                self.conversation, [*dict.fromkeys([*nearest, *tools[:TOOLS_PER_PART]])], window
            )

    def logits(self, tool: Tool) -> list[float]:
        return [found[tool].applies if tool in found else UNSEEN / 2 for found in self.verdicts]

    def margins(self, tool: Tool) -> list[float]:
        """By how much the tool beats every other in each part."""
        rivals = [max([-3.0, *(r.applies for t, r in found.items() if t is not tool)]) for found in self.verdicts]
        return [own - rival for own, rival in zip(self.logits(tool), rivals, strict=True)]

    def asks(self, tool: Tool) -> list[float]:
        """How likely each part is to ask for the tool, and for no other."""
        pairs = zip(self.logits(tool), self.margins(tool), strict=True)
        return [sigmoid(logit) * sigmoid(margin + 1) for logit, margin in pairs]

    def of(self, span: Span | None) -> int | None:
        if not (self.windows and span and span.turn == self.conversation.latest):
            return None
        return bisect_right([start for start, _ in self.windows], span.start) - 1

    def read(self, tool: Tool) -> Reading:
        """Return the whole request's reading, joined by those of the parts that ask for the tool."""
        whole = self.reader.read(self.conversation, tool)
        asking = [w for w, logit in zip(self.windows, self.logits(tool), strict=True) if logit > WORTH_READING]
        local = {Span(self.conversation.latest, *w): self.reader.read(self.conversation, tool, w) for w in asking}
        if not local:
            return whole
        slots = {
            path: _joined(
                slot, {window: reading.slots[path] for window, reading in local.items() if path in reading.slots}
            )
            for path, slot in whole.slots.items()
        }
        return replace(whole, slots=slots)


def _joined(whole: SlotReading, parts: dict[Span, SlotReading]) -> SlotReading:
    options = []
    for value, logit, anchors in whole.options:
        found = [o for part in parts.values() for o in part.options if o[0] == value]
        likely = [(value, blend(logit, own), at[:1]) for _, own, at in found if own > -2]
        options += likely or [(value, blend(logit, max((own for _, own, _ in found), default=logit)), anchors)]
    stated = blend(whole.stated, max((part.stated for part in parts.values()), default=whole.stated))
    return replace(whole, parts=parts, unblended=whole, options=options, stated=stated)
