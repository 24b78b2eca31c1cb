"""How much each text column counts beside the other columns, chosen whenever an encoder is fitted.

No fixed weight will do. Texts on one subject are hardly nearer than any two, so one scaled number
drowns them; and a text that says nothing drowns the small distances of a good table. So a few
weights are tried on a sample, each row predicted from its nearest others.
"""

from collections.abc import Mapping

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from vizinho.arrays import Floats, Mask
from vizinho.encoding import Encoder
from vizinho.encoding.kinds.text import TextFit
from vizinho.encoding.spellings import caseless, ranks_of
from vizinho.formats.names import quoted
from vizinho.vocabulary import MetricName

# Each step multiplies the text's squared distances by 16. At either end one side only breaks ties.
WEIGHTS = (1.0, 1 / 4, 4.0, 1 / 16, 16.0)
# Judgements that hold the cost to about a fifth of a second: a small dataset refits at each write.
MAX_ROWS, MAX_PREDICTED, MAX_CELLS = 2000, 500, 6_000_000
# With fewer rows, a standard error says little.
MIN_ROWS = 50
NEIGHBOURS = 5
METRICS = ("euclidean", "cosine")
# A text that nobody asked for must take this share off the error, to be worth its width.
LEAST_USEFUL_GAIN = 0.1


def with_text_weights(encoder: Encoder, rows: pl.DataFrame, metric: MetricName) -> Encoder:
    """Return the encoder with each text column's weight at 1, unless another is clearly better."""
    if not (comparison := _comparison(encoder, rows, metric)):
        return encoder
    weights = dict.fromkeys(encoder.text_fits, 1.0)
    for name in weights:
        weight, losses = comparison.best_weight(name, weights)
        if _is_clear(comparison.losses(weights) - losses, standard_errors=1):
            weights[name] = weight
    fits = {
        name: fit.model_copy(update={"weight": weights[name]})
        for name, fit in encoder.text_fits.items()
    }
    return encoder.changed(text_fits=fits)


def useful_texts(
    encoder: Encoder, rows: pl.DataFrame, metric: MetricName, names: list[str]
) -> list[str]:
    """Return those of these text columns that each make the predictions much better."""
    if not (comparison := _comparison(encoder, rows, metric)):
        return []
    weights = {name: float(name not in names) for name in encoder.text_fits}
    without, useful = comparison.losses(weights), []
    for name in names:
        gains = without - comparison.best_weight(name, weights)[1]
        if _is_clear(gains, standard_errors=3) and gains.sum() > LEAST_USEFUL_GAIN * without.sum():
            useful.append(name)
    return useful


def text_weight_notes(fits: Mapping[str, TextFit], earlier: Mapping[str, TextFit]) -> list[str]:
    """Return a note on each text column whose weight is new."""
    return [
        f"The text in {quoted(name)} was given a weight of {fit.weight:g} beside the other "
        "columns, which predicted the stored rows best; column_weights multiplies it"
        for name, fit in fits.items()
        if fit.weight != (earlier[name].weight if name in earlier else 1)
    ]


def _is_clear(gains: Floats, standard_errors: float) -> bool:
    return bool(gains.mean() > standard_errors * gains.std() / np.sqrt(len(gains)))


def _comparison(encoder: Encoder, rows: pl.DataFrame, metric: MetricName) -> "_Comparison | None":
    has_choice = encoder.text_fits and len(encoder.table.features) > 1 and encoder.table.targets
    if not has_choice or metric not in METRICS:
        return None
    if (count := min(rows.height, MAX_ROWS, MAX_CELLS // encoder.width)) < MIN_ROWS:
        return None
    sample = rows[np.random.default_rng(0).permutation(rows.height)[:count]]
    return _Comparison(encoder, sample, metric == "cosine")


class _Comparison:
    """Holds each text column's inner products, and the other columns', for any weights to mix."""

    def __init__(self, encoder: Encoder, rows: pl.DataFrame, is_cosine: bool) -> None:
        table, vectors, self._is_cosine = encoder.table, encoder.encode(rows), is_cosine
        self._count = count = min(len(rows), MAX_PREDICTED)
        entries = len(encoder.sparse_columns)
        dense = vectors.shape[1] - 2 * entries
        owners = np.array([d.column if d.kind == "text" else "" for d in encoder.dimensions])
        self._products: dict[str, Floats] = {}
        self._squares: dict[str, Floats] = {}
        with threadpool_limits(1, "blas"):
            for name in ("", *encoder.text_fits):
                part = vectors[:, np.flatnonzero(owners[:dense] == name)]
                self._products[name] = part[:count] @ part.T
                self._squares[name] = np.square(part).sum(axis=1)
        for at in range(dense, dense + entries):
            values, keys = vectors[:, at], vectors[:, at + entries]
            self._products[""] += np.outer(values[:count], values) * (keys[:count, None] == keys)
            self._squares[""] += np.square(values)

        self._is_barred: Mask = np.eye(count, len(rows), dtype=np.bool_)
        if table.group:
            groups = ranks_of(caseless(rows[table.group]))
            self._is_barred |= (groups[:count, None] == groups) & (groups >= 0)
        self._targets = [
            (task, ranks_of(rows[name]) if task == "classification" else _standard(rows[name]))
            for name, task in table.targets.items()
        ]

    def best_weight(self, name: str, weights: dict[str, float]) -> tuple[float, Floats]:
        """Return one column's best weight, with the others as given, and the losses under it."""
        tried = [(weight, self.losses(weights | {name: weight})) for weight in WEIGHTS]
        return min(tried, key=lambda pair: pair[1].sum())

    def losses(self, weights: Mapping[str, float]) -> Floats:
        """Return each predicted row's squared error: of its class's share, or of its number."""
        products, squares = self._products[""].copy(), self._squares[""].copy()
        for name, weight in weights.items():
            products += weight**2 * self._products[name]
            squares += weight**2 * self._squares[name]
        # What is the same along a row does not change its order.
        if self._is_cosine:
            apart = -products / np.sqrt(squares.clip(1e-300))
        else:
            apart = squares - 2 * products
        apart[self._is_barred] = np.inf
        nearest = np.argpartition(apart, NEIGHBOURS, axis=1)[:, :NEIGHBOURS]
        losses = np.zeros(self._count)
        for task, targets in self._targets:
            gaps = targets[nearest] - targets[: self._count, None]
            losses += np.square((gaps != 0 if task == "classification" else gaps).mean(axis=1))
        return losses


def _standard(cells: pl.Series) -> Floats:
    values = cells.to_numpy().astype(np.float64)
    return np.asarray(values / (values.std() or 1))
