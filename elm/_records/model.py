"""A known thing, as a place in a turn's text."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from elm._english.schemas import ID_WORDS, LABEL_WORDS
from elm._english.words import spaced, stems
from elm.normalizers import unescape

Range = tuple[int, int]

LABEL_CHARACTERS = 60
ID_LIKE = re.compile(r"\S*[\d_@/]\S*|[A-Z.-]+|\w+(?:[-.]\w+)+|#\w+|[A-Za-z]*(?:[a-z][A-Z]+[a-z]*){3,}")


def is_id_like(value: object) -> bool:
    """Whether a value looks like an identifier, and not like a name or a word."""
    return bool(ID_LIKE.fullmatch(str(value)[:100]))


def is_id_key(key: str) -> bool:
    return spaced(key).lower().rpartition(" ")[2] in ID_WORDS


class Field(NamedTuple):
    """One value of a record."""

    key: str
    """What the text calls it, with the keys of the plain objects around it."""
    start: int
    end: int
    opening: int
    """Where its key starts, if that stands right before it."""


@dataclass(eq=False)
class Record:
    """An object, a table's row, a line or a sentence."""

    source: str = field(repr=False)
    """The whole turn's text."""
    turn: int
    kind: str
    """Its heading, or the key under which it stands."""
    heading: Range | None
    fields: list[Field] = field(default_factory=list)
    extent: Range | None = None
    """Its stretch of prose. A JSON object has none: it is its fields."""
    position: int = 0
    peers: int = 1
    """Its place in its list, and that list's length."""
    owner: "Record | None" = None
    """The record that it is a detail of, as an assignee is of a ticket."""

    def text(self, part: Field) -> str:
        said = self.source[part.start : part.end]
        return unescape(said) if "\\" in said and not self.extent else said

    @cached_property
    def words(self) -> frozenset[str]:
        """The stems by which people can name it."""
        if self.extent:
            return stems(self.source[self.extent[0] : self.extent[1]][:400])
        return stems(" ".join(self.text(part)[:120] for part in self.fields[:60]))

    @cached_property
    def keys(self) -> frozenset[str]:
        """The stems that say what sort of thing it is, and what it holds."""
        return stems(" ".join([self.kind, *(part.key for part in self.fields[:60])]))

    @cached_property
    def has_id(self) -> bool:
        return any(is_id_key(part.key) or is_id_like(self.text(part)) for part in self.fields[:60])

    @cached_property
    def label(self) -> str:
        """What to show a judge in place of its id."""
        worded = [part for part in self.fields if re.search(r"[^\W\d_]{2}", self.text(part))]
        best = min(
            worded,
            key=lambda part: (not stems(part.key) & LABEL_WORDS, is_id_like(self.text(part))),
            default=None,
        )
        return (self.text(best) if best else self.kind)[:LABEL_CHARACTERS]


def as_list(records: list[Record]) -> None:
    """Tell each record its place among the others."""
    for position, record in enumerate(records):
        record.position, record.peers = position, len(records)
