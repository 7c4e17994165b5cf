"""Lessons in what comes next: a request part of the way through its calls, and the tool that is due."""

import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from elm._conversation.attempts import attempts
from elm._conversation.model import Conversation
from elm.training._augment import carried_out, is_complete
from elm.training._examples import Example

Moment = tuple[Conversation, str | None]
"""The conversation so far, and the next tool's name if there is one."""

STAGED = {1: 0.03, 2: 0.12}
"""By one call or more: the share of examples without results whose calls are acted out."""
LACKING = 0.4
"""The share of those that lack a value which show that no look-up would give it."""
OUTAGES = (
    *("Error: request timed out", "Error: 503 Service Unavailable", '{"error": "rate limit exceeded, retry later"}'),
    *('{"error": "internal error"}', "Error: permission denied", '{"success": false, "message": "Upstream failed"}'),
)


def moments(example: Example, rng: random.Random) -> list[Moment]:
    """Return a few. Each step after an error is kept, since those are rare."""
    if example.verdict != "right" or not example.calls:
        return []
    if not attempts(example.conversation):
        return list(_staged(example, rng))
    found = list(_written(example))
    after_errors = [moment for moment in found if any(attempt.error for attempt in attempts(moment[0])[-2:])]
    return rng.sample(after_errors, min(len(after_errors), 3)) or rng.sample(found, 1)


def _written(example: Example) -> Iterator[Moment]:
    conversation, made = example.conversation, attempts(example.conversation)
    for attempt in made:
        yield conversation.but(conversation.turns[: attempt.turn]), attempt.call.name
    due = Counter(tool.name for tool, _ in example.calls) - Counter(a.call.name for a in made if not a.error)
    if conversation.turns[-1].role == "assistant":
        yield conversation.but(conversation.turns[:-1]), None
    elif not made[-1].error:
        yield conversation, next(iter(due), None)


def _staged(example: Example, rng: random.Random) -> Iterator[Moment]:
    conversation, names = example.conversation, [tool.name for tool, _ in example.calls]
    if not is_complete(example):
        if len(names) == 1 and rng.random() < LACKING:
            yield conversation, names[0]
    elif rng.random() < STAGED[min(len(names), 2)]:
        count = rng.choice([len(names), rng.randint(1, len(names))])
        turns = [*conversation.turns, *carried_out(example, count, rng)]
        if count == len(names) and rng.random() < 0.15:
            turns[-1] = replace(turns[-1], text=rng.choice(OUTAGES))
        yield conversation.but(turns), next(iter(names[count:]), None)
