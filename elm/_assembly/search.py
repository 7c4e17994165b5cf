"""Searches for the most probable whole answer."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from elm._assembly.calls import Planned, planned_call, sketched_call
from elm._assembly.invariants import drops_a_breach, licensed, without_guesses, without_strays
from elm._assembly.partial import PartialAnswer
from elm._assembly.rows import with_other_rows
from elm._assembly.settled import constrained, forced
from elm._conversation.model import Conversation
from elm._decision import Weighed
from elm._errors import MAX_CALLS, LimitError
from elm._judges.base import Judge, normalised
from elm._judges.questions import Answer, PartialCall, Question, ToolQuestion
from elm._stopping import checkpoint
from elm._tools.model import Tool

VALUE_WEIGHT = 0.6
"""Below 1, so that doubt about a call's values does not argue for leaving the call out."""
CALL_CREDIT = 0.6
"""What a right call's values typically cost, given back for the same reason."""
REPEAT_COST = 1.0
"""In log probability, for a draft that ends only because it began to repeat itself."""
MARGIN = 4.0
"""Drafts this far behind the best, in log probability, are dropped."""
DOUBTFUL = 0.35
"""From this probability on, "no function fits" wins if it beats the best whole answer."""
MOST_ANSWERS = 12


@dataclass(frozen=True)
class Plan:
    """Every call that the latest request asks for, whether or not it has been made."""

    calls: tuple[Planned, ...]
    probability: float
    tools: Mapping[str, float]
    unasked: bool = False
    """Whether it is an action that only an error message asked for."""
    is_withheld: bool = False
    """Whether an invariant keeps its actions from being made, however confident the judge is."""
    waiting: tuple[Planned, ...] = ()
    """Once `calls` are those due now: the others that are still to be made."""
    weighed: tuple[Weighed, ...] = ()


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
        return Plan((), refusal, ranking, weighed=_shown(answers))
    if weights := judge.weigh(conversation, tools, answers):
        weighed = (replace(answer, probability=weight) for answer, weight in zip(answers, weights, strict=True))
        answers = sorted(weighed, key=lambda answer: -answer.probability)
    return replace(_plan(answers[0], conversation, ranking), weighed=_shown(answers))


def _shown(answers: Sequence[Answer]) -> tuple[Weighed, ...]:
    return tuple(Weighed(tuple(map(sketched_call, a.calls)), round(float(a.probability), 4)) for a in answers)


def search(judge: Judge, first: ToolQuestion, odds: Sequence[float], most: int = MAX_CALLS + 1) -> list[Answer]:
    """Return the best answers that make a call, given the odds of the first question."""
    conversation, tools = first.conversation, first.tools
    proposer = cache(partial(judge.candidates, conversation))
    drafts = [PartialAnswer().answered(first, option, odds) for option in range(len(tools))]
    finished: list[PartialAnswer] = []
    while drafts := _best(drafts, finished, judge.width):
        drafts = [
            replace(draft, done=True) if len(draft.calls) >= most and not draft.todo else draft for draft in drafts
        ]
        finished += [draft for draft in drafts if draft.done]
        drafts = [draft for draft in drafts if not draft.done]
        questions = [draft.question(conversation, tools, proposer) for draft in drafts]
        drafts = [
            with_other_rows(_closed(draft.answered(question, option, odds)), conversation, proposer, most)
            for draft, question, odds in zip(drafts, questions, _ask(judge, questions), strict=True)
            for option in sorted(range(question.size), key=lambda option: -odds[option])[: judge.width]
            if odds[option] >= max(odds) * math.exp(-MARGIN / VALUE_WEIGHT)
        ]
    return licensed(_answers(finished, conversation), conversation)


def _score(draft: PartialAnswer) -> float:
    return draft.log_tools + VALUE_WEIGHT * draft.log_values + CALL_CREDIT * (len(draft.calls) - draft.copied)


