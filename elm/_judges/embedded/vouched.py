"""Leads that code adds to the reader's, from structure that it can see exactly."""

import re
from itertools import islice

from elm._candidates.history import look_up, wants_id
from elm._candidates.pipeline import Candidate
from elm._candidates.wholes import bracketed, formulas
from elm._conversation.model import Conversation, Span
from elm._english.words import STOP_WORDS
from elm._errors import MAX_ITEMS
from elm._judges.embedded.reader import UNSEEN, SlotReading
from elm._judges.embedded.scored import MOST, SEPARATOR, STRONG, ScoredCandidate, family, position
from elm._tools.model import Param, Tool
from elm._tools.prose import NO_DEFAULT, default, listed
from elm._values import convert, is_free_text, is_temporal, mentions, spans

INTRODUCTION = re.compile(r"(?i):\s+| [-–] |\b(?:saying|says?|that)[:,]? ")
OPENING = re.compile(r"(?i):\s+| [-–] |\bsaying,? ")
SIGN_OFF = re.compile(r"(?i)[,.?!]? +(?:many )?(?:thanks|thank you|thx|cheers|please|pls)\b[\w ]{0,12}\W*$")
OWNERS = ("owner", "org", "organization", "namespace")
PATH = re.compile(r"(?<![\w/.:-])([A-Za-z][\w-]+)/([A-Za-z][\w-]*(?:\.\w+)*)(?![\w/])")


def with_ids(conversation: Conversation, reading: SlotReading, leads: list[ScoredCandidate]) -> list[ScoredCandidate]:
    """Add the ids of things that the request names. The reader may have pointed at either the name or the id."""
    for name, home in look_up(reading.param, conversation):
        if converted := convert(reading.param, conversation, home):
            scores = [reading.score(conversation, span) for span in (name, home)]
            scores += [
                lead.score for lead in leads if lead.claim and lead.claim.overlaps(name) and not lead.candidate.home
            ]
            if not wants_id(reading.param):  # A city's name is not to become the airport code beside it.
                scores = [reading.score(conversation, home), max(scores) - 4]
            leads = [lead for lead in leads if lead.claim != home]
            leads.append(ScoredCandidate(Candidate(converted.value, "look-up", name, home), max(scores) + 0.01))
    return leads


