"""What is known of a parameter and each of its leads before any choice is made."""

import math
import re
from dataclasses import dataclass, field

from rapidfuzz import fuzz

from elm._candidates.history import is_id_like, wants_id
from elm._conversation.model import Conversation
from elm._english.words import STOP_WORDS, WORD, spaced, stem, stems
from elm._judges.embedded.leads import find_leads
from elm._judges.embedded.reader import UNSEEN, Reading, SlotReading
from elm._judges.embedded.recalled import history
from elm._judges.embedded.scored import NEGATION, Features, ScoredCandidate, family, json_key
from elm._tools.model import Param, Tool
from elm._tools.prose import NO_DEFAULT, default
from elm._values import is_free_text, is_temporal, mentions

REPLACED = re.compile(r"(?i)\b(?:instead of|rather than|not|currently|was|used to be) (?:an? |the |on |at )?\W?$")
TALLY = re.compile(r"(?i)(?:two|three|four|five|six) (?:different|separate|\w+s[:,.?])|first|second|third|fourth|both")
NEIGHBOURS = 10
ORIGINS = {"from", "source", "src", "origin", "start", "base", "departure", "old", "min", "lower", "sell", "pickup"}
GOALS = {"to", "target", "dest", "destination", "end", "arrival", "new", "max", "upper", "buy", "dropoff"}


@dataclass(eq=False)
class Evidence:
    """Everything that is known about one parameter."""

    reading: SlotReading
    leads: list[ScoredCandidate]
    strong: list[ScoredCandidate]
    """The likely leads that do not clash, in the order of the text."""
    features: Features = field(default_factory=dict)


def sigmoid(logit: float) -> float:
    return 1 / (1 + math.exp(-max(logit, -30)))


def clip(logit: float) -> float:
    return max(-3.0, min(logit / 3, 3.0))


def gather(conversation: Conversation, tool: Tool, reading: Reading) -> dict[tuple[str, ...], Evidence]:
    """Return the evidence for each of a tool's slots."""
    found = [Evidence(slot, *find_leads(conversation, tool, slot)) for slot in reading.slots.values()]
    for index, evidence in enumerate(found):
        # The parameters that stand near each other are the ones that get confused.
        near = found[max(0, index - NEIGHBOURS) : index + NEIGHBOURS + 1]
        peers = [other for other in near if family(other.reading.param) == family(evidence.reading.param)]
        evidence.features = _slot_features(tool, evidence, reading) | {"peers": math.log(len(peers))}
        for lead in evidence.leads:
            lead.features |= _lead_features(conversation, tool, evidence, lead)
            lead.features |= history(conversation, evidence.reading.param, lead.candidate.value)
        _compare(evidence, near, peers)
    return {evidence.reading.param.path: evidence for evidence in found}


def _compare(evidence: Evidence, near: list[Evidence], peers: list[Evidence]) -> None:
    """Add how much the other parameters want each lead's words."""
    claimed = sorted({lead.place for peer in peers for lead in peer.strong})
    own, claims = near.index(evidence), [lead for lead in evidence.leads if lead.claim]
    for lead in claims:
        wanted = [max((o.score for o in other.leads if o.clashes(lead)), default=UNSEEN) for other in near]
        rival, later = max([UNSEEN, *wanted[:own], *wanted[own + 1 :]]), max([UNSEEN, *wanted[own + 1 :]])
        lead.features |= {
            "rival": sigmoid(rival),
            "over_rival": clip(lead.score - rival),
            "beats_rival": math.tanh(lead.score - rival),
            "beats_later": math.tanh((lead.score - later) / 2),
            "owned": sigmoid(lead.score) * sigmoid(2 * (lead.score - rival)),
            "in_schema_order": sum(place < lead.place for place in claimed) % len(peers) == peers.index(evidence),
        }
    owned = [lead.features.get("owned", sigmoid(lead.score)) for lead in evidence.strong]
    evidence.features |= {"values": math.log1p(sum(owned)), "peer_values": math.log1p(len(claimed) / len(peers))}


