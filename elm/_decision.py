"""What ELM answers, with the evidence for it."""

import json
import uuid
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

Outcome = Literal["call", "missing", "none", "unsure"]


@dataclass(frozen=True)
class Source:
    """Where a value came from."""

    origin: Literal["message", "schema", "app", "generator"]
    message: int | None = None
    """Position in the messages given."""
    span: tuple[int, int] | None = None
    """Character offsets in that message's text; absent where the value comes from an earlier call's arguments."""
    text: str = ""


@dataclass(frozen=True)
class Option:
    """A value that the judge weighed."""

    value: Any
    probability: float
    source: Source | None = None
    """None for "not stated"."""
    conversion: str = ""
    """What code did to the source text, such as `verbatim`, `date` or `unit`."""


@dataclass(frozen=True)
class Choice:
    """How one leaf of the arguments was settled."""

    path: tuple[str | int, ...]
    chosen: Option
    runners_up: tuple[Option, ...] = ()


@dataclass(frozen=True)
class Call:
    """A call that is valid against its tool's schema."""

    name: str
    arguments: dict[str, Any]
    choices: tuple[Choice, ...] = field(default=(), compare=False, repr=False)
    """One for each value, and one for each parameter that was left out as not stated."""


@dataclass(frozen=True)
class Weighed:
    """A whole answer to the request, as the search found it."""

    calls: tuple[Call, ...]
    """Without `choices`, and not checked against their schemas."""
    probability: float


@dataclass(frozen=True)
class Waiting:
    """A part of the request that cannot be carried out yet."""

    tool: str
    missing: tuple[str, ...]
    """The parameters that it lacks; none if it only has to wait for the calls before it."""
    is_stuck: bool = field(default=False, compare=False)
    """Whether it lacks a value that no result of this decision's calls is expected to give."""


@dataclass(frozen=True)
class Usage:
    """Measured tokens."""

    input_tokens: int = 0
    output_tokens: int = 0


@dataclass(frozen=True)
class Decision:
    """The answer to one request."""

    outcome: Outcome
    confidence: float
    """The probability that all of this is right."""
    calls: tuple[Call, ...] = ()
    """What to call; empty unless the outcome is `call`."""
    tool: str | None = None
    """For `missing`: the tool that was meant."""
    missing: tuple[str, ...] = ()
    """For `missing`: the parameters that need a value from the user."""
    arguments: dict[str, Any] = field(default_factory=dict)
    """For `missing`: the arguments found so far."""
    choices: tuple[Choice, ...] = field(default=(), repr=False)
    """For `missing`: the evidence for those arguments."""
    guess: tuple[Call, ...] = ()
    """For `unsure`: the best calls, which scored under the threshold."""
    tools: Mapping[str, float] = field(default_factory=dict, repr=False)
    """The shortlisted tools, each with the judge's probability that it applies."""
    usage: Usage = field(default=Usage(), compare=False, repr=False)
    """What the judge, and any generator, read and wrote."""
    handed_over: bool = False
    """Whether a generator was asked. `confidence` is then still the selector's, in the guess that it gave up."""

    reasons: Mapping[str, str] = field(default_factory=dict)
    """For `missing`: what is wrong at each dotted path, such as `{"body.title": "not given"}`."""
    waiting: tuple[Waiting, ...] = ()
    """What else the request asks for, beyond this decision."""
    weighed: tuple[Weighed, ...] = field(default=(), compare=False, repr=False)
    """The best whole answers that make a call, in the order in which they were ranked."""
    max_threshold: float | None = field(default=None, compare=False, repr=False)
    """For the selector's own calls or guess: the highest `threshold` at which it makes them."""

    @property
    def is_complete(self) -> bool:
        """Whether there are calls to make, and no other part of the request is stuck for want of a value."""
        return self.outcome == "call" and not any(part.is_stuck for part in self.waiting)

    def to_dict(self) -> dict[str, Any]:
        """Return everything as JSON-ready data."""
        return asdict(self)

    def to_tool_calls(self) -> list[dict[str, Any]]:
        """Return the calls as an OpenAI assistant message's `tool_calls`, with fresh ids."""
        return [
            {
                "id": f"call_{uuid.uuid4().hex[:24]}",
                "type": "function",
                "function": {"name": call.name, "arguments": json.dumps(call.arguments, ensure_ascii=False)},
            }
            for call in self.calls
        ]
