"""A judge that speaks System One: TypeSafe's Jev, and compatible servers."""

import os
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from elm._decision import Usage
from elm._errors import JudgeError
from elm._http.endpoint import Connection, Endpoint
from elm._judges.base import Judge
from elm._judges.remote.base import RemoteJudge
from elm._judges.remote.rounds import Odds
from elm._judges.remote.wording import Ballot

if TYPE_CHECKING:
    from elm._http.replies import SystemOneReply

HOSTED = "https://api.typesafe.ai"
MODEL = "jev-latest"
REQUEST_OPTIONS, REQUEST_CHARACTERS = 512, 40_000
"""Over all questions of a request: within the limits of the strictest servers known."""
ROUNDING = 0.005
"""Jev rounds to two decimals, so a zero is not a certainty. This much is spread over the options."""


class SystemOneJudge(RemoteJudge):
    """Asks `url`, else `TYPESAFE_BASE_URL`, else TypeSafe's service. Nothing is sent until a decision needs it.

    `local` shortlists tools and prunes candidates. With `ask_below` it answers first, and only the questions on
    which its best option is less probable than that are sent.
    """

    def __init__(
        self,
        url: str | None = None,
        model: str | None = None,
        *,
        key: str | None = None,
        max_options: int = 255,
        max_questions: int = 64,
        local: Judge | None = None,
        ask_below: float | None = None,
        connection: Connection | None = None,
    ) -> None:
        url = url or os.environ.get("TYPESAFE_BASE_URL", "").strip()
        key = os.environ.get("TYPESAFE_API_KEY", "") if key is None else key
        if not url and not key.strip():
            raise JudgeError("Give a System One server's URL, or set TYPESAFE_API_KEY to use TypeSafe's service")
        if max_questions < 1:
            raise JudgeError("max_questions: expected at least 1")
        base = (url or HOSTED).rstrip("/").removesuffix("/v1")
        model = model or os.environ.get("TYPESAFE_DEFAULT_MODEL", "").strip() or MODEL
        super().__init__(Endpoint(base, "/v1/systemone", key, connection), model, max_options, local, ask_below)
        self._max_questions = max_questions

    @property
    def identity(self) -> str:
        return self._identity("systemone", max_questions=self._max_questions)

    def _batches(self, ballots: Sequence[Ballot]) -> list[list[Ballot]]:
        batches: list[list[Ballot]] = []
        for ballot in ballots:
            if batches and self._fits([*batches[-1], ballot]):
                batches[-1].append(ballot)
            else:
                batches.append([ballot])
        return batches

    def _fits(self, batch: Sequence[Ballot]) -> bool:
        return (
            batch[0].state == batch[-1].state
            and len(batch) <= self._max_questions
            and sum(len(ballot.options) for ballot in batch) <= REQUEST_OPTIONS
            and sum(ballot.characters for ballot in batch) <= REQUEST_CHARACTERS
        )

    def _request(self, ballots: Sequence[Ballot]) -> tuple[list[Odds], Usage]:
        from elm._http.replies import SystemOneReply

        named = {f"q{number}": ballot for number, ballot in enumerate(ballots)}
        questions = {
            name: {
                "type": "choice",
                "instructions": ballot.instructions,
                "criteria": {option: about or None for option, about in ballot.options},
            }
            for name, ballot in named.items()
        }
        body = {"model": self._model, "state": ballots[0].state, "questions": questions}
        return self._endpoint.post(body, SystemOneReply, partial(_read, named))


def _read(ballots: dict[str, Ballot], reply: "SystemOneReply") -> tuple[list[Odds], Usage]:
    """Read `probabilities` alone: servers do not agree on what `confidence` means."""
    if set(reply.answers) != set(ballots):
        raise ValueError("it does not answer the questions that were asked")
    answers = []
    for name, ballot in ballots.items():
        given = reply.answers[name].probabilities
        if set(given) != {option for option, _ in ballot.options}:
            raise ValueError("its options are not those that were offered")
        total = sum(given.values())
        # Many small probabilities can all round to zero; a few cannot.
        if abs(total - 1) > 0.1 + ROUNDING * len(given):
            raise ValueError(f"its probabilities sum to {total:.2f}")
        floor = ROUNDING / len(given)
        answers.append([(given[option] + floor) / (total + ROUNDING) for option, _ in ballot.options])
    return answers, reply.tokens
