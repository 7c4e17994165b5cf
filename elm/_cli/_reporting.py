"""The options and the output that the reporting commands share."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from elm.bench._entries import Scored
    from elm.bench._tables import Table

AsJson = Annotated[bool, typer.Option("--json", help="Print everything as JSON.")]
AsCsv = Annotated[bool, typer.Option("--csv", help="Print one CSV line for each entry.")]
Page = Annotated[Path | None, typer.Option("--html", metavar="FILE", help="Where to write the page.")]
InputPrice = Annotated[float | None, typer.Option(min=0, help="The price of a million input tokens.")]
OutputPrice = Annotated[float | None, typer.Option(min=0, help="The price of a million output tokens.")]


def check_format(as_json: bool, as_csv: bool) -> None:
    if as_json and as_csv:
        raise typer.BadParameter("Give either --json or --csv.")


def show(
    run: "Scored", *, as_json: bool, as_csv: bool, page: Path | None, prices: tuple[float | None, float | None]
) -> None:
    """Print a report on standard output. With JSON or CSV, everything else goes to standard error."""
    from elm.bench._csv import to_csv
    from elm.bench._page import to_html
    from elm.bench._summary import Prices, summarise, with_failures
    from elm.bench._tables import tables
    from elm.bench._terminal import print_tables

    summary = summarise(run, None if prices == (None, None) else Prices(*(price or 0.0 for price in prices)))
    if as_json:
        typer.echo(json.dumps(with_failures(run, summary)))
    elif as_csv:
        typer.echo(to_csv(run).encode(errors="backslashreplace"), nl=False)
        for warning in run.warnings:
            typer.echo(f"Warning: {warning}", err=True)
    else:
        print_tables(tables(summary), run.warnings)
    if page:
        write_page(page, to_html(run, summary))


def print_result(result: dict[str, Any], tables: Callable[[dict[str, Any]], Iterable["Table"]], as_json: bool) -> None:
    from elm.bench._terminal import print_tables

    if as_json:
        typer.echo(json.dumps(result))
    else:
        print_tables(tables(result), result.get("warnings", ()))


def write_page(path: Path, html: str) -> None:
    from elm.bench._files import write_text

    write_text(path, html)
    typer.echo(f"Wrote {path}", err=True)
