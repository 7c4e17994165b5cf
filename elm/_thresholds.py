"""How much confidence each outcome needs."""

import math

from elm._assembly.calls import Planned
from elm._assembly.search import Plan
from elm._english.schemas import Effect
from elm._policy import Policy

DEFAULT_THRESHOLD = 0.8
DOUBT: dict[Effect, float] = {"reads": 1, "acts": 0.8, "destroys": 0.5}
"""The share of the selector's doubt that a call is allowed, by what it does."""
TO_ASK = 0.5
"""A needless question does less harm than a wrong call, so `missing` never needs more than this."""


def needed_to_call(threshold: float, plan: Plan, policy: Policy) -> float:
    return max(_needed(threshold, plan, planned, policy) for planned in plan.calls) if threshold else 0


def max_threshold(plan: Plan, policy: Policy) -> float:
    """Return the highest threshold at which a plan's calls are made."""

    def highest(planned: Planned) -> float:
        least, most = (_needed(threshold, plan, planned, policy) for threshold in (0, 1))  # It is linear in between.
        if plan.probability >= most:
            return 1.0
        return (plan.probability - least) / (most - least) if plan.probability > least else 0.0

    return min(map(highest, plan.calls))


def _needed(threshold: float, plan: Plan, planned: Planned, policy: Policy) -> float:
    effect = planned.sketch.effect
    if plan.is_withheld and effect != "reads":
        return math.inf
    if (stated := policy.threshold(planned.tool.name)) is not None:
        return math.inf if plan.unasked else stated
    if planned.tool.threshold is not None:
        return planned.tool.threshold
    return math.inf if plan.unasked else 1 - (1 - threshold) * DOUBT[effect]


def needed_to_ask(threshold: float) -> float:
    return min(threshold, TO_ASK)
