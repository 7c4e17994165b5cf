"""A model folder, loaded."""

import hashlib
import json
import math
from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from elm._conversation.model import Conversation
from elm._errors import JudgeError
from elm._judges.embedded.chooser import Chooser
from elm._judges.embedded.features.answers import describe
from elm._judges.embedded.features.intent import asks_nothing, is_forbidden, only_forbids
from elm._judges.embedded.features.scene import Scene
from elm._judges.embedded.features.values import sigmoid
from elm._judges.embedded.reader import Reader
from elm._judges.embedded.shortlist import index
from elm._judges.questions import Answer, Question, ToolQuestion
from elm._tools.model import Tool

FORMAT = 1
FILES = ("chooser.npz", "reader.onnx", "tokenizer.json", "words.npz")
GLANCES = 10
"""Tools that get a brief reading."""
READINGS = 6
"""Tools that get a full one."""
HOPELESS = -3.0
FAR_BEHIND = 5.0
IDLE = 8.0
"""The logit that every tool loses where the wording plainly asks for nothing."""
RELUCTANCE = 1.2
"""Away from its training data the reader misses more than it invents, so "not stated" loses this much logit."""


def checksums(folder: Path) -> dict[str, str]:
    return {name: hashlib.sha256((folder / name).read_bytes()).hexdigest() for name in FILES}


class Eyes:
    """The reader's side of a model: all that is needed to fit a chooser."""

    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        self._index = lru_cache(maxsize=16)(partial(index, reader))

    def scene(self, conversation: Conversation) -> Scene:
        if self.reader not in conversation.memo:
            conversation.memo[self.reader] = Scene(self.reader, conversation)
        return conversation.memo[self.reader]  # type: ignore[no-any-return]

    def shortlist(self, conversation: Conversation, tools: tuple[Tool, ...]) -> tuple[Tool, ...]:
        """Narrow by word embeddings, then by brief readings. The likeliest tool comes first."""
        scene, request = self.scene(conversation), conversation.turns[conversation.latest].text
        words = self._index(tools)
        similar = scene.similarity = dict(zip(words.tools, words.scores(conversation).tolist(), strict=True))
        recent = [turn.name for turn in conversation.turns[: conversation.latest] if turn.role == "call"][-1:]
        ranked = sorted(tools, key=lambda tool: (tool.name not in recent, -similar[tool], tool.name))[:GLANCES]
        tools = tuple(tool for tool in ranked if not is_forbidden(request[-2000:], tool))
        if not tools or (len(tools) < len(ranked) and only_forbids(request)):
            return ()
        brief = {tool: self.reader.glance(conversation, tool).applies for tool in tools}
        scene.parts.glance(words, tools, max(tools, key=brief.__getitem__))
        brief = {tool: max([brief[tool], *scene.parts.logits(tool)]) for tool in tools}
        best, *rest = sorted(tools, key=lambda tool: (-brief[tool], tool.name))[:READINGS]
        floor = max(HOPELESS, min(brief[best], 2.5) - FAR_BEHIND)
        kept = [best, *(tool for tool in rest if brief[tool] > floor)]
        return tuple(sorted(kept, key=lambda tool: -scene.strength(tool)))


class Model(Eyes):
    def __init__(self, folder: Path, threads: int | None = None) -> None:
        try:
            manifest = json.loads((folder / "model.json").read_bytes())
            if manifest["format"] != FORMAT:
                raise JudgeError(f"{folder}: model format {manifest['format']!r} needs another version of ELM")
            for name, checksum in checksums(folder).items():
                if checksum != manifest["sha256"][name]:
                    raise JudgeError(f"{folder / name} does not match its checksum in model.json")
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise JudgeError(f"{folder} is not a whole model folder (model.json: {error})") from error
        super().__init__(Reader(folder, threads))
        with np.load(folder / "chooser.npz", allow_pickle=False) as arrays:
            self._tools, self._values = Chooser.load(arrays, "tool"), Chooser.load(arrays, "value")
            self._answers = Chooser.load(arrays, "answer") if "answer_names" in arrays else None
            self._slope, self._offset = arrays["calibration"].tolist()

    def answer(self, question: Question) -> Sequence[float]:
        rows = self.scene(question.conversation).features(question)
        if isinstance(question, ToolQuestion):
            is_idle = not question.calls and asks_nothing(question.conversation, question.tools)
            return self._tools.probabilities(rows, [IDLE * is_idle] * len(question.tools) + [0])
        return self._values.probabilities(rows, [0] * (len(rows) - 1) + [RELUCTANCE])

    def weigh(self, conversation: Conversation, tools: tuple[Tool, ...], answers: Sequence[Answer]) -> Sequence[float]:
        if self._answers is None:
            return ()
        rows = describe(self.scene(conversation), tools, answers)
        return self._answers.probabilities(rows, [RELUCTANCE * bool(row.get("lacking")) for row in rows])[:-1]

    def calibrate(self, probability: float) -> float:
        return sigmoid(self._slope * logit(probability) + self._offset)


def logit(probability: float) -> float:
    return math.log((probability + 1e-4) / (1 + 1e-4 - probability))
