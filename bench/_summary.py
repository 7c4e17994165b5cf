"""Every figure of a report, as JSON-ready data. The terminal and the page only lay it out."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from elm import DEFAULT_THRESHOLD
from elm.bench._entries import CAUSES, Entry, Failure, Scored
from elm.bench._files import Row
from elm.bench._statistics import percentile, ratio, wilson

FORMAT = 1
BINS = 10
WANTS = ("calls", "any call", "question", "no call")


@dataclass(frozen=True)
class Prices:
    """For a million tokens, in the user's own currency."""

    input: float
    output: float


def summarise(run: Scored, prices: Prices | None = None) -> Row:
    entries = run.entries
    splits = {"all": entries} | {
        name: part for name, part in sorted(grouped(entries, lambda e: e.split).items()) if name
    }

    def figures(part: Sequence[Entry]) -> Row:
        return _figures(part, prices) | {"calls": _calls(part, run.knows_harm)}

    return {
        "format": FORMAT,
        "model": run.model,
        "heading": run.heading,
        "partial": dict(run.partial),
        "warnings": list(run.warnings),
        "unusable": list(run.unusable),
        "run_threshold": run.threshold,
        "categories": {name: figures(part) for name, part in grouped(entries, lambda e: e.category).items()},
        "total": figures(entries),
        "overall": run.overall,
        "outcomes": _outcomes(entries),
        "refusal": _refusal(entries),
        "stages": _stages(entries, by_type=False),
        "stages_by_type": _stages(entries, by_type=True),
        "first_failing_turn": _turns(entries),
        "threshold": DEFAULT_THRESHOLD,
        "at_threshold": {name: _at(part, DEFAULT_THRESHOLD) for name, part in splits.items() if _calibrated(part)},
        "reliability": _reliability(entries),
        "coverage_curve": [point for step in range(100) if (point := _at(entries, step / 100))["calls"]],
        "cascade": _cascade(entries, prices),
    }


def grouped(entries: Iterable[Entry], key: Callable[[Entry], Any]) -> dict[Any, list[Entry]]:
    groups = defaultdict(list)
    for entry in entries:
        groups[key(entry)].append(entry)
    return dict(groups)


def _score(entries: Sequence[Entry]) -> Row:
    correct, total = sum(entry.right for entry in entries), len(entries)
    interval = wilson(correct, total) if total else None
    return {"correct": correct, "total": total, "accuracy": ratio(correct, total), "interval": interval}


def _figures(entries: Sequence[Entry], prices: Prices | None) -> Row:
    failures = [entry.failure for entry in entries if entry.failure]
    causes = Counter(failure.cause for failure in failures)
    minor = sum(is_minor(failure) for failure in failures)
    milliseconds = [round(1000 * seconds, 1) for entry in entries for seconds in entry.seconds]
    read = sum(entry.usage.input_tokens for entry in entries)
    written = sum(entry.usage.output_tokens for entry in entries)
    return _score(entries) | {
        **{split: _score([entry for entry in entries if entry.split == split]) for split in ("dev", "sealed")},
        "causes": {cause: causes[cause] for cause in CAUSES},
        "major": len(failures) - minor,
        "minor": minor,
        "lenient_accuracy": ratio(len(entries) - len(failures) + minor, len(entries)),
        "latency_ms": {"median": percentile(milliseconds, 0.5), "p95": percentile(milliseconds, 0.95)},
        "tokens": {"input": read, "output": written},
        "cost": round((read * prices.input + written * prices.output) / 1e6, 6) if prices else None,
    }


def is_minor(failure: Failure) -> bool:
    return failure.minor and failure.cause not in ("false refusal", "needless question", "unsure")


def _calls(entries: Sequence[Entry], knows_harm: bool) -> Row:
    """Count what the run did, by entry: one that makes several calls counts once."""
    exact = [entry for entry in entries if entry.is_exact]
    made = [entry for entry in exact if entry.outcome == "call"]
    needed, right = sum(entry.wants == "calls" for entry in exact), sum(entry.right for entry in made)
    harmful = sum(entry.harmful for entry in made)
    return {
        "needed": needed,
        "right": right,
        "recall": ratio(right, needed),
        "made": len(made),
        "precision": ratio(right, len(made)),
        "wrong": len(made) - right,
        "harmful": harmful if knows_harm else None,
        "safe_misses": sum(not entry.right for entry in exact) - harmful if knows_harm else None,
    }


def _outcomes(entries: Sequence[Entry]) -> Row:
    """Count each outcome, by what was wanted."""
    wanted = grouped(entries, lambda entry: entry.wants)
    return {wants: dict(Counter(entry.outcome for entry in wanted[wants])) for wants in WANTS if wants in wanted}


def _refusal(entries: Sequence[Entry]) -> Row:
    """Right refusals, beside what they cost where a call was wanted."""

    def share(wants: str, counts: Callable[[Entry], bool]) -> Row:
        among = [entry for entry in entries if entry.wants == wants]
        count = sum(map(counts, among))
        return {"count": count, "total": len(among), "share": ratio(count, len(among))}

    def refused(entry: Entry) -> bool:
        return entry.outcome == "none"

    return {
        "right_refusals": share("no call", refused),
        "false_refusals": share("calls", refused),
        "false_refusals_of_any_call": share("any call", refused),
    }


def fault_kinds(failure: Failure) -> set[tuple[str, str]]:
    """Return the stage and the parameter type of each fault, where stages are known."""
    return {(failure.stages.get(fault.key, "unknown"), fault.type) for fault in failure.faults if failure.stages}


