"""Calls that the user did not ask for, but that one of theirs depends on."""

import re
from collections.abc import Sequence
from dataclasses import replace

from elm._assembly.calls import NOT_GIVEN, Planned, planned_call
from elm._assembly.search import Plan, assemble
from elm._candidates.model import Candidate, Need
from elm._conversation.attempts import Attempt, all_attempts, failed_turns
from elm._conversation.model import Conversation, Span, Turn
from elm._english.words import spaced, squashed, stems
from elm._judges.base import Judge
from elm._judges.questions import PartialCall, Pick
from elm._records.model import is_id_like
from elm._tools.model import Param, Tool

ERROR_CHARACTERS = 300
PRECONDITION = re.compile(r"(?i)\b(?:before|first|must|needs? to|requires?|not (?:logged|signed|authenticated))\b")
TAKES_CODE = re.compile(r"(?i)(?:\bid|code|\bsymbol|\bticker|\bsku|\bisbn)\b")
TAKES_NAME = re.compile(r"(?i)\bname\b")
NOT_FOUND = re.compile(r"(?i)\bnot found|^(?:unknown|none|null|n/a|0+|)$")


def only_reads(tool: Tool) -> bool:
    return tool.effect == "reads"


def gives(tool: Tool, param: Param) -> bool:
    """Whether a tool's result is declared, or described, to hold a parameter's value."""
    name = stems(param.name)
    if not name or any(squashed(own.name) == squashed(param.name) for own in tool.root.fields):
        return False
    if tool.returns:
        context = stems(tool.name)
        return any(
            key & name and name <= key | context or len(key) > 1 and key <= name for key in map(stems, tool.returns)
        )
    return only_reads(tool) and name <= stems(f"{tool.name} {tool.gist}")


def source(
    judge: Judge, conversation: Conversation, tools: tuple[Tool, ...], planned: Planned, made: Sequence[Attempt]
) -> Plan | None:
    """Return a look-up that would supply what a call lacks. The user did not ask for it, so it must only read."""
    lacking = [param for param in planned.tool.root.fields if param.name in planned.missing]
    tried = {attempt.call.name for attempt in made}
    readers = [tool for tool in tools if tool.name not in tried and only_reads(tool)]
    if set(planned.reasons.values()) != {NOT_GIVEN} or not all(
        any(gives(tool, param) for tool in readers) for param in lacking
    ):
        return None
    known = stems(" ".join(planned.call.arguments))
    useful = [tool for tool in readers if any(gives(tool, param) for param in lacking)]
    # A look-up that takes what the call already has is about the same thing.
    useful.sort(key=lambda tool: (-len(known & stems(" ".join(slot.name for slot in tool.slots))), tool.name))
    plans = (assemble(judge, conversation, (tool,), require=True, most=1) for tool in useful[:3])
    return next((plan for plan in plans if not plan.calls[0].missing), None)


def _translates(tool: Tool, param: Param) -> bool:
    """Whether a tool takes one name and returns nothing but the kind of code that a parameter wants."""
    wanted = f"{spaced(param.name)} {param.description[:80]}"
    if not (len(tool.returns) == 1 and len(tool.slots) == 1 and only_reads(tool) and TAKES_CODE.search(wanted)):
        return False
    *kind, head = spaced(tool.returns[0]).lower().split() or [""]
    key = stems(" ".join([*kind, head]) if head in ("id", "code") else head)
    given = tool.slots[0]
    is_plain = given.kind == "string" and not given.options and not TAKES_CODE.search(spaced(given.name))
    return is_plain and bool(key - {"id", "cod"}) and key <= stems(wanted) and not TAKES_NAME.search(wanted)


