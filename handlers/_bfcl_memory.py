"""Joins `elm.handlers.memory` to the BFCL runner's three stores. Each step is worked out from the turn's messages."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from elm import Judge
from elm.handlers.bfcl import Decoded
from elm.handlers.memory import asks, recall, remember

Message = Mapping[str, Any]
Entries = dict[Any, str]
"""A store's texts, oldest first, by key or id."""
Results = list[list[Any]]
"""For each step of this turn so far: its calls' results."""


@dataclass(frozen=True)
class Store:
    """A set of memory tools, and the limits that they enforce."""

    tools: frozenset[str]
    """All that the policy uses. None of them clears or removes."""
    size: int
    count: int
    reads: Sequence[Callable[[Results], list[Decoded]]]
    """The calls of each step of reading it."""
    entries: Callable[[Results], Entries]
    add: Callable[[int, str], Decoded]
    replace: Callable[[Any, str], Decoded]


STORES = (
    Store(
        frozenset(f"archival_memory_{verb}" for verb in ("list_keys", "retrieve", "add", "replace")),
        size=2_000,
        count=50,
        reads=(
            lambda _: [{"archival_memory_list_keys": {}}],
            lambda results: [{"archival_memory_retrieve": {"key": key}} for key in results[0][0]["keys"]],
        ),
        entries=lambda results: {key: got["value"] for key, got in zip(results[0][0]["keys"], results[1], strict=True)},
        add=lambda position, text: {"archival_memory_add": {"key": f"notes_{position + 1}", "value": text}},
        replace=lambda key, text: {"archival_memory_replace": {"key": key, "value": text}},
    ),
    Store(
        frozenset(f"archival_memory_{verb}" for verb in ("retrieve_all", "add", "update")),
        size=2_000,
        count=50,
        reads=(lambda _: [{"archival_memory_retrieve_all": {}}],),
        entries=lambda results: dict(sorted((entry["id"], entry["text"]) for entry in results[0][0]["result"])),
        add=lambda _, text: {"archival_memory_add": {"text": text}},
        replace=lambda number, text: {"archival_memory_update": {"vec_id": number, "new_text": text}},
    ),
    Store(
        frozenset(f"memory_{verb}" for verb in ("retrieve", "append", "update")),
        size=10_000,
        count=1,
        reads=(lambda _: [{"memory_retrieve": {}}],),
        # An empty summary is told as an error. Appending is safe whatever the error was.
        entries=lambda results: {} if "error" in results[0][0] else {0: results[0][0]["memory_content"]},
        add=lambda _, text: {"memory_append": {"text": text}},
        replace=lambda _, text: {"memory_update": {"text": text}},
    ),
)


def store_among(tools: Sequence[Mapping[str, Any]]) -> Store | None:
    """Return the store whose tools are all on offer."""
    names = {tool["name"] for tool in tools}
    return next((store for store in STORES if store.tools <= names), None)


def memory_step(store: Store, messages: Sequence[Message], judge: Judge | None) -> list[Decoded] | str:
    """Return the next calls: read, then write what is new. After those comes the quote, or no call and no text."""
    latest = max(position for position, message in enumerate(messages) if message["role"] == "user")
    said, results = messages[latest]["content"], _results(messages[latest + 1 :])
    for step, read in enumerate(store.reads):
        if not (calls := read(results)):
            results.insert(step, [])
        elif step == len(results):
            return calls
    entries = store.entries(results)
    keys, texts = list(entries), list(entries.values())
    written = [result for step in results[len(store.reads) :] for result in step]
    if refused := [result["error"] for result in written if "error" in result]:
        raise ValueError(f"The store refused a write: {refused[0]}")
    if not written and (changes := remember(texts, said, size=store.size, count=store.count)):
        return [
            store.replace(keys[at], text) if at < len(keys) else store.add(at, text) for at, text in changes.items()
        ]
    quote = recall(texts, said, judge=judge) if asks(said) else None
    return quote.text if quote else []


def _results(messages: Sequence[Message]) -> Results:
    results: Results = []
    for message in messages:
        if message["role"] == "assistant":
            results.append([])
        elif message["content"].startswith("{"):
            results[-1].append(json.loads(message["content"]))
        else:
            raise ValueError(f"A memory tool failed: {message['content']}")
    return results
