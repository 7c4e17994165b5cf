"""Loads `elm serve` with concurrent clients, and fails on any error, changed answer or growth in memory.

python scripts/soak.py [--clients 16] [--seconds 60] [--workers 1] [--model DIR]
"""

import argparse
import asyncio
import itertools
import statistics
import sys
import time
from collections import Counter
from typing import Any

import httpx
import psutil
from _serving import elm_serve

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


async def soak(url: str, pid: int, clients: int, seconds: float) -> bool:
    numbers, server = itertools.count(), psutil.Process(pid)
    errors: Counter[str] = Counter()
    answers: dict[str, Any] = {}
    latencies: list[float] = []
    memory: list[float] = []
    deadline = time.monotonic() + seconds

    async def client() -> None:
        async with httpx.AsyncClient(base_url=url, timeout=60, trust_env=False) as http:
            while (started := time.monotonic()) < deadline:
                request = body(number := next(numbers))
                try:
                    decision = (await http.post("/v1/chat/completions", json=request)).raise_for_status().json()["elm"]
                except httpx.HTTPError as error:
                    errors[f"{type(error).__name__}: {error}".splitlines()[0]] += 1
                    continue
                latencies.append(time.monotonic() - started)
                del decision["usage"]
                if number % 2 == 0 and answers.setdefault(request["messages"][0]["content"], decision) != decision:
                    errors["The same request got another answer"] += 1

    async def watch() -> None:
        for _ in range(20):
            await asyncio.sleep(seconds / 20)
            memory.append(sum(p.memory_info().rss for p in (server, *server.children(recursive=True))) / 2**20)

    await asyncio.gather(watch(), *(client() for _ in range(clients)))
    middle, end = (statistics.median(memory[start : start + 4]) for start in (8, 16))
    print(f"{clients} clients for {seconds:g} s: {len(latencies)} answers, {errors.total()} errors")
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
    options, rest = parser.parse_known_args()
    with elm_serve(*rest) as (url, pid):
        passed = asyncio.run(soak(url, pid, options.clients, options.seconds))
    print("Passed" if passed else "Failed")
    sys.exit(not passed)
