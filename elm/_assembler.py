"""Searches for the most probable whole answer, and builds schema-valid calls from it."""

import math
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

from elm._candidates import Candidate
from elm._conversation import Conversation, Turn
from elm._decision import Call, Choice, Option
from elm._draft import Draft
from elm._errors import JudgeError, LimitError
from elm._judges._base import Judge
from elm._limits import MAX_CALLS, MAX_ITEMS
from elm._questions import Answer, Path, Pick, Question, Sketch, ToolQuestion, ValueQuestion
from elm._tools import Param, Tool, problems

VALUE_WEIGHT = 0.6
"""Below 1, so that doubt about a call's values does not argue for leaving the call out."""
CALL_CREDIT = 0.6
"""What a right call's values typically cost, given back for the same reason."""
MARGIN = 4.0
"""Drafts this far behind the best, in log probability, are dropped."""
DOUBTFUL = 0.35
"""From this probability on, "no function fits" wins if it beats the best whole answer."""
MOST_ANSWERS = 12
RUNNERS_UP = 4
ABSENT: Any = object()


class _Gap(Exception):
    """A tuple lacks a position."""


@dataclass(frozen=True)
class Planned:
    """A call that the request asks for."""

    tool: Tool
    call: Call
    missing: tuple[str, ...]
    """Parameters that are needed and have no valid value."""
    sketch: Sketch

    def is_made_by(self, call: Turn) -> bool:
        return call.name == self.tool.name and dict(call.arguments) == self.call.arguments


@dataclass(frozen=True)
class Plan:
    """Every call that the latest request asks for, whether or not it has been made."""

    calls: tuple[Planned, ...]
    probability: float
    tools: Mapping[str, float]
    unasked: bool = False
    """Whether it is an action that only an error message asked for."""


def assemble(
    judge: Judge,
    conversation: Conversation,
    tools: tuple[Tool, ...],
    *,
    require: bool = False,
    most: int = MAX_CALLS + 1,
) -> Plan:
    """Return the best answer of at most `most` calls over the shortlisted tools."""
    if not tools:
        return Plan((), 1.0, {})
    first = ToolQuestion(conversation, tools, ())
    (odds,) = _ask(judge, [first])
    ranking = {tool.name: odds[i] for i, tool in sorted(enumerate(tools), key=lambda pair: -odds[pair[0]])}
    # Whether to call at all is settled first: one refusal should not beat many ways to fill a call.
    if (refusal := odds[-1]) > 0.5 and not require:
        return Plan((), refusal, ranking)
    odds = [(p + 1e-9) / (sum(odds[:-1]) + 1e-9 * len(tools)) for p in odds[:-1]] + [0] if require else odds
    answers = search(judge, first, odds, most)
    # A request that may ask for nothing, and for which no call makes good sense, asks for nothing.
    if refusal > max(DOUBTFUL, answers[0].probability) and not require:
        return Plan((), refusal, ranking)
    if weights := judge.weigh(conversation, tools, answers):
        weighed = (replace(answer, probability=weight) for answer, weight in zip(answers, weights, strict=True))
        answers = sorted(weighed, key=lambda answer: -answer.probability)
    return _plan(answers, conversation, ranking)


def search(judge: Judge, first: ToolQuestion, odds: Sequence[float], most: int = MAX_CALLS + 1) -> list[Answer]:
    """Return the best answers that make a call, given the odds of the first question."""
    conversation, tools = first.conversation, first.tools
    proposer = cache(partial(judge.candidates, conversation))
    drafts = [Draft().answered(first, option, odds) for option in range(len(tools))]
    finished: list[Draft] = []
    while drafts := _best(drafts, finished, judge.width):
        drafts = [
            replace(draft, done=True) if len(draft.calls) >= most and not draft.todo else draft for draft in drafts
        ]
        finished += [draft for draft in drafts if draft.done]
        drafts = [draft for draft in drafts if not draft.done]
        questions = [draft.question(conversation, tools, proposer) for draft in drafts]
        drafts = [
            _closed(draft.answered(question, option, odds))
            for draft, question, odds in zip(drafts, questions, _ask(judge, questions), strict=True)
            for option in sorted(range(question.size), key=lambda option: -odds[option])[: judge.width]
            if odds[option] >= max(odds) * math.exp(-MARGIN / VALUE_WEIGHT)
        ]
    return _answers(finished, conversation)


