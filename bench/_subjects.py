"""What a run scores: ELM, or a generator as a control. Both can be pickled, to reach the runner's process."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from elm import EmbeddedJudge
from elm._cascade.generator import KEY_VARIABLE
from elm.bench._files import BenchError
from elm.handlers.bfcl import MAX_STEPS, NOW, TIMEZONE


@dataclass(frozen=True)
class Elm:
    """ELM through its own handler."""

    options: Callable[[], dict[str, Any]]
    """Builds the keyword arguments of `Selector`. Each process calls it once."""
    name = "elm"

    def settings(self) -> dict[str, Any]:
        options = {key: getattr(value, "identity", value) for key, value in self.options().items()}
        return {"label": "ELM", **options, "now": NOW, "timezone": TIMEZONE, "max_steps": MAX_STEPS}

    def is_local(self) -> bool:
        """Whether deciding is computation here, which needs processes, and not waiting for a server."""
        return isinstance(self.options()["judge"], EmbeddedJudge)


@dataclass(frozen=True)
class Control:
    """A model that writes its calls, behind an OpenAI-compatible URL, through the runner's own handler."""

    url: str
    model: str
    key: str = field(default_factory=lambda: os.environ.get(KEY_VARIABLE, ""), repr=False)
    name = "control"
    temperature = 0.001  # The runner's default.

    def __post_init__(self) -> None:
        parts = urlsplit(self.url)
        if parts.scheme not in ("http", "https") or not parts.netloc or "@" in parts.netloc or parts.query:
            raise BenchError(
                f"The control's URL should look like http://127.0.0.1:8080/v1; a key goes in {KEY_VARIABLE}"
            )

    def settings(self) -> dict[str, Any]:
        return {"label": self.model, "url": self.url, "model": self.model, "temperature": self.temperature}

    def is_local(self) -> bool:
        return False


Subject = Elm | Control
