"""Ranks many tools by word embeddings alone, so that the reader need only see a few."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np

from elm._conversation.model import Conversation, per_conversation
from elm._english.words import spaced, stems
from elm._judges.embedded.nearness import related, unit
from elm._judges.embedded.passages import stands_alone
from elm._judges.embedded.reader import Floats, Reader
from elm._tools.model import Tool

REQUEST_CHARACTERS = 4_000
"""Embeddings are compared for this much of each end of a request; in between, words must match exactly."""
CACHED_SETS = 16

Wording = tuple[tuple[float, str], ...]
"""A tool's texts, each with its weight."""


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
        return _scores(conversation, self)

    def match(self, text: str, said: frozenset[str] | None = None) -> Floats:
        """Return a score for each tool. `said` is the stems of the text, where they are at hand."""
        ends = (
            text if len(text) < 2 * REQUEST_CHARACTERS else f"{text[:REQUEST_CHARACTERS]} {text[-REQUEST_CHARACTERS:]}"
        )
        ids = sorted({token.id for token in self.reader.vocabulary(spaced(ends)) if token.stem}) or [0]
        said = stems(text) if said is None else said
        near = related((unit(self.reader.embeddings(np.array(ids))) @ self.vectors.T).max(0))
        near = np.maximum(near, [0.9 * (stem in said) for stem in self.stems])[self.members]
        return np.add.reduceat(near * (self.weights + self.names), self.bounds)


@per_conversation
def _scores(conversation: Conversation, index: Index) -> Floats:
    latest = index.match(conversation.request.text, conversation.request_stems)
    earlier = [turn.text for turn in conversation.turns if turn.role == "user"][-3:-1]
    if not earlier or stands_alone(conversation):
        return latest
    return latest + 0.4 * np.max([index.match(text) for text in earlier], axis=0)  # type: ignore[no-any-return]


class Indexer:
    """Remembers recent tool sets, also by their words alone: `bind` makes new tools for each request."""

    def __init__(self, reader: Reader) -> None:
        self._by_tools = lru_cache(maxsize=CACHED_SETS)(self._index)
        self._by_words = lru_cache(maxsize=CACHED_SETS)(partial(_index, reader))

    def __call__(self, tools: tuple[Tool, ...]) -> Index:
        return self._by_tools(tools)

    def _index(self, tools: tuple[Tool, ...]) -> Index:
        tools = tuple(sorted(tools, key=lambda tool: tool.name))  # Even rounding must not depend on their order.
        return replace(self._by_words(tuple(map(_wording, tools))), tools=tools)


def _wording(tool: Tool) -> Wording:
    options = [str(option) for slot in tool.slots for option in slot.enum[:12]]
    return (
        (0.5, " ".join([*(slot.name for slot in tool.slots), *options])),
        (1.0, " ".join([tool.gist[:600], *tool.examples])),
        (2.0, " ".join([tool.name, *tool.aliases])),
    )


def _index(reader: Reader, wordings: tuple[Wording, ...]) -> Index:
    """Return an index that still lacks its tools."""
    roots: dict[int, str] = {}
    bags: list[dict[int, tuple[float, float]]] = []
    for parts in wordings:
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
        rated = np.array(list(bag.values())) * np.log((len(bags) + 1) / np.array([[counts[word]] for word in bag]))
        weights.append(rated[:, 0] / (np.linalg.norm(rated[:, 0]) + 1))
        names.append(rated[:, 1] / (rated[:, 1].sum() + 1))
    return Index(
        reader,
        (),
        [roots.get(word, "") for word in counts],
        unit(reader.embeddings(np.array(list(counts)))),
        [positions[word] for bag in bags for word in bag],
        np.concatenate(weights),
        np.concatenate(names),
        np.cumsum([0, *map(len, bags[:-1])]).tolist(),
    )
