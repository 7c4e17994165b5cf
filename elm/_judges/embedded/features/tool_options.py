"""Describes the options of a further call or object, given the choices made so far."""

import math
from collections.abc import Sequence

from elm._conversation.model import Conversation, per_conversation
from elm._english.words import stems
from elm._judges.embedded.features.intent import tool_cues
from elm._judges.embedded.features.scene import Scene
from elm._judges.embedded.features.values import Evidence
from elm._judges.embedded.reader import UNSEEN
from elm._judges.embedded.scored import Features, ScoredCandidate, clip, sigmoid
from elm._judges.questions import ItemQuestion, PartialCall, ToolQuestion
from elm._tools.model import Tool


def tool_options(scene: Scene, question: ToolQuestion) -> list[Features]:
    tools, calls = question.tools, question.calls
    used, called = scene.used(calls), [call.tool for call in calls]
    strengths = [scene.strength(tool) / 3 for tool in tools]
    shared = scene.request | {"first": not calls, "calls": math.log1p(len(calls))}
    if calls:
        # Numbers and names that nothing has used yet suggest that another call is due.
        shared["explained"] = math.log1p(len({scored.place for scored in used}))
    rows = []
    for rank, tool in enumerate(tools):
        made, counts = called.count(tool), scene.read(tool).counts
        fresh = [s for other, s in zip(tools, strengths, strict=True) if other is not tool and other not in called]
        slots = list(scene.evidence(tool).values())
        row = (
            shared
            | _tool(question.conversation, scene, tool)
            | _leftovers(slots, used)
            | _open_parts(scene, tool, calls)
        )
        row |= {
            "rank": math.log1p(rank),
            "margin": min(strengths[rank] - max(fresh, default=-2), 3),
            "skips": any(other not in called for other in tools[:rank]),
            "goes_back": bool(calls) and rank < tools.index(called[-1]),
        }
        if made:
            more = sum(counts[min(made, 4) :]) / (sum(counts[min(made - 1, 4) :]) + 1e-6)
            expected = [len(e.strong) for e in slots if not e.features["repeated"]]
            soft = [math.expm1(e.features["values"]) for e in slots if not e.features["repeated"]]
            shares = [math.expm1(e.features["peer_values"]) for e in slots if not e.features["repeated"]]
            row |= {
                "again": 1,
                "brief_more": sum(scene.brief(tool).counts[min(made, 4) :]),
                "made": math.log(made),
                "more": math.log((more + 1e-3) / (1.001 - more)) / 3,
                "values_beyond": max(-2, min(max(expected, default=0) - made, 2)),
                "soft_beyond": max(-2, min(max(soft, default=0) - made, 2)),
                "mean_beyond": max(-2, min(sum(soft) / (sum(value > 0.3 for value in soft) or 1) - made, 2)),
                "peers_beyond": max(-2, min(max(shares, default=0) - made, 2)),
                "product_beyond": math.prod(filter(None, expected)) > made,
                "varying": min(sum(count > 1 for count in expected), 3) / 2,
            }
        elif calls:
            own = stems(f"{tool.name} {tool.gist[:300]}") & scene.conversation.request_stems
            taken = stems(" ".join(f"{other.name} {other.gist[:300]}" for other in called))
            row |= {
                "new_words": min(len(own - taken), 4) / 2,
                "new_name_words": min(len(own & stems(tool.name) - taken), 3) / 2,
                "behind": min(strengths[0] - strengths[rank], 3),
            }
        rows.append(row)
    return [*rows, shared]


def item_options(scene: Scene, question: ItemQuestion) -> list[Features]:
    evidence = scene.evidence(question.calls[-1].tool)
    slots = [evidence[leaf.path] for leaf in question.param.leaves() if leaf.path in evidence]
    return [{"item": 1, "candidate": 1} | _leftovers(slots, scene.used(question.calls)), {"item": 1}]


