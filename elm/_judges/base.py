"""The interface of a judge."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence

from elm._candidates.model import Candidate
from elm._candidates.pipeline import propose
from elm._conversation.attempts import Attempt, as_request, attempts, open_failure
from elm._conversation.model import Conversation, Span
from elm._decision import Usage
from elm._english.words import stems
from elm._errors import JudgeError
from elm._judges.questions import Answer, PartialCall, Question, ToolQuestion
from elm._quoting.excerpts import Excerpt
from elm._tools.model import Param, Tool
from elm._tools.results import gives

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
        """Return the stretches of the request that the judge was not shown."""
        return ()

    def reads_language(self, conversation: Conversation, calls: Sequence[PartialCall]) -> bool:
        """Whether the judge reads the language of the request, apart from the calls' values."""
        return True

    def step(
        self, conversation: Conversation, tools: tuple[Tool, ...], waiting: Sequence[PartialCall]
    ) -> Sequence[float]:
        """Return the probability that each tool is next after the calls so far, and last that none is.

        By default an error is put to `answer` as a request, and a look-up is chosen by what its result holds.
        """
        failure = open_failure(conversation)
        if failure:
            odds = _remedies(self, conversation, tools, failure)
        else:
            odds = {tool.name: 1.0 for call in waiting[:1] for tool in look_ups(conversation, tools, call)[:1]}
        return [*(odds.get(tool.name, 0.0) for tool in tools), max(0.0, 1 - sum(odds.values()))]


def _remedies(judge: Judge, conversation: Conversation, tools: tuple[Tool, ...], failure: Attempt) -> dict[str, float]:
    """Where an error asks for what has since been done, the failed tool is next."""
    asking = as_request(conversation, failure)
    if not (others := judge.shortlist(asking, tuple(tool for tool in tools if tool.name != failure.call.name))):
        return {}
    (odds,) = normalised(judge.answer([ToolQuestion(asking, others, ())]), [len(others) + 1])
    asked = {tool.name: p for tool, p in zip(others, odds, strict=False)}
    done = {a.call.name for a in attempts(conversation) if a.turn > failure.turn and not a.error} & asked.keys()
    return {failure.call.name: sum(asked.pop(name) for name in done)} | asked


def look_ups(conversation: Conversation, tools: Sequence[Tool], call: PartialCall) -> list[Tool]:
    """Return the untried tools that only read, the likeliest first, if their results give all that a call lacks."""
    tried = {attempt.call.name for attempt in attempts(conversation)}
    readers = [tool for tool in tools if tool.effect == "reads" and tool.name not in tried]
    useful = [tool for tool in readers if any(gives(tool, param) for param in call.lacking)]
    # A look-up that takes what the call already has is about the same thing.
    known = stems(" ".join(str(path[0]) for path in call.values))
    useful.sort(key=lambda tool: (-len(known & stems(" ".join(slot.name for slot in tool.slots))), tool.name))
    return useful if all(any(gives(tool, param) for tool in useful) for param in call.lacking) else []


def normalised(answers: Sequence[Sequence[float]], sizes: Sequence[int]) -> list[list[float]]:
    """Return a judge's odds for questions of these sizes as probabilities, or raise if they are none."""
    given = [list(map(float, odds)) for odds in answers]
    is_sound = all(min(odds, default=-1) >= 0 and 0 < sum(odds) < math.inf for odds in given)
    if not is_sound or list(map(len, given)) != list(sizes):
        raise JudgeError("The judge did not give one probability for each option")
    return [[p / total for p in odds] for odds, total in zip(given, map(sum, given), strict=True)]


def count_tokens(conversation: Conversation, input_tokens: int, output_tokens: int = 0) -> None:
    """Add measured tokens to the decision that is being made."""
    conversation.usage.append(Usage(input_tokens, output_tokens))


def usage(conversation: Conversation) -> Usage:
    counted = conversation.usage
    return Usage(sum(part.input_tokens for part in counted), sum(part.output_tokens for part in counted))
