"""The calls that a conversation holds, and which of them failed."""

import json
from dataclasses import dataclass
from typing import Any

from elm._conversation.model import Conversation, Turn, per_conversation
from elm._english.results import FAILURE
from elm._english.words import encodable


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
            found[call] = Attempt(conversation.turns[call], call, number, _error(turn))
    return list(found.values())


def attempts(conversation: Conversation) -> list[Attempt]:
    """Return those made since the latest request."""
    return [attempt for attempt in all_attempts(conversation) if attempt.turn > conversation.latest]


@per_conversation
def failed_turns(conversation: Conversation) -> frozenset[int | None]:
    """Return the positions of the calls that failed, and of their results."""
    failures = (attempt for attempt in all_attempts(conversation) if attempt.error)
    return frozenset(turn for failure in failures for turn in (failure.turn, failure.result))


def open_failure(conversation: Conversation) -> Attempt | None:
    """Return the latest failure since the request, unless a call that was made after it to the same tool succeeded."""
    made = attempts(conversation)
    mended = {attempt.call.name: attempt.turn for attempt in made if not attempt.error}
    return next((a for a in reversed(made) if a.error and mended.get(a.call.name, -1) < (a.result or 0)), None)


def as_request(conversation: Conversation, failure: Attempt) -> Conversation:
    """Return the conversation with an error in the place of a request, to ask what it calls for."""
    failed = failed_turns(conversation)
    said = [turn for number, turn in enumerate(conversation.turns) if turn.role != "tool" or number not in failed]
    return conversation.but([*said, Turn("user", failure.error, conversation.turns[failure.result or 0].message)])


def _error(result: Turn) -> str:
    try:
        data = json.loads(result.text)
    except (ValueError, RecursionError):
        data = result.text
    if isinstance(data, dict) and (error := _reported(data)):
        return error
    is_failure = result.is_error or (isinstance(data, str) and FAILURE.match(data))
    return (result.text or "failed") if is_failure else ""


def _reported(data: dict[str, Any]) -> str:
    error = data.get("error")
    if not error and (data.get("isError") is True or data.get("is_error") is True):
        parts = data["content"] if isinstance(data.get("content"), list) else ()
        error = "\n".join(str(part["text"]) for part in parts if isinstance(part, dict) and "text" in part) or "failed"
    if not error and any(data.get(key) is False for key in ("ok", "success")):
        error = data.get("message") or "failed"
    return encodable(str((error.get("message") or error) if isinstance(error, dict) and error else error or ""))
