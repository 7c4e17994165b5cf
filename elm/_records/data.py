"""Reads JSON into records. It keeps each value's place, which a JSON parser would lose, and takes a cut-off text."""

import re
from dataclasses import dataclass, field

from elm._records.model import Field, Range, Record, as_list, is_id_key, is_id_like

OPENING = re.compile(r"""\{\s*["']|\[\s*(?:\{|["'])|\A\s*\[\s*[-\d]""")
TOKEN = re.compile(
    r"""\s*(?:"(?P<double>(?:[^"\\]|\\.)*+)"|'(?P<single>(?:[^'\\]|\\.)*+)'|(?P<bare>[\w.+-]+)|(?P<mark>[\[\]{},:]))"""
)
EMPTY = ("", "null", "None")
DEEPEST = 40
MOST_DETAILS = 24


@dataclass
class Node:
    """An object, a list or a scalar."""

    key: Range | None
    value: Range | None = None
    is_list: bool = False
    children: "list[Node]" = field(default_factory=list)


def read_data(
    text: str, searched: str, turn: int, start: int, kind: str, heading: Range | None
) -> tuple[list[Record], int]:
    """Return the records of the JSON value at `start`, and where it ends."""
    root, end = _tree(text, searched, start)
    found: list[Record] = []

    def key_of(node: Node) -> str:
        return text[node.key[0] : node.key[1]][:60] if node.key else ""

    def has_id(node: Node) -> bool:
        return any(child.value and is_id_key(key_of(child)) for child in node.children)

    def opened(node: Node, kind: str, heading: Range | None, owner: Record | None = None) -> Record:
        record = Record(text, turn, kind, heading, owner=owner)
        found.append(record)
        if node.key and not node.value and is_id_like(key_of(node)) and re.search(r"[\d@.]", key_of(node)):
            record.fields.append(Field("id", *node.key, node.key[0]))
        for child in node.children if not (node.value or node.is_list) else [node]:
            fill(record, child, "", has_id(node))
        return record

    def fill(record: Record, node: Node, path: str, is_thing: bool) -> None:
        key = f"{path} {key_of(node)}".strip()
        if node.value:
            if text[node.value[0] : node.value[1]] not in EMPTY:
                record.fields.append(Field(key, *node.value, (node.key or node.value)[0]))
        elif node.is_list and (not is_thing or any(map(has_id, node.children))):
            as_list([opened(child, key or record.kind, node.key or record.heading) for child in node.children])
        elif not node.is_list and (has_id(node) or (not is_thing and node.key and is_id_like(key_of(node)))):
            opened(node, key or record.kind, node.key, record if is_thing else None)
        else:  # Plain details, such as a mail's headers, belong to the thing around them.
            for child in node.children[:MOST_DETAILS]:
                fill(record, child, key.rpartition(" ")[2], is_thing)

    opened(root, kind, heading)
    return [record for record in found if record.fields], end


def _tree(text: str, searched: str, start: int) -> tuple[Node, int]:
    stack, key, at = [Node(None)], None, start
    while (token := TOKEN.match(text, at)) and len(stack) < DEEPEST:
        at, mark = token.end(), token["mark"]
        if mark in ("[", "{"):
            stack[-1].children.append(Node(key, is_list=mark == "["))
            stack.append(stack[-1].children[-1])
            key = None
        elif mark in ("]", "}"):
            closed = stack.pop()
            if len(stack) == 1:
                break
            if not closed.children and searched[at - 1] != mark:
                stack[-1].children.pop()
        elif not mark and key is None and not stack[-1].is_list:
            key = token.span(token.lastgroup or 0)
        elif not mark:
            if searched[at - 1] == text[at - 1]:
                stack[-1].children.append(Node(key, token.span(token.lastgroup or 0)))
            key = None
    return stack[0].children[0], at
