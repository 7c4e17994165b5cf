"""What the server counts, for Prometheus."""

import os

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

SHARED = "PROMETHEUS_MULTIPROC_DIR"
BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)
MAX_TOOLS = 1_000
"""Clients name the tools, and every name costs memory for good."""


class Metrics:
    """Two of these need a prefix each: where workers share their counts, equal names overwrite each other."""

    def __init__(self, prefix: str = "elm") -> None:
        self._registry = registry = CollectorRegistry()
        self._tools: set[str] = set()

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"{prefix}_{name}", meaning, labels, registry=registry)

        def histogram(name: str, meaning: str, *labels: str) -> Histogram:
            return Histogram(f"{prefix}_{name}_seconds", meaning, labels, registry=registry, buckets=BUCKETS)

        self.requests = counter("requests", "Requests, by who answered and why.", "api", "answered_by", "reason")
        self.calls = counter("calls", "Tool calls, by who made them.", "tool", "answered_by")
        self.shadow = counter("shadow", "What ELM would have done, against the upstream.", "tool", "reason", "agrees")
        self.rows = counter("rows", "Passed-on requests that were or were not recorded.", "result")
        self.latency = histogram("reply", "From a request's last byte to its reply's headers.", "answered_by")
        self.deciding = histogram("decision", "One decision, with its wait in the queue.")

    def tool(self, name: str) -> str:
        """Return the label for a tool."""
        label = "".join(filter(str.isprintable, name[:128]))
        if len(self._tools) < MAX_TOOLS:
            self._tools.add(label)
        return label if label in self._tools else "(other)"

    def page(self) -> bytes:
        if SHARED not in os.environ:
            return generate_latest(self._registry)
        MultiProcessCollector(workers := CollectorRegistry())  # type: ignore[no-untyped-call]
        return generate_latest(workers)