def translated(conversation: Conversation, tools: tuple[Tool, ...], planned: Planned) -> tuple[Planned, list[Planned]]:
    """Put a looked-up code, or nothing if none was found, in a name's place. Also return the look-ups still due."""
    picks, due = [], []
    for pick in planned.sketch.picks:
        name = pick.candidate
        if name and (asking := _look_up(conversation, tools, planned.tool, pick.param, name)):
            made = [attempt for attempt in all_attempts(conversation) if asking.is_made_by(attempt.call)]
            made = [attempt for attempt in made if not attempt.error or attempt.turn > conversation.latest]
            if not made:
                due.append(asking)
            else:
                code = _code(conversation, planned.tool, pick.param, name, made[-1], asking.tool.returns[0])
                weighed = tuple((code if candidate is name else candidate, p) for candidate, p in pick.weighed)
                pick = replace(pick, candidate=code, weighed=weighed)
        picks.append(pick)
    is_changed = any(new is not old for new, old in zip(picks, planned.sketch.picks, strict=True))
    return planned_call(PartialCall(planned.tool, tuple(picks)), conversation) if is_changed else planned, due


def _look_up(
    conversation: Conversation, tools: tuple[Tool, ...], owner: Tool, param: Param, name: Candidate
) -> Planned | None:
    if (
        not param.required
        or (name.conversion != "verbatim" and name.rule != "record")
        or not isinstance(name.value, str)
        or re.search(r"\d", name.value)
    ):
        return None
    if name.place is None or conversation.turns[name.place.turn].role == "tool":
        return None
    finders = [tool for tool in tools if tool is not owner and len(tool.returns) == 1]
    if not finders or is_id_like(name.value):
        return None
    # Within one set of tools, a name as specific as `origin_depot` means one thing, however briefly it is described.
    is_specific = len(spaced(param.name).split()) > 1
    namesakes = [slot for tool in tools for slot in tool.slots if slot.name == param.name] if is_specific else [param]
    fitting = [tool for tool in finders if any(_translates(tool, slot) for slot in namesakes)]
    if len(fitting) != 1:
        return None
    (slot,) = fitting[0].slots
    asking = planned_call(PartialCall(fitting[0], (Pick(slot.path, slot, name, ((name, 1.0),)),)), conversation)
    return None if asking.missing else asking


def _code(
    conversation: Conversation, tool: Tool, param: Param, name: Candidate, attempt: Attempt, key: str
) -> Candidate | None:
    if attempt.error or attempt.result is None:
        return None
    text = conversation.turns[attempt.result].text
    field = re.search(rf'"{re.escape(key)}":\s*(?:"([^"]*)"|([\w.-]+))', text) or re.fullmatch(r'"?([\w.-]+)"?', text)
    if not field or NOT_FOUND.search(field[field.lastindex or 0]):
        return None
    home = Span(attempt.result, *field.span(field.lastindex or 0))
    found = next(Need(conversation, tool, param).read(home, "translation"), None)
    return replace(found, conversion="look-up", span=name.span, home=home) if found else None


def remedy(
    judge: Judge, conversation: Conversation, tools: tuple[Tool, ...], failure: Attempt, made: Sequence[Attempt]
) -> Plan | None:
    """Return the prerequisite that an error asks for.

    An error is not the user. It may name one harmless tool that has not been tried, and settle its options; any other
    value has to come from the rest of the conversation.
    """
    tried = {attempt.call.name for attempt in made if not attempt.error} | {failure.call.name}
    harmless = tuple(tool for tool in tools if not tool.destructive and tool.name not in tried)
    if len(failure.error) > ERROR_CHARACTERS or not PRECONDITION.search(failure.error) or not harmless:
        return None
    failed = failed_turns(conversation)
    said = [turn for number, turn in enumerate(conversation.turns) if turn.role != "tool" or number not in failed]
    asking = conversation.but([*said, Turn("user", failure.error, conversation.turns[failure.result or 0].message)])
    # The error is about a tool that it names, in whatever words surround it.
    named = stems(failure.error) - stems(failure.call.name)
    overlap = {tool: len(stems(tool.name) & named) / len(stems(tool.name) or "-") for tool in harmless}
    whole = tuple(tool for tool in harmless if overlap[tool] == 1)
    plan = assemble(judge, asking, judge.shortlist(asking, whole or harmless), require=bool(whole), most=1)
    if not plan.calls or plan.calls[0].missing or any(plan.calls[0].is_made_by(attempt.call) for attempt in made):
        return None
    values = [pick.candidate for pick in plan.calls[0].sketch.picks if pick.candidate and not pick.param.options]
    dictated = any(not value.from_schema and value.span and value.span.turn == asking.latest for value in values)
    return None if dictated else plan
