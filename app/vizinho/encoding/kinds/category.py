"""A category is one-hot encoded, with one dimension shared by all the rare values."""

from collections.abc import Iterable

import numpy as np
import polars as pl
from pydantic import BaseModel

from vizinho.arrays import Floats
from vizinho.encoding.kinds.base import ColumnEncoder, Dimension
from vizinho.formats.names import listed, quoted
from vizinho.tables.column import Column
from vizinho.vocabulary import Scaling

# A judgement: each further dimension tells one more value apart, and widens every row.
MOST_CATEGORIES = 128
# Categories are trimmed, so none can be spelled like these.
_MISSING_PART, _RARE_PART = "", " other"
# The dimension of a value that no stored row has, and of any value in a constant column.
_NO_DIMENSION = -1


class CategoryFit(BaseModel):
    """The values of a category column. None stands for the missing one."""

    common: list[str | None]
    rare: list[str | None]


class CategoryEncoder(ColumnEncoder):
    stored_in = "category_fits"

    def __init__(self, column: Column, fit: CategoryFit, start: int) -> None:
        super().__init__(column, fit, start)
        self._common = fit.common
        self.width = len(fit.common) + bool(fit.rare) if len(fit.common) > 1 else 0
        self.known = dict.fromkeys(fit.rare, start + len(fit.common))
        """The dimension that each stored value sets to one."""
        for dimension, value in enumerate(fit.common, start):
            self.known[value] = dimension if self.width else _NO_DIMENSION
        self._by_loose_form: dict[str | float, str | None] = {}
        for value in filter(None, self.known):
            form = _loose_form(value)
            self._by_loose_form[form] = None if form in self._by_loose_form else value

    @classmethod
    def fit(cls, cells: pl.Series, scaling: Scaling | None) -> CategoryFit:
        """Keep the most frequent values apart; among equals, the first by spelling."""
        counts = cells.alias("value").value_counts()
        ranked = counts.sort("count", "value", descending=[True, False], nulls_last=True)["value"]
        common = ranked[:MOST_CATEGORIES].sort(nulls_last=True)
        return CategoryFit(common=common.to_list(), rare=ranked[MOST_CATEGORIES:].to_list())

    def dimensions(self) -> list[Dimension]:
        parts = [*(value or _MISSING_PART for value in self._common), _RARE_PART]
        return [Dimension(self.name, part, "category") for part in parts[: self.width]]

    def encode_values(self, values: list[str | None], vectors: Floats) -> None:
        set_ones([list(map(self._dimension, values))], vectors)

    def notes(self, values: Iterable[str | None]) -> list[str]:
        new = [value for value in dict.fromkeys(values) if value and value not in self.known]
        notes = []
        if unseen := [value for value in new if not self._alike(value)]:
            what = f"{quoted(self.name)} {listed(unseen)}"
            notes.append(f"No stored row has {what}: equally far from all values")
        if alike := [value for value in new if self._alike(value)]:
            known = [self._alike(value) for value in alike]
            notes.append(f"In {quoted(self.name)}, {listed(alike)} counted as {listed(known)}")
        return notes

    def needs_refit(self, rows: pl.DataFrame) -> bool:
        return not self.known.keys() >= set(rows[self.name].to_list())

    def _dimension(self, value: str | None) -> int:
        if value in self.known:
            return self.known[value]
        return self.known[alike] if (alike := self._alike(value)) else _NO_DIMENSION

    def _alike(self, value: str | None) -> str | None:
        """Return the one known value that differs only in letter case, or as 01 does from 1."""
        return None if value is None else self._by_loose_form.get(_loose_form(value))


def set_ones(columns: list[list[int]], vectors: Floats) -> None:
    """Set one dimension of each vector, for each of several columns."""
    for dimensions in columns:
        if len(dimensions) != 1:
            ones = np.array(dimensions, np.int64)
            rows = np.flatnonzero(ones != _NO_DIMENSION)
            vectors[rows, ones[rows]] = 1
        elif dimensions[0] != _NO_DIMENSION:  # For one instance, arrays cost more than they save.
            vectors[0, dimensions[0]] = 1


def _loose_form(value: str) -> str | float:
    try:
        return float(value.replace(",", "."))
    except ValueError:
        return value.casefold()
