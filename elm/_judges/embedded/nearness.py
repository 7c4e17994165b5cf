"""How alike words are, by the reader's word embeddings. They are pretrained and frozen, so no training moves them."""

from collections.abc import Sequence

import numpy as np

from elm._judges.embedded.reader import Floats, Reader

UNRELATED = 0.2
"""Most pairs of words have a cosine under this."""


def nearness(reader: Reader, asked: Sequence[str], held: Sequence[str]) -> Floats:
    """Return a row for each asked word: from 0, for a held word that is unrelated to it, to 1."""
    return related(_vectors(reader, asked) @ _vectors(reader, held).T)


def related(cosines: Floats) -> Floats:
    return ((cosines - UNRELATED) / (1 - UNRELATED)).clip(0, 1)


def unit(vectors: Floats) -> Floats:
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6)  # type: ignore[no-any-return]


def _vectors(reader: Reader, words: Sequence[str]) -> Floats:
    """A word's vector is the sum of its pieces', at unit length. A number has none: 41 says nothing of 42."""
    vectors = np.zeros((len(words), reader.embeddings(np.array([0])).shape[1]), np.float32)
    pieces = [(row, token.id) for row, word in enumerate(words) if word.isalpha() for token in reader.vocabulary(word)]
    if pieces:
        rows, ids = np.array(pieces).T
        np.add.at(vectors, rows, reader.embeddings(ids))
    return unit(vectors)
