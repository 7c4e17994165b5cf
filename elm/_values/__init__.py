"""Proposes the spans that could give a parameter, and turns a span into its value."""

import re
from collections.abc import Sequence

from elm._conversation.model import Conversation, Span
from elm._english.prose import TRUTHS
from elm._english.words import AND
from elm._tools.model import Param
from elm._tools.params import fits
from elm._values.dates.convert import convert_temporal, is_temporal, is_unread
from elm._values.numbers import convert_number, is_loose_year, numeric_spans
from elm._values.scan import Mention, mentions, touched
from elm._values.strings import convert_string, is_coded, is_free_text, is_region
from elm._values.structures import convert_structure
from elm._values.value import Value
from elm.normalizers import parse_literal, parse_scalar

__all__ = ["Mention", "Value", "convert", "is_coded", "is_free_text", "is_region", "is_temporal", "mentions"]
__all__ += ["spans"]

NUMERIC = ("integer", "number")
STRUCTURED = ("array", "tuple", "map", "object")
LEADING_ZERO = re.compile(r"0\d")
# "(1, 2), (3, 4) and (5, 6)" is one list of pairs.
BETWEEN_LITERALS = re.compile(rf",? (?:{AND} )?|,")
PAIR = r"""[\w.-]{1,40}(?:=|: ?)(?:"[^"\n]{0,200}"|'[^'\n]{0,200}'|[\w@+-](?:[\w@/+-]|[.:]\w){0,200})"""
PAIRS = re.compile(rf"(?<![\w.-]){PAIR}(?:(?:[,;]? (?:{AND} )?|[,;&]){PAIR})*")


def spans(param: Param, conversation: Conversation, turns: Sequence[int] | None = None) -> Sequence[Span]:
    """Return the mentions that could give a leaf, in some turns or in all."""
    found: list[Span] = []
    kinds = {member.kind for member in param.alternatives} or {param.kind}
    for turn in range(len(conversation.turns)) if turns is None else (turn for turn in turns if turn >= 0):
        known = mentions(conversation, turn)
        if kinds & {*NUMERIC, "any"}:
            found += numeric_spans(param, conversation, turn)
        if kinds & {*STRUCTURED, "any"}:
            found += _structured_spans(conversation, turn, known)
        if kinds & {"string", "any"}:
            found += [mention.span for mention in known]
        elif is_temporal(param):
            found += [mention.span for mention in known if mention.kind == "date"]
    return list(dict.fromkeys(found))


def convert(param: Param, conversation: Conversation, span: Span) -> Value | None:
    """Return the value that a span gives a parameter, valid against its schema, or None if it gives none."""
    value = _read(param, conversation, span)
    return value if value and fits(param, value.value) else None


def _read(param: Param, conversation: Conversation, span: Span) -> Value | None:
    if param.alternatives:
        members = sorted(param.alternatives, key=lambda member: _distance(member, conversation, span))
        # Beside other types, a string with a pattern is a name or a code, and no phrase is respelled into one.
        if not _is_code(conversation, span):
            members = [member for member in members if "pattern" not in member.schema]
        return next(filter(None, (convert(member, conversation, span) for member in members)), None)
    if is_temporal(param):
        value = convert_temporal(param, conversation, span)
        is_loose = value and value.conversion == "number" and is_loose_year(param, conversation.text(span))
        if param.kind == "string" or (not is_loose if value else is_unread(param, conversation, span)):
            return value
    if param.kind in NUMERIC:
        return convert_number(param, conversation, span)
    if param.kind in STRUCTURED:
        return convert_structure(param, conversation.text(span))
    text = conversation.text(span).strip()
    if param.kind == "boolean":
        return Value(TRUTHS[text.lower()], "literal") if text.lower() in TRUTHS else None
    if param.kind == "any" and not _is_quoted(conversation, span):
        literal = parse_literal(text)
        plain = parse_scalar(text) if literal is None else literal
        if plain is not None and not isinstance(plain, str):
            return Value(plain, "number" if type(plain) in (int, float) else "literal")
    return convert_string(param, conversation, span)


def _is_code(conversation: Conversation, span: Span) -> bool:
    text = conversation.turns[span.turn].text
    said, is_marked = conversation.text(span), text[span.start - 1 : span.start] in ("`", "'", '"')
    return " " not in said and (is_marked or bool(re.search(r"[a-z][A-Z]|[A-Z]{2}|[\d_.$#@]", said)))


def _is_quoted(conversation: Conversation, span: Span) -> bool:
    text = conversation.turns[span.turn].text
    return span.start > 0 and text[span.start - 1] in "'\"" and text[span.start - 1] == text[span.end : span.end + 1]


def _distance(member: Param, conversation: Conversation, span: Span) -> int:
    """Rank a union's member by how well it suits a span. A plain string takes anything, so it comes late."""
    text = conversation.text(span).strip()
    if member.enum or member.kind == "boolean" or is_temporal(member):
        return 0
    if member.kind in STRUCTURED:
        return 1 if text.startswith(("[", "(", "{")) else 5
    if member.kind in NUMERIC:
        parts = touched(conversation, span) if len(text) < 80 else []
        is_number = parts and parts[0].start <= span.start and span.end <= parts[-1].end and not parts[0].number.weak
        return 1 + (member.kind == "number") if is_number and not LEADING_ZERO.match(text) else 4
    return 3


def _structured_spans(conversation: Conversation, turn: int, known: Sequence[Mention]) -> list[Span]:
    text = conversation.turns[turn].text
    literals = [mention.span for mention in known if mention.kind == "literal"]
    runs: list[Span] = []
    for span in literals:
        if runs and span.start >= runs[-1].end and BETWEEN_LITERALS.fullmatch(text, runs[-1].end, span.start):
            runs[-1] = Span(turn, runs[-1].start, span.end)
        elif not runs or span.start >= runs[-1].end:
            runs.append(span)
    return literals + runs + [Span(turn, *match.span()) for match in PAIRS.finditer(text)]
