"""What a schema and its description say of values: a closed set, a default, examples and labelled codes."""

import re
from typing import Any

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

CUE = re.compile(
    r"(?:\b(?:e\.? ?g\b\.?|i\.e\.|for (?:example|instance)|such as|like|examples?(?: are| include)?"
    r"|one of(?: the following)?|either|including|(?:any|combination) of|choose (?:from|between)"
    r"|(?:can|could|may|must|should) be(?: either| one of)?(?=.{1,80}(?:, | or ))"
    r"|(?:options|values|choices|types|modes)(?: are| include|(?=:)))[:,]* ?|(?P<plain>: |\())"
    r"(?=(?P<list>(?:[^.;()\n]|\.(?=\w)){1,300}))",
    re.I,
)
COMMA = re.compile(r",? (?:or|and) |, ?| ?\| ?")
PLACE = re.compile(r"[A-Z][a-z]+(?: [A-Z][a-z]+){0,3}, (?:[A-Z]{2,3}\b|[A-Z][a-z]+(?: [A-Z][a-z]+)?)")
PAIRED_PLACE = re.compile(r"\bcity(?:,| and| &) (?:the )?(?:state|country)", re.I)
TEMPLATE = re.compile(r"YY|\bMM\b|HH|[{<]\w+[}>]|^(?:City|Street|(?:First|Last) ?[Nn]ame)(?:,|$)|, (?:State|Country)\b")
FORMAT_BEFORE = re.compile(r"\bformat(?:ted)?(?: of| as| is)?:? .\Z")
NOT_A_VALUE = re.compile(
    r"(?:etc|so on|others?|more|optional|required|default|if|in|for|to|with|which|the current|e\.g|ISO|RFC)\b", re.I
)
ARTICLE = re.compile(r"^(?:e\.?g\.?|an?|the|either|or|and) ")
CODE = r"""(?:['"`]([^'"`]{1,30})['"`]|(?<![\w.])(-?\d{1,9}|[A-Z]{1,3})\b)"""
LABEL = re.compile(
    rf"{CODE}(?: \((?P<aside>[^()]{{1,40}})\)|(?: (?:for|represents|means|is|indicates|corresponds to|stands for"
    r"|to indicate|denotes|being|to(?= [A-Z])|-)| ?[=:]) ?"
    r"(?P<label>(?:(?! (?:and|or) (?:['\"\d]|[A-Z]{1,3}\b))[^,;.()]){1,50}))"
)
DEFAULT = re.compile(
    r"\bdefault(?: (?!is\b|to\b)[a-z]+){0,2}? (?:is|will be|would be|should be)(?: set (?:to|as|at))?:?\s*"
    r"|\bdefault(?:s|ed|ing| value)?(?: set to\b| to\b| of\b| ?[:=]|,? (?=['\"\d\[{]|true|false))\s*"
    r"|\(default,? |\bassumed to be |\bby default,? (?:it(?: is|'s) )?(?:set to )?",
    re.I,
)
DEFAULT_AFTER = re.compile(
    r"""(['"][^'"]{1,40}['"]|(?<![\w.-])[\w.-]{1,40}) """
    r"""(?:\((?:the )?default\)|(?:is the|as(?: the)?|by) default\b)""",
    re.I,
)
PHRASE = re.compile(r"(?:(?! (?:if|when|which|for|unless|meaning|indicating|as|and)\b)[^,;.()\n]|\.(?=\w))+")
VAGUE = re.compile(r"(?:the|an?|no|not|none|null|to|it|this|current|today|empty|use|using|search|return)\b", re.I)
TRUTHS = {"true": True, "yes": True, "on": True, "enabled": True}
TRUTHS |= {"false": False, "no": False, "off": False, "disabled": False}

QUOTED = r"""'[^'\n]{1,60}'|"[^"\n]{1,60}"|`[^`\n]{1,60}`"""
ITEM = rf"(?:{QUOTED}|[^\W\d]\w{{0,30}}(?:-\w{{1,30}}){{0,3}})"
SEPARATOR = r"(?:,? (?:or|and) |, ?| ?\| ?)"
SETS = (
    re.compile(
        r"(?i)(?:\[enum\]|\benum|\b(?:must be|exactly) one of|(?:^|[.:] )one of|\bmust be either(?= ['\"`])"
        r"|\b(?:(?:allowed|valid|accepted|permitted|supported|possible) values|options|choices)(?: are|(?=:)))"
        rf"(?: the following)?:? [\[(]?({ITEM}(?:{SEPARATOR}{ITEM}){{1,60}})[\])]?(?:\.\s|\.?\s*$)"
    ),
    # Only for a kind of thing: "(owner/name)" and "(km/hr)" show a form.
    re.compile(
        r"(?i)^(?:\w+ )?(?:type|kind|mode|side|status)\b[\w ]{0,40}\(([a-z]{2,20}(?:/[a-z]{2,20}){1,8})\)\.?\s*$"
    ),
)
MEMBER = re.compile(rf"(?i)({ITEM})(?:{SEPARATOR}|/|$)")
OPEN = re.compile(
    r"(?i)\b(?:etc|others?|more|so on|e\.g|such as|for example|separated|combin\w+|YY(?:YY)?)\b"
    r"|\b(?:also|too|prefix\w*|custom)\b|[.;] any\b"
)
# Unquoted, these describe what a value looks like.
FORMS = re.compile(
    r"(?i)letters|digits|numbers|underscores|hyphens|dashes|spaces|characters|integers|strings"
    r"|\w-\w|ipv[46]|urls?|uuids?"
)


