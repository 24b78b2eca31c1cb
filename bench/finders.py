"""The index beside FAISS flat, in one process, where FAISS is at its best. It prints a table."""

import argparse
import time
from collections.abc import Callable

import faiss
import numpy as np

from bench import workloads
from bench.workloads import Workload
from vizinho.search import Index, Metric

K, BATCH, SINGLES = 10, 1000, 50


def shapes(seed: int) -> dict[str, Callable[[], Workload]]:
    return {
        "isotropic 500×1,536": lambda: workloads.isotropic(500, 1536, seed),
        "isotropic 2,000×128": lambda: workloads.isotropic(2000, 128, seed),
        "isotropic 5,000×384": lambda: workloads.isotropic(5000, 384, seed),
        "isotropic 3,000×1,024": lambda: workloads.isotropic(3000, 1024, seed),
        "isotropic 40,000×64": lambda: workloads.isotropic(40_000, 64, seed),
        "clusters 5,000×384": lambda: workloads.clusters(5000, 384, seed),
        "2 clusters 10⁶ apart, 20,000×128": lambda: workloads.far_apart(20_000, 128, 2, 1e6, seed),
        "10 clusters 10⁶ apart, 30,000×64": lambda: workloads.far_apart(30_000, 64, 10, 1e6, seed),
        "3 clusters 10³ apart, 6,000×384": lambda: workloads.far_apart(6000, 384, 3, 1e3, seed),
    }


def rate(search: Callable[[np.ndarray, int], object], queries: np.ndarray, step: int) -> float:
    """Return the queries that a second of CPU time answers, `step` at a time."""
    start = time.process_time()
    for at in range(0, len(queries), step):
        search(queries[at : at + step], K)
    return len(queries) / (time.process_time() - start)


def table_row(name: str, workload: Workload, rounds: int) -> str:
    rows, queries = workload.features, np.array(workload.queries[:BATCH])
    index, flat = Index(rows, Metric()), faiss.IndexFlatL2(rows.shape[1])
    flat.add(rows.astype(np.float32))
    points = queries.astype(np.float32)
    found = index.search(queries, K)[1]
    for query, own in zip(queries[:SINGLES], found, strict=False):
        np.testing.assert_array_equal(own, np.square(rows - query).sum(axis=1).argsort()[:K])
    same = (flat.search(points, K)[1][:, :, None] == found[:, None]).any(axis=2).mean()
    cells = [name]
    for step, count in (BATCH, BATCH), (1, SINGLES):
        turns = [
            (rate(index.search, queries[:count], step), rate(flat.search, points[:count], step))
            for _ in range(rounds)
        ]
        own, other = np.median(turns, axis=0)
        cells += f"{own:,.0f}", f"{other:,.0f}", f"**{own / other:.1f}×**"
    reranked = rate(Index(rows, Metric(), accelerate=False).search, queries, BATCH)
    return f"| {' | '.join(cells)} | {same:.0%} | {reranked:,.0f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="the rows whose names contain this")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    faiss.omp_set_num_threads(1)
    print(
        "| data | batch, rows/s on one thread | FAISS | ratio | one at a time | FAISS | ratio "
        "| FAISS's neighbours that are right | batch with search=flat |\n"
        "|---|--:|--:|--:|--:|--:|--:|--:|--:|"
    )
    for name, make in shapes(arguments.seed).items():
        if arguments.only in name:
            print(table_row(name, make(), arguments.rounds), flush=True)


if __name__ == "__main__":
    main()
