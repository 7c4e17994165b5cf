"""Chooses the passages of a conversation that the reader sees."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile

from elm._conversation.attempts import attempts
from elm._conversation.model import Conversation, Span, Turn, per_conversation
from elm._conversation.searched import searched
from elm._english.schemas import COMMON_KEYS, LABEL_WORDS
from elm._english.words import SENTENCE_END, WORD, stems
from elm._judges.embedded.settings import Settings
from elm._judges.embedded.tokens import KEY, OPENS, Token, Vocabulary
from elm._judges.embedded.typos import mended
from elm._records.model import Field, Range, Record, is_id_key
from elm._records.naming import SEARCHED_TURNS, namings, records_in

PASSAGE_CHARACTERS = 220
SELF_CONTAINED = 70
ITEM = r"[^\[\]{},]{1,40}"
LONG_LIST = re.compile(
    rf"\[(?:{ITEM},){{5}}((?:{ITEM},){{6,}}){ITEM}\]|(?<!\S)(?:[^\s,]{{1,80}}, ){{5}}((?:[^\s,]{{1,80}}, ){{6,}})"
)
ROLE_PRIORITY = {"user": 2.0, "tool": 1.5, "system": 1.5, "call": 2.0, "assistant": 1.0}
RECORD_TOKENS = 30
FIELD_TOKENS = 14
MOST_STEPS, RECENT_STEPS = 8, 3
"""Calls that a step sees by name, and with their arguments and errors."""
CALL_TOKENS, ERROR_TOKENS = 14, 40
MOST_PASSAGES = 48
"""Only the best few can fit, so a long paste is never tokenized whole."""

View = list[tuple[int, Token]]
"""Tokens in the order of the conversation, each with its turn."""


@dataclass(frozen=True)
class Passage:
    turn: int
    start: int
    end: int
    stems: frozenset[str]
    edge: int
    """Passages between this one and the nearer end of its turn or list."""
    record: Record | None = None


def view(conversation: Conversation, vocabulary: Vocabulary, settings: Settings, topic: frozenset[str]) -> View:
    """Return what bears most on the values of a tool with these words."""
    passages = _index(conversation)[0]
    return _chosen(conversation, vocabulary, settings, passages, topic, (settings.request, settings.context))


def brief_view(conversation: Conversation, vocabulary: Vocabulary, settings: Settings, topic: frozenset[str]) -> View:
    """Return what bears on the request's intent: no tool result, and nothing that came after the request."""
    turns, latest, named = conversation.turns, conversation.latest, namings(conversation)
    roles = ("system",) if stands_alone(conversation) else ("system", "user", "assistant", "call")
    passages = [
        passage
        for passage in _index(conversation)[0]
        if passage.turn == latest or (passage.turn < latest and turns[passage.turn].role in roles)
        if turns[passage.turn].role != "system" or passage.record in named
    ]
    return _chosen(conversation, vocabulary, settings, passages, topic, (settings.request, settings.brief_context))


def step_view(conversation: Conversation, vocabulary: Vocabulary, settings: Settings, topic: frozenset[str]) -> View:
    """Return the request, the calls made for it, and the errors of the last few. No other result is seen."""
    seen, made = brief_view(conversation, vocabulary, settings, topic), attempts(conversation)[-MOST_STEPS:]
    for age, attempt in enumerate(reversed(made)):
        call, is_recent = attempt.call, age < RECENT_STEPS
        end = PASSAGE_CHARACTERS if is_recent else len(call.name)
        words = [t for t in vocabulary(call.text[:end]) if call.text[t.start : t.end].isalnum()]
        seen += [(attempt.turn, token) for token in words[:CALL_TOKENS]]
        if attempt.error and attempt.result is not None:
            text = conversation.turns[attempt.result].text
            start = max(text.find(attempt.error[:20]), 0)
            tokens = _tokens(text, (start, start + min(len(attempt.error), 2 * PASSAGE_CHARACTERS)), vocabulary)
            seen += [(attempt.result, token) for token in tokens[: ERROR_TOKENS if is_recent else 1]]
    return sorted(seen, key=lambda pair: pair[0])