def _best(drafts: list[PartialAnswer], finished: list[PartialAnswer], width: int) -> list[PartialAnswer]:
    best = sorted(drafts, key=_score, reverse=True)[:width]
    floor = max(map(_score, best[:1] + finished), default=0) - MARGIN
    return [draft for draft in best if _score(draft) >= floor]


def _closed(draft: PartialAnswer) -> PartialAnswer:
    """Take back a call or object that repeats an earlier one, and end the answer or list there, at a price."""
    if not draft.repeats:
        return draft
    if not draft.todo:
        return replace(draft, calls=draft.calls[:-1], done=True, log_tools=draft.log_tools - REPEAT_COST)
    *home, count = draft.todo[0].path
    last, repeated = draft.calls[-1], (*home, int(count) - 1)
    kept = PartialCall(last.tool, tuple(pick for pick in last.picks if pick.path[: len(repeated)] != repeated))
    return _closed(
        replace(draft, calls=(*draft.calls[:-1], kept), todo=draft.todo[1:], log_values=draft.log_values - REPEAT_COST)
    )


def _ask(judge: Judge, questions: Sequence[Question]) -> list[list[float]]:
    """Return checked probabilities. Questions that have only one possible answer are not asked."""
    checkpoint()
    settled = list(map(forced, questions))
    asked = [question for question, known in zip(questions, settled, strict=True) if not known]
    odds = normalised(judge.answer(asked), [question.size for question in asked]) if asked else []
    answers = map(constrained, asked, odds)
    return [known or next(answers) for known in settled]


def _answers(finished: list[PartialAnswer], conversation: Conversation) -> list[Answer]:
    """Pool the drafts that reach the same calls by different routes. The best comes first."""
    pools: dict[str, list[PartialAnswer]] = {}
    for draft in sorted(finished, key=_score, reverse=True):
        draft = replace(draft, calls=_current(draft.calls, conversation))
        pools.setdefault(repr(sorted((call.tool.name, repr(call.values)) for call in draft.calls)), []).append(draft)
    answers = []
    for pool in pools.values():
        best, routes = pool[0], [math.exp(draft.log_tools + draft.log_values) + 1e-300 for draft in pool]
        score = _score(best) + VALUE_WEIGHT * math.log(sum(routes) / routes[0])
        answers.append(Answer(best.calls, best.log_tools, best.log_values, min(sum(routes), 1.0), score))
    return sorted(answers, key=lambda answer: -answer.score)[:MOST_ANSWERS]


def _plan(answer: Answer, conversation: Conversation, ranking: Mapping[str, float]) -> Plan:
    if len(answer.calls) > MAX_CALLS:
        raise LimitError(f"The request asks for more than {MAX_CALLS} calls")
    marked = without_strays(without_guesses(answer.calls, conversation), conversation)
    calls = tuple(planned_call(call, conversation) for call in marked)
    return Plan(
        calls, answer.probability, ranking, is_withheld=answer.is_cut or drops_a_breach(conversation, answer.calls)
    )


def _current(calls: tuple[PartialCall, ...], conversation: Conversation) -> tuple[PartialCall, ...]:
    """Drop a call that only restates an answered request: "same for bay 2" does not ask about bay 1 again."""
    if not any(turn.role in ("assistant", "tool") for turn in conversation.turns[: conversation.latest][-1:]):
        return calls

    def is_new(call: PartialCall) -> bool:
        spans = (pick.candidate.span for pick in call.picks if pick.candidate)
        return any(span and span.turn >= conversation.latest for span in spans)

    renewed = {call.tool for call in calls if is_new(call)}
    made = {turn.name for turn in conversation.turns if turn.role == "call"}

    def is_served(call: PartialCall) -> bool:  # "Delete it, and M-3 too" still asks for the first.
        return call.effect == "reads" or call.tool.name in made or not made

    return tuple(call for call in calls if is_new(call) or call.tool not in renewed or not is_served(call))
