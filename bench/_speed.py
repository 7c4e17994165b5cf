"""Times the embedded judge: beside its bare encoder, with many tools, from a cold start, and beside a generator."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count, islice
from pathlib import Path
from statistics import median

from elm import Decision, ElmError, EmbeddedJudge, Generator, Selector
from elm._judges.embedded.inputs import Input
from elm._rows import read_rows, request_options
from elm._tools.dialects import parse_tools
from elm._tools.model import Tool
from elm.bench._dataset import CORE, LIVE, load
from elm.bench._files import BenchError, Row
from elm.bench._manifest import machine
from elm.bench._statistics import percentile
from elm.bench._tables import Table
from elm.handlers.bfcl import NOW, TIMEZONE

SOURCE = "simple_python"
GENERATED_TOKENS = 256
WARM_UP = "Book 3 seats for Ada Lovelace in Oslo next Friday at 7 pm, 12.5 km away, for 40 euros."
"""Every tool set hears this before it is timed, as a running app's has heard other requests."""
FRESH = """
import json, sys
from elm import EmbeddedJudge, Selector
judge = EmbeddedJudge(sys.argv[1])
for line in sys.stdin:
    tool, messages, clock = json.loads(line)
    print(Selector([tool], judge=judge, threshold=0).decide(messages, **clock).outcome, flush=True)
"""


@dataclass(frozen=True)
class Request:
    messages: list[Row]
    definition: Row
    tool: Tool


def measure(
    model: Path | None,
    requests: int,
    *,
    starts: int,
    sizes: Sequence[int],
    generator: Generator | None,
    rows: Path | None,
) -> Row:
    """Return every figure as JSON-ready data. No judge hears a request twice, since the reader remembers them."""
    chosen = list(islice(_requests(), requests))
    judge = EmbeddedJudge(model)
    result: Row = {"machine": machine(), "judge": judge.identity, "requests": len(chosen)}
    if generator:  # A wrong URL should not cost the whole wait.
        _generate(generator, replace(chosen[0], messages=[{"role": "user", "content": WARM_UP}]), 1)
    result["one_tool"] = _one_tool(judge, chosen)
    result["many_tools"] = _many_tools(judge.folder, chosen, sizes)
    result["rows"] = rows and _own_rows(judge.folder, rows, requests)
    result["fresh_process"] = _fresh(judge.folder, chosen, starts)
    result["generator"] = generator and _generated(generator, chosen, result["one_tool"]["decision_ms"]["median"])
    return result


def _requests() -> Iterator[Request]:
    """Yield dev requests that share neither their words nor their tool's name."""
    seen: set[str] = set()
    for item in load(SOURCE, "dev"):
        messages, (tool,) = item.entry["question"][0], parse_tools(item.tools)
        if seen.isdisjoint(keys := (tool.name, json.dumps(messages))):
            seen.update(keys)
            yield Request(messages, item.tools[0], tool)


def _timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)


def _spread(times: Sequence[float]) -> Row:
    return {"median": round(median(times), 2), "p95": round(percentile(times, 0.95) or 0, 2)}


def _warmed(judge: EmbeddedJudge, tools: Sequence[Tool]) -> Callable[..., Decision]:
    decide = partial(Selector(tools, judge=judge, threshold=0).decide, now=NOW, timezone=TIMEZONE)
    decide(WARM_UP, require=True)
    return decide


def _one_tool(judge: EmbeddedJudge, requests: Sequence[Request]) -> Row:
    """Time each decision, then the encoder alone on exactly the passes that the decision made."""
    reader = judge._model.reader
    encode = reader.encode
    passes: list[Input] = []

    def recording(layout: Input) -> object:
        passes.append(layout)
        return encode(layout)

    reader.encode = recording  # type: ignore[method-assign,assignment]
    decisions, bare, tokens = [], [], []
    for request in requests:
        decide = _warmed(judge, [request.tool])
        passes.clear()
        decisions.append(_timed(partial(decide, request.messages)))
        bare.append(sum(_timed(partial(encode, layout)) for layout in passes))
        tokens.append(sum(len(layout.rows) for layout in passes))
    return {
        "decision_ms": _spread(decisions),
        "encoder_ms": _spread(bare),
        "median_tokens": median(tokens),
        "times_encoder": round(median(decisions) / median(bare), 2),
    }


def _many_tools(folder: Path, requests: Sequence[Request], sizes: Sequence[int]) -> list[Row]:
    """Offer each request its own tool among others. The sizes take turns, so a busy moment costs them all alike."""
    if not sizes:
        return []
    judges = {size: EmbeddedJudge(folder) for size in sizes}
    others = _other_tools(max(sizes), {request.tool.name for request in requests})
    times: dict[int, list[float]] = {size: [] for size in sizes}
    for start in range(0, len(requests), min(sizes)):
        group = requests[start : start + min(sizes)]
        tools = [*(request.tool for request in group), *others]
        deciders = {size: _warmed(judge, tools[:size]) for size, judge in judges.items()}
        for turn, request in enumerate(group):
            for size in (*sizes[turn % len(sizes) :], *sizes[: turn % len(sizes)]):
                times[size].append(_timed(partial(deciders[size], request.messages)))
    fewest = median(times[min(sizes)])
    return [
        {"tools": size, "decision_ms": _spread(own), "times_fewest": round(median(own) / fewest, 2)}
        for size, own in times.items()
    ]


