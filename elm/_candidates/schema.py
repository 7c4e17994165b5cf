"""Candidates that the schema itself gives: enum members, labelled codes, examples and defaults."""

import re
from collections.abc import Iterator
from typing import Any

from elm._candidates.model import Candidate, Need
from elm._conversation.model import Conversation, Span, per_conversation
from elm._english.requests import EVERY, EXCEPT, NEGATION
from elm._english.words import WORD, stem, stems
from elm._records.model import is_id_like
from elm._tools.model import Param
from elm._tools.prose import NO_DEFAULT, default, labels, listed
from elm._values import convert, is_coded, is_free_text
from elm._values.scan import quantities

SEARCHED = 1_000
"""Characters at the end of the request."""
NUMBER = re.compile(r"(?<![\d.])(?:(?<![A-Za-z])|(?=\d\d))\d{1,30}(?:\.\d{1,9})?")
"""One digit in a word, as in "co2" and "mp3", is a part of its spelling."""


def offered_values(need: Need) -> Iterator[Candidate]:
    param = need.param
    offered = need.pointers.offered if need.pointers else [(value, None) for value in param.options or listed(param)]
    for value, span in offered:
        if param.options:
            yield Candidate(value, "option", span, rule="option")
        elif not _is_mere_example(need.conversation, param, value):
            yield Candidate(value, "listed", span, rule="example")


def _is_mere_example(conversation: Conversation, param: Param, value: Any) -> bool:
    """Whether a value only shows a form. A kind of thing may be meant in other words; a number or an address cannot."""
    members = (option for member in param.alternatives for option in member.options)
    if value == default(param) or value in (*labels(param).values(), *members):
        return False
    numbers = {float(number) for number in NUMBER.findall(str(value))}
    if numbers:
        return not numbers - {0, 1} <= _numbers(conversation) or (
            param.is_numeric and not numbers <= _numbers(conversation)
        )
    is_particular = is_free_text(param) or (is_id_like(value) and any(sign in str(value) for sign in "@/"))
    return is_particular and not stems(str(value)) & conversation.request_stems


@per_conversation
def _numbers(conversation: Conversation) -> set[float]:
    spoken = [number for number, turn in enumerate(conversation.turns) if turn.role == "user"][-4:]
    found = {abs(float(q.value)) for turn in spoken for q in quantities(conversation, turn) if abs(q.value) < 1e30}
    return found | {float(run) for turn in spoken for run in re.findall(r"\d{1,30}", conversation.turns[turn].text)}


def default_value(need: Need) -> Iterator[Candidate]:
    if need.param.required and (usual := default(need.param)) is not NO_DEFAULT and usual not in (None, ""):
        yield Candidate(usual, "default", rule="default")


@per_conversation
def _words(conversation: Conversation) -> list[tuple[str, Span]]:
    text = conversation.request.text
    return [
        (word[0], Span(conversation.latest, *word.span())) for word in WORD.finditer(text, max(0, len(text) - SEARCHED))
    ]


def labelled_codes(need: Need) -> Iterator[Candidate]:
    """Yield the code that the description gives to a word of the request, or that a table has for it."""
    conversation, param = need.conversation, need.param
    known, meant = labels(param), dict[Any, Span]()
    for word, span in _words(conversation) if known or (param.enum and is_coded(param)) else ():
        is_negated = bool(NEGATION.search(conversation.request.text, max(0, span.start - 12), span.start))
        fitting = [label for label in known if stem(word) in stems(label) - stems(param.name)]
        fitting = [label for label in fitting if bool(NEGATION.search(label)) == is_negated]
        if len(fitting) == 1 and not word.isdigit():
            meant.setdefault(known[fitting[0]], span)
        elif not known and len(word) > 2 and stem(word) and (found := convert(param, conversation, span)):
            meant |= {found.value: span} if found.conversion == "code" and found.value not in meant else {}
    for value, span in meant.items():
        if not param.options or value in param.options:
            yield Candidate(value, "option" if param.options else "listed", span, rule="label")


def every_option(need: Need) -> Iterator[Candidate]:
    """Where a list of options is asked for whole, as in "all the gates but the north one", offer it so."""
    conversation, param, text = need.conversation, need.param, need.conversation.request.text
    if not (param.enum and need.tool.is_item(param) and need.tool.is_required(param)):
        return
    nouns = "|".join({re.escape(word): 0 for word, _ in _words(conversation) if stem(word) in stems(param.name)})
    if match := nouns and re.compile(EVERY.format(nouns=nouns)).search(text, max(0, len(text) - SEARCHED)):
        exception = EXCEPT.search(text, match.end())
        spared = stems(text[exception.end() :]) if exception else frozenset()
        members = [option for option in param.enum if not (stems(str(option)) - stems(param.name) or {""}) <= spared]
        if not exception or 0 < len(members) < len(param.enum):  # Otherwise code cannot tell what is spared.
            yield Candidate(members, "list", Span(conversation.latest, *match.span()), rule="every")
