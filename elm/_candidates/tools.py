"""The tools that no judge may choose, because the request rules them out."""

import re
from collections.abc import Sequence

from elm._conversation.model import Conversation
from elm._english.requests import PROHIBITION, forbids, only_forbids
from elm._english.schemas import OPERATIONS
from elm._english.words import WORD, spaced, stem
from elm._tools.model import Tool
from elm._values import is_free_text

SEARCHED = 2_000
"""Characters at the end of the request."""


def permitted(conversation: Conversation, tools: Sequence[Tool]) -> tuple[Tool, ...]:
    """Drop the forbidden tools. A request that forbids one and asks for nothing else permits none."""
    kept = tuple(tool for tool in tools if not is_forbidden(conversation, tool))
    return () if len(kept) < len(tools) and only_forbids(conversation.request.text) else kept


def is_forbidden(conversation: Conversation, tool: Tool) -> bool:
    """Whether the request names a tool's action only to rule it out."""
    text = conversation.request.text[-SEARCHED:]
    if not re.search(PROHIBITION, text, re.IGNORECASE) or re.search(PROHIBITION, spaced(tool.name).lower()):
        return False
    operations = [str(option) for slot in tool.slots if slot.name.lower() in OPERATIONS for option in slot.enum]
    verbs = frozenset(map(stem, [tool.verb, *WORD.findall(tool.gist[:30])[:1], *operations])) - {""}
    return forbids(text, verbs, takes_text=any(map(is_free_text, tool.slots)))
