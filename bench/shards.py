"""Memory per process and latency against the number of shards, on local Ray and PostgreSQL.

python -m bench.shards [--rows 2000000] [--shards 1 2 4] [--only memory|latency]
"""

import argparse
import os
import re
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil

from bench.ingest import Table
from bench.postgres import Postgres
from bench.ray_nodes import ENVIRONMENT, RayNodes
from bench.servers import Server

WIDTH = 16
LATENCY_ROWS = 100_000


class Front:
    """A server with one dataset."""

    def __init__(self, server: Server, table: Table) -> None:
        self.pid = server.process.pid
        self._http = httpx.Client(base_url=server.url, timeout=600)
        self._table = table

    def upload(self, file: Path, shards: int) -> None:
        with file.open("rb") as body:
            pieces = iter(lambda: body.read(2**20), b"")
            options = {"target": "target", "shards": shards}
            self._http.put("/datasets/data", params=options, content=pieces).raise_for_status()
        while self._ask(0, 1).status_code == 503:
            time.sleep(0.1)

    def export(self) -> None:
        with self._http.stream("GET", "/datasets/data/rows?format=csv") as response:
            lines = sum(piece.count(b"\n") for piece in response.iter_bytes())
        assert lines == len(self._table.features) + 1

    def milliseconds(self, instances: int, repeats: int) -> float:
        answers = (self._ask(turn * instances, instances) for turn in range(repeats))
        return (
            statistics.median(a.raise_for_status().elapsed.total_seconds() for a in answers) * 1e3
        )

    def _ask(self, first: int, count: int) -> httpx.Response:
        instances = (self._table.features[first : first + count] + 0.1).tolist()
        return self._http.post(
            "/predict", json={"dataset": "data", "instances": instances, "k": 10}
        )


class Rig:
    def __init__(self, folder: Path, postgres: Postgres, nodes: RayNodes) -> None:
        self._folder, self._postgres, self._nodes = folder, postgres, nodes

    def memory(self, rows: int, shard_counts: list[int]) -> None:
        """Print resident MiB. One shard means no Ray: the server holds the rows itself."""
        print("| rows | shards | each shard | its peak | server | peak in upload | in export |")
        print("|---:" * 7 + "|")
        for size, counts in ((rows // 20, [2]), (rows // 4, [2]), (rows, shard_counts)):
            table = Table(size, WIDTH, self._folder)
            file = table.as_csv()
            for shards in counts:
                with self._front(table) as front:
                    front.upload(file, shards)
                    uploading = _take_peak(front.pid)
                    time.sleep(2)
                    resting = _mebibytes(front.pid, "VmRSS")
                    _take_peak(front.pid)
                    front.export()
                    actors = [actor.pid for actor in self._nodes.shards()]
                    held = max((_mebibytes(pid, "VmRSS") for pid in actors), default="")
                    peak = max(map(_take_peak, actors), default="")
                    cells = (
                        f"{size:,}",
                        shards,
                        held,
                        peak,
                        resting,
                        uploading,
                        _take_peak(front.pid),
                    )
                    print("|", " | ".join(map(str, cells)), "|", flush=True)

    def latency(self, shard_counts: list[int]) -> None:
        print("| shards | 1 instance, ms | 1,000 instances, ms |\n|---:|---:|---:|")
        table = Table(LATENCY_ROWS, WIDTH, self._folder)
        with self._front(table) as front:
            for shards in shard_counts:
                front.upload(table.as_csv(), shards)
                time.sleep(2)
                one, many = front.milliseconds(1, 300), front.milliseconds(1000, 9)
                print(f"| {shards} | {one:.1f} | {many:.0f} |", flush=True)

    @contextmanager
    def _front(self, table: Table) -> Iterator[Front]:
        url = self._postgres.new_database()
        with Server(self._folder, database_url=url, ray_address=self._nodes.address) as server:
            yield Front(server, table)
        psutil.wait_procs(self._nodes.shards(), timeout=30)


def _mebibytes(pid: int, field: str) -> int:
    return int(re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) // 1024


def _take_peak(pid: int) -> int:
    """Return a process's peak since the last call."""
    peak = _mebibytes(pid, "VmHWM")
    Path(f"/proc/{pid}/clear_refs").write_text("5")
    return peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--shards", type=int, nargs="+", default=[1, 2, 4])
    parser.add_argument("--only", choices=["memory", "latency"])
    options = parser.parse_args()
    os.environ.update(ENVIRONMENT)
    with tempfile.TemporaryDirectory() as folder, Postgres() as postgres, RayNodes() as nodes:
        rig = Rig(Path(folder), postgres, nodes)
        if options.only != "latency":
            rig.memory(options.rows, options.shards)
        if options.only != "memory":
            rig.latency(options.shards)


if __name__ == "__main__":
    main()
