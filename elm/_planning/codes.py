"""Where a parameter wants a code and the user gave a name: the look-up that turns one into the other."""

import re
from dataclasses import replace

from elm._assembly.calls import Planned, planned_call
from elm._candidates.history import looked_up
from elm._candidates.model import Candidate, Need
from elm._candidates.tools import is_forbidden
from elm._conversation.attempts import Attempt, all_attempts
from elm._conversation.model import Conversation, Span
from elm._english.results import NOT_FOUND
from elm._english.schemas import CODE_STEMS, TAKES_CODE, TAKES_NAME
from elm._english.words import spaced, stems
from elm._judges.questions import PartialCall, Pick
from elm._records.model import is_id_like
from elm._tools.model import Param, Tool


def _translates(tool: Tool, param: Param) -> bool:
    """Whether a tool takes one name and returns nothing but the kind of code that a parameter wants."""
    wanted = f"{spaced(param.name)} {param.description[:80]}"
    if not (len(tool.returns) == 1 and len(tool.slots) == 1 and tool.effect == "reads" and TAKES_CODE.search(wanted)):
        return False
    *kind, head = spaced(tool.returns[0]).lower().split() or [""]
    key = stems(" ".join([*kind, head]) if stems(head) <= CODE_STEMS else head)
    given = tool.slots[0]
    is_plain = given.kind == "string" and not given.options and not TAKES_CODE.search(spaced(given.name))
    return is_plain and bool(key - CODE_STEMS) and key <= stems(wanted) and not TAKES_NAME.search(wanted)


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
    finders = [tool for tool in finders if not is_forbidden(conversation, tool)]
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
    return looked_up(Need(conversation, tool, param), name, home)
