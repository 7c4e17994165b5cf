"""Turns and spans, with the clock and locale under which they are read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Any, Literal

Role = Literal["system", "user", "assistant", "call", "tool"]


@dataclass(frozen=True)
class Span:
    """A stretch of one turn's text."""

    turn: int
    """Position in `Conversation.turns`."""
    start: int
    end: int

    def overlaps(self, other: "Span") -> bool:
        return self.turn == other.turn and self.start < other.end and other.start < self.end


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


@dataclass(frozen=True, eq=False)
class Conversation:
    """Everything that one decision may read, apart from the tools."""

    turns: tuple[Turn, ...]
    now: datetime
    """The user's clock, aware, in the user's zone."""
    locale: str = "en_US"
    """As Babel spells it."""
    memo: dict[Any, Any] = field(default_factory=dict, repr=False)
    """Work that several steps of one decision share."""

    @cached_property
    def latest(self) -> int:
        """Position of the latest user turn, or -1."""
        return max((i for i, turn in enumerate(self.turns) if turn.role == "user"), default=-1)

    def text(self, span: Span) -> str:
        return self.turns[span.turn].text[span.start : span.end]

    def but(self, turns: Sequence[Turn]) -> "Conversation":
        """Return other turns under the same clock, as part of the same decision."""
        return replace(self, turns=tuple(turns), memo={"usage": self.memo.setdefault("usage", [])})
