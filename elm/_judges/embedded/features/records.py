"""How well a known thing, and one of its fields, suit a parameter and the request."""

import math
import re
from collections.abc import Sequence

from elm._conversation.attempts import failed_turns
from elm._conversation.model import Conversation, per_conversation
from elm._english.schemas import FORM_WORDS, STANDING_WORDS, VAGUE_WORDS
from elm._english.words import squashed, stems
from elm._judges.embedded.reader import UNSEEN, SlotReading
from elm._judges.embedded.scored import Features, ScoredCandidate, clip, sigmoid
from elm._records.model import Record, is_id_key, is_id_like
from elm._records.naming import in_focus, known, namings, placed
from elm._tools.model import Param, Tool
from elm._tools.prose import examples

FORMS = {
    "mail": re.compile(r"\S+@\S+\.\w+"),
    "phone": re.compile(r"\+?\d[\d ()-]{6,}"),
    "link": re.compile(r"\w+://\S+"),
    "path": re.compile(r"(?!\w+://)(?:\S*[/\\].*|\S+\.[a-z]\w{0,4})"),
}
"""Values that can be told by sight."""


def describe_records(
    conversation: Conversation, tool: Tool, reading: SlotReading, ranked: Sequence[ScoredCandidate]
) -> Features:
    """Add each candidate's features, and return those that the parameter's options share."""
    named, pointed = namings(conversation), dict[Record, float]()
    for thing in dict.fromkeys(record for scored in ranked if (record := scored.candidate.record) and record in named):
        words = named[thing].words
        pointed[thing] = sum(words[span] * sigmoid(reading.touching(conversation, span)) for span in words)
    for scored in ranked:
        scored.features |= _past_use(conversation, reading.param, scored.candidate.value)
        if record := scored.candidate.record:
            rivals = [other for other in pointed if other is not record and other.turn == record.turn]
            own, weight = pointed.get(record, 0), named[record].weight if record in named else 0
            scored.features |= _field(conversation, tool, reading.param, scored, record) | _salience(
                conversation, record
            )
            scored.features |= {
                "home_seen": scored.home_score > UNSEEN,
                "home_score": clip(scored.home_score),
                "named": min(weight, 2),
                "named_margin": math.tanh(weight - max((named[other].weight for other in rivals), default=0)),
                "named_pointed": min(own, 2),
                "pointed_margin": math.tanh(2 * (own - max((pointed[other] for other in rivals), default=0))),
            }
        elif scored.claim and scored.claim.turn == conversation.latest:
            overlapped = (r for r in pointed if r.has_id and any(map(scored.claim.overlaps, named[r].words)))
            scored.features["names_record"] = min(max((named[record].weight for record in overlapped), default=0), 1)
    homes = [scored.home_score for scored in ranked if scored.candidate.record]
    return {"best_named": min(max(pointed.values(), default=0), 2), "best_home": clip(max(homes))} if homes else {}


def _share(words: frozenset[str], among: frozenset[str]) -> float:
    return len(words & among) / (len(words) or 1)


def _field(conversation: Conversation, tool: Tool, param: Param, scored: ScoredCandidate, record: Record) -> Features:
    value, key, name = str(scored.candidate.value)[:200], stems(scored.key), stems(param.name) - VAGUE_WORDS
    source = stems(conversation.turns[record.turn].name) if not record.owner else frozenset()
    kind, about = stems(record.kind) | source, stems(param.description[:200]) - VAGUE_WORDS
    wanted = [
        FORMS[form] for form, words in FORM_WORDS.items() if words & stems(f"{param.name} {param.description[:60]}")
    ]
    samples = {_shape(str(sample)) for sample in examples(param)} | _shapes(conversation).get(
        squashed(param.name), set()
    )
    return {
        "key_exact": squashed(param.name) == squashed(scored.key.rpartition(" ")[2]),
        "key_match": len(key & stems(param.name)) / (len(key | stems(param.name)) or 1),
        "key_other": bool(key - VAGUE_WORDS) and not key & (name | about),
        "key_asked": _share(key - VAGUE_WORDS - name, conversation.request_stems),
        "key_is_id": is_id_key(scored.key),
        "value_is_id": is_id_like(value),
        "value_is_label": value == record.label,
        "kind_match": _share(name, kind),
        "kind_in_detail": bool(kind & about),
        "kind_in_tool": bool(stems(record.kind) & stems(tool.name)),
        "source_in_tool": _share(source, stems(tool.name)),
        "kind_asked": bool(stems(record.kind) & conversation.request_stems),
        "record_has_name": _share(name, record.words | record.keys),
        "record_in_detail": min(len(record.words & about), 2) / 2,
        "form_fits": any(form.fullmatch(value) for form in wanted),
        "form_misfits": bool(wanted) and not any(form.fullmatch(value) for form in wanted),
        "other_form": not wanted and any(form.fullmatch(value) for form in FORMS.values()),
        "same_shape": _shape(value) in samples,
        "other_shape": bool(samples) and _shape(value) not in samples,
    }


