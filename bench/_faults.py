"""Finds the differences between expected and given calls, and says which of them are minor."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest
from typing import Any

from elm._decision import Call
from elm._tools.model import Param, Tool
from elm.bench._entries import Cause, Expected, Fault, OneOf, Same, fits

FAMILIES: dict[type, str] = {int: "number", float: "number", tuple: "list"}
ARTICLE = re.compile(r"^\W*(?:the|an?)\s+")
# Signs, decimal points and operators change a meaning, so only punctuation that prose adds is dropped.
PROSE_MARKS = re.compile(r"[\s'\"`‘’“”_\u0300-\u036f]|[.,;:!?](?!\d)|(?<=[^\W\d])-(?=[^\W\d])")


def find_faults(
    expected: Sequence[Expected], got: Sequence[Call], tools: Mapping[str, Tool], same: Same
) -> tuple[Fault, ...]:
    """Pair each expected call with the closest call of that name. Faults come in the order of the expected calls."""
    pairs = {
        (i, j): argument_faults(wanted, call, tools.get(wanted.name), same, (i, j))
        for i, wanted in enumerate(expected)
        for j, call in enumerate(got)
        if call.name == wanted.name
    }
    paired: dict[int, int] = {}
    for i, j in sorted(pairs, key=lambda pair: len(pairs[pair])):
        if i not in paired and j not in paired.values():
            paired[i] = j
    faults = {i: pairs[i, j] for i, j in paired.items()}
    unmade = [i for i in range(len(expected)) if i not in paired]
    unwanted = [call for j, call in enumerate(got) if j not in paired.values()]
    for position, call in zip_longest(unmade, unwanted):
        if position is None:
            faults.setdefault(len(expected), []).append(Fault("call count", call.name, got=call.name))
        else:
            name = expected[position].name
            cause: Cause = "wrong function" if call else "call count"
            faults[position] = [Fault(cause, name, expected=OneOf((name,)), got=call and call.name)]
    return tuple(fault for i in sorted(faults) for fault in faults[i])


def right_rank(verdicts: Iterable[bool]) -> int | None:
    """Return the place of the first right answer, counted from 1."""
    return next((rank for rank, is_right in enumerate(verdicts, 1) if is_right), None)


def argument_faults(
    wanted: Expected, call: Call, tool: Tool | None, same: Same, pair: tuple[int, int] = (0, 0)
) -> list[Fault]:
    faults = []
    for name in {**wanted.arguments, **call.arguments}:
        param = parameter(tool, name)
        if verdict := _verdict(name, wanted.arguments.get(name), call.arguments, param, same):
            cause, minor = verdict
            kind, accepted = type_name(param), wanted.arguments.get(name)
            faults.append(Fault(cause, call.name, name, kind, accepted, call.arguments.get(name), minor, pair))
    return faults


def _verdict(
    name: str, accepted: OneOf | None, arguments: Mapping[str, Any], param: Param | None, same: Same
) -> tuple[Cause, bool] | None:
    """Return what is wrong with one argument, if anything, and whether that is minor."""
    required = bool(param and param.required)
    defaults = [param.schema["default"]] if param and "default" in param.schema and not required else []
    if name not in arguments:
        if accepted is None or (accepted.optional and not required):
            return None
        return "missing argument", any(fits(default, accepted, same) for default in defaults)
    value = arguments[name]
    is_default = any(fits(value, default, same) for default in defaults)
    if accepted is None or not accepted.options:
        return "extra argument", is_default
    if fits(value, accepted, same):
        return None
    if _family(value) not in map(_family, accepted.options):
        return "wrong type", False
    respelled = fits(value, accepted, same_but_for_spelling) and not (param and param.enum)
    return "wrong value", respelled or (is_default and accepted.optional)


def _family(value: Any) -> str:
    return FAMILIES.get(type(value), type(value).__name__)


def same_but_for_spelling(value: Any, expected: Any) -> bool:
    """Ignore case, accents, quotes, spaces, the punctuation of prose and a leading article."""
    if isinstance(value, str) and isinstance(expected, str):
        return _spelling(value) == _spelling(expected)
    return _family(value) == _family(expected) and bool(value == expected)


def _spelling(text: str) -> str:
    return PROSE_MARKS.sub("", ARTICLE.sub("", unicodedata.normalize("NFD", text).casefold()))


def parameter(tool: Tool | None, name: str) -> Param | None:
    return next((param for param in (tool.root.fields if tool else ()) if param.name == name), None)


def type_name(param: Param | None) -> str:
    """Return the kind under which a parameter is counted. A union counts as its first member."""
    if param is None:
        return "unknown"
    first = param.alternatives[0] if param.alternatives else param
    return "enum" if param.enum else {"tuple": "array", "map": "object"}.get(first.kind, first.kind)
