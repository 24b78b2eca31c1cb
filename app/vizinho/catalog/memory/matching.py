"""`match` on one shard: from its columns and the queries' own values to integer conditions."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl

from vizinho.arrays import Ints
from vizinho.catalog.memory.cache_budget import series_bytes
from vizinho.catalog.model import FittedModel
from vizinho.catalog.neighbours import Equality, Match, OwnValues
from vizinho.encoding import Spellings
from vizinho.encoding.spellings import has_word, ranks_of
from vizinho.search import Conditions, RowKeys

# Rows are sorted by the columns of the earlier operators, which usually leave fewer of them.
NARROWEST_FIRST = ("eq", "within", "lt", "lte", "gt", "gte", "ne")
INT64_MIN, INT64_MAX = -(2**63), 2**63 - 1
# What Python adds to the bytes of a text, with its place in an array.
TEXT_OBJECT_BYTES = 64

Layout = tuple[tuple[str, Equality, bool], ...]
"""For each condition, its column, which texts are equal, and whether rows must differ."""


@lru_cache(maxsize=256)
def layout_of(matches: tuple[Match, ...]) -> Layout:
    """Many matches share a layout. They must be narrowest first."""
    return tuple((one.column, one.equality, one.operator == "ne") for one in matches)


def narrowest_first(matches: Iterable[Match]) -> tuple[Match, ...]:
    return tuple(sorted(matches, key=lambda match: NARROWEST_FIRST.index(match.operator)))


class Matcher:
    """A row's key is its value's rank in its column. A missing value's is in no range."""

    def __init__(self, layout: Layout, columns: dict[str, pl.Series], model: FittedModel) -> None:
        ranked: dict[tuple[str, Equality], tuple[_Values, Ints]] = {}
        for name, equality in dict.fromkeys(one[:2] for one in layout):
            spellings, cells = model.spellings.get(name), columns[name].alias("")
            if spellings and spellings.variants:
                cells = cells.replace(spellings.variants)
            if equality != "exact" and cells.dtype == pl.String:
                texts = cells.drop_nulls().unique()
                cells = cells.replace(texts, [_sort_key(text, equality) for text in texts])
            ranked[name, equality] = _Values(cells, spellings), ranks_of(cells)
        self._values, ranks = zip(*(ranked[one[:2]] for one in layout), strict=True)
        self._row_keys = RowKeys(ranks, [outside for _, _, outside in layout])
        self.nbytes = self._row_keys.nbytes + sum(values.nbytes for values, _ in ranked.values())

    def conditions(self, matches: Sequence[Match], own: OwnValues) -> Conditions:
        ranges = np.empty((len(own[matches[0].column]), len(matches), 2), np.int64)
        for at, (column, operator, within, equality) in enumerate(matches):
            cells, rows = own[column], ranges[:, at]
            present: Any = slice(None)
            if None in cells:
                present, rows[:] = np.array([cell is not None for cell in cells]), 0
                cells = [cell for cell in cells if cell is not None]
            if equality in ("numerals", "words"):
                start, stop = self._values[at].ranks_of_spellings(cells, equality)
            else:
                if equality == "caseless":
                    cells = [_sort_key(cell, equality) for cell in cells]
                start, stop = self._values[at].ranks_within(cells, within)
            firsts = {"lt": 0, "lte": 0, "gt": stop}
            pasts = {"lt": start, "gt": INT64_MAX, "gte": INT64_MAX}
            rows[present, 0], rows[present, 1] = (
                firsts.get(operator, start),
                pasts.get(operator, stop),
            )
        return Conditions(self._row_keys, ranges)


def _sort_key(cell: Any, equality: Equality) -> Any:
    """Lay a text's spellings side by side. Unless `caseless`, each keeps a rank of its own."""
    if not isinstance(cell, str):
        return cell
    return cell.upper() if equality == "caseless" else f"{_shared_spelling(cell)}\0{cell}"


def _shared_spelling(text: str) -> str:
    return (text.lstrip("0") or "0") if text.isdigit() else text.upper()


class _Values:
    """A column's distinct values, in order."""

    def __init__(self, cells: pl.Series, spellings: Spellings | None) -> None:
        distinct = cells.drop_nulls().unique().sort()
        self._sorted, self._spellings = distinct.to_numpy(), spellings
        objects = TEXT_OBJECT_BYTES * len(distinct) if distinct.dtype == pl.String else 0
        self.nbytes = series_bytes(distinct) + objects

    def ranks_of_spellings(self, texts: list[str], equality: Equality) -> tuple[Any, Any]:
        """Return each text's range of ranks: all its spellings' if they equal it, else its own."""
        ranges = {}
        for text in set(texts):
            shared = _shared_spelling(text)
            low = high = _sort_key(text, equality)
            if (text.isdigit() and text == shared) or (equality == "words" and has_word(text)):
                low, high = shared + "\0", shared + "\1"
            ranges[text] = bisect_left(self._sorted, low), bisect_right(self._sorted, high)
        return [ranges[text][0] for text in texts], [ranges[text][1] for text in texts]

    def ranks_within(self, cells: list[Any], within: float) -> tuple[Any, Any]:
        """Return, for each cell, the first rank that is this near to it, and the first one past."""
        values = self._sorted
        if self._spellings:
            cells = list(map(self._spellings.nearest, cells))
        low = high = own = np.array(cells, values.dtype)
        if within and own.dtype.kind == "f":
            # In floating point 1.1 - 0.2 is just above 0.9, which is surely meant to be in reach.
            reach = within + np.minimum(2 * np.spacing(np.abs(own) + within), within)
            low, high = own - reach, own + reach
        elif within:
            whole, values = min(math.floor(within), INT64_MAX), values.view(np.int64)
            low = np.maximum(own.view(np.int64), INT64_MIN + whole) - whole
            high = np.minimum(own.view(np.int64), INT64_MAX - whole) + whole
        return values.searchsorted(low, "left"), values.searchsorted(high, "right")
