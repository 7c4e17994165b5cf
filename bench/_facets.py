"""What a page's entries can be filtered by. A count in a table links to the filter that selects its entries."""

from collections.abc import Iterable

from elm.bench._entries import Entry
from elm.bench._summary import fault_kinds, handed_over, is_borne_out, is_minor, max_threshold

TITLES = {
    "id": "entry",
    "result": "result",
    "change": "change",
    "category": "category",
    "tool": "tool",
    "cause": "cause",
    "stage": "stage",
    "outcome": "outcome",
    "harm": "harm",
    "severity": "severity",
    "split": "split",
    "wanted": "wanted",
    "turn": "failing turn",
    "fault": "has the fault",
    "only": "has no fault but",
    "path": "answered by",
    "needs": "needs",
    "called": "calls",
    "calls": "calls or guess",
    "threshold": "makes calls at threshold",
}
MENUS = ("change", "category", "tool", "cause", "stage", "outcome", "harm", "severity", "split")


def fault_name(stage: str, kind: str) -> str:
    return f"{stage}: {kind}"


def facets(entry: Entry, *, knows_harm: bool) -> dict[str, list[str]]:
    failure, highest = entry.failure, max_threshold(entry)
    called = _called(entry)
    needs = [call.name for call in failure.expected] if failure and entry.wants == "turns" else entry.needs
    found: dict[str, Iterable[object]] = {
        "id": [entry.id],
        "result": ["any", "right" if entry.right else "wrong"],
        "category": [entry.category],
        "split": [entry.split],
        "wanted": [entry.wants],
        "outcome": [entry.outcome],
        "path": ["generator" if handed_over(entry) else "selector"],
        "tool": [*needs, *called],
        "needs": needs,
        "called": called,
        "threshold": [] if highest is None else [highest],
    }
    if entry.is_exact and (entry.outcome == "call" or highest is not None):
        found["calls"] = ["any", "right" if is_borne_out(entry) else "wrong", "harmful" * entry.does_harm]
    if failure:
        kinds = sorted(fault_kinds(failure))
        stages, faults = {stage for stage, _ in kinds}, [fault_name(*kind) for kind in kinds]
        found |= {
            "cause": [failure.cause],
            "severity": ["minor" if is_minor(failure) else "major"],
            "harm": [("harmful" if entry.harmful else "safe miss") * knows_harm],
            "turn": [failure.turn or ""],
            "stage": sorted(stages),
            "fault": faults,
            "only": [name for names in (stages, faults) if len(names) == 1 for name in names],
        }
    texts = {key: list(dict.fromkeys(filter(None, map(str, values)))) for key, values in found.items()}
    return {key: values for key, values in texts.items() if values}


def _called(entry: Entry) -> list[str]:
    """Return the tools that were called, guessed or asked about."""
    if entry.failure:
        return [call.name for call in entry.failure.got]
    calls = [call.name for decision in entry.decisions[:1] for call in (*decision.calls, *decision.guess)]
    return list(entry.needs) or calls
