"""`elm eval`."""

from pathlib import Path
from typing import Annotated

import typer

from elm import ElmError
from elm._cli._options import Engine, make_generator, make_judge, with_engine
from elm._cli._reporting import AsCsv, AsJson, InputPrice, OutputPrice, Page, check_format, show

SHOWN_ERRORS = 10


@with_engine
def evaluate(
    file: Annotated[Path, typer.Argument(help="JSON Lines of messages, tools and the right calls.")],
    threshold: Annotated[float, typer.Option(min=0, max=1, help="Less confident calls are `unsure`, so wrong.")] = 0,
    exact: Annotated[bool, typer.Option("--exact", help="Compare strings exactly.")] = False,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    page: Page = None,
    input_price: InputPrice = None,
    output_price: OutputPrice = None,
    *,
    engine: Engine,
) -> None:
    """Score your own labelled rows, with the same breakdown as a benchmark run."""
    from elm.bench._labelled import evaluate_rows

    check_format(as_json, as_csv)
    options = {"judge": make_judge(engine), "generator": make_generator(engine, threshold), "threshold": threshold}
    run = evaluate_rows(file, options, exact=exact)
    errors = [entry.failure.detail for entry in run.entries if entry.failure and entry.failure.cause == "crash"]
    if len(errors) < len(run.entries):
        show(run, as_json=as_json, as_csv=as_csv, page=page, prices=(input_price, output_price))
    if errors:
        heading = f"{len(errors)} of {len(run.entries)} rows could not be used, and count as wrong:"
        raise ElmError("\n  ".join([heading, *errors[:SHOWN_ERRORS]]))