@per_conversation
def _salience(conversation: Conversation, record: Record) -> Features:
    turns, latest, label = conversation.turns, conversation.latest, stems(record.label)
    before = {
        role: " ".join([t.text[:600] for t in turns[:latest] if t.role == role][-1:]) for role in ("user", "assistant")
    }
    places = placed(conversation)
    return {
        f"from_{turns[record.turn].role}": 1,
        "from_after": record.turn > latest,
        "from_failure": record.turn in failed_turns(conversation),
        "record_age": math.log1p(sum(turn.role == "tool" for turn in turns[record.turn + 1 :])),
        "label_asked": _share(label, conversation.request_stems),
        "label_asked_before": _share(label, stems(before["user"])),
        "label_told": _share(label, stems(before["assistant"])),
        "in_focus": in_focus(conversation, record),
        "at_place": record in places,
        "off_place": bool(places) and record not in places,
        "is_alone": record.peers == 1,
        "is_first": record.peers > 1 and record.position == 0,
        "peer_records": math.log(record.peers),
        "is_detail": record.owner is not None,
        "is_standing": bool((record.words | record.keys) & STANDING_WORDS),
    }


def _shape(value: str) -> tuple[object, ...]:
    """Return what ids of one kind tend to share."""
    prefix = re.match(r"[A-Za-z]+(?=[-_])|[A-Z](?=\d)|", value)
    return prefix and prefix[0], value.isdigit(), value.count("-"), "@" in value, len(value) // 6


@per_conversation
def _uses(conversation: Conversation) -> dict[str, list[tuple[int, str]]]:
    """For each value of a call or result: the turns and keys under which it has stood."""
    uses: dict[str, list[tuple[int, str]]] = {}
    for record in known(conversation):
        for part in record.fields if conversation.turns[record.turn].role != "system" else ():
            uses.setdefault(record.text(part)[:200].lower(), []).append((record.turn, part.key.rpartition(" ")[2]))
    return uses


@per_conversation
def _shapes(conversation: Conversation) -> dict[str, set[tuple[object, ...]]]:
    """For each key of an earlier call: the shapes of its values."""
    shapes: dict[str, set[tuple[object, ...]]] = {}
    for record in known(conversation):
        for part in record.fields if conversation.turns[record.turn].role == "call" else ():
            shapes.setdefault(squashed(part.key.rpartition(" ")[2]), set()).add(_shape(record.text(part)[:200]))
    return shapes


def _past_use(conversation: Conversation, param: Param, value: object) -> Features:
    """Whether a value has stood under this parameter's name, under another's, or only in a call that failed."""
    uses = _uses(conversation).get(str(value)[:200].lower())
    if not uses:
        return {}
    failed, name = failed_turns(conversation), squashed(param.name)
    keys = {(turn, squashed(key)) for turn, key in uses[-50:] if turn not in failed}
    here = [turn for turn, key in keys if key and (key in name or name in key)]
    last = max((number for number, turn in enumerate(conversation.turns) if turn.role == "call"), default=-1)
    return {
        "known_here": bool(here),
        "known_elsewhere": bool(keys) and not here,
        "failed_before": not keys,
        "passed_last": any(turn == last for turn, _ in keys),
        "passed_here_last": last in here,
    }
