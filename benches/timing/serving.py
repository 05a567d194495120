"""Runs `idemlink serve` on loopback, with its HTTP API."""

import os
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager

from .bench import Command


@contextmanager
def served(command: Command, env: dict[str, str], token: str) -> Iterator[str]:
    """Starts the command on a free port, and gives the server's URL."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    env = {**os.environ, **env, "IDEMLINK_API_TOKEN": token}
    listening: Command = [*command, "--listen", str(port)]
    with subprocess.Popen(listening, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None and not is_listening(port):
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def is_listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
