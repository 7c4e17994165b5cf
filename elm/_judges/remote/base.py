"""What the judges behind a URL share: wording, asking ahead, rounds, and help from a local judge."""

import json
from abc import abstractmethod
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

from elm._candidates.model import Candidate
from elm._conversation.model import Conversation
from elm._decision import Usage
from elm._errors import JudgeError
from elm._http.endpoint import Endpoint
from elm._judges.base import Judge, count_tokens
from elm._judges.questions import Question, ValueQuestion
from elm._judges.remote.rounds import Odds, settle
from elm._judges.remote.wording import Ballot, worded
from elm._tools.model import Param, Tool


class RemoteJudge(Judge):
    """A judge that reads questions as text. A protocol says how ballots share requests, and sends one request."""

    def __init__(
        self, endpoint: Endpoint, model: str, max_options: int, local: Judge | None, ask_below: float | None
    ) -> None:
        if max_options < 3:
            raise JudgeError("max_options: rounds need at least 3, since one option always declines")
        if ask_below is not None and (local is None or not 0 <= ask_below <= 1):
            raise JudgeError("ask_below: expected a number from 0 to 1, and a local judge to ask first")
        self._endpoint, self._model, self._max_options = endpoint, model, max_options
        self._local, self._ask_below = local, ask_below

    @abstractmethod
    def _batches(self, ballots: Sequence[Ballot]) -> list[list[Ballot]]:
        """Return the ballots that go in each request."""

    @abstractmethod
    def _request(self, ballots: Sequence[Ballot]) -> tuple[list[Odds], Usage]:
        """Send one request, and return probabilities above 0 that sum to 1."""

    def _identity(self, protocol: str, **own: Any) -> str:
        settings = {"url": self._endpoint.url, "model": self._model, "max_options": self._max_options, **own}
        if self._local:
            settings |= {"local": self._local.identity, "ask_below": self._ask_below}
        return f"{protocol}:{json.dumps(settings, sort_keys=True)}"

    def shortlist(self, conversation: Conversation, tools: tuple[Tool, ...]) -> tuple[Tool, ...]:
        if self._local:
            return self._local.shortlist(self._unbilled(conversation), tools)
        return super().shortlist(conversation, tools)

    def rank(self, conversation: Conversation, tools: tuple[Tool, ...]) -> tuple[Tool, ...]:
        if self._local:
            return self._local.rank(self._unbilled(conversation), tools)
        return super().rank(conversation, tools)

    def candidates(self, conversation: Conversation, tool: Tool, param: Param) -> Sequence[Candidate]:
        known: dict[Param, Sequence[Candidate]] = conversation.memo.setdefault((self, "candidates"), {})
        if param not in known:
            known[param] = (
                self._local.candidates(self._unbilled(conversation), tool, param)
                if self._local
                else super().candidates(conversation, tool, param)
            )
        return known[param]

    def answer(self, questions: Sequence[Question]) -> Sequence[Sequence[float]]:
        return [self._sure(question) or self._answer(question) for question in questions]

    def _unbilled(self, conversation: Conversation) -> Conversation:
        """Return the local judge's copy, which keeps its tokens out of the count of those that are paid for."""
        copy: Conversation = conversation.memo.setdefault((self, "local"), replace(conversation, usage=[]))
        return copy

    def _sure(self, question: Question) -> Odds | None:
        if self._local is None or self._ask_below is None:
            return None
        (odds,) = self._local.answer([replace(question, conversation=self._unbilled(question.conversation))])
        return list(odds) if max(odds) >= self._ask_below * sum(odds) else None

    def _answer(self, question: Question) -> Odds:
        if question.size == 1:
            return [1.0]
        conversation = question.conversation
        known: dict[Ballot, Odds] = conversation.memo.setdefault((self, "answers"), {})
        ballot, meanings = worded(question)
        if ballot not in known:
            siblings = question.siblings() if isinstance(question, ValueQuestion) else ()
            # Asking ahead would pay for questions that the local judge is about to settle.
            ahead = [worded(sibling)[0] for sibling in siblings] if self._ask_below is None else []
            wanted = [other for other in dict.fromkeys([ballot, *ahead]) if other not in known]
            known.update(zip(wanted, settle(wanted, partial(self._ask, conversation), self._max_options), strict=True))
        odds = dict(zip(meanings, known[ballot], strict=True))
        return [odds.get(option, 0.0) for option in range(question.size)]

    def _ask(self, conversation: Conversation, ballots: Sequence[Ballot]) -> list[Odds]:
        batches = self._batches(ballots)
        if len(batches) == 1:
            replies = [self._request(batches[0])]
        else:
            with ThreadPoolExecutor(self._endpoint.connection.concurrency) as pool:
                replies = list(pool.map(self._request, batches))  # The first failure cancels those that wait.
        answers: dict[Ballot, Odds] = {}
        for batch, (odds, tokens) in zip(batches, replies, strict=True):
            count_tokens(conversation, tokens.input_tokens, tokens.output_tokens)
            answers.update(zip(batch, odds, strict=True))
        return [answers[ballot] for ballot in ballots]
