"""What the reader has made of one conversation, from which every feature is drawn."""

from collections.abc import Sequence

from elm._candidates.model import Candidate
from elm._conversation.model import Conversation, per_conversation
from elm._judges.embedded.clauses import Clauses
from elm._judges.embedded.features.intent import request_cues
from elm._judges.embedded.features.values import Evidence, gather
from elm._judges.embedded.reader import Reader, Reading
from elm._judges.embedded.scored import ScoredCandidate, clip
from elm._judges.embedded.wording import shown
from elm._judges.questions import PartialCall, Pick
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
        self.candidates: dict[Candidate, ScoredCandidate] = {}
        self._has_results = any(turn.role == "tool" for turn in conversation.turns)
        self.text = conversation.request.text[-2000:]
        """The end of the request, where cues are looked for."""
        self.request = request_cues(self.text) | {
            "follow_up": sum(turn.role == "user" for turn in conversation.turns) > 1,
            "answers": any(
                t.role == "assistant" and "?" in t.text for t in conversation.turns[: conversation.latest][-1:]
            ),
        }
        self.clauses = Clauses(reader, conversation)
        self._strengths: dict[Tool, float] = {}
        self.briefs: dict[Tool, Reading] = {}
        """Of the tools that have been compared."""
        self.similarity: dict[Tool, float] = {}
        """By word embeddings, from the shortlist."""

    def compare(self, tools: Sequence[Tool]) -> dict[Tool, float]:
        """Return whether each tool applies. More than fit one pass meet in heats, and the best in a final."""
        found = self.reader.compare(self.conversation, tools)
        ranked = sorted(tools, key=lambda tool: (-found[tool].applies, tool.name))[:FINALISTS]
        finalists = [tool for tool in ranked if found[tool].applies > OUT_OF_THE_RUNNING]
        if len(tools) > self.reader.settings.side_by_side >= len(finalists) > 1:
            found |= self.reader.compare(self.conversation, finalists)
        self.briefs |= found
        return {tool: reading.applies for tool, reading in found.items()}

    def brief(self, tool: Tool) -> Reading:
        if tool not in self.briefs:
            self.compare([tool])
        return self.briefs[tool]

    def read(self, tool: Tool) -> Reading:
        return self.reader.read(self.conversation, tool)

    def check(self, calls: Sequence[PartialCall]) -> float:
        """Return the reader's logit that these calls do exactly what was asked, now."""
        return self.reader.check(self.conversation, [shown(self.conversation, call) for call in calls])

    def evidence(self, tool: Tool) -> dict[tuple[str, ...], Evidence]:
        if tool not in self._evidence:
            found = self._evidence[tool] = gather(self.conversation, tool, self.clauses.read(tool))
            self.candidates |= {scored.candidate: scored for evidence in found.values() for scored in evidence.ranked}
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

    def scored(self, pick: Pick) -> ScoredCandidate | None:
        return self.candidates.get(pick.candidate) if pick.candidate else None

    def used(self, calls: Sequence[PartialCall]) -> list[ScoredCandidate]:
        return [self.candidates[p.candidate] for call in calls for p in call.picks if p.candidate in self.candidates]
