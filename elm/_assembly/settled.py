"""What a schema settles of a value question, whatever the judge would say."""

from collections.abc import Iterator, Sequence
from typing import Any

from elm._judges.questions import Path, Question, ValueQuestion
from elm._tools.model import Form, Param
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
    if not isinstance(question, ValueQuestion):
        return odds
    unions = list(_unions(question))
    return _in_form(question, unions, odds) if unions else _defaulted(question, odds)


def _defaulted(question: ValueQuestion, odds: list[float]) -> list[float]:
    """Where a required parameter has a default, "not stated" means that default."""
    param, tool = question.param, question.calls[-1].tool
    if not tool.is_required(param) or tool.is_repeated(param) or (usual := default(param)) is NO_DEFAULT:
        return odds
    if any(own.problem for own in question.candidates) or not _is_harmless(question):
        return odds
    at = next((at for at, own in enumerate(question.candidates) if own.from_schema and own.value == usual), None)
    return odds if at is None else [*odds[:at], odds[at] + odds[-1], *odds[at + 1 : -1], 0.0]


def _is_harmless(question: ValueQuestion) -> bool:
    """A judge also declines an amount or a member that it cannot read, so an action may default only a plain text."""
    call, param = question.calls[-1], question.param
    members = call.tool.operation.enum[:100] if call.tool.operation and call.action[1] is None else ()
    effects = {call.effect, *map(call.tool.effect_of, members)}
    return effects == {"reads"} or ("destroys" not in effects and param.kind == "string" and not param.enum)


def _in_form(question: ValueQuestion, unions: list[tuple[Param, Path]], odds: list[float]) -> list[float]:
    """Rule out a value that would mix the members of a union. Its probability goes to no other option."""
    given = question.calls[-1].values
    still_open = [(_fitting(union.forms, home, given), home) for union, home in unions]
    allowed = (
        all(_fitting(forms, home, {question.path: candidate.value}) for forms, home in still_open)
        for candidate in question.candidates
    )
    return [*(p * is_allowed for p, is_allowed in zip(odds, allowed, strict=False)), max(odds[-1], 1e-9)]


def _unions(question: ValueQuestion) -> Iterator[tuple[Param, Path]]:
    """Yield each union of objects that holds the question's leaf, with the path of that object."""
    tool, names = question.calls[-1].tool, [at for at, step in enumerate(question.path) if isinstance(step, str)]
    for part, at in zip((tool.root, *tool.lineage(question.param)), names, strict=False):
        if (owner := part.items if part.is_list and part.items else part).forms:
            yield owner, question.path[:at]


def _fitting(forms: Sequence[Form], home: Path, values: dict[Path, Any]) -> list[Form]:
    """Return the forms that allow what the object at `home` holds."""
    own = [(path[len(home) :], value) for path, value in values.items() if path[: len(home)] == home]
    return [
        form
        for form in forms
        if all(name in form and (deeper or not form[name] or value in form[name]) for (name, *deeper), value in own)
    ]
