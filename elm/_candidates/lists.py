"""What follows from the lists in a request, which code can count and a judge may not."""

import re
from collections.abc import Iterator
from dataclasses import replace

from elm._candidates.model import Candidate, Need
from elm._conversation.model import Conversation, Span, per_conversation
from elm._english import formats as cues
from elm._english.requests import ALL_OF_THEM, EXCEPT, SELECTS
from elm._english.words import SENTENCE_END
from elm._tools.params import name_words, wants_id
from elm._values import is_free_text
from elm.normalizers import Listing, find_codes, find_lists

SEARCHED = 20_000
"""Characters at the start of the request."""
MOST_LISTS = 40
LONG = 5
"""From this many items on, commas alone make a list that code takes over."""
ITEM_NUMBER = re.compile(r"\b1[.)]\s+\Z")
STRUCTURE = re.compile(r"[:(=,]|\S@.* | .*@")


@per_conversation
def listings(conversation: Conversation) -> list[Listing]:
    return find_lists(conversation.request.text[:SEARCHED])[:MOST_LISTS]


def extent(conversation: Conversation, listing: Listing) -> Span:
    return Span(conversation.latest, listing.items[0][0], listing.items[-1][1])


@per_conversation
def entire_lists(conversation: Conversation) -> list[Listing]:
    """Return the lists of which every item is meant: no word around them picks or spares some."""
    text, known = conversation.request.text[:SEARCHED], listings(conversation)
    spans = [extent(conversation, listing) for listing in known]
    is_sparing = any(EXCEPT.match(text, start) for listing in known for start, _ in listing.items)
    if is_sparing or any(not any(s.start <= cue.start() < s.end for s in spans) for cue in SELECTS.finditer(text)):
        return []
    return [own for own in known if (own.is_laid_out or len(own.items) >= LONG) and not _is_background(text, own)]


def _is_background(text: str, listing: Listing) -> bool:
    """Whether a later sentence asks for something, and does not speak of the list as a whole."""
    rest = text[listing.items[-1][1] :]
    later = rest[end.end() :] if (end := SENTENCE_END.search(rest)) else ""
    is_named_again = any(len(said := text[slice(*item)]) > 2 and said.lower() in rest.lower() for item in listing.items)
    return is_named_again or (len(later.split()) > 2 and not ALL_OF_THEM.search(later))


def item_lists(need: Need) -> Iterator[tuple[Span, list[Span]]]:
    """Yield each list whose items could be this parameter's just as they stand."""
    conversation, param, text = need.conversation, need.param, need.conversation.request.text
    for listing in entire_lists(conversation):
        whole, said = extent(conversation, listing), [text[start:end] for start, end in listing.items]
        if listing.shape:  # A whole list would leave out a code that stands apart from it.
            is_fit = sum(shape == listing.shape for _, shape in find_codes(text[:SEARCHED])) == len(said)
            is_fit = listing.shape == "9" or (is_fit and not (param.is_numeric and listing.shape.startswith("a")))
        else:
            is_fit = (
                param.kind == "string"
                and not (wants_id(param) or listing.is_open)
                and not any(map(STRUCTURE.search, said))
            )
        if is_fit:
            yield whole, [Span(whole.turn, *item) for item in listing.items]


def item_at(need: Need, place: Span) -> Candidate | None:
    """Return the value of another row's cell, in the column that the judge chose."""
    return next(need.read(place, "item", is_stated=True), None)


def runs_across_items(need: Need, candidate: Candidate) -> bool:
    """Whether one value is made of several items of a list, as "B12 B13" is, or of an item's number."""
    conversation, param, span = need.conversation, need.param, candidate.span
    if not span or span.turn != conversation.latest or candidate.from_schema or candidate.is_whole_list:
        return False
    if not (param.is_numeric or param.kind == "string"):
        return False
    for listing in listings(conversation):
        whole = extent(conversation, listing)
        mark = ITEM_NUMBER.search(conversation.request.text, max(0, whole.start - 8), whole.start)
        if span.overlaps(replace(whole, start=mark.start()) if mark else whole):
            held = sum(start < span.end and span.start < end for start, end in listing.items)
            is_on_lines = "\n" in conversation.text(whole)
            if (is_on_lines and not held) or (held > 1 and _takes_one(need, listing, is_on_lines=is_on_lines)):
                return True
    return False


def _takes_one(need: Need, listing: Listing, *, is_on_lines: bool) -> bool:
    """Whether a text parameter surely takes one item. Digits in groups may be one card, and lines one address."""
    param, name = need.param, name_words(need.param)
    if param.kind != "string" or is_free_text(param):
        return False
    if need.tool.is_item(param) or (is_on_lines and cues.ONE_THING.search(name)):
        return is_on_lines or (
            listing.shape != "9" and bool(listing.shape or listing.is_laid_out) and not listing.is_open
        )
    if not listing.shape or name.endswith("s") or cues.TAKES_SEVERAL.search(param.description):
        return False
    initials = {need.conversation.request.text[start] for start, _ in listing.items}
    is_series = len(initials) == 1 and listing.shape != "9"
    return is_on_lines or is_series or name.endswith("id") or listing.shape == "@"
