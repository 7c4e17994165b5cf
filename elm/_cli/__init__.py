"""The `elm` command. Each command imports its heavy parts when it runs."""

import sys

import typer

from elm._cli import _bench
from elm._cli._calibrate import calibrate
from elm._cli._decide import decide
from elm._cli._eval import evaluate
from elm._cli._serve import serve
from elm._cli._train import train
from elm._errors import ElmError

app = typer.Typer(
    help="Function calling by selection: code proposes, a judge chooses, code assembles.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(decide)
app.command("eval")(evaluate)
app.command()(serve)
app.command()(train)
app.command()(calibrate)
app.add_typer(_bench.app, name="bench")


def main() -> None:
    try:
        app()
    except ElmError as error:
        sys.exit(f"elm: {error}")
