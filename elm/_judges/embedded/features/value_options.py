"""Describes a parameter's candidates, given the choices made so far."""

import math
from collections.abc import Sequence

from elm._candidates.model import Candidate
from elm._conversation.model import Conversation, per_conversation
from elm._english.requests import SEPARATOR
from elm._english.words import squashed, stems
from elm._judges.embedded.features.scene import Scene
from elm._judges.embedded.features.values import Evidence
from elm._judges.embedded.reader import UNSEEN
from elm._judges.embedded.scored import Features, ScoredCandidate, clip, sentence_ends, sigmoid
from elm._judges.questions import PartialCall, ValueQuestion, home_of
from elm._tools.model import Tool


def value_options(scene: Scene, question: ValueQuestion) -> list[Features]:
    *earlier, call = question.calls
    evidence = scene.evidence(call.tool)[question.param.path]
    twins = [other for other in earlier if other.tool is call.tool]

    def own(sketches: Sequence[PartialCall]) -> list[ScoredCandidate]:
        picks = [pick for sketch in sketches for pick in sketch.picks if pick.param is question.param]
        return [scene.candidates[pick.candidate] for pick in picks if pick.candidate in scene.candidates]

    before, items, previous = own(twins), own([call]), own(twins[-1:])
    beside = [scored for scored in scene.used([call]) if scored not in items]
    # In a list of objects, a value goes with the fields of its own object.
    home = home_of(question.path)
    mates = scene.used([PartialCall(call.tool, tuple(p for p in call.picks if p.path[: len(home)] == home))])
    elsewhere = scene.used([other for other in earlier if other.tool is not call.tool])
    unused = [scored for scored in evidence.strong if not any(map(scored.clashes, before + items + beside))]
    same_so_far = [
        twin
        for twin in twins
        if all(twin.values.get(p.path) == (p.candidate and p.candidate.value) for p in call.picks)
    ]
    counts = scene.read(call.tool).counts
    shared = evidence.features | {
        "later_call": bool(twins),
        "call_number": math.log1p(len(twins)),
        "further_calls": sum(counts[min(len(twins) + 1, 5) :]),
        "had_value": bool(previous),
        "items": math.log1p(len(items)),
        "has_items": bool(items),
        "unused": math.log1p(len(unused)),
        "same_so_far": bool(same_so_far),
        "varied_later": any(len(e.strong) > 1 for e in _after(scene, call, evidence)),
        "nested_begun": len(question.param.path) > 1
        and any(p.candidate and p.path[0] == question.path[0] for p in call.picks),
    }
    if (served := call.tool.served.get(question.param)) and (operation := call.action[1]) is not None:
        shared["for_this_operation" if operation in served else "for_other_operations"] = 1
    rows, twinned, spent = [], scene.used(twins), before + items + beside
    free = max((scored.score for scored in unused), default=UNSEEN)
    shared |= {"best_unused": clip(free), "spare": max(-2, min(len(evidence.strong) - len(twins) - 1, 2)) / 2}
    placed = [mate for mate in mates if mate.span and mate.token is not None]
    telling = [mate for mate in placed if mate not in twinned] or placed  # What no earlier call shares tells the most.
    taken = {squashed(other.candidate.value) for other in beside}
    for candidate in question.candidates:
        scored = scene.candidates[candidate]
        row = shared | scored.features | _placement(evidence, scored, placed, telling)
        row |= _territory(question.conversation, scene, scored, call.tool, question.tools)
        clash = max((other.score for other in beside if other.clashes(scored)), default=None)
        row |= {
            "taken": clash is not None,
            "taken_margin": 0 if clash is None else max(-2, min((scored.score - clash) / 3, 2)),
            "value_taken": bool(taken) and squashed(candidate.value) in taken,
            "used_before": math.log1p(before.count(scored)),
            "part_served": scored.part is not None and any(other.part == scored.part for other in twinned),
            "joins_previous": any(map(scored.before.__contains__, previous + items[-1:])),
            "jumps": max((sigmoid(o.score) for o in scored.before if not any(map(o.clashes, spent))), default=0),
            "nth": scored.ordinal == len(twins),
            "over_unused": clip(scored.score - free),
            "other_role": any(scored.clashes(other) for other in twinned if other not in before),
            "used_last": scored in previous,
            "used_in_list": scored in items,
            "clashes_before": scored not in before and any(map(scored.clashes, before)),
            "value_before": any(
                other is not scored and other.candidate.value == candidate.value for other in before + items
            ),
            "same_record": any(_is_kin(candidate, mate.candidate) for mate in mates),
            "used_elsewhere": any(map(scored.clashes, elsewhere)),
            "next_unused": bool(unused) and scored.clashes(unused[0]),
            "skipped": math.log1p(sum(o.place < scored.place and not o.clashes(scored) for o in unused)),
            "after_previous": bool(previous) and scored.place > previous[-1].place,
            "would_repeat": any(twin.values.get(question.path) == candidate.value for twin in same_so_far),
        }
        if items and (last := items[-1].span) and scored.span and last.turn == scored.span.turn:
            gap = scene.conversation.turns[last.turn].text[last.end : min(scored.span.start, last.end + 200)]
            row |= {"adjoins": bool(SEPARATOR.fullmatch(gap)), "gap": math.log1p(len(gap)) / 2}
            row |= {"closed": any(bracket in gap for bracket in "])}")}
        rows.append(row)
    return [*rows, shared]


