"""What the encoder learns from each column of the stored rows."""

import math
import re
from collections.abc import Iterator

import numpy as np
import polars as pl
from pydantic import BaseModel

from vizinho.arrays import Floats
from vizinho.encoding.text import fit_rarity
from vizinho.errors import InvalidInputError
from vizinho.formats.names import listed
from vizinho.tables.column import Column
from vizinho.vocabulary import Scaling

MOST_CATEGORIES = 128
MICROSECONDS_A_DAY = 86_400e6
_TEXT_SAMPLE = 50_000
_POSITIONS_AT_ONCE = 16
_LATITUDE = re.compile(r"^(?i:lat)|[\W_](?i:lat)|[a-z]Lat")
_LONGITUDE = re.compile(r"^(?i:lon|lng)|[\W_](?i:lon|lng)|[a-z](Lon|Lng)")


class NumberFit(BaseModel):
    """For each position of a number, date or vector column: encoded = (raw - center) / scale."""

    medians: list[float]
    centers: list[float]
    scales: list[float]
    """Zero for a constant, which is left out."""


class CategoryFit(BaseModel):
    """The values of a category column. None stands for the missing one."""

    common: list[str | None]
    """Each has a dimension."""
    rare: list[str | None]
    """These share one."""

    @property
    def width(self) -> int:
        """The number of dimensions; a constant column has none."""
        return len(self.common) + bool(self.rare) if len(self.common) > 1 else 0


def as_numbers(cells: pl.Series) -> Floats:
    """Return a stored number, date or vector column as [rows, positions], NaN where missing."""
    if cells.dtype == pl.Datetime:
        days: Floats = cells.cast(pl.Int64).cast(pl.Float64).to_numpy() / MICROSECONDS_A_DAY
        return days[:, None]
    values = cells.to_numpy()
    return values if values.ndim == 2 else values[:, None]


def fit_numbers(cells: pl.Series, scaling: Scaling) -> NumberFit:
    """Fit median imputation and then the scaler, as scikit-learn does."""
    fits = [_fit_position(values, scaling) for values in _positions(as_numbers(cells))]
    medians, centers, scales = zip(*fits, strict=True)
    return NumberFit(medians=list(medians), centers=list(centers), scales=list(scales))


def _positions(values: Floats) -> Iterator[Floats]:
    for start in range(0, values.shape[1], _POSITIONS_AT_ONCE):
        # Gathering first keeps the transposition within the cache.
        yield from np.ascontiguousarray(values[:, start : start + _POSITIONS_AT_ONCE]).T.copy()


def _fit_position(values: Floats, scaling: Scaling) -> tuple[float, float, float]:
    """Return the median, center and scale. `values` is overwritten."""
    filled = len(values) - int(np.count_nonzero(np.isnan(values)))
    if not filled:
        return 0.0, 0.0, float(scaling == "none")
    middle = filled // 2
    values.partition(middle)  # NaN counts as the largest
    median = float(values[middle] + values[: middle + filled % 2].max()) / 2
    if scaling == "none":
        return median, 0.0, 1.0
    if filled < len(values):
        values[np.isnan(values)] = median
    low, high = float(values.min()), float(values.max())
    if low == high:
        return median, low, 0.0
    if scaling == "minmax":
        return median, low, high - low
    if scaling == "robust":
        first, third = np.percentile(values, [25, 75])
        return median, median, float(third - first) or 1.0
    # Squares of extreme values vanish or overflow; a power of two scales them and changes no digit.
    unit = math.ldexp(0.5, math.frexp(max(-low, high))[1])
    values /= unit
    mean = values.mean()
    values -= mean
    return median, float(mean * unit), math.sqrt(np.square(values, out=values).mean()) * unit


def fit_categories(cells: pl.Series) -> CategoryFit:
    """Keep the most frequent values apart; among equally frequent ones, the first by spelling."""
    counts = cells.alias("value").value_counts()
    ranked = counts.sort("count", "value", descending=[True, False], nulls_last=True)["value"]
    common = ranked[:MOST_CATEGORIES].sort(nulls_last=True)
    return CategoryFit(common=common.to_list(), rare=ranked[MOST_CATEGORIES:].to_list())


def fit_text(cells: pl.Series) -> list[float]:
    """Return the weight of each hash bucket, from evenly spaced rows."""
    sample = cells.gather_every(len(cells) // _TEXT_SAMPLE + 1)
    return [float(weight) for weight in fit_rarity(sample.to_list())]


def longitude_comes_first(features: list[Column]) -> bool:
    """Tell the order of haversine's two features by their names, and refuse any other features."""
    names = [column.name for column in features]
    numeric = all(column.kind in ("number", "vector") for column in features)
    if not numeric or sum(column.size for column in features) != 2:
        raise InvalidInputError(
            "The haversine metric takes exactly two number features, latitude and longitude in "
            f"degrees, but the features are {listed(names)}. Choose two with features."
        )
    leans = [bool(_LONGITUDE.search(name)) - bool(_LATITUDE.search(name)) for name in names]
    return leans[0] > leans[-1]
