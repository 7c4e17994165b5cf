"""Candidates from what was said: mentions, phrases, lists, formulas and free text."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from elm._candidates import lists, wholes
from elm._candidates.model import Candidate, Need
from elm._conversation.model import Conversation, Span, per_conversation
from elm._english.requests import INTRODUCTION, SIGN_OFF
from elm._english.schemas import CATEGORY, NAME_PARTS, OWNERS
from elm._english.words import FULL_NAME, SENTENCE_END, STOP_WORDS, spelling_key, stem, stems
from elm._errors import MAX_ITEMS
from elm._tools.params import name_words, wants_id
from elm._tools.prose import listed
from elm._values import convert, is_free_text, is_region, mentions, spans

MOST = 300
"""Of one kind, for one parameter."""
PHRASE_WORDS = 8
PHRASE_CHARACTERS = 2_000
"""Phrases are drawn from this much of each end of a message."""
TERM = re.compile(r"[\w$#@]+(?:[.'’+]\w+)*[+#%]*")
PATH = re.compile(r"(?<![\w/.:-])([A-Za-z][\w-]+)/([A-Za-z][\w-]*(?:\.\w+)*)(?![\w/])")
LINK = re.compile(r"https?://[^\s/]{1,100}(/[^\s\"'<>)]{1,500})")
LINKED_ID = re.compile(r"(?<=[/=])(?=[\w-]*\d)[\w-]{3,}(?![\w%-])")
LAST_WORD = re.compile(r"(?<=\w)[ -]([a-z]+)$")


def stated_values(need: Need) -> Iterator[Candidate]:
    """Yield what the judge points at or, if it cannot point, every mention, the latest first."""
    param = need.param
    places = need.pointers.spans if need.pointers else sorted(spans(param, need.conversation), key=lambda s: -s.turn)
    found = [candidate for span in places for candidate in need.read(span, "mention", is_stated=True)]
    spelled = {spelling_key(value): value for value in listed(param) if isinstance(value, str) and spelling_key(value)}
    for candidate in found:
        if (
            isinstance(candidate.value, str)
            and spelled.get(spelling_key(candidate.value), candidate.value) != candidate.value
        ):
            yield replace(candidate, value=spelled[spelling_key(candidate.value)], conversion="format")
        else:
            yield candidate


def phrases(need: Need) -> Iterator[Candidate]:
    if not (need.pointers or need.param.is_numeric):
        for span in _phrases(need.conversation):
            yield from need.read(span, "phrase")


@per_conversation
def _phrases(conversation: Conversation) -> list[Span]:
    """Return short runs of words, and the rest of a sentence from any word on."""
    spoken = [number for number, turn in enumerate(conversation.turns) if turn.role in ("user", "system")]
    found = []
    for number in reversed(spoken[-6:]):
        text = conversation.turns[number].text
        terms = [
            term
            for term in TERM.finditer(text)
            if term.start() < PHRASE_CHARACTERS or term.end() > len(text) - PHRASE_CHARACTERS
        ]
        runs, stop = [], len(terms) - 1
        for i in reversed(range(len(terms))):
            if i < stop and SENTENCE_END.search(text, terms[i].end(), terms[i + 1].end()):
                stop = i
            ends = range(i, min(i + PHRASE_WORDS, stop + 1))
            runs += [(i, j) for j in ends if i == j or terms[j][0].lower() not in STOP_WORDS] + [(i, stop)]
        runs.sort(key=lambda run: (run[1] - run[0], run[0]))
        found += [Span(number, terms[i].start(), terms[j].end()) for i, j in runs]
        found += [Span(number, term.start(), term.end() - 2) for term in terms if term[0].endswith(("'s", "’s"))]
    return found


def whole_lists(need: Need) -> Iterator[Candidate]:
    conversation, param = need.conversation, need.param
    found = chain(wholes.bracketed(param, conversation, conversation.latest), lists.item_lists(need))
    for span, items in islice(found, MOST) if need.tool.is_item(param) else ():
        # One item past the limit is enough for the assembler to refuse the list.
        values = [convert(param, conversation, item) for item in items[: MAX_ITEMS + 1]]
        if all(values):
            yield Candidate([value.value for value in values if value], "list", span, rule="list")


def formulas(need: Need) -> Iterator[Candidate]:
    for span in wholes.formulas(need.param, need.conversation, need.conversation.latest)[:MOST]:
        yield from need.read(span, "formula")


def signed_values(need: Need) -> Iterator[Candidate]:
    """Yield where the request spells an offered value that ends in a sign, such as `A-` or `C#`."""
    for value in listed(need.param):
        if isinstance(value, str) and re.fullmatch(r"\w+[-+#]+", value):
            pattern = re.compile(rf"(?i)(?<!\w){re.escape(value)}(?![\w+#-])")
            for match in islice(pattern.finditer(need.conversation.request.text), MOST):
                yield from need.read(Span(need.conversation.latest, *match.span()), "signed")


def owner_paths(need: Need) -> Iterator[Candidate]:
    """Yield this parameter's half of each `owner/name` path, where the tool takes the two apart."""
    if half := _half(need):
        for number, path in _paths(need.conversation):
            yield from need.read(Span(number, *path.span(half)), "owner_path")


