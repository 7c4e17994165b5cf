"""Turns and spans, with the clock and locale under which they are read."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property, wraps
from typing import Any, Concatenate, Literal, ParamSpec, TypeVar

from elm._decision import Usage
from elm._english.words import stems
from elm._stopping import checkpoint

P = ParamSpec("P")
T = TypeVar("T")
Role = Literal["system", "user", "assistant", "call", "tool"]
FROM_APP = -1
"""The message number of the turn that holds the app's own `entities`."""


@dataclass(frozen=True)
class Span:
    """A stretch of one turn's text."""

    turn: int
    """Position in `Conversation.turns`."""
    start: int
    end: int

    def overlaps(self, other: "Span") -> bool:
        return self.turn == other.turn and self.start < other.end and other.start < self.end

    def holds(self, other: "Span") -> bool:
        return self.turn == other.turn and self.start <= other.start and other.end <= self.end


@dataclass(frozen=True)
class Turn:
    """A message's text, or one call that an assistant message made."""

    role: Role
    text: str
    """For a call, its name followed by its arguments as JSON."""
    message: int
    """Position in the messages that the caller gave."""
    name: str = ""
    """The tool that a call or a result belongs to."""
    arguments: Mapping[str, Any] = field(default_factory=dict)
    call_id: str = ""
    is_error: bool = False
    """Whether a result came marked as a failure."""


@dataclass(frozen=True, eq=False)
class Conversation:
    """Everything that one decision may read, apart from the tools."""

    turns: tuple[Turn, ...]
    now: datetime
    """The user's clock, aware, in the user's zone."""
    locale: str = "en_US"
    """As Babel spells it."""
    usage: list[Usage] = field(default_factory=list, repr=False)
    """The tokens that the decision has cost so far."""
    memo: dict[Any, Any] = field(default_factory=dict, repr=False, init=False)
    """A judge's own place for what belongs to one decision."""

    @cached_property
    def latest(self) -> int:
        """Position of the latest user turn, or -1."""
        return max((i for i, turn in enumerate(self.turns) if turn.role == "user"), default=-1)

    @property
    def request(self) -> Turn:
        return self.turns[self.latest]

    @cached_property
    def request_stems(self) -> frozenset[str]:
        return stems(self.request.text)

    def text(self, span: Span) -> str:
        return self.turns[span.turn].text[span.start : span.end]

    def but(self, turns: Sequence[Turn]) -> "Conversation":
        """Return other turns under the same clock, as part of the same decision."""
        return replace(self, turns=tuple(turns))


def per_conversation(work: Callable[Concatenate[Conversation, P], T]) -> Callable[Concatenate[Conversation, P], T]:
    """Remember a function's results for as long as the conversation lives. Its arguments must be positional."""

    @wraps(work)
    def remembered(conversation: Conversation, /, *args: P.args, **kwargs: P.kwargs) -> T:
        key = (work, args)
        if key not in conversation.memo:
            checkpoint()
            conversation.memo[key] = work(conversation, *args, **kwargs)
        result: T = conversation.memo[key]
        return result

    return remembered