def skipped(
    conversation: Conversation, vocabulary: Vocabulary, settings: Settings, topic: frozenset[str]
) -> list[Span]:
    """Return the stretches of the request that a brief view leaves out."""
    text, latest = conversation.request.text, conversation.latest
    seen = [token for turn, token in brief_view(conversation, vocabulary, settings, topic) if turn == latest]
    gaps = zip([0, *(token.end for token in seen)], [*(token.start for token in seen), len(text)], strict=True)
    words = ((WORD.search(text, start, end), start + len(text[start:end].rstrip(" \n.,!?"))) for start, end in gaps)
    return [Span(latest, first.start(), end) for first, end in words if first]


def excerpt(conversation: Conversation, vocabulary: Vocabulary, window: Range) -> View:
    """Return the tokens of one stretch of the latest request."""
    return [(conversation.latest, token) for token in _tokens(conversation.request.text, window, vocabulary)[:160]]


def stands_alone(conversation: Conversation) -> bool:
    """Whether a request is long enough to say what it wants, and follows one that was carried out."""
    before = takewhile(lambda turn: turn.role != "user", reversed(conversation.turns[: conversation.latest]))
    answer = [turn for turn in before if turn.role != "call"]
    is_asked = any(turn.role == "assistant" and "?" in turn.text for turn in answer[:1])
    is_served = any(turn.role == "tool" for turn in answer) and not is_asked
    return is_served and len(conversation.request.text) > SELF_CONTAINED


def _chosen(
    conversation: Conversation,
    vocabulary: Vocabulary,
    settings: Settings,
    passages: list[Passage],
    topic: frozenset[str],
    budgets: tuple[int, int],
) -> View:
    turns, latest, rarity, named = (
        conversation.turns,
        conversation.latest,
        _index(conversation)[1],
        namings(conversation),
    )

    def priority(passage: Passage) -> float:
        overlap = sum(rarity[word] for word in passage.stems & topic) / 2
        if passage.turn == latest:
            return overlap + 4 / (1 + passage.edge)
        record, role = passage.record, turns[passage.turn].role
        recency = 4 / (1 + abs(latest - passage.turn) / 3) / (1 + passage.edge / 3)
        if record is None:
            overlap += sum(rarity[word] for word in passage.stems & conversation.request_stems) / 2
            return min(overlap, 4) + recency + ROLE_PRIORITY[role]
        naming = 4 * min(named[record].weight, 1.2) if record in named else 0
        kinship = min(overlap, 1.5) + min(len(record.keys & topic - COMMON_KEYS), 2) * 0.6
        return naming + kinship + (2 if role == "system" else recency) + ROLE_PRIORITY[role] - 1.5 * (not record.has_id)

    room = dict(zip((True, False), budgets, strict=True))
    chosen: dict[tuple[int, int], Token] = {}
    ranked = sorted(passages, key=lambda p: (p.turn != latest, -priority(p), -p.turn, p.start))
    request = [p for p in ranked if p.turn == latest]
    # A long paste repeats itself, and its repeats would crowd out the request.
    distinct = list({p.stems: p for p in reversed(request)}.values()) if len(request) > MOST_PASSAGES else request
    distinct.sort(key=lambda p: (-priority(p), p.start))
    for passage in distinct[:MOST_PASSAGES] + ranked[len(request) :][:MOST_PASSAGES]:
        own = passage.turn == latest
        tokens = _shown(conversation, passage, vocabulary, settings, topic) if room[own] > 2 else []
        tokens = [token for token in tokens if (passage.turn, token.start) not in chosen]
        if len(tokens) < room[own]:
            room[own] -= len(tokens)
            chosen |= {(passage.turn, token.start): token for token in tokens}
            room[False] = min(room[False], room[True] + 24)
    return [(turn, chosen[turn, start]) for turn, start in sorted(chosen)]


