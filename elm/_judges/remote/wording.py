"""Puts a typed question into words that a general model can answer."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from elm._candidates.model import Candidate
from elm._conversation.model import Conversation, Turn
from elm._judges.questions import ItemQuestion, PartialCall, Path, Pick, Question, ToolQuestion, ValueQuestion, dotted
from elm._tools.model import Param, Tool
from elm._tools.prose import NO_DEFAULT, default
from elm._values.dates.convert import is_temporal

SPEAKERS = {"system": "System", "user": "User", "assistant": "Assistant", "call": "Assistant called", "tool": "Result"}
WITHHELD = "<a value from an earlier step>"

Entry = tuple[str, str]
"""An option's name, and its description or nothing."""


@dataclass(frozen=True)
class Ballot:
    """A question as text. The last option declines."""

    state: str
    """What the question is about. Questions with the same state can share a request."""
    instructions: str
    options: tuple[Entry, ...]

    @property
    def characters(self) -> int:
        return len(self.instructions) + sum(len(name) + len(about) for name, about in self.options)


def worded(question: Question) -> tuple[Ballot, Sequence[int]]:
    """Return a question as text, and which of its own options each of the ballot's stands for."""
    if isinstance(question, ToolQuestion):
        return _tool_ballot(question), range(question.size)
    if isinstance(question, ValueQuestion):
        return _value_ballot(question)
    assert isinstance(question, ItemQuestion)
    return _item_ballot(question), range(question.size)


def _tool_ballot(question: ToolQuestion) -> Ballot:
    """Only the user triggers actions, so this shows no result, no argument drawn from one, and no later turn."""
    conversation = question.conversation
    shown = {n: turn for n, turn in enumerate(conversation.turns[: conversation.latest + 1]) if turn.role != "tool"}
    lines = [_line(turn, n == conversation.latest, brief=True) for n, turn in shown.items()]

    def value(candidate: Candidate) -> str:
        turn = shown.get(candidate.place.turn) if candidate.place else None
        return _json(candidate.value) if candidate.from_schema or (turn and turn.role != "call") else WITHHELD

    if question.calls:
        lines += ["", "Calls already planned for the latest message:"]
        for call in question.calls:
            given = [f"{dotted(pick.path)}={value(pick.candidate)}" for pick in call.picks if pick.candidate]
            lines.append(f"- {call.tool.name}({', '.join(given)})")
        instructions = (
            "Does the user's latest message ask for something that the planned calls do not cover? If so, which "
            "function does it? The same function is needed again when the message gives it other values."
        )
        decline = "no further call", "The planned calls cover everything that these functions can do for the message."
    else:
        instructions = (
            "Which function does the user's latest message ask for? If it asks for several things, take the first. "
            "A function fits even when a value for it is still missing."
        )
        decline = (
            "no function fits",
            "None of these does what is asked, or the message is small talk, or it only forbids, imagines or "
            "reports an action.",
        )
    options = [(tool.name, _about(tool)) for tool in question.tools]
    name = decline[0]
    while name in dict(options):
        name += "."
    return Ballot("\n".join(["Conversation:", *lines]), instructions, (*options, (name, decline[1])))


def _about(tool: Tool) -> str:
    parts = {
        "Parameters": [param.name for param in tool.root.fields],
        "Also called": tool.aliases,
        "Example requests": [_json(example) for example in tool.examples],
    }
    listed = [f"{heading}: {', '.join(items)}." for heading, items in parts.items() if items]
    return _flat(" ".join([tool.description, *listed]))


def _value_ballot(question: ValueQuestion) -> tuple[Ballot, Sequence[int]]:
    conversation, param, path = question.conversation, question.param, question.path
    earlier = _earlier_items(question.calls[-1], path)
    lines = [_described(question.calls[-1].tool, param, path)]
    if is_temporal(param):
        lines.append(f"It is now {conversation.now:%A} {conversation.now.isoformat(timespec='minutes')}.")
    if earlier:
        lines.append(f"The list so far: {_assignments(earlier)}.")
    decline = "not stated", "The conversation gives no value for this."
    if not isinstance(path[-1], int):
        lines.append(f"Which value does the conversation give for {dotted(path)} in this call?")
    elif path[-1]:
        lines.append("Which item comes next in this list, in the order in which the conversation names them?")
        decline = "no more items", "The list is complete."
    else:
        lines.append("Which is the first item of this list, in the order in which the conversation names them?")
    if not param.options:
        lines.append("Choose the option that is the whole value and nothing more.")
    kept = _distinct(question.candidates, conversation)
    options = [_entry(question.candidates[index], conversation) for index in kept]
    return Ballot(_call_state(question), " ".join(lines), (*options, decline)), [*kept, question.size - 1]


