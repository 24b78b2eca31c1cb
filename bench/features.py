"""Filters, a tuning and kriging over HTTP, each beside what a user would write instead."""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import httpx
import numpy as np
import polars as pl

from bench import grid, workloads
from bench.real_tables import DATASET, checked
from bench.servers import Server
from bench.workloads import Workload
from vizinho.catalog import Catalog
from vizinho.settings import Settings

SHOPS, CHECKED_QUERIES, TUNING_SECONDS = 1000, 500, 10
# FAISS's float32 may swap a last neighbour for the next.
LEAST_AGREEMENT = 0.99


def regression(rows: int, width: int, seed: int) -> Workload:
    """The grid's clusters, with a smooth target: unlike a vote, a mean has no ties to break."""
    workload = workloads.clusters(rows, width, seed)
    first = workload.features.T
    return replace(workload, targets=np.sin(3 * first[0]) + first[1] * first[2] + first[3] ** 2)


def filtered(share: float, seed: int) -> Workload:
    shops = np.random.default_rng(seed).integers(SHOPS, size=100_000)
    request = {"where": {"shop": {"lt": round(share * SHOPS)}}}
    return replace(
        regression(len(shops), 32, seed), shops=shops, request=request, engines=("faiss",)
    )


def table(weights: str, k: int, seed: int) -> Workload:
    workload = regression(20_000, 12, seed)
    return replace(
        workload,
        features=pl.DataFrame(workload.features),
        queries=pl.DataFrame(np.array(workload.queries)).to_dicts(),
        request={"k": k, "weights": weights, "aggregator": "mean"},
        engines=("sklearn",),
    )


def known(seed: int) -> dict[str, Callable[[], Workload]]:
    return {
        "where-50%": lambda: filtered(0.5, seed),
        "where-5%": lambda: filtered(0.05, seed),
        "where-0.5%": lambda: filtered(0.005, seed),
        "tuned": lambda: table("uniform", 32, seed),
        "kriging": lambda: table("kriging", 64, seed),
    }


def tune(http: httpx.Client, server: Server) -> tuple[str, int]:
    """Return the tuned dataset's stored model, and the width that is searched."""
    checked(http.post(f"{DATASET}/tune", json={"seconds": TUNING_SECONDS}))
    model = Catalog(Settings(data_dir=server.data_dir)).current("bench").model
    assert model.tuning, "Tuning found nothing better."
    return model.model_dump_json(), model.project(np.empty((0, model.encoder.width))).shape[1]


def check_agreement(workload: Workload, urls: list[str]) -> None:
    body = grid.request_body(workload, workload.queries[:CHECKED_QUERIES])
    ours, *others = (
        checked(httpx.post(url, json=body, timeout=60)).json()["predictions"] for url in urls
    )
    for theirs in others:
        share = np.isclose(ours, theirs, rtol=1e-6).mean()
        assert share >= LEAST_AGREEMENT, f"Only {share:.0%} of the predictions agree."


def cells(name: str, workload: Workload, seconds: int, rounds: int) -> Iterator[dict]:
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        folder = Path(scratch)
        server = stack.enter_context(Server(folder / "ours"))
        with httpx.Client(base_url=server.url, timeout=600) as http:
            grid.upload(http, workload)
            if name == "tuned":
                workload.model, width = tune(http, server)
                name += f", {width} wide"
        # A second server on the same store has the same tuning.
        second = stack.enter_context(Server(folder / "ours", workers=2))
        ours = {"1w": f"{server.url}/predict", "2w": f"{second.url}/predict"}
        peers = grid.start_peers(workload, grid.PEER_SETUPS["others"], folder, stack)
        check_agreement(workload, [*ours.values(), *peers.values()])
        for load_name, load in grid.request_loads(workload, folder).items():
            raced = grid.race(load, [ours, peers], seconds, rounds)
            yield {"data": name, "load": load_name} | raced


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=known(0), metavar="DATA", help="these rows")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seconds", type=int, default=1, help="of each measurement")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    makers = known(arguments.seed)
    print(grid.HEADER)
    for name in arguments.only or makers:
        for cell in cells(name, makers[name](), arguments.seconds, arguments.rounds):
            print(grid.table_row(cell), flush=True)


if __name__ == "__main__":
    main()
