"""Shows the reader a mistyped word as the word that was meant. Offsets stay, so a value is still taken as typed."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from string import ascii_lowercase

from elm._english.words import stem
from elm._judges.embedded.tokens import Token, Vocabulary

PLAIN_WORD = re.compile(r"(?:^[A-Z]|(?<!\S)[a-z])[a-z]{3,13}(?![\w@/-]|\.\w)")


def mended(tokens: Sequence[Token], text: str, vocabulary: Vocabulary, expected: frozenset[str]) -> list[Token]:
    """Replace each unknown word that is one slip away from a known one with an `expected` stem."""
    tokens = list(tokens)
    words = list(PLAIN_WORD.finditer(text, tokens[0].start, tokens[-1].end)) if tokens else []
    for word in reversed(words):
        first, stop = (bisect_left(tokens, at, key=lambda token: token.start) for at in word.span())
        if stop - first > 1 and tokens[first].stem not in expected:
            meant = next((pair for pair in _neighbours(word[0].lower(), vocabulary) if pair[1] in expected), None)
            if meant:
                tokens[first:stop] = [tokens[first]._replace(id=meant[0], end=word.end(), stem=meant[1])]
    return tokens


@lru_cache(maxsize=4096)
def _neighbours(word: str, vocabulary: Vocabulary) -> list[tuple[int, str]]:
    """Return the ids and stems of whole words, by the likelier slip: letters swapped, lost, added or wrong."""
    cuts = [(word[:at], word[at:]) for at in range(1, len(word) + 1)]
    spellings = [
        *(head + tail[1] + tail[0] + tail[2:] for head, tail in cuts[:-2]),
        *(head + letter + tail for head, tail in cuts for letter in ascii_lowercase),
        *(head + tail[1:] for head, tail in cuts[:-1]),
        *(head + letter + tail[1:] for head, tail in cuts[:-1] for letter in ascii_lowercase if len(word) > 5),
    ]
    return [(number, stem(spelling)) for spelling in spellings if (number := vocabulary.id_of(spelling)) is not None]
