"""Checks and converts a request: its messages, clock and locale."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

from elm._conversation.dialects import read_message
from elm._conversation.model import FROM_APP, Conversation, Turn
from elm._english.results import STATED_LOCALE
from elm._english.words import encodable
from elm._errors import MAX_CHARACTERS, MAX_MESSAGES, LimitError, RequestError

Messages = str | Sequence[Any]
Entities = Mapping[str, Sequence[Any]]
"""For each kind of known thing: the things, as names or as objects of fields."""


def parse_conversation(
    messages: Messages,
    *,
    now: datetime | str | None = None,
    timezone: str | None = None,
    locale: str | None = None,
    entities: Entities | None = None,
) -> Conversation:
    """Check and convert a request. A lone string is one user message."""
    if isinstance(messages, str):
        messages = [{"role": "user", "content": messages}]
    if not isinstance(messages, list | tuple):
        raise RequestError(f"Expected a string or a list of messages, not {type(messages).__name__}")
    if len(messages) > MAX_MESSAGES:
        raise LimitError(f"The conversation has {len(messages):,} messages; the limit is {MAX_MESSAGES:,}")
    turns = [Turn("system", listed_entities(entities), FROM_APP)] if entities else []
    callers: dict[str, str] = {}
    for position, message in enumerate(messages):
        for turn in read_message(message, position):
            if turn.role == "call":
                callers[turn.call_id] = turn.name
            is_answer = turn.role == "tool" and turn.call_id and turn.call_id in callers
            turns.append(replace(turn, name=callers[turn.call_id]) if is_answer else turn)
    size = sum(len(turn.text) for turn in turns)
    if size > MAX_CHARACTERS:
        raise LimitError(f"The conversation has {size:,} characters; the limit is {MAX_CHARACTERS:,}")
    return Conversation(tuple(turns), _clock(now, timezone), _locale(locale, turns))


def listed_entities(entities: Entities) -> str:
    """Return known things as the JSON that a system prompt could have held."""
    if not isinstance(entities, Mapping) or not all(isinstance(things, list | tuple) for things in entities.values()):
        raise RequestError('entities: expected a list for each kind, as in {"contacts": [{"name": "Jen", "id": "c7"}]}')
    try:
        return encodable(json.dumps(dict(entities), ensure_ascii=False))
    except (TypeError, ValueError, RecursionError) as error:
        raise RequestError(f"entities: expected JSON data: {error}") from error


def _clock(now: datetime | str | None, timezone: str | None) -> datetime:
    try:
        zone = None if timezone is None else ZoneInfo(timezone)
    except (LookupError, ValueError, TypeError, OSError) as error:
        raise RequestError(f"timezone: {timezone!r} is not an IANA zone such as 'Europe/Paris'") from error
    if now is None:
        return datetime.now(zone or _local_zone())
    try:
        moment = now if isinstance(now, datetime) else datetime.fromisoformat(now)
        if moment.tzinfo is None:
            return moment.replace(tzinfo=zone or _local_zone())
        return moment.astimezone(zone) if zone else moment
    except (ValueError, TypeError, OverflowError) as error:
        raise RequestError(f"now: {now!r} is not an ISO date and time such as '2026-03-06T09:30'") from error


def _local_zone() -> tzinfo:
    """Return this machine's zone with its daylight-saving rules, which `astimezone()` would lose."""
    from tzlocal import get_localzone

    try:
        return get_localzone()
    except (LookupError, ValueError) as error:
        raise RequestError(f"timezone: give one, since this machine's cannot be read: {error}") from error


def _locale(locale: str | None, turns: list[Turn]) -> str:
    """Return the caller's locale, else one that a system prompt states, else US English."""
    stated = [match[1] for turn in turns if turn.role == "system" for match in STATED_LOCALE.finditer(turn.text)]
    if locale is None and not stated:
        return "en_US"
    from babel import Locale, UnknownLocaleError

    try:
        return str(Locale.parse((stated[-1] if locale is None else locale).replace("-", "_")))
    except (UnknownLocaleError, ValueError, AttributeError) as error:
        if locale is None:
            return "en_US"
        raise RequestError(f"locale: {locale!r} is not a locale such as 'en-GB'") from error
