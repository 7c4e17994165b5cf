"""Runs `elm serve` on a free loopback port for the length of a script."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import httpx


@contextmanager
def elm_serve(*options: str) -> Iterator[tuple[str, int]]:
    """Yield the server's address and process id once it is healthy."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-c", "from elm._cli import main; main()", "serve", "--port", str(port), *options]
    url = f"http://127.0.0.1:{port}"
    with subprocess.Popen(command, env=os.environ | {"ELM_API_KEY": ""}) as server:
        try:
            for _ in range(600):
                with suppress(httpx.TransportError):
                    if server.poll() is not None or httpx.get(f"{url}/health", trust_env=False).is_success:
                        break
                time.sleep(0.2)
            if server.poll() is not None:
                sys.exit("The server did not start")
            yield url, server.pid
        finally:
            server.terminate()
