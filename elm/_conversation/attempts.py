"""The calls that a conversation holds, and which of them failed."""

import json
import re
from dataclasses import dataclass

from elm._conversation.model import Conversation, Turn, per_conversation

ERROR_TEXT = re.compile(r"\s*(?:\w*error\b|failed\b|exception\b)", re.IGNORECASE)


@dataclass(frozen=True)
class Attempt:
    """A call that was made."""

    call: Turn
    turn: int
    result: int | None
    """The positions of the call and of its result, if that has arrived."""
    error: str
    """Empty unless it failed."""


@per_conversation
def all_attempts(conversation: Conversation) -> list[Attempt]:
    found: dict[int, Attempt] = {}
    waiting: dict[str, list[int]] = {}
    for number, turn in enumerate(conversation.turns):
        if turn.role == "user":
            waiting.clear()
        elif turn.role == "call":
            found[number] = Attempt(turn, number, None, "")
            waiting.setdefault(turn.call_id, []).append(number)
        elif turn.role == "tool" and waiting.get(turn.call_id):
            call = waiting[turn.call_id].pop(0)
            found[call] = Attempt(conversation.turns[call], call, number, _error(turn.text))
    return list(found.values())


def attempts(conversation: Conversation) -> list[Attempt]:
    """Return those made since the latest request."""
    return [attempt for attempt in all_attempts(conversation) if attempt.turn > conversation.latest]


@per_conversation
def failed_turns(conversation: Conversation) -> frozenset[int | None]:
    """Return the positions of the calls that failed, and of their results."""
    failures = (attempt for attempt in all_attempts(conversation) if attempt.error)
    return frozenset(turn for failure in failures for turn in (failure.turn, failure.result))


def _error(result: str) -> str:
    try:
        data = json.loads(result)
    except (ValueError, RecursionError):
        return result if ERROR_TEXT.match(result) else ""
    if not isinstance(data, dict):
        return ""
    error = data.get("error")
    if not error and any(data.get(key) is False for key in ("ok", "success")):
        error = data.get("message") or "failed"
    return str(error.get("message", error) if isinstance(error, dict) else error or "")
