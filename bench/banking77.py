"""Accuracy on Banking77 (Casanueva et al., 2020), through a real server.

python -m bench.banking77 FOLDER

FOLDER holds banking77_train.csv and banking77_test.csv. The test file only ever gets predictions.
"""

import argparse
import io
import time
from pathlib import Path

import httpx
import numpy as np
import polars as pl

from bench.real_tables import DATASET, checked
from bench.servers import vizinho

FEW = 10


def few_of_each_class(rows: pl.DataFrame, seed: int) -> pl.DataFrame:
    shuffled = rows[np.random.default_rng(seed).permutation(rows.height)]
    return shuffled.filter(pl.int_range(pl.len()).over("category") < FEW)


def with_noise(rows: pl.DataFrame, columns: int, seed: int) -> pl.DataFrame:
    noise = np.random.default_rng(seed).normal(size=(columns, rows.height))
    return rows.with_columns(pl.Series(f"noise{at}", values) for at, values in enumerate(noise))


def as_csv(rows: pl.DataFrame) -> bytes:
    return rows.write_csv().encode()


def accuracy(http: httpx.Client, test: pl.DataFrame) -> float:
    query = {"answer": "predictions"}
    scored = http.post(f"{DATASET}/predict", params=query, content=as_csv(test.drop("category")))
    predictions = pl.read_csv(io.BytesIO(checked(scored).content))["prediction"]
    return 100 * (predictions == test["category"]).sum() / test.height


def measure(
    http: httpx.Client, train: pl.DataFrame, test: pl.DataFrame, option: str, seconds: float
) -> tuple[float, float, float]:
    """Return the accuracy untuned and tuned, and the seconds that tuning took."""
    checked(http.put(DATASET, content=as_csv(train), params={"target": "category", option: "text"}))
    untuned, start = accuracy(http, test), time.perf_counter()
    checked(http.post(f"{DATASET}/tune", json={"seconds": seconds}))
    taken = time.perf_counter() - start
    return untuned, accuracy(http, test), taken


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=["text", "embed"], help="one way to read the texts")
    parser.add_argument("--model", default="Xenova/all-MiniLM-L6-v2", help="for embed")
    parser.add_argument("--draws", type=int, default=3, help="of ten rows a class")
    parser.add_argument("--noise", type=int, default=0, help="add this many random columns")
    parser.add_argument("--seconds", type=float, default=30)
    options = parser.parse_args()
    train, test = (
        with_noise(pl.read_csv(options.folder / f"banking77_{part}.csv"), options.noise, seed)
        for seed, part in enumerate(("train", "test"))
    )
    samples = {
        "all": [train],
        f"{FEW} a class": [few_of_each_class(train, seed) for seed in range(options.draws)],
    }

    print("| option | rows | untuned | tuned | tuned, each draw | seconds to tune |")
    print("|---|---|--:|--:|--:|--:|")
    with (
        vizinho(embedding_model=options.model) as url,
        httpx.Client(base_url=url, timeout=None) as http,
    ):
        for option in [options.only] if options.only else ["text", "embed"]:
            for name, draws in samples.items():
                results = [measure(http, rows, test, option, options.seconds) for rows in draws]
                untuned, tuned, taken = np.mean(results, axis=0)
                each = ", ".join(f"{result[1]:.1f}" for result in results)
                cells = f"`{option}`", name, f"{untuned:.1f}", f"{tuned:.1f}", each, f"{taken:.0f}"
                print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
