"""The candidates that the reader keeps for a parameter."""

import math
import re
from collections.abc import Sequence

from elm._candidates.history import catalogued
from elm._candidates.pipeline import Candidate
from elm._conversation.model import Conversation, Span
from elm._english.words import WORD, spelling_key
from elm._judges.embedded.decoded import with_every, with_labelled, with_marked, with_regions, with_reversal
from elm._judges.embedded.inputs import core
from elm._judges.embedded.pruned import pruned
from elm._judges.embedded.reader import UNSEEN, SlotReading
from elm._judges.embedded.recalled import with_recalled
from elm._judges.embedded.scored import MOST, STRONG, ScoredCandidate, family, sentence
from elm._judges.embedded.vouched import vouched, with_halves, with_ids, with_wholes
from elm._tools.model import Tool
from elm._tools.prose import listed
from elm._values import convert, is_free_text, spans

KEPT = 5
JOINER = re.compile(
    r"""(?i)['".]?(?: \w{1,12})?(?:, ?(?:and |or )?| (?:and|or|&|vs\.?) )"""
    r"""(?:(?:also|then|for|in|at|of|on|an?|the) ){0,3}['"]?"""
)
ACCENT = re.compile("[\u0300-\u036f]")
BRACKETS = ("()", "[]", "{}")


def find_leads(
    conversation: Conversation, tool: Tool, reading: SlotReading
) -> tuple[list[ScoredCandidate], list[ScoredCandidate]]:
    """Return the leads, best first, and the likely ones that do not clash, in the order of the text."""
    param = reading.param
    leads = [] if param.options else _from_spans(conversation, reading)
    leads = with_wholes(conversation, tool, reading, with_ids(conversation, reading, leads))
    leads = with_regions(conversation, tool, param, with_halves(conversation, tool, reading, leads))
    if not param.options:
        leads = with_marked(conversation, param, pruned(conversation, param, leads))
        leads = with_recalled(conversation, tool, reading, leads)
    spoken = {spelling_key(lead.candidate.value) for lead in leads}
    for value, logit, anchors in reading.options:
        if param.options or (logit > -5 and spelling_key(value) not in spoken):
            # An option that is suggested in two places may serve two calls.
            places: Sequence[Span | None] = [
                _word(conversation, anchor) for anchor in anchors[: 4 if logit > STRONG else 1]
            ] or [None]
            leads += [
                ScoredCandidate(Candidate(value, "option" if param.options else "listed", span), logit)
                for span in places
            ]
    leads = with_every(conversation, tool, reading, with_labelled(conversation, param, leads))
    leads = with_reversal(conversation, tool, param, leads)
    leads.sort(key=lambda lead: -lead.score)
    strong: list[ScoredCandidate] = []
    for lead in leads:
        if lead.score > STRONG and not any(map(lead.clashes, strong)):
            strong.append(lead)
    kept = leads[: KEPT + 2 * len(strong)]
    kept = [lead for rank, lead in enumerate(kept) if rank < 2 or lead.score > min(-6, leads[0].score - 4)]
    kept += [lead for lead in leads if lead.features and lead not in kept]  # Code found these, and knows why.
    if not param.options:
        kept += vouched(conversation, tool, reading, kept)
    for lead in kept:
        lead.ordinal = sum(
            o.place < lead.place and not o.clashes(lead) and o.score > strong[0].score - 3 for o in strong
        )
        if lead.span:
            at = reading.layout.locate(core(param, conversation, lead.span))
            lead.token, lead.sentence = at[0] if at else None, sentence(conversation, lead.span)
            lead.digits = core(param, conversation, lead.span) if family(param) == "number" else None
    _coordinate(conversation, kept)
    return kept, sorted((lead for lead in strong if lead in kept), key=lambda lead: lead.place)


def _coordinate(conversation: Conversation, leads: list[ScoredCandidate]) -> None:
    placed = sorted(((lead.span, lead) for lead in leads if lead.span), key=lambda pair: pair[1].place)
    for index, (span, lead) in enumerate(placed):
        text = conversation.turns[span.turn].text
        for next_span, other in placed[index + 1 : index + 12]:
            if (
                span.turn == next_span.turn
                and span.end < next_span.start
                and JOINER.fullmatch(text, span.end, next_span.start)
            ):
                lead.after.append(other)
                other.before.append(lead)


def _word(conversation: Conversation, piece: Span) -> Span:
    """Return the whole word that a word piece is part of."""
    words = WORD.finditer(conversation.turns[piece.turn].text, max(0, piece.start - 30), piece.end + 30)
    return next((span for word in words if (span := Span(piece.turn, *word.span())).overlaps(piece)), piece)


def _is_uncut(conversation: Conversation, span: Span) -> bool:
    """Whether a span starts and ends between words. East Asian text has no spaces, so it may be cut anywhere."""
    text = conversation.turns[span.turn].text
    pairs = (ACCENT.sub("a", text[at - 1 : at + 1]) for at in (span.start, span.end) if 0 < at < len(text))
    return not any(pair.isdigit() or (pair.isalpha() and pair < "\u2e80") for pair in pairs)


def _is_whole(conversation: Conversation, span: Span) -> bool:
    """Whether a span holds a word, and cuts neither one nor a pair of brackets."""
    said = conversation.text(span)
    is_balanced = len(said) > 40 or all(said.count(pair[0]) == said.count(pair[1]) for pair in BRACKETS)
    return is_balanced and bool(WORD.search(said)) and _is_uncut(conversation, span)


def _from_spans(conversation: Conversation, reading: SlotReading) -> list[ScoredCandidate]:
    param, numeric = reading.param, family(reading.param) == "number"
    seen = reading.layout.extents
    places = [s for s in spans(param, conversation) if s.turn in seen and s.start <= seen[s.turn]]
    places.sort(key=lambda span: span.start - span.end)
    scored = [(span, score) for span in places if (score := reading.score(conversation, span)) > UNSEEN]
    pointed = [pair for pair in reading.pointed(conversation) if _is_whole(conversation, pair[0])]
    if numeric:  # The reader points at digits; code knows the sign, scale and unit around them.
        scored += [pair for pair in pointed if not any(pair[0].overlaps(span) for span, _ in scored)]
    else:
        scored = [pair for pair in scored if _is_uncut(conversation, pair[0])]
        scored = pointed + [pair for i, pair in enumerate(sorted(scored, key=lambda p: -p[1])) if i < 3 or pair[1] > -5]
    spelled = {spelling_key(value): value for value in listed(param) if isinstance(value, str) and spelling_key(value)}
    leads: list[ScoredCandidate] = []
    for span, score in sorted(dict(scored).items(), key=lambda pair: -pair[1])[:MOST]:
        if score < -9 and len(leads) >= KEPT:
            break
        converted = convert(param, conversation, span)
        if converted is None or converted.value == "":
            continue
        value, conversion, item = converted.value, converted.conversion, None
        if isinstance(value, str) and spelled.get(spelling_key(value), value) != value:
            value, conversion = spelled[spelling_key(value)], "format"
        elif conversion == "verbatim" and not is_free_text(param) and (item := catalogued(conversation, str(value))):
            value = conversation.text(item)
        lead = ScoredCandidate(Candidate(value, conversion, span, item), score)
        rivals = (other for other in leads if other.clashes(lead))
        twin = next((o for o in rivals if o.candidate.value == value or (numeric and o.score == score)), None)
        if twin is None:
            leads.append(lead)
        elif twin.score != score and not numeric:
            twin.score = math.log(math.exp(twin.score) + math.exp(score))
    return leads
