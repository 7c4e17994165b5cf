"""Values that the user states and that a parameter cannot take. They are reported, never dropped or bent to fit."""

import re
from dataclasses import replace

from elm._conversation.model import Conversation, Span
from elm._english import money as cues
from elm._tools.model import Param, Tool, problems
from elm._tools.params import name_words, per_param
from elm._tools.prose import MAX_PROSE
from elm._values import convert
from elm._values.numbers import why_unclear
from elm._values.value import Value
from elm.normalizers import find_currency

LIMITS = (
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "pattern",
)


def breach(conversation: Conversation, param: Param, span: Span) -> tuple[Value, str] | None:
    """Return what a span says where no valid value comes of it, and why it is not valid."""
    numeric = next((member for member in (param, *param.alternatives) if member.is_numeric), None)
    if numeric and (reason := why_unclear(numeric, conversation, span)):
        return Value(conversation.text(span), "verbatim"), reason
    found = convert(loose, conversation, span) if (loose := _loosened(param)) else None
    broken = problems(param, found.value) if found else []
    return (found, f"{found.value!r} breaks {broken[0].expected}") if found and broken else None


@per_param
def _loosened(param: Param) -> Param | None:
    if param.options or param.kind not in ("integer", "number", "string"):
        return None
    if param.kind != "integer" and not any(key in param.schema for key in LIMITS):
        return None
    kind = "string" if param.kind == "string" else "number"
    return replace(param, kind=kind, schema={k: v for k, v in param.schema.items() if k not in LIMITS} | {"type": kind})  # type: ignore[arg-type]


def other_currency(conversation: Conversation, tool: Tool, param: Param, span: Span) -> str:
    """Return why an amount is not this parameter's: it is in one currency, and the tool takes only another."""
    is_amount = param.is_numeric or (param.kind == "string" and cues.MONEY.search(name_words(param)))
    if not (wanted := _accepted(tool, param) if is_amount and conversation.turns[span.turn].role == "user" else ()):
        return ""
    text = conversation.turns[span.turn].text
    around = cues.AROUND_AMOUNT.finditer(text, max(0, span.start - 5), span.end + 24)
    found = (m for m in around if m.start() < span.end and _is_currency(m[1] or m[2]))
    said = next((_named(text, match, match.lastindex or 0) for match in found), None)
    if said is None or any(_is_same(said, other) for other in wanted):
        return ""
    return f"the amount is in {said}, and the tool takes {wanted[0]}"


def _accepted(tool: Tool, param: Param) -> tuple[str, ...]:
    """Return the currencies in which a tool takes an amount, or nothing where any will do."""
    if fixed := [str(value) for path, (_, value) in tool.bound.items() if "currenc" in path[-1].lower()]:
        return tuple(fixed) if cues.MONEY.search(name_words(param)) else ()
    if slots := [slot for slot in tool.slots[:100] if "currenc" in slot.name.lower()]:
        return tuple(map(str, slots[0].enum)) if len(slots) == 1 and cues.MONEY.search(name_words(param)) else ()
    return _currencies(param)


@per_param
def _currencies(param: Param) -> tuple[str, ...]:
    name = name_words(param)
    texts = [f"{name} {param.description[:MAX_PROSE]}", param.tool_description[:300] if cues.MONEY.search(name) else ""]
    found = (tuple(_named(text, m) for m in cues.IN_PROSE.finditer(text) if _is_currency(m[0])) for text in texts)
    # Pounds may be a weight.
    return next((own for own in found if own and (cues.MONEY.search(name) or "pound" not in own[0].lower())), ())


def _named(text: str, match: re.Match[str], group: int = 0) -> str:
    """Return a currency with the word before it, where that tells its kind: "Canadian dollars"."""
    kind = " ".join([*text[max(0, match.start(group) - 20) : match.start(group)].split()[-1:], match[group]])
    return kind if match[group].islower() and kind.replace(" ", "").isalpha() and find_currency(kind) else match[group]


def _is_currency(word: str) -> bool:
    return not (word.isalpha() and word.isupper()) or (word not in cues.NOT_CURRENCIES and bool(find_currency(word)))


def _is_same(one: str, other: str) -> bool:
    """A plain "dollars" or "$" fits every kind of dollar."""
    entries = [find_currency(word) for word in (one, other)]
    names = [entry.name.lower() if entry else "" for entry in entries]
    plain = [cues.PLAIN_NAMES.get(word, word) for word in (w.lower().removesuffix("s") for w in (one, other))]
    return (
        plain[0] == plain[1]
        or bool(names[0] and names[0] == names[1])
        or plain[0] in names[1].split()
        or plain[1] in names[0].split()
    )