def _item_ballot(question: ItemQuestion) -> Ballot:
    call, (*home, count) = question.calls[-1], question.path
    instructions = (
        f"{_described(call.tool, question.param, tuple(home))} "
        f"The list so far: {_assignments(_earlier_items(call, question.path)) or 'nothing stated'}. "
        f"Does the conversation describe another entry of this list, after these {count}?"
    )
    options = ("another entry", "One more entry is described."), ("no more entries", "The list is complete.")
    return Ballot(_call_state(question), instructions, options)


def _call_state(question: Question) -> str:
    """Return what all questions about one call share. Without that call's values, they can be asked at once."""
    conversation, (*earlier, call) = question.conversation, question.calls
    lines = ["Conversation:", *(_line(turn, n == conversation.latest) for n, turn in enumerate(conversation.turns)), ""]
    if earlier:
        lines.append("Calls already planned for the latest message:")
        lines += [f"- {other.tool.name}({_assignments(other.picks)})" for other in earlier]
    lines.append(
        f"This call: the {'next' if earlier else 'first'} call to {call.tool.name} that the latest message asks for"
        f"{', beyond those planned' if earlier else ''}. {_about(call.tool)}"
    )
    return "\n".join(lines).rstrip()


def _line(turn: Turn, is_latest: bool, *, brief: bool = False) -> str:
    """Quote a turn on one line, so that its text cannot pass for another speaker's."""
    speaker = SPEAKERS[turn.role] + (" (latest message)" if is_latest else "")
    if turn.role == "call":
        return f"{speaker}: {_flat(turn.name if brief else turn.text)}"
    return f"{speaker}{f' of {_flat(turn.name)}' if turn.name else ''}: {_json(turn.text)}"


def _described(tool: Tool, param: Param, path: Path) -> str:
    top = next(parent for parent in tool.root.fields if parent.name == path[0])
    facts = [param.schema.get("format") or param.kind, "required" if tool.is_required(param) else "optional"]
    if (fallback := default(param)) is not NO_DEFAULT:
        facts.append(f"default {_json(fallback)}")
    about = _flat(" ".join(dict.fromkeys([top.description, param.description]))).removesuffix(".")
    return f"Parameter {dotted(path)} ({', '.join(facts)}){': ' if about else ''}{about}."


def _earlier_items(call: PartialCall, path: Path) -> list[Pick]:
    """Return the values at earlier positions of the lists that a path lies in."""
    befores = [(*path[:i], before) for i, step in enumerate(path) if isinstance(step, int) for before in range(step)]
    known, lengths = set(befores), set(map(len, befores))
    return [pick for pick in call.picks if pick.candidate and any(pick.path[:n] in known for n in lengths)]


def _distinct(candidates: Sequence[Candidate], conversation: Conversation) -> list[int]:
    """Return one candidate for each value: the user's latest words for it, and there the first, so lists can go on."""

    def rank(index: int) -> tuple[int, ...]:
        span = candidates[index].span
        if span is None:
            return (2,)
        return conversation.turns[span.turn].role != "user", -span.turn, span.start, span.end

    alike: dict[str, list[int]] = {}
    for index, candidate in enumerate(candidates):
        alike.setdefault(_json(candidate.value), []).append(index)
    return [min(indices, key=rank) for indices in alike.values()]


def _entry(candidate: Candidate, conversation: Conversation) -> Entry:
    if candidate.record and candidate.record.label != str(candidate.value):
        return _json(candidate.value), f"Of {_json(candidate.record.label)}."
    said = conversation.text(candidate.span) if candidate.span and not candidate.from_schema else ""
    return _json(candidate.value), f"From {_json(said)}." if said and said != str(candidate.value) else ""


def _assignments(picks: Iterable[Pick]) -> str:
    return ", ".join(f"{dotted(pick.path)}={_json(pick.candidate.value)}" for pick in picks if pick.candidate)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _flat(text: str) -> str:
    return " ".join(text.split())
