"""A report as one HTML file that needs no network. Everything from a run goes through Jinja's escaping."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from elm._decision import Choice
from elm.bench._csv import texts
from elm.bench._entries import CAUSES, Entry, Failure, Scored
from elm.bench._files import Row
from elm.bench._summary import describe_failure
from elm.bench._tables import label, percent, tables

CONTEXT = 300
"""Characters kept at each end of a long unmarked stretch of a tool's result."""


def to_html(run: Scored, summary: Row) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent=percent, label=label, json=lambda value: json.dumps(value, ensure_ascii=False))
    failures = [_failure(entry, entry.failure) for entry in run.entries if entry.failure]
    page = environment.get_template("report.html")
    return page.render(summary=summary, tables=tables(summary), failures=failures, causes=CAUSES)


def _failure(entry: Entry, failure: Failure) -> Row:
    choices = [(call.name, choice) for call in failure.got for choice in call.choices]
    messages = [
        {"role": role, "parts": list(marked(text, _spans(choices, position, role), shorten=role == "tool"))}
        for position, role, text in texts(entry)
    ]
    requests = [text for _, role, text in texts(entry) if role == "user"]
    return describe_failure(entry, failure) | {
        "request": requests[-1] if requests else "",
        "messages": messages,
        "choices": choices,
        "decision": entry.decisions[0] if entry.decisions and entry.wants != "turns" else None,
    }


def _spans(choices: Iterable[tuple[str, Choice]], position: int, role: str) -> list[tuple[int, int, str]]:
    return [
        (*source.span, ".".join(map(str, choice.path)))
        for _, choice in choices
        if (source := choice.chosen.source) and source.span and source.message == position and role != "call"
    ]


def marked(text: str, spans: Sequence[tuple[int, int, str]], *, shorten: bool) -> Iterator[tuple[str, str]]:
    """Cut text at the edges of spans, which may overlap, and yield each piece with the names of those that cover it."""
    for start, end in pairwise(sorted({0, len(text), *(edge for span in spans for edge in span[:2])})):
        names = ", ".join(dict.fromkeys(name for first, last, name in spans if first <= start < last))
        piece = text[start:end]
        if shorten and not names and len(piece) > 3 * CONTEXT:
            piece = f"{piece[:CONTEXT]} [… {len(piece) - 2 * CONTEXT:,} characters …] {piece[-CONTEXT:]}"
        yield piece, names
