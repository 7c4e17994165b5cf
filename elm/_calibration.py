"""Finds the confidence above which each tool's calls have been shown to be right often enough."""

import hashlib
import json
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from elm._conversation.messages import parse_conversation
from elm._errors import ElmError, JudgeError, RequestError
from elm._judges.base import Judge
from elm._judges.embedded.judge import EmbeddedJudge
from elm._policy import Policy
from elm._rows import is_right, once_per_app, read_rows, request_options
from elm._selector import Selector

UNLIKELY = 0.05
"""A tool is shown to fall short when one that did not would get so many wrong this rarely."""

Row = Mapping[str, Any]


@dataclass(frozen=True)
class Trial:
    """What ELM would do with one row if no threshold held it back."""

    wanted: frozenset[str]
    called: frozenset[str]
    confidence: float
    is_right: bool
    destroys: bool = False


@dataclass(frozen=True)
class Bound:
    """The claim that, with this certainty, at least this share of calls is right."""

    precision: float
    certainty: float

    @property
    def fewest(self) -> int:
        """The calls that it takes, if none is wrong."""
        return math.ceil(math.log(1 - self.certainty) / math.log(self.precision))

    def holds(self, calls: int, wrong: int) -> bool:
        """Clopper and Pearson's exact one-sided test: would a worse judge rarely get so few wrong?"""
        return calls - wrong >= calls * self.precision and self._chance(calls, wrong) <= 1 - self.certainty

    def is_refuted(self, calls: int, wrong: int) -> bool:
        return 1 - self._chance(calls, wrong - 1) <= UNLIKELY

    def _chance(self, calls: int, wrong: int) -> float:
        """Return the chance of at most so many wrong, for a judge of exactly this precision."""
        chance, term = 0.0, calls * math.log(self.precision)
        for k in range(wrong + 1):
            chance += math.exp(term)
            term += math.log((calls - k) / (k + 1) * (1 - self.precision) / self.precision)
        return chance

    def threshold(self, trials: Iterable[Trial]) -> float | None:
        """Return the lowest confidence from which the claim holds."""
        ordered = sorted(trials, key=lambda trial: (-trial.confidence, trial.is_right))
        found, wrong = None, 0
        for calls, trial in enumerate(ordered, 1):
            wrong += not trial.is_right
            is_tied = calls < len(ordered) and ordered[calls].confidence == trial.confidence
            # Ending on a right call keeps out a tail of wrong ones, which those above could otherwise carry.
            if trial.is_right and not is_tied and self.holds(calls, wrong):
                found = trial.confidence
        return found


def request_digest(row: Row) -> str:
    """Return what a model folder keeps of a row that it was trained on. The steps of one request share it."""
    said = [turn.text for turn in parse_conversation(row["messages"]).turns if turn.role == "user"]
    return hashlib.sha256(json.dumps(said).encode()).hexdigest()[:12]


def trained_on(judge: Judge) -> frozenset[str]:
    if not isinstance(judge, EmbeddedJudge):
        return frozenset()
    return frozenset(json.loads((judge.folder / "model.json").read_bytes()).get("trained_on", ()))


def unseen_rows(path: Path, judge: Judge) -> tuple[list[tuple[int, Row]], int, int]:
    """Return the rows that are evidence, with their lines; how many were trained on; and how many are repeats."""
    kept: list[tuple[int, Row]] = []
    trained, seen, total, excluded = trained_on(judge), set(), 0, 0
    for number, row in read_rows(path):
        if isinstance(row, RequestError):
            raise row
        total += 1
        try:
            if not (isinstance(row.get("calls"), list) or row.get("missing")):
                raise RequestError("the row has no label: give `calls` (empty for a refusal), or `tool` and `missing`")
            said = tuple(
                turn.text for turn in parse_conversation(row.get("messages", 0)).turns if turn.role != "system"
            )
        except ElmError as error:
            raise RequestError(f"{path}, line {number}: {error}") from error
        if request_digest(row) in trained:
            excluded += 1
        elif said not in seen:
            seen.add(said)
            kept.append((number, row))
    return kept, excluded, total - excluded - len(kept)


