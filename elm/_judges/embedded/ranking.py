"""Points code at a parameter's likely places, gives each candidate the reader's logit, and keeps the best."""

import math
import re
from collections.abc import Sequence
from typing import Any

from elm._candidates.model import Candidate, Pointers
from elm._candidates.pipeline import propose
from elm._conversation.model import Conversation, Span, per_conversation
from elm._english.requests import JOINER, SEPARATOR
from elm._english.words import WORD, spelling_key, stems
from elm._judges.embedded.inputs import core
from elm._judges.embedded.reader import UNSEEN, SlotReading
from elm._judges.embedded.scored import STRONG, ScoredCandidate, family, position, sentence
from elm._records.naming import namings, newest, placed
from elm._tools.model import Param, Tool
from elm._tools.params import wants_id
from elm._values import is_temporal, mentions, spans

KEPT = 5
MOST = 300
UNTHINKABLE = -6.5
"""An optional parameter with nothing above this logit is not asked about, so that its doubt costs nothing."""
READERS_OWN = ("mention", "option", "example", "record")
"""What the other rules find is kept whatever its logit: the reader may not be able to point at it."""
WHOLES = ("formula", "signed", "owner_path", "name_part")
"""Rules that know a value's edges better than the reader, whose logit for any piece of it stands for it."""
ACCENT = re.compile("[\u0300-\u036f]")
BRACKETS = ("()", "[]", "{}")


def rank(
    conversation: Conversation, tool: Tool, reading: SlotReading
) -> tuple[list[ScoredCandidate], list[ScoredCandidate]]:
    """Return the candidates kept, best first, and the likely ones that do not clash, in the order of the text."""
    param = reading.param
    if not param.required and reading.highest(conversation) < UNTHINKABLE:
        return [], []
    offered: list[tuple[Any, Span | None, float]] = [
        (value, span, logit)
        for value, logit, anchors in reading.options
        if param.options or logit > -5
        # An option that is suggested in two places may serve two calls.
        for span in [_word(conversation, anchor) for anchor in anchors[: 4 if logit > STRONG else 1]] or [None]  # type: ignore[list-item]
    ]
    logits = {(repr(value), span): logit for value, span, logit in offered}
    logits |= {(repr(value), None): logit for value, _, logit in sorted(offered, key=lambda option: option[2])}
    pointed, followers = ([], []) if param.options else _pointed(conversation, tool, reading)
    pointers = Pointers([*pointed, *followers], [(value, span) for value, span, _ in offered])
    ranked = _merged(
        [_scored(conversation, reading, c, logits) for c in propose(conversation, tool, param, pointers)], param
    )
    strong: list[ScoredCandidate] = []
    for scored in ranked:
        if scored.score > STRONG and not any(map(scored.clashes, strong)):
            strong.append(scored)
    kept = _narrowed(conversation, tool, param, ranked, len(strong), set(followers))
    for scored in kept:
        scored.ordinal = sum(
            o.place < scored.place and not o.clashes(scored) and o.score > strong[0].score - 3 for o in strong
        )
        if scored.span:
            at = reading.layout.locate(core(param, conversation, scored.span))
            scored.token, scored.sentence = at[0] if at else None, sentence(conversation, scored.span)
            scored.digits = core(param, conversation, scored.span) if family(param) == "number" else None
    _coordinate(conversation, kept)
    return kept, sorted((scored for scored in strong if scored in kept), key=lambda scored: scored.place)


def _pointed(conversation: Conversation, tool: Tool, reading: SlotReading) -> tuple[list[Span], list[Span]]:
    """Return the spans that the reader scores highest; and those in a row with a likely one, and the dates."""
    param, seen = reading.param, reading.layout.extents
    places = [s for s in spans(param, conversation, tuple(seen)) if s.start <= seen[s.turn]]
    places.sort(key=lambda span: span.start - span.end)
    scored = [(span, score) for span in places if (score := reading.score(conversation, span)) > UNSEEN]
    pointed = [pair for pair in reading.pointed(conversation) if _is_whole(conversation, pair[0])]
    if param.is_numeric:  # The reader points at digits; code knows the sign, scale and unit around them.
        scored += [pair for pair in pointed if not any(pair[0].overlaps(span) for span, _ in scored)]
    else:
        scored = sorted((pair for pair in scored if _is_uncut(conversation, pair[0])), key=lambda pair: -pair[1])
        scored = pointed + [pair for i, pair in enumerate(scored) if i < 3 or pair[1] > -5]
    ranked = sorted(dict(scored).items(), key=lambda pair: -pair[1])[:MOST]
    followers: list[Span] = []
    if tool.is_repeated(param) or param.is_numeric:
        likely, previous = {position(span) for span, score in ranked if score > STRONG}, None
        for span in sorted(spans(param, conversation, (conversation.latest,)), key=position) if likely else ():
            if position(span) in likely or (
                previous and SEPARATOR.fullmatch(conversation.request.text, previous.end, span.start)
            ):
                followers += [] if position(span) in likely else [span]
                previous = span
    if is_temporal(param):
        followers += [m.span for m in mentions(conversation, conversation.latest) if m.kind == "date"][:6]
    return [span for i, (span, score) in enumerate(ranked) if i < 2 * KEPT or score > -9], followers[:MOST]


