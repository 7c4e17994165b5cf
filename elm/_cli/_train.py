"""`elm train`."""

from pathlib import Path
from typing import Annotated

import typer

from elm import ElmError
from elm._cli._options import ModelFolder

BASE = "cross-encoder/ms-marco-MiniLM-L6-v2"


def train(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The model folder to write. It must not exist yet.")],
    rows: Annotated[Path | None, typer.Argument(help="Labelled rows to fine-tune on, as for `elm eval`.")] = None,
    model: ModelFolder = None,
    minutes: Annotated[float, typer.Option(min=0.01, help="The most time to spend on the encoder.")] = 10,
    written: Annotated[Path | None, typer.Option(metavar="DIR", help="Train anew: the written sources.")] = None,
    corpora: Annotated[Path | None, typer.Option(metavar="DIR", help="Train anew: *.jsonl.gz corpora.")] = None,
    base: Annotated[str, typer.Option(help="Train anew: a BERT encoder's hub name or folder.")] = BASE,
) -> None:
    """Fine-tune the judge on your rows, or train one anew. Run the same command again to resume."""
    if bool(rows) == bool(written or corpora):
        raise typer.BadParameter("Give either a file of rows, or --written and --corpora.")
    try:
        from elm.training._recipes import fine_tune, train_anew
    except ModuleNotFoundError as error:
        raise ElmError(f"Training needs {error.name}: install ELM with its `train` extra") from error
    if rows:
        fine_tune(rows, out, model, minutes, typer.echo)
    else:
        train_anew(written, corpora, out, base, minutes, typer.echo, start=model)
    typer.echo(f"Wrote {out}. Use it with --model {out}")
