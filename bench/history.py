"""What a dataset must hold at each version, and so what it must answer."""

import threading
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from tests import oracle

VERSIONS_KEPT = 200


class Rows(NamedTuple):
    """Raw vectors in write order."""

    ids: np.ndarray
    features: np.ndarray
    targets: np.ndarray

    @classmethod
    def from_parquet(cls, export: bytes) -> Self:
        frame = pl.read_parquet(export)
        return cls._make(frame[name].to_numpy() for name in ("id", "features", "target"))

    def without(self, ids: np.ndarray) -> Self:
        kept = ~np.isin(self.ids, ids)
        return self._make(column[kept] for column in self)

    def then(self, later: Self) -> Self:
        return self._make(np.concatenate(pair) for pair in zip(self, later, strict=True))

    def equals(self, other: Self) -> bool:
        return all(np.array_equal(*pair) for pair in zip(self, other, strict=True))

    def as_json(self) -> dict[str, list]:
        return {name: column.tolist() for name, column in self._asdict().items()}


class History:
    """Told of each write by its one writer, and asked by any number of readers."""

    def __init__(self) -> None:
        self.version = 0
        self.latest = Rows(*[np.empty(0)] * 3)
        self._rows: dict[int, Rows] = {}
        self._recorded = threading.Condition()

    def record(self, version: int, rows: Rows) -> None:
        """Note that every version after the last known one, up to this one, holds `rows`."""
        with self._recorded:
            assert version > self.version, f"version {version} was used twice"
            for number in range(self.version + 1, version + 1):
                self._rows[number] = rows
                self._rows.pop(number - VERSIONS_KEPT, None)
            self.version, self.latest = version, rows
            self._recorded.notify_all()

    def settle(self, version: int, intended: Rows, stored: Rows) -> bool:
        """Record a write whose answer was lost, and return whether it happened."""
        happened = stored.equals(intended)
        assert happened or stored.equals(self.latest), "a write is neither whole nor absent"
        self.record(version, stored)
        return happened

    def check(self, queries: np.ndarray, answer: dict) -> None:
        """Compare a regression with the oracle's, on the rows of the version that it names."""
        with self._recorded:
            self._recorded.wait_for(lambda: self.version >= answer["version"], timeout=120)
            rows = self._rows[answer["version"]]
        distances, nearest = oracle.neighbours(rows.features, queries, answer["k"])
        for key, expected in (("id", rows.ids[nearest]), ("distance", distances)):
            found = [[row[key] for row in neighbours] for neighbours in answer["neighbors"]]
            np.testing.assert_array_equal(found, expected)
        np.testing.assert_allclose(answer["predictions"], rows.targets[nearest].mean(axis=1), 1e-12)
