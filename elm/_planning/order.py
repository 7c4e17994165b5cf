"""The order of a request's calls."""

from collections.abc import Sequence

from elm._assembly.calls import Planned
from elm._conversation.model import Conversation
from elm._english.requests import clauses
from elm._english.schemas import LOOK_UP
from elm._english.words import stems
from elm._tools.model import Tool
from elm._tools.results import gives


def in_order(calls: Sequence[Planned], conversation: Conversation) -> list[Planned]:
    """Sort calls by where the request asks for them, then move each behind those that feed it."""
    if len({planned.tool for planned in calls}) < 2:
        return list(calls)
    text = conversation.request.text
    parts = {(start, end): stems(text[start:end]) for start, end in clauses(text)}

    acting = " ".join(planned.tool.name for planned in calls if planned.tool.effect != "reads")

    def place(planned: Planned) -> tuple[int, int]:
        name, about = stems(planned.tool.name), stems(planned.tool.gist[:300])
        others = stems(" ".join(other.tool.name for other in calls if other.tool is not planned.tool))
        spans = [pick.candidate.span for pick in planned.sketch.picks if pick.candidate and pick.candidate.span]
        starts = [span.start for span in spans if span.turn == conversation.latest]
        votes = [
            2 * len(words & name - others) + len(words & (name | about)) + sum(start <= s < end for s in starts)
            for (start, end), words in parts.items()
        ]
        # "Add it to the list, then show the list": a read of what an action changes goes where it is last named.
        subject = name - LOOK_UP
        if planned.tool.effect == "reads" and subject and subject <= stems(acting) and not starts:
            votes = [number * (subject <= words) for number, words in enumerate(parts.values())]
        return votes.index(max(votes)), min(starts, default=0)

    # Calls to one tool are already in order, so they only share out that tool's places.
    queues = {planned.tool: [other for other in calls if other.tool is planned.tool] for planned in calls}
    waiting = [queues[planned.tool].pop(0) for planned in sorted(calls, key=place)]
    ordered = []
    while waiting:
        free = (p for p in waiting if not (p.missing and any(feeds(other.tool, p) for other in waiting)))
        ordered.append(next(free, waiting[0]))
        waiting = [planned for planned in waiting if planned is not ordered[-1]]
    return ordered


def feeds(tool: Tool, planned: Planned) -> bool:
    """Whether a call should wait for a tool's result."""
    if tool is planned.tool:
        return False
    wanted = (p for p in planned.tool.root.fields if p.name in planned.missing or (tool.returns and p.required))
    return any(gives(tool, param) for param in wanted)
