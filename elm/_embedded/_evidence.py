"""The candidates that the reader keeps for a parameter, with what is known of each before any choice is made."""

import math
import re
from bisect import bisect_right
from dataclasses import dataclass, field

from rapidfuzz import fuzz

from elm._candidates import Candidate
from elm._conversation import Conversation, Span
from elm._embedded._layout import core
from elm._embedded._reader import UNSEEN, Reading, SlotReading
from elm._tools import Param, Tool
from elm._values import NO_DEFAULT, convert, default, listed, mentions, spans
from elm._words import SENTENCE_END, STOP_WORDS, WORD, spaced, squashed, stem, stems

Features = dict[str, float]

KEPT = 5
STRONG = -1.0
"""The logit above which a candidate is expected to be used."""
NEGATION = re.compile(r"(?i)\b(?:no|not|never|without|except|exclud\w+|skip|ignor\w+|off|disabl\w+|dont)\b|n['’]t\b")
KEY = re.compile(r'"([^"]{1,60})":\s*[\["]*$')
SEPARATOR = re.compile(r"""(?i)[\s,;'"&/]*(?:and|or)?[\s'"]*(?:an? |the )?""")


@dataclass(eq=False)
class Lead:
    """A candidate with the reader's logit for it."""

    candidate: Candidate
    score: float
    token: int | None = None
    sentence: int = 0
    features: Features = field(default_factory=dict)

    @property
    def span(self) -> Span | None:
        return self.candidate.span

    def clashes(self, other: "Lead") -> bool:
        """Whether both claim the same words."""
        if self.candidate.from_schema or other.candidate.from_schema:
            return self is other
        return bool(self.span and other.span and self.span.overlaps(other.span))


@dataclass(eq=False)
class Evidence:
    """Everything that is known about one parameter."""

    reading: SlotReading
    leads: list[Lead]
    strong: list[Lead]
    """The likely leads that do not clash, in the order of the text."""
    features: Features = field(default_factory=dict)


def sigmoid(logit: float) -> float:
    return 1 / (1 + math.exp(-max(logit, -30)))


def position(span: Span | None) -> tuple[int, int]:
    return (span.turn, span.start) if span else (-1, 0)


def gather(conversation: Conversation, tool: Tool, reading: Reading) -> dict[tuple[str, ...], Evidence]:
    """Return the evidence for each of a tool's slots."""
    found = {slot.path: _evidence(conversation, tool, reading.slots[slot.path]) for slot in tool.slots}
    for evidence in found.values():
        param = evidence.reading.param
        peers = [slot for slot in tool.slots if _family(slot) == _family(param)]
        rivals = [found[slot.path] for slot in tool.slots if slot is not param and not slot.options]
        claimed = sorted({position(lead.span) for peer in peers for lead in found[peer.path].strong})
        evidence.features = _slot_features(tool, evidence, reading) | {"peers": math.log(len(peers))}
        for lead in evidence.leads:
            lead.features = _lead_features(conversation, tool, evidence, lead)
            if lead.span and not lead.candidate.from_schema:
                rival = max((o.score for r in rivals for o in r.leads if o.clashes(lead)), default=UNSEEN)
                before = sum(place < position(lead.span) for place in claimed)
                lead.features |= {
                    "rival": sigmoid(rival),
                    "over_rival": _clip(lead.score - rival),
                    "in_schema_order": before % len(peers) == peers.index(param),
                }
    return found


def _family(param: Param) -> str:
    return "option" if param.options else "number" if param.kind in ("integer", "number") else "text"


def _clip(logit: float) -> float:
    return max(-3.0, min(logit / 3, 3.0))