def _trier(judge: Judge, policy: Policy) -> Callable[[Row], Trial]:
    """Return a function that decides a row under the policy's settings, but not its thresholds."""

    @once_per_app
    def selector(definitions: Any) -> Selector:
        tools = Selector(definitions, judge=judge).tools
        lifted = {tool.name: {**policy.tools.get(tool.name, {}), "threshold": 0} for tool in tools}
        return Selector(tools, judge=judge, policy=asdict(replace(policy, tools=lifted, calibrated={})))

    def tried(row: Row) -> Trial:
        own = selector(row.get("tools"))
        decision = own.decide(row["messages"], **request_options(row))
        called = frozenset(call.name for call in decision.calls if decision.is_complete)
        try:
            wanted = frozenset(call["name"] for call in row.get("calls") or ())
            right = is_right({**row, "tools": own.tools}, decision)
        except (LookupError, TypeError, AttributeError) as error:
            raise RequestError("calls: expected a `name` and `arguments` for each") from error
        destroys = any(tool.destructive for tool in own.tools if tool.name in called)
        return Trial(wanted, called, math.floor(decision.confidence * 1e4) / 1e4, right, destroys)

    return tried


def tried_rows(path: Path, rows: Iterable[tuple[int, Row]], judge: Judge, policy: Policy) -> list[Trial]:
    tried, trials = _trier(judge, policy), []
    for number, row in rows:
        try:
            trials.append(tried(row))
        except JudgeError:
            raise
        except ElmError as error:
            raise RequestError(f"{path}, line {number}: {error}") from error
    return trials


def calibrated(policy: Policy, trials: Sequence[Trial], bound: Bound, judge: Judge) -> Policy:
    """Return the policy with new thresholds: one for the whole app or, if that answers more, one for each busy tool.

    A tool's place in the pool never depends on how many of its calls were right. Dropping the tools that erred would
    leave a clean pool by chance alone.
    """
    names = sorted({name for trial in trials for name in trial.wanted | trial.called})
    calls = {name: [trial for trial in trials if name in trial.called] for name in names}
    harmless = {name for name in names if not all(trial.destroys for trial in calls[name])}
    harmless -= {name for name, settings in policy.tools.items() if settings.get("off")}
    rare = {name for name in harmless if len(calls[name]) < bound.fewest}
    dropped = ("threshold", "evidence")
    given = {name: {k: v for k, v in own.items() if k not in dropped} for name, own in policy.tools.items()}
    facts = {"judge": judge.identity, **asdict(bound), "rows": len(trials)}

    def pooling(pool: set[str]) -> Policy:
        shared = bound.threshold(trial for trial in trials if trial.called & pool)
        found = {
            name: _shared(own, shared, bound) if name in pool else _settings(own, bound.threshold(own), "own")
            for name, own in calls.items()
        }
        return replace(
            policy, tools=given | {name: given.get(name, {}) | found[name] for name in names}, calibrated=facts
        )

    return max(map(pooling, (rare, harmless)), key=lambda new: sum(is_answered(t, new) and t.is_right for t in trials))


def _shared(calls: Sequence[Trial], threshold: float | None, bound: Bound) -> dict[str, Any]:
    """The pool does not vouch for a tool that added nothing right to it, or that hides behind the others."""
    above = [trial.is_right for trial in calls if threshold is not None and trial.confidence >= threshold]
    is_vouched = any(above) and not bound.is_refuted(len(above), above.count(False))
    return _settings(calls, threshold if is_vouched else None, "shared")


def _settings(calls: Sequence[Trial], threshold: float | None, kind: str) -> dict[str, Any]:
    above = [trial.is_right for trial in calls if trial.confidence >= (threshold or 0)]
    evidence = {"calls": len(above), "right": sum(above)}
    return (
        {"evidence": evidence}
        if threshold is None
        else {"threshold": threshold, "evidence": evidence | {"bound": kind}}
    )


def nearest_claims(policy: Policy, trials: Sequence[Trial], bound: Bound, judge: Judge) -> list[Bound]:
    """Return the best precision that the rows show with this certainty, and the best certainty for this precision."""

    def is_shown(claim: Bound) -> bool:
        found = calibrated(policy, trials, claim, judge)
        return any(is_answered(trial, found) for trial in trials)

    lower = [percent / 100 for percent in range(99, 49, -1)]
    ladders = (
        (replace(bound, precision=level) for level in lower if level < bound.precision),
        (replace(bound, certainty=level) for level in lower if level < bound.certainty),
    )
    return [claim for ladder in ladders if (claim := next(filter(is_shown, ladder), None))]


def is_answered(trial: Trial, policy: Policy) -> bool:
    return bool(trial.called) and all(trial.confidence >= (policy.threshold(name) or 0) for name in trial.called)
