"""Walks an example's right answer through the assembler's questions, recording what the chooser should pick."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from elm._assembly.partial import PartialAnswer
from elm._candidates.model import Need
from elm._judges.embedded.features.excerpts import describe_excerpts
from elm._judges.embedded.features.options import describe_options
from elm._judges.embedded.model import Model
from elm._judges.embedded.scored import position
from elm._judges.questions import ItemQuestion, PartialCall, Path, Question, ToolQuestion, ValueQuestion
from elm._quoting.excerpts import propose_excerpts
from elm._rows import same
from elm._tools.model import Tool
from elm._tools.prose import default
from elm._values import spans
from elm.training._chooser import Lesson
from elm.training._examples import Example, Label


def valued(example: Example) -> Example:
    """Return the example with each marked span's value filled in. One that code cannot convert is untraced."""

    def filled(tool: Tool, label: Label) -> Label:
        param = next((slot for slot in tool.slots if slot.path == label.leaf), None)
        if label.value is not None or not label.spans or param is None:
            return label
        span = label.spans[0]
        if param.is_numeric:  # Code, not the mark, decides where a quantity ends.
            found = [other for other in spans(param, example.conversation) if other.overlaps(span)]
            span = max(
                found, key=lambda s: (min(s.end, span.end) - max(s.start, span.start), s.end - s.start), default=span
            )
        converted = next(Need(example.conversation, tool, param).read(span, "mark", is_stated=True), None)
        return replace(label, value=converted and converted.value, traced=converted is not None)

    calls = tuple((tool, tuple(filled(tool, label) for label in labels)) for tool, labels in example.calls)
    return replace(example, calls=calls)


def lessons(model: Model, example: Example, tools: tuple[Tool, ...]) -> Iterator[Lesson]:
    """`tools` are the model's shortlist."""
    conversation = example.conversation
    scene = model.scene(conversation)
    if example.verdict != "right":
        tempting = {tool.name for tool, _ in example.calls}
        if example.verdict == "unasked" and any(tool.name in tempting for tool in tools):
            right = [n for n, tool in enumerate(tools) if tool.name not in tempting and scene.strength(tool) > 0]
            yield Lesson.of(
                "tool", describe_options(scene, ToolQuestion(conversation, tools, ())), [*right, len(tools)]
            )
        return
    # Where the shortlist has lost every right tool, declining is the best that is left.
    # The assembler takes tools from the likeliest down, and each tool's calls in the order of the text.
    calls = sorted(
        (call for call in example.calls if call[0] in tools),
        key=lambda call: (tools.index(call[0]), _order(call[1], example)),
    )

    proposer = partial(model.candidates, conversation)
    # The assembler sometimes starts with a later call, and must still learn that the earlier ones are due.
    backwards = [call for tool in tools for call in reversed(calls) if call[0] is tool]
    for order in [calls, backwards] if backwards != calls else [calls]:
        draft = PartialAnswer()
        while not draft.done:
            question = draft.question(conversation, tools, proposer)
            right, about_tools = _right(question, order), isinstance(question, ToolQuestion)
            if right and question.size > 1 and (order is calls or (about_tools and draft.calls)):
                yield Lesson.of("tool" if about_tools else "value", describe_options(scene, question), right)
            draft = draft.answered(question, right[0] if right else question.size - 1, [1.0] * question.size)


def quote_lessons(model: Model, example: Example) -> Iterator[Lesson]:
    """Where the shortlist has lost the answer, quoting nothing is the best that is left."""
    if excerpts := propose_excerpts(example.conversation):
        kept, rows = describe_excerpts(model.reader, example.conversation, excerpts)
        right = [row for row, at in enumerate(kept) if example.is_answered_by(excerpts[at])]
        yield Lesson.of("quote", rows, right or [len(kept)])


def _order(labels: Sequence[Label], example: Example) -> list[tuple[int, int]]:
    everywhere = [[label.said for label in other] for _, other in example.calls]
    own = [label for label in labels if label.said and not all(label.said in other for other in everywhere)]
    return sorted(position(label.said) for label in own)


def _right(question: Question, calls: Sequence[tuple[Tool, tuple[Label, ...]]]) -> list[int]:
    """Return the right options, the one to follow first; or none, where the label cannot be reached."""
    decline, made = question.size - 1, len(question.calls)
    if isinstance(question, ToolQuestion):
        return [question.tools.index(calls[made][0]) if made < len(calls) else decline]
    labels = calls[made - 1][1]
    if isinstance(question, ItemQuestion):
        return [0 if any(label.path[: len(question.path)] == question.path for label in labels) else decline]
    assert isinstance(question, ValueQuestion)
    path: Path = question.path
    home, index = (path[:-1], path[-1]) if isinstance(path[-1], int) else (path, 0)
    own = [label for label in labels if label.path == home]
    if not all(label.traced for label in own) or any(
        not label.traced and label.leaf == question.param.path for label in labels
    ):
        return []
    if len(question.param.enum) == 1 and not own:
        return []
    if index >= len(own):
        return [decline]
    if all(label.said and label.said.turn == question.conversation.latest for label in own):
        own.sort(key=lambda label: position(label.said))
    label = own[index]
    lists = [(i, candidate) for i, candidate in enumerate(question.candidates) if candidate.is_whole_list]
    if whole := [i for i, candidate in lists if _fits(candidate.value, [label.value for label in own])]:
        return whole
    fitting = [i for i, candidate in enumerate(question.candidates) if _fits(candidate.value, label.value)]
    at = [i for i in fitting if (span := question.candidates[i].place) and any(map(span.overlaps, label.spans))]
    return at + [i for i in fitting if i not in at and not (at and isinstance(label.value, int | float))]


def _fits(value: Any, wanted: Any) -> bool:
    return same(value, wanted, exact=False)


def verdict(example: Example, calls: Sequence[PartialCall]) -> bool | None:
    """Whether calls are right. A trap only says that its own calls are wrong."""
    is_same = _is_reproduced(example, calls)
    if example.verdict == "right":
        return is_same
    is_tempted = any(call.tool.name == tool.name for call in calls for tool, _ in example.calls)
    return False if is_same or (is_tempted and example.verdict == "unasked") else None


def _is_reproduced(example: Example, calls: Sequence[PartialCall]) -> bool:
    """Whether an answer holds exactly the example's calls."""
    wanted = [(tool, [(label.path, label.value) for label in labels]) for tool, labels in example.calls]
    for tool, values in ((call.tool, call.values) for call in calls):
        given = [(path[:-1] if isinstance(path[-1], int) else path, value) for path, value in values.items()]
        match = next((call for call in wanted if call[0].name == tool.name and _agree(tool, given, call[1])), None)
        if match is None:
            return False
        wanted.remove(match)
    return not wanted


def _agree(tool: Tool, *sides: list[tuple[Path, Any]]) -> bool:
    defaults = {slot.path: default(slot) for slot in tool.slots if not slot.required}
    defaults |= {slot.path: slot.enum[0] for slot in tool.slots if len(slot.enum) == 1}
    given, wanted = (
        sorted((pair for pair in side if not _fits(pair[1], defaults.get(pair[0]))), key=lambda pair: str(pair[0]))  # type: ignore[arg-type]
        for side in sides
    )
    return len(given) == len(wanted) and all(
        a[0] == b[0] and _fits(a[1], b[1]) for a, b in zip(given, wanted, strict=True)
    )
