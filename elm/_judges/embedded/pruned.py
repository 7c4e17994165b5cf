"""Removes or trims the reader's leads where code can see that they cannot be meant."""

import re

from elm._candidates.history import is_id_like, wants_id
from elm._candidates.pipeline import Candidate
from elm._candidates.wholes import formulas
from elm._conversation.model import Conversation, Span
from elm._english.words import spelling_key, stem, stems
from elm._judges.embedded.scored import ScoredCandidate
from elm._tools.model import Param
from elm._tools.prose import listed
from elm._values import convert, is_coded, is_free_text, is_temporal, mentions

APPOSITION = re.compile(r"(?i),? (?:\(|(?:specifically|which is|that is|i\.e\.,?) )?")
KIND = re.compile(r"(?i)(?:type|kind|category|class|genre|style)s?$")
LAST_WORD = re.compile(r"(?<=\w)[ -]([a-z]+)$")


def pruned(conversation: Conversation, param: Param, leads: list[ScoredCandidate]) -> list[ScoredCandidate]:
    if param.kind != "string" or is_free_text(param):
        return leads
    if is_temporal(param) or is_coded(param):
        return _merged(conversation, param, leads)
    kept: dict[object, ScoredCandidate] = {}
    for lead in sorted(leads, key=lambda lead: -lead.score):
        found = [lead]
        if lead.claim and not lead.candidate.home and not _is_quoted(conversation, lead.claim):
            is_unfit = lead.score < 0.5 and _is_unfit(conversation, param, str(lead.candidate.value), lead.claim)
            found = [] if is_unfit else _trimmed(conversation, param, lead, lead.claim)
        for new in found:
            kept.setdefault((new.span, repr(new.candidate.value)), new)
    return list(kept.values())


def _is_quoted(conversation: Conversation, span: Span) -> bool:
    return conversation.turns[span.turn].text[span.start - 1 : span.start] in ("'", '"', "`", "‘", "“")


def _is_unfit(conversation: Conversation, param: Param, value: str, span: Span) -> bool:
    """Whether a value is everyday words where an id or a formula is wanted, or a date where a name is."""
    if wants_id(param):
        return value.islower() and not is_id_like(value)
    if formulas(param, conversation, conversation.latest):
        return " " in value and value.replace(" ", "").isalpha()
    dates = (mention.span for mention in mentions(conversation, span.turn) if mention.kind == "date")
    return " " in value and bool(re.search(r"\d{4}", value)) and span in dates


def _trimmed(conversation: Conversation, param: Param, lead: ScoredCandidate, span: Span) -> list[ScoredCandidate]:
    """The "room" of "double room" is no part of a `room_type`, nor the "hotel" of "Savoy hotel" of a name."""
    said = conversation.text(span)
    last = LAST_WORD.search(said) if lead.candidate.conversion == "verbatim" else None
    if not last or stem(last[1]) not in stems(param.name) or (last[0][0] == "-" and not last[1].endswith("ed")):
        return [lead]
    is_name = last[0][0] == " " and said.split()[-2][0].isupper()
    if not (is_name or KIND.search(param.name)) or any(spelling_key(v).endswith(last[1]) for v in listed(param)):
        return [lead]
    shorter = Span(span.turn, span.start, span.start + last.start())
    if not (found := convert(param, conversation, shorter)):
        return [lead]
    return [
        ScoredCandidate(Candidate(found.value, found.conversion, shorter), lead.score),
        ScoredCandidate(lead.candidate, lead.score - 3),
    ]


def _merged(conversation: Conversation, param: Param, leads: list[ScoredCandidate]) -> list[ScoredCandidate]:
    """Fold a lead into one that says the same better: "US" into "US dollars", "Friday" into "Friday, 3 May 2030"."""
    placed = [(lead, lead.claim) for lead in leads if lead.claim]
    dropped = set()
    for lead, span in placed:
        text = conversation.turns[span.turn].text
        for other, at in placed:
            if is_temporal(param):
                is_dated = re.search(r"\d{4}", conversation.text(at)) and not re.search(r"\d", conversation.text(span))
                folds = bool(is_dated and at.turn == span.turn and APPOSITION.fullmatch(text, span.end, at.start))
            else:
                is_piece = at.turn == span.turn and at.start - 1 <= span.end <= at.end and span.start >= at.start - 4
                folds = is_piece and (lead.candidate.conversion, other.candidate.conversion) == ("verbatim", "code")
            if folds:
                other.score = max(other.score, lead.score)
                dropped.add(lead)
    return [lead for lead in leads if lead not in dropped]
