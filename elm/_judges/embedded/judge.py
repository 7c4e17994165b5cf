"""The default judge: a small model that runs in this process."""

import hashlib
import os
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from elm._candidates.model import Candidate
from elm._conversation.model import Conversation, Span
from elm._errors import JudgeError
from elm._judges.base import Judge
from elm._judges.questions import Answer, PartialCall, Question
from elm._quoting.excerpts import Excerpt
from elm._tools.model import Param, Tool

if TYPE_CHECKING:
    from elm._judges.embedded.model import Model

SHIPPED = Path(__file__).parents[2] / "model"


class EmbeddedJudge(Judge):
    """The shipped model, or the one in the folder `model`. It loads on first use, and threads may share it."""

    width = 6

    def __init__(self, model: str | os.PathLike[str] | None = None, *, threads: int | None = None) -> None:
        self.folder = SHIPPED if model is None else Path(model)
        self._threads = threads
        self._loaded: Model | None = None
        self._lock = threading.Lock()
        if not (self.folder / "model.json").is_file():
            raise JudgeError(f"{self.folder} is not a model folder: it has no model.json")

    @property
    def _model(self) -> "Model":
        with self._lock:
            if self._loaded is None:
                from elm._judges.embedded.model import Model

                self._loaded = Model.load(self.folder, self._threads)
            return self._loaded

    @property
    def identity(self) -> str:
        # The manifest holds every file's checksum, and loading verifies them.
        return "embedded:" + hashlib.sha256((self.folder / "model.json").read_bytes()).hexdigest()

    def answer(self, questions: Sequence[Question]) -> Sequence[Sequence[float]]:
        return self._model.answer(questions)

    def shortlist(self, conversation: Conversation, tools: tuple[Tool, ...]) -> tuple[Tool, ...]:
        return self._model.shortlist(conversation, tools)

    def rank(self, conversation: Conversation, tools: tuple[Tool, ...]) -> tuple[Tool, ...]:
        return self._model.rank(conversation, tools)

    def candidates(self, conversation: Conversation, tool: Tool, param: Param) -> Sequence[Candidate]:
        return self._model.candidates(conversation, tool, param)

    def weigh(self, conversation: Conversation, tools: tuple[Tool, ...], answers: Sequence[Answer]) -> Sequence[float]:
        return self._model.weigh(conversation, tools, answers)

    def quote(self, conversation: Conversation, excerpts: Sequence[Excerpt]) -> Sequence[float]:
        return self._model.quote(conversation, excerpts)

    def calibrate(self, probability: float) -> float:
        return self._model.calibrate(probability)

    def check(self, conversation: Conversation, calls: Sequence[PartialCall], probability: float) -> float:
        return self._model.check(conversation, calls, probability)

    def unread(self, conversation: Conversation, calls: Sequence[PartialCall]) -> Sequence[Span]:
        return self._model.unread(conversation, calls)

    def reads_language(self, conversation: Conversation, calls: Sequence[PartialCall]) -> bool:
        return self._model.reads_language(conversation, calls)

    def step(
        self, conversation: Conversation, tools: tuple[Tool, ...], waiting: Sequence[PartialCall]
    ) -> Sequence[float]:
        return self._model.step(conversation, tools, waiting)
