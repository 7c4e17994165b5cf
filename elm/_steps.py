"""Decides which of a request's calls are due now, given those already made and their results."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from rapidfuzz import fuzz

from elm._assembler import Plan, Planned, assemble
from elm._conversation import Conversation, Turn
from elm._judges._base import Judge
from elm._tools import Param, Tool
from elm._words import LOOK_UP, SENTENCE_END, spaced, squashed, stem, stems

MAX_ATTEMPTS = 24
"""Calls for one request, after which only those that the request itself names are made."""
MAX_RETRIES = 2
ERROR_CHARACTERS = 300
NOT_READING = frozenset(("in", "out", "and", "or"))
"""As in `check_in` and `get_or_create`."""
ERROR_TEXT = re.compile(r"\s*(?:\w*error\b|failed\b|exception\b)", re.IGNORECASE)
PRECONDITION = re.compile(r"(?i)\b(?:before|first|must|needs? to|requires?|not (?:logged|signed|authenticated))\b")


@dataclass(frozen=True)
class Attempt:
    """A call made since the latest request."""

    call: Turn
    error: str
    """Empty if it succeeded, or if its result has not arrived."""

    def matches(self, planned: Planned) -> bool:
        return self.call.name == planned.tool.name and dict(self.call.arguments) == planned.call.arguments


def attempts(conversation: Conversation) -> list[Attempt]:
    since = conversation.turns[conversation.latest + 1 :]
    results = [turn for turn in since if turn.role == "tool"]
    found = []
    for call in (turn for turn in since if turn.role == "call"):
        result = next((turn for turn in results if turn.call_id == call.call_id), None)
        if result:
            results.remove(result)
        found.append(Attempt(call, _error(result.text) if result else ""))
    return found


def _error(result: str) -> str:
    try:
        data = json.loads(result)
    except (ValueError, RecursionError):
        return result if ERROR_TEXT.match(result) else ""
    error = data.get("error") if isinstance(data, dict) else None
    return str(error.get("message", error) if isinstance(error, dict) else error or "")


def next_step(judge: Judge, conversation: Conversation, tools: tuple[Tool, ...], *, require: bool) -> Plan:
    """Return what to do now. Which tools, and how often, is read from the request as it stood before any result."""
    request = conversation
    if any(turn.role in ("call", "tool") for turn in conversation.turns[conversation.latest + 1 :]):
        memo = {"usage": conversation.memo.setdefault("usage", [])}
        request = replace(conversation, turns=conversation.turns[: conversation.latest + 1], memo=memo)
    plan = assemble(judge, request, judge.shortlist(request, tools), require=require)
    made = attempts(conversation)
    is_open = any(attempt.error for attempt in made) or _remaining(list(plan.calls), made, conversation)
    if plan.calls and request is not conversation and is_open:
        plan = _refilled(judge, conversation, plan)
    return _due(judge, conversation, tools, plan) if plan.calls else plan


def _refilled(judge: Judge, conversation: Conversation, plan: Plan) -> Plan:
    """Choose the values again with the results in view. Only a call that lacked a value may become several."""
    asked = tuple(dict.fromkeys(planned.tool for planned in plan.calls))
    # The judge's own shortlist lets it prepare, and put the tools in its order.
    again = assemble(judge, conversation, judge.shortlist(conversation, asked), require=True)
    calls: list[Planned] = []
    for tool in asked:
        before, now = ([planned for planned in source.calls if planned.tool is tool] for source in (plan, again))
        calls += (
            now if now and any(planned.missing for planned in before) else (now + before[len(now) :])[: len(before)]
        )
    is_whole = {planned.tool for planned in again.calls} == set(asked)
    return Plan(tuple(calls), again.probability if is_whole else min(again.probability, plan.probability), plan.tools)


def _due(judge: Judge, conversation: Conversation, tools: tuple[Tool, ...], plan: Plan) -> Plan:
    """Return the calls to make now; or the first incomplete one, if nothing can be done without it."""
    made = attempts(conversation)
    waiting = _remaining(_ordered(plan.calls, conversation), made, conversation)
    if made and made[-1].error and len(made) < MAX_ATTEMPTS and (fix := _remedy(judge, conversation, tools, made)):
        is_acting = not _only_reads(fix.calls[0].tool)
        return replace(fix, probability=fix.probability * plan.probability, tools=plan.tools, unasked=is_acting)
    ready: list[Planned] = []
    for planned in waiting:
        if any(_feeds(earlier.tool, planned) for earlier in ready):
            break
        if not planned.missing:
            ready.append(planned)
        elif ready:
            break
        elif len(made) < MAX_ATTEMPTS and (source := _source(judge, conversation, tools, planned, made)):
            return replace(source, probability=source.probability * plan.probability, tools=plan.tools)
    return replace(plan, calls=tuple(ready or waiting[:1]))


def _ordered(calls: Sequence[Planned], conversation: Conversation) -> list[Planned]:
    """Sort calls by where the request asks for them, then move each behind those that feed it."""
    if len({planned.tool for planned in calls}) < 2:
        return list(calls)
    text = conversation.turns[conversation.latest].text
    cuts = [0, *(match.end() for match in re.finditer(rf"{SENTENCE_END.pattern}|,\s|\s(?=(?:and|then)\s)", text))][:200]
    clauses = [stems(text[start:end]) for start, end in zip(cuts, [*cuts[1:], len(text)], strict=True)]

    def place(planned: Planned) -> tuple[int, int]:
        name, about = stems(planned.tool.name), stems(planned.tool.gist[:300])
        others = stems(" ".join(other.tool.name for other in calls if other.tool is not planned.tool))
        spans = [pick.candidate.span for pick in planned.sketch.picks if pick.candidate and pick.candidate.span]
        starts = [span.start for span in spans if span.turn == conversation.latest]
        votes = [
            2 * len(words & name - others) + len(words & (name | about)) + sum(start <= s < end for s in starts)
            for words, start, end in zip(clauses, cuts, [*cuts[1:], len(text)], strict=True)
        ]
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
    for number, attempt in sorted(enumerate(made), key=lambda pair: not any(map(pair[1].matches, calls))):
        # A call made with other values than ELM would choose now is still an attempt at the nearest one.
        rivals = [i for i, planned in enumerate(calls) if planned.tool.name == attempt.call.name]
        unmade = [i for i in rivals if all(made[n].error for n in history.get(i, ()))]
        spelled = json.dumps(attempt.call.arguments, sort_keys=True)
        likeness = {i: fuzz.ratio(spelled, json.dumps(calls[i].call.arguments, sort_keys=True)) for i in unmade}
        if unmade and not (attempt.error and any(attempt.matches(calls[i]) for i in set(rivals) - set(unmade))):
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
    spans = [pick.candidate.home or pick.candidate.span for pick in planned.sketch.picks if pick.candidate]
    informed = any(span and conversation.turns[span.turn].message > last.call.message for span in spans)
    changed = informed and not any(made[number].matches(planned) for number in tries)
    return changed or (fixed and bool(PRECONDITION.search(last.error)))


def _only_reads(tool: Tool) -> bool:
    """Whether a tool's name starts, after any namespace, with a verb that changes nothing, and has no other."""
    words = spaced(tool.name.rpartition(".")[2]).lower().split()
    return bool(words) and stem(words[0]) in LOOK_UP and not NOT_READING.intersection(words[1:])


