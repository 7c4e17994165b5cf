"""Decides which of a request's calls are due now, given those already made and their results."""

from collections.abc import Sequence
from dataclasses import replace

from elm._assembly.calls import NOT_GIVEN, Planned, planned_call
from elm._assembly.invariants import has_unread, has_unsaid_twin
from elm._assembly.search import Plan, assemble
from elm._candidates.tools import permitted
from elm._conversation.attempts import attempts, failed_turns, open_failure
from elm._conversation.model import Conversation
from elm._errors import MAX_CALLS
from elm._judges.base import Judge
from elm._judges.questions import PartialCall, Pick
from elm._planning.codes import translated
from elm._planning.detours import detour
from elm._planning.order import feeds, in_order
from elm._planning.progress import Progress, progress
from elm._records.model import is_id_like
from elm._tools.model import Tool
from elm._tools.params import wants_id
from elm._values import is_free_text

MAX_ATTEMPTS = 24
"""Calls for one request, after which only those that the request itself names are made."""


def next_step(judge: Judge, conversation: Conversation, tools: tuple[Tool, ...], *, require: bool) -> Plan:
    """Return what to do now. Which tools, and how often, is read from the request as it stood before any result."""
    request = conversation
    if any(turn.role in ("call", "tool") for turn in conversation.turns[conversation.latest + 1 :]):
        request = conversation.but(conversation.turns[: conversation.latest + 1])
    plan = assemble(judge, request, permitted(request, judge.shortlist(request, tools)), require=require)
    if not plan.calls:
        return plan
    plan = _checked(judge, request, plan)
    if request is not conversation:
        plan = replace(plan, calls=tuple(translated(conversation, tools, planned)[0] for planned in plan.calls))
        plan = _refilled(judge, conversation, plan)
    so_far = progress(in_order(plan.calls, conversation), conversation)
    due = _due(judge, conversation, tools, plan, so_far)
    return replace(due, is_withheld=due.is_withheld or _follows_a_failure(due, so_far.failed))


def _checked(judge: Judge, conversation: Conversation, plan: Plan) -> Plan:
    """Return a plan with the judge's confidence that it does all and only what was asked."""
    calls = [planned.sketch for planned in plan.calls]
    is_withheld = plan.is_withheld or has_unsaid_twin(conversation, calls)
    if any(call.effect != "reads" for call in calls):
        is_withheld |= not judge.reads_language(conversation, calls)
        is_withheld |= has_unread(conversation, calls, judge.unread(conversation, calls))
    return replace(plan, probability=judge.check(conversation, calls, plan.probability), is_withheld=is_withheld)


def _refilled(judge: Judge, conversation: Conversation, plan: Plan) -> Plan:
    """Choose the values again with the results in view. Only a call that lacked a value may become several."""
    waiting = progress(plan.calls, conversation).remaining
    failed = {attempt.call.name for attempt in attempts(conversation) if attempt.error}
    unsettled = {planned.tool for planned in plan.calls if planned in waiting or planned.tool.name in failed}
    if not unsettled:
        return plan
    calls, probability = list[Planned](), 1.0
    for tool in dict.fromkeys(planned.tool for planned in plan.calls):
        before = [planned for planned in plan.calls if planned.tool is tool]
        if tool in unsettled:
            lacks = any(planned.missing for planned in before)
            again = assemble(judge, conversation, (tool,), require=True, most=MAX_CALLS + 1 if lacks else len(before))
            updated = [_updated(old, new, conversation) for old, new in zip(before, again.calls, strict=False)]
            before = list(again.calls) if len(again.calls) > len(before) else updated + before[len(updated) :]
            probability = min(probability, again.probability)
        calls += before
    if [planned.call for planned in calls] == [planned.call for planned in plan.calls]:
        return replace(plan, calls=tuple(calls))
    refilled = _checked(judge, conversation, replace(plan, calls=tuple(calls), probability=probability))
    return replace(refilled, probability=min(refilled.probability, plan.probability))


