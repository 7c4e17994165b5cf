"""Runs the command line in this process, and stands in for a generator that makes chosen mistakes."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from typer.testing import CliRunner

from elm._cli import app


def elm(*arguments, env=None):
    """Return a command's standard output. An `ElmError` is raised, as it is to `main`."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False, env=env)
    assert result.exit_code == 0, result.output
    return result.stdout


def elm_json(*arguments):
    return json.loads(elm(*arguments, "--json"))


@contextmanager
def generator(answer):
    """Serve chat completions on loopback. `answer(body, headers)` gives calls, text, or an HTTP error's status."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            reply = answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.headers)
            failed = isinstance(reply, int)
            body = {"error": {"message": f"refused {self.headers['Authorization']}"}} if failed else _completion(reply)
            self.send_response(reply if failed else 200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()


def _completion(reply):
    message = {"role": "assistant", "content": reply}
    if not isinstance(reply, str):
        functions = [{"name": name.replace(".", "_"), "arguments": json.dumps(values)} for name, values in reply]
        calls = [{"id": f"call_{i}", "type": "function", "function": f} for i, f in enumerate(functions)]
        message = {"role": "assistant", "content": None, "tool_calls": calls}
    return {"choices": [{"index": 0, "message": message}], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}
