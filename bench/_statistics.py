"""The few statistics that reports need."""

import math
from collections.abc import Sequence
from statistics import NormalDist

Z = NormalDist().inv_cdf(0.975)


def ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def wilson(correct: int, total: int) -> tuple[float, float]:
    """Return the 95% Wilson score interval of a proportion."""
    centre = (correct + Z**2 / 2) / (total + Z**2)
    half = Z * math.sqrt(correct * (total - correct) / total + Z**2 / 4) / (total + Z**2)
    return max(0.0, centre - half), min(1.0, centre + half)


def mcnemar(won: int, lost: int) -> float:
    """Return the exact two-sided p-value for entries that only one of two runs got right."""
    tail = sum(math.comb(won + lost, k) for k in range(min(won, lost) + 1))
    return min(1.0, 2 * tail / (1 << (won + lost)))


def kappa(pairs: Sequence[tuple[bool, bool]]) -> float | None:
    """Return Cohen's kappa, or None where chance alone would agree always."""
    first, second = (sum(side) / len(pairs) for side in zip(*pairs, strict=True))
    chance = first * second + (1 - first) * (1 - second)
    observed = sum(a == b for a, b in pairs) / len(pairs)
    return ratio(observed - chance, 1 - chance)


def percentile(values: Sequence[float], share: float) -> float | None:
    """Return the nearest-rank percentile."""
    return sorted(values)[math.ceil(share * len(values)) - 1] if values else None
