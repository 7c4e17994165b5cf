"""The tables of a report, which the terminal and the page both show."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from elm.bench._entries import CAUSES
from elm.bench._facets import fault_name
from elm.bench._files import Row

OUTCOMES = ("call", "missing", "none", "unsure", "crash")
REFUSAL_LINES = {
    "right_refusals": ("Refused, and no call was wanted", "no call"),
    "false_refusals": ("Refused, but a call was wanted", "calls"),
    "false_refusals_of_any_call": ("Refused in live_relevance", "any call"),
}
Where = Mapping[str, object]
"""A filter: one value for each of some facets. Without `result`, it selects failures only."""


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]
    note: str = ""
    labels: int = 1
    """How many columns, from the left, hold words and not figures."""
    words: Sequence[str] = ()
    """Those of its words that a page explains."""


@dataclass(frozen=True)
class Counts:
    """A cell that holds a number of entries, or one number out of another, each with the filter that selects them."""

    parts: tuple[tuple[int, Where], ...]

    def __str__(self) -> str:
        return "/".join(str(number) for number, _ in self.parts)

    def __truediv__(self, other: "Counts") -> "Counts":
        return Counts(self.parts + other.parts)


def count(number: int, where: Where | None = None, **more: object) -> Counts:
    return Counts(((number, {**(where or {}), **more}),))


def percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.1f}"


def label(name: str, partial: Row) -> str:
    """Return a category's name, with a star if it was not run whole."""
    return name + "*" * (name in partial)


def partial_note(partial: Row) -> str:
    described = "; ".join(dict.fromkeys(partial.values()))
    return f"* Partial: {described}." if partial else ""


def lines(summary: Row) -> list[tuple[str, Row, Where]]:
    """Return the label, figures and filter of each category, and of the total."""
    partial = summary["partial"]
    own = [(label(name, partial), figures, {"category": name}) for name, figures in summary["categories"].items()]
    return [*own, ("total" + "*" * bool(partial), summary["total"], {})]


def _right(figures: Row, where: Where) -> Counts:
    return count(figures["correct"], where, result="right") / count(figures["total"], where, result="any")


def accuracy_table(summary: Row) -> Table:
    splits = [split for split in ("dev", "sealed") if summary["total"][split]["total"]]
    rows = [
        [
            name,
            _right(f, where),
            percent(f["accuracy"]),
            "-".join(map(percent, f["interval"])),
            *(percent(f[split]["accuracy"]) for split in splits),
            percent(f["lenient_accuracy"]),
        ]
        for name, f, where in lines(summary)
    ]
    columns = [summary["heading"], "right", "%", "95% interval", *splits, "lenient"]
    title, note = f"Accuracy: {summary['model']}", partial_note(summary["partial"])
    return Table(title, columns, rows, note, words=[*columns[3:], "minor"])


def overall_table(overalls: Mapping[str, Row], *, is_partial: bool) -> Table:
    """Lay out the leaderboard's score, with one column for each run."""
    runs = list(overalls.values())
    rows = [
        [part, f"{100 * line['weight']:g}", *(percent(run["parts"][part]["score"]) for run in runs)]
        for part, line in runs[0]["parts"].items()
    ]
    rows.append(["overall" + "*" * is_partial, "100", *(percent(run["score"]) for run in runs)])
    absent = dict.fromkeys(name for run in runs for line in run["parts"].values() for name in line["not_run"])
    notes = [f"Not run, so counted as 0: {', '.join(absent)}."] * bool(absent)
    notes += ["* A partial category counts with the accuracy of the entries shown."] * is_partial
    return Table("The leaderboard's overall score", ["part", "weight", *overalls], rows, " ".join(notes))


def tables(summary: Row) -> list[Table]:
    """Return every table that has something to show."""
    overall = (
        [overall_table({"%": summary["overall"]}, is_partial=bool(summary["partial"]))] if summary["overall"] else []
    )
    every = (
        accuracy_table(summary),
        *overall,
        *_calls(summary),
        *_outcomes(summary),
        *_faults(summary),
        *_costs(summary),
    )
    return [table for table in every if table.rows]


def at_threshold(summary: Row) -> str:
    return "" if summary["run_threshold"] is None else f" at threshold {summary['run_threshold']:g}"


