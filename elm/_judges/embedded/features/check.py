"""Describes finished calls for the last question: do they do all and only what was asked, now?"""

import math
from collections.abc import Sequence

from elm._judges.embedded.features.answers import describe_coverage, describe_values
from elm._judges.embedded.features.scene import Scene
from elm._judges.embedded.scored import Features, clip, logit, sigmoid
from elm._judges.questions import PartialCall

KEPT: tuple[str, ...] = (
    "lacking",
    "weakest_choice",
    "weakest_score",
    "values",
    "missed_share",
    "missed_words",
    "unused_free",
)
KEPT += ("free_number", "free_date", "free_name", "all_negated", "all_plain_for_id")
"""What whole answers are weighed by, and still says something here."""


def describe_check(scene: Scene, calls: Sequence[PartialCall], probability: float) -> list[Features]:
    """Return features for "yes", and none for "no"."""
    tools = tuple(dict.fromkeys(call.tool for call in calls))
    exact = scene.check(calls)
    whole = describe_values(scene, calls) | describe_coverage(scene, tools, calls)
    brief = min(max([scene.brief(tool).applies, *scene.clauses.logits(tool)]) for tool in tools)
    features = scene.request | {name: whole[name] for name in KEPT}
    features |= {
        "exact": clip(exact),
        "likely_exact": sigmoid(exact),
        "answer": clip(logit(probability)),
        "probability": probability,
        "brief": clip(brief),
        "likely": sigmoid(brief),
        "calls": math.log(len(calls)),
        "acts": any(call.effect != "reads" for call in calls),
    }
    return [features, {}]
