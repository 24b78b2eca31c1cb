"""The output that lists who voted. What it shows of them depends on the request."""

from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import pairwise
from typing import Any

import numpy as np

from vizinho.arrays import Floats, Mask
from vizinho.catalog.chunk_reader import ID
from vizinho.catalog.neighbours import Neighbours
from vizinho.catalog.target_view import TargetView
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
    found: Neighbours, is_listed: Mask, target: TargetView | None, weights: Floats | None,
    columns: Sequence[str] | None, shows_ids: bool = True,
) -> list[list[dict[str, Any]]]:  # fmt: skip
    """Return an object for each of the places that are listed, which come first in each query."""

    def listed(values: np.ndarray) -> Any:
        return values[:, : is_listed.shape[1]][is_listed]

    distances = listed(found.distances).tolist()
    ids = listed(found.columns[ID]).tolist() if shows_ids else [None] * len(distances)
    objects = [{"id": one, "distance": away} for one, away in zip(ids, distances, strict=True)]
    if weights is not None:
        _fill(objects, "weight", listed(weights).tolist())
    if target:
        _fill(objects, "target", target.labels(listed(found.columns[target.column.key])))
    if columns is not None:
        rows: list[dict[str, Any]] = [{} for _ in objects]
        for name in columns:
            _fill(rows, name, listed(found.columns[name]).tolist())
        _fill(objects, "row", rows)
    if len(is_listed) == 1:
        return [objects]
    ends = is_listed.sum(axis=1).cumsum().tolist()
    return [objects[start:stop] for start, stop in pairwise([0, *ends])]


def _fill(objects: list[dict[str, Any]], key: str, values: list[Any]) -> None:
    for one, value in zip(objects, values, strict=True):
        one[key] = value


def _is_voter(answer: Answer) -> Mask:
    return answer.neighbours.distances[:, : answer.voting.k] < np.inf


def _weights(answer: Answer) -> Floats:
    """Too few rows for `min_k` are still listed, with no weight."""
    weights, has_vote = answer.outcome.weights, answer.has_vote
    return weights if has_vote is None else np.nan_to_num(with_gaps(weights, has_vote))


def _as_json(shows_ids: bool, columns: tuple[str, ...] | None, answer: Answer) -> list[Any]:
    found, weights = answer.neighbours, _weights(answer)
    return neighbour_lists(found, _is_voter(answer), answer.target, weights, columns, shows_ids)


def _padded(answer: Answer, values: np.ndarray, padding: Any) -> np.ndarray:
    return np.where(_is_voter(answer), values[:, : answer.voting.k], padding)


def _padded_ids(answer: Answer) -> np.ndarray:
    ids = answer.neighbours.columns[ID]
    return _padded(answer, ids, NO_TEXT_ID if ids.dtype == object else NO_ID)


def _padded_rows(columns: tuple[str, ...], answer: Answer) -> list[list[dict[str, Any] | None]]:
    lists = neighbour_lists(answer.neighbours, _is_voter(answer), None, None, columns, False)
    return [[one["row"] for one in own] + [None] * (answer.voting.k - len(own)) for own in lists]


_IDS = Array("neighbor_ids", "id", _padded_ids)
_DISTANCES = Array(
    "neighbor_distances", "number", lambda a: _padded(a, a.neighbours.distances, np.nan)
)
_WEIGHTS = Array("neighbor_weights", "number", _weights)
