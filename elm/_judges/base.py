"""The interface of a judge."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence

from elm._candidates.model import Candidate
from elm._candidates.pipeline import propose
from elm._conversation.model import Conversation, Span
from elm._decision import Usage
from elm._english.words import stems
from elm._judges.questions import Answer, PartialCall, Question
from elm._quoting.excerpts import Excerpt
from elm._tools.model import Param, Tool

SHORTLIST = 24


class Judge(ABC):
    """Gives probabilities over the options of multiple-choice questions. Only `answer` has to be written."""

    width = 1
    """How many partial answers the assembler keeps open. Each costs its own questions."""

    @property
    def identity(self) -> str:
        """A text that changes whenever the answers could."""
        return type(self).__qualname__

    @abstractmethod
    def answer(self, questions: Sequence[Question]) -> Sequence[Sequence[float]]:
        """Return `question.size` probabilities for each question, or raise `JudgeError`."""

    def shortlist(self, conversation: Conversation, tools: tuple[Tool, ...]) -> tuple[Tool, ...]:
        """Return the tools worth asking about: by default those that rank first."""
        return tools if len(tools) <= SHORTLIST else self.rank(conversation, tools)[:SHORTLIST]

    def rank(self, conversation: Conversation, tools: tuple[Tool, ...]) -> tuple[Tool, ...]:
        """Return all the tools, the likeliest first: by default those that share the rarest words with the user."""
        said = stems(" ".join(turn.text for turn in conversation.turns if turn.role == "user"))
        shared = {t: said & stems(" ".join([t.name, t.description, *t.aliases, *t.examples])) for t in tools}
        counts = Counter(word for words in shared.values() for word in words)
        return tuple(sorted(tools, key=lambda tool: -sum(1 / counts[word] for word in shared[tool])))

    def candidates(self, conversation: Conversation, tool: Tool, param: Param) -> Sequence[Candidate]:
        """Return the values worth asking about: by default all that code proposes."""
        return propose(conversation, tool, param)

    def weigh(self, conversation: Conversation, tools: tuple[Tool, ...], answers: Sequence[Answer]) -> Sequence[float]:
        """Return a probability for each whole answer, or nothing to leave them as the search ranked them."""
        return ()

    def quote(self, conversation: Conversation, excerpts: Sequence[Excerpt]) -> Sequence[float]:
        """Return the probability that each excerpt answers the request, and last that none does: by shared words."""
        from elm._quoting.overlap import weigh_by_overlap  # Keeps numpy out of the start-up.

        return weigh_by_overlap(conversation.request.text, excerpts)

    def calibrate(self, probability: float) -> float:
        """Return how often a whole answer is right when its probability is this."""
        return probability

    def check(self, conversation: Conversation, calls: Sequence[PartialCall], probability: float) -> float:
        """Return the confidence that the best answer's calls do all and only what was asked, now."""
        return self.calibrate(probability)

    def unread(self, conversation: Conversation, calls: Sequence[PartialCall]) -> Sequence[Span]:
        """Return the stretches of the request that the judge was not shown, or whose language it does not read."""
        return ()


def count_tokens(conversation: Conversation, input_tokens: int, output_tokens: int = 0) -> None:
    """Add measured tokens to the decision that is being made."""
    conversation.usage.append(Usage(input_tokens, output_tokens))


def usage(conversation: Conversation) -> Usage:
    counted = conversation.usage
    return Usage(sum(part.input_tokens for part in counted), sum(part.output_tokens for part in counted))
