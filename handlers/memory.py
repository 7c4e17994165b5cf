"""A memory for a chat app, as a fixed policy: keep the user's statements word for word, and answer by quoting one.

The app owns the store, which is a list of texts. Nothing is kept here.

    for position, text in remember(entries, message, size=2000, count=50).items():
        entries[position : position + 1] = [text]
    quote = recall(entries, question)
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from elm import Judge, Quote, Selector, Source, split_sentences

__all__ = ["asks", "recall", "remember"]

WORD = re.compile(r"\w+")
SPECIFIC = re.compile(r"\b\d\w*|(?<=[\w,] )[\"'“‘(]?[A-Z]\w+")
"""A number, or a name: a word with a capital inside a sentence."""
SPECIFIC_WORTH = 3.0
QUESTION = re.compile(r"\?\W*\Z")

Note = list[str]
"""The sentences of one message. An entry has a line for each note, the newest first."""


def asks(message: str) -> bool:
    """Whether a message holds a question, by its question mark."""
    return any(map(QUESTION.search, split_sentences(message)))


def recall(entries: Sequence[str], question: str, *, judge: Judge | None = None) -> Quote | None:
    """Return the kept sentence that answers a question, if any. Its `source.message` is the entry's position."""
    results = ({"role": "tool", "content": entry} for entry in entries)
    quote = Selector([], judge=judge).quote([{"role": "user", "content": question}, *results])
    if quote is None:
        return None

    def in_store(source: Source) -> Source:
        return replace(source, message=source.message and source.message - 1)

    others = tuple(replace(other, source=other.source and in_store(other.source)) for other in quote.runners_up)
    return replace(quote, source=in_store(quote.source), runners_up=others)


def remember(entries: Sequence[str], message: str, *, size: int, count: int = 1) -> dict[int, str]:
    """Return the new text of each entry that changes, by position. A position past the end is a new entry.

    The store holds `count` entries of `size` characters. Nothing is dropped until its last entry is full.
    """
    held = {sentence for entry in entries for sentence in split_sentences(entry)}
    statements = dict.fromkeys(sentence for sentence in split_sentences(message) if not QUESTION.search(sentence))
    fresh = [sentence for sentence in statements if sentence not in held and len(sentence) <= size]
    changes: dict[int, str] = {}
    for position in range(max(len(entries) - 1, 0), count):
        old = entries[position] if position < len(entries) else ""
        note: Note = []
        while fresh and len(_written([[*note, fresh[0]], [old]])) <= size:
            note.append(fresh.pop(0))
        if note:
            changes[position] = _written([note, [old]])
    if fresh and (entries or changes):
        texts = dict(enumerate(entries)) | changes
        position, text = _make_room(list(texts.values()), fresh, size)
        changes |= {position: text} if text != texts[position] else {}
    return changes


def _make_room(entries: Sequence[str], fresh: Note, size: int) -> tuple[int, str]:
    """Put a note into the entry that tells least, and keep of both the sentences that tell most for their length."""
    store = [[split_sentences(line) for line in entry.split("\n")] for entry in entries]
    worth = _worth([*fresh, *(sentence for notes in store for note in notes for sentence in note)])
    position = min(range(len(store)), key=lambda at: sum(worth(sentence) for note in store[at] for sentence in note))
    notes = [fresh, *store[position]]
    sentences = (sentence for note in notes for sentence in note)
    kept, room = set(), size + 1
    for sentence in sorted(sentences, key=lambda sentence: -worth(sentence) / len(sentence)):
        if len(sentence) < room:
            kept.add(sentence)
            room -= len(sentence) + 1
    return position, _written([[sentence for sentence in note if sentence in kept] for note in notes])


def _worth(sentences: Sequence[str]) -> Callable[[str], float]:
    """Return a measure of what a sentence tells: its words that few others have, and above all names and numbers."""
    holders = Counter(word for sentence in sentences for word in set(WORD.findall(sentence.lower())))

    def worth(sentence: str) -> float:
        specific = set(WORD.findall(" ".join(SPECIFIC.findall(sentence)).lower()))
        words = set(WORD.findall(sentence.lower()))
        return math.fsum((1 + SPECIFIC_WORTH * (word in specific)) / holders[word] for word in words)

    return worth


def _written(notes: Sequence[Note]) -> str:
    """A sentence with no mark at its end gets a line break, or it would run into the next."""
    lines = ("".join(said + (" " if said.endswith(tuple(".?!")) else "\n") for said in note)[:-1] for note in notes)
    return "\n".join(filter(None, lines))
