"""What a schema and its description say of values: a closed set, a default, examples and labelled codes."""

import re
from typing import Any

from elm._english import prose as english
from elm._english.words import is_participle
from elm._tools.model import Param
from elm._tools.params import fits, per_param
from elm.normalizers import (
    find_brackets,
    find_numbers,
    find_quotes,
    find_state,
    fold,
    parse_literal,
    parse_scalar,
    unquote,
)

NO_DEFAULT: Any = object()
MAX_LISTED = 16
MAX_PROSE = 4000
"""Characters of a description that are searched for values."""


def closed_set(description: str) -> tuple[str, ...]:
    """Return the members of "must be one of a, b or c", or nothing where the wording leaves room for others."""
    found = [match for pattern in english.SETS if (match := pattern.search(description[:MAX_PROSE]))]
    if not found or english.OPEN.search(re.sub(english.QUOTED, "", description[:MAX_PROSE])):
        return ()
    members = english.MEMBER.findall(found[0][1])
    return () if any(map(english.FORMS.fullmatch, members)) else tuple(dict.fromkeys(m.strip("'\"`") for m in members))


@per_param
def listed(param: Param) -> tuple[Any, ...]:
    """Return the values that the schema offers for a leaf without a closed set of options."""
    if param.options:
        return ()
    values: list[Any] = []
    closed = (option for member in param.alternatives for option in member.options)
    for value in (default(param), *closed, *labels(param).values(), *examples(param)):
        if value is not NO_DEFAULT and value not in (None, "", *values) and fits(param, value):
            values.append(value)
    return tuple(values[:MAX_LISTED])


@per_param
def examples(param: Param) -> tuple[Any, ...]:
    """Return the schema's own samples of a value, typed: they show the format that it expects."""
    given = param.schema.get("examples")
    raw = [*(given if isinstance(given, list) else ()), param.schema.get("example"), *_in_prose(param), default(param)]
    typed = (_typed(param, value) for value in (*param.enum, *raw) if value is not None and value is not NO_DEFAULT)
    return tuple(value for value in typed if value is not NO_DEFAULT and value != "")


@per_param
def labels(param: Param) -> dict[str, Any]:
    """Return what each code of "1 for low, 2 for high" stands for, by folded label."""
    found = {}
    for match in english.LABEL.finditer(param.description[:MAX_PROSE]):
        value, label = _typed(param, match[1] or match[2]), unquote((match["aside"] or match["label"]).strip())
        is_prose = param.kind == "string" and match[2] in english.NOT_CODES
        if value is not NO_DEFAULT and not (is_prose or english.TEMPLATE.search(match[0])) and label[:1].isalpha():
            found[english.ARTICLE.sub("", fold(label))] = value
    return found


@per_param
def default(param: Param) -> Any:
    """Return the schema's default, else the one that the description states, else `NO_DEFAULT`."""
    if "default" in param.schema:
        given = param.schema["default"]
        typed = _typed(param, given)
        return given if typed is NO_DEFAULT else typed
    text = param.description[:MAX_PROSE]
    stated = [_stated(param, text[match.end() : match.end() + 300]) for match in english.DEFAULT.finditer(text)]
    before = (match[1] for match in english.DEFAULT_AFTER.finditer(text))
    stated += [_typed(param, unquote(word)) for word in before if _is_plain(param, word)]
    return next((value for value in stated if value is not NO_DEFAULT and fits(param, value)), NO_DEFAULT)


def _is_plain(param: Param, word: str) -> bool:
    """Whether the word before "by default" can be a value, and is not the "used" of "is used by default"."""
    return param.kind != "string" or not is_participle(word)


def _stated(param: Param, text: str) -> Any:
    """Read the value at the start of a text."""
    if english.EMPTY.match(text):
        return {"string": "", "array": [], "map": {}, "object": {}}.get(param.kind, NO_DEFAULT)
    for start, end in [*find_brackets(text)[:1], *list(find_quotes(text))[:1]]:
        if start == (text[:1] not in "[({"):
            return _typed(param, text[start:end])
    if param.kind in ("integer", "number"):
        number = next(find_numbers(text), None)
        if not number or number.start > 1 or number.weak or abs(number.value) > 1e300:
            return NO_DEFAULT
        return _typed(param, int(number.value) if number.value.denominator == 1 else float(number.value))
    phrase = match[0].strip() if (match := english.PHRASE.match(text)) else ""
    if param.kind == "boolean":
        return _typed(param, phrase.partition(" ")[0])
    return _typed(param, phrase) if phrase and phrase.count(" ") < 3 and not english.VAGUE.match(phrase) else NO_DEFAULT


@per_param
def _by_lower_case(param: Param) -> dict[str, Any]:
    return {str(member).lower(): member for member in reversed(param.enum)}


def _typed(param: Param, value: Any) -> Any:
    """Respell a value as the parameter's type, or return `NO_DEFAULT`."""
    if param.kind == "string":
        if not isinstance(value, str):
            return NO_DEFAULT
        return _by_lower_case(param).get(value.lower(), value)
    if isinstance(value, str):
        if param.kind == "boolean":
            return english.TRUTHS.get(value.lower(), NO_DEFAULT)
        literal = parse_literal(value)
        value = parse_scalar(value) if literal is None else literal
    if param.kind in ("integer", "number"):
        if type(value) not in (int, float) or not abs(value) < 1e300 or (param.kind == "integer" and value % 1):
            return NO_DEFAULT
        return int(value) if param.kind == "integer" else float(value)
    expected = {"boolean": bool, "array": list, "tuple": list, "map": dict, "object": dict}.get(param.kind, object)
    return value if isinstance(value, expected) else NO_DEFAULT


def _in_prose(param: Param) -> list[str]:
    text = param.description[:MAX_PROSE]
    if param.kind in ("array", "tuple", "map", "object"):
        return [text[start:end] for start, end in find_brackets(text)]
    found = [
        text[start:end]
        for start, end in find_quotes(text)
        if not english.FORMAT_BEFORE.search(text, max(0, start - 20), start)
        and not text.startswith(english.FORMAT_AFTER, end + 1)
    ]
    for cue in english.CUE.finditer(text):
        if not re.search(r"(?<!\w)['\"`‘“]", cue["list"]):
            is_loose = cue["plain"] or cue[0].lower().startswith(english.LOOSE_CUES)
            found += _members(param, cue["list"].strip(" ["), needed=2 if is_loose else 1)
    return [value for value in found if not english.TEMPLATE.search(value)]


def _members(param: Param, text: str, needed: int) -> list[str]:
    """Split "a, b or c". A bare colon or bracket introduces a list only if several short items follow."""
    places = english.PLACE.findall(text)
    is_paired = places and english.PAIRED_PLACE.search(param.description[:MAX_PROSE])
    if is_paired or (places and find_state(places[0].partition(", ")[2])):
        return places
    is_slashed = text.count("/") > 1 and not any(mark in text for mark in " ,.")
    items = text.split("/") if is_slashed else english.COMMA.split(text)
    if param.kind in ("integer", "number"):
        items = [item.rpartition("= ")[2].rpartition(english.EQUALS)[2].partition(" ")[0] for item in items]
    items = [
        english.ARTICLE.sub("", item.strip(" ]")).partition(english.GLOSS)[0].removesuffix(english.AND_SO_ON)
        for item in items
    ]
    short = [item for item in items if item and item.count(" ") < 4 and not english.NOT_A_VALUE.match(item)]
    return short if len(short) >= needed and not english.CUE.match(text) else []
