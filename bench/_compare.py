"""Two runs on the entries that they share."""

from collections.abc import Sequence

from elm.bench._entries import Entry, Scored
from elm.bench._files import BenchError, Row
from elm.bench._statistics import kappa, mcnemar, ratio
from elm.bench._summary import grouped
from elm.bench._tables import Table, count, lines, overall_table, partial_note, percent


def compare(a: Scored, b: Scored) -> Row:
    """Return how B differs from A. `won` lists the entries that only B got right."""
    in_b = {entry.id: entry.right for entry in b.entries}
    shared = [entry for entry in a.entries if entry.id in in_b]
    if not shared:
        raise BenchError("The two runs have no entry in common")
    categories = grouped(shared, lambda entry: entry.category)
    return {
        "a": a.model,
        "b": b.model,
        "partial": {name: what for name, what in {**b.partial, **a.partial}.items() if name in categories},
        "warnings": _warnings(a, b, len(shared)),
        "categories": {name: _paired(part, in_b) for name, part in categories.items()},
        "total": _paired(shared, in_b),
        "overall": {"a": a.overall, "b": b.overall},
    }


def _paired(entries: Sequence[Entry], in_b: dict[str, bool]) -> Row:
    pairs = [(entry.right, in_b[entry.id]) for entry in entries]
    won = [entry.id for entry in entries if in_b[entry.id] and not entry.right]
    lost = [entry.id for entry in entries if entry.right and not in_b[entry.id]]
    return {
        "total": len(pairs),
        "a": ratio(sum(a for a, _ in pairs), len(pairs)),
        "b": ratio(sum(b for _, b in pairs), len(pairs)),
        "difference": ratio(len(won) - len(lost), len(pairs)),
        "p": mcnemar(len(won), len(lost)),
        "kappa": kappa(pairs),
        "won": won,
        "lost": lost,
    }


def _warnings(a: Scored, b: Scored, shared: int) -> list[str]:
    warnings = [f"{side}: {warning}" for side, run in (("A", a), ("B", b)) for warning in run.warnings]
    if not len(a.entries) == len(b.entries) == shared:
        counts = f"A has {len(a.entries)} and B has {len(b.entries)}"
        warnings.append(f"The entries differ: {counts}; only the {shared} in both are compared")
    if not (a.versions and b.versions):
        warnings.append("A run has no manifest, so the versions could not be compared")
    elif changed := [name for name in a.versions if b.versions.get(name) not in (None, a.versions[name])]:
        pairs = (f"{name} {a.versions[name][:12]} and {b.versions[name][:12]}" for name in changed)
        warnings.append(f"The versions differ: {', '.join(pairs)}")
    return warnings


def comparison_tables(result: Row) -> list[Table]:
    rows = [
        [name, f["total"], percent(f["a"]), percent(f["b"]), f"{100 * f['difference']:+.1f}"]
        + [count(len(f[change]), where, change=change) for change in ("won", "lost")]
        + [f"{f['p']:.2g}", "-" if f["kappa"] is None else f"{f['kappa']:.2f}"]
        for name, f, where in lines(result)
    ]
    columns = ["category", "entries", "A %", "B %", "B - A", "won", "lost", "p", "kappa"]
    note = f"p: McNemar's exact test. {partial_note(result['partial'])}".strip()
    overalls = {f"{side.upper()} %": overall for side, overall in result["overall"].items()}
    return [
        Table(f"A: {result['a']}, B: {result['b']}", columns, rows, note, words=columns[5:]),
        overall_table(overalls, is_partial=bool(result["partial"])),
    ]