def _scored(
    conversation: Conversation, reading: SlotReading, candidate: Candidate, logits: dict[tuple[str, Span | None], float]
) -> ScoredCandidate:
    span = candidate.span
    if candidate.from_schema or span is None:
        key = repr(candidate.value)
        own = reading.score(conversation, span) if span and not reading.param.options else UNSEEN
        return ScoredCandidate(candidate, logits.get((key, span), logits.get((key, None), own)))
    if candidate.is_whole_list:
        items = (logits.get((repr(item), None), UNSEEN) for item in candidate.value)
        return ScoredCandidate(candidate, max(reading.touching(conversation, span), *items, UNSEEN))
    if candidate.rule in WHOLES:
        return ScoredCandidate(candidate, max(reading.score(conversation, span), reading.touching(conversation, span)))
    if candidate.home is None:
        return ScoredCandidate(candidate, reading.score(conversation, span))
    there, words = reading.score(conversation, candidate.home), reading.touching(conversation, span)
    return ScoredCandidate(candidate, max(there, (max(there, -4) + words) / 2), at_home=there)


def _merged(found: list[ScoredCandidate], param: Param) -> list[ScoredCandidate]:
    """Return the best first, with one candidate for each value in one place, and a whole list for its items."""
    lists = [scored for scored in found if scored.candidate.is_whole_list and not param.options]
    wholes = [scored.span for scored in found if scored.span and scored.candidate.rule in WHOLES]
    spoken = {spelling_key(s.candidate.value) for s in found if not s.candidate.from_schema and s.score > -5}
    kept: list[ScoredCandidate] = []
    for scored in sorted(found, key=lambda scored: -scored.score):
        candidate = scored.candidate
        if candidate.rule == "example" and spelling_key(candidate.value) in spoken:
            continue
        is_piece = candidate.rule == "mention" and any(
            w.holds(candidate.span or w) and w != candidate.span for w in wholes
        )
        if is_piece or (not candidate.is_whole_list and any(map(scored.clashes, lists))):
            continue
        twin = next((other for other in kept[:60] if _is_twin(scored, other, param)), None)
        if twin is None:
            kept.append(scored)
        elif twin.score != scored.score and not (param.is_numeric or param.options or candidate.record):
            twin.score = math.log(math.exp(twin.score) + math.exp(scored.score))
    return sorted(kept, key=lambda scored: -scored.score)


def _is_twin(one: ScoredCandidate, other: ScoredCandidate, param: Param) -> bool:
    a, b = one.candidate, other.candidate
    if a.record and b.record:
        return bool(a.value == b.value and (a.home is None or b.home is not None))
    if a.from_schema and b.from_schema:
        return bool(a.value == b.value and b.rule == "label" and one.sentence == other.sentence and a.rule != "label")
    # The same digits, with more or less around them.
    is_same = a.value == b.value or (param.is_numeric and one.score == other.score and not (a.record or b.record))
    return bool(is_same and one.clashes(other) and bool(a.record) == bool(b.record))


def _narrowed(
    conversation: Conversation,
    tool: Tool,
    param: Param,
    ranked: list[ScoredCandidate],
    likely: int,
    followers: set[Span],
) -> list[ScoredCandidate]:
    """Keep the reader's best, what code can vouch for, and the known things that words or keys point to."""
    best = ranked[0].score if ranked else UNSEEN
    kept = [s for i, s in enumerate(ranked[: KEPT + 2 * likely]) if i < 2 or s.score > min(-6, best - 4)]
    kept += [s for s in ranked if s.candidate.rule not in READERS_OWN or s.candidate.place in followers]
    records = [scored for scored in ranked if scored.candidate.record]
    named, name = namings(conversation), stems(param.name)
    kept += [scored for scored in records if scored.candidate.record in placed(conversation)][:3]
    for record in [*list(named)[:3], *(newest(conversation) if wants_id(param) and param.required else ())]:
        kept += [scored for scored in records if scored.candidate.record is record][:2]
    keyed = [scored for scored in records if name and name <= stems(scored.key)]
    kept += sorted(keyed, key=lambda scored: -position(scored.candidate.place)[0])[:2]
    return sorted(dict.fromkeys(kept), key=lambda scored: -scored.score)


def _coordinate(conversation: Conversation, ranked: Sequence[ScoredCandidate]) -> None:
    located = sorted(((scored.span, scored) for scored in ranked if scored.span), key=lambda pair: pair[1].place)
    for index, (span, scored) in enumerate(located):
        text = conversation.turns[span.turn].text
        for next_span, other in located[index + 1 : index + 12]:
            is_later = span.turn == next_span.turn and span.end < next_span.start
            if is_later and JOINER.fullmatch(text, span.end, next_span.start):
                scored.after.append(other)
                other.before.append(scored)


def _word(conversation: Conversation, piece: Span) -> Span:
    """Return the whole word that a word piece is part of."""
    words = WORD.finditer(conversation.turns[piece.turn].text, max(0, piece.start - 30), piece.end + 30)
    return next((span for word in words if (span := Span(piece.turn, *word.span())).overlaps(piece)), piece)


def _is_uncut(conversation: Conversation, span: Span) -> bool:
    """Whether a span starts and ends between words. East Asian text has no spaces, so it may be cut anywhere."""
    text = conversation.turns[span.turn].text
    pairs = (ACCENT.sub("a", text[at - 1 : at + 1]) for at in (span.start, span.end) if 0 < at < len(text))
    return not any(pair.isdigit() or (pair.isalpha() and pair < "\u2e80") for pair in pairs)


@per_conversation
def _is_whole(conversation: Conversation, span: Span) -> bool:
    """Whether a span holds a word, and cuts neither one nor a pair of brackets."""
    said = conversation.text(span)
    is_balanced = len(said) > 40 or all(said.count(pair[0]) == said.count(pair[1]) for pair in BRACKETS)
    return is_balanced and any(map(str.isalnum, said)) and _is_uncut(conversation, span)