@per_conversation
def _tool(conversation: Conversation, scene: Scene, tool: Tool) -> Features:
    """What does not depend on the calls so far."""
    brief, full = scene.applies(tool)
    slots, asked = list(scene.evidence(tool).values()), conversation.request_stems
    best = [(e.features["required"], max((scored.score for scored in e.ranked), default=UNSEEN)) for e in slots]
    required = [score for needed, score in best if needed]
    name, about = stems(tool.name), stems(tool.gist[:300])
    earlier = conversation.turns[: conversation.latest]
    return tool_cues(scene.text, tool) | {
        "candidate": 1,
        "brief": brief / 3,
        "full": full / 3,
        "chosen": 1 / (sum(math.exp(min(r.applies - brief, 30)) for r in scene.briefs.values()) + math.exp(-brief)),
        "rivals": math.log(len(scene.briefs)),
        "named_thing": max((e.features.get("best_named", 0) for e in slots), default=0),
        "likely": sigmoid((brief + full) / 2),
        "slots": math.log1p(len(slots)),
        "no_required": not required,
        "weakest_required": max(min(required, default=0), -9) / 3,
        "required_found": sum(map(sigmoid, required)) / (len(required) or 1),
        "found": math.log1p(sum(sigmoid(score) for _, score in best)),
        "name_asked": len(name & asked) / (len(name) or 1),
        "name_unasked": min(len(name - asked), 4) / 2,
        "about_asked": len(about & asked) / (len(about) or 1),
        "asked_covered": len(asked & (name | about)) / (len(asked) or 1),
        "similarity": scene.similarity.get(tool, 0),
        "most_similar": scene.similarity.get(tool, 0) - max(scene.similarity.values(), default=0),
        "in_request": any(scored.features.get("in_request") for e in slots for scored in e.strong),
        "called_last": [tool.name] == [t.name for t in earlier if t.role == "call"][-1:],
        "called_before": any(t.name == tool.name for t in earlier),
    }


def _open_parts(scene: Scene, tool: Tool, calls: Sequence[PartialCall]) -> Features:
    """Whether a part of the request asks for the tool, and no call answers it yet."""
    if not scene.clauses.windows:
        return {}
    asks, own = scene.clauses.asks(tool), [call for call in calls if call.tool is tool]
    counts = [sum(n * p for n, p in enumerate(g[tool].counts, 1)) if tool in g else 1 for g in scene.clauses.verdicts]
    mine, anyone = {scored.part for scored in scene.used(own)}, {scored.part for scored in scene.used(calls)}
    return {
        "parts": math.log(len(asks)),
        "best_part": clip(max(scene.clauses.logits(tool))),
        "wins_part": max(asks),
        "parts_beyond": max(-2, min(sum(asks) - len(own), 2)),
        "counts_beyond": max(-2, min(sum(a * n for a, n in zip(asks, counts, strict=True)) - len(own), 2)),
        "open_part": max((ask for part, ask in enumerate(asks) if part not in mine), default=0),
        "vacant_part": max((ask for part, ask in enumerate(asks) if part not in anyone), default=0),
    }


def _leftovers(slots: Sequence[Evidence], used: Sequence[ScoredCandidate]) -> Features:
    """How much of the evidence for these slots no call has used yet."""
    best = [next((s.score for s in e.ranked if not any(map(s.clashes, used))), UNSEEN) for e in slots]
    required = [score for score, e in zip(best, slots, strict=True) if e.reading.param.required]
    strong = [scored for e in slots for scored in e.strong]
    unused = [scored for scored in strong if not any(map(scored.clashes, used))]
    left = len(unused)
    taken = [scored for e in slots if not e.features["repeated"] for scored in e.ranked if scored in used]
    neighbours = [
        other for scored in taken for other in scored.before + scored.after if not any(map(other.clashes, used))
    ]
    joined = [0.3 + 0.7 * sigmoid(other.score + 1) for other in neighbours]
    return {
        "best_free": max(*best, -9, -9) / 3,
        "weakest_free": max(min(required, default=0), -9) / 3,
        "free_slots": sum(map(sigmoid, best)) / (len(best) or 1),
        "free_strong": math.log1p(left),
        "free_owned": math.log1p(sum(scored.features.get("owned", sigmoid(scored.score)) for scored in unused)),
        "free_new": math.log1p(len({o.spelled for o in unused} - {o.spelled for o in used})),
        "free_joined": max(joined, default=0),
        "free_share": left / (len(strong) or 1),
    }
