"""How far a request's calls have got."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz import fuzz

from elm._assembly.calls import Planned
from elm._conversation.attempts import Attempt, attempts
from elm._conversation.model import Conversation

MAX_RETRIES = 2


class Progress(NamedTuple):
    remaining: list[Planned]
    """Still to be made."""
    blocked: list[Planned]
    """Failed, but a later call may have unblocked them."""
    failed: list[Planned]
    """Tried, and have only failed."""


def progress(calls: Sequence[Planned], conversation: Conversation) -> Progress:
    made = attempts(conversation)
    remaining, blocked, failed = [], [], []
    for planned, tries in zip(calls, _tries(calls, made), strict=True):
        if not all(attempt.error for attempt in tries):
            continue
        if tries:
            failed.append(planned)
        if len(tries) > MAX_RETRIES:
            continue
        if not tries or _has_news(planned, tries, conversation):
            remaining.append(planned)
        elif any(a.turn > tries[-1].turn and not a.error and a.call.name != planned.tool.name for a in made):
            blocked.append(planned)
    return Progress(remaining, blocked, failed)


def _tries(calls: Sequence[Planned], made: Sequence[Attempt]) -> list[list[Attempt]]:
    """Return the attempts at each call. One with other values than ELM would choose now counts for the nearest."""
    tries: list[list[Attempt]] = [[] for _ in calls]
    for attempt in sorted(made, key=lambda attempt: not any(planned.is_made_by(attempt.call) for planned in calls)):
        rivals = [i for i, planned in enumerate(calls) if planned.tool.name == attempt.call.name]
        unmade = [i for i in rivals if all(earlier.error for earlier in tries[i])]
        spelled = json.dumps(attempt.call.arguments, sort_keys=True)
        likeness = {i: fuzz.ratio(spelled, json.dumps(calls[i].call.arguments, sort_keys=True)) for i in unmade}
        if unmade and not (attempt.error and any(calls[i].is_made_by(attempt.call) for i in set(rivals) - set(unmade))):
            tries[max(unmade, key=likeness.__getitem__)].append(attempt)
    return [sorted(own, key=lambda attempt: attempt.turn) for own in tries]


def _has_news(planned: Planned, tries: Sequence[Attempt], conversation: Conversation) -> bool:
    """Only a later result justifies other values: the first try may have taken effect in spite of its error."""
    spans = [pick.candidate.place for pick in planned.sketch.picks if pick.candidate]
    is_informed = any(span and conversation.turns[span.turn].message > tries[-1].call.message for span in spans)
    return is_informed and not any(planned.is_made_by(attempt.call) for attempt in tries)
