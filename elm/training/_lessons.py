"""Walks an example's right answer through the assembler's questions, recording what the chooser should pick."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from elm._assembly.partial import PartialAnswer
from elm._candidates.pipeline import Candidate
from elm._judges.embedded.model import Eyes
from elm._judges.embedded.scored import Features, position
from elm._judges.questions import ItemQuestion, Path, Question, ToolQuestion, ValueQuestion
from elm._rows import same
from elm._tools.model import Param, Tool
from elm._values import convert, spans
from elm.training._examples import Example, Label


@dataclass(frozen=True)
class Lesson:
    """One question's options, and which of them are right."""

    about: str
    """The chooser that it is for: `tool`, `value` or `answer`."""
    rows: list[Features]
    right: list[int]


def valued(example: Example) -> Example:
    """Return the example with each marked span's value filled in. One that code cannot convert is untraced."""

    def filled(tool: Tool, label: Label) -> Label:
        param = next((slot for slot in tool.slots if slot.path == label.leaf), None)
        if label.value is not None or not label.spans or param is None:
            return label
        span = label.spans[0]
        if param.kind in ("integer", "number"):  # Code, not the mark, decides where a quantity ends.
            found = [other for other in spans(param, example.conversation) if other.overlaps(span)]
            span = max(
                found, key=lambda s: (min(s.end, span.end) - max(s.start, span.start), s.end - s.start), default=span
            )
        converted = convert(param, example.conversation, span)
        return replace(label, value=converted and converted.value, traced=converted is not None)

    calls = tuple((tool, tuple(filled(tool, label) for label in labels)) for tool, labels in example.calls)
    return replace(example, calls=calls)


def lessons(eyes: Eyes, example: Example) -> Iterator[Lesson]:
    conversation = example.conversation
    tools, scene = eyes.shortlist(conversation, example.tools), eyes.scene(conversation)
    # The assembler takes tools from the likeliest down, and each tool's calls in the order of the text.
    calls = sorted(
        (call for call in example.calls if call[0] in tools),
        key=lambda call: (tools.index(call[0]), _order(call[1], example)),
    )
    if example.calls and not calls:
        return

    def proposer(tool: Tool, param: Param) -> list[Candidate]:
        return [lead.candidate for lead in scene.evidence(tool)[param.path].leads]

    # The assembler sometimes starts with a later call, and must still learn that the earlier ones are due.
    backwards = [call for tool in tools for call in reversed(calls) if call[0] is tool]
    for order in [calls, backwards] if backwards != calls else [calls]:
        draft = PartialAnswer()
        while not draft.done:
            question = draft.question(conversation, tools, proposer)
            right, about_tools = _right(question, order), isinstance(question, ToolQuestion)
            if right and question.size > 1 and (order is calls or (about_tools and draft.calls)):
                yield Lesson("tool" if about_tools else "value", scene.features(question), right)
            draft = draft.answered(question, right[0] if right else question.size - 1, [1.0] * question.size)


def _order(labels: Sequence[Label], example: Example) -> list[tuple[int, int]]:
    everywhere = [[label.spans for label in other] for _, other in example.calls]
    own = [label for label in labels if label.spans and not all(label.spans in other for other in everywhere)]
    return sorted(position(label.spans[0]) for label in own)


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
    if index >= len(own):
        return [decline]
    if all(label.spans and label.spans[0].turn == question.conversation.latest for label in own):
        own.sort(key=lambda label: position(label.spans[0]))
    label = own[index]
    lists = [(i, candidate) for i, candidate in enumerate(question.candidates) if candidate.is_whole_list]
    if whole := [i for i, candidate in lists if _fits(candidate.value, [label.value for label in own])]:
        return whole
    fitting = [i for i, candidate in enumerate(question.candidates) if _fits(candidate.value, label.value)]
    at = [i for i in fitting if (span := question.candidates[i].span) and any(map(span.overlaps, label.spans))]
    return at + [i for i in fitting if i not in at and not (at and isinstance(label.value, int | float))]


def _fits(value: Any, wanted: Any) -> bool:
    return same(value, wanted, exact=False)


def is_reproduced(example: Example, answer: Sequence[tuple[Tool, dict[Path, Any]]]) -> bool:
    """Whether an answer holds exactly the example's calls."""
    wanted = [(tool, [(label.path, label.value) for label in labels]) for tool, labels in example.calls]
    for tool, values in answer:
        given = [(path[:-1] if isinstance(path[-1], int) else path, value) for path, value in values.items()]
        match = next((call for call in wanted if call[0].name == tool.name and _agree(tool, given, call[1])), None)
        if match is None:
            return False
        wanted.remove(match)
    return not wanted


def _agree(tool: Tool, *sides: list[tuple[Path, Any]]) -> bool:
    defaults = {slot.path: slot.schema.get("default") for slot in tool.slots if not slot.required}
    given, wanted = (
        sorted((pair for pair in side if not _fits(pair[1], defaults.get(pair[0]))), key=lambda pair: str(pair[0]))  # type: ignore[arg-type]
        for side in sides
    )
    return len(given) == len(wanted) and all(
        a[0] == b[0] and _fits(a[1], b[1]) for a, b in zip(given, wanted, strict=True)
    )
