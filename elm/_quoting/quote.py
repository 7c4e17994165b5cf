"""A quoted answer, and how it is chosen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from elm._conversation.model import Conversation
from elm._decision import Option, Source
from elm._errors import JudgeError
from elm._quoting.excerpts import Excerpt, propose_excerpts

RUNNERS_UP = 3


@dataclass(frozen=True)
class Quote:
    """The sentence or field of a result that answers the user's question."""

    text: str
    """As the result has it, with JSON's escapes resolved."""
    key: str
    """A field's key or column. A sentence has none."""
    probability: float
    """The judge's, among all the excerpts and "no answer"."""
    source: Source
    runners_up: tuple[Option, ...] = field(default=(), repr=False)


def choose_quote(
    conversation: Conversation, weigh: Callable[[Conversation, Sequence[Excerpt]], Sequence[float]]
) -> Quote | None:
    """Return the likeliest excerpt, the first among equals, unless "no answer" is at least as likely."""
    excerpts = propose_excerpts(conversation) if conversation.latest >= 0 else []
    if not excerpts:
        return None
    odds = weigh(conversation, excerpts)
    if len(odds) != len(excerpts) + 1:
        raise JudgeError(f"The judge gave {len(odds)} probabilities for {len(excerpts)} excerpts and 'no answer'")
    best, *rest = sorted(range(len(excerpts)), key=lambda number: -odds[number])
    if odds[best] <= odds[-1]:
        return None

    def source(number: int) -> Source:
        span = excerpts[number].span
        return Source("message", conversation.turns[span.turn].message, (span.start, span.end), conversation.text(span))

    others = tuple(Option(excerpts[number].text, odds[number], source(number)) for number in rest[:RUNNERS_UP])
    return Quote(excerpts[best].text, excerpts[best].key, odds[best], source(best), others)
