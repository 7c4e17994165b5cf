"""A reader and its choosers, as a judge."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from elm._candidates.model import Candidate
from elm._candidates.tools import permitted
from elm._conversation.attempts import attempts, open_failure
from elm._conversation.model import Conversation, Span
from elm._english.words import spaced
from elm._judges.base import Judge
from elm._judges.embedded.chooser import Chooser
from elm._judges.embedded.features.answers import describe
from elm._judges.embedded.features.check import describe_check
from elm._judges.embedded.features.excerpts import describe_excerpts
from elm._judges.embedded.features.options import describe_options
from elm._judges.embedded.features.scene import Scene, scene_of
from elm._judges.embedded.folder import read_manifest
from elm._judges.embedded.language import is_foreign
from elm._judges.embedded.nearness import nearness
from elm._judges.embedded.passages import skipped
from elm._judges.embedded.reader import Reader
from elm._judges.embedded.scored import logit, sigmoid
from elm._judges.embedded.shortlist import Indexer
from elm._judges.questions import Answer, PartialCall, Question, ToolQuestion, spans_of
from elm._quoting.excerpts import Excerpt
from elm._quoting.overlap import weigh_by_overlap
from elm._tools.model import Param, Tool

CHOOSERS = ("tool", "value", "answer", "check", "quote")
READINGS = 6
"""Tools that get a full reading."""
HOPELESS = -3.0
FAR_BEHIND = 5.0


class Model(Judge):
    """Without choosers it can still shortlist and describe, which is how they are fitted."""

    width = 6

    def __init__(self, reader: Reader, choosers: Mapping[str, Chooser], calibration: Sequence[float] = (1, 0)) -> None:
        self.reader, self.choosers, self.calibration = reader, choosers, calibration
        self._index = Indexer(reader)

    @classmethod
    def load(cls, folder: Path, threads: int | None = None) -> "Model":
        manifest = read_manifest(folder)
        with np.load(folder / "chooser.npz", allow_pickle=False) as arrays:
            names = [name for name in CHOOSERS if f"{name}_names" in arrays]
            choosers = {name: Chooser.load(arrays, name).plus(manifest.priors.get(name, {})) for name in names}
            return cls(Reader(folder, manifest.settings, threads), choosers, arrays["calibration"].tolist())

    def scene(self, conversation: Conversation) -> Scene:
        return scene_of(conversation, self.reader)

    def shortlist(self, conversation: Conversation, tools: tuple[Tool, ...]) -> tuple[Tool, ...]:
        """Narrow by word embeddings, then by comparing the rest side by side. The likeliest tool comes first."""
        scene, words = self.scene(conversation), self._index(tools)
        similar = scene.similarity = dict(zip(words.tools, words.scores(conversation).tolist(), strict=True))
        recent = [turn.name for turn in conversation.turns[: conversation.latest] if turn.role == "call"][-1:]
        ranked = sorted(tools, key=lambda tool: (tool.name not in recent, -similar[tool], tool.name))
        if len(tools) > self.reader.settings.compared:  # Half for what the request says, and half for its setting.
            ranked = list(dict.fromkeys(chain(*zip(ranked, self.rank(conversation, tools), strict=True))))
        # A forbidden tool must not crowd out its rivals.
        if not (tools := permitted(conversation, ranked[: self.reader.settings.compared])):
            return ()
        brief = scene.compare(tools)
        scene.clauses.compare(words, sorted(tools, key=lambda tool: -brief[tool]))
        brief = {tool: max([brief[tool], *scene.clauses.logits(tool)]) for tool in tools}
        best, *rest = sorted(tools, key=lambda tool: (-brief[tool], tool.name))[:READINGS]
        floor = max(HOPELESS, min(brief[best], 2.5) - FAR_BEHIND)
        kept = [best, *(tool for tool in rest if brief[tool] > floor)]
        return tuple(sorted(kept, key=lambda tool: -scene.strength(tool)))

    def rank(self, conversation: Conversation, tools: tuple[Tool, ...]) -> tuple[Tool, ...]:
        """By word embeddings alone. A request often names no tool, so the prompt and the calls so far count too."""
        words, turns = self._index(tools), conversation.turns
        prompt = words.match(" ".join(turn.text[:1000] for turn in turns if turn.role == "system"))
        called = words.match(" ".join(turn.name for turn in turns if turn.role == "call"))
        scores = words.scores(conversation) + 0.3 * prompt + 0.5 * called
        return tuple(words.tools[position] for position in np.argsort(-scores, kind="stable"))

    def candidates(self, conversation: Conversation, tool: Tool, param: Param) -> Sequence[Candidate]:
        evidence = self.scene(conversation).evidence(tool).get(param.path)
        return [scored.candidate for scored in evidence.ranked] if evidence else []

    def answer(self, questions: Sequence[Question]) -> Sequence[Sequence[float]]:
        found: dict[int, list[float]] = {}
        for name in ("tool", "value"):
            own = {n: q for n, q in enumerate(questions) if isinstance(q, ToolQuestion) == (name == "tool")}
            if rows := [describe_options(self.scene(question.conversation), question) for question in own.values()]:
                found.update(zip(own, self.choosers[name].answers(rows), strict=True))
        return [found[number] for number in range(len(questions))]

    def weigh(self, conversation: Conversation, tools: tuple[Tool, ...], answers: Sequence[Answer]) -> Sequence[float]:
        if "answer" not in self.choosers:
            return ()
        return self.choosers["answer"].probabilities(describe(self.scene(conversation), tools, answers))[:-1]

    def quote(self, conversation: Conversation, excerpts: Sequence[Excerpt]) -> Sequence[float]:
        if "quote" not in self.choosers:  # This reader had no lesson in quoting.
            return weigh_by_overlap(conversation.request.text, excerpts, partial(nearness, self.reader))
        kept, rows = describe_excerpts(self.reader, conversation, excerpts)
        odds = dict(zip([*kept, len(excerpts)], self.choosers["quote"].probabilities(rows), strict=True))
        return [odds.get(position, 0.0) for position in range(len(excerpts) + 1)]

    def calibrate(self, probability: float) -> float:
        return sigmoid(self.calibration[0] * logit(probability) + self.calibration[1])

    def check(self, conversation: Conversation, calls: Sequence[PartialCall], probability: float) -> float:
        if "check" in self.choosers:
            rows = describe_check(self.scene(conversation), calls, probability)
            probability = self.choosers["check"].probabilities(rows)[0]
        return self.calibrate(probability)

    def unread(self, conversation: Conversation, calls: Sequence[PartialCall]) -> Sequence[Span]:
        topic = frozenset().union(*(call.tool.topic for call in calls))
        return skipped(conversation, self.reader.vocabulary, self.reader.settings, topic)

    def reads_language(self, conversation: Conversation, calls: Sequence[PartialCall]) -> bool:
        return not is_foreign(conversation, self.reader.vocabulary, spans_of(calls), [call.tool for call in calls])

    def step(
        self, conversation: Conversation, tools: tuple[Tool, ...], waiting: Sequence[PartialCall]
    ) -> Sequence[float]:
        """One pass, over the tools in play and those most like the request, its error or what a call lacks."""
        if not self.reader.settings.steps:
            return super().step(conversation, tools, waiting)
        words, failure = self._index(tools), open_failure(conversation)
        lacking = waiting[0].lacking if waiting else ()
        need = failure.error if failure else " ".join(f"{spaced(p.name)} {p.description[:80]}" for p in lacking)
        scores = dict(zip(words.tools, (words.scores(conversation) + 1.5 * words.match(need)).tolist(), strict=True))
        in_play = {*(call.tool.name for call in waiting[:2]), *(a.call.name for a in attempts(conversation)[-2:])}
        ranked = sorted(tools, key=lambda tool: (tool.name not in in_play, -scores[tool], tool.name))
        logits = self.reader.step(conversation, ranked[: self.reader.settings.side_by_side])
        odds = np.exp([*(min(logits.get(tool, -np.inf), 30) for tool in tools), 0])
        return (odds / odds.sum()).tolist()  # type: ignore[no-any-return]
