"""A recipe: all that decides what a training run produces. It is `recipe.toml`, beside the written sources."""

import tomllib
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from elm._errors import ElmError
from elm._rows import read_text

BASE = "cross-encoder/ms-marco-MiniLM-L6-v2"


class Stage(BaseModel):
    """One run, which ends in a whole model. The next goes on from that model's folder."""

    model_config = ConfigDict(extra="forbid")

    tokens: float = float("inf")
    rate: float = 2.5e-4
    decay: float = 0.5
    data_sha256: str = ""
    """Of the sources, the corpora and the catalog. If it is stated, other data is an error."""


class Recipe(BaseModel):
    model_config = ConfigDict(extra="forbid")

    base: str = BASE
    revision: str | None = None
    seed: int = 0
    batch_tokens: int = 1_100
    batches: int = 6
    """In one step."""
    loaders: int = 1
    half: bool | None = None
    fitting_share: float = 1.0
    """Times an item's weight: the chance that a held-back item is used to fit the choosers."""
    mistakes_share: float = 0.06
    """Of the written examples: those that the last stage's model answers, for the check to learn from."""
    weights: dict[str, float] = {}
    """How often a source's rows are drawn; the default is 1."""
    stages: list[Stage] = [Stage()]


def read_recipe(sources: Path | None) -> Recipe:
    if sources is None or not (path := sources / "recipe.toml").exists():
        return Recipe()
    try:
        return Recipe.model_validate(tomllib.loads(read_text(path)))
    except (tomllib.TOMLDecodeError, ValidationError) as error:
        raise ElmError(f"{path}: {error}") from error
