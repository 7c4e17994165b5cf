"""The candidates that the reader keeps for a parameter."""

import math
import re
from bisect import bisect_right
from dataclasses import dataclass, field

from elm._candidates import Candidate
from elm._conversation import Conversation, Span
from elm._embedded._layout import core
from elm._embedded._reader import UNSEEN, SlotReading
from elm._tools import Param, Tool
from elm._values import NO_DEFAULT, convert, default, is_free_text, is_temporal, listed, look_up, mentions, spans
from elm._words import SENTENCE_END, WORD, squashed

Features = dict[str, float]

KEPT = 5
MOST = 300
STRONG = -1.5
"""The logit above which a candidate is expected to be used."""
KEY = re.compile(r'"([^"]{1,60})":\s*[\["]*$')
SEPARATOR = re.compile(r"""(?i)[\s,;'"&/]*(?:and|or)?[\s'"]*(?:an? |the )?""")
INTRODUCTION = re.compile(r"(?i):\s+| [-–] |\b(?:saying|says?|that)[:,]? ")
SIGN_OFF = re.compile(r"(?i)[,.?!]? +(?:many )?(?:thanks|thank you|thx|cheers|please|pls)\b[\w ]{0,12}\W*$")
OWNERS = ("owner", "org", "organization", "namespace")
PATH = re.compile(r"(?<![\w/.:-])([A-Za-z][\w-]+)/([A-Za-z][\w-]*(?:\.\w+)*)(?![\w/])")
BRACKETS = ("()", "[]", "{}")


@dataclass(eq=False)
class Lead:
    """A candidate with the reader's logit for it."""

    candidate: Candidate
    score: float
    token: int | None = None
    sentence: int = 0
    part: int | None = None
    ordinal: int = 0
    """How many of the parameter's likely values come before it."""
    features: Features = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.span = self.candidate.span
        self.place = position(self.span)
        self.claim = None if self.candidate.from_schema else self.span

    def clashes(self, other: "Lead") -> bool:
        """Whether both claim the same words."""
        a, b = self.claim, other.claim
        return self is other or (
            a is not None and b is not None and a.start < b.end and b.start < a.end and a.turn == b.turn
        )


def position(span: Span | None) -> tuple[int, int]:
    return (span.turn, span.start) if span else (-1, 0)


def family(param: Param) -> str:
    return "option" if param.options else "number" if param.kind in ("integer", "number") else "text"


def find_leads(conversation: Conversation, tool: Tool, reading: SlotReading) -> tuple[list[Lead], list[Lead]]:
    """Return the leads, best first, and the likely ones that do not clash, in the order of the text."""
    param = reading.param
    leads = [] if param.options else _from_spans(conversation, reading)
    leads = _with_ids(conversation, reading, leads)
    if halves := _halves(conversation, tool, param):
        leads = _with_halves(conversation, reading, leads, halves)
    spoken = {squashed(lead.candidate.value) for lead in leads}
    for value, logit, anchors in reading.options:
        if param.options or (logit > -5 and squashed(value) not in spoken):
            # An option that is suggested in two places may serve two calls.
            places = [_word(conversation, anchor) for anchor in anchors[: 4 if logit > STRONG else 1]] or [None]
            leads += [Lead(Candidate(value, "option" if param.options else "listed", span), logit) for span in places]
    leads.sort(key=lambda lead: -lead.score)
    strong: list[Lead] = []
    for lead in leads:
        if lead.score > STRONG and not any(map(lead.clashes, strong)):
            strong.append(lead)
    kept = leads[: KEPT + 2 * len(strong)]
    kept = [lead for rank, lead in enumerate(kept) if rank < 2 or lead.score > min(-6, leads[0].score - 4)]
    if not param.options:
        kept += _vouched(conversation, tool, reading, kept)
    for lead in kept:
        lead.ordinal = sum(
            o.place < lead.place and not o.clashes(lead) and o.score > strong[0].score - 3 for o in strong
        )
        if lead.span:
            at = reading.layout.locate(core(param, conversation, lead.span))
            lead.token, lead.sentence = at[0] if at else None, sentence(conversation, lead.span)
    return kept, sorted((lead for lead in strong if lead in kept), key=lambda lead: lead.place)


