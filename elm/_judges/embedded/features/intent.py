"""How a request's wording stands to acting at all, and to one tool's name."""

import math

from elm._english.requests import PATTERNS, PLEASANTRY, SUPPOSED
from elm._english.schemas import CALCULATE, LOOK_UP
from elm._english.words import SENTENCE_END, WORD, stem, stems
from elm._judges.embedded.scored import Features
from elm._tools.model import Tool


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
