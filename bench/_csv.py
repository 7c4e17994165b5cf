"""A run as CSV, one line for each entry."""

import csv
import io
import json

from elm._conversation.messages import parse_conversation
from elm._errors import ElmError
from elm.bench._entries import Entry, Scored
from elm.bench._summary import describe_failure, handed_over

COLUMNS = ("id", "category", "split", "partial", "right", "cause", "severity", "stages", "turn", "outcome")
DETAILS = ("confidence", "handed_over", "latency_ms", "input_tokens", "output_tokens", "request")
AS_JSON = ("expected", "got", "expected_question", "not_made", "missing")
FORMULA = ("=", "+", "-", "@")


def to_csv(run: Scored) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, (*COLUMNS, *DETAILS, *AS_JSON, "harmful"))
    writer.writeheader()
    for entry in run.entries:
        writer.writerow({key: _cell(value) for key, value in _line(entry, run).items()})
    return text.getvalue()


def _cell(value: object) -> object:
    """A spreadsheet would run text that starts like a formula; an apostrophe keeps it text."""
    if isinstance(value, str) and (value.lstrip().startswith(FORMULA) or value.startswith(("\t", "\r"))):
        return "'" + value
    return value


def texts(entry: Entry) -> list[tuple[int, str, str]]:
    """Return the position, role and text of each message, as ELM reads them."""
    try:
        return [(turn.message, turn.role, turn.text) for turn in parse_conversation(entry.messages).turns]
    except ElmError:  # The entry is then a crash, whose message says why.
        return []


def request_among(said: list[tuple[int, str, str]]) -> str:
    return next((text for _, role, text in reversed(said) if role == "user"), "")


def _line(entry: Entry, run: Scored) -> dict[str, object]:
    line: dict[str, object] = {
        "id": entry.id,
        "category": entry.category,
        "split": entry.split,
        "partial": entry.category in run.partial,
        "right": entry.right,
        "harmful": entry.harmful if run.knows_harm else "",
        "handed_over": handed_over(entry),
        "latency_ms": round(1000 * sum(entry.seconds), 1),
        "input_tokens": entry.usage.input_tokens,
        "output_tokens": entry.usage.output_tokens,
        "request": request_among(texts(entry)),
    }
    if entry.decisions and entry.wants != "turns":
        line |= {"outcome": entry.decisions[0].outcome, "confidence": round(entry.decisions[0].confidence, 4)}
    if entry.failure:
        failure = describe_failure(entry, entry.failure)
        line |= {key: failure[key] for key in ("cause", "severity", "turn")}
        line |= {key: json.dumps(failure[key], ensure_ascii=False) for key in AS_JSON}
        line["stages"] = "; ".join(sorted(set(entry.failure.stages.values())))
    return line
