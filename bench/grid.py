"""vizinho beside its peers, over HTTP, in one run. It prints a Markdown table."""

import argparse
import io
import json
import pickle
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import cycle, islice, product
from pathlib import Path
from statistics import median

import httpx
import numpy as np
import orjson
import polars as pl

from bench import loads, workloads
from bench.loads import Speed
from bench.servers import Process, Server
from bench.workloads import Workload
from tests import oracle

Load = Callable[[str, int], Speed]
# Workers and threads. Beyond the grid, only the two that use each core once are tried.
PEER_SETUPS = {"grid": [(1, 1), (1, 2), (2, 1), (2, 2)], "others": [(1, 2), (2, 1)]}
CHECKED_QUERIES = 8
EDITED_ROWS = 500
HEADER = """\
| data | load | vizinho, rows/s | best peer, rows/s | ratio | by round | p99, ms | peer's |
|---|---|--:|--:|--:|--:|--:|--:|"""


def start_peers(
    workload: Workload, setups: list[tuple[int, int]], folder: Path, stack: ExitStack
) -> dict[str, str]:
    (folder / "workload").write_bytes(pickle.dumps(replace(workload, queries=[])))
    peers = {}
    for engine, (workers, threads) in product(workload.engines, setups):
        env = {"PEER_WORKLOAD": str(folder / "workload"), "PEER_ENGINE": engine}
        env |= dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(threads))
        command = [sys.executable, "-m", "bench.peers", f"--workers={workers}"]
        peers[f"{engine} {workers}w {threads}t"] = Process(command, folder / "peers.log", env)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(stack.enter_context, peers.values()))
    return {name: f"{peer.url}/predict" for name, peer in peers.items()}


def start_ours(workload: Workload, folder: Path, stack: ExitStack) -> dict[str, str]:
    urls = {}
    for workers in (1, 2):
        key = {"api_key": workload.key} if workload.key else {}
        server = stack.enter_context(Server(folder / f"ours{workers}", workers=workers, **key))
        headers = {"Authorization": f"Bearer {workload.key}"} if workload.key else {}
        with httpx.Client(base_url=server.url, headers=headers, timeout=600) as http:
            upload(http, workload)
            check_exact(http, workload)
        urls[f"{workers}w"] = f"{server.url}/predict"
    return urls


def upload(http: httpx.Client, workload: Workload) -> None:
    features, options = workload.features, {"task": workload.task, "metric": workload.metric}
    if isinstance(features, np.ndarray):
        features, options["scaling"] = pl.DataFrame({"features": features}), "none"
    rows = features.with_columns(target=workload.targets)
    if workload.shops is not None:
        rows, options["ignore"] = rows.with_columns(shop=workload.shops), "shop"
    first = rows.head(-EDITED_ROWS) if workload.edited else rows
    http.put(
        "/datasets/bench", params=options | {"target": "target"}, content=_arrow(first)
    ).raise_for_status()
    if workload.edited:
        # The first rows are deleted and sent again, so the peers and vizinho hold the same ones.
        http.delete(
            "/datasets/bench/rows", params={"id": list(range(EDITED_ROWS))}
        ).raise_for_status()
        for part in (rows.head(EDITED_ROWS), rows.tail(EDITED_ROWS)):
            http.post("/datasets/bench/rows", content=_arrow(part)).raise_for_status()


def check_exact(http: httpx.Client, workload: Workload) -> None:
    """A fast answer counts only if it is the right one."""
    if isinstance(workload.features, np.ndarray):
        queries = workload.queries[:CHECKED_QUERIES]
        answer = http.post(
            "/predict", json=request_body(workload, queries) | {"neighbors": True}
        ).json()
        expected, _ = oracle.neighbours(workload.features, queries, answer["k"], workload.metric)
        found = [[neighbour["distance"] for neighbour in row] for row in answer["neighbors"]]
        np.testing.assert_allclose(found, expected, rtol=1e-8)


def request_loads(workload: Workload, folder: Path) -> dict[str, Load]:
    lines = folder / "singles"
    lines.write_bytes(
        b"\n".join(orjson.dumps(request_body(workload, [query])) for query in workload.queries)
    )
    bodies = [orjson.dumps(request_body(workload, batch)) for batch in _batches(workload)]
    return {
        "1 connection": partial(loads.singles, bodies=lines, connections=1, key=workload.key),
        "32 connections": partial(loads.singles, bodies=lines, connections=32, key=workload.key),
        "batch of 1,000": partial(loads.batches, bodies=bodies, key=workload.key),
    }


