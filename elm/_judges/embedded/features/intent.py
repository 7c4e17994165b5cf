"""How a request's wording stands to acting at all, and to one tool's name."""

import math
import re

from elm._english.requests import PATTERNS, PLEASANTRY, PROHIBITION, SUPPOSED, forbids
from elm._english.schemas import CALCULATE, LOOK_UP, OPERATIONS
from elm._english.words import SENTENCE_END, WORD, spaced, stem, stems
from elm._judges.embedded.scored import Features
from elm._tools.model import Tool
from elm._values import is_free_text


def request_cues(text: str) -> Features:
    return {name: bool(pattern.search(text)) for name, pattern in PATTERNS.items()} | {
        "length": math.log1p(len(text)) / 3,
        "sentences": math.log1p(len(SENTENCE_END.findall(text))),
    }


def tool_cues(text: str, tool: Tool) -> Features:
    name, words = stems(tool.name), WORD.findall(text)
    return {
        "reads": bool(name & LOOK_UP),
        "calculates": bool(name & CALCULATE),
        "idle": _is_idle(text, tool),
        "acts": tool.effect != "reads",
        "opens_with_name": bool(name.intersection(map(stem, words[:2]))),
        "verb_asked": stem(tool.verb) in stems(text),
        "named": len(name) > 1 and tool.name.lower() in text.lower(),
    }


def _is_idle(text: str, tool: Tool) -> bool:
    """Whether a request is only a pleasantry, or only wonders what would follow from this tool's action."""
    if len(text) > 300:
        return False
    if PLEASANTRY.fullmatch(text.strip()):
        return not tool.topic & stems(text)
    supposed = SUPPOSED.fullmatch(text)
    return bool(supposed and tool.effect != "reads" and stem(supposed[1]) == stem(tool.verb))


def is_forbidden(text: str, tool: Tool) -> bool:
    """Whether the request names a tool's action only to rule it out."""
    if not re.search(PROHIBITION, text, re.IGNORECASE) or re.search(PROHIBITION, spaced(tool.name).lower()):
        return False
    operations = [str(option) for slot in tool.slots if slot.name.lower() in OPERATIONS for option in slot.enum]
    verbs = frozenset(map(stem, [tool.verb, *WORD.findall(tool.gist[:30])[:1], *operations])) - {""}
    return forbids(text, verbs, takes_text=any(map(is_free_text, tool.slots)))
