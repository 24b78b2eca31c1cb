"""SIGKILL two workers while several clients write, and check what a restart finds.

python -m bench.kills [--kills 200] [--seed 0]
"""

import argparse
import io
import random
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import polars as pl

from bench.servers import Server

# Around the size at which writes stop refitting, so that both ways of writing are hit.
STARTING_ROWS = {"small": 50, "large": 12_000}
UPLOAD = {"target": "value", "id": "key", "task": "regression", "scaling": "none"}

Rows = dict[str, int]


def as_csv(rows: Rows) -> str:
    return "key,x,value\n" + "".join(f"{key},{value},{value}\n" for key, value in rows.items())


class Writer:
    """Changes the rows whose keys carry its name, and knows what they may be after a kill."""

    def __init__(self, name: str, dataset: str, seed: int) -> None:
        self.name, self.path = name, f"/datasets/{dataset}"
        self.random = random.Random(f"{name}{seed}")
        self.acknowledged: Rows = {}
        self.attempted: Rows = {}
        self.version = self.serial = 0
        self.counts = Counter[str]()

    def write_until_killed(self, url: str) -> None:
        # A new connection for each write, so that both workers get some.
        with httpx.Client(base_url=url, timeout=60, headers={"Connection": "close"}) as http:
            while True:
                self.serial += 1
                try:
                    response = self.write(http)
                except httpx.TransportError:
                    return
                assert response.is_success, response.text
                assert response.json()["version"] > self.version, "a version was used again"
                self.acknowledged, self.version = self.attempted, response.json()["version"]
                self.counts["acknowledged"] += 1

    def write(self, http: httpx.Client) -> httpx.Response:
        known = self.random.sample(list(self.acknowledged), min(40, len(self.acknowledged)))
        if len(self.acknowledged) > self.random.randrange(40, 400):
            self.attempted = {k: v for k, v in self.acknowledged.items() if k not in known}
            return http.delete(f"{self.path}/rows", params={"id": known})
        rows = dict.fromkeys([*known[:10], *self.new_keys(30)], self.serial)
        self.attempted = self.acknowledged | rows
        return http.post(f"{self.path}/rows", content=as_csv(rows))

    def new_keys(self, count: int) -> list[str]:
        return [f"{self.name}-{self.serial}-{at}" for at in range(count)]

    def check(self, http: httpx.Client) -> None:
        export = http.get(f"{self.path}/rows", params={"format": "parquet"}).raise_for_status()
        table = pl.read_parquet(io.BytesIO(export.content))
        own = table.filter(pl.col("key").str.starts_with(f"{self.name}-"))
        found = dict(own.select("key", "value").rows())
        assert len(found) == len(own), "a row is stored twice"
        assert found in (self.acknowledged, self.attempted), f"{self.name}: lost or partial write"
        self.counts["absent" if found == self.acknowledged else "whole"] += 1
        self.acknowledged = self.attempted = found

        # With every row as a neighbour, the mean shows whether the index has the same rows.
        request = {"dataset": Path(self.path).name, "instances": [[0]], "k": len(table)}
        answer = http.post("/predict", json=request).raise_for_status().json()
        assert abs(answer["predictions"][0] - table["value"].mean()) < 1e-6
        assert answer["version"] >= self.version


class Replacer(Writer):
    """Uploads a whole dataset again and again."""

    def write(self, http: httpx.Client) -> httpx.Response:
        keys = self.new_keys(self.random.choice([10, 1_000, 30_000]))
        self.attempted = dict.fromkeys(keys, self.serial)
        return http.put(self.path, params=UPLOAD, content=as_csv(self.attempted))


def kill_repeatedly(server: Server, kills: int, seed: int) -> Counter[str]:
    """Count the acknowledged writes, and the interrupted ones that were whole or absent."""
    pauses = random.Random(seed)
    writers = [Writer(f"{name}{at}", name, seed) for name in STARTING_ROWS for at in range(2)]
    writers.append(Replacer("replacer", "replaced", seed))
    for name, count in (STARTING_ROWS | {"replaced": 2}).items():
        table = as_csv({f"start-{at}": at for at in range(count)})
        httpx.put(f"{server.url}/datasets/{name}", params=UPLOAD, content=table).raise_for_status()
    for _ in range(kills):
        with ThreadPoolExecutor(len(writers)) as pool:
            writing = [pool.submit(writer.write_until_killed, server.url) for writer in writers]
            time.sleep(pauses.uniform(0.5, 1.5))
            server.kill()
        for finished in writing:
            finished.result()
        server.start()
        with httpx.Client(base_url=server.url, timeout=60) as http:
            for writer in writers:
                writer.check(http)
    return sum((writer.counts for writer in writers), Counter[str]())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder), workers=2) as server:
        counts = kill_repeatedly(server, arguments.kills, arguments.seed)
    print(
        f"{arguments.kills} kills: {counts['acknowledged']} acknowledged writes survived; of those "
        f"in flight, {counts['whole']} were whole and {counts['absent']} absent."
    )


if __name__ == "__main__":
    main()
