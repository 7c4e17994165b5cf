"""Whether a request is in the reader's language, judged by its own vocabulary."""

from collections.abc import Sequence

from rapidfuzz import distance, process

from elm._conversation.model import Conversation, Span
from elm._english.requests import COURTESIES
from elm._english.words import FOREIGN_WORDS, STOP_WORDS, WORD, stem
from elm._judges.embedded.tokens import Vocabulary
from elm._tools.model import Tool

SEARCHED = 2_000


def is_foreign(
    conversation: Conversation, vocabulary: Vocabulary, values: Sequence[Span], tools: Sequence[Tool]
) -> bool:
    """Names and other values may be in any language, so only the words around them count."""
    text, own = conversation.request.text, COURTESIES.union(*(tool.topic for tool in tools))
    words = list(WORD.finditer(text, 0, SEARCHED))
    around = [word for word in words if not any(map(Span(conversation.latest, *word.span()).overlaps, values))]
    is_framed = any(word[0].isascii() and not word[0].isdigit() for word in around)
    if is_framed and around[0] is not words[0]:  # A value that opens the request may be its verb.
        is_framed = any(word[0].lower() in STOP_WORDS or stem(word[0]) in own for word in around)
    strange = familiar = 0
    for word in around if is_framed else words:  # A value that swallows the request hides nothing.
        said = word[0].lower()
        is_name = word[0][0].isupper() and word.start() > 0 and text[max(0, word.start() - 2)] not in ".?!¿¡"
        if said.isdigit() or is_name:
            continue
        if max(said) > "\u024f" and not any(map(str.isascii, said)):  # Another script.
            return True
        if said in FOREIGN_WORDS and stem(said) not in own:
            strange += 2
        elif said in STOP_WORDS or stem(said) in own or (said.isascii() and len(vocabulary(said)) == 1):
            familiar += len(said) > 2 or said in STOP_WORDS
        elif not process.extractOne(stem(said), own, scorer=distance.OSA.distance, score_cutoff=1):
            strange += 1 + (not said.isascii())
    return strange >= max(2, familiar)
