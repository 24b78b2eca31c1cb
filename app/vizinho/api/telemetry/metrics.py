"""Prometheus metrics, added up over a server's workers.

prometheus_client only writes the text. Its multiprocess mode costs a request ten times what these
lists do, cannot drop a deleted dataset's gauges, and counts in mapped files, which on a full disk
kill their process with SIGBUS.
"""

import asyncio
import os
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from http import HTTPMethod
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from prometheus_client import Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily

from vizinho.api.service import Service
from vizinho.api.telemetry.requests import FLUSH_SECONDS, RequestRecord
from vizinho.api.telemetry.worker_stats import StatsFiles, WorkerStats
from vizinho.catalog import Snapshot
from vizinho.errors import VizinhoError

BUCKETS = (0.00025, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 2.5, 10, 60)
# A histogram is a list: a count for each bucket and one for beyond, then these two sums.
SECONDS, ROWS = -2, -1
METHODS = {method.value: method.value for method in HTTPMethod}
# How old another worker's stats may be.
PUBLISH_SECONDS = 0.25
# A scrape must answer when the database or a shard does not.
TIMEOUT_SECONDS = 2


class Metrics:
    """Counts this worker's requests, and answers a scrape for all workers."""

    def __init__(self, service: Service, stats_folder: str | None) -> None:
        self._service = service
        self._histograms: defaultdict[tuple[str, str, int, str], list[float]] = defaultdict(
            lambda: [0.0] * (len(BUCKETS) + 3)
        )
        self._files = StatsFiles(stats_folder) if stats_folder else None

    def count(self, records: list[RequestRecord]) -> None:
        for request in records:
            method = METHODS.get(request.method, "other")
            histogram = self._histograms[
                request.route, method, request.status, request.dataset or ""
            ]
            histogram[bisect_left(BUCKETS, request.seconds)] += 1
            histogram[SECONDS] += request.seconds
            histogram[ROWS] += request.rows

    async def scrape(self) -> bytes:
        """Return the metrics in Prometheus's text format."""
        # By then every worker has counted the requests that it answered before this one.
        flushed = asyncio.sleep(2 * FLUSH_SECONDS + (PUBLISH_SECONDS if self._files else 0))
        is_ready, _ = await asyncio.gather(self._sync(), flushed)
        snapshots = dict(self._service.catalog.loaded)
        on_shards = await asyncio.to_thread(_memory, snapshots, sharded=True)
        workers = self._files.read_all(self._stats()) if self._files else [self._stats()]
        return generate_latest(Scrape(workers, snapshots, on_shards, is_ready))

    async def keep_publishing(self) -> None:
        """Show this worker's stats to the others, if there are any."""
        while self._files:
            self._files.publish(self._stats())
            await asyncio.sleep(PUBLISH_SECONDS)

    async def _sync(self) -> bool:
        """Take in other workers' uploads and deletes, and return whether the service is ready."""
        with suppress(VizinhoError, TimeoutError):
            await asyncio.wait_for(self._service.check_ready(), TIMEOUT_SECONDS)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._service.sync(), TIMEOUT_SECONDS)
            return True
        return False

    def _stats(self) -> WorkerStats:
        return WorkerStats(
            pid=os.getpid(),
            histograms=list(self._histograms.items()),
            waiting={queue.work: queue.waiting for queue in self._service.queues},
            memory=_memory(dict(self._service.catalog.loaded), sharded=False),
        )


class Scrape(NamedTuple):
    """What one scrape found, as a collector for the client library."""

    workers: list[WorkerStats]
    snapshots: dict[str, Snapshot]
    on_shards: dict[str, int]
    is_ready: bool

    def collect(self) -> Iterator[Metric]:
        yield from _request_metrics(self.workers)
        alive = [worker for worker in self.workers if worker.is_alive]
        waiting, memory = Counter[str](), Counter(self.on_shards)
        for worker in alive:
            waiting.update(worker.waiting)
            memory.update(worker.memory)
        rows = {name: snapshot.rows for name, snapshot in self.snapshots.items()}
        held = {name: memory[name] for name in rows}
        yield _gauge("queue_depth", "Work that is waiting or running.", "queue", waiting)
        yield _gauge("dataset_rows", "Rows in the latest version.", "dataset", rows)
        yield _gauge("dataset_memory_bytes", "Held by all workers or shards.", "dataset", held)
        yield GaugeMetricFamily("vizinho_workers", "Worker processes alive.", len(alive))
        yield GaugeMetricFamily("vizinho_ready", "1 while /health is 200.", int(self.is_ready))


def _request_metrics(workers: list[WorkerStats]) -> list[Metric]:
    counts, rows = Counter[tuple[str, ...]](), Counter[str]()
    by_route: defaultdict[tuple[str, ...], list[list[float]]] = defaultdict(list)
    for worker in workers:
        for (route, method, status, dataset), histogram in worker.histograms:
            # A series without a dataset has no such label.
            named = (dataset,) if dataset else ()
            counts[route, method, str(status), *named] += int(sum(histogram[:SECONDS]))
            by_route[route, method, *named].append(histogram)
            rows.update(dict.fromkeys(named, int(histogram[ROWS])))
    requests = CounterMetricFamily(
        "vizinho_requests", "Requests answered.", labels=["route", "method", "status", "dataset"]
    )
    for labels, count in counts.items():
        requests.add_metric(labels, count)
    latency = HistogramMetricFamily(
        "vizinho_request_duration_seconds", "Time to answer.", labels=["route", "method", "dataset"]
    )
    for labels, histograms in by_route.items():
        total = np.sum(histograms, axis=0).tolist()
        buckets = zip([*map(str, map(float, BUCKETS)), "+Inf"], accumulate(total), strict=False)
        latency.add_metric(labels, list(buckets), total[SECONDS])
    predicted = CounterMetricFamily(
        "vizinho_predicted_rows", "Instances predicted.", labels=["dataset"]
    )
    for dataset, count in rows.items():
        predicted.add_metric([dataset], count)
    return [requests, latency, predicted]


def _gauge(name: str, meaning: str, label: str, values: dict[str, int]) -> Metric:
    gauge = GaugeMetricFamily(f"vizinho_{name}", meaning, labels=[label])
    for key, value in values.items():
        gauge.add_metric([key], value)
    return gauge


def _memory(snapshots: dict[str, Snapshot], *, sharded: bool) -> dict[str, int]:
    """Each worker has its own copy of an unsharded dataset, while shards are shared by all."""
    return {
        name: snapshot.shards.memory()
        for name, snapshot in snapshots.items()
        if (snapshot.manifest.shards > 1) == sharded
    }
