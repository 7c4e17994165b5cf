"""Leads from the fields of earlier calls and results, and what is known of a value from its past use."""

import re
from dataclasses import dataclass
from itertools import accumulate, pairwise

from elm._candidates.history import is_id_like, wants_id
from elm._candidates.pipeline import Candidate
from elm._conversation.attempts import all_attempts, failed_turns
from elm._conversation.model import Conversation, Span
from elm._english.words import spaced, squashed, stem, stems
from elm._judges.embedded.reader import SlotReading
from elm._judges.embedded.scored import Features, ScoredCandidate, json_key
from elm._tools.model import Param, Tool
from elm._values import convert, is_free_text, mentions

SEARCHED_TURNS = 60
RECALLED_TURNS = 2
ORDINALS = {
    "first": 0,
    "1st": 0,
    "second": 1,
    "2nd": 1,
    "third": 2,
    "3rd": 2,
    "fourth": 3,
    "4th": 3,
    "fifth": 4,
    "last": -1,
}
ORDINAL = re.compile(rf"(?i)\b({'|'.join(ORDINALS)})\b(?: (\w+))?")
DESCRIBED = re.compile(r"(?i)\b(\w+) (?:about|called|named|titled|labell?ed) (?:the |my |an? )?['\"]?(\w+)")
NAMED = re.compile(r"\b(?:my|the|our) ([A-Z][a-z]+) (\w+)")
CARRIES_OVER = re.compile(r"(?i)\b(?:same|again|too|also|as well|instead|meant|that|it|no|sorry|and|another)\b")
STALE = -4.0
PRIORS = {(True, True): 2.5, (True, False): -0.5, (False, True): -0.5}
"""The least logit of the newest value under a parameter's name, by whether it is an id and whether it is required."""


@dataclass(frozen=True)
class Fields:
    """The values of one call or result."""

    by_key: dict[str, list[Span]]
    keys: dict[str, set[str]]
    """For each value, the keys under which it stands."""


def _fields(conversation: Conversation, turn: int) -> Fields:
    if ("fields", turn) not in conversation.memo:
        fields = conversation.memo["fields", turn] = Fields({}, {})
        for mention in mentions(conversation, turn):
            if mention.kind == "value":
                key = squashed(json_key(conversation, mention.span))
                fields.by_key.setdefault(key, []).append(mention.span)
                fields.keys.setdefault(conversation.text(mention.span).lower(), set()).add(key)
    return conversation.memo["fields", turn]  # type: ignore[no-any-return]


def _past(conversation: Conversation) -> list[int]:
    """Return the recent calls and results, the newest first."""
    recent = range(max(0, len(conversation.turns) - SEARCHED_TURNS), len(conversation.turns))
    return [turn for turn in reversed(recent) if conversation.turns[turn].role in ("call", "tool")]


def _places(conversation: Conversation, turn: int, param: Param) -> list[Span]:
    """Return the values under a parameter's name, from the outermost records that have one."""
    by_key, text = _fields(conversation, turn).by_key, conversation.turns[turn].text
    # The bare `id` that `create_note` returns is a `note_id`.
    is_kin = wants_id(param) and stems(param.name) - {"id"} & stems(conversation.turns[turn].name)
    places = by_key.get(squashed(param.name)) or (by_key.get("id", []) if is_kin else [])
    gaps = pairwise([0, *(span.start for span in places)])
    depths = list(accumulate(text.count("{", *gap) - text.count("}", *gap) for gap in gaps))
    least = min(depths, default=0)
    return [span for span, depth in zip(places, depths, strict=True) if depth == least]


def _position(request: str, tool: Tool, param: Param) -> int | None:
    """Return the place in a list that "the second one" or "the last note" names, but not "the first aid note"."""
    named = ORDINAL.findall(request)
    if len(named) != 1 or len(re.findall(rf"(?i)\b(?:{'|'.join(ORDINALS)})\b", request)) > 1:
        return None
    ((ordinal, noun),) = named
    is_record = noun.lower() in ("", "one") or stem(noun) in stems(f"{tool.name} {param.name}")
    return ORDINALS[ordinal.lower()] if is_record and f"the {ordinal.lower()}" in request.lower() else None


def with_recalled(
    conversation: Conversation, tool: Tool, reading: SlotReading, leads: list[ScoredCandidate]
) -> list[ScoredCandidate]:
    """Add what stands under the parameter's name. The reader may not have been shown it."""
    param, failed = reading.param, failed_turns(conversation)
    request = conversation.turns[conversation.latest].text[-1000:]
    found = [at for turn in _past(conversation) if turn not in failed and (at := _places(conversation, turn, param))]
    said = (lead for lead in leads if lead.span and lead.span.turn == conversation.latest and lead.score > 0)
    is_stated = any(is_id_like(lead.candidate.value) or not wants_id(param) for lead in said)
    position = _position(request, tool, param) if found and wants_id(param) else None
    for age, places in enumerate(found[:RECALLED_TURNS]):
        if position is not None and position < len(places):
            for lead in leads:
                lead.score = min(lead.score, STALE) if lead.claim in places else lead.score
            places = [places[position]]
        for span in places[:2]:
            if not (converted := convert(param, conversation, span)):
                continue
            score = reading.score(conversation, span)
            if not (age or is_stated or places[1:] or is_free_text(param)):
                score = max(score, PRIORS.get((wants_id(param), tool.is_required(param)), score))
            lead = ScoredCandidate(Candidate(converted.value, converted.conversion, span), score)
            lead.features = {"recalled": 1, "newest": not age, "one_of_many": len(places) > 1}
            leads = [other for other in leads if other.claim != span or other.candidate.home] + [lead]
    old = [lead for lead in leads if found and lead.claim and lead.claim.turn < conversation.latest]
    return [lead for lead in leads if lead not in old or not _is_stale(conversation, tool, param, lead, request)]


def _is_stale(conversation: Conversation, tool: Tool, param: Param, lead: ScoredCandidate, request: str) -> bool:
    """Whether the request describes another thing than an earlier id's, or starts afresh without an earlier amount."""
    turn = lead.place[0]
    if conversation.turns[turn].role == "system":
        return False
    if wants_id(param):
        pairs = [*DESCRIBED.findall(request), *(pair[::-1] for pair in NAMED.findall(request))]
        described = [stem(word) for noun, word in pairs if stem(noun) in stems(param.name)]
        around = conversation.turns[max(0, turn - 2) : min(turn + 2, conversation.latest)]
        return bool(described) and not any(word in near.text.lower() for word in described for near in around)
    if param.kind not in ("integer", "number") or CARRIES_OVER.search(request):
        return False
    spent = (a for a in all_attempts(conversation) if a.call.name == tool.name and not a.error)
    is_spent = any(
        a.turn < conversation.latest and a.call.arguments.get(param.name) == lead.candidate.value for a in spent
    )
    return is_spent and stem(spaced(tool.name).partition(" ")[0]) in stems(request)


def history(conversation: Conversation, param: Param, value: object) -> Features:
    """Whether a value has stood under this parameter's name, under another's, or only in a call that failed."""
    text, failed, name = str(value)[:200].lower(), failed_turns(conversation), squashed(param.name)
    uses = {turn: keys for turn in _past(conversation) if (keys := _fields(conversation, turn).keys.get(text))}
    if not uses:
        return {}
    keys = {key for turn, found in uses.items() if turn not in failed for key in found}
    is_here = any(key and (key in name or name in key) for key in keys)
    return {"known_here": is_here, "known_elsewhere": bool(keys) and not is_here, "failed_before": not keys}
