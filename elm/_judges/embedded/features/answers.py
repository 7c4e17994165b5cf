"""Describes whole answers by numbers: what they explain of the request, and how well their calls hang together."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import chain, combinations, repeat

from elm._conversation.model import Conversation, Span, per_conversation
from elm._english.requests import COUNTED
from elm._english.words import stems
from elm._judges.embedded.features.scene import Scene
from elm._judges.embedded.scored import Features, ScoredCandidate, clip, sigmoid
from elm._judges.questions import Answer, PartialCall, Pick
from elm._tools.model import Tool
from elm._values import is_temporal, mentions

MENTIONS = ("number", "quote", "name", "date", "identifier", "literal")
SUMMED = (
    *("rival", "name_left", "ends_name", "ends_detail", "plain_for_id", "aside", "replaced", "counts_things"),
    *("after_from", "after_to", "is_default", "by_option", "by_listed", "known_elsewhere", "failed_before"),
    *("in_user", "in_system", "negated", "describes_tool", "starts_stop", "inside_name", "inside_quote", "is_a_quote"),
    *("names_record", "named_pointed", "pointed_margin", "breaks", "form_misfits", "off_place", "key_other"),
)
"""Features of single values that also say something in total."""
TOTALS = tuple(f"all_{name}" for name in SUMMED)
NOTHING = (0.0,) * len(SUMMED)
MOST_CHECKED, CLOSE = 3, 2.0
"""Each costs a pass, so only the best few answers are checked, and only within this of the favourite's score."""
MOST_COMPARED = 40
"""Values of one answer that are compared in pairs."""


def describe(scene: Scene, tools: tuple[Tool, ...], answers: Sequence[Answer]) -> list[Features]:
    """Return features for each answer, the search's favourite first, and then for "none of these is right"."""
    best = answers[0]
    shared = scene.request | {"tools": math.log(len(tools))}
    rows = [
        shared
        | {
            "candidate": 1,
            "favourite": answer is best,
            "behind": (best.score - answer.score) / 2,
            "log_tools": max(answer.log_tools, -9) / 2,
            "log_values": max(answer.log_values, -12) / 2,
            "log_probability": math.log(answer.probability + 1e-6) / 2,
            "probability": answer.probability,
            "more_calls": max(-3, min(len(answer.calls) - len(best.calls), 3)),
        }
        | _tools(scene, tools, answer.calls)
        | describe_values(scene, answer.calls)
        | describe_coverage(scene, tools, answer.calls)
        | _twins(scene, answer.calls)
        | checked
        for answer, checked in zip(answers, chain(_checks(scene, answers), repeat({})), strict=False)
    ]
    return [*rows, shared]


def _checks(scene: Scene, answers: Sequence[Answer]) -> list[Features]:
    """What the reader makes of the favourite and its close rivals, each beside the request."""
    if not scene.reader.settings.checks:
        return []
    close = [answer for answer in answers[:MOST_CHECKED] if answers[0].score - answer.score < CLOSE]
    logits = [scene.check(answer.calls) for answer in close]
    return [
        {"checked": 1, "exact": clip(own), "likely_exact": sigmoid(own), "exact_behind": clip(max(logits) - own)}
        for own in logits
    ]


def _log(logit: float) -> float:
    return math.log(sigmoid(logit) + 1e-3)


def _soft(count: float) -> float:
    return math.copysign(math.log1p(abs(count)), count)


def _tools(scene: Scene, tools: tuple[Tool, ...], calls: Sequence[PartialCall]) -> Features:
    made, parts = Counter(call.tool for call in calls), scene.clauses
    counts = [scene.read(tool).counts[min(n, 5) - 1] for tool, n in made.items()]
    counted = _counted(scene.conversation)
    served = {(call.tool, scored.part) for call in calls for scored in scene.used([call])}
    asks = {(tool, part): ask for tool in tools for part, ask in enumerate(parts.asks(tool))}
    return {
        "calls": math.log(len(calls)),
        "called": math.log(len(made)),
        "applies": _soft(sum(_log(scene.strength(tool)) for tool in made)),
        "left_out": _soft(sum(_log(-scene.strength(tool)) for tool in tools if tool not in made)),
        "weakest_tool": clip(min(map(scene.strength, made))),
        "count": _soft(sum(math.log(p + 1e-2) for p in counts)),
        "as_counted": bool(counted) and len(calls) == max(counted),
        "under_counted": bool(counted) and len(calls) < max(counted),
        "over_counted": bool(counted) and len(calls) > max(counted),
        "unserved_parts": _soft(sum(ask for key, ask in asks.items() if key not in served)),
        "calls_over_parts": _soft(len(calls) - sum(asks.values())) if asks else 0,
    }


