"""Ranks many tools by word embeddings alone, so that the reader need only see a few."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from elm._conversation.model import Conversation
from elm._english.words import spaced, stems
from elm._judges.embedded.passages import stands_alone
from elm._judges.embedded.reader import Floats, Reader
from elm._tools.model import Tool

REQUEST_CHARACTERS = 4_000
"""Embeddings are compared for this much of each end of a request; in between, words must match exactly."""


@dataclass(frozen=True, eq=False)
class Index:
    """The words of a tool set."""

    reader: Reader
    tools: tuple[Tool, ...]
    stems: list[str]
    vectors: Floats
    members: list[int]
    weights: Floats
    names: Floats
    bounds: list[int]
    """Each tool's words lie in `members` from its bound on, with their weights overall and within its name."""

    def scores(self, conversation: Conversation) -> Floats:
        """Return how well each tool's words match the latest request and, less so, the two before it."""
        requests = [turn.text for turn in conversation.turns if turn.role == "user"][-3:]
        requests = requests[-1:] if stands_alone(conversation) else requests
        latest, *earlier = (self.match(text) for text in reversed(requests))
        return latest + 0.4 * np.max(earlier, axis=0) if earlier else latest

    def match(self, text: str) -> Floats:
        ends = (
            text if len(text) < 2 * REQUEST_CHARACTERS else f"{text[:REQUEST_CHARACTERS]} {text[-REQUEST_CHARACTERS:]}"
        )
        ids = sorted({token.id for token in self.reader.vocabulary(spaced(ends)) if token.stem}) or [0]
        said = stems(text)
        near = ((_unit(self.reader, ids) @ self.vectors.T).max(0) - 0.2).clip(0) / 0.8
        near = np.maximum(near, [0.9 * (stem in said) for stem in self.stems])[self.members]
        return np.add.reduceat(near * (self.weights + self.names), self.bounds)


def index(reader: Reader, tools: tuple[Tool, ...]) -> Index:
    tools = tuple(sorted(tools, key=lambda tool: tool.name))  # Even rounding must not depend on their order.
    roots: dict[int, str] = {}
    bags: list[dict[int, tuple[float, float]]] = []
    for tool in tools:
        options = [str(option) for slot in tool.slots for option in slot.enum[:12]]
        parts = (
            (0.5, " ".join([*(slot.name for slot in tool.slots), *options])),
            (1.0, " ".join([tool.gist[:600], *tool.examples])),
            (2.0, " ".join([tool.name, *tool.aliases])),
        )
        bags.append({0: (0.0, 0.0)})
        for weight, text in parts:
            for token in reader.vocabulary(spaced(text)):
                if token.stem:
                    roots.setdefault(token.id, token.stem)
                    bags[-1][token.id] = weight, float(weight == 2)
    counts = Counter(word for bag in bags for word in bag)
    positions = {word: position for position, word in enumerate(counts)}
    weights, names = [], []
    for bag in bags:
        rated = np.array(list(bag.values())) * np.log((len(tools) + 1) / np.array([[counts[word]] for word in bag]))
        weights.append(rated[:, 0] / (np.linalg.norm(rated[:, 0]) + 1))
        names.append(rated[:, 1] / (rated[:, 1].sum() + 1))
    return Index(
        reader,
        tools,
        [roots.get(word, "") for word in counts],
        _unit(reader, list(counts)),
        [positions[word] for bag in bags for word in bag],
        np.concatenate(weights),
        np.concatenate(names),
        np.cumsum([0, *map(len, bags[:-1])]).tolist(),
    )


def _unit(reader: Reader, ids: list[int]) -> Floats:
    vectors = reader.embeddings(np.array(ids))
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6)  # type: ignore[no-any-return]