def _gives(tool: Tool, param: Param) -> bool:
    """Whether a tool's result is declared, or described, to hold a parameter's value."""
    name = stems(param.name)
    if not name or any(squashed(own.name) == squashed(param.name) for own in tool.root.fields):
        return False
    if tool.returns:
        context = stems(tool.name)
        return any(
            key & name and name <= key | context or len(key) > 1 and key <= name for key in map(stems, tool.returns)
        )
    return _only_reads(tool) and name <= stems(f"{tool.name} {tool.gist}")


def _feeds(tool: Tool, planned: Planned) -> bool:
    """Whether a call should wait for a tool's result."""
    if tool is planned.tool:
        return False
    wanted = (p for p in planned.tool.root.fields if p.name in planned.missing or (tool.returns and p.required))
    return any(_gives(tool, param) for param in wanted)


def _source(
    judge: Judge, conversation: Conversation, tools: tuple[Tool, ...], planned: Planned, made: list[Attempt]
) -> Plan | None:
    """Return a look-up that would supply what a call lacks. The user did not ask for it, so it must only read."""
    lacking = [param for param in planned.tool.root.fields if param.name in planned.missing]
    tried = {attempt.call.name for attempt in made}
    readers = [t for t in tools if t.name not in tried and not t.destructive and _only_reads(t)]
    if not all(any(_gives(tool, param) for tool in readers) for param in lacking):
        return None
    useful = [tool for tool in readers if any(_gives(tool, param) for param in lacking)][:3]
    plans = [assemble(judge, conversation, (tool,), require=True, most=1) for tool in useful]
    return max((plan for plan in plans if not plan.calls[0].missing), key=lambda plan: plan.probability, default=None)


def _remedy(judge: Judge, conversation: Conversation, tools: tuple[Tool, ...], made: list[Attempt]) -> Plan | None:
    """Return the prerequisite that the last error asks for.

    An error is not the user. It may name one harmless tool that has not been tried, and settle its options; any other
    value has to come from the rest of the conversation.
    """
    error = made[-1].error
    tried = {attempt.call.name for attempt in made if not attempt.error} | {made[-1].call.name}
    harmless = tuple(tool for tool in tools if not tool.destructive and tool.name not in tried)
    if len(error) > ERROR_CHARACTERS or not PRECONDITION.search(error) or not harmless:
        return None
    turns = conversation.turns
    result = max(
        number for number, turn in enumerate(turns) if turn.role == "tool" and turn.call_id == made[-1].call.call_id
    )
    said = [turn for turn in turns if turn.role != "tool" or not _error(turn.text)]
    asking = replace(conversation, turns=(*said, Turn("user", error, turns[result].message)), memo={})
    asking.memo["usage"] = conversation.memo.setdefault("usage", [])
    plan = assemble(judge, asking, judge.shortlist(asking, harmless), most=1)
    if not plan.calls or plan.calls[0].missing or any(attempt.matches(plan.calls[0]) for attempt in made):
        return None
    values = [pick.candidate for pick in plan.calls[0].sketch.picks if pick.candidate]
    dictated = any(not value.from_schema and value.span and value.span.turn == asking.latest for value in values)
    return None if dictated else plan
