"""A judge made of any OpenAI-compatible chat model: lettered options, and the probabilities of its first token."""

import math
import os
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from elm._decision import Usage
from elm._errors import JudgeError
from elm._http.endpoint import Connection, Endpoint, amended
from elm._judges.base import Judge
from elm._judges.remote.base import RemoteJudge
from elm._judges.remote.rounds import Odds
from elm._judges.remote.wording import Ballot

if TYPE_CHECKING:
    from elm._http.replies import LogprobsReply

KEY_VARIABLE = "ELM_JUDGE_API_KEY"
LETTERS = "ABCDEFGHJKLMNOPQRSTU"
"""As many as most servers return alternatives. "I" is left out, since it starts so many sentences."""
DECORATION = " \t\n*().:▁Ġ"
ROLE = (
    "You answer multiple-choice questions about a conversation. Reply with the letter of one option and nothing else."
)


class LogprobsJudge(RemoteJudge):
    """Asks `model` at `url`, which ends in `/v1` on most servers. `extra` adds fields to each request.

    `local` and `ask_below` are as for `SystemOneJudge`.
    """

    def __init__(
        self,
        url: str,
        model: str,
        *,
        key: str | None = None,
        max_options: int = 12,
        extra: Mapping[str, Any] | None = None,
        local: Judge | None = None,
        ask_below: float | None = None,
        connection: Connection | None = None,
    ) -> None:
        if max_options > len(LETTERS):
            raise JudgeError(f"max_options: servers return the probabilities of {len(LETTERS)} tokens at most")
        key = os.environ.get(KEY_VARIABLE) if key is None else key
        super().__init__(Endpoint(url, "/chat/completions", key, connection), model, max_options, local, ask_below)
        self._extra = dict(extra or {})

    @property
    def identity(self) -> str:
        return self._identity("logprobs", extra=self._extra)

    def _batches(self, ballots: Sequence[Ballot]) -> list[list[Ballot]]:
        return [[ballot] for ballot in ballots]

    def _request(self, ballots: Sequence[Ballot]) -> tuple[list[Odds], Usage]:
        from elm._http.replies import LogprobsReply

        (ballot,) = ballots
        letters = LETTERS[: len(ballot.options)]
        options = [
            f"{letter}. {name}{' - ' if about else ''}{about}"
            for letter, (name, about) in zip(letters, ballot.options, strict=True)
        ]
        # The state leads, so that a server's prompt cache can reuse it for the other questions of the call.
        text = "\n".join(
            [ballot.state, "", ballot.instructions, *options, "", f"Answer with one letter, A to {letters[-1]}."]
        )
        body = {
            "model": self._model,
            "messages": [{"role": "system", "content": ROLE}, {"role": "user", "content": text}],
            "max_tokens": 1,
            "temperature": 0,
            "logprobs": True,
            "top_logprobs": len(LETTERS),
        }
        return self._endpoint.post(amended(body, self._extra), LogprobsReply, partial(_read, letters))


def _read(letters: str, reply: "LogprobsReply") -> tuple[list[Odds], Usage]:
    logprobs = reply.choices[0].logprobs
    if not (logprobs and logprobs.content and (listed := logprobs.content[0].top_logprobs)):
        raise ValueError("it has no logprobs, so this server or model cannot be a judge")
    tokens = [(one.token.strip(DECORATION), 0.0 if one.logprob is None else math.exp(one.logprob)) for one in listed]
    seen = [sum(probability for token, probability in tokens if token == letter) for letter in letters]
    if not any(seen):
        raise ValueError(
            "no option's letter is among the likely first tokens; a reasoning model must be told not to think"
        )
    # An unlisted letter is not impossible: it is below the last token listed, and within what the list leaves over.
    shares = [probability for _, probability in tokens]
    unseen = min(min(shares) / 2, (1 - sum(shares)) / max(seen.count(0), 1))
    odds = [probability or max(unseen, max(seen) * 1e-9) for probability in seen]
    return [[probability / sum(odds) for probability in odds]], reply.tokens
