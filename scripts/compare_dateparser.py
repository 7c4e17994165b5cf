"""Count the wordings in tests/cases/dates.txt that dateparser's parser reads right, beside ELM's grammar."""

import sys
from collections import Counter
from datetime import datetime
from pathlib import Path

import dateparser

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from date_reading import NOW  # noqa: E402
from wordings import Wording, proposed, wordings  # noqa: E402

LAYOUTS = {"day": "%Y-%m-%d", "time": "%H:%M", "when": "%Y-%m-%d %H:%M"}
"""dateparser gives one moment, so ranges and durations are left out."""


def parsed(wording: Wording, parsers: list[str], *, strict: bool) -> list[str]:
    settings = {"RELATIVE_BASE": datetime.fromisoformat(NOW), "PREFER_DATES_FROM": "future", "PARSERS": parsers}
    moment = dateparser.parse(wording.said, languages=["en"], settings=settings | {"STRICT_PARSING": strict})
    return [moment.strftime(LAYOUTS[wording.param])] if moment else []


READERS = {
    "ELM": proposed,
    "dateparser": lambda wording: parsed(wording, ["relative-time", "absolute-time"], strict=False),
    "dateparser, full dates only": lambda wording: parsed(wording, ["absolute-time"], strict=True),
}

if __name__ == "__main__":
    rows = [wording for wording in wordings("dates") if wording.param in LAYOUTS]
    for name, read in READERS.items():
        found = [(row, read(row)) for row in rows]
        verdicts = (
            "no value" if not values else "right" if all(map(row.has, values)) else "wrong" for row, values in found
        )
        print(f"{name}, of {len(rows)}: {dict(sorted(Counter(verdicts).items()))}")
