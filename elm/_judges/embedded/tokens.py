"""Text as word pieces, with the cues that an uncased vocabulary loses."""

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from tokenizers import Tokenizer

from elm._english.words import WORD, stem

QUOTED = re.compile(r"(?<!\w)(?:'[^\n]{1,300}?'|\"[^\"]{1,600}\"|`[^`]{1,300}`|“[^”]{1,600}”|‘[^\n]{1,300}?’)(?!\w)")
SHAPES = 16
CACHED_LENGTH = 400


class Token(NamedTuple):
    id: int
    start: int
    end: int
    shape: int
    """Case, whether a space comes before it, and whether it is quoted."""
    stem: str
    """Of the word that it is part of."""


class Vocabulary:
    """A BERT tokenizer whose special tokens cannot be typed."""

    def __init__(self, path: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(path))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True
        self.marks = {mark: self._tokenizer.token_to_id(mark) or 0 for mark in ("[CLS]", "[SEP]", ";", ":", "|")}
        self._cached = lru_cache(maxsize=2048)(self._tokens)

    def __call__(self, text: str) -> tuple[Token, ...]:
        return self._cached(text) if len(text) <= CACHED_LENGTH else self._tokens(text)

    def _tokens(self, text: str) -> tuple[Token, ...]:
        encoding = self._tokenizer.encode(text, add_special_tokens=False)
        return tuple(_described(text, encoding.ids, encoding.offsets))


def _described(text: str, ids: list[int], offsets: list[tuple[int, int]]) -> Iterator[Token]:
    words, quotes = WORD.finditer(text), QUOTED.finditer(text)
    word, quote = next(words, None), next(quotes, None)
    for number, (start, end) in zip(ids, offsets, strict=True):
        while word and word.end() <= start:
            word = next(words, None)
        while quote and quote.end() <= start:
            quote = next(quotes, None)
        while "\u0300" <= text[end : end + 1] <= "\u036f":  # The tokenizer drops a separate accent.
            end += 1
        piece = text[start:end]
        case = 3 if piece[:1].isdigit() else 0 if not piece[:1].isupper() else 2 if piece[1:].isupper() else 1
        glued = start > 0 and not text[start - 1].isspace()
        quoted = quote is not None and quote.start() < start < quote.end() - 1
        root = stem(word[0]) if word and word.start() <= start else ""
        yield Token(number, start, end, case + 4 * glued + 8 * quoted, root)