@per_conversation
def _counted(conversation: Conversation) -> set[int]:
    """Return how many things the request says there are."""
    return {(match.lastindex or 0) + 1 for match in COUNTED.finditer(conversation.request.text[-2000:])}


def _chosen(pick: Pick) -> float:
    return next(probability for candidate, probability in pick.weighed if candidate is pick.candidate)


def describe_values(scene: Scene, calls: Sequence[PartialCall]) -> Features:
    picks = [(call, pick) for call in calls for pick in call.picks]
    owned = [scene.used([call]) for call in calls]
    ranked = list(dict.fromkeys(scored for own in owned for scored in own))
    slots = [(call, slot) for call in calls for slot in call.tool.slots if slot.path in scene.evidence(call.tool)]
    given = {(id(call), pick.param) for call, pick in picks if pick.candidate}
    stated = [
        scene.evidence(call.tool)[slot.path].reading.stated * (1 if (id(call), slot) in given else -1)
        for call, slot in slots
    ]
    served = [(call, slot, call.action[1] in own) for call in calls for slot, own in call.tool.served.items()]
    pairs = [pair for own in owned for pair in combinations(own[:MOST_COMPARED], 2)]
    # "Last month" gives both ends of a period, which is no clash.
    dated = {scene.scored(pick) for _, pick in picks if pick.candidate and is_temporal(pick.param)}
    ends = sum(a.clashes(b) and a.candidate.value != b.candidate.value for a, b in pairs if a in dated and b in dated)
    shared = [
        sum(any(map(scored.clashes, other)) for scored in own) / (len(own) or 1)
        for (a, own), (b, other) in combinations(zip(calls, owned, strict=True), 2)
        if a.tool is not b.tool
    ]
    totals = map(sum, zip(NOTHING, *(map(scored.features.get, SUMMED, NOTHING) for scored in ranked), strict=True))
    return {name: total and _soft(total) for name, total in zip(TOTALS, totals, strict=True)} | {
        "values": math.log1p(len(ranked)),
        "weakest_choice": min((_chosen(pick) for _, pick in picks), default=1),
        "scores": _soft(sum(_log(scored.score) for scored in ranked)),
        "weakest_score": clip(min((scored.score for scored in ranked), default=3)),
        "stated": _soft(sum(map(_log, stated))),
        "lacking": _soft(sum(len(call.lacking) for call in calls)),
        "off_operation": _soft(sum((id(call), slot) in given for call, slot, is_due in served if not is_due)),
        "idle_for_operation": _soft(sum((id(call), slot) not in given for call, slot, is_due in served if is_due)),
        "clashes": _soft(sum(a.clashes(b) for a, b in pairs) - ends),
        "range_ends": _soft(ends),
        "equal_values": _soft(sum(a.candidate.value == b.candidate.value and a.claim != b.claim for a, b in pairs)),
        "crosses_parts": _soft(sum(len({scored.part for scored in own} - {None}) > 1 for own in owned)),
        "wrong_part": _soft(sum(scored.features.get("part_margin", 0) < -0.3 for own in owned for scored in own)),
        "shared_by_tools": max(shared, default=0),
    }


def describe_coverage(scene: Scene, tools: tuple[Tool, ...], calls: Sequence[PartialCall]) -> Features:
    """How much of the request no call accounts for."""
    conversation, used, called = scene.conversation, set(scene.used(calls)), {call.tool for call in calls}
    text = conversation.request.text
    taken = [scored.span for scored in used if scored.span]

    def is_free(span: Span | None) -> bool:
        return not (span and any(map(span.overlaps, taken)))

    strong = {
        t: [scored for e in scene.evidence(t).values() for scored in e.strong if scored not in used] for t in tools
    }
    own = [scored for tool in called for scored in strong[tool]]
    spoken = mentions(conversation, conversation.latest) if len(text) < 4000 else ()
    free = Counter(mention.kind for mention in spoken if is_free(mention.span))
    asked = conversation.request_stems
    about = (f"{tool.name} {tool.gist[:300]} {' '.join(slot.name for slot in tool.slots)}" for tool in called)
    explained = asked & frozenset().union(*map(stems, (*about, *(conversation.text(span)[:400] for span in taken))))
    missed = len(asked) - len(explained)
    return {f"free_{kind}": math.log1p(free[kind]) for kind in MENTIONS} | {
        "unused": _soft(sum(-_log(-scored.score) for scored in own)),
        "unused_free": _soft(sum(-_log(-scored.score) for scored in own if is_free(scored.span))),
        "unused_options": _soft(sum(sigmoid(scored.score) for scored in own if scored.candidate.from_schema)),
        "others_free": _soft(
            sum(sigmoid(scored.score) for t in tools if t not in called for scored in strong[t] if is_free(scored.span))
        ),
        "missed_words": math.log1p(missed),
        "missed_share": missed / (len(asked) or 1),
        "missed_names": _soft(len(asked & stems(" ".join(tool.name for tool in tools)) - explained)),
    }


