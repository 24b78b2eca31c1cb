"""The datasets and requests that the speed grid is run on."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

QUERIES = 4000
CLASSES = 10
GRID_SHAPES = [(150, 4), (1_000_000, 3), (50_000, 16), (100_000, 128), (50_000, 768)]


@dataclass
class Workload:
    features: np.ndarray | pl.DataFrame
    targets: np.ndarray
    queries: list[Any]
    metric: str = "euclidean"
    request: dict[str, Any] = field(default_factory=dict)
    """Fields of the request, beyond k=10 and no probabilities."""
    key: str | None = None
    edited: bool = False
    """Whether some rows reach vizinho by appends, among others that are then deleted."""
    shops: np.ndarray | None = None
    """A column `shop` that is no feature, for `where`."""
    model: str | None = None
    """A tuned dataset's stored model, which gives the peers the same coordinates."""
    engines: tuple[str, ...] = ("faiss", "sklearn")

    @property
    def task(self) -> str:
        return "regression" if self.targets.dtype.kind == "f" else "classification"


def clusters(rows: int, width: int, seed: int) -> Workload:
    """Ten overlapping Gaussian clusters, dimension i scaled by 1/√i, randomly rotated."""
    random = np.random.default_rng(seed)
    labels = random.integers(CLASSES, size=rows + QUERIES)
    points = random.normal(size=(CLASSES, width))[labels] + random.normal(size=(len(labels), width))
    rotation, _ = np.linalg.qr(random.normal(size=(width, width)))
    return _split(points / np.sqrt(np.arange(1, width + 1)) @ rotation, labels)


def isotropic(rows: int, width: int, seed: int) -> Workload:
    return _unlabelled(np.random.default_rng(seed).normal(size=(rows + QUERIES, width)))


def far_apart(rows: int, width: int, count: int, gap: float, seed: int) -> Workload:
    """Isotropic clusters whose centres differ by about `gap` in each column."""
    random = np.random.default_rng(seed)
    centres = gap * random.normal(size=(count, width))[random.integers(count, size=rows + QUERIES)]
    return _unlabelled(centres + random.normal(size=centres.shape))


def binary(rows: int, width: int, seed: int) -> Workload:
    return _unlabelled((np.random.default_rng(seed).random((rows + QUERIES, width)) < 0.2) * 1.0)


def places(rows: int, seed: int) -> Workload:
    degrees = np.random.default_rng(seed).uniform((-33, -73), (5, -35), (rows + QUERIES, 2))
    return replace(_unlabelled(degrees), metric="haversine")


def embeddings(file: Path) -> Workload:
    return replace(_unlabelled(np.load(file).astype(float), 1000), metric="cosine")


def table(file: Path, target: str) -> Workload:
    rows = (
        pl.read_csv(file, infer_schema_length=None)
        .drop_nulls()
        .sample(fraction=1, shuffle=True, seed=0)
    )
    features, held_out = rows.drop(target), min(QUERIES, len(rows) // 4)
    return Workload(
        features[held_out:], rows[target].to_numpy()[held_out:], features[:held_out].to_dicts()
    )


def grid(seed: int) -> dict[str, Callable[[], Workload]]:
    return {f"{n}x{d}": lambda n=n, d=d: clusters(n, d, seed) for n, d in GRID_SHAPES}


def others(
    seed: int, tables: Path | None, vectors: Path | None
) -> dict[str, Callable[[], Workload]]:
    def varied(**changes: Any) -> Callable[[], Workload]:
        return lambda: replace(clusters(50_000, 16, seed), **changes)

    numbers = np.random.default_rng(seed).normal(size=50_000)
    found = {
        "isotropic-50000x64": lambda: isotropic(50_000, 64, seed),
        "binary-50000x32": lambda: binary(50_000, 32, seed),
        "5000x40": lambda: clusters(5000, 40, seed),
        "300000x8": lambda: clusters(300_000, 8, seed),
        "k1": varied(request={"k": 1}),
        "k200": varied(request={"k": 200}),
        "manhattan": varied(metric="manhattan"),
        "haversine": lambda: places(200_000, seed),
        "median": varied(targets=numbers, request={"weights": "distance", "aggregator": "median"}),
        "neighbors": varied(request={"probabilities": True, "neighbors": True}),
        "key": varied(key="benchmark"),
        "edited": varied(edited=True),
    }
    if tables:
        targets = {
            "california-housing": "median_house_value",
            "letterdata": "letter",
            "mushrooms": "type",
        }
        for name, target in targets.items():
            found[name] = lambda name=name, target=target: table(tables / f"{name}.csv", target)
    if vectors:
        found["embeddings"] = lambda: embeddings(vectors)
    return found


def _unlabelled(points: np.ndarray, held_out: int = QUERIES) -> Workload:
    return _split(points, np.random.default_rng(0).integers(CLASSES, size=len(points)), held_out)


def _split(points: np.ndarray, labels: np.ndarray, held_out: int = QUERIES) -> Workload:
    return Workload(points[held_out:], labels[held_out:], points[:held_out].tolist())
