"""The tables of a report, as text that the terminal and the page both show."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from elm.bench._entries import CAUSES
from elm.bench._files import Row

OUTCOMES = ("call", "missing", "none", "unsure", "crash")
REFUSAL_LINES = {
    "right_refusals": "Refused, and no call was wanted",
    "false_refusals": "Refused, but a call was wanted",
    "false_refusals_of_any_call": "Refused in live_relevance",
}


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]
    note: str = ""
    labels: int = 1
    """How many columns, from the left, hold words and not figures."""


def percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.1f}"


def _interval(score: Row) -> str:
    return "-".join(map(percent, score["interval"]))


def label(name: str, partial: Row) -> str:
    """Return a category's name, with a star if it was not run whole."""
    return name + "*" * (name in partial)


def partial_note(partial: Row) -> str:
    described = "; ".join(dict.fromkeys(partial.values()))
    return f"* Partial: {described}." if partial else ""


def _lines(summary: Row) -> list[tuple[str, Row]]:
    partial = summary["partial"]
    total = ("total" + "*" * bool(partial), summary["total"])
    return [*((label(name, partial), figures) for name, figures in summary["categories"].items()), total]


def accuracy_table(summary: Row) -> Table:
    splits = [split for split in ("dev", "sealed") if summary["total"][split]["total"]]
    rows = [
        [
            name,
            f"{f['correct']}/{f['total']}",
            percent(f["accuracy"]),
            _interval(f),
            *(percent(f[split]["accuracy"]) for split in splits),
            percent(f["lenient_accuracy"]),
        ]
        for name, f in _lines(summary)
    ]
    columns = [summary["heading"], "right", "%", "95% interval", *splits, "lenient"]
    return Table(f"Accuracy: {summary['model']}", columns, rows, partial_note(summary["partial"]))


def tables(summary: Row) -> list[Table]:
    """Return every table that has something to show."""
    return [
        table
        for table in (accuracy_table(summary), *_outcomes(summary), *_breakdown(summary), *_costs(summary))
        if table.rows
    ]


def _outcomes(summary: Row) -> Iterator[Table]:
    threshold = summary["run_threshold"]
    at = "" if threshold is None else f" at threshold {threshold:g}"
    harm = ["harmful", "safe_misses"] * (summary["total"]["calls"]["harmful"] is not None)
    yield Table(
        f"Calls{at}",
        [
            summary["heading"],
            "needed and right",
            "%",
            "made",
            "precision %",
            "wrong",
            *(k.replace("_", " ") for k in harm),
        ],
        [
            [name, f"{c['right']}/{c['needed']}", percent(c["recall"]), c["made"], percent(c["precision"]), c["wrong"]]
            + [c[key] for key in harm]
            for name, figures in _lines(summary)
            if (c := figures["calls"])["needed"] or c["made"] or c["safe_misses"]
        ],
    )
    seen = [name for name in OUTCOMES if any(name in counts for counts in summary["outcomes"].values())]
    rows = [[wants, *(counts.get(name, 0) for name in seen)] for wants, counts in summary["outcomes"].items()]
    yield Table(f"Outcomes{at}", ["wanted", *seen], rows)


def _breakdown(summary: Row) -> Iterator[Table]:
    total, partial = summary["total"], summary["partial"]
    causes = [cause for cause in CAUSES if total["causes"][cause]]
    yield Table(
        "Failures by main cause",
        [summary["heading"], *causes, "major", "minor"],
        [[name, *(f["causes"][c] for c in causes), f["major"], f["minor"]] for name, f in _lines(summary) if causes],
    )
    wins = "wins: entries with no other fault. entries: all that have this one."
    yield Table("Stage at fault", ["stage", "wins", "entries"], [list(row.values()) for row in summary["stages"]], wins)
    by_type = [list(row.values()) for row in summary["stages_by_type"] if row["type"]]
    yield Table("Stage by parameter type", ["stage", "type", "wins", "entries"], by_type, labels=2)
    turns = summary["first_failing_turn"]
    causes = [cause for cause in CAUSES if any(row["causes"][cause] for row in turns)]
    yield Table(
        "First failing turn",
        ["category", "turn", *causes],
        [[label(row["category"], partial), row["turn"], *(row["causes"][cause] for cause in causes)] for row in turns],
    )
    yield Table(
        "Refusal and its price",
        ["", "entries", "%"],
        [
            [REFUSAL_LINES[key], f"{line['count']}/{line['total']}", percent(line["share"])]
            for key, line in summary["refusal"].items()
            if line["total"]
        ],
    )
    yield Table(
        f"Calls at the default threshold, {summary['threshold']:g}",
        ["entries", "right calls", "precision %", "requests with a call", "coverage %"],
        [
            [name, f"{at['right']}/{at['calls']}", percent(at["precision"])]
            + [f"{at['covered']}/{at['needed']}", percent(at["coverage"])]
            for name, at in summary["at_threshold"].items()
            if summary["run_threshold"] in (None, 0)
        ],
    )


def _costs(summary: Row) -> Iterator[Table]:
    priced = summary["total"]["cost"] is not None
    columns = ["median ms", "p95 ms", "tokens in", "tokens out", *["cost"] * priced]

    def cells(figures: Row) -> list[str]:
        times = ["-" if value is None else f"{value:,.0f}" for value in figures["latency_ms"].values()]
        tokens = [f"{count:,}" for count in figures["tokens"].values()]
        return times + tokens + ([f"{figures['cost']:.4f}"] if priced else [])

    if cascade := summary["cascade"]:
        yield Table(
            f"Cascade: {percent(cascade['share_handed_over'])}% handed over",
            ["path", "right", "%", *columns],
            [
                [n, f"{f['correct']}/{f['total']}", percent(f["accuracy"]), *cells(f)]
                for n, f in cascade["paths"].items()
            ],
        )
    yield Table("Latency and tokens", [summary["heading"], *columns], [[n, *cells(f)] for n, f in _lines(summary)])
