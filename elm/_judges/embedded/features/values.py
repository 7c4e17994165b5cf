"""What is known of a parameter and each of its candidates before any choice is made."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field

from rapidfuzz import fuzz

from elm._conversation.model import Conversation
from elm._english.requests import FROM, INTRODUCED, NEGATION, REPLACED, TALLY, TO
from elm._english.schemas import GOALS, ORIGINS
from elm._english.words import AND, STOP_WORDS, WORD, is_participle, spaced, stem, stems
from elm._judges.embedded.features.records import describe_records
from elm._judges.embedded.ranking import rank
from elm._judges.embedded.reader import UNSEEN, Reading, SlotReading
from elm._judges.embedded.scored import Features, ScoredCandidate, clip, family, sigmoid
from elm._records.model import is_id_like
from elm._tools.model import Param, Tool
from elm._tools.params import wants_id
from elm._tools.prose import NO_DEFAULT, default
from elm._values import is_free_text, is_temporal, mentions

NEIGHBOURS = 10


@dataclass(eq=False)
class Evidence:
    """Everything that is known about one parameter."""

    reading: SlotReading
    ranked: list[ScoredCandidate]
    """The best first."""
    strong: list[ScoredCandidate]
    """The likely candidates that do not clash, in the order of the text."""
    features: Features = field(default_factory=dict)


def gather(conversation: Conversation, tool: Tool, reading: Reading) -> dict[tuple[str, ...], Evidence]:
    """Return the evidence for each of a tool's slots."""
    read = [reading.slots[slot.path] for slot in tool.slots if slot.path in reading.slots]
    found = [Evidence(slot, *rank(conversation, tool, slot)) for slot in read]
    for index, evidence in enumerate(found):
        # The parameters that stand near each other are the ones that get confused.
        near = found[max(0, index - NEIGHBOURS) : index + NEIGHBOURS + 1]
        peers = [other for other in near if family(other.reading.param) == family(evidence.reading.param)]
        evidence.features = _slot_features(tool, evidence, reading) | {"peers": math.log(len(peers))}
        for scored in evidence.ranked:
            scored.features |= _candidate_features(conversation, tool, evidence, scored)
        evidence.features |= describe_records(conversation, tool, evidence.reading, evidence.ranked)
        _compare(evidence, near, peers)
    return {evidence.reading.param.path: evidence for evidence in found}


def _compare(evidence: Evidence, near: list[Evidence], peers: list[Evidence]) -> None:
    """Add how much the other parameters want each candidate's words."""
    claimed = sorted({scored.place for peer in peers for scored in peer.strong})
    own, claims = near.index(evidence), [scored for scored in evidence.ranked if scored.claim]
    for scored in claims:
        wanted = [next((o.score for o in other.ranked if o.clashes(scored)), UNSEEN) for other in near]
        rival, later = max([UNSEEN, *wanted[:own], *wanted[own + 1 :]]), max([UNSEEN, *wanted[own + 1 :]])
        scored.features |= {
            "rival": sigmoid(rival),
            "over_rival": clip(scored.score - rival),
            "beats_rival": math.tanh(scored.score - rival),
            "beats_later": math.tanh((scored.score - later) / 2),
            "owned": sigmoid(scored.score) * sigmoid(2 * (scored.score - rival)),
            "in_schema_order": sum(place < scored.place for place in claimed) % len(peers) == peers.index(evidence),
        }
    owned = [scored.features.get("owned", sigmoid(scored.score)) for scored in evidence.strong]
    evidence.features |= {"values": math.log1p(sum(owned)), "peer_values": math.log1p(len(claimed) / len(peers))}


def _direction(param: Param) -> int:
    """Return 1 for a parameter that is where something starts, and -1 for one that is where it ends."""
    words = set(spaced(param.name).lower().split())
    return bool(words & ORIGINS) - bool(words & GOALS)


def _slot_features(tool: Tool, evidence: Evidence, reading: Reading) -> Features:
    param, best = evidence.reading.param, max((scored.score for scored in evidence.ranked), default=UNSEEN)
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
        "repeated": tool.is_repeated(param) and not any(scored.candidate.is_whole_list for scored in evidence.strong),
        "has_default": default(param) is not NO_DEFAULT,
        "stated": clip(evidence.reading.stated),
        "best": clip(best),
        "strong": math.log1p(len(evidence.strong)),
        "applies": clip(reading.applies),
        "one_call": reading.counts[0],
    } | _unblended("stated", evidence.reading, lambda own: own.stated)


def _unblended(name: str, reading: SlotReading, read: Callable[[SlotReading], float | None]) -> Features:
    """Return a blended logit's two sides, so that training settles how far each counts."""
    sides = {"whole": [reading.unblended] if reading.unblended else [], "part": [*reading.parts.values()]}
    logits = {side: [logit for logit in map(read, own) if logit is not None] for side, own in sides.items()}
    return {f"{side}_{name}": clip(max(own)) for side, own in logits.items() if own}


