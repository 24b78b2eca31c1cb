"""The output that lists who voted. What it shows of them depends on the request."""

from functools import lru_cache, partial
from typing import Any

import orjson

from vizinho.catalog.chunk_reader import ID
from vizinho.query.outputs import Answer, Array, Output


@lru_cache(maxsize=256)
def neighbours_output(shows_ids: bool, columns: tuple[str, ...] | None) -> Output:
    """With `columns`, each neighbour also has a `row` of those stored cells."""
    arrays = [_IDS, _DISTANCES, _WEIGHTS] if shows_ids else [_DISTANCES, _WEIGHTS]
    if columns is not None:
        arrays.append(Array("neighbor_rows", "rows", partial(_rows, columns)))
    looked_up = (ID,) * shows_ids + (columns or ())
    as_json = partial(_as_json, shows_ids, columns)
    return Output("neighbors", "neighbors", None, arrays, as_json, looked_up, fits_a_table=False)


def _column(key: str, answer: Answer) -> Any:
    return answer.neighbours.columns[key][:, : answer.voting.k]


_IDS = Array("neighbor_ids", "id", partial(_column, ID))
_DISTANCES = Array("neighbor_distances", "number", lambda a: a.voters.distances[:, : a.voting.k])
_WEIGHTS = Array("neighbor_weights", "number", lambda a: a.outcome.weights)


def _rows(columns: tuple[str, ...], answer: Answer) -> list[list[dict[str, Any]]]:
    return [_rows_of(at, columns, answer) for at in range(len(answer.outcome.weights))]


def _rows_of(instance: int, columns: tuple[str, ...], answer: Answer) -> list[dict[str, Any]]:
    cells = {name: _column(name, answer)[instance] for name in columns}
    return [{name: cells[name][j] for name in columns} for j in range(answer.voting.k)]


def _as_json(
    shows_ids: bool, columns: tuple[str, ...] | None, answer: Answer
) -> list[orjson.Fragment]:
    distances, weights = _DISTANCES.values(answer).tolist(), _WEIGHTS.values(answer).tolist()
    targets: Any = answer.snapshot.labels(answer.voters.targets[:, : answer.voting.k])
    ids = _IDS.values(answer).tolist() if shows_ids else [[None] * answer.voting.k] * len(weights)
    lists = []
    for instance, fields in enumerate(zip(ids, distances, weights, targets, strict=True)):
        voters = [
            {"id": row_id, "distance": distance, "weight": weight, "target": target}
            for row_id, distance, weight, target in zip(*fields, strict=True)
        ]
        if columns is not None:
            for voter, row in zip(voters, _rows_of(instance, columns, answer), strict=True):
                voter["row"] = row
        # Each list is written at once: millions of dicts would take gigabytes, and hold the GIL.
        lists.append(orjson.Fragment(orjson.dumps(voters)))
    return lists
