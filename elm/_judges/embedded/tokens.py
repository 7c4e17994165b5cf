"""Text as word pieces, with the cues that an uncased vocabulary loses."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from tokenizers import Tokenizer

from elm._english.words import QUOTED, WORD, encodable, stem

SHAPES = 16
CACHED_LENGTH = 400
PLAIN, OPAQUE, KEY, OPENS = 0, 1, 2, 3
"""A token's form; the first of a passage has `OPENS` added."""
CODE = re.compile(
    r"https?://[^\s\"',)]{12,}|\d{4}-\d\d-\d\dT[\d:.+Z-]{5,}"
    r"|(?<![\w=-])(?!\d{1,4}-\d{1,2}-\d{1,4}\b|\d+-\d+(?![\w-]))"
    r"(?=[\w=-]{0,40}(?:\d{5}|\d[A-Za-z]+\d|\d-\d|(?:[a-z\d][A-Z]+[a-z]{0,2}){3}|[A-Z]\d+[A-Z]))[\w=-]{7,}"
)
"""An id, link or timestamp, whose many pieces tell the reader nothing."""
KEPT_PIECES = 1


class Token(NamedTuple):
    id: int
    start: int
    end: int
    shape: int
    """Case, whether a space comes before it, and whether it is quoted."""
    stem: str
    """Of the word that it is part of."""
    form: int = PLAIN


class Vocabulary:
    """A BERT tokenizer whose special tokens cannot be typed."""

    def __init__(self, path: Path, *, folds_codes: bool) -> None:
        self._folds_codes = folds_codes
        self._tokenizer = Tokenizer.from_file(str(path))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True
        self.marks = {mark: self._tokenizer.token_to_id(mark) or 0 for mark in ("[CLS]", "[SEP]", ";", ":", "|", "id")}
        self._cached = lru_cache(maxsize=2048)(self._tokens)

    def __call__(self, text: str) -> tuple[Token, ...]:
        return self._cached(text) if len(text) <= CACHED_LENGTH else self._tokens(text)

    def id_of(self, word: str) -> int | None:
        return self._tokenizer.token_to_id(word)

    def _tokens(self, text: str) -> tuple[Token, ...]:
        encoding = self._tokenizer.encode(encodable(text), add_special_tokens=False)
        tokens = list(_described(text, encoding.ids, encoding.offsets))
        for code in reversed(list(CODE.finditer(text))) if self._folds_codes else ():
            first, stop = (bisect_left(tokens, at, key=lambda token: token.start) for at in code.span())
            if stop - first > KEPT_PIECES + 2:
                rest = tokens[first + KEPT_PIECES]
                folded = Token(self.marks["id"], rest.start, tokens[stop - 1].end, rest.shape, "", OPAQUE)
                tokens[first + KEPT_PIECES : stop] = [folded]
        return tuple(tokens)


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
