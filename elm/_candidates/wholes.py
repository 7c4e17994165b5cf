"""Stretches that give a parameter whole or not at all: a bracketed list, and a formula."""

import re
from collections.abc import Iterator

from elm._conversation.model import Conversation, Span
from elm._english.words import AND
from elm._tools.model import Param
from elm._values.strings import spelling

NUMBER = r"-?\d{1,12}(?:\.\d{1,12})?"
FLAT_LIST = re.compile(
    r"\[(?P<square>[^\[\]{}()]*)\]|\((?P<round>[^\[\]{}(),]{1,40},[^\[\]{}()]{1,200})\)"
    r"|(?<![^\s:])(?P<bare>(?:[^\s,:\[\](){}]{1,80}, ){9,}"
    rf"(?:[^\s,]{{1,80}} (?={AND} ))?(?:{AND} )?[^\s,]{{0,80}}\w)"
    rf"|(?<![^\s:])(?P<run>{NUMBER}(?:, {NUMBER}){{2,8}}(?:,? {AND} {NUMBER})?)"
    rf"(?![\w/:%-]|[.,]\d|,? (?:{AND} )?-?\d| \w)"
)
ITEM = re.compile(r"""'([^']*)'(?=\s*(?:,|$))|"([^"]*)"(?=\s*(?:,|$))|([^,\s](?:[^,]*[^,\s])?)""")
BARE_ITEM = re.compile(rf"(?<![^\s:])(?!{AND} )([^\s,]+)")
OPERAND = r"(?:[\d.]*(?:sin|cos|tan|exp|log|ln|sqrt|[a-z])?(?:\([^()]{1,40}\))?[²³]?)"
FORMULA = re.compile(
    rf"(?<![\w.])-?(?=[\w(]){OPERAND}(?: ?(?:\*\*|[-+*/^]) ?-?(?=[\w(]){OPERAND}){{1,40}}(?<![. ])(?!\w)"
)


def bracketed(param: Param, conversation: Conversation, turn: int) -> Iterator[tuple[Span, list[Span]]]:
    """Yield each list in square brackets, of numbers in round ones or in a row, or of ten or more single words."""
    text, is_numeric = conversation.turns[turn].text, param.kind in ("integer", "number")
    for match in FLAT_LIST.finditer(text):
        if is_numeric or not (match["round"] or match["run"]):
            pattern = BARE_ITEM if match["bare"] or match["run"] else ITEM
            items = pattern.finditer(text, *match.span(match.lastindex or 0))
            yield Span(turn, *match.span()), [Span(turn, *item.span(item.lastindex or 0)) for item in items]


def formulas(param: Param, conversation: Conversation, turn: int) -> list[Span]:
    """Return the formulas of a turn, if the parameter takes one."""
    if param.kind != "string" or not spelling(param).formula:
        return []
    found = FORMULA.finditer(conversation.turns[turn].text)
    return [Span(turn, *match.span()) for match in found if re.search("[a-z]", match[0])]
