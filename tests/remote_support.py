"""Scripted servers on loopback, and a scripted judge. They prove wiring, never accuracy."""

import json
import re
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from elm import Judge, ToolQuestion, count_tokens


def function(name, required=(), **properties):
    parameters = {"type": "object", "properties": properties, "required": list(required)}
    return {"name": name, "description": f"Does {name}.", "parameters": parameters}


WEATHER = function(
    "weather.get",
    ["city"],
    city={"type": "string", "description": "The city."},
    days={"type": "integer", "minimum": 1, "maximum": 14},
    unit={"enum": ["celsius", "fahrenheit"]},
)
ALARM = function("alarm", ["hour"], hour={"type": "integer"})
REQUEST = "weather in Oslo for 3 days"
OSLO = {"city": "Oslo", "days": 3}


@dataclass
class Raw:
    """A reply other than 200 with JSON. Status 0 drops the connection."""

    status: int
    body: object = b""
    headers: dict = field(default_factory=dict)


@contextmanager
def running(server):
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    with server:
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@dataclass
class Server:
    url: str = ""
    bodies: list = field(default_factory=list)
    headers: list = field(default_factory=list)
    paths: list = field(default_factory=list)


@contextmanager
def serving(*script):
    """Answer each request with the next step, and the last one from then on. A step may be a function of the body."""
    seen, lock = Server(), threading.Lock()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            with lock:
                step = script[min(len(seen.bodies), len(script) - 1)]
                seen.bodies.append(body)
                seen.headers.append(self.headers)
                seen.paths.append(self.path)
            reply = step(body) if callable(step) else step
            reply = reply if isinstance(reply, Raw) else Raw(200, reply)
            if reply.status:
                with suppress(ConnectionError):
                    self.send_response(reply.status)
                    for name, value in reply.headers.items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode())

        def log_message(self, *arguments):
            pass

    with running(ThreadingHTTPServer(("127.0.0.1", 0), Handler)) as seen.url:
        yield seen


class Oracle:
    """Knows the calls to make, and finds them from the wording alone. Arguments go by path, as in `stops[0].city`."""

    def __init__(self, *calls):
        self.calls = calls

    def pick(self, state, instructions, options):
        planned = len(re.findall(r"^- ", state, re.MULTILINE))
        name, values = self.calls[planned] if planned < len(self.calls) else (None, {})
        path = re.match(r"Parameter (\S+)", instructions)
        if count := re.search(r"after these (\d+)", instructions):
            name = "another entry" if any(key.startswith(f"{path[1]}[{count[1]}]") for key in values) else None
        elif path:
            name = json.dumps(values[path[1]], ensure_ascii=False) if path[1] in values else None
        return name if name in options else options[-1]

    def systemone(self, body):
        """Answer with exact ones and zeros, as a server that rounds does."""
        answers = {}
        for name, question in body["questions"].items():
            chosen = self.pick(body["state"], question["instructions"], list(question["criteria"]))
            answers[name] = {"probabilities": {option: float(option == chosen) for option in question["criteria"]}}
        return {"answers": answers, "usage": {"input_tokens": 100, "output_tokens": 7}}

    def logprobs(self, body):
        state, question, _ = body["messages"][-1]["content"].rsplit("\n\n", 2)
        instructions, *lines = question.split("\n")
        letters = {line[3:].split(" - ")[0]: line[0] for line in lines}
        return scored({letters[self.pick(state, instructions, list(letters))]: -0.001, "The": -8})


def scored(logprobs):
    top = [{"token": token, "logprob": logprob} for token, logprob in logprobs.items()]
    usage = {"prompt_tokens": 50, "completion_tokens": 1}
    return {"choices": [{"logprobs": {"content": [{"top_logprobs": top}]}}], "usage": usage}


def written(*calls, content=None, finish_reason="stop"):
    """Return a generator's reply. Arguments that are text are sent as they are."""
    functions = [{"name": name, "arguments": a if isinstance(a, str) else json.dumps(a)} for name, a in calls]
    made = [{"id": "x", "type": "function", "function": function} for function in functions]
    message = {"role": "assistant", "content": content, "tool_calls": made or None}
    usage = {"prompt_tokens": 200, "completion_tokens": 20}
    return {"choices": [{"message": message, "finish_reason": finish_reason}], "usage": usage}


class Local(Judge):
    """Makes one call to the first tool. `shares` says how sure it is of each parameter; it shortlists two tools."""

    def __init__(self, values, **shares):
        self.values, self.shares = values, shares

    def shortlist(self, conversation, tools):
        return tools[:2]

    def candidates(self, conversation, tool, param):
        proposed = super().candidates(conversation, tool, param)
        return [candidate for candidate in proposed if " " not in str(candidate.value)]

    def answer(self, questions):
        answers = []
        for question in questions:
            count_tokens(question.conversation, 1)
            chosen, share = question.size - 1 if question.calls else 0, 0.999
            if not isinstance(question, ToolQuestion):
                options, name = [candidate.value for candidate in question.candidates], question.path[0]
                chosen = options.index(self.values[name]) if name in self.values else chosen
                share = self.shares.get(name, share)
            answers.append([share if n == chosen else (1 - share) / (question.size - 1) for n in range(question.size)])
        return answers
