"""Amounts that are changes: their sign where the schema takes a change, and their refusal where it takes a level."""

from elm._conversation.model import Conversation, Span
from elm._english.amounts import BY, CLAUSE_START, COMPARATIVE, DIRECTION, DIRECTION_AFTER, TO
from elm._tools.model import Param, Tool
from elm._values.units import measure

REACH = 120
"""How far before an amount its verb may stand."""


def is_lowering(text: str, start: int, end: int) -> bool:
    """Whether the amount between two places is taken away. The nearest word that gives a direction decides."""
    if text[start - 1 : start] == "+":
        return False
    cues = list(DIRECTION.finditer(_clause_before(text, start)))
    cue = DIRECTION_AFTER.match(text, end)
    if not cue or (cues and cue[0].lower().endswith(" more")):  # "Remove 3 more" still removes.
        cue = cues[-1] if cues else None
    return bool(cue and cue["lowers"])


def is_level(text: str, start: int) -> bool:
    """Whether the amount at a place is where a change ends, as in "cut it to 12"."""
    before = _clause_before(text, start)
    return before.lower().endswith(" to ") and bool(DIRECTION.search(before))


def change_for_level(conversation: Conversation, tool: Tool, param: Param, span: Span) -> str:
    """Return why "up by 10" is not this parameter's: it takes the level to reach, and nothing else takes a change."""
    if not (param.is_numeric and measure(param).is_level):
        return ""
    if any(slot.options or (slot.is_numeric and slot is not param) for slot in tool.slots):
        return ""
    text = conversation.turns[span.turn].text
    before = _clause_before(text, span.start)
    is_change = (BY.search(before) and DIRECTION.search(before)) or (
        COMPARATIVE.match(text, span.end) and not TO.search(before)
    )
    return f"{conversation.text(span)!r} is a change, and the tool takes the new value" if is_change else ""


def _clause_before(text: str, position: int) -> str:
    before = text[max(0, position - REACH) : position]
    return before[earlier.end() :] if (earlier := CLAUSE_START.match(before)) else before
