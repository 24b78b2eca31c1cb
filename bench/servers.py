"""Real server processes on free loopback ports, for the benchmarks and the tests."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

# The first start after an install compiles the kernels.
START_SECONDS = 240


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Process:
    """A command that takes `--port` and answers `/health`. Its output goes to `log`."""

    def __init__(self, command: Sequence[str], log: Path, env: dict[str, str]) -> None:
        self.command = list(command)
        self.log = log
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("VIZINHO_")}
        self.env = inherited | env
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"

    def start(self) -> None:
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [*self.command, "--port", str(self.port)],
                env=self.env,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        deadline = time.monotonic() + START_SECONDS
        with httpx.Client(base_url=self.url) as http:
            while self.process.poll() is None and time.monotonic() < deadline:
                with suppress(httpx.TransportError):
                    if http.get("/health").is_success:
                        return
                time.sleep(0.02)
        self.kill()
        raise RuntimeError(f"The server did not start:\n{self.log.read_text()[-4000:]}")

    def kill(self) -> None:
        """SIGKILL the process and its workers."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def stop(self) -> None:
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(10)
        self.kill()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


class Server(Process):
    """`vizinho serve` with its data under `folder`, and settings given as variables."""

    def __init__(self, folder: Path, **settings: object) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.data_dir = folder / "data"
        settings = {"data_dir": self.data_dir, **settings}
        env = {f"VIZINHO_{name.upper()}": str(value) for name, value in settings.items()}
        super().__init__([sys.executable, "-m", "vizinho", "serve"], folder / "server.log", env)


@contextmanager
def vizinho(**settings: object) -> Iterator[str]:
    """Give the URL of an empty server."""
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder), **settings) as server:
        yield server.url
