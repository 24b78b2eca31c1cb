"""Target leakage: features that alone predict the target almost exactly."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from vizinho.arrays import Floats, Targets
from vizinho.encoding import Encoder
from vizinho.learn.dataset import Sample
from vizinho.search import split_keys
from vizinho.vocabulary import Kind, Task

# Judgements: fewer rows line up by chance, and more only slow the sort of each feature.
MIN_ROWS, MAX_ROWS = 20, 5_000
# A feature is suspect if, alone, it leaves less than this share of the target's variation.
UNEXPLAINED = 0.05


def leaking_features(rows: Sample, encoder: Encoder, task: Task) -> list[str]:
    """Name the features by which, once sorted, consecutive rows have nearly the same target."""
    if rows.size < MIN_ROWS:
        return []
    # Shuffled, or a file sorted by its target would make any coarse feature look perfect.
    rows = rows.take(np.random.default_rng(0).permutation(rows.size)[:MAX_ROWS])
    targets = rows.targets
    if task == "regression":
        targets = targets / (np.abs(targets.astype(np.float64)).max() or 1.0)

    def variation(ordered: Targets) -> float:
        steps = np.diff(ordered)
        return float(np.mean(steps != 0 if task == "classification" else steps**2))

    limit = UNEXPLAINED * variation(targets)
    return [
        name
        for name, values in _features(rows.encoded, encoder)
        if variation(targets[np.argsort(values, kind="stable")]) < limit
    ]


def _features(encoded: Floats, encoder: Encoder) -> Iterator[tuple[str, Floats]]:
    """Yield each feature that can be sorted, as one number a row."""
    _, keys = split_keys(encoded, len(encoder.sparse_columns))
    rare = dict(zip(encoder.sparse_columns, keys.T, strict=True))
    columns: defaultdict[tuple[str, Kind], dict[int, str]] = defaultdict(dict)
    for index, (column, part, kind, _, _) in enumerate(encoder.dimensions):
        columns[column, kind][index] = part
    for (column, kind), parts in columns.items():
        if kind == "category":
            # A rare value has the last of the dimensions, so its key sets it apart from the others.
            yield column, encoded[:, list(parts)].argmax(axis=1) + rare.get(column, 0)
        elif kind != "text":
            for index, part in parts.items():
                yield f"{column}[{part}]" if part else column, encoded[:, index]


def duplicates_note(duplicates: int, rows: int) -> str:
    return (
        f"{duplicates:,} of {rows:,} rows have a duplicate at distance zero, which "
        "flatters the scores unless new rows repeat stored ones as often"
    )
