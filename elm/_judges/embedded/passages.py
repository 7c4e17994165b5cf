"""Chooses the passages of a conversation that the reader sees for one tool."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from elm._conversation.model import Conversation, Turn
from elm._english.words import SENTENCE_END, stems
from elm._judges.embedded.tokens import Token, Vocabulary

PASSAGE_CHARACTERS = 220
SELF_CONTAINED = 70
ITEM = r"[^\[\]{},]{1,40}"
LONG_LIST = re.compile(
    rf"\[(?:{ITEM},){{5}}((?:{ITEM},){{6,}}){ITEM}\]|(?<!\S)(?:[^\s,]{{1,80}}, ){{5}}((?:[^\s,]{{1,80}}, ){{6,}})"
)
JSON_NOISE = frozenset('"{[]\\')
ROLE_PRIORITY = {"user": 2.0, "tool": 1.5, "system": 1.5, "call": 1.0, "assistant": 1.0}


@dataclass(frozen=True)
class Passage:
    turn: int
    start: int
    end: int
    stems: frozenset[str]
    edge: int
    """Passages between this one and the nearer end of its turn."""


def view(
    conversation: Conversation, vocabulary: Vocabulary, topic: frozenset[str], *, brief: bool, budget: int
) -> list[tuple[int, Token]]:
    """Return the tokens to read, each with its turn.

    The latest request may fill twice the budget; everything else shares the budget. A brief view decides intent, so
    it holds no tool result and nothing that came after the request.
    """
    turns, latest = conversation.turns, conversation.latest
    passages, rarity = _index(conversation)
    if brief:
        passages = [p for p in passages if p.turn <= latest and turns[p.turn].role != "tool"]
        if stands_alone(conversation):
            passages = [p for p in passages if p.turn == latest or turns[p.turn].role == "system"]
    asked = frozenset().union(*(p.stems for p in passages if p.turn == latest))

    def priority(passage: Passage) -> float:
        overlap = sum(rarity[word] for word in passage.stems & topic) / 2
        if passage.turn == latest:
            return overlap + 4 / (1 + passage.edge)
        overlap += sum(rarity[word] for word in passage.stems & asked) / 2
        recency = 4 / (1 + abs(latest - passage.turn) / 3) / (1 + passage.edge / 2)
        return min(overlap, 4) + recency + ROLE_PRIORITY[turns[passage.turn].role]

    room = {True: 2 * budget, False: budget}
    chosen: list[tuple[int, Token]] = []
    # Only the best few can fit, so a long paste is never tokenized whole.
    ranked = sorted(passages, key=lambda p: (p.turn != latest, -priority(p), -p.turn, p.start))
    request = [p for p in ranked if p.turn == latest]
    for passage in request[:48] + ranked[len(request) :][:48]:
        own = passage.turn == latest
        tokens = _tokens(turns[passage.turn], passage, vocabulary) if room[own] > 2 else []
        if len(tokens) < room[own]:
            room[own] -= len(tokens) + 1
            chosen += [(passage.turn, token) for token in tokens]
            room[False] = min(room[False], room[True] + 24)
    return sorted(chosen, key=lambda pair: (pair[0], pair[1].start))


def stands_alone(conversation: Conversation) -> bool:
    """Whether a request is long enough to say what it wants, and follows one that was carried out."""
    before = takewhile(lambda turn: turn.role != "user", reversed(conversation.turns[: conversation.latest]))
    answer = [turn for turn in before if turn.role != "call"]
    is_asked = any(turn.role == "assistant" and "?" in turn.text for turn in answer[:1])
    is_served = any(turn.role == "tool" for turn in answer) and not is_asked
    return is_served and len(conversation.turns[conversation.latest].text) > SELF_CONTAINED


def excerpt(conversation: Conversation, vocabulary: Vocabulary, window: tuple[int, int]) -> list[tuple[int, Token]]:
    """Return the tokens of one stretch of the latest request."""
    passage = Passage(conversation.latest, *window, frozenset(), 0)
    return [(passage.turn, token) for token in _tokens(conversation.turns[passage.turn], passage, vocabulary)[:160]]


def _index(conversation: Conversation) -> tuple[list[Passage], dict[str, float]]:
    if "passages" not in conversation.memo:
        passages = []
        for number, turn in enumerate(conversation.turns):
            cuts = [cut for stretch in _stretches(turn) for cut in _cuts(turn.text, *stretch)]
            passages += [
                Passage(number, start, end, stems(turn.text[start:end]), min(i, len(cuts) - 1 - i))
                for i, (start, end) in enumerate(cuts)
            ]
        counts = Counter(word for passage in passages for word in passage.stems)
        conversation.memo["passages"] = passages, {word: 1 / math.sqrt(count) for word, count in counts.items()}
    return conversation.memo["passages"]  # type: ignore[no-any-return]


def _stretches(turn: Turn) -> Iterator[tuple[int, int]]:
    """Leave out the middle of a user's long list: code takes it whole, and it would drown the request."""
    start = 0
    for match in LONG_LIST.finditer(turn.text) if turn.role == "user" else ():
        yield start, match.start(match.lastindex or 0)
        start = match.end(match.lastindex or 0)
    yield start, len(turn.text)


def _cuts(text: str, start: int, stop: int) -> Iterator[tuple[int, int]]:
    """Cut text into short stretches, at the end of a record, sentence or word where there is one."""
    while stop - start > PASSAGE_CHARACTERS:
        window = text[start : start + PASSAGE_CHARACTERS]
        sentence = max((match.end() for match in SENTENCE_END.finditer(window)), default=0)
        ends = (window.rfind("},") + 2, sentence, window.rfind(", ") + 2, window.rfind(" ") + 1, len(window))
        end = start + next(end for end in ends if end > 40)
        yield start, end
        start = end
    yield start, stop


def _tokens(turn: Turn, passage: Passage, vocabulary: Vocabulary) -> list[Token]:
    text, shift = turn.text[passage.start : passage.end], passage.start
    tokens = list(vocabulary(text))
    if turn.role in ("call", "tool"):
        tokens = [token for token in tokens if text[token.start : token.end] not in JSON_NOISE]
    return [token._replace(start=token.start + shift, end=token.end + shift) for token in tokens] if shift else tokens
