"""Predictions, edits, replacements and kills on two replicas, checked all the way.

python -m bench.soak [--minutes 10]
"""

import argparse
import itertools
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import numpy as np
import psutil

from bench.history import History, Rows
from bench.postgres import Postgres
from bench.servers import Server

# Enough that replicas catch up from what changed, and now and then refit.
ROWS = 12_000
WIDTH = 6
K = 7
PREDICTIONS_A_SECOND = 20
WRITES_A_SECOND = 5
WRITES_PER_UPLOAD = 400
KILL_SECONDS = 20
ALLOWED_GROWTH = 1.1


class Soak:
    """The first replica is never killed, so that a leak has the whole run to show in."""

    def __init__(self, postgres: Postgres, replicas: list[Server]) -> None:
        self.counts = Counter[str]()
        self.memory: list[int] = []
        self.history = History()
        self._postgres, self._replicas = postgres, replicas
        self._clients = [httpx.Client(base_url=each.url, timeout=120) for each in replicas]
        self._writes, self._kills, self._ids = itertools.count(), itertools.count(1), 0
        self._writing = threading.Event()

    def write(self, random: np.random.Generator) -> None:
        """Make one write, and find out whether it happened if its answer is lost."""
        after, method, path, request = self._edit(self.history.latest, random)
        self._writing.set()
        answer = self._send(random, method, f"/datasets/soak{path}", **request)
        self._writing.clear()
        if answer is None:
            self.counts["writes cut off"] += 1
            # This write waits for the lock, so by its end the other is settled one way or another.
            while not (answer := self._send(random, "PATCH", "/datasets/soak", json={"k": K})):
                time.sleep(0.1)
            if self.history.settle(answer["version"], after, self._stored(random)):
                self.counts["of which committed"] += 1
        else:
            self.counts["uploads" if method == "PUT" else "edits"] += 1
            self.history.record(answer["version"], after)

    def predict(self, random: np.random.Generator) -> None:
        queries, known = random.integers(20, size=(3, WIDTH)) / 2, self.history.version
        request = {"dataset": "soak", "instances": queries.tolist(), "k": K, "neighbors": True}
        if answer := self._send(random, "POST", "/predict", json=request):
            assert answer["version"] >= known, f"version {answer['version']} after {known}"
            self.history.check(queries, answer)
        self.counts["predictions checked" if answer else "predictions refused"] += 1

    def kill(self, random: np.random.Generator) -> None:
        self._writing.wait(5)
        time.sleep(random.uniform(0, 0.02))
        if next(self._kills) % 4:
            self._replicas[1].kill()
            self._replicas[1].start()
            self.counts["replica kills"] += 1
        else:
            with self._postgres.stopped():
                time.sleep(1)
            self.counts["database crashes"] += 1

    def measure_memory(self, _: np.random.Generator) -> None:
        self.memory.append(psutil.Process(self._replicas[0].process.pid).memory_info().rss)

    def check_rows(self, random: np.random.Generator) -> None:
        assert self._stored(random).equals(self.history.latest), "the stored rows differ"

    def _edit(self, rows: Rows, random: np.random.Generator) -> tuple[Rows, str, str, dict]:
        if next(self._writes) % WRITES_PER_UPLOAD == 0:
            fresh = self._invent(self._new_ids(ROWS), random)
            return fresh, "PUT", "", {"json": fresh.as_json()}
        old = random.choice(rows.ids, 5, replace=False)
        if random.random() < 0.25:
            return rows.without(old), "DELETE", "/rows", {"params": {"id": old.tolist()}}
        added = self._invent(np.concatenate([old, self._new_ids(5)]), random)
        return rows.without(old).then(added), "POST", "/rows", {"json": added.as_json()}

    def _new_ids(self, count: int) -> np.ndarray:
        self._ids += count
        return np.arange(self._ids - count, self._ids)

    def _invent(self, ids: np.ndarray, random: np.random.Generator) -> Rows:
        """Return rows on a lattice, where distances are exact and often tied."""
        return Rows(ids, random.integers(10, size=(len(ids), WIDTH)), random.random(len(ids)))

    def _stored(self, random: np.random.Generator) -> Rows:
        path = "/datasets/soak/rows?format=parquet"
        while True:
            with suppress(httpx.TransportError):
                if (response := random.choice(self._clients).get(path)).status_code != 503:
                    return Rows.from_parquet(response.raise_for_status().content)
            time.sleep(0.1)

    def _send(self, random: np.random.Generator, method: str, path: str, **request) -> dict | None:
        """Return the answer, or None if a kill got in its way. Like a balancer, skip the dead."""
        for client in random.permutation(self._clients):
            try:
                response = client.request(method, path, **request)
            except httpx.ConnectError:
                continue
            except httpx.TransportError:
                return None
            assert response.is_success or response.status_code == 503, response.text
            return response.json() if response.is_success else None
        return None


def run(soak: Soak, seconds: float) -> None:
    over = threading.Event()

    def repeat(seed: int, step: Callable[[np.random.Generator], None], pause: float) -> None:
        random = np.random.default_rng(seed)
        try:
            while not over.wait(pause):
                step(random)
        finally:
            over.set()

    soak.write(np.random.default_rng(0))
    steps = [
        (soak.write, 1 / WRITES_A_SECOND),
        *[(soak.predict, 2 / PREDICTIONS_A_SECOND)] * 2,
        (soak.kill, KILL_SECONDS),
        (soak.measure_memory, 1),
    ]
    with ThreadPoolExecutor(len(steps)) as pool:
        running = [pool.submit(repeat, seed, *step) for seed, step in enumerate(steps, 1)]
        try:
            over.wait(seconds)
        finally:
            over.set()
    for loop in running:
        loop.result()
    soak.check_rows(np.random.default_rng(0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    minutes = parser.parse_args().minutes
    with tempfile.TemporaryDirectory() as folder, Postgres() as postgres, ExitStack() as stack:
        url = postgres.new_database()
        replicas = [stack.enter_context(Server(Path(folder, n), database_url=url)) for n in "ab"]
        soak = Soak(postgres, replicas)
        run(soak, 60 * minutes)
    for what, count in sorted(soak.counts.items()):
        print(f"{count:>7,} {what}")
    print("No wrong or outdated answer, and no lost row.")
    fifths = [statistics.median(part) / 2**20 for part in np.array_split(soak.memory, 5)]
    print("Median MiB in each fifth of the run:", *(f"{size:.0f}" for size in fifths))
    # The first fifth is the warm-up.
    if fifths[-1] > ALLOWED_GROWTH * fifths[1]:
        sys.exit("Memory grew.")


if __name__ == "__main__":
    main()
