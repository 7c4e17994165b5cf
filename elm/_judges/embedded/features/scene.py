"""Describes each option of a question by numbers, given the choices made so far."""

import math
from collections.abc import Sequence

from elm._candidates.model import Candidate
from elm._conversation.model import Conversation, per_conversation
from elm._english.requests import SEPARATOR
from elm._english.words import squashed, stems
from elm._judges.embedded.clauses import Clauses
from elm._judges.embedded.features.intent import request_cues, tool_cues
from elm._judges.embedded.features.values import Evidence, gather
from elm._judges.embedded.reader import UNSEEN, Reader, Reading
from elm._judges.embedded.scored import Features, ScoredCandidate, clip, sentence_ends, sigmoid
from elm._judges.questions import ItemQuestion, PartialCall, Pick, Question, ToolQuestion, ValueQuestion
from elm._tools.model import Tool

FINALISTS = 6
OUT_OF_THE_RUNNING = -4.0


@per_conversation
def scene_of(conversation: Conversation, reader: Reader) -> "Scene":
    return Scene(reader, conversation)


class Scene:
    """One conversation as the reader saw it."""

    def __init__(self, reader: Reader, conversation: Conversation) -> None:
        self.reader, self.conversation = reader, conversation
        self._evidence: dict[Tool, dict[tuple[str, ...], Evidence]] = {}
        self._scored: dict[Candidate, ScoredCandidate] = {}
        self._tools: dict[Tool, Features] = {}
        self._territories: dict[tuple[ScoredCandidate, tuple[Tool, ...]], Features] = {}
        self._has_results = any(turn.role == "tool" for turn in conversation.turns)
        self._text = conversation.request.text[-2000:]
        self.request = request_cues(self._text) | {
            "follow_up": sum(turn.role == "user" for turn in conversation.turns) > 1,
            "answers": any(
                t.role == "assistant" and "?" in t.text for t in conversation.turns[: conversation.latest][-1:]
            ),
        }
        self.clauses = Clauses(reader, conversation)
        self._strengths: dict[Tool, float] = {}
        self._brief: dict[Tool, Reading] = {}
        self.similarity: dict[Tool, float] = {}
        """By word embeddings, from the shortlist."""

    def compare(self, tools: Sequence[Tool]) -> dict[Tool, float]:
        """Return whether each tool applies. More than fit one pass meet in heats, and the best in a final."""
        found = self.reader.compare(self.conversation, tools)
        ranked = sorted(tools, key=lambda tool: (-found[tool].applies, tool.name))[:FINALISTS]
        finalists = [tool for tool in ranked if found[tool].applies > OUT_OF_THE_RUNNING]
        if len(tools) > self.reader.settings.side_by_side >= len(finalists) > 1:
            found |= self.reader.compare(self.conversation, finalists)
        self._brief |= found
        return {tool: reading.applies for tool, reading in found.items()}

    def brief(self, tool: Tool) -> Reading:
        if tool not in self._brief:
            self.compare([tool])
        return self._brief[tool]

    def read(self, tool: Tool) -> Reading:
        return self.reader.read(self.conversation, tool)

    def evidence(self, tool: Tool) -> dict[tuple[str, ...], Evidence]:
        if tool not in self._evidence:
            found = self._evidence[tool] = gather(self.conversation, tool, self.clauses.read(tool))
            self._scored |= {scored.candidate: scored for evidence in found.values() for scored in evidence.ranked}
            logits, margins = self.clauses.logits(tool), self.clauses.margins(tool)
            for scored in (scored for evidence in found.values() for scored in evidence.ranked):
                if (part := self.clauses.of(scored.span)) is not None:
                    scored.part = part
                    scored.features |= {"in_part": 1, "part": clip(logits[part]), "part_margin": clip(margins[part])}
                    scored.features["best_part"] = clip(logits[part] - max(logits))
        return self._evidence[tool]

    def strength(self, tool: Tool) -> float:
        if tool not in self._strengths:
            whole = sum(self.applies(tool)) / 2
            self._strengths[tool] = (whole + max([whole, *self.clauses.logits(tool)])) / 2
        return self._strengths[tool]

    def applies(self, tool: Tool) -> tuple[float, float]:
        """Return the brief and the full reading's logits. Only the brief one counts once results are in view."""
        brief = self.brief(tool).applies
        return brief, brief if self._has_results else self.read(tool).applies

    def features(self, question: Question) -> list[Features]:
        """Return one set of features for each option."""
        if isinstance(question, ToolQuestion):
            return self._tool_options(question)
        if isinstance(question, ValueQuestion):
            return self._value_options(question)
        assert isinstance(question, ItemQuestion)
        call = question.calls[-1]
        evidence = self.evidence(call.tool)
        slots = [evidence[leaf.path] for leaf in question.param.leaves() if leaf.path in evidence]
        return [{"item": 1, "candidate": 1} | _leftovers(slots, self.used(question.calls)), {"item": 1}]

    def scored(self, pick: Pick) -> ScoredCandidate | None:
        return self._scored.get(pick.candidate) if pick.candidate else None

    def used(self, calls: Sequence[PartialCall]) -> list[ScoredCandidate]:
        return [self._scored[p.candidate] for call in calls for p in call.picks if p.candidate in self._scored]

    def _tool(self, tool: Tool) -> Features:
        if tool not in self._tools:
            brief, full = self.applies(tool)
            slots, asked = list(self.evidence(tool).values()), self.conversation.request_stems
            best = [(e.features["required"], max((scored.score for scored in e.ranked), default=UNSEEN)) for e in slots]
            required = [score for needed, score in best if needed]
            name, about = stems(tool.name), stems(tool.gist[:300])
            earlier = self.conversation.turns[: self.conversation.latest]
            self._tools[tool] = tool_cues(self._text, tool) | {
                "candidate": 1,
                "brief": brief / 3,
                "full": full / 3,
                "chosen": 1
                / (sum(math.exp(min(r.applies - brief, 30)) for r in self._brief.values()) + math.exp(-brief)),
                "rivals": math.log(len(self._brief)),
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
                "similarity": self.similarity.get(tool, 0),
                "most_similar": self.similarity.get(tool, 0) - max(self.similarity.values(), default=0),
                "in_request": any(scored.features.get("in_request") for e in slots for scored in e.strong),
                "called_last": [tool.name] == [t.name for t in earlier if t.role == "call"][-1:],
                "called_before": any(t.name == tool.name for t in earlier),
            }
        return self._tools[tool]

    def _tool_options(self, question: ToolQuestion) -> list[Features]:
        tools, calls = question.tools, question.calls
        used, called = self.used(calls), [call.tool for call in calls]
        strengths = [self.strength(tool) / 3 for tool in tools]
        shared = self.request | {"first": not calls, "calls": math.log1p(len(calls))}
        if calls:
            # Numbers and names that nothing has used yet suggest that another call is due.
            shared["explained"] = math.log1p(len({scored.place for scored in used}))
        rows = []
        for rank, tool in enumerate(tools):
            made, counts = called.count(tool), self.read(tool).counts
            fresh = [s for other, s in zip(tools, strengths, strict=True) if other is not tool and other not in called]
            slots = list(self.evidence(tool).values())
            row = shared | self._tool(tool) | _leftovers(slots, used) | self._open_parts(tool, calls)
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
                    "brief_more": sum(self.brief(tool).counts[min(made, 4) :]),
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
                own = stems(f"{tool.name} {tool.gist[:300]}") & self.conversation.request_stems
                taken = stems(" ".join(f"{other.name} {other.gist[:300]}" for other in called))
                row |= {
                    "new_words": min(len(own - taken), 4) / 2,
                    "new_name_words": min(len(own & stems(tool.name) - taken), 3) / 2,
                    "behind": min(strengths[0] - strengths[rank], 3),
                }
            rows.append(row)
        return [*rows, shared]

    def _open_parts(self, tool: Tool, calls: Sequence[PartialCall]) -> Features:
        """Whether a part of the request asks for the tool, and no call answers it yet."""
        if not self.clauses.windows:
            return {}
        logits, margins, own = (
            self.clauses.logits(tool),
            self.clauses.margins(tool),
            [c for c in calls if c.tool is tool],
        )
        asks = [sigmoid(logit) * sigmoid(margin + 1) for logit, margin in zip(logits, margins, strict=True)]
        counts = [
            sum(n * p for n, p in enumerate(g[tool].counts, 1)) if tool in g else 1 for g in self.clauses.verdicts
        ]
        mine, anyone = {scored.part for scored in self.used(own)}, {scored.part for scored in self.used(calls)}
        return {
            "parts": math.log(len(asks)),
            "best_part": clip(max(logits)),
            "wins_part": max(asks),
            "parts_beyond": max(-2, min(sum(asks) - len(own), 2)),
            "counts_beyond": max(-2, min(sum(a * n for a, n in zip(asks, counts, strict=True)) - len(own), 2)),
            "open_part": max((ask for part, ask in enumerate(asks) if part not in mine), default=0),
            "vacant_part": max((ask for part, ask in enumerate(asks) if part not in anyone), default=0),
        }

    def _value_options(self, question: ValueQuestion) -> list[Features]:
        *earlier, call = question.calls
        evidence = self.evidence(call.tool)[question.param.path]
        twins = [other for other in earlier if other.tool is call.tool]

        def own(sketches: Sequence[PartialCall]) -> list[ScoredCandidate]:
            picks = [pick for sketch in sketches for pick in sketch.picks if pick.param is question.param]
            return [self._scored[pick.candidate] for pick in picks if pick.candidate in self._scored]

        before, items, previous = own(twins), own([call]), own(twins[-1:])
        beside = [scored for scored in self.used([call]) if scored not in items]
        # In a list of objects, a value goes with the fields of its own object.
        home = question.path[: max((i + 1 for i, s in enumerate(question.path[:-1]) if isinstance(s, int)), default=0)]
        mates = self.used([PartialCall(call.tool, tuple(p for p in call.picks if p.path[: len(home)] == home))])
        elsewhere = self.used([other for other in earlier if other.tool is not call.tool])
        unused = [scored for scored in evidence.strong if not any(map(scored.clashes, before + items + beside))]
        same_so_far = [
            twin
            for twin in twins
            if all(twin.values.get(p.path) == (p.candidate and p.candidate.value) for p in call.picks)
        ]
        counts = self.read(call.tool).counts
        shared = evidence.features | {
            "later_call": bool(twins),
            "call_number": math.log1p(len(twins)),
            "further_calls": sum(counts[min(len(twins) + 1, 5) :]),
            "had_value": bool(previous),
            "items": math.log1p(len(items)),
            "has_items": bool(items),
            "unused": math.log1p(len(unused)),
            "same_so_far": bool(same_so_far),
            "varied_later": any(len(e.strong) > 1 for e in self._after(call, evidence)),
            "nested_begun": len(question.param.path) > 1
            and any(p.candidate and p.path[0] == question.path[0] for p in call.picks),
        }
        rows, twinned, spent = [], self.used(twins), before + items + beside
        free = max((scored.score for scored in unused), default=UNSEEN)
        shared |= {"best_unused": clip(free), "spare": max(-2, min(len(evidence.strong) - len(twins) - 1, 2)) / 2}
        for candidate in question.candidates:
            scored = self._scored[candidate]
            row = shared | scored.features | self._placement(evidence, scored, mates, twinned)
            row |= self._territory(scored, call.tool, question.tools)
            clash = max((other.score for other in beside if other.clashes(scored)), default=None)
            row |= {
                "taken": clash is not None,
                "taken_margin": 0 if clash is None else max(-2, min((scored.score - clash) / 3, 2)),
                "value_taken": any(squashed(other.candidate.value) == squashed(candidate.value) for other in beside),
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
                gap = self.conversation.turns[last.turn].text[last.end : min(scored.span.start, last.end + 200)]
                row |= {"adjoins": bool(SEPARATOR.fullmatch(gap)), "gap": math.log1p(len(gap)) / 2}
                row |= {"closed": any(bracket in gap for bracket in "])}")}
            rows.append(row)
        return [*rows, shared]

    def _territory(self, scored: ScoredCandidate, tool: Tool, tools: tuple[Tool, ...]) -> Features:
        """Whether a candidate stands in this tool's part of the request, or in that of another likely tool."""
        if (scored, tools) not in self._territories:
            others = [other for other in tools if other is not tool and self.strength(other) > 0]
            ranked = (o for other in others for e in self.evidence(other).values() for o in e.strong)
            wanted = max((o.score for o in ranked if o.clashes(scored)), default=UNSEEN)
            found: Features = {"others": 1, "beats_others": math.tanh((scored.score - wanted) / 2)} if others else {}
            if scored.span and scored.span.turn == self.conversation.latest:
                text, ends = (
                    self.conversation.turns[scored.span.turn].text,
                    sentence_ends(self.conversation, scored.span.turn),
                )
                start = max([scored.span.start - 110, 0, *ends[: scored.sentence % 1_000_000][-1:]])
                words = stems(text[start : scored.span.start + 30])
                own, *theirs = (
                    len(words & stems(t.name)) + len(words & stems(f"{t.name} {t.gist[:300]}")) for t in (tool, *others)
                )
                found |= {"home": min(own, 6) / 3, "more_at_home": math.tanh((own - max(theirs, default=own)) / 2)}
            self._territories[scored, tools] = found
        return self._territories[scored, tools]

    def _after(self, call: PartialCall, evidence: Evidence) -> list[Evidence]:
        slots = list(self.evidence(call.tool).values())
        return slots[slots.index(evidence) + 1 :]

    def _placement(
        self, evidence: Evidence, scored: ScoredCandidate, mates: list[ScoredCandidate], earlier: list[ScoredCandidate]
    ) -> Features:
        """How a value sits with those already in its call. Values that no earlier call shares tell the most."""
        placed = [mate for mate in mates if mate.span and mate.token is not None]
        if not (placed and scored.span and scored.token is not None):
            return {}
        telling = [mate for mate in placed if mate not in earlier] or placed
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
            "passes": math.log1p(
                sum(min(scored.token, nearest) < token < max(scored.token, nearest) for token in others)
            ),
            "same_ordinal": scored.ordinal == telling[-1].ordinal,
            "later_sentence": all(scored.sentence > mate.sentence for mate in telling),
        }


def _is_kin(one: Candidate, other: Candidate) -> bool:
    a, b = one.record, other.record
    return bool(a and b and (a is b or a.owner is b or b.owner is a))


def _leftovers(slots: Sequence[Evidence], used: Sequence[ScoredCandidate]) -> Features:
    """How much of the evidence for these slots no call has used yet."""
    free = [[scored.score for scored in e.ranked if not any(map(scored.clashes, used))] for e in slots]
    best = [max(scores, default=UNSEEN) for scores in free]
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
        "free_new": math.log1p(
            len({repr(o.candidate.value) for o in unused} - {repr(o.candidate.value) for o in used})
        ),
        "free_joined": max(joined, default=0),
        "free_share": left / (len(strong) or 1),
    }
