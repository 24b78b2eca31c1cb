"""Batches of Banking77's texts over HTTP, beside scikit-learn's word TF-IDF in this process.

python -m bench.text FOLDER

FOLDER holds banking77_train.csv and banking77_test.csv.
"""

import argparse
import re
import time
from collections.abc import Callable
from itertools import product
from pathlib import Path
from statistics import median

import httpx
import numpy as np
import polars as pl
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from bench.banking77 import as_csv
from bench.loads import BATCH_ROWS
from bench.real_tables import DATASET, checked
from bench.servers import vizinho

K = 10


def upload(http: httpx.Client, train: pl.DataFrame) -> float:
    """Return the bytes of memory that a row takes."""
    checked(http.put(DATASET, content=as_csv(train), params={"target": "category", "text": "text"}))
    held = re.search(r"^vizinho_dataset_memory_bytes\S* (\S+)", http.get("/metrics").text, re.M)
    return float(held[1]) / train.height


def answer(http: httpx.Client, texts: list[str], neighbors: bool = False) -> dict:
    body = {"dataset": "bench", "instances": [{"text": text} for text in texts], "k": K}
    options = {"weights": "uniform", "probabilities": False, "neighbors": neighbors}
    return checked(http.post("/predict", json=body | options)).json()


def race(
    sides: dict[str, Callable[[list[str]], list[str]]], test: pl.DataFrame, rounds: int
) -> dict[str, tuple[float, float]]:
    """Return each side's median rows a second, and its accuracy. They take turns at each batch."""
    batches = [batch for batch in test.iter_slices(BATCH_ROWS) if batch.height == BATCH_ROWS]
    rates, right = {name: [] for name in sides}, {name: [] for name in sides}
    for batch, (name, predict) in product(batches * rounds, sides.items()):
        texts, start = batch["text"].to_list(), time.perf_counter()
        predictions = predict(texts)
        rates[name].append(BATCH_ROWS / (time.perf_counter() - start))
        right[name].append(np.mean(batch["category"].to_numpy() == predictions))
    return {name: (median(rates[name]), np.mean(right[name])) for name in sides}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    train, test = (pl.read_csv(options.folder / f"banking77_{x}.csv") for x in ("train", "test"))
    test = test.sample(fraction=1, shuffle=True, seed=0)
    some = test["text"].head(BATCH_ROWS).to_list()
    with vizinho(search="flat") as url, httpx.Client(base_url=url, timeout=None) as http:
        upload(http, train)
        expected = answer(http, some, neighbors=True)

    sides = {}
    for metric, jobs in product(("euclidean", "cosine"), (1, 2)):
        model = make_pipeline(
            TfidfVectorizer(), KNeighborsClassifier(K, metric=metric, n_jobs=jobs)
        )
        model.fit(train["text"].to_list(), train["category"].to_numpy())
        sides[f"scikit-learn, {metric}, n_jobs={jobs}"] = model.predict
    with vizinho() as url, httpx.Client(base_url=url, timeout=None) as http:
        row_bytes = upload(http, train)
        found = answer(http, some, neighbors=True)
        for field in "predictions", "neighbors":
            assert found[field] == expected[field], f"The {field} differ from the flat search's."
        ours = {"vizinho": lambda texts: answer(http, texts)["predictions"]}
        results = race(ours | sides, test, options.rounds)

    fastest = max(results[name][0] for name in sides)
    print("| | rows/s | ratio to the best peer | accuracy | bytes a row |\n|---|--:|--:|--:|--:|")
    for name, (rate, accuracy) in results.items():
        memory = "" if name in sides else f"{row_bytes:,.0f}"
        print(f"| {name} | {rate:,.0f} | {rate / fastest:.1f}× | {accuracy:.1%} | {memory} |")


if __name__ == "__main__":
    main()
