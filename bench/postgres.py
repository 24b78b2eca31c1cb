"""A real PostgreSQL in a temporary folder on loopback, for the benchmarks and the tests."""

import itertools
import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from bench.servers import free_port

PASSWORD = "not-for-the-logs"


def programs() -> Path | None:
    """Return the folder of PostgreSQL's programs, which Debian keeps off the path."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=""
    )
    return Path(found).resolve().parent if found else None


class Postgres:
    def __init__(self) -> None:
        self.port = free_port()
        self._numbers = itertools.count()
        self._folder = Path(tempfile.mkdtemp(prefix="postgres-"))
        self._data = self._folder / "data"
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None

    def __enter__(self):
        (self._folder / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run(
            "initdb", "-U", "vizinho", "-A", "password", "--pwfile=password", "-N", "-E", "UTF8"
        )
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(subprocess.CalledProcessError):
            self.stop()
        shutil.rmtree(self._folder)

    def new_database(self) -> str:
        """Return the URL of an empty database."""
        name = f"db{next(self._numbers)}"
        self._run("createdb", name)
        return f"postgresql://vizinho:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def drop_database(self, url: str) -> None:
        """Remove a database. Its many files go faster now than once they have reached the disk."""
        self._run("dropdb", "--force", url.rpartition("/")[2])

    def start(self) -> None:
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories="
        # Only its processes crash here, never the machine, so nothing needs to reach the disk.
        self._run("pg_ctl", "start", "-l", "log", "-o", f"{options} -c fsync=off")

    def stop(self) -> None:
        """Stop as a crash would, with no checkpoint and no goodbye."""
        self._run("pg_ctl", "stop", "-m", "immediate")

    @contextmanager
    def stopped(self) -> Iterator[None]:
        self.stop()
        try:
            yield
        finally:
            self.start()

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """Keep the connections open, and answer none of them."""
        server = psutil.Process(int((self._data / "postmaster.pid").read_text().split()[0]))
        server.suspend()
        processes = [server, *server.children()]
        try:
            _signal(processes, signal.SIGSTOP)
            yield
        finally:
            _signal(processes, signal.SIGCONT)

    def _run(self, program: str, *arguments: str) -> None:
        subprocess.run(
            [f"{programs()}/{program}", *arguments],
            user=self._user,
            cwd=self._folder,
            env={
                "PGDATA": str(self._data),
                "PGHOST": "127.0.0.1",
                "PGPORT": str(self.port),
                "PGUSER": "vizinho",
                "PGPASSWORD": PASSWORD,
            },
            stdout=subprocess.DEVNULL,
            check=True,
        )


def _signal(processes: list[psutil.Process], number: int) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)
