"""`elm bench speed`."""

from pathlib import Path
from typing import Annotated

import typer

from elm._cli._options import Engine, ModelFolder, make_generator
from elm._cli._reporting import AsJson, print_result
from elm._errors import MAX_TOOLS


def speed(
    requests: Annotated[int, typer.Option(min=1, metavar="N", help="Distinct dev requests to time, at most.")] = 100,
    tools: Annotated[str, typer.Option(metavar="A,B", help="Sizes of tool set to compare.")] = "10,100,1000",
    starts: Annotated[int, typer.Option(min=0, metavar="N", help="Fresh processes to start.")] = 5,
    rows: Annotated[Path | None, typer.Option(metavar="FILE", help="Also time these rows, as for `elm eval`.")] = None,
    model: ModelFolder = None,
    generator_url: Annotated[str | None, typer.Option(metavar="URL", help="Time the generator here too.")] = None,
    generator_model: Annotated[str | None, typer.Option(metavar="NAME", help="The model's name there.")] = None,
    generator_extra: Annotated[str | None, typer.Option(metavar="JSON", help="More fields for its requests.")] = None,
    as_json: AsJson = False,
) -> None:
    """Measure the embedded judge's latency, start-up and memory. Run it on an idle machine."""
    sizes = tools.replace(",", " ").split()
    if not all(size.isdecimal() and 0 < int(size) <= MAX_TOOLS for size in sizes):
        raise typer.BadParameter(f"--tools takes numbers from 1 to {MAX_TOOLS}, such as 10,100.")
    # A retry's wait would be counted as the generator's time.
    engine = Engine(
        generator_url=generator_url, generator_model=generator_model, generator_extra=generator_extra, retries=0
    )
    generator = make_generator(engine, None)

    from elm.bench._speed import measure, speed_tables

    result = measure(model, requests, starts=starts, sizes=sorted(set(map(int, sizes))), generator=generator, rows=rows)
    print_result(result, speed_tables, as_json)