def _calls(summary: Row) -> Iterator[Table]:
    knows_harm = summary["total"]["calls"]["harmful"] is not None
    rows = []
    for name, figures, where in lines(summary):
        calls, made = figures["calls"], {**where, "result": "any", "outcome": "call"}
        needed = count(calls["needed"], where, result="any", wanted="calls")
        row = [name, count(calls["right"], made, calls="right") / needed, percent(calls["recall"])]
        row += [count(calls["made"], made, calls="any"), percent(calls["precision"])]
        row += [count(calls["wrong"], made, calls="wrong")]
        harm = [count(calls["harmful"], where, harm="harmful"), count(calls["safe_misses"], where, harm="safe miss")]
        if calls["needed"] or calls["made"] or knows_harm:
            rows.append(row + harm * knows_harm)
    harms = ["harmful", "safe misses"] * knows_harm
    columns = [summary["heading"], "needed and right", "%", "made", "precision %", "wrong", *harms]
    yield Table(f"Calls{at_threshold(summary)}", columns, rows, words=["needed and right", "made", "precision", *harms])
    rows = []
    for split, at in summary["at_threshold"].items() if not summary["run_threshold"] else ():
        where = {"result": "any"} | ({} if split == "all" else {"split": split})
        made = {**where, "threshold": at["threshold"]}
        right = count(at["right"], made, calls="right") / count(at["calls"], made)
        covered = count(at["covered"], made, wanted="calls") / count(at["needed"], where, wanted="calls")
        rows.append([split, right, percent(at["precision"]), covered, percent(at["coverage"])])
    columns = ["entries", "right calls", "precision %", "requests with a call", "coverage %"]
    yield Table(
        f"Calls at the default threshold, {summary['threshold']:g}", columns, rows, words=["precision", "coverage"]
    )


def _outcomes(summary: Row) -> Iterator[Table]:
    seen = [name for name in OUTCOMES if any(name in counts for counts in summary["outcomes"].values())]
    rows = [
        [wants, *(count(counts.get(name, 0), result="any", wanted=wants, outcome=name) for name in seen)]
        for wants, counts in summary["outcomes"].items()
    ]
    yield Table(f"Outcomes{at_threshold(summary)}", ["wanted", *seen], rows, words=seen)
    rows = []
    for key, line in summary["refusal"].items():
        title, wants = REFUSAL_LINES[key]
        among = {"result": "any", "wanted": wants}
        refused = count(line["count"], among, outcome="none") / count(line["total"], among)
        rows += [[title, refused, percent(line["share"])]] * bool(line["total"])
    note = "Only `none` is a refusal here. The benchmark also takes `missing` and `unsure` for no call."
    is_told_apart = summary["overall"] and {"missing", "unsure"} & set(seen)
    yield Table("Refusal and its price", ["outcome", "entries", "%"], rows, note if is_told_apart else "")


def _faults(summary: Row) -> Iterator[Table]:
    causes = [cause for cause in CAUSES if summary["total"]["causes"][cause]]
    rows = [
        [name, *(count(f["causes"][cause], where, cause=cause) for cause in causes)]
        + [count(f[severity], where, severity=severity) for severity in ("major", "minor")]
        for name, f, where in lines(summary)
        if causes
    ]
    columns = [summary["heading"], *causes, "major", "minor"]
    yield Table("Failures by main cause", columns, rows, words=columns[1:])
    stages = [row["stage"] for row in summary["stages"]]
    rows = [
        [stage, count(row["wins"], only=stage), count(row["entries"], stage=stage)]
        for stage, row in zip(stages, summary["stages"], strict=True)
    ]
    wins = "wins: entries with no other fault. entries: all that have this one."
    yield Table("Stage at fault", ["stage", "wins", "entries"], rows, wins, words=stages)
    typed = {fault_name(row["stage"], row["type"]): row for row in summary["stages_by_type"] if row["type"]}
    rows = [
        [row["stage"], row["type"], count(row["wins"], only=name), count(row["entries"], fault=name)]
        for name, row in typed.items()
    ]
    words = [*dict.fromkeys(row["stage"] for row in typed.values()), "wins"]
    yield Table("Stage by parameter type", ["stage", "type", "wins", "entries"], rows, labels=2, words=words)
    turns = summary["first_failing_turn"]
    causes = [cause for cause in CAUSES if any(row["causes"][cause] for row in turns)]
    rows = [
        [label(row["category"], summary["partial"]), row["turn"]]
        + [count(row["causes"][cause], category=row["category"], turn=row["turn"], cause=cause) for cause in causes]
        for row in turns
    ]
    yield Table("First failing turn", ["category", "turn", *causes], rows, words=causes)


def _costs(summary: Row) -> Iterator[Table]:
    priced = summary["total"]["cost"] is not None
    columns = ["median ms", "p95 ms", "tokens in", "tokens out", *["cost"] * priced]

    def cells(figures: Row) -> list[str]:
        times = ["-" if value is None else f"{value:,.0f}" for value in figures["latency_ms"].values()]
        tokens = [f"{number:,}" for number in figures["tokens"].values()]
        return times + tokens + ([f"{figures['cost']:.4f}"] if priced else [])

    if cascade := summary["cascade"]:
        yield Table(
            f"Cascade: {percent(cascade['share_handed_over'])}% handed over",
            ["path", "right", "%", *columns],
            [[n, _right(f, {"path": n}), percent(f["accuracy"]), *cells(f)] for n, f in cascade["paths"].items()],
        )
    yield Table("Latency and tokens", [summary["heading"], *columns], [[n, *cells(f)] for n, f, _ in lines(summary)])