def is_uncut_path(need: Need, candidate: Candidate) -> bool:
    return isinstance(candidate.value, str) and bool(PATH.fullmatch(candidate.value) and _half(need))


def _half(need: Need) -> int:
    """Return 1 for an owner, 2 for the parameter after it, and 0 for any other."""
    slots = need.tool.slots
    owner = next((i for i, slot in enumerate(slots[:-1]) if slot.name.lower() in OWNERS), None)
    pair = slots[owner : owner + 2] if owner is not None and slots[owner + 1].kind == "string" else ()
    return pair.index(need.param) + 1 if need.param in pair and all(map(need.tool.is_required, pair)) else 0


@per_conversation
def _paths(conversation: Conversation) -> list[tuple[int, re.Match[str]]]:
    spoken = [(number, turn.text) for number, turn in enumerate(conversation.turns) if turn.role in ("system", "user")]
    found = [(number, path) for number, text in spoken for path in PATH.finditer(text)]
    return [pair for pair in found if not STOP_WORDS.intersection(pair[1][0].lower().split("/"))][-6:]


def name_parts(need: Need) -> Iterator[Candidate]:
    """Yield this parameter's part of each full name, where it takes a given name or a family name."""
    conversation = need.conversation
    if not (part := next((n for n, own in enumerate(NAME_PARTS, 1) if own.search(name_words(need.param))), 0)):
        return
    for span in dict.fromkeys([*(need.pointers.spans[:2] if need.pointers else ()), *_last_names(conversation)]):
        if match := span.end - span.start < 60 and FULL_NAME.fullmatch(conversation.text(span)):
            yield from need.read(Span(span.turn, *(span.start + at for at in match.span(part))), "name_part")


def linked_ids(need: Need) -> Iterator[Candidate]:
    """Yield the ids that stand in the request's links."""
    text, latest = need.conversation.request.text, need.conversation.latest
    for link in islice(LINK.finditer(text), 8) if wants_id(need.param) else ():
        for match in islice(LINKED_ID.finditer(text, *link.span(1)), 6):
            yield from need.read(Span(latest, *match.span()), "linked_id")


def regions(need: Need) -> Iterator[Candidate]:
    """Yield a named city's state or country, where one is required."""
    if need.tool.is_required(need.param) and is_region(need.param):
        for span in _last_names(need.conversation):
            yield from (found for found in need.read(span, "region") if found.conversion == "region")


def _last_names(conversation: Conversation) -> list[Span]:
    return [mention.span for mention in mentions(conversation, conversation.latest) if mention.kind == "name"][-8:]


def free_texts(need: Need) -> Iterator[Candidate]:
    """Yield the rest of the message, from a word that introduces a text or from where the judge sees one start."""
    if not is_free_text(need.param):
        return
    text, latest = need.conversation.request.text, need.conversation.latest
    sign_off = SIGN_OFF.search(text, max(0, len(text) - 60))
    end = sign_off.start() if sign_off else len(text.rstrip())
    starts = [match.end() for match in INTRODUCTION.finditer(text, 0, 300)][:2]
    starts += [span.start for span in need.pointers.spans[:2] if span.turn == latest] if need.pointers else []
    for start in starts:
        if start < end:
            yield from need.read(Span(latest, start, end), "rest", is_stated=True)


def trimmed_names(need: Need) -> Iterator[Candidate]:
    """The "room" of "double room" may be no part of a `room_type`, nor the "hotel" of "Savoy hotel" of a name."""
    param = need.param
    for span in need.pointers.spans[:6] if need.pointers and param.kind == "string" else ():
        said = need.conversation.text(span)
        last = LAST_WORD.search(said[:200]) if len(said) < 200 else None
        if last and stem(last[1]) in stems(param.name) and (said[0].isupper() or CATEGORY.search(param.name)):
            yield from need.read(Span(span.turn, span.start, span.start + last.start()), "trimmed")