@per_conversation
def _index(conversation: Conversation) -> tuple[list[Passage], dict[str, float]]:
    passages = []
    for number, turn in enumerate(conversation.turns):
        if turn.role in ("user", "assistant"):
            text = searched(conversation, number)
            cuts = [cut for stretch in _stretches(turn) for cut in _cuts(turn.text, *stretch)]
            passages += [
                Passage(number, start, end, stems(text[start:end]), min(i, len(cuts) - 1 - i))
                for i, (start, end) in enumerate(cuts)
            ]
        elif turn.role == "system" or number >= len(conversation.turns) - SEARCHED_TURNS:
            for record in records_in(conversation, number):
                start, end = record.extent or (record.fields[0].start, record.fields[-1].end)
                edge = min(record.position, record.peers - record.position + 1)
                passages.append(Passage(number, start, end, record.words, edge, record))
    counts = Counter(word for passage in passages for word in passage.stems)
    return passages, {word: 1 / math.sqrt(count) for word, count in counts.items()}


def _stretches(turn: Turn) -> Iterator[Range]:
    """Leave out the middle of a user's long list: code takes it whole, and it would drown the request."""
    start = 0
    for match in LONG_LIST.finditer(turn.text) if turn.role == "user" else ():
        yield start, match.start(match.lastindex or 0)
        start = match.end(match.lastindex or 0)
    yield start, len(turn.text)


def _cuts(text: str, start: int, stop: int) -> Iterator[Range]:
    """Cut text into short stretches, at the end of a record, sentence or word where there is one."""
    while stop - start > PASSAGE_CHARACTERS:
        window = text[start : start + PASSAGE_CHARACTERS]
        sentence = max((match.end() for match in SENTENCE_END.finditer(window)), default=0)
        ends = (window.rfind("},") + 2, sentence, window.rfind(", ") + 2, window.rfind(" ") + 1, len(window))
        end = start + next(end for end in ends if end > 40)
        yield start, end
        start = end
    yield start, stop


def _shown(
    conversation: Conversation, passage: Passage, vocabulary: Vocabulary, settings: Settings, topic: frozenset[str]
) -> list[Token]:
    """Return a passage's tokens. A record comes with its heading, and an object with its most telling fields."""
    turn, record = conversation.turns[passage.turn], passage.record
    if record is None:
        said = _tokens(turn.text, (passage.start, passage.end), vocabulary)
        if turn.role != "user" or not settings.mends_typos:
            return list(said)
        return mended(said, turn.text, vocabulary, topic | _named_words(conversation))
    tokens = list(_stretch(record, record.extent, vocabulary)[: 2 * RECORD_TOKENS]) if record.extent else []

    def rank(part: Field) -> tuple[bool, ...]:
        key, is_named = stems(part.key), bool(stems(record.text(part)[:120]) & conversation.request_stems)
        return part.key.lower() != "id", not is_named, not is_id_key(part.key), not key & LABEL_WORDS, not key & topic

    for part in sorted(record.fields[:60], key=rank) if not record.extent else ():
        if len(tokens) < RECORD_TOKENS:
            tokens += _field(record, part, vocabulary, settings.unseen_marks)
    tokens.sort(key=lambda token: token.start)
    heading = _stretch(record, record.heading, vocabulary)[-8:] if record.heading else ()
    opening = [token._replace(form=token.form + OPENS) for token in tokens[:1]]
    return [*(token._replace(form=KEY) for token in heading), *opening, *tokens[1:]]


@per_conversation
def _named_words(conversation: Conversation) -> frozenset[str]:
    return frozenset().union(*(record.words for record in list(namings(conversation))[:8]))


@lru_cache(maxsize=1024)
def _stretch(record: Record, at: Range, vocabulary: Vocabulary) -> tuple[Token, ...]:
    return _tokens(record.source, (at[0], min(at[1], at[0] + 2 * PASSAGE_CHARACTERS)), vocabulary)


def _field(record: Record, part: Field, vocabulary: Vocabulary, unseen: str) -> list[Token]:
    tokens = _stretch(record, (part.opening, part.end), vocabulary)
    key = [t for t in tokens if t.start < part.start and record.source[t.start : t.end] not in f"{unseen}_'"]
    return [*(t._replace(form=KEY) for t in key[-5:]), *[t for t in tokens if t.start >= part.start][:FIELD_TOKENS]]


def _tokens(text: str, at: Range, vocabulary: Vocabulary) -> tuple[Token, ...]:
    shift, tokens = at[0], vocabulary(text[at[0] : at[1]])
    return tuple(Token(t.id, t.start + shift, t.end + shift, *t[3:]) for t in tokens) if shift else tokens
