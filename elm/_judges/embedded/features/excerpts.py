"""Describes the excerpts that could answer a question: by the reader's logit, and by the words that they share."""

import math
from collections.abc import Sequence
from functools import partial

from elm._conversation.model import Conversation
from elm._english.words import WORD, stem
from elm._judges.embedded.nearness import nearness
from elm._judges.embedded.reader import Reader
from elm._judges.embedded.scored import Features, clip, sigmoid
from elm._quoting.excerpts import Excerpt
from elm._quoting.overlap import overlaps, shortlisted


def describe_excerpts(
    reader: Reader, conversation: Conversation, excerpts: Sequence[Excerpt]
) -> tuple[list[int], list[Features]]:
    """Return the positions of those worth reading; and features for each, and then for "no answer"."""
    shared = overlaps(conversation.request.text, excerpts, partial(nearness, reader))
    kept = shortlisted(shared, excerpts)
    logits = reader.quote(conversation, [excerpts[at] for at in kept])
    best, (nearest, second, *_) = max(logits), [*sorted((shared[at].score for at in kept), reverse=True), 0]
    common = {"best": clip(best), "best_overlap": 3 * nearest, "overlap_lead": 5 * (nearest - second)}
    common |= {"excerpts": math.log(len(excerpts)) / 3, "asked": math.log1p(len(conversation.request_stems)) / 2}
    rows = [
        common
        | {
            "candidate": 1,
            "score": clip(logit),
            "likely": sigmoid(logit),
            "behind": clip(best - logit),
            "own": 3 * shared[at].own,
            "around": 3 * shared[at].around,
            "overlap_behind": 3 * (nearest - shared[at].score),
            "is_field": bool(excerpts[at].key),
            "rank": math.log1p(rank),
            "before": 3 * shared[at - 1].score if _adjoin(excerpts, at - 1) else 0,
            "after": 3 * shared[at + 1].score if _adjoin(excerpts, at) else 0,
        }
        | _news(excerpts[at], conversation.request_stems)
        for rank, (at, logit) in enumerate(zip(kept, logits, strict=True))
    ]
    return kept, [*rows, common]


def _adjoin(excerpts: Sequence[Excerpt], at: int) -> bool:
    """Whether an excerpt is the sentence before the next. One often names the subject, and the other tells of it."""
    return 0 <= at < len(excerpts) - 1 and excerpts[at + 1].lead == excerpts[at].text


def _news(excerpt: Excerpt, asked: frozenset[str]) -> Features:
    """An answer says something that the question does not."""
    words = [word for word in WORD.finditer(excerpt.text) if stem(word[0]) and stem(word[0]) not in asked]
    return {
        "new_words": math.log1p(len(words)) / 2,
        "new_number": any(word[0][0].isdigit() for word in words),
        "new_name": any(word[0][0].isupper() and word.start() > 0 for word in words),
    }
