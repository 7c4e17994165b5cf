"""Loads `elm serve` with concurrent clients, and fails on any error, changed answer or growth in memory.

python scripts/soak.py [--clients 16] [--seconds 60] [--gateway] [--workers 1] [--model DIR]

With --gateway, a model that answers at once stands behind the server, and the cost of passing a request on is timed.
"""

import argparse
import asyncio
import itertools
import json
import multiprocessing
import statistics
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import httpx
import psutil
from _serving import elm_serve
from prometheus_client.parser import text_string_to_metric_families

CHAT = "/v1/chat/completions"
TIMED = 100
GROWTH = 1.05
"""The most that resident memory may grow from the middle of the run to its end."""
REQUESTS = (
    "weather in Oslo and Lisbon tomorrow",
    "set a timer for an hour and a half",
    "remind me on Friday at 4pm to call Jo",
    "set a timer",
    "thanks, that's all",
    "Some notes first. " * 200 + "Now, what is the weather in Lima?",
)
TOOLS = {
    "get_weather": (
        "Get a city's forecast.",
        {"city": {"type": "string"}, "day": {"type": "string", "format": "date"}},
    ),
    "set_timer": ("Start a countdown.", {"seconds": {"type": "integer"}}),
    "remind": ("Set a reminder.", {"what": {"type": "string"}, "when": {"type": "string", "format": "date-time"}}),
}


def body(number: int) -> dict[str, Any]:
    """Every other request brings text and a tool that the server has never seen, to fill whatever it caches."""
    tools = [
        {"name": name, "description": text, "parameters": {"properties": fields, "required": list(fields)[:1]}}
        for name, (text, fields) in TOOLS.items()
    ]
    text = REQUESTS[number // 2 % len(REQUESTS)]
    if number % 2:
        tools.append({"name": f"open_locker_{number}", "description": f"Open locker {number}.", "parameters": {}})
        text += f" (ticket {number})"
    clock = {"now": "2026-03-04T10:00", "timezone": "Europe/Oslo"}
    return {"model": "elm", "messages": [{"role": "user", "content": text}], "tools": tools, "elm": clock}


class Model(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        reply = json.dumps({"choices": [{"message": {"content": "Hello."}, "finish_reason": "stop"}]}).encode()
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(reply), reply))


class ModelServer(ThreadingHTTPServer):
    request_queue_size = 256


@contextmanager
def upstream() -> Iterator[str]:
    """Yield the address of a model in a process of its own."""
    with ModelServer(("127.0.0.1", 0), Model) as server:
        process = multiprocessing.get_context("fork").Process(target=server.serve_forever)
        process.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            process.terminate()


def time_passing_on(gateway: str, direct: str) -> None:
    """Send the same request both ways in turn, and take off what the gateway says that it spent deciding."""
    request = body(0) | {"messages": [{"role": "user", "content": "thanks, that's all"}]}
    with httpx.Client(trust_env=False) as http:

        def seconds(url: str) -> float:
            return http.post(url + CHAT, json=request).raise_for_status().elapsed.total_seconds()

        def deciding() -> float:
            families = text_string_to_metric_families(http.get(f"{gateway}/metrics").text)
            return sum(s.value for family in families for s in family.samples if s.name == "elm_decision_seconds_sum")

        plain, added = [], []
        for _ in range(TIMED):
            plain.append(seconds(direct))
            before, through = deciding(), seconds(gateway)
            added.append(through - (deciding() - before) - plain[-1])
    cuts = [cut * 1000 for cut in statistics.quantiles(added, n=20)]
    print(f"A direct request takes {statistics.median(plain) * 1000:.1f} ms")
    print(f"Passing it on adds, beyond the decision: median {cuts[9]:.1f} ms, 95th percentile {cuts[18]:.1f} ms")


async def soak(url: str, pid: int, clients: int, seconds: float) -> bool:
    numbers, server = itertools.count(), psutil.Process(pid)
    errors: Counter[str] = Counter()
    reasons: Counter[str] = Counter()
    answers: dict[str, Any] = {}
    latencies: list[float] = []
    memory: list[float] = []
    deadline = time.monotonic() + seconds

    async def client() -> None:
        async with httpx.AsyncClient(base_url=url, timeout=60, trust_env=False) as http:
            while (started := time.monotonic()) < deadline:
                request = body(number := next(numbers))
                try:
                    reply = (await http.post(CHAT, json=request)).raise_for_status()
                except httpx.HTTPError as error:
                    errors[f"{type(error).__name__}: {error}".splitlines()[0]] += 1
                    continue
                latencies.append(time.monotonic() - started)
                reasons[reply.headers["x-elm-reason"]] += 1
                if reply.headers["x-elm-reason"] == "error":
                    errors["ELM failed, and passed the request on"] += 1
                if reply.headers["x-elm-answered-by"] != "elm":
                    continue
                decision = reply.json()["elm"] | {"usage": None}
                if number % 2 == 0 and answers.setdefault(request["messages"][0]["content"], decision) != decision:
                    errors["The same request got another answer"] += 1

    async def watch() -> None:
        for _ in range(20):
            await asyncio.sleep(seconds / 20)
            memory.append(sum(p.memory_info().rss for p in (server, *server.children(recursive=True))) / 2**20)

    await asyncio.gather(watch(), *(client() for _ in range(clients)))
    middle, end = (statistics.median(memory[start : start + 4]) for start in (8, 16))
    print(f"{clients} clients for {seconds:g} s: {len(latencies)} answers, {errors.total()} errors")
    print("Reasons: " + ", ".join(f"{count} {reason}" for reason, count in reasons.most_common()))
    for message, count in errors.most_common():
        print(f"  {count} x {message}")
    if len(latencies) > 1:
        cuts = statistics.quantiles(latencies, n=20)
        print(f"Latency with queueing: median {cuts[9] * 1000:.0f} ms, 95th percentile {cuts[18] * 1000:.0f} ms")
    print(f"Resident memory: {memory[0]:.0f} MiB at first, {middle:.0f} in the middle, {end:.0f} at the end")
    if end > middle * GROWTH:
        print(f"Memory grew by more than {GROWTH - 1:.0%} in the second half")
    return bool(latencies) and not errors and end <= middle * GROWTH


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0], epilog="Other options go to `elm serve`.")
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--gateway", action="store_true")
    options, rest = parser.parse_known_args()
    with ExitStack() as stack:
        model = stack.enter_context(upstream()) if options.gateway else None
        url, pid = stack.enter_context(elm_serve(*rest, *(["--upstream", f"{model}/v1"] if model else [])))
        if model:
            time_passing_on(url, model)
        passed = asyncio.run(soak(url, pid, options.clients, options.seconds))
    print("Passed" if passed else "Failed")
    sys.exit(not passed)
