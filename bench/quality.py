"""How good the answers are, through a real server, on a folder's tables and scikit-learn's.

python -m bench.quality tune FOLDER       test error and coverage, beside gradient boosting
python -m bench.quality evaluate FOLDER   the time of /evaluate, beside GridSearchCV
python -m bench.quality audit FOLDER      how many of the first suspects had their label flipped
python -m bench.quality defaults FOLDER   leave-one-out scores with nothing set but the target
"""

import argparse
import statistics
import time
from collections.abc import Iterable
from pathlib import Path

import httpx
import numpy as np
import polars as pl

from bench import rivals
from bench.real_tables import DATASET, Table, checked, sources
from bench.servers import vizinho

COVERAGE = 0.9
FLIPPED = 0.05


def show(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def head(*titles: str) -> None:
    show(*titles)
    show(*["---"] * len(titles))


def error_and_coverage(http: httpx.Client, test: Table) -> tuple[float, float]:
    answer, truth = test.predict(http, coverage=COVERAGE), test.truth.tolist()
    if test.classify:
        hits = [label in labels for label, labels in zip(truth, answer["sets"], strict=True)]
    else:
        hits = [a <= value <= b for value, (a, b) in zip(truth, answer["intervals"], strict=True)]
    return test.error(answer["predictions"]), statistics.fmean(hits)


def one_split(http: httpx.Client, train: Table, test: Table, seconds: float) -> list[float]:
    train.upload(http)
    untuned, covered = error_and_coverage(http, test)
    start = time.perf_counter()
    checked(http.post(f"{DATASET}/tune", json={"seconds": seconds}))
    taken = time.perf_counter() - start
    tuned, covered_tuned = error_and_coverage(http, test)
    return [test.error(rivals.boosting(train, test)), untuned, tuned, covered, covered_tuned, taken]


def tune(http: httpx.Client, tables: Iterable[Table], options: argparse.Namespace) -> None:
    head("table", "rows", "boosting", "untuned", "tuned", "covered", "covered, tuned", "seconds")
    ratios = []
    for table in tables:
        if table.columns("text", "vector"):
            continue  # Boosting cannot read these.
        splits = (table.split(seed) for seed in range(options.splits))
        results = [one_split(http, *split, options.seconds) for split in splits]
        boosting, untuned, tuned, *coverages, taken = np.mean(results, axis=0)
        show(
            table.name,
            f"{table.rows.height:,}",
            *(
                f"{error:,.0f}" if error > 999 else f"{error:.3g}"
                for error in (boosting, untuned, tuned)
            ),
            *(f"{coverage:.1%}" for coverage in coverages),
            f"{taken:.1f}",
        )
        # Half a mistake for everyone, so that an error rate of zero has a ratio.
        floor = table.classify * 0.5 / (options.splits * (table.rows.height // 4))
        ratios.append((np.array([untuned, tuned]) + floor) / (boosting + floor))
    untuned, tuned = np.exp(np.log(ratios).mean(axis=0))
    print(f"\nError over boosting's, geometric mean: {untuned:.3f} untuned, {tuned:.3f} tuned.")


def evaluate(http: httpx.Client, tables: Iterable[Table], options: argparse.Namespace) -> None:
    head("table", "settings", "GridSearchCV, s", "evaluate, s", "times faster")
    for table in tables:
        if table.columns("text", "vector"):
            continue
        table.upload(http)
        grid = {"k_max": options.k_max, "weights": rivals.WEIGHTS}
        grid |= {} if table.classify else {"aggregators": ["mean"]}
        start = time.perf_counter()
        results = checked(http.post(f"{DATASET}/evaluate", json=grid)).json()["results"]
        ours, theirs = time.perf_counter() - start, rivals.grid_search(table, options.k_max)
        show(table.name, len(results), f"{theirs:.1f}", f"{ours:.2f}", f"{theirs / ours:.0f}")


def audit(http: httpx.Client, tables: Iterable[Table], options: argparse.Namespace) -> None:
    head("table", "labels flipped", "flipped among as many first suspects, by seed")
    for table in tables:
        if not table.classify:
            continue
        labels, count, found = table.rows[table.target].unique().sort(), 0, []
        for seed in range(options.splits):
            random = np.random.default_rng(seed)
            codes = labels.search_sorted(table.rows[table.target]).to_numpy().astype(int)
            count = int(FLIPPED * len(codes))
            flipped = random.permutation(len(codes))[:count]
            codes[flipped] += random.integers(1, len(labels), count)
            wrong: pl.Series = labels.gather(codes % len(labels))
            table._replace(rows=table.rows.with_columns(wrong)).upload(http)
            suspects = checked(http.post(f"{DATASET}/audit", json={"limit": count})).json()["rows"]
            found.append(np.isin([row["id"] for row in suspects], flipped).sum() / count)
        show(table.name, f"{count:,}", ", ".join(f"{share:.1%}" for share in found))


def defaults(http: httpx.Client, tables: Iterable[Table], _: argparse.Namespace) -> None:
    head("table", "measure", "baseline", "default settings")
    for table in tables:  # Reading a table leaves it uploaded, as it came.
        settings = checked(http.get(DATASET)).json()["settings"]
        grid = {"k_max": settings["k"], "weights": [settings["weights"]]}
        grid |= {} if table.classify else {"aggregators": [settings["aggregator"]]}
        answer = checked(http.post(f"{DATASET}/evaluate", json=grid)).json()
        measure = "accuracy" if table.classify else "rmse"
        scores = answer["baseline"], answer["results"][-1]
        show(table.name, measure, *(f"{score[measure]:.4g}" for score in scores))


def main() -> None:
    measures = {measure.__name__: measure for measure in (tune, evaluate, audit, defaults)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("measure", choices=measures)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="the tables to use")
    parser.add_argument(
        "--target", nargs="+", default=[], metavar="FILE=COLUMN", help="if not the last column"
    )
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--k-max", type=int, default=50)
    options = parser.parse_args()

    targets = dict(pair.split("=", 1) for pair in options.target)
    with vizinho() as url, httpx.Client(base_url=url, timeout=None) as http:
        tables = (
            Table.read(http, name, content, target)
            for name, content, target in sources(options.folder, targets)
            if not options.only or name in options.only
        )
        measures[options.measure](http, tables, options)


if __name__ == "__main__":
    main()