def closed_set(description: str) -> tuple[str, ...]:
    """Return the members of "must be one of a, b or c", or nothing where the wording leaves room for others."""
    found = [match for pattern in SETS if (match := pattern.search(description[:MAX_PROSE]))]
    if not found or OPEN.search(re.sub(QUOTED, "", description[:MAX_PROSE])):
        return ()
    members = MEMBER.findall(found[0][1])
    return () if any(map(FORMS.fullmatch, members)) else tuple(dict.fromkeys(m.strip("'\"`") for m in members))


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
    """Return what each code of "1 for cleaning, 2 for ironing" stands for, by folded label."""
    found = {}
    for match in LABEL.finditer(param.description[:MAX_PROSE]):
        value, label = _typed(param, match[1] or match[2]), unquote((match["aside"] or match["label"]).strip())
        is_prose = param.kind == "string" and match[2] in ("A", "I", "ID", "URL", "API", "ISO")
        if value is not NO_DEFAULT and not (is_prose or TEMPLATE.search(match[0])) and label[:1].isalpha():
            found[ARTICLE.sub("", fold(label))] = value
    return found


@per_param
def default(param: Param) -> Any:
    """Return the schema's default, else the one that the description states, else `NO_DEFAULT`."""
    if "default" in param.schema:
        given = param.schema["default"]
        typed = _typed(param, given)
        return given if typed is NO_DEFAULT else typed
    text = param.description[:MAX_PROSE]
    stated = [_stated(param, text[match.end() : match.end() + 300]) for match in DEFAULT.finditer(text)]
    stated += [_typed(param, unquote(match[1])) for match in DEFAULT_AFTER.finditer(text) if _is_plain(param, match[1])]
    return next((value for value in stated if value is not NO_DEFAULT and fits(param, value)), NO_DEFAULT)


def _is_plain(param: Param, word: str) -> bool:
    """Whether the word before "by default" can be a value, and is not the "used" of "is used by default"."""
    return param.kind != "string" or not word.endswith("ed")


def _stated(param: Param, text: str) -> Any:
    """Read the value at the start of a text."""
    if re.match(r"(?:an? )?empty\b|''|\"\"", text):
        return {"string": "", "array": [], "map": {}, "object": {}}.get(param.kind, NO_DEFAULT)
    for start, end in [*find_brackets(text)[:1], *list(find_quotes(text))[:1]]:
        if start == (text[:1] not in "[({"):
            return _typed(param, text[start:end])
    if param.kind in ("integer", "number"):
        number = next(find_numbers(text), None)
        if not number or number.start > 1 or number.weak or abs(number.value) > 1e300:
            return NO_DEFAULT
        return _typed(param, int(number.value) if number.value.denominator == 1 else float(number.value))
    phrase = match[0].strip() if (match := PHRASE.match(text)) else ""
    if param.kind == "boolean":
        return _typed(param, phrase.partition(" ")[0])
    return _typed(param, phrase) if phrase and phrase.count(" ") < 3 and not VAGUE.match(phrase) else NO_DEFAULT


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
            return TRUTHS.get(value.lower(), NO_DEFAULT)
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
        if not FORMAT_BEFORE.search(text, max(0, start - 20), start) and not text.startswith(" format", end + 1)
    ]
    for cue in CUE.finditer(text):
        if not re.search(r"(?<!\w)['\"`‘“]", cue["list"]):
            is_loose = cue["plain"] or cue[0].lower().startswith(("including", "must", "should"))
            found += _members(param, cue["list"].strip(" ["), needed=2 if is_loose else 1)
    return [value for value in found if not TEMPLATE.search(value)]


def _members(param: Param, text: str, needed: int) -> list[str]:
    """Split "a, b or c". A bare colon or bracket introduces a list only if several short items follow."""
    places = PLACE.findall(text)
    if places and (PAIRED_PLACE.search(param.description[:MAX_PROSE]) or find_state(places[0].partition(", ")[2])):
        return places
    items = COMMA.split(text) if " " in text or "," in text or text.count("/") < 2 or "." in text else text.split("/")
    if param.kind in ("integer", "number"):
        items = [item.rpartition("= ")[2].rpartition(" is ")[2].partition(" ")[0] for item in items]
    items = [ARTICLE.sub("", item.strip(" ]")).partition(" for ")[0].removesuffix(" etc") for item in items]
    short = [item for item in items if item and item.count(" ") < 4 and not NOT_A_VALUE.match(item)]
    return short if len(short) >= needed and not CUE.match(text) else []