def _updated(old: Planned, new: Planned, conversation: Conversation) -> Planned:
    """Take from a new reading only what was missing, or what a result has given since."""

    def origin(pick: Pick) -> int:
        span = pick.candidate and pick.candidate.place
        return span.turn if span else -1

    def news(planned: Planned) -> set[str | int]:
        late = (pick for pick in planned.sketch.picks if origin(pick) > conversation.latest)
        return {pick.path[0] for pick in late if conversation.turns[origin(pick)].role == "tool"}

    changed = (news(new) - news(old) - _doubled(old, new)) | set(old.missing)
    given = [(pick.path[0], pick.candidate) for pick in old.sketch.picks if pick.candidate]
    changed -= {name for name, own in given if own.problem or own.rule == "translation"}
    failed = failed_turns(conversation)
    if old.tool.effect != "reads":  # An error may list valid ids, but an amount that it complains of is no value.
        corrected = {pick.path[0] for pick in new.sketch.picks if origin(pick) in failed}
        changed -= {pick.path[0] for pick in old.sketch.picks if _is_final(pick, new)} - corrected
        changed -= {pick.path[0] for pick in new.sketch.picks if origin(pick) in failed and not wants_id(pick.param)}
    picks = [
        pick
        for param in old.tool.root.fields
        for pick in (new if param.name in changed else old).sketch.picks
        if pick.path[0] == param.name
    ]
    return planned_call(PartialCall(old.tool, tuple(picks)), conversation)


def _doubled(old: Planned, new: Planned) -> set[str | int]:
    """Return the parameters that would give up their own value for another's: a result serves one end of a trip."""
    before, after = old.call.arguments, new.call.arguments
    taken = {name: value for name, value in after.items() if name in before and value != before[name]}
    return {name for name, value in taken.items() if value in before.values()}


def _is_final(pick: Pick, new: Planned) -> bool:
    """Whether no result may replace a value. One may give the id or address for a name, and nothing else."""
    if pick.candidate is None or pick.candidate.from_schema or pick.candidate.record:
        return False
    is_name = isinstance(pick.candidate.value, str) and not is_id_like(pick.candidate.value)
    is_looked_up = any(own.param is pick.param and own.candidate and own.candidate.home for own in new.sketch.picks)
    return not (is_name and (wants_id(pick.param) or (is_looked_up and not is_free_text(pick.param))))


def _due(judge: Judge, conversation: Conversation, tools: tuple[Tool, ...], plan: Plan, so_far: Progress) -> Plan:
    """Return the calls to make now; or the first incomplete one, if nothing can be done without it."""
    may_add = len(attempts(conversation)) < MAX_ATTEMPTS
    remaining = so_far.remaining
    waiting = [translated(conversation, tools, planned) for planned in remaining]
    ready = _ready(waiting, may_add=may_add)
    # A value that was given and does not fit is for the user to mend.
    is_open = not ready and all(reason == NOT_GIVEN for planned in remaining for reason in planned.reasons.values())
    is_asked = may_add and (is_open or open_failure(conversation))
    if is_asked and (step := detour(judge, conversation, tools, remaining, so_far.blocked)):
        probability = step.probability * plan.probability
        return replace(plan, calls=step.calls, probability=probability, unasked=step.unasked, waiting=tuple(remaining))
    due = ready or [planned for planned, _ in waiting[:1]]
    return replace(plan, calls=tuple(due), waiting=tuple(planned for planned, _ in waiting if planned not in due))


def _ready(waiting: Sequence[tuple[Planned, list[Planned]]], *, may_add: bool) -> list[Planned]:
    """Return the complete calls that wait for nothing, or the look-ups of codes for the first that does."""
    ready: list[Planned] = []
    is_stalled = False
    for planned, look_ups in waiting:
        # In "back it up, then delete it", the second must not pass the first.
        if is_stalled and planned.sketch.effect != "reads":
            continue
        is_stalled |= bool(planned.missing) and planned.sketch.effect != "reads"
        if any(feeds(earlier.tool, planned) for earlier in ready) or (ready and planned.missing):
            break
        if look_ups and may_add and not planned.missing:
            return ready + [new for new in look_ups if new.call not in [other.call for other in ready]]
        if not planned.missing:
            ready.append(planned)
    return ready


def _follows_a_failure(due: Plan, failed: Sequence[Planned]) -> bool:
    """Whether another action of the request has failed for good, so that these may no longer be wanted."""
    if due.unasked:  # A prerequisite is a step towards the call that failed, and has a threshold of its own.
        return False
    retried = [(planned.tool, planned.call.arguments) for planned in due.calls]
    actions = (planned for planned in failed if planned.sketch.effect != "reads")
    lost = {planned.sketch.action for planned in actions if (planned.tool, planned.call.arguments) not in retried}
    # The same action on another thing does not rest on it.
    return any(lost - {planned.sketch.action} for planned in due.calls if planned.sketch.effect != "reads")
