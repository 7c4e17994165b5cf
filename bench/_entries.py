"""Scored entries in one shape, whether they come from a BFCL run or from a user's labelled rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from elm._decision import Call, Decision, Usage

Cause = Literal[
    "false refusal",
    "false call",
    "needless question",
    "wrong question",
    "unsure",
    "wrong function",
    "call count",
    "missing argument",
    "extra argument",
    "wrong value",
    "wrong type",
    "crash",
]
CAUSES: tuple[Cause, ...] = get_args(Cause)
Wants = Literal["calls", "any call", "no call", "question", "turns"]
Same = Callable[[Any, Any], bool]
"""Whether a given value counts as an expected one."""


@dataclass(frozen=True)
class OneOf:
    """The values accepted in one place. Objects among them, and in their lists, may hold a `OneOf` for each key."""

    options: tuple[Any, ...]
    optional: bool = False

    def plain(self) -> list[Any]:
        """Return the options as JSON data, with the first choice for each inner key."""
        return [_first(option) for option in self.options]


def _first(pattern: Any) -> Any:
    if isinstance(pattern, OneOf):
        return _first(pattern.options[0]) if pattern.options else None
    if isinstance(pattern, dict):
        return {key: _first(part) for key, part in pattern.items()}
    return [_first(part) for part in pattern] if isinstance(pattern, list) else pattern


def may_omit(pattern: Any) -> bool:
    return isinstance(pattern, OneOf) and pattern.optional


def fits(value: Any, pattern: Any, same: Same) -> bool:
    """Return whether a value is one that a pattern accepts."""
    if isinstance(pattern, OneOf):
        return any(fits(value, option, same) for option in pattern.options)
    if isinstance(pattern, dict):
        return (
            isinstance(value, dict)
            and set(value) <= set(pattern)
            and all(fits(value[key], part, same) if key in value else may_omit(part) for key, part in pattern.items())
        )
    if isinstance(pattern, list):
        return (
            isinstance(value, list)
            and len(value) == len(pattern)
            and all(fits(item, part, same) for item, part in zip(value, pattern, strict=True))
        )
    return same(value, pattern)


@dataclass(frozen=True)
class Expected:
    """A call that should be made."""

    name: str
    arguments: Mapping[str, OneOf]


@dataclass(frozen=True)
class Ask:
    """A `missing` outcome: the tool that is meant, and the parameters to ask the user for."""

    tool: str
    missing: tuple[str, ...]


@dataclass(frozen=True)
class Fault:
    """One difference between the calls expected and the calls made."""

    cause: Cause
    tool: str = ""
    parameter: str = ""
    """Empty where the fault is in a whole call."""
    type: str = ""
    expected: OneOf | None = None
    got: Any = None
    minor: bool = False
    """Whether the call would still do what was asked."""
    pair: tuple[int, int] = (0, 0)
    """For a parameter: the positions of the expected call and of the call made."""

    @property
    def key(self) -> str:
        return f"{self.pair[0]}.{self.parameter}" if self.parameter else self.cause


@dataclass(frozen=True)
class Failure:
    """Why an entry is wrong. In a multi-turn entry, all of it is about the first failing turn."""

    cause: Cause
    """The main one."""
    faults: tuple[Fault, ...]
    detail: str = ""
    """The checker's own name for the error, or a crash's message."""
    expected: tuple[Expected, ...] = ()
    got: tuple[Call, ...] = ()
    turn: int | None = None
    """Counted from 1."""
    stages: Mapping[str, str] = field(default_factory=dict)
    """By `Fault.key`; known for ELM's own runs only."""
    expected_question: Ask | None = None
    decision: Decision | None = None
    """ELM's, where a single one is at fault. Unless its outcome is `call`, `got` holds calls that were not made."""
    right_rank: int | None = None
    """Where the expected calls stand among that decision's `weighed` answers, counted from 1."""

    @property
    def minor(self) -> bool:
        return all(fault.minor for fault in self.faults)


@dataclass(frozen=True)
class Entry:
    """One request and how it went."""

    id: str
    category: str
    split: str
    """`dev` or `sealed`; empty for a user's rows."""
    wants: Wants
    failure: Failure | None
    messages: Sequence[Any] = ()
    decisions: tuple[Decision, ...] = ()
    """ELM's trace: one decision, or every step of a multi-turn entry."""
    seconds: tuple[float, ...] = ()
    usage: Usage = Usage()
    needs: tuple[str, ...] = ()
    """The tools that a single right answer calls, or asks about."""
    right_if_sure: bool = False
    """Whether an `unsure` decision's guess was right."""
    does_harm: bool = False
    """Whether a wrong one among the calls, or in the guess, does more than read. Known for a user's rows only."""

    @property
    def right(self) -> bool:
        return self.failure is None

    @property
    def outcome(self) -> str:
        """One of ELM's four, or `crash`; another model has only `call` and `none`. Empty for a multi-turn entry."""
        if self.wants == "turns":
            return ""
        if self.decisions:
            return self.decisions[0].outcome
        if self.failure:
            return {"crash": "crash", "false refusal": "none"}.get(self.failure.cause, "call")
        return "none" if self.wants == "no call" else "call"

    @property
    def is_exact(self) -> bool:
        """Whether one decision can be held against one exact answer."""
        return self.wants in ("calls", "no call", "question")

    @property
    def harmful(self) -> bool:
        return self.does_harm and self.outcome == "call"


@dataclass(frozen=True)
class Scored:
    """A whole run."""

    model: str
    entries: tuple[Entry, ...]
    partial: Mapping[str, str] = field(default_factory=dict)
    """For each category that was not run whole, what was."""
    warnings: tuple[str, ...] = ()
    versions: Mapping[str, str] = field(default_factory=dict)
    heading: str = "category"
    """What `Entry.category` is called in tables."""
    threshold: float | None = None
    """What ELM ran with; None for another model."""
    overall: dict[str, Any] | None = None
    """The leaderboard's score, for a benchmark run."""
    knows_harm: bool = False
    unusable: tuple[str, ...] = ()
    """Why each of a user's rows that is not among the entries could not be used."""
