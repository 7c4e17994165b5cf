"""Parses lists, tuples and objects as people type them: in JSON, Python, JavaScript or prose."""

import json
import math
import re
from typing import Any

MAX_DEPTH = 24
CLOSERS = {"[": "]", "(": ")", "{": "}"}
CONSTANTS = {"true": True, "false": False, "null": None, "none": None, "undefined": None}
NUMBER = re.compile(r"[-+]?(?:(?:0|[1-9][0-9]{0,40})(\.[0-9]{1,40})?|(\.[0-9]{1,40}))([eE][-+]?[0-9]{1,3})?")
STRING = re.compile(r""""((?:[^"\\]|\\.)*+)"|'((?:[^'\\]|\\.|'(?=\w))*+)'|`([^`]*)`|“([^”]*)”|‘([^’]*)’""", re.S)
ESCAPE = re.compile(r"""(?:\\u[0-9a-fA-F]{4})+|\\["'\\/nrt]""")
SPACE = re.compile(r"\s*")
BARE_KEY = re.compile(r"[^,;:=\[\](){}\n]+")
BARE = re.compile(r"((?:(?! and |\.\s)[^,;\[\](){}\n])+)")
# In "a=1 b=2" and "a=1&b=2", a value also ends at the next key.
PROSE_BARE = re.compile(r"((?:(?! and |\.\s|[ &][\w.-]{1,40}=)[^,;\[\](){}\n])+)&?")
ASSIGN = re.compile(r"\s*(?:=>|[:=])")
SEPARATOR = re.compile(r"\s*[,;]?\s*(?:and\s)?\s*")
PROSE_KEY = re.compile(
    r"(?:(?:an?|the|with|key) )*(?:['\"`]([^'\"`]{1,60})['\"`]|([\w.-]{1,40}(?: [\w.-]{1,40}){0,3}?))"
    r"(?:\s*(?:=>|->|[:=])| (?:set to|with (?:the |a )?value(?: of)?|equal to|equals|is|of|as|to|at) "
    r"| (?=[-$]?\d|['\"]))"
)


class _Malformed(Exception):
    """The text is not a literal."""


def parse_scalar(text: str) -> Any:
    """Return the number, boolean or None that a text spells in code, else the text. "007" stays text."""
    if match := NUMBER.fullmatch(text):
        value = float(text) if any(match.groups()) else int(text)
        return value if math.isfinite(value) else text
    return CONSTANTS.get(text.lower(), text)


def unescape(text: str) -> str:
    """Resolve JSON's escapes, and leave every other backslash alone."""
    plain = ESCAPE.sub(lambda match: "'" if match[0] == "\\'" else json.loads(f'"{match[0]}"'), text)
    return plain.encode(errors="replace").decode()  # An escape can spell half of an emoji.


def parse_literal(text: str) -> list[Any] | dict[str, Any] | None:
    """Return the one bracketed literal that a text spells. Tuples and sets become lists."""
    items = parse_items(text) if text.lstrip()[:1] in tuple(CLOSERS) else None
    return items[0] if items and len(items) == 1 else None


def parse_items(text: str) -> list[Any] | None:
    """Return the members of an enumeration such as "(1, 2), (3, 4) and (5, 6)"."""
    try:
        return _Reader(text).items("", 0)
    except _Malformed:
        return None


def parse_pairs(text: str) -> dict[str, Any] | None:
    """Return the object that prose such as "team=red, size: 3 and owner set to Jo" describes."""
    reader, pairs = _Reader(text), {}
    try:
        while not reader.closes(""):
            key = reader.take(PROSE_KEY)
            pairs[key[1] or key[2]] = reader.value(0, prose=True)
            reader.take(SEPARATOR)
    except _Malformed:
        couples = [str(item).split() for item in parse_items(text) or ()]  # "Mo salad, Pia drinks"
        is_paired = len(couples) > 1 and all(len(couple) == 2 for couple in couples)
        pairs = {key: parse_scalar(value) for key, value in couples} if is_paired else {}
    return pairs or None


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0

    def take(self, pattern: re.Pattern[str]) -> re.Match[str]:
        match = pattern.match(self.text, self.position)
        if not match:
            raise _Malformed
        self.position = match.end()
        return match

    def closes(self, closer: str) -> bool:
        """Step over a closing bracket, if it comes next. The empty closer is the end of the text."""
        self.take(SPACE)
        found = self.text[self.position : self.position + 1] == closer
        self.position += found and bool(closer)
        return found

    def value(self, depth: int, *, prose: bool = False) -> Any:
        self.take(SPACE)
        opener = self.text[self.position : self.position + 1]
        if opener in CLOSERS:
            if depth >= MAX_DEPTH:
                raise _Malformed
            self.position += 1
            is_object = opener == "{" and self.has_key()
            return self.pairs(depth + 1) if is_object else self.items(CLOSERS[opener], depth + 1)
        if opener in "\"'`“‘":
            return self.string()
        return parse_scalar(self.take(PROSE_BARE if prose else BARE)[1].strip())

    def string(self) -> str:
        match = self.take(STRING)
        return unescape(match[match.lastindex or 0])

    def has_key(self) -> bool:
        start = self.take(SPACE).end()
        key = STRING.match(self.text, start) or BARE_KEY.match(self.text, start)
        return bool(ASSIGN.match(self.text, key.end())) if key else self.text.startswith("}", start)

    def items(self, closer: str, depth: int) -> list[Any]:
        items: list[Any] = []
        while not self.closes(closer):
            items.append(self.value(depth))
            self.take(SEPARATOR)
        if len(items) == 1 and isinstance(items[0], str):  # "[1 2 3]"
            spaced = [parse_scalar(word) for word in items[0].split()]
            if len(spaced) > 1 and all(type(item) in (int, float) for item in spaced):
                return spaced
        return items

    def pairs(self, depth: int) -> dict[str, Any]:
        pairs = {}
        while not self.closes("}"):
            key = self.string() if STRING.match(self.text, self.position) else self.take(BARE_KEY)[0].strip()
            self.take(ASSIGN)
            pairs[key] = self.value(depth)
            self.take(SEPARATOR)
        return pairs
