"""`elm bench`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from elm import EmbeddedJudge
from elm._cli._options import Engine, ModelFolder, make_generator, make_judge, with_engine
from elm._cli._reporting import (
    AsCsv,
    AsJson,
    InputPrice,
    OutputPrice,
    Page,
    check_format,
    print_result,
    show,
    write_page,
)
from elm._cli._speed import speed

app = typer.Typer(help="Run the Berkeley Function Calling Leaderboard, and explain the results.", no_args_is_help=True)

ROOT = Path("runs/bfcl")
CONTROL_ROOT = Path("runs/control")
STEPS = {"generate": "Deciding", "evaluate": "Scoring", "explain": "Explaining"}

Root = Annotated[Path, typer.Option(metavar="DIR", help="The run's folder: a BFCL project root.")]
Split = Annotated[str, typer.Option(metavar="all|dev|sealed", help="Which entries.")]
Categories = Annotated[
    str,
    typer.Option(
        metavar="A,B", help="Categories, or the groups core, non_live, live, single_turn, multi_turn, memory, all."
    ),
]


def selector_options(engine: Engine, threshold: float) -> dict[str, Any]:
    return {"judge": make_judge(engine), "generator": make_generator(engine, threshold), "threshold": threshold}


@app.command()
@with_engine
def run(
    categories: Categories = "core",
    split: Split = "all",
    root: Annotated[
        Path | None, typer.Option(metavar="DIR", help=f"The run's folder: {ROOT}, or {CONTROL_ROOT} for a control.")
    ] = None,
    sample: Annotated[int | None, typer.Option(min=1, metavar="N", help="Run N entries of each category.")] = None,
    seed: Annotated[int, typer.Option(help="Which sample.")] = 0,
    exclude: Annotated[
        list[Path] | None, typer.Option(metavar="DIR", help="Leave out this earlier run's entries. Repeatable.")
    ] = None,
    workers: Annotated[int, typer.Option(min=1, help="Decisions made at once.")] = 2,
    threshold: Annotated[float, typer.Option(min=0, max=1, help="Less confident calls are not made.")] = 0.0,
    control_url: Annotated[
        str | None, typer.Option(metavar="URL", help="Score the generator at this OpenAI-compatible URL, not ELM.")
    ] = None,
    control_model: Annotated[str | None, typer.Option(metavar="NAME", help="The generator's name there.")] = None,
    *,
    engine: Engine,
) -> None:
    """Generate and evaluate with the official runner. The same command resumes an interrupted run."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

    from elm.bench._dataset import parse_categories
    from elm.bench._official import read_run
    from elm.bench._run import Selection, run_benchmark
    from elm.bench._subjects import Control, Elm, Subject
    from elm.bench._summary import summarise
    from elm.bench._tables import accuracy_table
    from elm.bench._terminal import print_tables

    selection = Selection(parse_categories(categories), split, sample, seed, exclude or ())
    subject: Subject = Elm(partial(selector_options, engine, threshold))
    if control_url or control_model:
        if not (control_url and control_model) or threshold or engine != Engine():
            raise typer.BadParameter("A control takes both --control-url and --control-model, and no option of ELM's.")
        subject = Control(control_url, control_model)
    root = root or (CONTROL_ROOT if control_url else ROOT)
    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    columns = (*Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=console, refresh_per_second=2) as bar:
        task = bar.add_task("Starting", total=None, visible=False)

        def progress(step: str, done: int, total: int) -> None:
            bar.update(task, description=STEPS[step], completed=done, total=total, visible=True)

        run_benchmark(root, subject, selection, workers=workers, progress=progress, notify=console.print)
    scored = read_run(root)
    print_tables([accuracy_table(summarise(scored))], scored.warnings)
    console.print(f"The run is in {root}. For the causes of its failures: elm bench report --root {root}")


@app.command()
def report(
    root: Root = ROOT,
    split: Split = "all",
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    page: Page = None,
    input_price: InputPrice = None,
    output_price: OutputPrice = None,
) -> None:
    """Break a run's failures down by cause and stage, and write DIR/report.html. The run may be any model's."""
    from elm.bench._official import locate, read_run

    check_format(as_json, as_csv)
    scored = read_run(root, split)
    page = page or locate(root)[0] / "report.html"
    show(scored, as_json=as_json, as_csv=as_csv, page=page, prices=(input_price, output_price))


@app.command()
def compare(
    a: Annotated[Path, typer.Argument(help="A run's folder.")],
    b: Annotated[Path, typer.Argument(help="Another run's folder.")],
    split: Split = "all",
    as_json: AsJson = False,
    page: Page = None,
) -> None:
    """Compare two runs entry by entry. The page, and --json, list the entries won and lost."""
    from elm.bench import _compare
    from elm.bench._official import read_run
    from elm.bench._page import comparison_html

    runs = read_run(a, split), read_run(b, split)
    result = _compare.compare(*runs)
    print_result(result, _compare.comparison_tables, as_json)
    if page:
        write_page(page, comparison_html(*runs, result, names=(a.resolve().name, b.resolve().name)))


@app.command()
def ceiling(
    categories: Categories = "core", split: Split = "all", model: ModelFolder = None, as_json: AsJson = False
) -> None:
    """Measure how often every gold value is among the candidates, and among those that the judge keeps."""
    from elm.bench import _ceiling
    from elm.bench._dataset import parse_categories

    result = _ceiling.ceiling(parse_categories(categories), split, EmbeddedJudge(model))
    print_result(result, _ceiling.ceiling_tables, as_json)


@app.command()
def export(target: Annotated[Path, typer.Argument(help="The folder to write.")], root: Root = ROOT) -> None:
    """Write a copy of a run that is small enough to commit."""
    from elm.bench import _export

    _export.export(root, target)
    typer.echo(f"Wrote {target}", err=True)


app.command()(speed)
