"""Leads whose words code can look up in a table or in the parameter's own description."""

import re

from elm._candidates.pipeline import Candidate
from elm._conversation.model import Conversation, Span
from elm._english.words import WORD, stem, stems
from elm._judges.embedded.reader import SlotReading
from elm._judges.embedded.scored import NEGATION, ScoredCandidate
from elm._tools.model import Param, Tool
from elm._tools.prose import labels
from elm._values import convert, is_coded, is_region, mentions, prefix

SEARCHED = 1_000
"""Characters at the end of the request."""
DECODED = 0.5
"""The least logit of an option whose label or full name the request gives."""
STATE = re.compile(r"(?i)\b(?:is|are|was|were|the|been) $")
EXCEPT = re.compile(r"(?i)\b(?:except|but|apart from|other than|besides)\b|, not\b")


def _words(conversation: Conversation) -> list[tuple[str, Span]]:
    text = conversation.turns[conversation.latest].text
    found = WORD.finditer(text, max(0, len(text) - SEARCHED))
    return [(word[0], Span(conversation.latest, *word.span())) for word in found]


def _is_negated(conversation: Conversation, span: Span) -> bool:
    return bool(NEGATION.search(conversation.turns[span.turn].text, max(0, span.start - 12), span.start))


def with_labelled(conversation: Conversation, param: Param, leads: list[ScoredCandidate]) -> list[ScoredCandidate]:
    """Raise the 2 of "2 for ironing" where the request says "ironing", and the PLN of an enum at "zloty"."""
    meant: dict[object, Span] = {}
    if labels(param):
        for word, span in _words(conversation):
            fitting = [label for label in labels(param) if stem(word) in stems(label) - stems(param.name)]
            fitting = [label for label in fitting if bool(NEGATION.search(label)) == _is_negated(conversation, span)]
            if len(fitting) == 1 and not word.isdigit():
                meant.setdefault(labels(param)[fitting[0]], span)
    elif param.enum and is_coded(param):
        for word, span in _words(conversation):
            if (
                len(word) > 2
                and stem(word)
                and (found := convert(param, conversation, span))
                and found.conversion == "code"
            ):
                meant.setdefault(found.value, span)
    if len(meant) > 1 and (best := max(leads, key=lambda lead: lead.score, default=None)) and best.score > DECODED:
        return leads  # Several labels occur, and the reader knows better which is meant.
    for value, span in meant.items():
        if not param.options or value in param.options:
            same = [lead for lead in leads if lead.candidate.value == value]
            score = max([DECODED, *(lead.score for lead in same)])
            leads = [lead for lead in leads if lead not in same and not (lead.claim and lead.claim.overlaps(span))]
            leads.append(ScoredCandidate(Candidate(value, "option" if param.options else "listed", span), score))
            leads[-1].features = {"decoded": 1}
    return leads


def with_every(
    conversation: Conversation, tool: Tool, reading: SlotReading, leads: list[ScoredCandidate]
) -> list[ScoredCandidate]:
    """Where a list of options is asked for whole, as in "all the gates but the north one", offer it so."""
    param, text = reading.param, conversation.turns[conversation.latest].text[-SEARCHED:]
    if not (param.enum and tool.is_item(param) and tool.is_required(param)):
        return leads
    words = [word for word, _ in _words(conversation) if stem(word) in stems(param.name)]
    noun = "|".join(map(re.escape, dict.fromkeys(words)))
    pattern = rf"(?i)\b(?:(?:all|every|remaining)(?: of)?(?: the| my)?(?: \w+)? (?:{noun})|them all|all of them)\b"
    match = re.search(pattern, text) if noun else None
    if not match:
        return leads
    exception = EXCEPT.search(text, match.end())
    spared = stems(text[exception.end() :]) if exception else frozenset()
    members = [option for option in param.enum if not (stems(str(option)) - stems(param.name) or {""}) <= spared]
    if exception and len(members) in (0, len(param.enum)):  # Code cannot tell what is spared.
        return leads
    leads = [lead for lead in leads if lead.candidate.value in members]
    shift = len(conversation.turns[conversation.latest].text) - len(text)
    span = Span(conversation.latest, shift + match.start(), shift + match.end())
    return [ScoredCandidate(Candidate(members, "list", span), max(2, *(lead.score + 1 for lead in leads))), *leads]


def with_marked(conversation: Conversation, param: Param, leads: list[ScoredCandidate]) -> list[ScoredCandidate]:
    """Where every value starts with a sign such as `#`, each word that the request writes so is one."""
    text = conversation.turns[conversation.latest].text
    for match in (
        re.finditer(rf"(?<!\w){prefix(param)}[^\W\d]\w*(?:[-.]\w+)*", text[:SEARCHED]) if prefix(param) else ()
    ):
        span = Span(conversation.latest, *match.span())
        if found := convert(param, conversation, span):
            pieces = [lead for lead in leads if lead.claim and lead.claim.overlaps(span)]
            score = -4 if _is_negated(conversation, span) else max([2, *(piece.score for piece in pieces)])
            leads = [lead for lead in leads if lead not in pieces]
            leads.append(ScoredCandidate(Candidate(found.value, found.conversion, span), score))
    return leads


def with_reversal(
    conversation: Conversation, tool: Tool, param: Param, leads: list[ScoredCandidate]
) -> list[ScoredCandidate]:
    """A flag that undoes its tool's verb, as `unmute` on `mute_channel`, follows the verb that the request uses."""
    undone = re.fullmatch(r"(?:un|de|dis)(\w{3,})", param.name.lower())
    if param.kind != "boolean" or not undone or stem(undone[1]) not in stems(tool.name):
        return leads
    text = conversation.turns[conversation.latest].text
    verb = re.compile(rf"(?i)(un|de|dis)?{re.escape(undone[1].removesuffix('e'))}(?:e|ed|ing)?")
    for word, span in _words(conversation):
        is_state = STATE.search(text, max(0, span.start - 8), span.start) and word.endswith("ed")
        if (match := verb.fullmatch(word)) and not is_state and not _is_negated(conversation, span):
            return [
                ScoredCandidate(lead.candidate, 3 if lead.candidate.value is bool(match[1]) else -3) for lead in leads
            ]
    return leads


def with_regions(
    conversation: Conversation, tool: Tool, param: Param, leads: list[ScoredCandidate]
) -> list[ScoredCandidate]:
    """Offer a named city's state or country where one is required. The city's name stays free for its own parameter."""
    if not (tool.is_required(param) and is_region(param)):
        return leads
    names = [mention.span for mention in mentions(conversation, conversation.latest) if mention.kind == "name"][-8:]
    found = {span: value for span in names if (value := convert(param, conversation, span))}
    around = {span: value for span, value in found.items() if value.conversion == "region"}
    leads = [lead for lead in leads if not (lead.claim and any(map(lead.claim.overlaps, around)))]
    score = -4 if any(lead.score > 0 for lead in leads) else 1
    return leads + [ScoredCandidate(Candidate(value.value, "region", span), score) for span, value in around.items()]
