"""`elm decide`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from elm import Call, Decision, ElmError, RequestError, Selector
from elm._cli._options import Engine, PolicyFile, selector_options, with_engine
from elm._english.words import encodable
from elm._rows import CLOCK, parse_json, read_rows, read_text, request_options


@with_engine
def decide(
    text: Annotated[str | None, typer.Argument(help="The request.")] = None,
    tools: Annotated[Path | None, typer.Option(metavar="FILE", help="A JSON list of tool definitions.")] = None,
    batch: Annotated[Path | None, typer.Option(metavar="FILE", help="JSON Lines of id, messages and tools.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the whole decision as JSON.")] = False,
    threshold: Annotated[float | None, typer.Option(min=0, max=1, help="Less confident calls are `unsure`.")] = None,
    policy: PolicyFile = None,
    now: Annotated[str | None, typer.Option(help="The user's clock, such as 2026-03-06T09:30.")] = None,
    timezone: Annotated[str | None, typer.Option(help="An IANA zone, such as Europe/Paris.")] = None,
    locale: Annotated[str | None, typer.Option(help="Such as en-GB.")] = None,
    *,
    engine: Engine,
) -> None:
    """Decide one request, or every row of a file."""
    settings = selector_options(engine, threshold, policy)
    clock: dict[str, Any] = dict(zip(CLOCK, (now, timezone, locale), strict=True))
    if batch and text is None and tools is None:
        raise typer.Exit(int(not _decide_rows(batch, settings, clock)))
    if batch or text is None or tools is None:
        raise typer.BadParameter("Give either --tools FILE and a request, or --batch FILE.")
    decision = Selector(parse_json(read_text(tools), str(tools)), **settings).decide(text, **clock)
    typer.echo(json.dumps(decision.to_dict()) if as_json else encodable(_summary(decision)))


def _decide_rows(path: Path, settings: dict[str, Any], clock: dict[str, Any]) -> bool:
    """Print one line for each row, and return whether all were decided."""
    sound, tools, selector = True, None, None
    for number, row in read_rows(path):
        line: dict[str, Any] = {"id": row.get("id") if isinstance(row, dict) else None}
        try:
            if isinstance(row, RequestError):
                raise row
            if absent := [key for key in ("messages", "tools") if key not in row]:
                raise RequestError(f"{path}, line {number}: the row has no {' or '.join(absent)}")
            if selector is None or repr(row["tools"]) != tools:
                selector, tools = Selector(row["tools"], **settings), repr(row["tools"])
            decision = selector.decide(row["messages"], **clock | request_options(row))
            calls = [{"name": call.name, "arguments": call.arguments} for call in decision.calls]
            line |= {"outcome": decision.outcome, "calls": calls, "tool": decision.tool, "missing": decision.missing}
            line |= {"confidence": decision.confidence} | ({"handed_over": True} if decision.handed_over else {})
        except ElmError as error:
            sound, line["error"] = False, str(error)
        typer.echo(json.dumps(line))
    return sound


def _summary(decision: Decision) -> str:
    lines = [f"{decision.outcome} (confidence {decision.confidence:.2f}{', handed over' * decision.handed_over})"]
    found = (Call(decision.tool, decision.arguments, decision.choices),) if decision.tool else ()
    for call in decision.calls or decision.guess or found:
        lines.append(f"{call.name} {json.dumps(call.arguments, ensure_ascii=False)}")
        for choice in call.choices:
            if source := choice.chosen.source:
                origin = f"{source.text!r} in message {source.message}" if source.text else f"the {source.origin}"
                path = ".".join(map(str, choice.path))
                lines.append(f"  {path}: {choice.chosen.conversion}, from {origin} ({choice.chosen.probability:.2f})")
    if decision.missing:
        lines.append(f"needs {', '.join(decision.missing)}")
    return "\n".join(lines)