def _evidence(conversation: Conversation, tool: Tool, reading: SlotReading) -> Evidence:
    param = reading.param
    conversion = "option" if param.options else "listed"
    offered = [Lead(Candidate(value, conversion, anchor and _word(conversation, anchor)), logit) for value, logit, anchor in reading.options]
    leads = [] if param.options else _span_leads(conversation, reading)
    for lead in offered:
        twin = next(
            (other for other in leads if squashed(other.candidate.value) == squashed(lead.candidate.value)), None
        )
        if param.options or (lead.score > -5 and not twin):
            leads.append(lead)
    leads.sort(key=lambda lead: -lead.score)
    strong: list[Lead] = []
    for lead in leads:
        if lead.score > STRONG and not any(lead.clashes(other) for other in strong):
            strong.append(lead)
    kept = leads[: KEPT + 2 * len(strong)]
    kept = [lead for rank, lead in enumerate(kept) if rank < 2 or lead.score > min(-6, leads[0].score - 4)]
    if not param.options:
        kept += _extras(conversation, tool, reading, kept)
    for lead in kept:
        if lead.span:
            at = reading.layout.locate(core(param, conversation, lead.span))
            lead.token, lead.sentence = at[0] if at else None, _sentence(conversation, lead.span)
    return Evidence(reading, kept, sorted(strong, key=lambda lead: position(lead.span)))


def _word(conversation: Conversation, piece: Span) -> Span:
    """Return the whole word that a word piece is part of."""
    words = WORD.finditer(conversation.turns[piece.turn].text, max(0, piece.start - 30), piece.end + 30)
    return next((span for word in words if (span := Span(piece.turn, *word.span())).overlaps(piece)), piece)


def _span_leads(conversation: Conversation, reading: SlotReading) -> list[Lead]:
    param, numeric = reading.param, _family(reading.param) == "number"
    seen = {turn for turn, _ in reading.layout.starts}
    places = sorted((s for s in spans(param, conversation) if s.turn in seen), key=lambda span: span.start - span.end)
    scored = [(span, score) for span in places if (score := reading.score(conversation, span)) > UNSEEN]
    if numeric:  # The reader points at digits; code knows the sign, scale and unit around them.
        scored += [pair for pair in reading.best if not any(pair[0].overlaps(span) for span, _ in scored)]
    else:
        scored = reading.best + sorted(scored, key=lambda pair: -pair[1])[:4]
    spelled = {squashed(value): value for value in listed(param) if isinstance(value, str) and squashed(value)}
    leads: list[Lead] = []
    for span, score in sorted(dict(scored).items(), key=lambda pair: -pair[1])[:300]:
        if score < -9 and len(leads) >= KEPT:
            break
        converted = convert(param, conversation, span)
        if converted is None or converted.value == "":
            continue
        value = (
            spelled.get(squashed(converted.value), converted.value)
            if isinstance(converted.value, str)
            else converted.value
        )
        lead = Lead(Candidate(value, converted.conversion if value == converted.value else "format", span), score)
        twin = next(
            (o for o in leads if o.clashes(lead) and (o.candidate.value == value or (numeric and o.score == score))),
            None,
        )
        if twin is None:
            leads.append(lead)
        elif twin.score != score:
            twin.score = math.log(math.exp(twin.score) + math.exp(score))
    return leads


def _extras(conversation: Conversation, tool: Tool, reading: SlotReading, kept: list[Lead]) -> list[Lead]:
    """Return what code can vouch for, whatever the reader thought: a default, a result's field, a long list's rest."""
    param, places = reading.param, []
    name = squashed(param.name)
    for turn in reversed(range(max(0, len(conversation.turns) - 40), len(conversation.turns))):
        if conversation.turns[turn].role in ("call", "tool") and len(places) < 2:
            places += _fields(conversation, turn).get(name, [])[:2]
    if tool.is_repeated(param) and conversation.latest >= 0:
        items = sorted((s for s in spans(param, conversation) if s.turn == conversation.latest), key=position)
        likely = {position(lead.span) for lead in kept if lead.score > STRONG}
        text, previous = conversation.turns[conversation.latest].text, None
        for span in items:
            if position(span) in likely or (previous and SEPARATOR.fullmatch(text, previous.end, span.start)):
                places.append(previous := span)
    extras: list[Lead] = []
    for span in places[:300]:
        converted = convert(param, conversation, span)
        if converted and not any(
            lead.span and lead.span.overlaps(span) and lead.candidate.value == converted.value for lead in kept + extras
        ):
            extras.append(
                Lead(Candidate(converted.value, converted.conversion, span), reading.score(conversation, span))
            )
    usual = default(param)
    if tool.is_required(param) and usual is not NO_DEFAULT and usual not in (None, ""):
        extras.append(Lead(Candidate(usual, "default"), UNSEEN))
    return extras


