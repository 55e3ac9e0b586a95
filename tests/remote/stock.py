"""Stock Parlant and a mock model, each in a process of its own on loopback."""

import os
import random
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import httpx2

PYTHONS = [path for path in os.environ.get("TEST_PARLANT_PYTHONS", "").split(":") if path]
REPLY = "Thanks for writing. I have checked this and it is on its way."


def free_ports(count):
    """The first of several in a row, below the range from which port 0 is served."""
    while True:
        first = random.randrange(20_000, 30_000)
        try:
            with ExitStack() as held:
                for port in range(first, first + count):
                    held.enter_context(socket.create_server(("127.0.0.1", port)))
            return first
        except OSError:
            continue


class Stock:
    def __init__(self, python, scripts, folder):
        self._python, self._scripts, self._folder = python, scripts, folder
        self._port = free_ports(3)
        self.model_url = f"http://127.0.0.1:{self._port}"
        self.url = f"http://127.0.0.1:{self._port + 1}"
        self._processes = []

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        while self._processes:
            self.kill()

    def start_model(self):
        self._run(sys.executable, "mock_model.py", self._port)

    def start(self):
        """With its default pacing, and so with preambles."""
        options = ["--model-url", f"{self.model_url}/v1", "--guidelines", "2", "--store", "local"]
        self._run(self._python, "parlant_peer.py", self._port + 1, *options)

    def kill(self):
        process = self._processes.pop()
        process.kill()
        process.wait()

    def set_model(self, latency_ms=0, fail_status=0):
        settings = {"latency_ms": latency_ms, "fail_status": fail_status}
        httpx2.post(f"{self.model_url}/control", json=settings, trust_env=False)

    def _run(self, python, script, port, *options):
        log = self._folder / f"{script}.log"
        command = [python, self._scripts / script, "--port", str(port), *options]
        with log.open("ab") as output:
            process = subprocess.Popen(command, cwd=self._folder, stdout=output, stderr=output)
        self._processes.append(process)
        while True:
            assert process.poll() is None, log.read_text()[-2000:]
            try:
                socket.create_connection(("127.0.0.1", port)).close()
                return
            except ConnectionRefusedError:
                time.sleep(0.1)
