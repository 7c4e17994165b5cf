"""Leads whose words code can look up in a table or in the parameter's own description."""

import re

from elm._candidates import Candidate
from elm._conversation import Conversation, Span
from elm._embedded._lead import NEGATION, Lead
from elm._embedded._reader import SlotReading
from elm._tools import Param, Tool
from elm._values import convert, is_coded, is_region, labels, mentions, prefix
from elm._words import WORD, stem, stems

SEARCHED = 1_000
"""Characters at the end of the request."""
DECODED = 0.5
"""The least logit of an option whose label or full name the request gives."""
EVERY = re.compile(r"(?i)\b(?:all|every|each|remaining)\b")
EXCEPT = re.compile(r"(?i)\b(?:except|but|apart from|other than|besides)\b")


def _words(conversation: Conversation) -> list[tuple[str, Span]]:
    text = conversation.turns[conversation.latest].text
    found = WORD.finditer(text, max(0, len(text) - SEARCHED))
    return [(word[0], Span(conversation.latest, *word.span())) for word in found]


def with_labelled(conversation: Conversation, param: Param, leads: list[Lead]) -> list[Lead]:
    """Raise the 2 of "2 for ironing" where the request says "ironing", and the PLN of an enum at "zloty"."""
    meant: dict[object, Span] = {}
    if labels(param):
        text = conversation.turns[conversation.latest].text
        for word, span in _words(conversation):
            is_negated = bool(NEGATION.search(text, max(0, span.start - 12), span.start))
            fitting = [label for label in labels(param) if stem(word) in stems(label) - stems(param.name)]
            fitting = [label for label in fitting if bool(NEGATION.search(label)) == is_negated]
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
    for value, span in meant.items():
        if not param.options or value in param.options:
            same = [lead for lead in leads if lead.candidate.value == value]
            score = max([DECODED, *(lead.score for lead in same)])
            leads = [lead for lead in leads if lead not in same and not (lead.claim and lead.claim.overlaps(span))]
            leads.append(Lead(Candidate(value, "option" if param.options else "listed", span), score))
            leads[-1].features = {"decoded": 1}
    return leads


def with_every(conversation: Conversation, tool: Tool, reading: SlotReading, leads: list[Lead]) -> list[Lead]:
    """Where a list of options is asked for whole, as in "lock all the gates", offer it whole."""
    param, text = reading.param, conversation.turns[conversation.latest].text[-SEARCHED:]
    if not (param.enum and tool.is_item(param) and tool.is_required(param)) or EXCEPT.search(text):
        return leads
    asked, members = stems(text), [stems(str(option)) - stems(param.name) for option in param.enum]
    words = _words(conversation)
    every = [span for word, span in words if EVERY.fullmatch(word)]
    nouns = [span for word, span in words if stem(word) in stems(param.name) and word.endswith("s")]
    is_named = any(member and member <= asked for member in members)
    if not (nouns or (every and stems(param.name) & asked)) or (is_named and not every):
        return leads
    best = max(lead.score for lead in leads)
    return [Lead(Candidate(list(param.enum), "list", (every or nouns)[0]), max(best + 1, 2) if every else 1), *leads]


def with_marked(conversation: Conversation, param: Param, leads: list[Lead]) -> list[Lead]:
    """Where every value starts with a sign such as `#`, each word that the request writes so is one."""
    text = conversation.turns[conversation.latest].text
    for match in re.finditer(rf"(?<!\w){prefix(param)}[^\W\d]\w*", text[:SEARCHED]) if prefix(param) else ():
        span = Span(conversation.latest, *match.span())
        if found := convert(param, conversation, span):
            pieces = [lead for lead in leads if lead.claim and lead.claim.overlaps(span)]
            leads = [lead for lead in leads if lead not in pieces]
            leads.append(Lead(Candidate(found.value, found.conversion, span), max([2, *(o.score for o in pieces)])))
    return leads


def with_reversal(conversation: Conversation, tool: Tool, param: Param, leads: list[Lead]) -> list[Lead]:
    """A flag that undoes its tool's verb, as `unmute` on `mute_channel`, holds only if the request uses that verb."""
    undone = re.fullmatch(r"(?:un|de|dis)(\w{3,})", param.name.lower())
    if param.kind != "boolean" or not undone or stem(undone[1]) not in stems(tool.name):
        return leads
    root = re.escape(param.name.removesuffix("e"))
    is_asked = any(re.fullmatch(rf"(?i){root}(?:e|ing)?", word) for word, _ in _words(conversation))
    for lead in leads:
        lead.score = 3 if lead.candidate.value is is_asked else -3
    return leads


def with_regions(conversation: Conversation, tool: Tool, param: Param, leads: list[Lead]) -> list[Lead]:
    """Offer a named city's state or country where one is required. The city's name stays free for its own parameter."""
    if not (tool.is_required(param) and is_region(param)):
        return leads
    names = [mention.span for mention in mentions(conversation, conversation.latest) if mention.kind == "name"][-8:]
    found = {span: value for span in names if (value := convert(param, conversation, span))}
    around = {span: value for span, value in found.items() if value.conversion == "region"}
    leads = [lead for lead in leads if not (lead.claim and any(map(lead.claim.overlaps, around)))]
    score = -4 if any(lead.score > 0 for lead in leads) else 1
    return leads + [Lead(Candidate(value.value, "region", span), score) for span, value in around.items()]
