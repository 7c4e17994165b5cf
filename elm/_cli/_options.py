"""Options that every deciding command shares."""

from pathlib import Path
from typing import Annotated

import typer

from elm import ElmError, EmbeddedJudge, Judge

JudgeName = Annotated[str, typer.Option("--judge", metavar="embedded|systemone|logprobs", help="Who chooses.")]
ModelFolder = Annotated[
    Path | None, typer.Option("--model", metavar="DIR", help="A model folder from `elm train`, for the embedded judge.")
]


def make_judge(name: str, model: Path | None) -> Judge:
    if name != "embedded":
        raise ElmError(f"Unknown judge {name!r}")
    return EmbeddedJudge(model)