def _twins(scene: Scene, calls: Sequence[PartialCall]) -> Features:
    """Calls to one tool tend to fill the same parameters, from stretches of their own, in the same order."""
    totals: dict[str, float] = Counter()  # type: ignore[assignment]
    for a, b in combinations(calls[:8], 2):
        if a.tool is b.tool:
            for name, value in _pair(scene, a, b).items():
                totals[name] += value
    pairs = sum(a.tool is b.tool for a, b in combinations(calls[:8], 2))
    if not pairs:
        return {}
    first = [call for call in calls if call.tool is max((c.tool for c in calls), key=[c.tool for c in calls].count)]
    columns = {path: {repr(call.values.get(path)) for call in first} for path in first[0].values}
    sizes = [len(values) for values in columns.values() if len(values) > 1]
    return {name: total / pairs for name, total in totals.items()} | {
        "twins": 1,
        "is_product": len(sizes) > 1 and math.prod(sizes) == len(first),
        "is_ragged": any(size < len(first) for size in sizes) and math.prod(sizes) != len(first),
    }


def _pair(scene: Scene, a: PartialCall, b: PartialCall) -> Features:
    left, right = ({pick.path: scored for pick in c.picks if (scored := scene.scored(pick))} for c in (a, b))
    differing = [path for path in left if path in right and left[path] is not right[path]][:MOST_COMPARED]
    ours, theirs = [left[path] for path in differing], [right[path] for path in differing]
    orders = [
        (left[p].place < left[q].place) == (right[p].place < right[q].place) for p, q in combinations(differing, 2)
    ]
    forward = [x.place < y.place for x, y in zip(ours, theirs, strict=True)]
    spans = sorted(
        (min(side), max(side)) for side in ([scored.place for scored in own] for own in (ours, theirs)) if side
    )

    def link(x: ScoredCandidate, y: ScoredCandidate) -> float:
        if x.token is None or y.token is None:
            return 0
        links = next(iter(scene.evidence(a.tool).values())).reading.links
        return links.item(*sorted((x.token, y.token))) if max(x.token, y.token) < len(links) else 0

    together = [link(x, y) for own in (ours, theirs) for x, y in combinations(own, 2)]
    apart = [link(x, y) for x in ours for y in theirs]
    return {
        "differing": math.log1p(len(differing)),
        "other_slots": _soft(len(left.keys() ^ right.keys())),
        "is_subset": any(all(x.values.get(p) == v for p, v in y.values.items()) for x, y in ((a, b), (b, a))),
        "disorder": orders.count(False) / (len(orders) or 1),
        "crossed": len(set(forward)) > 1,
        "own_stretches": len(differing) > 1 and spans[0][1] < spans[1][0],
        "swapped": _soft(sum(x.clashes(y) for p, x in left.items() for q, y in right.items() if p[0] != q[0])),
        "overlapping": _soft(sum(x.clashes(y) for x, y in zip(ours, theirs, strict=True))),
        "same_value": _soft(sum(x.candidate.value == y.candidate.value for x, y in zip(ours, theirs, strict=True))),
        "coordinated": any(y in x.after or y in x.before for x, y in zip(ours, theirs, strict=True)),
        "unlike": _soft(sum(_shape(x) != _shape(y) for x, y in zip(ours, theirs, strict=True))),
        "together": _soft(sum(map(_log, together))),
        "apart": _soft(sum(_log(-logit) for logit in apart)),
    }


def _shape(scored: ScoredCandidate) -> tuple[object, ...]:
    text = str(scored.candidate.value)[:40]
    return scored.candidate.conversion, text[:1].isupper(), text[:1].isdigit(), scored.features.get("is_a_quote")
