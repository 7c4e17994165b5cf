"""The multiple-choice questions that a judge answers. The last option of each is always to decline."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from elm._candidates.model import Candidate
from elm._conversation.model import Conversation, Span
from elm._english.schemas import Effect
from elm._tools.model import Param, Tool

Path = tuple[str | int, ...]


def dotted(path: Path) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)[1:]


def home_of(path: Path) -> Path:
    """Return the path of the object in a list that holds a leaf, or an empty one if the call itself does."""
    return path[: max((i + 1 for i, step in enumerate(path[:-1]) if isinstance(step, int)), default=0)]


@dataclass(frozen=True)
class Pick:
    """The answer to one value question."""

    path: Path
    """With the position in each list."""
    param: Param
    candidate: Candidate | None
    """None for "not stated"."""
    weighed: tuple[tuple[Candidate | None, float], ...] = field(default=(), repr=False)
    doubt: str = ""
    """Why the choice cannot stand without asking the user."""

    @property
    def problem(self) -> str:
        return self.doubt or (self.candidate.problem if self.candidate else "")


@dataclass(frozen=True)
class PartialCall:
    """A call as far as it has been filled."""

    tool: Tool
    picks: tuple[Pick, ...] = ()

    @cached_property
    def values(self) -> dict[Path, Any]:
        """Each leaf's value, by its path."""
        values: dict[Path, Any] = {}
        for pick in self.picks:
            if pick.candidate and pick.candidate.is_whole_list:
                items = {(*pick.path[:-1], position): item for position, item in enumerate(pick.candidate.value)}
                values |= items or {pick.path[:-1]: []}
            elif pick.candidate:
                values[pick.path] = pick.candidate.value
        return values

    @cached_property
    def lacking(self) -> list[Param]:
        """The leaves without a value that the call needs, or that an object needs which it has begun."""
        tool, given = self.tool, {pick.param for pick in self.picks if pick.candidate}
        begun = {part for slot in given for part in tool.lineage(slot)}
        unfilled = (slot for slot in tool.slots if slot not in given)
        return [s for s in unfilled if all(p in begun or (p.required and not p.nullable) for p in tool.lineage(s))]

    @cached_property
    def action(self) -> tuple[Tool, Any]:
        """The tool, with the operation if an enum picks one."""
        slot = self.tool.operation
        fixed = (value for path, (_, value) in self.tool.bound.items() if slot and path == slot.path)
        return self.tool, next(fixed, self.values.get(slot.path) if slot else None)

    @property
    def effect(self) -> Effect:
        return self.tool.effect_of(self.action[1])


def spans_of(calls: Iterable[PartialCall]) -> list[Span]:
    """Return the words that give or name the calls' values."""
    return [pick.candidate.span for call in calls for pick in call.picks if pick.candidate and pick.candidate.span]


@dataclass(frozen=True)
class Answer:
    """A whole answer that the search found."""

    calls: tuple[PartialCall, ...]
    log_tools: float
    log_values: float
    """Log probabilities of the choices of calls, and of their values, on the best route to it."""
    probability: float
    """Summed over every route."""
    score: float
    """What the search ranks by."""
    is_cut: bool = False
    """Whether code took calls from it, so that it may be only a part of what was asked."""


@dataclass(frozen=True)
class Question:
    """What every question knows."""

    conversation: Conversation
    tools: tuple[Tool, ...]
    """The shortlist."""
    calls: tuple[PartialCall, ...]
    """The answer so far."""

    @property
    def size(self) -> int:
        """The number of options, the declining one included."""
        raise NotImplementedError


@dataclass(frozen=True)
class ToolQuestion(Question):
    """Which tool does the request ask for, beyond `calls`? The options are `tools`, then "no function fits"."""

    @property
    def size(self) -> int:
        return len(self.tools) + 1


@dataclass(frozen=True)
class ValueQuestion(Question):
    """Which value does the last call take at `path`? The options are `candidates`, then "not stated"."""

    param: Param
    path: Path
    candidates: tuple[Candidate, ...]
    siblings: "Callable[[], Iterable[ValueQuestion]]" = field(default=tuple, repr=False, compare=False)
    """Gives the questions that are sure to follow, for a judge that would rather be asked them at once."""

    @property
    def size(self) -> int:
        return len(self.candidates) + 1


@dataclass(frozen=True)
class ItemQuestion(Question):
    """Does a list of objects in the last call have an object at `path`? The options are yes, then "not stated"."""

    param: Param
    path: Path

    @property
    def size(self) -> int:
        return 2
