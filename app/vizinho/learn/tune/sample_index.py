"""Rows under a distance that is not stored, searched as a dataset would search them."""

from collections.abc import Iterator

import numpy as np

from vizinho.arrays import Floats, Ints
from vizinho.learn.splits import PIECE_CELLS
from vizinho.learn.tune.training_set import TargetValues, TrainingSet
from vizinho.learn.tuning import Tuning
from vizinho.predict import Voters
from vizinho.search import Conditions, Index, Metric, RowKeys, split_keys


class SampleIndex:
    def __init__(self, rows: TrainingSet, vectors: Floats, metric: Metric) -> None:
        self.rows, self._vectors = rows, vectors
        self._entries = len(rows.encoder.sparse_columns)
        self.width = vectors.shape[1]
        self._index = Index(vectors, metric, self._entries)
        # Each row's range of times to lie in, and of groups to lie outside.
        keys, ranges = [rows.groups], [[rows.groups, rows.groups + 1]]
        if rows.times is not None:
            keys, ranges = [*keys, rows.times], [*ranges, [np.zeros_like(rows.times), rows.times]]
        row_keys = RowKeys(keys, [True, False][: len(keys)])
        self._conditions = Conditions(row_keys, np.array(ranges).transpose(2, 0, 1))

    @classmethod
    def under(cls, rows: TrainingSet, tuning: Tuning | None) -> "SampleIndex":
        if tuning is None:
            return cls(rows, rows.encoded, rows.metric)
        return cls(rows, tuning.bind(rows.encoder)(rows.encoded), Metric())

    def search(self, places: Ints, k: int, offsets: int = 0) -> Iterator[tuple[Ints, Voters]]:
        """Yield rows piece by piece, each with its k nearest judges and the first ones' offsets.

        A voter's position is its place among the rows. `for_target` gives it its target.
        """
        k, weights = max(1, min(k, self.rows.size - 1)), self.rows.weights
        step = max(1, PIECE_CELLS // (4 * k + 2 * min(offsets, k) * self.width))
        for start in range(0, len(places), step):
            piece = places[start : start + step]
            queries = self._vectors[piece]
            distances, found = self._index.search(queries, k, self._conditions.take(piece))
            voters = Voters(distances, found, found, None if weights is None else weights[found])
            if offsets:
                gaps = self._index.offsets(queries, found[:, :offsets])
                values, keys = split_keys(gaps, self._entries)
                voters = voters._replace(offsets=values, keys=keys if self._entries else None)
            yield piece, voters


def for_target(voters: Voters, target: TargetValues) -> Voters:
    balance = None if target.class_weights is None else target.class_weights[voters.positions]
    return voters._replace(targets=target.values[voters.positions], class_weights=balance)
