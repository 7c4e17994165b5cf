"""Values that a request states for an enum, and that are none of its members.

Code cannot tell a stray word from a synonym: "urgent" may mean `high`. It can tell for numbers, for codes that are
built like the members, and for names in its tables.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from elm._conversation.model import Conversation, Span
from elm._english.requests import ASSIGNED, NAMED_LINK, REPLACED
from elm._english.words import STOP_WORDS, spelling_key, stems
from elm._tools.model import Param
from elm._tools.params import name_words, per_param
from elm._values.codes import FINDERS, coding
from elm._values.numbers import convert_number
from elm._values.scan import mentions, quantities
from elm._values.units import measure
from elm.normalizers import find_codes

SEARCHED = 4_000
"""Characters at the start of the request."""
MOST = 40
Said = Iterator[tuple[Span, Any]]
"""Stretches of the request, each with the member that it gives, or None."""


@dataclass(frozen=True)
class Stray:
    span: Span
    is_named: bool
    """It follows the parameter's name."""
    is_certain: bool
    """It cannot be another way to say a member."""


def strays(conversation: Conversation, param: Param, chosen: Any = None) -> list[Stray]:
    """Return what the request states in place of a member, unless it also states the chosen one."""
    text = conversation.request.text[:SEARCHED]
    said = [pair for reader in READERS for pair in islice(reader(conversation, param), MOST)]
    words = stems(str(chosen)) - stems(param.name) if isinstance(chosen, str) else frozenset()
    if chosen is not None and (any(member == chosen for _, member in said) or (words and words <= stems(text))):
        return []
    name = re.compile(rf"(?i)\b{name_words(param).replace(' ', '[ _-]?')}(?P<link>{NAMED_LINK})")
    names = {match.end(): match for match in name.finditer(text)} if name_words(param) else {}
    found = [Stray(span, span.start in names, True) for span, member in said if member is None]
    known = stems(f"{param.description} {' '.join(map(str, param.enum))}")
    for position, match in names.items():
        value = ASSIGNED.match(text, position) if match["link"].strip() else None
        if value and value[0].lower() not in STOP_WORDS and not stems(value[0]) & known:
            is_literal = bool(re.search("[='\"“‘`]", match["link"]))
            found.append(Stray(Span(conversation.latest, *value.span()), False, is_literal))
    starts = {
        stray: names[stray.span.start].start() if stray.span.start in names else stray.span.start for stray in found
    }
    return [stray for stray, start in starts.items() if not REPLACED.search(text[max(0, start - 24) : start])]


@per_param
def _opened(param: Param) -> Param | None:
    """Return the parameter as one that takes any number, if its members are all numbers."""
    if not all(re.fullmatch(r"-?\d{1,15}(?:\.\d+)?", str(member)) for member in param.enum):
        return None
    return replace(param, kind="number", enum=(), schema={"type": "number"})


def _numbers(conversation: Conversation, param: Param) -> Said:
    if not (opened := _opened(param)):
        return
    turn, members = conversation.latest, {float(member): member for member in param.enum}
    # "1 for 30 days, 2 for 60 days" gives meaning to numbers that are no members.
    explained = set(re.findall(r"\d+(?:\.\d+)?", param.description))
    others = ("quote", "identifier") if measure(opened).unit else ("quote", "identifier", "date")
    taken = [mention.span for mention in mentions(conversation, turn)[:1000] if mention.kind in others]
    known = quantities(conversation, turn)[:MOST]
    for i, quantity in enumerate(known):
        if quantity.continues or (quantity.number.weak and not quantity.units):
            continue
        last = next((j for j in range(i + 1, len(known)) if not known[j].continues), len(known)) - 1
        span = Span(turn, quantity.start, known[last].end)
        found = convert_number(opened, conversation, span)
        member = members.get(found.value, members.get(float(quantity.value))) if found else None
        is_other = quantity.number.weak or str(quantity.value) in explained or any(map(span.overlaps, taken))
        if member is not None or (found and not is_other):
            yield span, member


def _codes(conversation: Conversation, param: Param) -> Said:
    """Yield "1440p" beside `720p` and `1080p`."""
    members = {spelling_key(member): member for member in param.enum if isinstance(member, str)}
    builds = {_build(key) for key in members if re.search(r"\d", key) and re.search("[a-z]", key)}
    text = conversation.request.text[:SEARCHED]
    for (start, end), _ in find_codes(text) if builds else ():
        if _build(key := spelling_key(text[start:end])) in builds:
            yield Span(conversation.latest, start, end), members.get(key)


def _build(code: str) -> str:
    return re.sub(r"\d+", "9", code)


def _names(conversation: Conversation, param: Param) -> Said:
    """Yield "Polish" beside `en` and `fr`."""
    table = coding(param) if param.kind == "string" else None
    find = FINDERS.get(table.topic) if table and table.topic != "ticker" else None
    members = {find(str(member)): member for member in param.enum[:300]} if find else {}
    for mention in mentions(conversation, conversation.latest)[:1000] if None not in members else ():
        said = conversation.text(mention.span)
        if find and mention.kind == "name" and len(said) > 2 and (entry := find(said)):
            yield mention.span, members.get(entry)


READERS: tuple[Callable[[Conversation, Param], Said], ...] = (_numbers, _codes, _names)
