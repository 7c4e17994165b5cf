"""The part of a very long conversation in which values and records are looked for."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from elm._conversation.model import Conversation, per_conversation
from elm._english.words import stems
from elm._errors import MAX_CHARACTERS, MAX_SCANNED

STRETCH = 600
BREAKS = (("\n\n", 0), ("},", 2), ("\n", 0), (". ", 1), (" ", 0))
"""Where a stretch may end, the best first, and how much of the mark it keeps."""
ASKING = 300
"""Characters at each end of the request, whose words say what to look for."""
TERM = re.compile(r"\w+(?:[-@./]\w+)*")


class Stretch(NamedTuple):
    turn: int
    start: int
    end: int


@per_conversation
def searched(conversation: Conversation, turn: int) -> str:
    """Return a turn's text with spaces for whatever is not searched, so that every position stays the same."""
    text, pieces, at = conversation.turns[turn].text, [], 0
    for start, end in searched_ranges(conversation, turn):
        # What follows a gap starts a line. An empty line would end a table.
        pieces += [(" " if text[start] == "\n" else "\n").rjust(start - at) if start > at else "", text[start:end]]
        at = end
    return "".join(pieces).ljust(len(text))


def searched_ranges(conversation: Conversation, turn: int) -> list[tuple[int, int]]:
    """Return the stretches of a turn that are searched. A slow pattern is run on these, and not over the spaces."""
    kept, text = _thinned(conversation), conversation.turns[turn].text
    return kept[turn] if kept else [(0, len(text))] if text else []


@per_conversation
def _thinned(conversation: Conversation) -> list[list[tuple[int, int]]]:
    """Keep what shares rare words with the request, and the ends of the prompts and of the latest turns."""
    turns = conversation.turns
    size = sum(len(turn.text) for turn in turns)
    if size <= MAX_SCANNED:
        return []
    stretches = [Stretch(number, *at) for number, turn in enumerate(turns) for at in _cuts(turn.text)]
    terms = _terms(conversation.request.text)
    lowered = (turns[turn].text[start:end].lower() for turn, start, end in stretches)
    shared = [[term for term in terms if term in text] for text in lowered]
    counts = Counter(term for own in shared for term in own)

    def worth(number: int) -> float:
        turn, start, end = stretches[number]
        is_request = turn == conversation.latest
        age = 0 if is_request or turns[turn].role == "system" else len(turns) - turn
        edge = min(start, len(turns[turn].text) - end) / STRETCH
        naming = sum(1 / math.sqrt(counts[term]) for term in shared[number])
        return is_request + 2 * naming + 4 / (1 + edge / 2) / (1 + age / 20)

    kept, room = set(), MAX_SCANNED * (1 - 0.7 * size / MAX_CHARACTERS)  # Passing over the rest takes time too.
    for number in sorted(range(len(stretches)), key=worth, reverse=True):
        if (room := room - (stretches[number].end - stretches[number].start)) >= 0:
            kept.add(number)
    ranges: list[list[tuple[int, int]]] = [[] for _ in turns]
    for turn, start, end in (stretches[number] for number in sorted(kept)):
        own = ranges[turn]
        own.append((own.pop()[0] if own and own[-1][1] == start else start, end))
    return ranges


def _cuts(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    while len(text) - start > STRETCH:
        ends = ((text.rfind(mark, start + STRETCH // 2, start + STRETCH), kept) for mark, kept in BREAKS)
        end = next((at + kept for at, kept in ends if at >= 0), start + STRETCH)
        yield start, end
        start = end
    if text:
        yield start, len(text)


def _terms(request: str) -> list[str]:
    asked = request if len(request) <= 2 * ASKING else f"{request[:ASKING]} {request[-ASKING:]}"
    words = TERM.findall(asked.lower())
    return sorted({*stems(asked), *(word for word in words if not word.isalpha()), *map(" ".join, pairwise(words))})