def _word(conversation: Conversation, piece: Span) -> Span:
    """Return the whole word that a word piece is part of."""
    words = WORD.finditer(conversation.turns[piece.turn].text, max(0, piece.start - 30), piece.end + 30)
    return next((span for word in words if (span := Span(piece.turn, *word.span())).overlaps(piece)), piece)


def _is_whole(conversation: Conversation, span: Span) -> bool:
    """Whether a span holds a word, and cuts neither one nor a pair of brackets."""
    text, said = conversation.turns[span.turn].text, conversation.text(span)
    pairs = (text[at - 1 : at + 1] for at in (span.start, span.end) if 0 < at < len(text))
    if any(pair.isdigit() or (pair.isalpha() and pair < "\u2e80") for pair in pairs):  # East Asian text has no spaces.
        return False
    return bool(WORD.search(said)) and (
        len(said) > 40 or all(said.count(a) == said.count(b) for a, b in map(tuple, BRACKETS))
    )


def _from_spans(conversation: Conversation, reading: SlotReading) -> list[Lead]:
    param, numeric = reading.param, family(reading.param) == "number"
    seen = reading.layout.extents
    places = [s for s in spans(param, conversation) if s.turn in seen and s.start <= seen[s.turn]]
    places.sort(key=lambda span: span.start - span.end)
    scored = [(span, score) for span in places if (score := reading.score(conversation, span)) > UNSEEN]
    pointed = [pair for pair in reading.pointed(conversation) if _is_whole(conversation, pair[0])]
    if numeric:  # The reader points at digits; code knows the sign, scale and unit around them.
        scored += [pair for pair in pointed if not any(pair[0].overlaps(span) for span, _ in scored)]
    else:
        scored = pointed + [pair for i, pair in enumerate(sorted(scored, key=lambda p: -p[1])) if i < 3 or pair[1] > -5]
    spelled = {squashed(value): value for value in listed(param) if isinstance(value, str) and squashed(value)}
    leads: list[Lead] = []
    for span, score in sorted(dict(scored).items(), key=lambda pair: -pair[1])[:MOST]:
        if score < -9 and len(leads) >= KEPT:
            break
        converted = convert(param, conversation, span)
        if converted is None or converted.value == "":
            continue
        value, conversion = converted.value, converted.conversion
        if isinstance(value, str) and spelled.get(squashed(value), value) != value:
            value, conversion = spelled[squashed(value)], "format"
        lead = Lead(Candidate(value, conversion, span), score)
        rivals = (other for other in leads if other.clashes(lead))
        twin = next((o for o in rivals if o.candidate.value == value or (numeric and o.score == score)), None)
        if twin is None:
            leads.append(lead)
        elif twin.score != score and not numeric:
            twin.score = math.log(math.exp(twin.score) + math.exp(score))
    return leads


def _with_ids(conversation: Conversation, reading: SlotReading, leads: list[Lead]) -> list[Lead]:
    """Add the ids of things that the request names. The reader may have pointed at either the name or the id."""
    for name, home in look_up(reading.param, conversation):
        if converted := convert(reading.param, conversation, home):
            scores = [reading.score(conversation, span) for span in (name, home)]
            scores += [
                lead.score for lead in leads if lead.claim and lead.claim.overlaps(name) and not lead.candidate.home
            ]
            leads = [lead for lead in leads if lead.claim != home]
            leads.append(Lead(Candidate(converted.value, "look-up", name, home), max(scores) + 0.01))
    return leads


def _rests(conversation: Conversation, kept: list[Lead]) -> list[Span]:
    """Return what may be a free text: from a likely start, or a word that introduces one, to the message's end."""
    text = conversation.turns[conversation.latest].text
    end = sign_off.start() if (sign_off := SIGN_OFF.search(text, max(0, len(text) - 60))) else len(text.rstrip())
    starts = [lead.claim.start for lead in kept[:2] if lead.claim and lead.claim.turn == conversation.latest]
    starts += [match.end() for match in INTRODUCTION.finditer(text, 0, 300)][:2]
    return [Span(conversation.latest, start, end) for start in starts if start < end]


