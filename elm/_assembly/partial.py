"""A partial answer, and the question that takes it one step further."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from elm._candidates.model import Candidate
from elm._conversation.model import Conversation, Span, per_conversation
from elm._errors import MAX_CALLS, MAX_ITEMS
from elm._judges.questions import ItemQuestion, PartialCall, Path, Pick, Question, ToolQuestion, ValueQuestion, home_of
from elm._tools.model import Param, Tool

Proposer = Callable[[Tool, Param], Sequence[Candidate]]
Calls = tuple[PartialCall, ...]
IN_A_ROW = re.compile(r"[\d\s.,;x×+-]*")


@dataclass(frozen=True)
class Step:
    """A leaf to fill or, where `param` is a list of objects, the question whether it goes on."""

    param: Param
    path: Path
    in_list: bool = False


@dataclass(frozen=True)
class PartialAnswer:
    calls: Calls = ()
    todo: tuple[Step, ...] = ()
    """What remains of the last call."""
    done: bool = False
    log_tools: float = 0.0
    log_values: float = 0.0
    """Log probabilities of the choices of calls, and of their values."""
    copied: int = 0
    """How many of the calls code added for the items of a list."""
    listed: Span | None = None
    """The list in the request from which code made objects."""

    def question(self, conversation: Conversation, tools: tuple[Tool, ...], proposer: Proposer) -> Question:
        if not self.todo:
            return ToolQuestion(conversation, tools, self.calls)
        step, call = self.todo[0], self.calls[-1]
        if step.param.is_list:
            return ItemQuestion(conversation, tools, self.calls, step.param, step.path)
        candidates = proposer(call.tool, step.param)
        if step.in_list or str(step.path[-1]).isdigit():
            taken = [pick.candidate for pick in call.picks if pick.path[:-1] == step.path[:-1] and pick.candidate]
            if step.in_list:
                candidates = [candidate for candidate in candidates if _follows(candidate, taken)]
            else:
                candidates = [c for c in candidates if not any(_is_swapped(conversation, c, other) for other in taken)]
        siblings = partial(self._siblings, conversation, tools, proposer)
        return ValueQuestion(conversation, tools, self.calls, step.param, step.path, tuple(candidates), siblings)

    def _siblings(
        self, conversation: Conversation, tools: tuple[Tool, ...], proposer: Proposer
    ) -> Iterator[ValueQuestion]:
        """Yield the value questions that are sure to follow: those of the same call, or the same object in a list."""
        path, call = self.todo[0].path, self.calls[-1]
        if isinstance(path[-1], int) and path[-1]:
            return
        home = home_of(path)
        first = tuple(0 if isinstance(step, int) else step for step in home)
        if home == first:  # A list's first object is always asked about, so it goes with the rest of the call.
            home = first = ()
        done = {pick.path for pick in call.picks}
        for step in _all_steps(conversation, call.tool):
            own = (*home, *step.path[len(home) :])
            is_constant = len(step.param.enum) == 1  # The assembler may not ask.
            if step.path[: len(home)] == first and own not in done and not is_constant:
                sibling = PartialAnswer(self.calls, (replace(step, path=own),)).question(conversation, tools, proposer)
                if isinstance(sibling, ValueQuestion) and sibling.size > 1:
                    yield sibling

    def answered(self, question: Question, option: int, probabilities: Sequence[float]) -> "PartialAnswer":
        """Return the draft with one more choice made."""
        log = math.log(max(probabilities[option], 1e-12))
        declined = option == question.size - 1
        if isinstance(question, ToolQuestion):
            if declined:
                return self._then(self.calls, self.todo, log_tool=log, done=True)
            tool = question.tools[option]
            return self._then((*self.calls, PartialCall(tool)), _all_steps(question.conversation, tool), log_tool=log)
        step, calls = self.todo[0], self.calls
        more: tuple[Step, ...] = ()
        if isinstance(question, ValueQuestion):
            options = (*question.candidates, None)
            pick = Pick(step.path, step.param, options[option], tuple(zip(options, probabilities, strict=True)))
            calls = (*calls[:-1], PartialCall(calls[-1].tool, (*calls[-1].picks, pick)))
            more = (
                _next(step, MAX_ITEMS) if step.in_list and pick.candidate and not pick.candidate.is_whole_list else ()
            )
        elif not declined and step.param.items:
            more = _steps(step.param.items, step.path) + _next(step, MAX_CALLS)
        return self._then(calls, more + self.todo[1:], log_value=log)

    def _then(
        self, calls: Calls, todo: tuple[Step, ...], *, log_tool: float = 0, log_value: float = 0, done: bool = False
    ) -> "PartialAnswer":
        """`replace` takes several times as long, and the search makes hundreds of these."""
        log_tools, log_values = self.log_tools + log_tool, self.log_values + log_value
        return PartialAnswer(calls, todo, done, log_tools, log_values, self.copied, self.listed)

    @property
    def repeats(self) -> bool:
        """Whether the call or object just finished says nothing new, which would never end."""
        if not self.calls or self.done or (self.todo and not self.todo[0].param.is_list):
            return False
        last = self.calls[-1]
        if not self.todo:
            return any(call.tool is last.tool and call.values == last.values for call in self.calls[:-1])
        *home, count = self.todo[0].path
        objects = [
            [pick.candidate for pick in last.picks if pick.path[: len(home) + 1] == (*home, position)]
            for position in range(int(count))
        ]
        spans = [candidate.span for own in objects[-1:] for candidate in own if candidate and candidate.span]
        if self.listed and len(objects) > 1 and any(map(self.listed.overlaps, spans)):
            return True
        return len(objects) > 1 and (objects[-1] in objects[:-1] or not any(objects[-1]))


@per_conversation
def _all_steps(conversation: Conversation, tool: Tool) -> tuple[Step, ...]:
    return _steps(tool.root, ())


def _steps(param: Param, path: Path) -> tuple[Step, ...]:
    if param.fields or not path:
        return tuple(step for part in param.fields for step in _steps(part, (*path, part.name)))
    if not (param.is_list and param.items):
        return (Step(param, path),)
    if param.items.fields:
        return (*_steps(param.items, (*path, 0)), Step(param, (*path, 1)))
    return (Step(param.items, (*path, 0), in_list=True),)


def _next(step: Step, limit: int) -> tuple[Step, ...]:
    position = int(step.path[-1]) + 1
    # One past the limit is asked too, so that the assembler can refuse a longer list and never cut it.
    return (replace(step, path=(*step.path[:-1], position)),) if position <= limit else ()


def _is_swapped(conversation: Conversation, candidate: Candidate, earlier: Candidate) -> bool:
    """Whether a tuple would go backwards through a bare row of values, such as "3, 8, 1"."""
    own, other = candidate.span, earlier.span
    if not (own and other and own.turn == other.turn and own.end <= other.start):
        return False
    return bool(IN_A_ROW.fullmatch(conversation.turns[own.turn].text, own.end, other.start))


def _follows(candidate: Candidate, taken: list[Candidate]) -> bool:
    """Whether a list can go on with this: items keep the order in which they were named."""
    if candidate.is_whole_list:
        return not taken
    if candidate.from_schema or candidate.record or not candidate.span:
        return all(candidate.value != item.value for item in taken)
    last = next((item.span for item in reversed(taken) if item.span and not item.from_schema), None)
    return last is None or (candidate.span.turn, candidate.span.start) >= (last.turn, last.end)
