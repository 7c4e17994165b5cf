"""Leads from the fields of earlier calls and results, and what is known of a value from its past use."""

import re
from dataclasses import dataclass

from elm._attempts import failed_turns
from elm._candidates import Candidate
from elm._conversation import Conversation, Span
from elm._embedded._lead import Features, Lead, json_key
from elm._embedded._reader import SlotReading
from elm._tools import Param, Tool
from elm._values import convert, is_free_text, is_id_like, mentions, wants_id
from elm._words import squashed, stems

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
ORDINAL = re.compile(rf"(?i)\bthe ({'|'.join(ORDINALS)})\b(?! (?:of [A-Z]|time|day|week|month|year))")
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
    by_key = _fields(conversation, turn).by_key
    # The bare `id` that `create_note` returns is a `note_id`.
    is_kin = wants_id(param) and stems(param.name) - {"id"} & stems(conversation.turns[turn].name)
    return by_key.get(squashed(param.name)) or (by_key.get("id", []) if is_kin else [])


def _by_position(conversation: Conversation, places: list[Span]) -> list[Span]:
    """Narrow a list of records to the one that "the second" or "the last" names."""
    named = ORDINAL.findall(conversation.turns[conversation.latest].text[-1000:])
    position = ORDINALS[named[0].lower()] if len(named) == 1 else len(places)
    return [places[position]] if position < len(places) else places


def with_recalled(conversation: Conversation, tool: Tool, reading: SlotReading, leads: list[Lead]) -> list[Lead]:
    """Add what stands under the parameter's name. The reader may not have been shown it."""
    param, failed = reading.param, failed_turns(conversation)
    found = [at for turn in _past(conversation) if turn not in failed and (at := _places(conversation, turn, param))]
    said = (lead for lead in leads if lead.span and lead.span.turn == conversation.latest and lead.score > 0)
    is_stated = any(is_id_like(lead.candidate.value) or not wants_id(param) for lead in said)
    for age, places in enumerate(found[:RECALLED_TURNS]):
        if wants_id(param):
            others, places = places, _by_position(conversation, places)
            leads = [lead for lead in leads if lead.claim in places or lead.claim not in others]
        for span in places[:2]:
            if not (converted := convert(param, conversation, span)):
                continue
            score = reading.score(conversation, span)
            if not (age or is_stated or places[1:] or is_free_text(param)):
                score = max(score, PRIORS.get((wants_id(param), tool.is_required(param)), score))
            lead = Lead(Candidate(converted.value, converted.conversion, span), score)
            lead.features = {"recalled": 1, "newest": not age, "one_of_many": len(places) > 1}
            leads = [other for other in leads if (other.candidate.home or other.claim) != span or other.candidate.home]
            leads.append(lead)
    return leads


def history(conversation: Conversation, param: Param, value: object) -> Features:
    """Whether a value has stood under this parameter's name, under another's, or only in a call that failed."""
    text, failed, name = str(value)[:200].lower(), failed_turns(conversation), squashed(param.name)
    uses = {turn: keys for turn in _past(conversation) if (keys := _fields(conversation, turn).keys.get(text))}
    if not uses:
        return {}
    keys = {key for turn, found in uses.items() if turn not in failed for key in found}
    is_here = any(key and (key in name or name in key) for key in keys)
    return {"known_here": is_here, "known_elsewhere": bool(keys) and not is_here, "failed_before": not keys}