def _fields(conversation: Conversation, turn: int) -> dict[str, list[Span]]:
    """Return the values in a call or result, by their keys."""
    if ("fields", turn) not in conversation.memo:
        fields: dict[str, list[Span]] = {}
        for mention in mentions(conversation, turn):
            if mention.kind == "value":
                fields.setdefault(squashed(_key(conversation, mention.span)), []).append(mention.span)
        conversation.memo["fields", turn] = fields
    return conversation.memo["fields", turn]  # type: ignore[no-any-return]


def _key(conversation: Conversation, span: Span) -> str:
    match = KEY.search(conversation.turns[span.turn].text, max(0, span.start - 70), span.start)
    return match[1] if match else ""


def _sentence(conversation: Conversation, span: Span) -> int:
    key = ("sentences", span.turn)
    if key not in conversation.memo:
        conversation.memo[key] = [match.end() for match in SENTENCE_END.finditer(conversation.turns[span.turn].text)]
    return 10_000 * span.turn + bisect_right(conversation.memo[key], span.start)


def request_stems(conversation: Conversation) -> frozenset[str]:
    if "asked" not in conversation.memo:
        conversation.memo["asked"] = stems(conversation.turns[conversation.latest].text)
    return conversation.memo["asked"]  # type: ignore[no-any-return]


def _slot_features(tool: Tool, evidence: Evidence, reading: Reading) -> Features:
    param, best = evidence.reading.param, max((lead.score for lead in evidence.leads), default=UNSEEN)
    return {
        f"is_{_family(param)}": 1,
        "is_boolean": param.kind == "boolean",
        "is_structure": param.kind in ("array", "tuple", "map", "any"),
        "required": tool.is_required(param),
        "required_inside": param.required and not tool.is_required(param),
        "nullable": param.nullable,
        "repeated": tool.is_repeated(param),
        "has_default": default(param) is not NO_DEFAULT,
        "stated": _clip(evidence.reading.stated),
        "best": _clip(best),
        "strong": math.log1p(len(evidence.strong)),
        "applies": _clip(reading.applies),
        "one_call": reading.counts[0],
    }


def _lead_features(conversation: Conversation, tool: Tool, evidence: Evidence, lead: Lead) -> Features:
    param, candidate, span = evidence.reading.param, lead.candidate, lead.span
    others = [other for other in evidence.leads if other is not lead]
    value, asked = stems(str(candidate.value)[:200]), request_stems(conversation)
    features: Features = {
        "candidate": 1,
        f"by_{candidate.conversion}": 1,
        "score": _clip(lead.score),
        "likely": sigmoid(lead.score),
        "unseen": lead.score <= UNSEEN,
        "margin": _clip(lead.score - max((other.score for other in others), default=UNSEEN)),
        "local_margin": _clip(lead.score - max((o.score for o in others if o.clashes(lead)), default=UNSEEN)),
        "is_strong": lead in evidence.strong,
        "is_default": candidate.value == default(param),
        "is_true": candidate.value is True,
        "value_asked": len(value & asked) / (len(value) or 1),
    }
    if offered := [logit for option, logit, _ in evidence.reading.options if option == candidate.value]:
        features |= {"offered": 1, "offered_score": _clip(offered[0])}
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
        "name_left": len(name.intersection(left[-4:])) / (len(name) or 1),
        "name_right": len(name.intersection(right[:2])) / (len(name) or 1),
        "detail_near": min(len(stems(param.description[:200]).intersection(left[-4:] + right[:2])), 2) / 2,
    }
    if candidate.from_schema:
        return features
    if span.turn != conversation.latest:
        # A record that shares the request's words, such as the name beside an id, is the one meant.
        record = re.split(r"[{};\n]", before)[-1] + " " + re.split(r"[{};\n]", after)[0]
        key = stems(_key(conversation, span))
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
    return features | {
        "words": math.log(len(words_in)),
        "starts_stop": words_in[0] in STOP_WORDS,
        "ends_stop": words_in[-1] in STOP_WORDS,
        "ends_name": stem(words_in[-1]) in name,
        "edge_in_tool": bool({stem(words_in[0]), stem(words_in[-1])} & stems(tool.name)),
        "cuts_word": before[-1:].isalnum() or after[:1].isalnum(),
        "ends_clause": not after[:1].isalnum() and after[:1] != " ",
        "has_joiner": "and" in words_in or "," in conversation.text(span),
    }
