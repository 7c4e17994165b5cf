"""A scripted judge, which proves wiring and nothing about accuracy, and a real server on loopback."""

import socket
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import uvicorn

from elm import Judge, Question, ToolQuestion, ValueQuestion
from elm.handlers.server import create_app

Script = Mapping[str, Sequence[tuple[str, Mapping[str, Any]]] | Exception]


class ScriptedJudge(Judge):
    """Picks the calls listed for the latest user message. One that starts with "maybe" gets half-hearted values."""

    def __init__(self, script: Script) -> None:
        self.script = script

    def answer(self, questions: Sequence[Question]) -> list[list[float]]:
        return [self._answer(question) for question in questions]

    def _answer(self, question: Question) -> list[float]:
        said = question.conversation.turns[question.conversation.latest].text
        calls = self.script.get(said.removeprefix("maybe "), ())
        if isinstance(calls, Exception):
            raise calls
        calls = [call for call in calls if call[0] in {tool.name for tool in question.tools}]
        options: list[Any] = []
        wanted, share = None, 0.99
        if isinstance(question, ToolQuestion):
            options = [tool.name for tool in question.tools]
            wanted = calls[len(question.calls)][0] if len(question.calls) < len(calls) else None
        elif isinstance(question, ValueQuestion) and calls:
            options = [candidate.value for candidate in question.candidates]
            wanted = calls[len(question.calls) - 1][1].get(str(question.path[0]))
            if isinstance(wanted, list):
                wanted = dict(enumerate(wanted)).get(int(question.path[1]))
            share = 0.55 if said.startswith("maybe ") and wanted else share
        chosen = options.index(wanted) if wanted in options else question.size - 1
        return [share if option == chosen else (1 - share) / (question.size - 1) for option in range(question.size)]


@contextmanager
def serving(judge: Judge, **options: Any) -> Iterator[str]:
    """Yield the address of a running server."""
    server = uvicorn.Server(uvicorn.Config(create_app(judge, **options), log_config=None, access_log=False))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            while not server.started and thread.is_alive():
                time.sleep(0.01)
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()
