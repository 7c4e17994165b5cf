"""`elm eval`."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from elm import DEFAULT_THRESHOLD, ElmError
from elm._cli._options import Engine, PolicyFile, selector_options, with_engine
from elm._cli._reporting import AsCsv, AsJson, InputPrice, OutputPrice, Page, check_format, show

SHOWN_ERRORS = 10


def _threshold(text: str) -> float:
    with suppress(ValueError):
        if 0 <= (threshold := DEFAULT_THRESHOLD if text == "default" else float(text)) <= 1:
            return threshold
    raise typer.BadParameter("Give a number from 0 to 1, or `default`.")


def _gate(help: str, **limits: Any) -> Any:
    return typer.Option(help=help, min=0, rich_help_panel="Fail with exit code 1", **limits)


@with_engine
def evaluate(
    file: Annotated[Path, typer.Argument(help="JSON Lines, or a JSON array, of messages, tools and the right calls.")],
    threshold: Annotated[
        float | None,
        typer.Option(
            parser=_threshold,
            metavar="0..1|default",
            help="Less confident calls are `unsure`, so not right. Unless given it is 0, or with a policy `default`.",
        ),
    ] = None,
    policy: PolicyFile = None,
    exact: Annotated[bool, typer.Option("--exact", help="Compare strings exactly.")] = False,
    min_accuracy: Annotated[float | None, _gate("If a smaller share of the rows is right.", max=1)] = None,
    max_wrong: Annotated[int | None, _gate("If more rows get a wrong call.")] = None,
    max_harmful: Annotated[int | None, _gate("If more rows get a wrong call that does more than read.")] = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    page: Page = None,
    input_price: InputPrice = None,
    output_price: OutputPrice = None,
    *,
    engine: Engine,
) -> None:
    """Score your own labelled rows, with the same breakdown as a benchmark run."""
    from elm.bench._labelled import evaluate_rows, missed_gates

    check_format(as_json, as_csv)
    if threshold is None and not policy:
        threshold = 0
    run = evaluate_rows(file, selector_options(engine, threshold, policy), exact=exact)
    if policy:
        run = replace(run, model=f"{run.model}, under {policy.name}")
    problems = []
    if run.entries:
        show(run, as_json=as_json, as_csv=as_csv, page=page, prices=(input_price, output_price))
        problems = list(missed_gates(run, min_accuracy, max_wrong, max_harmful))
    if run.unusable:
        heading = (
            f"{len(run.unusable)} of {len(run.unusable) + len(run.entries)} rows could not be used, and are left out:"
        )
        problems.append("\n  ".join([heading, *run.unusable[:SHOWN_ERRORS]]))
    if problems:
        raise ElmError("\n".join(problems))
