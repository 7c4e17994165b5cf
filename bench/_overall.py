"""The leaderboard's overall score, worked out as the runner does. What was not run counts as 0."""

from collections import Counter
from collections.abc import Mapping, Sequence

from elm.bench._dataset import MEMORY, MULTI_TURN, REFUSALS, load
from elm.bench._entries import Entry
from elm.bench._files import Row

SIMPLE = ("simple_python", "simple_java", "simple_javascript")
LIVE_CALLS = ("live_simple", "live_multiple", "live_parallel", "live_parallel_multiple")
WEIGHTS = {"non-live": 0.1, "live": 0.1, "irrelevance": 0.1, "multi-turn": 0.3, "memory": 0.2, "web search": 0.2}


def overall(entries: Sequence[Entry]) -> Row:
    sizes = Counter(entry.category for entry in entries)
    right = Counter(entry.category for entry in entries if entry.right)
    # For each part, how much each of its categories weighs within it.
    parts: dict[str, Mapping[str, int]] = {
        "non-live": dict.fromkeys(SIMPLE, 1) | dict.fromkeys(("multiple", "parallel", "parallel_multiple"), 3),
        "live": {name: sizes[name] or len(load(name)) for name in LIVE_CALLS},
        "irrelevance": dict.fromkeys(REFUSALS, 1),
        "multi-turn": dict.fromkeys(MULTI_TURN, 1),
        "memory": dict.fromkeys(MEMORY, 1),
        "web search": dict.fromkeys(("web_search_base", "web_search_no_snippet"), 1),
    }
    scores = {
        part: sum(share * right[name] / sizes[name] for name, share in shares.items() if sizes[name])
        / sum(shares.values())
        for part, shares in parts.items()
    }
    return {
        "score": sum(WEIGHTS[part] * score for part, score in scores.items()),
        "parts": {
            part: {
                "weight": WEIGHTS[part],
                "score": scores[part],
                "not_run": [n for n in names if not sizes[n]],
            }
            for part, names in parts.items()
        },
    }
