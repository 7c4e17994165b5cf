"""A candidate, and what a proposer is given to make one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from elm._conversation.model import FROM_APP, Conversation, Span
from elm._decision import Source
from elm._records.model import Record
from elm._tools.model import Param, Tool
from elm._values import convert
from elm._values.breaches import breach, other_currency
from elm._values.changes import change_for_level
from elm._values.dates.convert import unread_temporal
from elm._values.pieces import is_miscut


@dataclass(frozen=True, eq=False)
class Candidate:
    """A value that a judge may choose."""

    value: Any
    conversion: str
    """What code did to the span, or `option`, `listed` or `default` for a value that the schema gave."""
    span: Span | None = None
    """The words that give the value or, for a value from the schema, that suggest it."""
    home: Span | None = None
    """Where the value stands, if `span` only names what it belongs to."""
    rule: str = ""
    """The proposer that found it."""
    problem: str = ""
    """Why the parameter cannot take it. Choosing it makes the decision `missing`."""
    record: Record | None = field(default=None, repr=False)
    """The known thing that it is a field of."""

    @property
    def is_whole_list(self) -> bool:
        """Whether it was offered for a list's first item, but holds all of them."""
        return self.conversion == "list"

    @property
    def from_schema(self) -> bool:
        return self.conversion in ("option", "listed", "default")

    @property
    def place(self) -> Span | None:
        """Where the value itself stands."""
        return self.home or self.span

    def source(self, conversation: Conversation) -> Source:
        if self.place is None:
            return Source("schema")
        turn, text = conversation.turns[self.place.turn], conversation.text(self.place)
        origin: Literal["schema", "message"] = "schema" if self.from_schema else "message"
        if turn.message == FROM_APP:
            return Source("schema" if self.from_schema else "app", text=text)
        return Source(origin, turn.message, None if turn.role == "call" else (self.place.start, self.place.end), text)


@dataclass(frozen=True)
class Pointers:
    """Where a judge that can point finds a parameter. They stand in for trying every mention and phrase."""

    spans: Sequence[Span]
    """The likeliest first."""
    offered: Sequence[tuple[Any, Span | None]]
    """The schema's own values that are worth weighing, each with a word that suggests it."""


@dataclass(frozen=True)
class Need:
    """One parameter that wants a value."""

    conversation: Conversation
    tool: Tool
    param: Param
    pointers: Pointers | None = None

    def read(self, span: Span, rule: str, *, is_stated: bool = False) -> Iterator[Candidate]:
        """Yield the value that a span gives, if any. One that the user has stated is yielded even if it cannot fit."""
        conversation, param = self.conversation, self.param
        is_stated = is_stated and conversation.turns[span.turn].role == "user"
        if is_miscut(conversation, self.tool, param, span):
            return
        found, problem = convert(param, conversation, span), ""
        if (
            found is None
            and is_stated
            and (broken := breach(conversation, param, span) or unread_temporal(param, conversation, span))
        ):
            found, problem = broken
        if found and found.value != "":
            problem = problem or other_currency(conversation, self.tool, param, span)
            problem = problem or (change_for_level(conversation, self.tool, param, span) if is_stated else "")
            yield Candidate(found.value, found.conversion, span, rule=rule, problem=problem)