def _candidate_features(
    conversation: Conversation, tool: Tool, evidence: Evidence, scored: ScoredCandidate
) -> Features:
    param, candidate, span = evidence.reading.param, scored.candidate, scored.span
    others = [other for other in evidence.ranked if other is not scored]
    overlapping = next((other.score for other in others if other.clashes(scored)), None)
    value, asked = stems(str(candidate.value)[:200]), conversation.request_stems
    features: Features = {
        "candidate": 1,
        f"rule_{candidate.rule}": 1,
        "breaks": bool(candidate.problem),
        "best_overlap": clip(scored.score if overlapping is None else max(scored.score, overlapping)),
        f"by_{candidate.conversion}": 1,
        "score": clip(scored.score),
        "likely": sigmoid(scored.score),
        "unseen": scored.score <= UNSEEN,
        "margin": clip(scored.score - (others[0].score if others else UNSEEN)),
        "local_margin": clip(scored.score - (UNSEEN if overlapping is None else overlapping)),
        "joined_before": max((sigmoid(other.score) for other in scored.before), default=0),
        "joined_after": max((sigmoid(other.score) for other in scored.after), default=0),
        "is_strong": scored in evidence.strong,
        "is_default": candidate.value == default(param),
        "is_true": candidate.value is True,
        "value_asked": len(value & asked) / (len(value) or 1),
    }
    if (offered := evidence.reading.offered(candidate.value)) is not None:
        features |= {"offered": 1, "offered_score": clip(offered)}
        features |= _unblended("offered", evidence.reading, lambda reading: reading.offered(candidate.value))
    name = stems(param.name)
    if param.options:
        text = conversation.request.text[-1000:].lower()
        words = spaced(param.name if param.kind == "boolean" else str(candidate.value)).lower()
        features["fuzzy"] = fuzz.partial_ratio(words, text) / 100 * min(len(words) / 5, 1)
        features["verbatim"] = bool(re.search(rf"\b{re.escape(words)}\b", text))
        features["name_asked"] = len(name & asked) / (len(name) or 1)
    if span is None:
        return features
    if not param.options:
        logits = dict(zip(("whole_score", "part_score"), evidence.reading.scores(conversation, span), strict=True))
        features |= {name: clip(logit) for name, logit in logits.items() if logit is not None}
        features["words_score"] = clip(evidence.reading.touching(conversation, span))
    turn = conversation.turns[span.turn]
    before, after = turn.text[max(0, span.start - 60) : span.start], turn.text[span.end : span.end + 60]
    left, right = [stem(word) for word in WORD.findall(before)], [stem(word) for word in WORD.findall(after)]
    words_in = WORD.findall(turn.text[span.start : min(span.end, span.start + 400)].lower()) or [""]
    features |= {
        "in_request" if span.turn == conversation.latest else f"in_{turn.role}": 1,
        "after_request": span.turn > conversation.latest,
        "age": math.log1p(max(0, conversation.latest - span.turn)) / 2,
        "negated": bool(NEGATION.search(before[-28:] + conversation.text(span)[:20])),
        "after_from": before.lower().endswith(FROM) * _direction(param),
        "after_to": before.lower().endswith(TO) * _direction(param),
        "after_from_alone": before.lower().endswith(FROM[0]),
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
        features |= {
            "record_asked": min(len(stems(record) & asked - name), 3) / 2,
            "beside_asked": min(len(asked.intersection(left[-2:]) - name), 2),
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
        "introduced": bool(INTRODUCED.search(before)),
        "id_like": is_id_like(candidate.value),
        "bare_number": param.kind == "string" and words_in[0].isdigit() and len(words_in) == 1,
        "ends_detail": len(words_in) > 1 and stem(words_in[-1]) in stems(param.description[:200]),
        "ends_lower": len(words_in) > 1 and said[:1].isupper() and said.split()[-1].islower(),
        "plain_for_id": wants_id(param) and not is_id_like(candidate.value),
        "aside": bool(re.search(r"\w['\"]? \(['\"]?$", before)) and after.lstrip("'\"").startswith(")"),
        "in_compound": before[-1:] == "-" or after[:1] == "-",
        "hyphenated": "-" in said and stem(words_in[-1]) != words_in[-1][:6] and is_participle(words_in[-1]),
        "describes_tool": len(words_in) < 4 and stems(said) <= stems(f"{tool.name} {tool.gist[:300]} {param.name}"),
        "replaced": bool(REPLACED.search(before)),
        "counts_things": family(param) == "number" and bool(TALLY.match(said + after)),
        "has_joiner": AND in words_in or "," in said,
    }
