"""A step that the request's plan does not hold. The judge picks the tool, and code says which it may pick."""

from collections.abc import Sequence
from dataclasses import replace

from elm._assembly.calls import Planned
from elm._assembly.search import Plan, assemble
from elm._candidates.tools import is_forbidden
from elm._conversation.attempts import Attempt, as_request, attempts, failed_turns, open_failure
from elm._conversation.model import Conversation
from elm._judges.base import Judge, look_ups, normalised
from elm._tools.model import Tool

ERROR_CHARACTERS = 300
"""A longer error suggests nothing."""
MOST_LOOK_UPS = 3


def detour(
    judge: Judge,
    conversation: Conversation,
    tools: tuple[Tool, ...],
    remaining: Sequence[Planned],
    blocked: Sequence[Planned],
) -> Plan | None:
    """Return a look-up, a prerequisite or a retry, if the judge finds that one is next."""
    failure = open_failure(conversation)
    if len(tools) < 2 or (failure and len(failure.error) > ERROR_CHARACTERS):
        return None
    waiting = [planned.sketch for planned in remaining]
    (odds,) = normalised([judge.step(conversation, tools, waiting)], [len(tools) + 1])
    probability, tool = max(zip(odds, (*tools, None), strict=True), key=lambda pair: pair[0])
    if retry := next((planned for planned in blocked if planned.tool is tool), None):
        return Plan((retry,), probability, {})
    if tool is not None and all(planned.tool is not tool for planned in remaining):
        plan = _filled(judge, conversation, tool, failure)
        return plan and replace(plan, probability=probability * plan.probability)
    # The judge sees no result's schema. Before the user is asked, try the tools that declare the value.
    declaring = [other for other in tools if other.returns and not failure]
    found = look_ups(conversation, declaring, waiting[0])[:MOST_LOOK_UPS] if waiting else []
    return next(filter(None, (_filled(judge, conversation, other, None) for other in found)), None)


def _filled(judge: Judge, conversation: Conversation, tool: Tool, failure: Attempt | None) -> Plan | None:
    """Return a call to a tool that nobody asked for, if code allows it and it has all its values."""
    if is_forbidden(conversation, tool):
        return None
    made = attempts(conversation)
    is_reading = tool.effect == "reads"
    if not is_reading and (not failure or tool.destructive or any(a.call.name == tool.name for a in made)):
        return None
    # An error is not the user. It may settle a prerequisite's options, and give no other value.
    asking = as_request(conversation, failure) if failure and not is_reading else conversation
    errors = failed_turns(conversation) if asking is conversation else {asking.latest}
    plan = assemble(judge, asking, (tool,), require=True, most=1)
    (planned,) = plan.calls
    values = [pick.candidate for pick in planned.sketch.picks if pick.candidate and not pick.param.options]
    is_dictated = any(value.place and value.place.turn in errors for value in values if not value.from_schema)
    if is_dictated or planned.missing or any(planned.is_made_by(attempt.call) for attempt in made):
        return None
    return replace(plan, unasked=not is_reading)
