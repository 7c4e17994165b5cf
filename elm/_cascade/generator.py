"""A language model that writes its calls, behind an OpenAI-compatible URL."""

import json
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from elm._http.endpoint import Connection, Endpoint, amended

if TYPE_CHECKING:
    from elm._http.replies import ChatReply

KEY_VARIABLE = "ELM_GENERATOR_API_KEY"
MAX_TOKENS = 2_048


class Generator:
    """The model `model` at `url`, which ends in `/v1` on most servers. `extra` adds fields to each request."""

    def __init__(
        self,
        url: str,
        model: str,
        *,
        key: str | None = None,
        extra: Mapping[str, Any] | None = None,
        connection: Connection | None = None,
    ) -> None:
        key = os.environ.get(KEY_VARIABLE) if key is None else key
        self._endpoint = Endpoint(url, "/chat/completions", key, connection)
        self._model, self._extra = model, dict(extra or {})

    @property
    def identity(self) -> str:
        """A text that changes with the settings."""
        settings = {"url": self._endpoint.url, "model": self._model, "extra": self._extra}
        return f"generator:{json.dumps(settings, sort_keys=True)}"

    def complete(self, fields: Mapping[str, Any]) -> "ChatReply":
        """Send one chat completion request, and return the checked reply."""
        from elm._http.replies import ChatReply

        body = {"model": self._model, "temperature": 0, "max_tokens": MAX_TOKENS, **fields}
        return self._endpoint.post(amended(body, self._extra), ChatReply, _checked)


def _checked(reply: "ChatReply") -> "ChatReply":
    first = reply.choices[0]
    if not (first.message.content or first.message.refusal or first.message.tool_calls or first.is_cut_short):
        raise ValueError("it has neither text nor calls")
    return reply
