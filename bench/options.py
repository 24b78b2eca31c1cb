"""What each option costs a request for one instance, as a share of a plain prediction's rate.

    python -m bench.options

wrk keeps 32 connections busy. The options take turns, and each one's median counts.
"""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import polars as pl

from bench.loads import settle, singles
from bench.servers import vizinho
from vizinho import Client

WIDTH, QUERIES, CONNECTIONS, TOWNS = 8, 2000, 32, 50
FEATURES = [f"x{at}" for at in range(WIDTH)]

OPTIONS: dict[str, Callable[[dict[str, Any]], dict[str, Any]]] = {
    "plain": lambda _: {},
    "`where`, half of the rows": lambda _: {"where": {"kind": "flat"}},
    f"`where`, one of {TOWNS} towns": lambda row: {"where": {"town": row["town"]}},
    "`where`, new each time": lambda row: {"where": {"x0": {"lt": abs(row["x0"])}}},
    "`match`, town and earlier": lambda _: {"match": {"town": "eq", "day": "lt"}},
    "`neighbors` with two columns": lambda _: {"neighbors": ["town", "day"]},
    "`coverage`, intervals": lambda _: {"coverage": 0.9, "task": "regression"},
    "`coverage`, sets": lambda _: {"coverage": 0.9},
    "`kriging`, k = 64": lambda _: {"weights": "kriging", "k": 64},
}


def table(rows: int, seed: int) -> pl.DataFrame:
    random = np.random.default_rng(seed)
    labels = random.integers(10, size=rows)
    centres = np.random.default_rng(0).normal(size=(10, WIDTH))
    return pl.DataFrame(centres[labels] + random.normal(size=(rows, WIDTH)), FEATURES).with_columns(
        town=pl.Series([f"town {n}" for n in random.integers(TOWNS, size=rows)]),
        kind=random.choice(["flat", "house"], rows),
        day=np.datetime64("2020-01-01") + random.integers(1000, size=rows),
        y=labels,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[2_000, 200_000])
    parser.add_argument("--rounds", type=int, default=5)
    flags = parser.parse_args()
    instances, columns = table(QUERIES, seed=1).drop("y").to_dicts(), []
    with vizinho() as url, Client(url) as client, tempfile.TemporaryDirectory() as folder:
        files = {name: Path(folder, str(at)) for at, name in enumerate(OPTIONS)}
        for name, options in OPTIONS.items():
            bodies = ({"dataset": "data", "instances": [one], **options(one)} for one in instances)
            files[name].write_bytes(b"\n".join(map(orjson.dumps, bodies)))
        for rows in flags.rows:
            client.upload("data", table(rows, seed=2), target="y", features=FEATURES, k=10)
            rates: dict[str, list[float]] = {name: [] for name in OPTIONS}
            for name in [*OPTIONS] * flags.rounds:
                load = partial(singles, f"{url}/predict", 1, files[name], CONNECTIONS, None)
                # New filters have pushed out what this option keeps, so it starts unmeasured.
                load()
                settle()
                rates[name].append(load().rate)
            columns.append({name: np.median(taken) for name, taken in rates.items()})
    print("| option |", " | ".join(f"{rows:,} rows" for rows in flags.rows), "|")
    print("|---|" + "--:|" * len(columns))
    for name in OPTIONS:
        cells = (f"{one[name] / one['plain']:.2f} ({one[name]:,.0f})" for one in columns)
        print(f"| {name} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