def binary_speeds(workload: Workload, url: str, seconds: int) -> Iterator[tuple[str, Speed]]:
    url = url.replace("/predict", "/datasets/bench/predict?k=10&answer=predictions")
    for name, write in {
        ".npy": _npy,
        "Arrow": lambda batch: _arrow(pl.DataFrame({"features": batch})),
    }.items():
        bodies = [write(np.array(batch)) for batch in _batches(workload)]
        yield name, loads.batches(url, seconds, bodies, workload.key)


def race(load: Load, sides: list[dict[str, str]], seconds: int, rounds: int) -> dict:
    """Try every server, let the best two of each side take turns, and keep each side's best."""

    def measure(url: str, seconds: int) -> Speed:
        loads.settle()
        return load(url, seconds)

    finalists = [sorted(side, key=lambda name: -measure(side[name], 1).rate)[:2] for side in sides]
    runs: list[dict[str, list[Speed]]] = [{name: [] for name in names} for names in finalists]
    for _ in range(rounds):
        for side, speeds in zip(sides, runs, strict=True):
            for name in speeds:
                speeds[name].append(measure(side[name], seconds))
    (setup, ours), (peer_setup, peer) = (
        max(side.items(), key=lambda run: _median(run[1]).rate) for side in runs
    )
    return {
        "ours": _median(ours),
        "setup": setup,
        "peer": _median(peer),
        "peer_setup": peer_setup,
        "ratios": [a.rate / b.rate for a, b in zip(ours, peer, strict=True)],
    }


def _median(speeds: list[Speed]) -> Speed:
    return Speed(*map(median, zip(*speeds, strict=True)))


def cells(name: str, workload: Workload, arguments: argparse.Namespace) -> Iterator[dict]:
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        folder = Path(scratch)
        ours = start_ours(workload, folder, stack)
        peers = start_peers(workload, PEER_SETUPS[arguments.set], folder, stack)
        for load_name, load in request_loads(workload, folder).items():
            raced = race(load, [ours, peers], arguments.seconds, arguments.rounds)
            yield (cell := {"data": name, "load": load_name} | raced)
        if arguments.set == "grid":
            for kind, speed in binary_speeds(workload, ours[cell["setup"]], arguments.seconds):
                yield cell | {"load": f"batch as {kind}", "ours": speed, "ratios": []}


def table_row(cell: dict) -> str:
    ours, peer, ratios = cell["ours"], cell["peer"], cell["ratios"]
    spread = f"{min(ratios):.1f} to {max(ratios):.1f}" if ratios else ""
    return (
        f"| {cell['data']} | {cell['load']} | {ours.rate:,.0f} ({cell['setup']}) "
        f"| {peer.rate:,.0f} ({cell['peer_setup']}) | **{ours.rate / peer.rate:.1f}×** "
        f"| {spread} | {ours.p99 * 1e3:,.2f} | {peer.p99 * 1e3:,.2f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", nargs="?", choices=["grid", "others"], default="grid")
    parser.add_argument(
        "--only", nargs="+", metavar="DATA", help="these rows of the table, or any ROWSxWIDTH"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seconds", type=int, default=1, help="of each measurement")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--tables", type=Path, help="the folder with the public tables")
    parser.add_argument("--embeddings", type=Path, help="a .npy file made by bench.embed")
    parser.add_argument("--json", type=Path, help="also write the cells here, for bench.chart")
    arguments = parser.parse_args()
    seed = arguments.seed
    known = (
        workloads.grid(seed)
        if arguments.set == "grid"
        else workloads.others(seed, arguments.tables, arguments.embeddings)
    )
    print(HEADER)
    measured = []
    for name in arguments.only or known:
        workload = (
            known[name]() if name in known else workloads.clusters(*map(int, name.split("x")), seed)
        )
        for cell in cells(name, workload, arguments):
            print(table_row(cell), flush=True)
            measured.append(cell)
    if arguments.json:
        arguments.json.write_text(json.dumps(measured))


def request_body(workload: Workload, instances: list) -> dict:
    return {
        "dataset": "bench",
        "instances": instances,
        "k": 10,
        "probabilities": False,
    } | workload.request


def _batches(workload: Workload) -> list[list]:
    queries = cycle(workload.queries)
    return [list(islice(queries, loads.BATCH_ROWS)) for _ in range(4)]


def _arrow(rows: pl.DataFrame) -> bytes:
    return rows.write_ipc_stream(None).getvalue()


def _npy(batch: np.ndarray) -> bytes:
    np.save(file := io.BytesIO(), batch)
    return file.getvalue()


if __name__ == "__main__":
    main()