def _score(draft: Draft) -> float:
    return draft.log_tools + VALUE_WEIGHT * draft.log_values + CALL_CREDIT * len(draft.calls)


def _best(drafts: list[Draft], finished: list[Draft], width: int) -> list[Draft]:
    floor = max(map(_score, drafts + finished), default=0) - MARGIN
    return sorted((draft for draft in drafts if _score(draft) >= floor), key=_score, reverse=True)[:width]


def _closed(draft: Draft) -> Draft:
    """Take back a call or object that repeats an earlier one, and end the answer or list there, at a price."""
    if not draft.repeats:
        return draft
    if not draft.todo:
        return replace(draft, calls=draft.calls[:-1], done=True, log_tools=draft.log_tools - 1)
    *home, count = draft.todo[0].path
    last, repeated = draft.calls[-1], (*home, int(count) - 1)
    kept = Sketch(last.tool, tuple(pick for pick in last.picks if pick.path[: len(repeated)] != repeated))
    return _closed(
        replace(draft, calls=(*draft.calls[:-1], kept), todo=draft.todo[1:], log_values=draft.log_values - 1)
    )


def _ask(judge: Judge, questions: Sequence[Question]) -> list[list[float]]:
    """Return checked probabilities. Questions that have only one possible answer are not asked."""
    forced = [_forced(question) for question in questions]
    asked = [question for question, known in zip(questions, forced, strict=True) if not known]
    answers = [list(map(float, odds)) for odds in judge.answer(asked)] if asked else []
    sound = all(min(odds, default=-1) >= 0 and 0 < sum(odds) < math.inf for odds in answers)
    if not sound or [len(odds) for odds in answers] != [question.size for question in asked]:
        raise JudgeError("The judge did not give one probability for each option")
    normalised = ([p / total for p in odds] for odds, total in zip(answers, map(sum, answers), strict=True))
    return [known or next(normalised) for known in forced]


def _forced(question: Question) -> list[float]:
    if question.size == 1:
        return [1.0]
    if isinstance(question, ValueQuestion) and len(question.param.enum) == 1 and question.size == 2:
        tool = question.calls[-1].tool
        return [1.0, 0.0] if tool.is_required(question.param) and not tool.is_repeated(question.param) else []
    return []


def _answers(finished: list[Draft], conversation: Conversation) -> list[Answer]:
    """Pool the drafts that reach the same calls by different routes. The best comes first."""
    pools: dict[str, list[Draft]] = {}
    for draft in sorted(finished, key=_score, reverse=True):
        draft = replace(draft, calls=_current(draft.calls, conversation))
        pools.setdefault(repr(sorted((call.tool.name, repr(call.values)) for call in draft.calls)), []).append(draft)
    answers = []
    for pool in pools.values():
        best, routes = pool[0], [math.exp(draft.log_tools + draft.log_values) + 1e-300 for draft in pool]
        score = _score(best) + VALUE_WEIGHT * math.log(sum(routes) / routes[0])
        answers.append(Answer(best.calls, best.log_tools, best.log_values, min(sum(routes), 1.0), score))
    return sorted(answers, key=lambda answer: -answer.score)[:MOST_ANSWERS]


def _plan(answers: Sequence[Answer], conversation: Conversation, ranking: Mapping[str, float]) -> Plan:
    plans = []
    for answer in answers[:RUNNERS_UP]:
        if len(answer.calls) > MAX_CALLS:
            raise LimitError(f"The request asks for more than {MAX_CALLS} calls")
        calls = tuple(planned_call(call, conversation) for call in answer.calls)
        plans.append(Plan(calls, answer.probability, ranking))
        # A reading whose values break the schema gives way to the next one.
        if not any(path[0] in planned.missing for planned in calls for path in planned.sketch.values):
            return plans[-1]
    return plans[0]


