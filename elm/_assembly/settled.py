"""What a schema settles of a value question, whatever the judge would say."""

from collections.abc import Iterator
from typing import Any

from elm._judges.questions import Path, Question, ValueQuestion
from elm._tools.model import Param
from elm._tools.prose import NO_DEFAULT, default


def forced(question: Question) -> list[float]:
    """Return the probabilities of a question that has only one possible answer, and nothing for any other."""
    if question.size == 1:
        return [1.0]
    if isinstance(question, ValueQuestion) and len(question.param.enum) == 1 and question.size == 2:
        tool = question.calls[-1].tool
        return [1.0, 0.0] if tool.is_required(question.param) and not tool.is_repeated(question.param) else []
    return []


def constrained(question: Question, odds: list[float]) -> list[float]:
    return _in_form(question, _defaulted(question, odds)) if isinstance(question, ValueQuestion) else odds


def _defaulted(question: ValueQuestion, odds: list[float]) -> list[float]:
    """Where a required parameter has a default, "not stated" means that default."""
    param, tool = question.param, question.calls[-1].tool
    if not tool.is_required(param) or tool.is_repeated(param) or (usual := default(param)) is NO_DEFAULT:
        return odds
    at = next((at for at, own in enumerate(question.candidates) if own.from_schema and own.value == usual), None)
    return odds if at is None else [*odds[:at], odds[at] + odds[-1], *odds[at + 1 : -1], 0.0]


def _in_form(question: ValueQuestion, odds: list[float]) -> list[float]:
    """Rule out a value that would mix the members of a union. Its probability goes to no other option."""
    if not (unions := list(_unions(question))):
        return odds
    given = question.calls[-1].values
    allowed = (
        all(_has_form(union, home, {**given, question.path: candidate.value}) for union, home in unions)
        for candidate in question.candidates
    )
    return [*(p * is_allowed for p, is_allowed in zip(odds, allowed, strict=False)), max(odds[-1], 1e-9)]


def _unions(question: ValueQuestion) -> Iterator[tuple[Param, Path]]:
    """Yield each union of objects that holds the question's leaf, with the path of that object."""
    tool, names = question.calls[-1].tool, [at for at, step in enumerate(question.path) if isinstance(step, str)]
    for part, at in zip((tool.root, *tool.lineage(question.param)), names, strict=False):
        if (owner := part.items if part.is_list and part.items else part).forms:
            yield owner, question.path[:at]


def _has_form(union: Param, home: Path, values: dict[Path, Any]) -> bool:
    own = [(path[len(home) :], value) for path, value in values.items() if path[: len(home)] == home]
    return any(
        all(name in form and (bool(deeper) or not form[name] or value in form[name]) for (name, *deeper), value in own)
        for form in union.forms
    )
