"""The inputs that a network gets, chosen from the rows that it will learn from."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from vizinho.arrays import Floats, Singles
from vizinho.encoding import Dimension, Encoder
from vizinho.learn.network import Input

# More ramps follow finer curves. The total bounds what is stored, and a step's time.
MAX_RAMPS_EACH, MIN_RAMPS_EACH, MAX_RAMPS = 32, 3, 600
RAMPS_PER_ROOT = 0.25
# Numbers are clipped softly at this many spans, as in RealMLP (Holzmüller et al., 2024).
CLIP = 3.0
# A rare category needs this many rows to get a vector, and only so many do.
MIN_RARE_ROWS, MAX_RARE = 3, 1000
# A category that has this many rows is blanked half of the time while learning.
BLANKED_ROWS = 5.0


class LearnedInput(NamedTuple):
    """An input, and how its vectors are learned."""

    input: Input
    basis: Singles | None = None
    """For a curve, [knots, features]: what is learned is a vector for each feature."""
    blanking: float = 0.0
    """How often it is hidden while learning."""


def choose_inputs(
    rows: Floats, encoder: Encoder, dimensions: list[Dimension], missing: Mapping[str, float]
) -> list[LearnedInput]:
    """`missing` is each column's share of missing cells. Curves come first."""
    entries = len(encoder.sparse_columns)
    dense = dimensions[: len(dimensions) - entries]
    numbers = sum(d.kind in ("number", "date", "vector") for d in dense)
    ramps = int(
        min(MAX_RAMPS_EACH, RAMPS_PER_ROOT * len(rows) ** 0.5 + 1, MAX_RAMPS / (numbers or 1))
    )
    found = []
    for place, (column, part, kind, center, scale) in enumerate(dense):
        values = rows[:, place]
        if not np.ptp(values):
            continue
        if kind == "category":
            blanking = _blanking(int(np.count_nonzero(values)))
            found.append(LearnedInput(Input(column=column, part=part, span=scale), None, blanking))
        elif kind not in ("number", "date", "vector"):
            # Parts of a unit vector keep their scale, or the rarest words would count the most.
            found.append(LearnedInput(Input(column=column, part=part, span=scale / CLIP)))
        else:
            low, span, knots, basis = _curve(values, ramps)
            shape = {"low": low * scale + center, "span": span * scale}
            found.append(LearnedInput(Input(column=column, part=part, knots=knots, **shape), basis))
            # The encoder fills gaps, so they can be told only where few cells have that value.
            if missing.get(column, 0) > np.mean(values == encoder.gaps[place]) / 2 > 0:
                found.append(LearnedInput(Input(column=column, part=part, gap=True, **shape)))
    found += _rare_categories(rows[:, rows.shape[1] - entries :], encoder)
    return sorted(found, key=lambda one: one.basis is None)


def _blanking(rows: int) -> float:
    return BLANKED_ROWS / (BLANKED_ROWS + rows)


def _rare_categories(keys: Floats, encoder: Encoder) -> Iterator[LearnedInput]:
    counts = dict(zip(*np.unique(keys, return_counts=True), strict=True))
    known = [
        (count, column, value or "")
        for column in encoder.sparse_columns
        for value in encoder.category_fits[column].rare
        if (count := counts.get(encoder.rare_key(column, value or "")[0], 0)) >= MIN_RARE_ROWS
    ]
    for count, column, value in sorted(known, reverse=True)[:MAX_RARE]:
        yield LearnedInput(Input(column=column, part=value), None, _blanking(count))


def _curve(values: Floats, ramps: int) -> tuple[float, float, list[float], Singles | None]:
    """Return a number's low, span, knots, and the features at each knot."""
    low, extent = float(np.quantile(values, 0.5, method="nearest")), float(np.ptp(values))
    span = extent * float(((values - low) / extent).std())
    distinct = np.unique(values)
    if ramps < MIN_RAMPS_EACH or len(distinct) == 2:
        # With no knots there is no clipping, so the span keeps every value within bounds.
        return low, max(span, extent / (2 * CLIP)), [], None
    if len(distinct) > ramps + 1:
        # Half by rows and half by distinct values, so that a column of mostly zeros gets some too.
        shares = np.linspace(0, 1, ramps + 1)
        by_rows = np.quantile(values, [*shares[::2], 1], method="nearest")
        distinct = np.union1d(by_rows, np.quantile(distinct, shares[1::2], method="nearest"))
    inner = np.unique(((distinct - low) / span).round(6))
    knots = np.concatenate([[inner[0] - 1], inner, [inner[-1] + 1]])
    steps = ((knots[:, None] - inner[:-1]) / np.diff(inner)).clip(0, 1)
    basis = np.column_stack([knots / np.hypot(1, knots / CLIP), steps])
    scaled = (values[:: 1 + len(values) // 2000] - low) / span
    basis -= [np.interp(scaled, knots, feature).mean() for feature in basis.T]
    return low, span, knots.round(6).tolist(), basis.astype(np.float32)