@per_conversation
def _territory(
    conversation: Conversation, scene: Scene, scored: ScoredCandidate, tool: Tool, tools: tuple[Tool, ...]
) -> Features:
    """Whether a candidate stands in this tool's part of the request, or in that of another likely tool."""
    others = [other for other in tools if other is not tool and scene.strength(other) > 0]
    ranked = (o for other in others for e in scene.evidence(other).values() for o in e.strong)
    wanted = max((o.score for o in ranked if o.clashes(scored)), default=UNSEEN)
    found: Features = {"others": 1, "beats_others": math.tanh((scored.score - wanted) / 2)} if others else {}
    if scored.span and scored.span.turn == conversation.latest:
        text, ends = conversation.request.text, sentence_ends(conversation, conversation.latest)
        start = max([scored.span.start - 110, 0, *ends[: scored.sentence % 1_000_000][-1:]])
        words = stems(text[start : scored.span.start + 30])
        own, *theirs = (
            len(words & stems(t.name)) + len(words & stems(f"{t.name} {t.gist[:300]}")) for t in (tool, *others)
        )
        found |= {"home": min(own, 6) / 3, "more_at_home": math.tanh((own - max(theirs, default=own)) / 2)}
    return found


def _after(scene: Scene, call: PartialCall, evidence: Evidence) -> list[Evidence]:
    slots = list(scene.evidence(call.tool).values())
    return slots[slots.index(evidence) + 1 :]


def _placement(
    evidence: Evidence, scored: ScoredCandidate, placed: list[ScoredCandidate], telling: list[ScoredCandidate]
) -> Features:
    """How a value sits with those already in its call."""
    if not (placed and scored.span and scored.token is not None):
        return {}
    links = [evidence.reading.links.item(*sorted((scored.token, mate.token or 0))) for mate in placed]
    distance, nearest = min((abs(scored.token - (mate.token or 0)), mate.token or 0) for mate in telling)
    others = [other.token for other in evidence.strong if other.token is not None and not other.clashes(scored)]
    return {
        "placed": 1,
        "link": max(-3, min(sum(links) / len(links) / 2, 3)),
        "weakest_link": max(-3, min(min(links) / 2, 3)),
        "distance": math.log1p(distance) / 2,
        "nearest": all(abs(token - (mate.token or 0)) >= distance for token in others for mate in telling),
        "other_part": scored.part is not None and all(mate.part != scored.part for mate in telling),
        "later_part": scored.part is not None and all(scored.part > (mate.part or 0) for mate in telling),
        "same_sentence": any(mate.sentence == scored.sentence for mate in telling),
        "follows": all(scored.token > (mate.token or 0) for mate in telling),
        "passes": math.log1p(sum(min(scored.token, nearest) < token < max(scored.token, nearest) for token in others)),
        "same_ordinal": scored.ordinal == telling[-1].ordinal,
        "later_sentence": all(scored.sentence > mate.sentence for mate in telling),
    }


def _is_kin(one: Candidate, other: Candidate) -> bool:
    a, b = one.record, other.record
    return bool(a and b and (a is b or a.owner is b or b.owner is a))