def with_wholes(
    conversation: Conversation, tool: Tool, reading: SlotReading, leads: list[ScoredCandidate]
) -> list[ScoredCandidate]:
    """Put a formula or a bracketed list in the place of its pieces."""
    param, turn, wholes = reading.param, conversation.latest, []
    for span in (formulas(param, conversation, turn) + _signed(param, conversation))[:MOST]:
        pieces = [lead.score for lead in leads if lead.claim and lead.claim.overlaps(span)]
        is_inside = any(
            lead.claim and lead.claim.start < span.start and span.end <= lead.claim.end for lead in leads[:1]
        )
        if pieces and not is_inside and (converted := convert(param, conversation, span)):
            wholes.append(ScoredCandidate(Candidate(converted.value, converted.conversion, span), max(pieces) + 1))
    wholes += _messages(conversation, leads) if is_free_text(param) else _compounds(conversation, tool, param, leads)
    for span, items in islice(bracketed(param, conversation, turn), MOST) if tool.is_item(param) else ():
        # One item past the limit is enough for the assembler to refuse the list.
        values = [convert(param, conversation, item) for item in items[: MAX_ITEMS + 1]]
        scores = sorted(reading.score(conversation, item) for item in items[:MAX_ITEMS] or [span])
        if all(values):
            whole = Candidate([value.value for value in values if value], "list", span)
            wholes.append(ScoredCandidate(whole, (scores[-1] + max(scores[len(scores) // 2], scores[-1] - 3)) / 2))
    return wholes + [lead for lead in leads if not any(map(lead.clashes, wholes))]


def _signed(param: Param, conversation: Conversation) -> list[Span]:
    """Return where the request spells an offered value that ends in a sign, such as `A-` or `C#`."""
    text = conversation.turns[conversation.latest].text
    values = [value for value in listed(param) if isinstance(value, str) and re.fullmatch(r"\w+[-+#]+", value)]
    found = (match for value in values for match in re.finditer(rf"(?i)(?<!\w){re.escape(value)}(?![\w+#-])", text))
    return [Span(conversation.latest, *match.span()) for match in found]


def _messages(conversation: Conversation, leads: list[ScoredCandidate]) -> list[ScoredCandidate]:
    """A free text that a colon or "saying" introduces runs to the end, unless it is quoted or a new request follows."""
    text, best = conversation.turns[conversation.latest].text, max(leads, key=lambda lead: lead.score, default=None)
    opening = OPENING.search(text, 0, 120)
    if len(re.findall(r"""(?<!\w)['"]\w""", text)) > 1:  # Several quotes are several values.
        return []
    if not (
        best and best.claim and opening and best.claim.turn == conversation.latest and best.claim.end > opening.end()
    ):
        return []
    rest = Span(conversation.latest, opening.end(), _end(text))
    said = conversation.text(rest)
    is_plain = said[:1].isalnum() and not re.search(r"(?i)[:=] |\b(?:then|also|and (?:tell|text|send|add))\b", said)
    return (
        [ScoredCandidate(Candidate(said, "verbatim", rest), best.score + 1)] if is_plain and best.score > STRONG else []
    )


def _compounds(
    conversation: Conversation, tool: Tool, param: Param, leads: list[ScoredCandidate]
) -> list[ScoredCandidate]:
    """Where no other parameter could take a piece of "1 hour 20 min", the sum is the only reading."""
    if [slot for slot in tool.slots if family(slot) == "number"] != [param]:
        return []
    sums = [
        lead
        for lead in leads
        if lead.candidate.conversion == "unit" and lead.claim and " " in conversation.text(lead.claim)
    ]
    pieces = {lead: [other for other in leads if other.clashes(lead)] for lead in sums}
    return [
        ScoredCandidate(lead.candidate, max(other.score for other in own))
        for lead, own in pieces.items()
        if len(own) > 1
        and lead is max(own, key=lambda other: other.claim.end - other.claim.start if other.claim else 0)
    ]


def _end(text: str) -> int:
    sign_off = SIGN_OFF.search(text, max(0, len(text) - 60))
    return sign_off.start() if sign_off else len(text.rstrip())


def _rests(conversation: Conversation, kept: list[ScoredCandidate]) -> list[Span]:
    """Return what may be a free text: from a likely start, or a word that introduces one, to the message's end."""
    text = conversation.turns[conversation.latest].text
    end = _end(text)
    starts = [lead.claim.start for lead in kept[:2] if lead.claim and lead.claim.turn == conversation.latest]
    starts += [match.end() for match in INTRODUCTION.finditer(text, 0, 300)][:2]
    return [Span(conversation.latest, start, end) for start in starts if start < end]


def _is_path(match: re.Match[str]) -> bool:
    return not STOP_WORDS.intersection(match[0].lower().split("/"))


def _halves(conversation: Conversation, tool: Tool, param: Param) -> list[Span]:
    """Return this parameter's half of each `owner/name` path, where the tool takes the two apart."""
    owner = next((i for i, slot in enumerate(tool.slots[:-1]) if slot.name.lower() in OWNERS), None)
    if owner is None or param not in tool.slots[owner : owner + 2]:
        return []
    spoken = [(n, turn.text) for n, turn in enumerate(conversation.turns) if turn.role in ("system", "user")]
    half = 1 if param is tool.slots[owner] else 2
    return [
        Span(number, *path.span(half)) for number, text in spoken for path in PATH.finditer(text) if _is_path(path)
    ][-3:]


def with_halves(
    conversation: Conversation, tool: Tool, reading: SlotReading, leads: list[ScoredCandidate]
) -> list[ScoredCandidate]:
    """The reader sees a path as a whole, so a half takes the best score of what overlaps it, and displaces that."""
    for span in _halves(conversation, tool, reading.param):
        around = Span(span.turn, span.start - 2, span.end + 2)
        overlapping = [lead for lead in leads if lead.claim and lead.claim.overlaps(around)]
        if converted := convert(reading.param, conversation, span):
            turn = conversation.turns[span.turn]
            named = re.search(r"(?i)\b(?:repo|project|default)", turn.text[max(0, span.start - 80) : span.start])
            prior = 2.0 if turn.role == "system" and named else -2.0
            score = max([prior, *(lead.score + 3 for lead in overlapping if lead.score > -2)])
            leads = [lead for lead in leads if lead not in overlapping and (prior < 0 or lead.score > prior)]
            leads.append(ScoredCandidate(Candidate(converted.value, converted.conversion, span), score))
    return leads


def vouched(
    conversation: Conversation, tool: Tool, reading: SlotReading, kept: list[ScoredCandidate]
) -> list[ScoredCandidate]:
    """Return what code can vouch for, whatever the reader thought: a long list's rest, a date, a default."""
    param, turns = reading.param, conversation.turns
    places: list[Span] = []
    if tool.is_repeated(param) or family(param) == "number":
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
    lists = [lead.claim for lead in kept if lead.claim and lead.candidate.is_whole_list]
    places = [span for span in places if not any(map(span.overlaps, lists))]
    found: list[ScoredCandidate] = []
    for span in places[:MOST]:
        if converted := convert(param, conversation, span):
            lead = ScoredCandidate(
                Candidate(converted.value, converted.conversion, span), reading.score(conversation, span)
            )
            if not any(other.clashes(lead) and other.candidate.value == converted.value for other in kept + found[-3:]):
                found.append(lead)
    if tool.is_required(param) and (usual := default(param)) is not NO_DEFAULT and usual not in (None, ""):
        found.append(ScoredCandidate(Candidate(usual, "default"), UNSEEN))
    return found
