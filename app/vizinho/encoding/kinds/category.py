"""A category is one-hot encoded: a common value in a dimension, a rare one in a sparse entry."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
from pydantic import BaseModel

from vizinho.arrays import Floats, Ints
from vizinho.encoding.kinds.base import ColumnEncoder, Dimension, FitOptions
from vizinho.encoding.spellings import Spellings, count_values, find_variants
from vizinho.formats.names import listed, quoted
from vizinho.tables.column import Column
from vizinho.vocabulary import Scaling

# Judgements that change no untuned distance. A dimension widens every row, but lets finders prune
# by its value. Under this share, measuring all the rows that have the value is about as quick.
MOST_COMMON, LEAST_COMMON_SHARE = 128, 0.01
# Categories are trimmed, so none can be spelled like these.
MISSING_PART, RARE_PART = "", " other"
# The place of a value that no stored row has.
_UNSEEN = -1


class CategoryFit(BaseModel):
    """The values of a category column. None stands for the missing one."""

    common: list[str | None]
    rare: list[str | None]
    """The most frequent first, and then those that arrived after the fit."""
    variants: dict[str, str] = {}
    """Other spellings that stored rows have, each with its value."""

    @cached_property
    def spellings(self) -> Spellings:
        return Spellings([*self.common, *self.rare], self.variants)

    def extended(self, values: Iterable[str | None]) -> "CategoryFit":
        """Learn the new values as rare ones, which changes no other row's vector."""
        if (spellings := self.spellings.extended(values)) is self.spellings:
            return self
        rare = spellings.values[len(self.common) :]
        fit = CategoryFit(common=self.common, rare=rare, variants=spellings.variants)
        fit.spellings = spellings
        return fit


class SparseEntry(NamedTuple):
    """The columns of a rare value's 1 and of its key, which is `first_key + place * key_step`."""

    value_at: int
    key_at: int
    first_key: int
    key_step: int


class CategoryEncoder(ColumnEncoder):
    stored_in = "category_fits"
    entry: SparseEntry
    """Given to a column with rare values, once every column's width is known."""

    def __init__(self, column: Column, fit: CategoryFit, start: int) -> None:
        super().__init__(column, fit, start)
        self._spellings, self._common = fit.spellings, len(fit.common)
        self.places = fit.spellings.places
        self._varies = len(fit.spellings.values) > 1
        self.width = self._common if self._varies else 0

    @classmethod
    def fit(cls, cells: pl.Series, options: FitOptions) -> CategoryFit:
        """Rank the values by frequency; among equals, by spelling."""
        cells = cells.alias("value")
        variants = find_variants(count_values(cells), options.earlier)
        counts = (cells.replace(variants) if variants else cells).value_counts()
        counts = counts.sort("count", "value", descending=[True, False], nulls_last=True)
        ranked, cut = counts["value"], len(counts)
        if cut > MOST_COMMON:
            least = 0 if options.most_dimensions else LEAST_COMMON_SHARE * len(cells)
            cut = int((counts["count"][:MOST_COMMON] >= least).sum())
        common = ranked[:cut].sort(nulls_last=True)
        return CategoryFit(common=common.to_list(), rare=ranked[cut:].to_list(), variants=variants)

    def dimensions(self) -> list[Dimension]:
        common = self._spellings.values[: self.width]
        return [Dimension(self.name, value or MISSING_PART, "category") for value in common]

    def encode_values(self, values: list[str | None], vectors: Floats) -> None:
        places, nearest = self.places, self._spellings.nearest
        found = [places[v] if v in places else places.get(nearest(v), _UNSEEN) for v in values]
        self.encode_places(found, vectors)

    def encode_places(self, places: list[int], vectors: Floats) -> None:
        """Encode one value for each vector, given by its place among the column's values."""
        if len(places) != 1:
            array = np.array(places, np.int64)
            rows = np.flatnonzero((array != _UNSEEN) & (array < self.width))
            vectors[rows, self.start + array[rows]] = 1
            if len(rows := np.flatnonzero(array >= self._common)):
                self._encode_rare(rows, array[rows], vectors)
        # For one instance, arrays cost more than they save.
        elif _UNSEEN < (place := places[0]) < self.width:
            vectors[0, self.start + place] = 1
        elif place >= self._common:
            self._encode_rare(0, place, vectors)

    def notes(self, values: Iterable[str | None]) -> list[str]:
        new = [value for value in dict.fromkeys(values) if value and value not in self.places]
        nearest = {value: self._spellings.nearest(value) for value in new}
        notes = []
        if unseen := [value for value in new if nearest[value] == value]:
            what = f"{quoted(self.name)} {listed(unseen)}"
            notes.append(f"No stored row has {what}: equally far from all values")
        if alike := [value for value in new if nearest[value] != value]:
            known = [nearest[value] for value in alike]
            notes.append(f"In {quoted(self.name)}, {listed(alike)} counted as {listed(known)}")
        return notes

    def misfits(self, cells: pl.Series, scaling: Scaling | None) -> list[int]:
        """A constant has no dimension, and so needs a refit to meet a second value."""
        if self._varies:
            return []
        firsts = cells.alias("").arg_unique().to_list()
        return [row for row in firsts if self._spellings.main(cells[row]) not in self.places][:1]

    def _encode_rare(self, rows: Ints | int, places: Ints | int, vectors: Floats) -> None:
        value_at, key_at, first_key, key_step = self.entry
        vectors[rows, value_at], vectors[rows, key_at] = 1, first_key + places * key_step
