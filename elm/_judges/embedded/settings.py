"""How a model's reader was trained to be shown things. A model folder states these in `model.json`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    """The defaults are those of a reader that is trained anew. Lengths are in tokens."""

    request: int = 260
    context: int = 140
    """Of everything but the request, where values are read."""
    brief_context: int = 64
    """The same, where tools are compared and calls are checked."""
    side_by_side: int = 10
    """Tools in one comparison."""
    compared: int = 20
    """Tools that are compared at all."""
    about: int = 32
    brief_about: int = 22
    """Of a tool's description."""
    brief_slots: int = 12
    """Of its parameters' names, in a comparison."""
    brief_options: int = 8
    """Members shown there of its first required enum, which often picks an operation."""
    detail: int = 22
    """Of a parameter's description."""
    folds_codes: bool = True
    """Whether a long id is read as two tokens."""
    unseen_marks: str = '"{}[]\\:,'
    """The punctuation of JSON that is left out."""
    mends_typos: bool = True
    """Whether a mistyped word of the user's is read as the tools' or a known thing's word."""
    checks: bool = True
    """Whether the reader was taught to check finished calls."""
    steps: bool = True
    """Whether it was taught which call comes next."""