def request_stems(conversation: Conversation) -> frozenset[str]:
    if "asked" not in conversation.memo:
        conversation.memo["asked"] = stems(conversation.turns[conversation.latest].text)
    return conversation.memo["asked"]  # type: ignore[no-any-return]


def _direction(param: Param) -> int:
    """Return 1 for a parameter that is where something starts, and -1 for one that is where it ends."""
    words = set(spaced(param.name).lower().split())
    return bool(words & ORIGINS) - bool(words & GOALS)


def _slot_features(tool: Tool, evidence: Evidence, reading: Reading) -> Features:
    param, best = evidence.reading.param, max((lead.score for lead in evidence.leads), default=UNSEEN)
    return {
        f"is_{family(param)}": 1,
        "is_boolean": param.kind == "boolean",
        "is_structure": param.kind in ("array", "tuple", "map", "any"),
        "is_temporal": is_temporal(param),
        "is_free_text": is_free_text(param),
        "wants_id": wants_id(param),
        "required": tool.is_required(param),
        "required_inside": param.required and not tool.is_required(param),
        "nullable": param.nullable,
        "repeated": tool.is_repeated(param) and not any(lead.candidate.is_whole_list for lead in evidence.strong),
        "has_default": default(param) is not NO_DEFAULT,
        "stated": clip(evidence.reading.stated),
        "best": clip(best),
        "strong": math.log1p(len(evidence.strong)),
        "applies": clip(reading.applies),
        "one_call": reading.counts[0],
    }