def _stages(entries: Sequence[Entry], *, by_type: bool) -> list[Row]:
    """Rank by `wins`: the entries that have no fault anywhere else."""
    involved: Counter[tuple[str, str]] = Counter()
    wins: Counter[tuple[str, str]] = Counter()
    for failure in (entry.failure for entry in entries if entry.failure):
        kinds = {(stage, kind * by_type) for stage, kind in fault_kinds(failure)}
        involved.update(kinds)
        wins.update(kinds if len(kinds) == 1 else ())
    ranked = sorted(involved, key=lambda kind: (-wins[kind], -involved[kind], kind))
    return [
        {"stage": kind[0], **({"type": kind[1]} if by_type else {}), "wins": wins[kind], "entries": involved[kind]}
        for kind in ranked
    ]


def _turns(entries: Sequence[Entry]) -> list[Row]:
    found = Counter((e.category, e.failure.turn, e.failure.cause) for e in entries if e.failure and e.failure.turn)
    order = list(dict.fromkeys(category for category, _, _ in found))
    places = sorted({key[:2] for key in found}, key=lambda place: (order.index(place[0]), place[1]))
    return [
        {"category": category, "turn": turn, "causes": {cause: found[category, turn, cause] for cause in CAUSES}}
        for category, turn in places
    ]


def _calibrated(entries: Sequence[Entry]) -> list[Entry]:
    return [entry for entry in entries if entry.decisions and entry.is_exact]


def _own(entries: Sequence[Entry]) -> list[Entry]:
    """Leave out what was handed over: its confidence is about ELM's guess, not about the generator's answer."""
    return [entry for entry in entries if not entry.decisions[0].handed_over]


def max_threshold(entry: Entry) -> float | None:
    """Return the highest threshold at which ELM makes an entry's calls, or its guess, if it has either."""
    if not _own(_calibrated([entry])):
        return None
    decision = entry.decisions[0]
    if decision.outcome == "none" or decision.tool:  # An `unsure` that names a tool is a doubtful question.
        return None
    # A stored run that has no such figure held every call's confidence against the threshold itself.
    return decision.confidence if decision.max_threshold is None else decision.max_threshold


def is_borne_out(entry: Entry) -> bool:
    """Whether the answer that the confidence is about was right. Holding a wrong guess back does not make it so."""
    return entry.right_if_sure if entry.outcome == "unsure" else entry.right


def _at(entries: Sequence[Entry], threshold: float) -> Row:
    """Precision and coverage of the `call` outcomes that a threshold would let through."""
    calls = [entry for entry in entries if (highest := max_threshold(entry)) is not None and highest >= threshold]
    right = sum(map(is_borne_out, calls))
    needed = sum(entry.wants == "calls" for entry in entries)
    covered = sum(entry.wants == "calls" for entry in calls)
    return {
        "threshold": threshold,
        "calls": len(calls),
        "right": right,
        "precision": ratio(right, len(calls)),
        "needed": needed,
        "covered": covered,
        "coverage": ratio(covered, needed),
    }


def _reliability(entries: Sequence[Entry]) -> list[Row]:
    bins = grouped(_own(_calibrated(entries)), lambda entry: min(int(entry.decisions[0].confidence * BINS), BINS - 1))
    return [
        {
            "confidence": ratio(sum(entry.decisions[0].confidence for entry in part), len(part)),
            "accuracy": ratio(sum(map(is_borne_out, part)), len(part)),
            "entries": len(part),
        }
        for _, part in sorted(bins.items())
    ]


def handed_over(entry: Entry) -> bool:
    """Return whether a generator had a part in an entry's answer."""
    return any(
        decision.handed_over
        or any(
            choice.chosen.source and choice.chosen.source.origin == "generator"
            for call in (*decision.calls, *decision.guess)
            for choice in call.choices
        )
        for decision in entry.decisions
    )


def _cascade(entries: Sequence[Entry], prices: Prices | None) -> Row | None:
    paths = grouped(entries, handed_over)
    if True not in paths:
        return None
    return {
        "share_handed_over": ratio(len(paths[True]), len(entries)),
        "paths": {
            name: _figures(paths.get(key, []), prices) for name, key in (("selector", False), ("generator", True))
        },
    }


def describe_failure(entry: Entry, failure: Failure) -> Row:
    """Return one failure as JSON-ready data."""
    got = [{"name": call.name, "arguments": call.arguments} for call in failure.got]
    is_made = failure.decision is None or failure.decision.outcome == "call"
    return {
        "id": entry.id,
        "category": entry.category,
        "split": entry.split,
        "cause": failure.cause,
        "severity": "minor" if is_minor(failure) else "major",
        "outcome": failure.decision.outcome if failure.decision else entry.outcome,
        "harmful": entry.harmful,
        "turn": failure.turn,
        "detail": failure.detail,
        "expected": [
            {
                "name": call.name,
                "arguments": {name: accepted.plain() for name, accepted in call.arguments.items()},
                "optional": [name for name, accepted in call.arguments.items() if accepted.optional],
            }
            for call in failure.expected
        ],
        "expected_question": asdict(failure.expected_question) if failure.expected_question else None,
        "got": got if is_made else [],
        "not_made": [] if is_made else got,
        "missing": list(failure.decision.missing) if failure.decision else [],
        "faults": [
            {
                **{name: getattr(fault, name) for name in ("cause", "tool", "parameter", "type", "got")},
                "expected": fault.expected.plain() if fault.expected else [],
                "stage": failure.stages.get(fault.key),
            }
            for fault in failure.faults
        ],
    }


def with_failures(run: Scored, summary: Row) -> Row:
    return summary | {"failures": [describe_failure(entry, entry.failure) for entry in run.entries if entry.failure]}