def _halves(conversation: Conversation, tool: Tool, param: Param) -> list[Span]:
    """Return this parameter's half of each `owner/name` path, where the tool takes the two apart."""
    owner = next((i for i, slot in enumerate(tool.slots[:-1]) if slot.name.lower() in OWNERS), None)
    if owner is None or param not in tool.slots[owner : owner + 2]:
        return []
    spoken = [(n, turn.text) for n, turn in enumerate(conversation.turns) if turn.role in ("system", "user")]
    half = 1 if param is tool.slots[owner] else 2
    return [Span(number, *path.span(half)) for number, text in spoken for path in PATH.finditer(text)][-3:]


def _with_halves(conversation: Conversation, reading: SlotReading, leads: list[Lead], halves: list[Span]) -> list[Lead]:
    """The reader sees a path as a whole, so a half takes the best score of what overlaps it, and displaces that."""
    for span in halves:
        around = Span(span.turn, span.start - 2, span.end + 2)
        overlapping = [lead for lead in leads if lead.claim and lead.claim.overlaps(around)]
        if converted := convert(reading.param, conversation, span):
            prior = 2.0 if conversation.turns[span.turn].role == "system" else -2.0
            score = max([prior, *(lead.score + 3 for lead in overlapping if lead.score > -2)])
            leads = [lead for lead in leads if lead not in overlapping]
            leads.append(Lead(Candidate(converted.value, converted.conversion, span), score))
    return leads


def _vouched(conversation: Conversation, tool: Tool, reading: SlotReading, kept: list[Lead]) -> list[Lead]:
    """Return what code can vouch for, whatever the reader thought: a result's field, a long list's rest, a default."""
    param, turns = reading.param, conversation.turns
    places: list[Span] = []
    for turn in reversed(range(max(0, len(turns) - 40), len(turns))):
        if turns[turn].role in ("call", "tool") and len(places) < 2:
            places += _fields(conversation, turn).get(squashed(param.name), [])[:2]
    if tool.is_repeated(param):
        likely = {lead.place for lead in kept if lead.score > STRONG}
        text, previous = turns[conversation.latest].text, None
        for span in sorted((s for s in spans(param, conversation) if s.turn == conversation.latest), key=position):
            if position(span) in likely or (previous and SEPARATOR.fullmatch(text, previous.end, span.start)):
                places.append(previous := span)
    if is_temporal(param):
        places += [mention.span for mention in mentions(conversation, conversation.latest) if mention.kind == "date"][
            :6
        ]
    if is_free_text(param):
        places += _rests(conversation, kept)
    found: list[Lead] = []
    for span in places[:MOST]:
        if converted := convert(param, conversation, span):
            lead = Lead(Candidate(converted.value, converted.conversion, span), reading.score(conversation, span))
            if not any(other.clashes(lead) and other.candidate.value == converted.value for other in kept + found[-3:]):
                found.append(lead)
    if tool.is_required(param) and (usual := default(param)) is not NO_DEFAULT and usual not in (None, ""):
        found.append(Lead(Candidate(usual, "default"), UNSEEN))
    return found


def _fields(conversation: Conversation, turn: int) -> dict[str, list[Span]]:
    """Return the values in a call or result, by their keys."""
    if ("fields", turn) not in conversation.memo:
        fields: dict[str, list[Span]] = {}
        for mention in mentions(conversation, turn):
            if mention.kind == "value":
                fields.setdefault(squashed(json_key(conversation, mention.span)), []).append(mention.span)
        conversation.memo["fields", turn] = fields
    return conversation.memo["fields", turn]  # type: ignore[no-any-return]


def json_key(conversation: Conversation, span: Span) -> str:
    match = KEY.search(conversation.turns[span.turn].text, max(0, span.start - 70), span.start)
    return match[1] if match else ""


def sentence_ends(conversation: Conversation, turn: int) -> list[int]:
    if ("sentences", turn) not in conversation.memo:
        conversation.memo["sentences", turn] = [m.end() for m in SENTENCE_END.finditer(conversation.turns[turn].text)]
    return conversation.memo["sentences", turn]  # type: ignore[no-any-return]


def sentence(conversation: Conversation, span: Span) -> int:
    """Return a number that grows from one sentence to the next."""
    return 1_000_000 * span.turn + bisect_right(sentence_ends(conversation, span.turn), span.start)
