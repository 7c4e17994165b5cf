"""A conversation's records, and the words by which the request names them."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice

from rapidfuzz import distance, process

from elm._conversation.model import Conversation, Span, per_conversation
from elm._conversation.searched import searched
from elm._english.requests import places
from elm._english.words import WORD, stem
from elm._records.model import Record, is_id_like
from elm._records.prose import read_records

SEARCHED_TURNS = 60
SEARCHED_CHARACTERS = 1_000
"""Of the request, from its end."""
CACHED_LENGTH = 4_000
MOST_SHARING = 40
"""A word in more records than this names none of them."""
MISSPELT = 0.7


@dataclass(frozen=True)
class Naming:
    """How the request names one record."""

    words: Mapping[Span, float]
    """Each word counts 1 if no other record has it, and less the more do."""

    @cached_property
    def weight(self) -> float:
        return sum(self.words.values())

    @property
    def rarest(self) -> Span:
        return max(self.words, key=self.words.__getitem__)


_remembered = lru_cache(maxsize=512)(read_records)


@per_conversation
def records_in(conversation: Conversation, number: int) -> list[Record]:
    """Return a turn's records. What people and the assistant say has none."""
    turn = conversation.turns[number]
    if turn.role in ("user", "assistant"):
        return []
    read = _remembered if len(turn.text) <= CACHED_LENGTH else read_records
    heading = (0, len(turn.name)) if turn.role == "call" else None
    return read(searched(conversation, number), number, is_result=turn.role == "tool", heading=heading, whole=turn.text)


@per_conversation
def known(conversation: Conversation) -> list[Record]:
    """Return the records that have values, from the system prompts and the recent turns."""
    recent = len(conversation.turns) - SEARCHED_TURNS
    numbers = [number for number, turn in enumerate(conversation.turns) if turn.role == "system" or number >= recent]
    return [record for number in numbers for record in records_in(conversation, number) if record.fields]


@per_conversation
def namings(conversation: Conversation) -> dict[Record, Naming]:
    """Return the records that share words with the request, the best named first."""
    holders: dict[str, list[Record]] = defaultdict(list)
    for record in known(conversation):
        for root in record.words:
            holders[root] += [record, record.owner] if record.owner else [record]
    text, vocabulary = conversation.request.text, [word for word in holders if word.isalpha()]
    found: dict[Record, dict[str, tuple[Span, float]]] = defaultdict(dict)
    for word in WORD.finditer(text, max(0, len(text) - SEARCHED_CHARACTERS)) if holders else ():
        root = stem(word[0])
        for meant in [root] if root in holders else _near(root, vocabulary):
            sharing = dict.fromkeys(holders[meant])
            weight = (1 if meant == root else MISSPELT) / math.sqrt(len(sharing))
            for record in sharing if len(sharing) <= MOST_SHARING else ():
                found[record].setdefault(meant, (Span(conversation.latest, *word.span()), weight))
    named = {record: Naming(dict(own.values())) for record, own in found.items()}
    return dict(sorted(named.items(), key=lambda pair: (-pair[1].weight, -pair[0].turn)))


@per_conversation
def placed(conversation: Conversation) -> dict[Record, Span]:
    """Return the records that the request may name by their place in the newest list, each with those words."""
    text = conversation.request.text
    wanted = places(text, max(0, len(text) - SEARCHED_CHARACTERS))
    listed = [record for record in known(conversation) if record.peers > 1 and record.has_id] if wanted else []
    latest = max((record.turn for record in listed), default=-1)
    return {
        record: Span(conversation.latest, *words)
        for record in listed
        if record.turn == latest
        and (words := wanted.get(record.position) or wanted.get(record.position - record.peers))
    }


@per_conversation
def newest(conversation: Conversation) -> list[Record]:
    """Return the first things of the latest result that has any with an id."""
    records = [record for record in known(conversation) if conversation.turns[record.turn].role == "tool"]
    turn = next((record.turn for record in reversed(records) if record.has_id), None)
    return list(islice((record for record in records if record.turn == turn and record.has_id), 2))


def in_focus(conversation: Conversation, record: Record) -> bool:
    """Whether the last call was about a record."""
    return any(
        is_id_like(value := record.text(part)) and value in _last_arguments(conversation) for part in record.fields[:20]
    )


@per_conversation
def _last_arguments(conversation: Conversation) -> set[str]:
    calls = [number for number, turn in enumerate(conversation.turns) if turn.role == "call"][-1:]
    return {r.text(part) for number in calls for r in records_in(conversation, number) for part in r.fields}


def _near(root: str, vocabulary: list[str]) -> list[str]:
    """Return the words that this one misspells or shortens."""
    if len(root) < 3 or not root.isalpha():
        return []
    typos = process.extract(root, vocabulary, scorer=distance.OSA.distance, score_cutoff=1) if len(root) > 4 else []
    return [word for word, *_ in typos] or [word for word in vocabulary if word.startswith(root)][:2]


@per_conversation
def holder(conversation: Conversation, span: Span) -> Record | None:
    """Return the record that has a field at a span."""
    records = records_in(conversation, span.turn)
    return next((r for r in records for part in r.fields if part.start < span.end and span.start < part.end), None)
