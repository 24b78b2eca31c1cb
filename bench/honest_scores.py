"""Whether reported scores and coverage hold on rows that the server never saw.

python -m bench.honest_scores FOLDER [MEASURE ...]

FOLDER holds parkinsons_updrs.data, kc_house.csv, bank_marketing.csv, banking77_train.csv and
banking77_test.csv.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl

from bench.quality import head, show
from bench.servers import vizinho
from vizinho import Client

COVERAGE = 0.9
# Of the 42 subjects, this many are new in each draw.
NEW_SUBJECTS = 10


def evaluated(client: Client) -> float:
    """Return the RMSE that evaluate reports for the dataset's own settings."""
    settings = client.describe("bench").settings
    grid = {"weights": [settings.weights], "aggregators": [settings.aggregator]}
    return client.evaluate("bench", k_max=settings.k, **grid).results[-1].rmse


def reported_and_real(client: Client, new: pl.DataFrame, seconds: float) -> list[list[float]]:
    """Return the reported RMSE, the real one and the coverage, untuned and then tuned."""
    figures = []
    for report in (evaluated, lambda _: client.tune("bench", seconds=seconds).after.rmse):
        reported, real = report(client), client.test("bench", new, coverage=COVERAGE)
        figures.append([reported, real.score.rmse, real.covered])
    return figures


def show_errors(name: str, figures: np.ndarray) -> None:
    for state, (reported, real, covered) in zip(("untuned", "tuned"), figures, strict=True):
        show(name, state, f"{reported:,.1f}", f"{real:,.1f}", f"{covered:.1%}")


def groups(client: Client, options: argparse.Namespace) -> None:
    table = pl.read_csv(
        options.folder / "parkinsons_updrs.data", separator="\t", infer_schema_length=None
    )
    table, subjects = table.drop("motor_UPDRS"), table["subject#"].unique().sort()
    head("new subjects", "", "reported RMSE", "real RMSE", "covered")
    for group in ("", "subject#"):
        draws = []
        for seed in range(options.draws):
            is_new = table["subject#"].is_in(subjects.sample(NEW_SUBJECTS, seed=seed).implode())
            client.upload("bench", table.filter(~is_new), target="total_UPDRS", group=group)
            draws.append(reported_and_real(client, table.filter(is_new), options.seconds))
        show_errors(f"group={group}", np.mean(draws, axis=0))


def times(client: Client, options: argparse.Namespace) -> None:
    table = pl.read_csv(options.folder / "kc_house.csv", infer_schema_length=None).drop("id")
    dates = table["date"].str.head(8).str.to_date("%Y%m%d")
    is_new = dates > dates.dt.offset_by("-2mo").max()
    client.upload("bench", table.filter(~is_new), target="price", time="date")
    head("the last two months", "", "reported RMSE", "real RMSE", "covered")
    show_errors(
        "time=date", np.array(reported_and_real(client, table.filter(is_new), options.seconds))
    )


def classes(client: Client, options: argparse.Namespace) -> None:
    table = pl.read_csv(options.folder / "bank_marketing.csv").drop("duration")
    head("bank_marketing, seed", "no covered", "yes covered")
    for seed in range(options.draws):
        rows, cut = table.sample(fraction=1, shuffle=True, seed=seed), len(table) // 4
        client.upload("bench", rows[cut:], target="deposit")
        parts = (rows[:cut].filter(deposit=label) for label in ("no", "yes"))
        show(seed, *(f"{client.test('bench', p, coverage=COVERAGE).covered:.1%}" for p in parts))


def sets(client: Client, options: argparse.Namespace) -> None:
    train, new = (pl.read_csv(options.folder / f"banking77_{p}.csv") for p in ("train", "test"))
    shuffled = train.sample(fraction=1, shuffle=True, seed=0)
    head("Banking77, rows a class", "covered", "mean size", "largest")
    for rows in (10, 20, 200):
        some = shuffled.group_by("category", maintain_order=True).head(rows)
        client.upload("bench", some, target="category")
        found = client.predict("bench", new["text",], coverage=COVERAGE).sets
        hits = [label in labels for label, labels in zip(new["category"], found, strict=True)]
        sizes = [len(labels) for labels in found]
        show(f"up to {rows}", f"{np.mean(hits):.1%}", f"{np.mean(sizes):.1f}", max(sizes))


def audit(client: Client, options: argparse.Namespace) -> None:
    """Audit 2,000 normal points, of which 80 are of a rare class and shifted."""
    head("shift", "labels flipped", "first suspects", "of the rare class", "flipped")
    for shift, flips in ((1.5, 0), (1.5, 40), (5, 100)):
        counts, limit = [], flips or 50
        for seed in range(options.draws):
            random = np.random.default_rng(seed)
            is_rare, is_flipped = np.arange(2000) < 80, random.permutation(2000) < flips
            points = random.normal(size=(2000, 2)) + shift * is_rare[:, None]
            client.upload(
                "bench", pl.DataFrame(points).with_columns(y=is_rare ^ is_flipped), target="y"
            )
            rows = client.audit("bench", limit=limit).rows
            counts.append(
                [sum(row.target for row in rows), sum(is_flipped[row.id] for row in rows)]
            )
        show(shift, flips, limit, *np.mean(counts, axis=0).round(1))


def main() -> None:
    measures = {one.__name__: one for one in (groups, times, classes, sets, audit)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("measures", nargs="*", default=[*measures], help=", ".join(measures))
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=30, help="for each tuning")
    options = parser.parse_args()
    with vizinho() as url, Client(url) as client:
        for name in options.measures:
            measures[name](client, options)
            print()


if __name__ == "__main__":
    main()
