"""Which of ELM's stages is at fault for a wrong answer."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

from elm._decision import Choice
from elm.bench._entries import Failure, Fault, OneOf, Same, fits, may_omit
from elm.bench._faults import same_but_for_spelling

Candidates = Mapping[tuple[str, ...], Sequence[Any]]
Lister = Callable[..., Candidates]
"""`Selector.candidates` for one request: it takes a tool's name, and `narrowed`."""

WHOLE_CALL_STAGES = {
    "false refusal": "refusal",
    "false call": "refusal",
    "needless question": "refusal",
    "unsure": "threshold",
    "wrong function": "tool choice",
    "call count": "call count",
    "crash": "crash",
}


def find_stages(failure: Failure, candidates: Lister, same: Same) -> dict[str, str]:
    """Return the stage of each fault."""
    proposed = cache(candidates)
    return {fault.key: _stage(fault, failure, proposed, same) for fault in failure.faults}


def _stage(fault: Fault, failure: Failure, candidates: Lister, same: Same) -> str:
    if not fault.parameter:
        return WHOLE_CALL_STAGES.get(fault.cause, "not chosen")
    position, name, wanted = fault.pair[1], fault.parameter, fault.expected
    if _belongs_elsewhere(fault, failure, same):
        return "wrong call"
    if wanted is None or not wanted.options:
        return "not chosen"  # "Not stated" is always on offer.
    choices = [choice for choice in failure.got[position].choices if choice.path[:1] == (name,)]
    if fault.cause != "missing argument" and _is_format(fault.got, wanted, choices, same):
        return "wrong format"
    if wanted.optional or reachable(wanted, (name,), candidates(fault.tool, narrowed=True), same):
        return "not chosen"
    return "narrowed out" if reachable(wanted, (name,), candidates(fault.tool), same) else "never proposed"


def _belongs_elsewhere(fault: Fault, failure: Failure, same: Same) -> bool:
    """Whether another call holds, in error, the value that this one needs, or needs the value that this one holds."""
    for other in failure.faults:
        if other.pair != fault.pair and other.parameter == fault.parameter:
            for holder, needer in ((other, fault), (fault, other)):
                if holder.cause != "missing argument" and needer.expected and fits(holder.got, needer.expected, same):
                    return True
    return False


def _is_format(got: Any, wanted: OneOf, choices: Sequence[Choice], same: Same) -> bool:
    """Whether the right mention was chosen and then written another way."""
    wrapped = [got, [got], *(got if isinstance(got, list) and len(got) == 1 else ())]
    if any(fits(value, wanted, _rewritten) for value in wrapped):
        return True
    for choice in choices:
        if (source := choice.chosen.source) and source.span:
            readings = [source.text, *(option.value for option in choice.runners_up if option.source == source)]
            if any(fits(reading, wanted, same) for reading in readings):
                return True
    return False


def _rewritten(value: Any, expected: Any) -> bool:
    if type(value) in (int, float) and type(expected) in (int, float):
        return any(math.isclose(value * factor, expected) for factor in (1, 100, 0.01))
    one, other = str(value), str(expected)
    spellings = ((one, other), (one.split(", ")[0], other), (one, other.split(", ")[0]))  # "Chicago", "Chicago, IL"
    return any(same_but_for_spelling(*pair) for pair in spellings)


def reachable(pattern: Any, path: tuple[str, ...], candidates: Candidates, same: Same) -> bool:
    """Return whether an accepted value is a candidate, or can be composed from candidates for its parts."""
    if isinstance(pattern, OneOf):
        return any(reachable(option, path, candidates, same) for option in pattern.options)
    if any(fits(candidate, pattern, same) for candidate in candidates.get(path, ())):
        return True
    if isinstance(pattern, dict) and pattern:
        return all(may_omit(part) or reachable(part, (*path, key), candidates, same) for key, part in pattern.items())
    if isinstance(pattern, list) and pattern:
        return all(
            reachable(item, path, candidates, same) or reachable(item, (*path, str(place)), candidates, same)
            for place, item in enumerate(pattern, 1)
        )
    return False
