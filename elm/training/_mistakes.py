"""Lessons for the check from a model's own answers: the wrong ones that it finds likely, beside the right one."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from elm._assembly.search import search
from elm._judges.embedded.inputs import Shown
from elm._judges.embedded.model import Model
from elm._judges.embedded.wording import shown
from elm._judges.questions import ToolQuestion
from elm.training._checks import as_labelled
from elm.training._examples import Example
from elm.training._lessons import valued, verdict

LIKELY = 0.08
MOST = 2

_loaded = cache(Model.load)


class Erring(NamedTuple):
    """A model folder, and the share of the examples that it is asked to answer."""

    folder: Path
    share: float


def mistakes(folder: Path, example: Example) -> Iterator[tuple[list[Shown], bool]]:
    """Yield calls, and whether they are exact. An example that the model has no trouble with gives none."""
    model, example = _loaded(folder, 1), valued(example)
    conversation = example.conversation
    if not all(label.traced for _, labels in example.calls for label in labels):
        return
    if not (tools := model.shortlist(conversation, example.tools)):
        return
    first = ToolQuestion(conversation, tools, ())
    (odds,) = model.answer([first])
    if odds[-1] > 1 - LIKELY:
        return
    answers = search(model, first, odds)
    weights = model.weigh(conversation, tools, answers) or [answer.probability for answer in answers]
    right = [as_labelled(example)] if example.verdict == "right" and example.calls else []
    wrong = [
        calls
        for weight, answer in sorted(zip(weights, answers, strict=True), key=lambda pair: -pair[0])
        if weight > LIKELY and verdict(example, answer.calls) is False
        if (calls := [shown(conversation, call) for call in answer.calls]) not in right
    ]
    yield from ((calls, False) for calls in wrong[:MOST])
    yield from ((calls, True) for calls in right if wrong)
