"""What it costs to take a table in: upload, append, restart and memory. Linux only.

python -m bench.ingest [growth] [residence]
"""

import argparse
import re
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
import numpy as np
import orjson
import pandas as pd
import polars as pl

from bench.servers import Server

GROWTH_SHAPES = [(1_000, 16), (100_000, 16), (1_000_000, 16), (100, 2_000), (20_000, 300)]
RESIDENCE_SHAPES = [(1_000_000, 3), (50_000, 16), (100_000, 128), (50_000, 768)]
APPENDS = 50
SETTLE_SECONDS = 2.5


class Table:
    """Seeded rows from ten overlapping clusters, to six decimals."""

    def __init__(self, rows: int, width: int, folder: Path) -> None:
        random = np.random.default_rng(0)
        self.targets = random.integers(10, size=rows)
        spread = random.normal(size=(10, width))[self.targets] + random.normal(size=(rows, width))
        self.features = (spread / np.sqrt(np.arange(1, width + 1))).round(6)
        self.name = f"{rows:,} × {width}"
        self._file = folder / "table"

    def as_csv(self) -> Path:
        pl.DataFrame(self.features).with_columns(target=self.targets).write_csv(self._file)
        return self._file

    def as_json(self) -> Path:
        body = {"features": self.features, "targets": self.targets}
        self._file.write_bytes(orjson.dumps(body, option=orjson.OPT_SERIALIZE_NUMPY))
        return self._file

    def as_arrow(self) -> Path:
        pl.DataFrame({"features": self.features, "target": self.targets}).write_ipc(self._file)
        return self._file


class Trial:
    """One table on a server that began empty."""

    def __init__(self, server: Server, table: Table) -> None:
        self.server, self.table = server, table
        self.http = httpx.Client(base_url=server.url, timeout=300)
        self._idle = {field: self._memory(field) for field in ("VmRSS", "RssAnon")}

    def upload(self, file: Path) -> None:
        with file.open("rb") as body:
            pieces = iter(lambda: body.read(2**20), b"")
            self.http.put("/datasets/data?target=target", content=pieces).raise_for_status()
        self.predict()

    def predict(self) -> None:
        request = {"dataset": "data", "instances": self.table.features[:1].tolist(), "k": 10}
        self.http.post("/predict", json=request).raise_for_status()

    def append(self) -> None:
        row = {f"column_{at}": value for at, value in enumerate(self.table.features[0].tolist())}
        self.http.post("/datasets/data/rows", json=[row | {"target": 0}]).raise_for_status()

    def restart(self) -> None:
        self.server.kill()
        self.server.start()
        self.predict()

    def longest_wait_during_appends(self) -> float:
        waits = []
        with ThreadPoolExecutor(1) as pool:
            appends = pool.submit(lambda: [self.append() for _ in range(APPENDS)])
            while not appends.done():
                waits.append(seconds(self.predict))
        appends.result()
        return max(waits)

    def peak(self) -> float:
        """Return the most memory taken above idle, as a multiple of the float64 data."""
        return (self._memory("VmHWM") - self._idle["VmRSS"]) / self.table.features.nbytes

    def resident(self) -> str:
        """Return that multiple once it has settled, and in brackets without the libraries' code."""
        time.sleep(SETTLE_SECONDS)
        grown = [self._memory(field) - idle for field, idle in self._idle.items()]
        return "{:.1f}× ({:.1f}×)".format(*np.divide(grown, self.table.features.nbytes))

    def _memory(self, field: str) -> int:
        status = Path(f"/proc/{self.server.process.pid}/status").read_text()
        return int(re.findall(rf"{field}:\s*(\d+) kB", status)[0]) * 1024


@contextmanager
def trial_of(table: Table) -> Iterator[Trial]:
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        trial = Trial(server, table)
        yield trial
        trial.http.close()


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def growth(table: Table) -> dict[str, str]:
    file = table.as_csv()
    pandas = min(seconds(pd.read_csv, file) for _ in range(2))
    with trial_of(table) as trial:
        upload = seconds(trial.upload, file)
        peak = trial.peak()
        append = statistics.median(seconds(trial.append) for _ in range(APPENDS))
        wait = trial.longest_wait_during_appends()
        restart = seconds(trial.restart)
    return {
        "`pandas.read_csv`": f"{pandas:.3f} s",
        "upload to first answer": f"{upload:.2f} s ({upload / pandas:.1f}×)",
        "peak memory": f"{peak * table.features.nbytes / 2**20:.0f} MiB ({peak:.1f}×)",
        "one-row append": f"{append * 1000:.1f} ms",
        "slowest prediction meanwhile": f"{wait * 1000:.0f} ms",
        "restart to first answer": f"{restart:.2f} s",
    }


def residence(table: Table) -> dict[str, str]:
    figures = {}
    for name, write in {
        "JSON": table.as_json,
        "Arrow": table.as_arrow,
        "CSV": table.as_csv,
    }.items():
        with trial_of(table) as trial:
            trial.upload(write())
            figures[f"resident after {name}"] = trial.resident()
            if name == "CSV":
                trial.restart()
                figures["after a restart"] = trial.resident()
    return figures


PARTS = {"growth": (growth, GROWTH_SHAPES), "residence": (residence, RESIDENCE_SHAPES)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), metavar="|".join(PARTS))
    for measure, shapes in map(PARTS.__getitem__, parser.parse_args().parts):
        for place, shape in enumerate(shapes):
            with tempfile.TemporaryDirectory() as folder:
                table = Table(*shape, Path(folder))
                figures = {"table": table.name} | measure(table)
            if place == 0:
                print("\n|", " | ".join(figures), "|\n" + "|---" * len(figures) + "|")
            print("|", " | ".join(figures.values()), "|", flush=True)


if __name__ == "__main__":
    main()
