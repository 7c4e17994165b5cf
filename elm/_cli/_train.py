"""`elm train`."""

from pathlib import Path
from typing import Annotated

import typer

from elm import ElmError
from elm._cli._options import ModelFolder


def train(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The model folder to write. It must not exist yet.")],
    rows: Annotated[Path | None, typer.Argument(help="Labelled rows to fine-tune on, as for `elm eval`.")] = None,
    model: ModelFolder = None,
    minutes: Annotated[
        float | None,
        typer.Option(min=0.01, help="The time for all of a fine-tuning: 10. Anew: for the encoder alone."),
    ] = None,
    written: Annotated[Path | None, typer.Option(metavar="DIR", help="Train anew: the written sources.")] = None,
    corpora: Annotated[Path | None, typer.Option(metavar="DIR", help="Train anew: *.jsonl.gz corpora.")] = None,
    catalog: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Train anew: the real tools that sources name.")
    ] = None,
    base: Annotated[str | None, typer.Option(help="Train anew: a BERT encoder's hub name or folder.")] = None,
) -> None:
    """Fine-tune the judge on your rows, or train one anew. Run the same command again to resume."""
    if bool(rows) == bool(written or corpora):
        raise typer.BadParameter("Give either a file of rows, or --written and --corpora.")
    try:
        from elm.training._anew import Data, train_anew
        from elm.training._tuning import fine_tune
    except ModuleNotFoundError as error:
        raise ElmError(f"Training needs {error.name}: install ELM with its `train` extra") from error
    if rows:
        fine_tune(rows, out, model, minutes or 10, typer.echo)
    else:
        train_anew(Data(written, corpora, catalog), out, base=base, start=model, minutes=minutes, report=typer.echo)
    typer.echo(f"Wrote {out}. Use it with --model {out}")
