"""A report or a comparison as one HTML file that needs no network. All from a run goes through Jinja's escaping."""

import base64
import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from elm._decision import Choice
from elm.bench._compare import comparison_tables
from elm.bench._csv import request_among, texts
from elm.bench._entries import CAUSES, Entry, Scored
from elm.bench._facets import MENUS, TITLES, facets
from elm.bench._files import Row
from elm.bench._summary import describe_failure
from elm.bench._tables import at_threshold, label, percent, tables
from elm.bench._words import MEANINGS

TEMPLATES = Path(__file__).parent / "templates"
SCRIPTS = ("address.js", "entries.js", "threshold.js")
CONTEXT = 300
"""Characters kept at each end of a long unmarked stretch of a tool's result."""


def to_html(run: Scored, summary: Row) -> str:
    entries = [_shown(entry, facets(entry, knows_harm=run.knows_harm)) for entry in run.entries]
    return _render(
        "report.html", entries, run.heading, summary=summary, tables=tables(summary), at=at_threshold(summary)
    )


def comparison_html(a: Scored, b: Scored, result: Row, *, names: tuple[str, str]) -> str:
    """Show each entry that was won or lost as the run that got it wrong has it."""
    entries = [
        _shown(entry, facets(entry, knows_harm=False) | {"change": [change]})
        for change, run in (("lost", b), ("won", a))
        for entry in run.entries
        if entry.id in result["total"][change]
    ]
    return _render("compare.html", entries, a.heading, result=result, tables=comparison_tables(result), names=names)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent=percent, label=label, json=lambda value: json.dumps(value, ensure_ascii=False))
    environment.globals.update(meanings=MEANINGS, causes=CAUSES)
    return environment


def _render(template: str, entries: list[Row], heading: str, **values: Any) -> str:
    style, script = (
        "\n".join((TEMPLATES / name).read_text(encoding="utf-8") for name in names)
        for names in (("page.css",), SCRIPTS)
    )
    menus = {key: sorted({value for entry in entries for value in entry["facets"].get(key, ())}) for key in MENUS}
    return (
        _environment()
        .get_template(template)
        .render(
            values,
            entries=entries,
            titles=TITLES | {"category": heading},
            menus=menus,
            style=style,
            script=script,
            policy=f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}",
        )
    )


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _shown(entry: Entry, own_facets: dict[str, list[str]]) -> Row:
    failure, said = entry.failure, texts(entry)
    decision = failure.decision if failure else entry.decisions[0] if entry.decisions and entry.outcome else None
    calls = failure.got if failure else (*decision.calls, *decision.guess) if decision else ()
    choices = [choice for call in calls for choice in call.choices]
    return {
        "entry": entry,
        "facets": own_facets,
        "failure": failure and describe_failure(entry, failure),
        "decision": decision,
        "outcome": decision.outcome if decision else entry.outcome,
        "calls": calls,
        "request": request_among(said),
        "messages": [
            {"role": role, "parts": list(_marked(text, _spans(choices, position, role), shorten=role == "tool"))}
            for position, role, text in said
        ],
    }


def _spans(choices: Iterable[Choice], position: int, role: str) -> list[tuple[int, int, str]]:
    return [
        (*source.span, ".".join(map(str, choice.path)))
        for choice in choices
        if (source := choice.chosen.source) and source.span and source.message == position and role != "call"
    ]


def _marked(text: str, spans: Sequence[tuple[int, int, str]], *, shorten: bool) -> Iterator[tuple[str, str]]:
    """Cut text at the edges of spans, which may overlap, and yield each piece with the names of those that cover it."""
    for start, end in pairwise(sorted({0, len(text), *(edge for span in spans for edge in span[:2])})):
        names = ", ".join(dict.fromkeys(name for first, last, name in spans if first <= start < last))
        piece = text[start:end]
        if shorten and not names and len(piece) > 3 * CONTEXT:
            piece = f"{piece[:CONTEXT]} [… {len(piece) - 2 * CONTEXT:,} characters …] {piece[-CONTEXT:]}"
        yield piece, names
