"""Model-written wordings with their values, and what code proposes for each."""

import math
import re
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from date_reading import CLOCK, DAY, LOCAL, MOMENT, NOW
from oracle import Oracle, function

from elm import Selector

TEXTS = {"day": DAY, "time": CLOCK, "when": LOCAL, "start": LOCAL, "end": LOCAL, "duration": {"format": "duration"}}
TEXTS["moment"] = MOMENT


class Wording(NamedTuple):
    param: str
    said: str
    values: tuple[Any, ...]
    sign: str
    """"=" if it is read, "~" if it may give no value, and "!" if it is known to be misread."""

    def has(self, found: Any) -> bool:
        if self.param in TEXTS:
            return found in self.values
        return any(math.isclose(found, value, rel_tol=1e-4) for value in self.values)


def wordings(name: str) -> list[Wording]:
    """Read a file of "# parameter" headings over "said = values" rows."""
    found, param = [], ""
    for line in (Path(__file__).parent / "cases" / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        param = line[2:] if line.startswith("# ") else param
        for row in [] if line.startswith("# ") else line.split(" | "):
            said, sign, given = re.split(" ([=~!])", row)
            values = [value.strip() for value in given.split(",") if value]
            typed = values if param in TEXTS else [float(Fraction(value)) for value in values]
            found.append(Wording(param, said, tuple(typed), sign))
    return found


@cache
def _selector(param: str) -> Selector:
    schema = (
        {"type": "string", **TEXTS[param]} if param in TEXTS else "integer" if param in ("year", "cents") else "number"
    )
    return Selector([function("set", [param], **{param: schema})], judge=Oracle({}))


def proposed(wording: Wording) -> list[Any]:
    return _selector(wording.param).candidates(wording.said, "set", now=NOW, timezone="America/New_York")[
        wording.param,
    ]