def _own_rows(folder: Path, path: Path, most: int) -> Row:
    """Time a user's rows, spread evenly over the file, each with its own tools, prompt and history."""
    rows = [row for _, row in read_rows(path)]
    judge, times, sizes, tokens = EmbeddedJudge(folder), [], [], []
    for row in rows[:: max(len(rows) // most, 1)][:most]:
        if isinstance(row, ElmError):
            raise row
        decide = _warmed(judge, parse_tools(row.get("tools", ())))
        start = time.perf_counter()
        decision = decide(row.get("messages"), **request_options(row))
        times.append(1000 * (time.perf_counter() - start))
        sizes.append(len(row["tools"]))
        tokens.append(decision.usage.input_tokens)
    if not times:
        raise BenchError(f"{path} has no rows")
    return {
        "file": path.name,
        "decision_ms": _spread(times),
        "median_tools": median(sizes),
        "median_tokens": median(tokens),
    }


def _other_tools(wanted: int, taken: set[str]) -> list[Tool]:
    """Return tools of dev entries. Past the number that have distinct names, they come round again, numbered."""
    found = {tool["name"]: tool for name in (*CORE, *LIVE) for item in load(name, "dev") for tool in item.tools}
    rounds = ({**tool, "name": f"{name}_copy{n}" if n else name} for n in count() for name, tool in found.items())
    return list(parse_tools(islice((tool for tool in rounds if tool["name"] not in taken), wanted)))


def _fresh(folder: Path, requests: Sequence[Request], starts: int) -> Row | None:
    """Start Python anew for one request each time. The last process then decides all of the others too."""
    if not starts:
        return None
    import psutil  # Comes with the `bfcl` extra, as the requests do.

    def ask(process: "subprocess.Popen[str]", request: Request) -> None:
        assert process.stdin and process.stdout
        line = json.dumps([request.definition, request.messages, {"now": NOW, "timezone": TIMEZONE}])
        print(line, file=process.stdin, flush=True)
        if not process.stdout.readline():
            raise BenchError("A fresh process ended without an answer")

    waits, first, most = [], [], 0
    for number in range(starts):
        start = time.perf_counter()
        command = [sys.executable, "-c", FRESH, str(folder)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
            ask(process, requests[number % len(requests)])
            waits.append(time.perf_counter() - start)
            watched = psutil.Process(process.pid)
            first.append(watched.memory_info().rss)
            for request in requests if number == starts - 1 else ():
                ask(process, request)
                most = max(most, watched.memory_info().rss)
    return {
        "starts": starts,
        "first_answer_s": {"median": round(median(waits), 2), "slowest": round(max(waits), 2)},
        "resident_mb": {"first_answer": round(median(first) / 1e6), "most": round(max(most, *first) / 1e6)},
    }


def _generate(generator: Generator, request: Request, tokens: int) -> tuple[float, int, bool]:
    """Return the milliseconds, the tokens written, and whether the limit cut them short."""
    tool = request.tool
    schema = {**tool.root.schema, "type": "object"}
    task = f"Write the arguments for {tool.name} as JSON. {tool.description}\nSchema: {json.dumps(schema)}"
    fields = {
        "messages": [{"role": "system", "content": task}, *request.messages],
        "response_format": {"type": "json_schema", "json_schema": {"name": "arguments", "schema": schema}},
        "max_tokens": tokens,
    }
    start = time.perf_counter()
    reply = generator.complete(fields)
    return 1000 * (time.perf_counter() - start), reply.tokens.output_tokens, reply.choices[0].is_cut_short


def _generated(generator: Generator, requests: Sequence[Request], decision_ms: float) -> Row:
    times, tokens, cut = zip(*(_generate(generator, request, GENERATED_TOKENS) for request in requests), strict=True)
    return {
        "identity": generator.identity,
        "arguments_ms": _spread(times),
        "median_output_tokens": median(tokens),
        "cut_short": sum(cut),
        "times_decision": round(median(times) / decision_ms, 1),
    }


def speed_tables(result: Row) -> Iterator[Table]:
    def row(name: str, times: Row, against: str) -> list[str]:
        return [name, f"{times['median']:,.1f}", f"{times['p95']:,.1f}", against]

    one, many, written = result["one_tool"], result["many_tools"], result["generator"]
    rows = [
        row("bare encoder", one["encoder_ms"], f"{one['median_tokens']:g} tokens"),
        row("1 tool", one["decision_ms"], f"{one['times_encoder']:.2f} x bare encoder"),
    ]
    for size in many:
        ratio = size["decision_ms"]["median"] / one["decision_ms"]["median"]
        rows.append(row(f"{size['tools']:,} tools", size["decision_ms"], f"{ratio:.2f} x 1 tool"))
    if own := result["rows"]:
        rows.append(
            row(own["file"], own["decision_ms"], f"{own['median_tools']:g} tools, {own['median_tokens']:g} tokens")
        )
    note = result["machine"] + "."
    if written:
        rows.append(row("generator", written["arguments_ms"], f"{written['times_decision']:.1f} x 1 tool"))
        note += (
            f" The generator wrote a median of {written['median_output_tokens']:g} tokens, "
            f"and was stopped at {GENERATED_TOKENS} on {written['cut_short']} requests."
        )
    yield Table(f"Latency over {result['requests']} requests", ["", "median ms", "p95 ms", "medians"], rows, note)
    if fresh := result["fresh_process"]:
        waits, memory = fresh["first_answer_s"], fresh["resident_mb"]
        yield Table(
            f"A fresh process (starts: {fresh['starts']})",
            ["", "median", "most"],
            [["seconds to the first answer", *waits.values()], ["resident MB", *memory.values()]],
            "Memory: the median at the first answer, and the most seen after any request.",
        )
