"""The output that lists who voted. What it shows of them depends on the request."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache, partial
from itertools import pairwise
from typing import Any

import numpy as np
import orjson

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
) -> list[orjson.Fragment]:  # fmt: skip
    """Write an object for each of the places that are listed, which come first in each query."""
    listed = partial(_listed, is_listed)
    distances = listed(found.distances).tolist()
    ids = listed(found.columns[ID]).tolist() if shows_ids else [None] * len(distances)
    fields: dict[str, Any] = {"id": ids, "distance": distances}
    if weights is not None:
        fields["weight"] = listed(weights).tolist()
    if target:
        fields["target"] = target.labels(listed(found.columns[target.column.key]))
    texts = {name: map(orjson.dumps, values) for name, values in fields.items()}
    more = {} if columns is None else {"row": _rows(found, is_listed, columns)}
    objects = _objects(texts | more, len(distances))
    ends = [len(objects)] if len(is_listed) == 1 else is_listed.sum(axis=1).cumsum().tolist()
    return [orjson.Fragment(b"[%b]" % b",".join(objects[a:b])) for a, b in pairwise([0, *ends])]


def _listed(is_listed: Mask, values: np.ndarray) -> Any:
    return values[:, : is_listed.shape[1]][is_listed]


def _rows(found: Neighbours, is_listed: Mask, columns: Sequence[str]) -> list[bytes]:
    cells = {name: _listed(is_listed, found.columns[name]).tolist() for name in columns}
    texts = {name: map(orjson.dumps, values) for name, values in cells.items()}
    return _objects(texts, int(np.count_nonzero(is_listed)))


def _objects(texts: Mapping[str, Iterable[bytes]], count: int) -> list[bytes]:
    """Write objects whose values are JSON already: dicts would keep the garbage collector busy."""
    template = _template(*texts)
    if not texts:
        return [template] * count
    return [template % values for values in zip(*texts.values(), strict=True)]


@lru_cache(maxsize=256)
def _template(*keys: str) -> bytes:
    return b"{%b}" % b",".join(orjson.dumps(key).replace(b"%", b"%%") + b":%b" for key in keys)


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


def _padded_rows(columns: tuple[str, ...], answer: Answer) -> np.ndarray:
    is_voter = _is_voter(answer)
    texts = np.full(is_voter.shape, "null", object)
    texts[is_voter] = [row.decode() for row in _rows(answer.neighbours, is_voter, columns)]
    return texts


_IDS = Array("neighbor_ids", "id", _padded_ids)
_DISTANCES = Array(
    "neighbor_distances", "number", lambda a: _padded(a, a.neighbours.distances, np.nan)
)
_WEIGHTS = Array("neighbor_weights", "number", _weights)
