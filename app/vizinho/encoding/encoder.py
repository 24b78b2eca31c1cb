"""Typed rows and JSON instances to vectors."""

from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
from pydantic import BaseModel

from vizinho.arrays import Floats
from vizinho.encoding.fitting import (
    CategoryFit,
    NumberFit,
    as_numbers,
    fit_categories,
    fit_numbers,
    fit_text,
    longitude_comes_first,
)
from vizinho.encoding.instances import InstanceEncoder
from vizinho.encoding.layout import Layout
from vizinho.encoding.text import BUCKETS
from vizinho.tables.column import STAND_IN
from vizinho.tables.schema import Schema
from vizinho.vocabulary import MAX_NUMBER, Kind, MetricName, Scaling

# Rows are encoded in pieces that fit the cache, but in runs long enough to be worth a slice.
_PIECE, _RUN = 120_000, 2_000
# Categories are trimmed, so none can be spelled like these.
_MISSING_PART, _RARE_PART = "", " other"


class Dimension(NamedTuple):
    """One coordinate of the vectors: encoded = (raw - center) / scale. A raw date is in days."""

    column: str
    part: str
    """A category, a position in a vector, a hash bucket, or empty."""
    kind: Kind
    center: float = 0.0
    scale: float = 1.0


def _side_by_side(blocks: list[Floats]) -> Floats:
    if len(blocks) == 1:
        return blocks[0].copy()
    # Column by column in memory, as the blocks are: only the finished piece is transposed.
    return np.concatenate([block.T for block in blocks]).T


class Encoder(BaseModel):
    """Medians, scales, categories and text weights, fitted to a dataset's rows."""

    table: Schema
    number_fits: dict[str, NumberFit] = {}
    category_fits: dict[str, CategoryFit] = {}
    text_fits: dict[str, list[float]] = {}
    longitude_first: bool = False

    @classmethod
    def fit(
        cls, schema: Schema, rows: pl.DataFrame, scaling: Scaling | None, metric: MetricName
    ) -> Self:
        """Fit to stored rows. With no `scaling`, vectors stay as they are and numbers do not."""
        encoder = cls(table=schema)
        if metric == "haversine":
            encoder.longitude_first, scaling = longitude_comes_first(schema.features), "none"
        for column in schema.features:
            name = column.name
            if column.kind == "category":
                encoder.category_fits[name] = fit_categories(rows[name])
            elif column.kind == "text":
                encoder.text_fits[name] = fit_text(rows[name].alias(""))
            else:
                default: Scaling = "none" if column.kind == "vector" else "standard"
                encoder.number_fits[name] = fit_numbers(rows[name], scaling or default)
        return encoder

    def _names(self, *kinds: Kind) -> list[str]:
        # From the schema, since a database may give a JSON object's keys back in another order.
        return [column.name for column in self.table.features if column.kind in kinds]

    @cached_property
    def _layout(self) -> Layout:
        return Layout(
            [self.number_fits[name] for name in self._names("number", "date", "vector")],
            [self.category_fits[name] for name in self._names("category")],
            [self.text_fits[name] for name in self._names("text")],
            reverse=self.longitude_first,
        )

    @cached_property
    def _instances(self) -> InstanceEncoder:
        return InstanceEncoder(self.table, self._layout)

    @cached_property
    def width(self) -> int:
        """The length of a vector, known before any row is encoded."""
        return self._layout.width

    @cached_property
    def dimensions(self) -> list[Dimension]:
        """What each coordinate stands for. A constant that is scaled has none."""
        positions = [
            Dimension(name, str(at) if kind == "vector" else "", kind, center, scale)
            for name in self._names("number", "date", "vector")
            for kind, fit in [(self.table.by_name[name].kind, self.number_fits[name])]
            for at, (center, scale) in enumerate(zip(fit.centers, fit.scales, strict=True))
        ]
        dimensions = [positions[at] for at in self._layout.kept]
        for name in self._names("category"):
            fit = self.category_fits[name]
            parts = [*(value or _MISSING_PART for value in fit.common), _RARE_PART][: fit.width]
            dimensions += [Dimension(name, part, "category") for part in parts]
        for name in self._names("text"):
            dimensions += [Dimension(name, str(bucket), "text") for bucket in range(BUCKETS)]
        first = self.table.features[0]
        return dimensions or [Dimension(first.name, "", first.kind)]

    @cached_property
    def categories(self) -> dict[str, list[str]]:
        """The most frequent values of each category column, sorted."""
        return {name: [*filter(None, fit.common)] for name, fit in self.category_fits.items()}

    def encode(self, rows: pl.DataFrame) -> Floats:
        """Return the vectors of typed rows, as a new C-contiguous array."""
        layout = self._layout
        packed = [name for name in rows.columns[:1] if name.endswith(STAND_IN)]
        numbers = [rows[name] for name in packed or self._names("number", "date", "vector")]
        categories = [rows[name] for name in self._names("category")]
        texts = [rows[name] for name in self._names("text")]
        vectors = np.empty((rows.height, layout.width))
        step = max(1, max(_PIECE, len(numbers) * _RUN) // max(layout.width, len(layout.medians)))
        for start in range(0, rows.height, step):
            piece = vectors[start : start + step]
            blocks = [as_numbers(cells.slice(start, step)) for cells in numbers]
            raw = _side_by_side(blocks) if blocks else np.empty((len(piece), 0))
            layout.impute(raw)
            places = [
                list(map(column.place, cells.slice(start, step).to_list()))
                for column, cells in zip(layout.categories, categories, strict=True)
            ]
            prose = [cells.slice(start, step).to_list() for cells in texts]
            piece[:] = layout.assemble(raw, places, prose)
        return vectors

    def meets_new_category(self, rows: pl.DataFrame) -> bool:
        """Tell whether typed rows hold a category, or a missing one, that the fit did not see."""
        return any(
            not places.known.keys() >= set(rows[name].to_list())
            for name, places in zip(self._names("category"), self._layout.categories, strict=True)
        )

    def category_notes(self, batches: list[pl.DataFrame]) -> list[str]:
        """Return the notes that `encode_instances` would give on these typed rows."""
        return [
            note
            for name, places in zip(self._names("category"), self._layout.categories, strict=True)
            for note in places.notes(name, (v for rows in batches for v in rows[name].to_list()))
        ]

    def encode_instances(
        self, instances: list[Any], max_number: float = MAX_NUMBER
    ) -> tuple[Floats, list[str]]:
        """Check parsed JSON instances, and return their vectors and any notes."""
        return self._instances.encode(instances, max_number)
