"""Decides which of a request's calls are due now, given those already made and their results."""

import json
from collections.abc import Sequence
from dataclasses import replace

from rapidfuzz import fuzz

from elm._assembly.calls import Planned, planned_call
from elm._assembly.invariants import has_unread
from elm._assembly.search import Plan, assemble
from elm._conversation.attempts import Attempt, attempts, failed_turns
from elm._conversation.model import Conversation
from elm._english.requests import clauses
from elm._english.schemas import LOOK_UP
from elm._english.words import stems
from elm._errors import MAX_CALLS
from elm._judges.base import Judge
from elm._judges.questions import PartialCall, Pick
from elm._planning.prerequisites import PRECONDITION, gives, only_reads, remedy, source, translated
from elm._records.model import is_id_like
from elm._tools.model import Tool
from elm._tools.params import wants_id
from elm._values import is_free_text

MAX_ATTEMPTS = 24
"""Calls for one request, after which only those that the request itself names are made."""
MAX_RETRIES = 2


def next_step(judge: Judge, conversation: Conversation, tools: tuple[Tool, ...], *, require: bool) -> Plan:
    """Return what to do now. Which tools, and how often, is read from the request as it stood before any result."""
    request, made = conversation, attempts(conversation)
    if any(turn.role in ("call", "tool") for turn in conversation.turns[conversation.latest + 1 :]):
        request = conversation.but(conversation.turns[: conversation.latest + 1])
    plan = assemble(judge, request, judge.shortlist(request, tools), require=require)
    if not plan.calls:
        return plan
    plan = _checked(judge, request, plan)
    plan = replace(plan, calls=tuple(translated(conversation, tools, planned)[0] for planned in plan.calls))
    waiting = _remaining(list(plan.calls), made, conversation)
    failed = {attempt.call.name for attempt in made if attempt.error}
    unsettled = {planned.tool for planned in plan.calls if planned in waiting or planned.tool.name in failed}
    if request is not conversation and unsettled:
        plan = _refilled(judge, conversation, plan, unsettled)
    return _due(judge, conversation, tools, plan)


def _checked(judge: Judge, conversation: Conversation, plan: Plan) -> Plan:
    """Return a plan with the judge's confidence that it does all and only what was asked."""
    calls = [planned.sketch for planned in plan.calls]
    unread = judge.unread(conversation, calls) if any(call.effect != "reads" for call in calls) else ()
    is_withheld = plan.is_withheld or has_unread(conversation, calls, unread)
    return replace(plan, probability=judge.check(conversation, calls, plan.probability), is_withheld=is_withheld)


def _refilled(judge: Judge, conversation: Conversation, plan: Plan, unsettled: set[Tool]) -> Plan:
    """Choose the values again with the results in view. Only a call that lacked a value may become several."""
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

    changed = (news(new) - news(old)) | set(old.missing)  # A name that was looked up is settled.
    changed -= {pick.path[0] for pick in old.sketch.picks if pick.candidate and pick.candidate.problem}
    failed = failed_turns(conversation)
    if not only_reads(old.tool):  # An error may list valid ids, but an amount that it complains of is no value.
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


def _is_final(pick: Pick, new: Planned) -> bool:
    """Whether no result may replace a value. One may give the id or address for a name, and nothing else."""
    if pick.candidate is None or pick.candidate.from_schema or pick.candidate.record:
        return False
    is_name = isinstance(pick.candidate.value, str) and not is_id_like(pick.candidate.value)
    is_looked_up = any(own.param is pick.param and own.candidate and own.candidate.home for own in new.sketch.picks)
    return not (is_name and (wants_id(pick.param) or (is_looked_up and not is_free_text(pick.param))))


def _due(judge: Judge, conversation: Conversation, tools: tuple[Tool, ...], plan: Plan) -> Plan:
    """Return the calls to make now; or the first incomplete one, if nothing can be done without it."""
    made = attempts(conversation)
    may_add = len(made) < MAX_ATTEMPTS
    # Those that came back after the last call. A Responses history gives each parallel call its own message.
    failures = [attempt for attempt in made if attempt.error and (attempt.result or 0) > made[-1].turn]
    if failures and may_add and (fix := remedy(judge, conversation, tools, failures[-1], made)):
        is_acting = not only_reads(fix.calls[0].tool)
        return replace(fix, probability=fix.probability * plan.probability, tools=plan.tools, unasked=is_acting)
    ready: list[Planned] = []
    remaining = _remaining(_ordered(plan.calls, conversation), made, conversation)
    waiting = [translated(conversation, tools, planned) for planned in remaining]
    is_stalled = False
    for planned, look_ups in waiting:
        # In "back it up, then delete it", the second must not pass the first.
        if is_stalled and planned.sketch.effect != "reads":
            continue
        is_stalled |= bool(planned.missing) and planned.sketch.effect != "reads"
        if any(_feeds(earlier.tool, planned) for earlier in ready) or (ready and planned.missing):
            break
        if look_ups and may_add and not planned.missing:
            ready += [new for new in look_ups if new.call not in [other.call for other in ready]]
            break
        if not planned.missing:
            ready.append(planned)
        elif may_add and (found := source(judge, conversation, tools, planned, made)):
            return replace(
                found, probability=found.probability * plan.probability, tools=plan.tools, waiting=tuple(remaining)
            )
    due = ready or [planned for planned, _ in waiting[:1]]
    plan = replace(plan, is_withheld=plan.is_withheld or _follows_a_failure(due, plan, made))
    return replace(plan, calls=tuple(due), waiting=tuple(planned for planned, _ in waiting if planned not in due))


