"""A span's value, with the way in which it was reached."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Value:
    """What a span means for one parameter."""

    value: Any
    """In the type, unit and format that the schema asks for."""
    conversion: str
    """One of "verbatim", "number", "unit", "percent", "code", "place", "format", "date" and "literal"."""