def _lead_features(conversation: Conversation, tool: Tool, evidence: Evidence, lead: ScoredCandidate) -> Features:
    param, candidate, span = evidence.reading.param, lead.candidate, lead.span
    others = [other for other in evidence.leads if other is not lead]
    value, asked = stems(str(candidate.value)[:200]), request_stems(conversation)
    features: Features = {
        "candidate": 1,
        f"by_{candidate.conversion}": 1,
        "score": clip(lead.score),
        "likely": sigmoid(lead.score),
        "unseen": lead.score <= UNSEEN,
        "margin": clip(lead.score - max((other.score for other in others), default=UNSEEN)),
        "local_margin": clip(lead.score - max((o.score for o in others if o.clashes(lead)), default=UNSEEN)),
        "joined_before": max((sigmoid(other.score) for other in lead.before), default=0),
        "joined_after": max((sigmoid(other.score) for other in lead.after), default=0),
        "is_strong": lead in evidence.strong,
        "is_default": candidate.value == default(param),
        "is_true": candidate.value is True,
        "value_asked": len(value & asked) / (len(value) or 1),
    }
    if offered := [logit for option, logit, _ in evidence.reading.options if option == candidate.value]:
        features |= {"offered": 1, "offered_score": clip(offered[0])}
    name = stems(param.name)
    if param.options and conversation.latest >= 0:
        text = conversation.turns[conversation.latest].text[-1000:].lower()
        words = spaced(param.name if param.kind == "boolean" else str(candidate.value)).lower()
        features["fuzzy"] = fuzz.partial_ratio(words, text) / 100 * min(len(words) / 5, 1)
        features["verbatim"] = bool(re.search(rf"\b{re.escape(words)}\b", text))
        features["name_asked"] = len(name & asked) / (len(name) or 1)
    if span is None:
        return features
    turn = conversation.turns[span.turn]
    before, after = turn.text[max(0, span.start - 60) : span.start], turn.text[span.end : span.end + 60]
    left, right = [stem(word) for word in WORD.findall(before)], [stem(word) for word in WORD.findall(after)]
    words_in = WORD.findall(turn.text[span.start : min(span.end, span.start + 400)].lower()) or [""]
    features |= {
        "in_request" if span.turn == conversation.latest else f"in_{turn.role}": 1,
        "after_request": span.turn > conversation.latest,
        "age": math.log1p(max(0, conversation.latest - span.turn)) / 2,
        "negated": bool(NEGATION.search(before[-28:] + conversation.text(span)[:20])),
        "after_from": before.lower().endswith(("from ", "out of ")) * _direction(param),
        "after_to": before.lower().endswith((" to ", " into ", " until ", " in ", "-")) * _direction(param),
        "after_from_alone": before.lower().endswith("from "),
        "name_left": len(name.intersection(left[-4:])) / (len(name) or 1),
        "name_just_left": bool(name.intersection([word for word in left[-3:] if word][-1:])),
        "name_just_right": bool(name.intersection(right[:1])) and after[:1] in " -",
        "name_right": len(name.intersection(right[:2])) / (len(name) or 1),
        "detail_near": min(len(stems(param.description[:200]).intersection(left[-4:] + right[:2])), 2) / 2,
    }
    if candidate.from_schema:
        return features
    if span.turn != conversation.latest:
        # A record that shares the request's words, such as the name beside an id, is the one meant.
        record = re.split(r"[{};\n]", before)[-1] + " " + re.split(r"[{};\n]", after)[0]
        key = stems(json_key(conversation, span))
        features |= {
            "record_asked": min(len(stems(record) & asked - name), 3) / 2,
            "beside_asked": min(len(asked.intersection(left[-2:]) - name), 2),
            "key_match": len(key & name) / (len(key | name) or 1),
        }
    for mention in mentions(conversation, span.turn) if len(turn.text) < 4000 else ():
        if mention.span == span:
            features[f"is_a_{mention.kind}"] = 1
        elif mention.span.overlaps(span) and mention.kind in ("quote", "name", "identifier", "date", "literal"):
            inside = mention.span.start <= span.start and span.end <= mention.span.end
            features[f"inside_{mention.kind}" if inside else f"across_{mention.kind}"] = 1
    said = conversation.text(span)[:400]
    return features | {
        "words": math.log(len(words_in)),
        "starts_stop": words_in[0] in STOP_WORDS,
        "ends_stop": words_in[-1] in STOP_WORDS,
        "ends_name": stem(words_in[-1]) in name,
        "edge_in_tool": bool({stem(words_in[0]), stem(words_in[-1])} & stems(tool.name)),
        "cuts_word": before[-1:].isalnum() or after[:1].isalnum(),
        "ends_clause": not after[:1].isalnum() and after[:1] != " ",
        "ends_turn": not after.strip(" .?!'\""),
        "introduced": bool(re.search(r"(?::|\bsaying|\bthat|\bcalled|\bnamed|\btitled) ['\"]?$", before)),
        "id_like": bool(re.search(r"[\d_@]", str(candidate.value)[:40])) and " " not in said,
        "bare_number": param.kind == "string" and words_in[0].isdigit() and len(words_in) == 1,
        "ends_detail": len(words_in) > 1 and stem(words_in[-1]) in stems(param.description[:200]),
        "ends_lower": len(words_in) > 1 and said[:1].isupper() and said.split()[-1].islower(),
        "plain_for_id": wants_id(param) and not is_id_like(candidate.value),
        "aside": bool(re.search(r"\w['\"]? \(['\"]?$", before)) and after.lstrip("'\"").startswith(")"),
        "in_compound": before[-1:] == "-" or after[:1] == "-",
        "hyphenated": "-" in said and stem(words_in[-1]) != words_in[-1][:6] and words_in[-1].endswith("ed"),
        "describes_tool": len(words_in) < 4 and stems(said) <= stems(f"{tool.name} {tool.gist[:300]} {param.name}"),
        "replaced": bool(REPLACED.search(before)),
        "counts_things": family(param) == "number" and bool(TALLY.match(said + after)),
        "has_joiner": "and" in words_in or "," in said,
    }