def _follows_a_failure(due: Sequence[Planned], plan: Plan, made: Sequence[Attempt]) -> bool:
    """Whether another action of the request has failed for good, so that these may no longer be wanted."""
    last = {attempt.call.name: attempt for attempt in made}
    others = {p.tool.name for p in plan.calls if p.sketch.effect != "reads"} - {planned.tool.name for planned in due}
    return any(name in last and last[name].error for name in others)


def _ordered(calls: Sequence[Planned], conversation: Conversation) -> list[Planned]:
    """Sort calls by where the request asks for them, then move each behind those that feed it."""
    if len({planned.tool for planned in calls}) < 2:
        return list(calls)
    text = conversation.request.text
    parts = {(start, end): stems(text[start:end]) for start, end in clauses(text)}

    acting = " ".join(planned.tool.name for planned in calls if not only_reads(planned.tool))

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
        if only_reads(planned.tool) and subject and subject <= stems(acting) and not starts:
            votes = [number * (subject <= words) for number, words in enumerate(parts.values())]
        return votes.index(max(votes)), min(starts, default=0)

    # Calls to one tool are already in order, so they only share out that tool's places.
    queues = {planned.tool: [other for other in calls if other.tool is planned.tool] for planned in calls}
    waiting = [queues[planned.tool].pop(0) for planned in sorted(calls, key=place)]
    ordered = []
    while waiting:
        free = (p for p in waiting if not (p.missing and any(_feeds(other.tool, p) for other in waiting)))
        ordered.append(next(free, waiting[0]))
        waiting = [planned for planned in waiting if planned is not ordered[-1]]
    return ordered


def _remaining(calls: list[Planned], made: list[Attempt], conversation: Conversation) -> list[Planned]:
    """Drop the calls that are done. A failed one returns only with a new result's value, or after its prerequisite."""
    history: dict[int, list[int]] = {}
    exact = [any(planned.is_made_by(attempt.call) for planned in calls) for attempt in made]
    for number, attempt in sorted(enumerate(made), key=lambda pair: not exact[pair[0]]):
        # A call made with other values than ELM would choose now is still an attempt at the nearest one.
        rivals = [i for i, planned in enumerate(calls) if planned.tool.name == attempt.call.name]
        unmade = [i for i in rivals if all(made[n].error for n in history.get(i, ()))]
        spelled = json.dumps(attempt.call.arguments, sort_keys=True)
        likeness = {i: fuzz.ratio(spelled, json.dumps(calls[i].call.arguments, sort_keys=True)) for i in unmade}
        if unmade and not (attempt.error and any(calls[i].is_made_by(attempt.call) for i in set(rivals) - set(unmade))):
            history.setdefault(max(unmade, key=likeness.__getitem__), []).append(number)
    return [
        planned
        for i, planned in enumerate(calls)
        if _worth_trying(planned, sorted(history.get(i, ())), made, conversation)
    ]


def _worth_trying(planned: Planned, tries: list[int], made: list[Attempt], conversation: Conversation) -> bool:
    if not tries:
        return True
    if len(tries) > MAX_RETRIES or not all(made[number].error for number in tries):
        return False
    last = made[tries[-1]]
    fixed = any(not attempt.error and attempt.call.name != planned.tool.name for attempt in made[tries[-1] + 1 :])
    # Only news justifies other values: the first try may have taken effect in spite of its error.
    spans = [pick.candidate.place for pick in planned.sketch.picks if pick.candidate]
    informed = any(span and conversation.turns[span.turn].message > last.call.message for span in spans)
    changed = informed and not any(planned.is_made_by(made[number].call) for number in tries)
    return changed or (fixed and bool(PRECONDITION.search(last.error)))


def _feeds(tool: Tool, planned: Planned) -> bool:
    """Whether a call should wait for a tool's result."""
    if tool is planned.tool:
        return False
    wanted = (p for p in planned.tool.root.fields if p.name in planned.missing or (tool.returns and p.required))
    return any(gives(tool, param) for param in wanted)
