"""Describes the excerpts that could answer a question: by the reader's logit, and by the words that they share."""

from collections.abc import Sequence
from functools import partial

from elm._conversation.model import Conversation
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
    best, nearest = max(logits), max(shared[at].score for at in kept)
    common = {"best": clip(best), "best_overlap": 3 * nearest}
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
        }
        for at, logit in zip(kept, logits, strict=True)
    ]
    return kept, [*rows, common]
