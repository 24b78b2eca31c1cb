"""`match` on one shard: from its columns and the queries' own values to integer conditions."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from vizinho.arrays import Ints
from vizinho.catalog.memory.cache_budget import series_bytes
from vizinho.catalog.model import FittedModel
from vizinho.catalog.neighbours import Match
from vizinho.encoding.spellings import count_values
from vizinho.search import Conditions, RowKeys

# Rows are sorted by the columns of the earlier operators, which usually leave fewer of them.
NARROWEST_FIRST = ("eq", "within", "lt", "lte", "gt", "gte", "ne")
INT64 = np.iinfo(np.int64)

Layout = tuple[tuple[str, bool], ...]
"""For each condition, its column and whether rows must differ. Many matches share one."""


def narrowest_first(matches: Iterable[Match]) -> list[Match]:
    return sorted(matches, key=lambda match: NARROWEST_FIRST.index(match.operator))


def layout_of(matches: Iterable[Match]) -> Layout:
    return tuple((match.column, match.operator == "ne") for match in narrowest_first(matches))


class Matcher:
    """A row's key is its value's rank in its column, or -1 if it has none: that is in no range."""

    def __init__(self, layout: Layout, columns: dict[str, pl.Series], model: FittedModel) -> None:
        self._model, self.nbytes, ranks = model, 0, {}
        self._values: dict[str, pl.Series | np.ndarray] = {}
        for name, cells in columns.items():
            spelled = _comparable(model, name, cells)
            values = spelled.drop_nulls().unique().sort()
            # NumPy searches a few numbers far sooner, but would make an object of each text.
            self._values[name] = values if values.dtype == pl.String else values.to_numpy()
            ranks[name] = spelled.rank("dense").fill_null(0).to_numpy().astype(np.int64) - 1
            self.nbytes += series_bytes(values)
        names, outside = zip(*layout, strict=True)
        self._row_keys = RowKeys([ranks[name] for name in names], outside)
        self.nbytes += self._row_keys.nbytes

    def conditions(self, matches: Sequence[Match], own: pl.DataFrame) -> Conditions:
        """Return the conditions for queries that have these values."""
        ranges = np.empty((len(own), len(matches), 2), np.int64)
        for at, (name, operator, within) in enumerate(narrowest_first(matches)):
            cells = _comparable(self._model, name, own[name])
            start, stop = _ranks_within(self._values[name], cells, within)
            firsts = {"lt": 0, "lte": 0, "gt": stop}
            pasts = {"lt": start, "gt": INT64.max, "gte": INT64.max}
            ranges[:, at, 0] = np.asarray(firsts.get(operator, start))
            ranges[:, at, 1] = np.asarray(pasts.get(operator, stop))
            if cells.has_nulls():
                ranges[cells.is_null().to_numpy(), at] = 0
        return Conditions(self._row_keys, ranges)


def _comparable(model: FittedModel, name: str, cells: pl.Series) -> pl.Series:
    """Return numbers for dates and true or false, and each category in its main spelling."""
    cells = cells.alias("")
    if cells.dtype != pl.String:
        return cells.cast(pl.Int64) if cells.dtype == pl.Boolean else cells.to_physical()
    if spellings := model.spellings.get(name):
        mains = {text: spellings.main(text) for text in count_values(cells.drop_nulls())}
        if others := {text: main for text, main in mains.items() if text != main}:
            return cells.replace(others)
    return cells


def _ranks_within(
    values: pl.Series | np.ndarray, cells: pl.Series, within: float
) -> tuple[Ints, Ints]:
    """Return, for each cell, the first rank that is this near to it, and the first one past."""
    if isinstance(values, pl.Series):
        cells = cells.fill_null("")
        start, stop = (values.search_sorted(cells, side) for side in ("left", "right"))
        return start.to_numpy(), stop.to_numpy()
    low = high = own = (cells.fill_null(0) if cells.has_nulls() else cells).to_numpy()
    if within and own.dtype.kind == "f":
        # In floating point 1.1 - 0.2 is just above 0.9, which is surely meant to be within reach.
        reach = within + np.minimum(2 * np.spacing(np.abs(own) + within), within)
        low, high = own - reach, own + reach
    elif within:
        whole = min(math.floor(within), INT64.max)
        low = np.maximum(own, INT64.min + whole) - whole
        high = np.minimum(own, INT64.max - whole) + whole
    return np.searchsorted(values, low, "left"), np.searchsorted(values, high, "right")