def _current(calls: tuple[Sketch, ...], conversation: Conversation) -> tuple[Sketch, ...]:
    """Drop a call that only restates an answered request: "and in Paris?" does not ask about Oslo again."""
    if not any(turn.role in ("assistant", "tool") for turn in conversation.turns[: conversation.latest][-1:]):
        return calls

    def is_new(call: Sketch) -> bool:
        spans = (pick.candidate.span for pick in call.picks if pick.candidate)
        return any(span and span.turn >= conversation.latest for span in spans)

    renewed = {call.tool for call in calls if is_new(call)}
    return tuple(call for call in calls if is_new(call) or call.tool not in renewed)


def planned_call(sketch: Sketch, conversation: Conversation) -> Planned:
    """Build a sketch's call, and name what it lacks."""
    values, root = sketch.values, sketch.tool.root
    arguments, missing = {}, []
    for param in root.fields:
        try:
            value = _build(param, (param.name,), values, needed=param.required)
        except _Gap:
            missing.append(param.name)
            continue
        if value is not ABSENT:
            arguments[param.name] = value
        if param.required if value is ABSENT else problems(param, value):
            missing.append(param.name)
    if not missing and sketch.tool.problems(arguments):  # A rule across parameters, such as "one of these two".
        missing = (
            [param.name for param in root.fields if param.name not in arguments] or list(arguments) or ["arguments"]
        )
    arguments = {name: value for name, value in arguments.items() if name not in missing}
    # The end of a list is a choice too, but not one that a reader of the evidence wants.
    shown = [pick for pick in sketch.picks if pick.candidate or not (isinstance(pick.path[-1], int) and pick.path[-1])]
    choices = tuple(_choice(pick, conversation) for pick in shown)
    return Planned(sketch.tool, Call(sketch.tool.name, arguments, choices), tuple(missing), sketch)


def _build(param: Param, path: Path, values: Mapping[Path, Any], *, needed: bool) -> Any:
    """Return the value at a path, or ABSENT."""
    if path in values:
        return deepcopy(values[path])  # It may be the schema's own list.
    if not any(key[: len(path)] == path for key in values):
        if not needed or param.nullable or param.kind != "object":
            return None if needed and param.nullable else ABSENT
    elif param.is_list and param.items:
        positions = sorted({key[len(path)] for key in values if key[: len(path)] == path})
        if len(positions) > (limit := MAX_CALLS if param.items.fields else MAX_ITEMS):
            raise LimitError(f"The request gives {param.name} more than {limit} items")
        return [_build(param.items, (*path, position), values, needed=True) for position in positions]
    parts = {part.name: _build(part, (*path, part.name), values, needed=part.required) for part in param.fields}
    given = {name: value for name, value in parts.items() if value is not ABSENT}
    if param.kind == "tuple":
        is_whole = list(given) == list(parts)[: max(len(given), param.schema.get("minItems", len(parts)))]
        if not is_whole:
            raise _Gap
        return list(given.values())
    return given


def _choice(pick: Pick, conversation: Conversation) -> Choice:
    pooled: dict[str, tuple[Candidate | None, float]] = {}
    for candidate, probability in sorted(pick.weighed, key=lambda pair: (pair[0] is not pick.candidate, -pair[1])):
        key = repr(candidate.value) if candidate else ""
        kept, total = pooled.get(key, (candidate, 0.0))
        pooled[key] = kept, total + probability
    chosen, *others = (
        Option(c.value, min(p, 1.0), c.source(conversation), c.conversion) if c else Option(None, p)
        for c, p in pooled.values()
    )
    path = pick.path[:-1] if pick.candidate and pick.candidate.is_whole_list else pick.path
    return Choice(path, chosen, tuple(sorted(others, key=lambda option: -option.probability)[:RUNNERS_UP]))
