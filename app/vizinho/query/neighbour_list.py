"""The output that lists who voted. What it shows of them depends on the request."""

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np
import orjson

from vizinho.arrays import Floats, Ints
from vizinho.catalog.chunk_reader import ID
from vizinho.catalog.neighbours import Neighbours
from vizinho.query.answer import Answer, with_gaps
from vizinho.query.outputs import Array, Output

# In a tensor, the id of a place that no row fills.
NO_ID, NO_TEXT_ID = -1, ""


@lru_cache(maxsize=256)
def neighbours_output(shows_ids: bool, columns: tuple[str, ...] | None) -> Output:
    """With `columns`, each neighbour also has a `row` of those stored cells."""
    arrays = [_IDS, _DISTANCES, _WEIGHTS] if shows_ids else [_DISTANCES, _WEIGHTS]
    if columns is not None:
        arrays.append(Array("neighbor_rows", "rows", partial(_padded_rows, columns)))
    looked_up = (ID,) * shows_ids + (columns or ())
    as_json = partial(_as_json, shows_ids, columns)
    return Output("neighbors", "neighbors", None, arrays, as_json, looked_up, fits_a_table=False)


def neighbour_lists(
    found: Neighbours, counts: Ints, fields: dict[str, Any], columns: Sequence[str] | None,
    shows_ids: bool = True,
) -> list[orjson.Fragment]:  # fmt: skip
    """Write out the first rows of each query, with `fields`, which are nested lists."""
    ids = found.columns[ID].tolist() if shows_ids else None
    names, lists = ("id", "distance", *fields), []
    for at, (count, *others) in enumerate(
        zip(counts.tolist(), found.distances.tolist(), *fields.values(), strict=True)
    ):
        # The ids are cut to the rows that there are, and cut the other fields with them.
        cells = zip(ids[at][:count] if ids else [None] * count, *others, strict=False)
        listed = [dict(zip(names, one, strict=True)) for one in cells]
        if columns is not None:
            for one, row in zip(listed, _rows(found, at, count, columns), strict=True):
                one["row"] = row
        # Each list is written at once: millions of dicts would take gigabytes, and hold the GIL.
        lists.append(orjson.Fragment(orjson.dumps(listed)))
    return lists


def _rows(found: Neighbours, at: int, count: int, columns: Sequence[str]) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = [{} for _ in range(count)]
    for name in columns:
        for row, cell in zip(rows, found.columns[name][at].tolist(), strict=False):
            row[name] = cell
    return rows


def _counts(answer: Answer) -> Ints:
    return np.minimum(answer.neighbours.counts, answer.voting.k)


def _weights(answer: Answer) -> Floats:
    """Too few rows for `min_k` are still listed, with no weight."""
    weights, has_vote = answer.outcome.weights, answer.has_vote
    return weights if has_vote is None else np.nan_to_num(with_gaps(weights, has_vote))


def _as_json(
    shows_ids: bool, columns: tuple[str, ...] | None, answer: Answer
) -> list[orjson.Fragment]:
    target, found = answer.target, answer.neighbours
    targets = target.labels(found.columns[target.column.key])
    fields = {"weight": _weights(answer).tolist(), "target": targets}
    return neighbour_lists(found, _counts(answer), fields, columns, shows_ids)


def _padded(answer: Answer, values: np.ndarray, padding: Any) -> np.ndarray:
    k = answer.voting.k
    return np.where(answer.neighbours.distances[:, :k] < np.inf, values[:, :k], padding)


def _padded_ids(answer: Answer) -> np.ndarray:
    ids = answer.neighbours.columns[ID]
    return _padded(answer, ids, NO_TEXT_ID if ids.dtype == object else NO_ID)


def _padded_rows(columns: tuple[str, ...], answer: Answer) -> list[list[dict[str, Any] | None]]:
    return [
        [*_rows(answer.neighbours, at, count, columns), *[None] * (answer.voting.k - count)]
        for at, count in enumerate(_counts(answer).tolist())
    ]


_IDS = Array("neighbor_ids", "id", _padded_ids)
_DISTANCES = Array(
    "neighbor_distances", "number", lambda a: _padded(a, a.neighbours.distances, np.nan)
)
_WEIGHTS = Array("neighbor_weights", "number", _weights)
