"""A dataset's vectors: the encoders of its feature columns, side by side."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import chain, islice
from typing import Any, Self, cast

import numpy as np
import polars as pl
from pydantic import BaseModel

from vizinho.arrays import Floats, Singles
from vizinho.encoding.gaps import gap_notes, has_gap
from vizinho.encoding.haversine import longitude_comes_first
from vizinho.encoding.instances import InstanceReader
from vizinho.encoding.kinds.base import ColumnEncoder, Dimension, FitOptions
from vizinho.encoding.kinds.category import (
    MOST_COMMON,
    RARE_PART,
    CategoryEncoder,
    CategoryFit,
    SparseEntry,
)
from vizinho.encoding.kinds.embedded_text import EmbeddedTextEncoder
from vizinho.encoding.kinds.number import DateEncoder, NumberEncoder, VectorEncoder
from vizinho.encoding.kinds.text import TextEncoder, TextFit
from vizinho.encoding.plain_instances import PlainInstances
from vizinho.encoding.scaler import LARGEST_SCALED, NumberFit, Scaler
from vizinho.encoding.spellings import Spellings
from vizinho.tables.column import STAND_IN, Column
from vizinho.tables.schema import Schema
from vizinho.vocabulary import MAX_NUMBER, Kind, MetricName, Scaling

ENCODERS: dict[Kind, type[ColumnEncoder]] = {
    "number": NumberEncoder,
    "date": DateEncoder,
    "vector": VectorEncoder,
    "category": CategoryEncoder,
    "text": TextEncoder,
}

Embed = Callable[[Schema, list[str | None]], Singles]

# Rows are encoded about 1 MB at a time, for the cache, but enough of them to repay slicing.
_PIECE_VALUES, _PIECE_ROWS = 120_000, 2_000
# Judgements: each fit holds a copy of its column, and a short one mostly holds the GIL.
_FITTED_AT_ONCE, _ROWS_FOR_THREADS = 2, 50_000


class Encoder(BaseModel):
    """The stored fits. Dimensions follow the order of these fields, and then of the features.

    After them comes a sparse entry, as `search` takes it, for each category with rare values.
    """

    table: Schema
    number_fits: dict[str, NumberFit] = {}
    category_fits: dict[str, CategoryFit] = {}
    text_fits: dict[str, TextFit] = {}
    longitude_first: bool = False
    column_weights: dict[str, float] = {}

    @classmethod
    def fit(
        cls, schema: Schema, rows: pl.DataFrame, scaling: Scaling | None, metric: MetricName,
        fill: float | None = None, earlier: Mapping[str, Spellings] = {},
        most_dimensions: bool = False,
    ) -> Self:  # fmt: skip
        """Fit to stored rows. With no `scaling`, each kind has its default."""
        encoder = cls(table=schema)
        if metric == "haversine":
            encoder.longitude_first, scaling = longitude_comes_first(schema.features), "none"

        def fitted(columns: list[Column], cells: pl.DataFrame) -> Sequence[object]:
            spellings = earlier.get(columns[0].name, Spellings())
            options = FitOptions(scaling, fill, spellings, most_dimensions)
            if columns[0].kind == "number":
                return NumberEncoder.fit_each(cells, options)
            return [ENCODERS[columns[0].kind].fit(cells.to_series(), options)]

        numbers = [column for column in schema.features if column.kind == "number"]
        step = 1 + _PIECE_VALUES // max(1, rows.height)
        groups = [numbers[at : at + step] for at in range(0, len(numbers), step)]
        groups += ([column] for column in schema.features if column.kind != "number")
        with ThreadPoolExecutor(_FITTED_AT_ONCE) as pool:
            each = pool.map if rows.height > _ROWS_FOR_THREADS else map
            fits = each(fitted, groups, [rows[[one.name for one in group]] for group in groups])
            for column, fit in zip(chain(*groups), chain(*fits), strict=True):
                getattr(encoder, ENCODERS[column.kind].stored_in)[column.name] = fit
        return encoder

    def extended(self, values: Mapping[str, Iterable[Any]]) -> Self:
        """Return an encoder that knows these values of each category too; itself if it does."""
        fits = {
            name: fit.extended(values.get(name, ())) for name, fit in self.category_fits.items()
        }
        if all(fit is self.category_fits[name] for name, fit in fits.items()):
            return self
        return self.changed(category_fits=fits)

    def changed(self, **fields: object) -> Self:
        """Unlike `model_copy`, this leaves the cached properties behind."""
        return type(self)(**{name: getattr(self, name) for name in Encoder.model_fields} | fields)

    @cached_property
    def sparse_columns(self) -> list[str]:
        """The category columns that have a sparse entry, in the entries' order."""
        fits = self.category_fits
        return [c.name for c in self.table.features if c.name in fits and fits[c.name].rare]

    @cached_property
    def _columns(self) -> dict[str, ColumnEncoder]:
        # By the schema, since a database may give a JSON object's keys back in another order.
        features = self.table.features[:: -1 if self.longitude_first else 1]
        fields, encoders, start = list(Encoder.model_fields), {}, 0
        for column in sorted(features, key=lambda c: fields.index(ENCODERS[c.kind].stored_in)):
            kind = EmbeddedTextEncoder if column.embedded_by else ENCODERS[column.kind]
            encoders[column.name] = kind(column, getattr(self, kind.stored_in)[column.name], start)
            start += encoders[column.name].width
        count, names = len(self.sparse_columns), [column.name for column in features]
        for at, name in enumerate(self.sparse_columns):
            # Keys follow the feature, not the entry, which moves when another column gains one.
            entry = SparseEntry(at - 2 * count, at - count, 1 + names.index(name), len(names))
            cast("CategoryEncoder", encoders[name]).entry = entry
        return encoders

    @cached_property
    def _embedded(self) -> list[EmbeddedTextEncoder]:
        return [one for one in self._columns.values() if isinstance(one, EmbeddedTextEncoder)]

    @cached_property
    def _numbers(self) -> Scaler:
        """All the numeric columns at once, for input that comes as one matrix."""
        fits = [self.number_fits[c.name] for c in self.table.features if c.name in self.number_fits]
        return Scaler(fits, reverse=self.longitude_first)

    @cached_property
    def _plain_numbers(self) -> list[str]:
        """The numeric columns if none is a date or a vector, which lets them be one matrix."""
        columns = [column for column in self.table.features if column.name in self.number_fits]
        are_plain = all(column.dtype == pl.Float64 for column in columns)
        return [column.name for column in columns] if are_plain else []

    @cached_property
    def _plain(self) -> PlainInstances:
        return PlainInstances(self.table, self._columns, self._numbers, self.width)

    @cached_property
    def _reader(self) -> InstanceReader:
        return InstanceReader(self.table, self._columns)

    @cached_property
    def width(self) -> int:
        """The length of a vector, with its sparse entries' keys."""
        return self._dense_width + 2 * len(self.sparse_columns)

    @cached_property
    def _dense_width(self) -> int:
        """With only constant features, all rows lie at a line's origin."""
        return max(1, sum(column.width for column in self._columns.values()))

    @cached_property
    def dimensions(self) -> list[Dimension]:
        """What each coordinate before the keys stands for. A constant that is scaled has none."""
        first = self.table.features[0]
        dense = [one for column in self._columns.values() for one in column.dimensions()]
        rare = [Dimension(name, RARE_PART, "category") for name in self.sparse_columns]
        return [
            one._replace(scale=one.scale / (self.column_weights.get(one.column) or 1))
            for one in (dense or [Dimension(first.name, "", first.kind)]) + rare
        ]

    @cached_property
    def _factors(self) -> Floats:
        """The weight of each coordinate's column, and 1 for each key."""
        weights = [self.column_weights.get(one.column, 1.0) for one in self.dimensions]
        return np.array(weights + [1.0] * len(self.sparse_columns))

    def _weighted(self, vectors: Floats) -> Floats:
        if not self.column_weights:
            return vectors
        weighted = vectors * self._factors
        return weighted.clip(-LARGEST_SCALED, LARGEST_SCALED, out=weighted)

    @cached_property
    def gaps(self) -> Floats:
        """The vector of a row whose numbers are all missing; zero in other kinds' dimensions."""
        vectors = np.zeros((1, self.width))
        for name in self.number_fits:
            self._columns[name].encode_values([None], vectors)
        return np.asarray(self._weighted(vectors)[0])

    def rare_key(self, name: str, value: str) -> list[int]:
        """Return the key of a category's sparse entry, in a list that is empty if it has none."""
        column = self._columns.get(name)
        if not isinstance(column, CategoryEncoder) or name not in self.sparse_columns:
            return []
        place = column.places.get(value or None, -1)
        return [column.entry.first_key + place * column.entry.key_step] * (place >= column.width)

    @cached_property
    def categories(self) -> dict[str, list[str]]:
        """The most frequent values of each category column, sorted."""
        fits = self.category_fits.items()
        return {name: sorted(filter(None, f.spellings.values[:MOST_COMMON])) for name, f in fits}

    def encode(self, rows: pl.DataFrame) -> Floats:
        """Return the vectors of typed rows, as a new C-contiguous array."""
        vectors = np.zeros((rows.height, self.width))
        if rows.columns[0].endswith(STAND_IN):
            self._numbers.write(NumberEncoder.matrix(rows.to_series()), vectors)
            return self._weighted(vectors)
        if together := self._plain_numbers:
            self._numbers.write(rows[together].to_numpy(order="c"), vectors)
        others = islice(self._columns.items(), len(together), None)
        columns = [(column, rows[name]) for name, column in others]
        step = max(_PIECE_VALUES // max(self.width, self._numbers.size), _PIECE_ROWS)
        for start in range(0, rows.height, step):
            for column, cells in columns:
                column.encode_cells(cells.slice(start, step), vectors[start : start + step])
        for text in self._embedded:
            text.add_meaning(rows[text.column.vectors_key].to_numpy(), vectors)
        return self._weighted(vectors)

    def encode_instances(
        self,
        instances: Any,
        max_number: float = MAX_NUMBER,
        embed: Embed | None = None,
        stored_gaps: Container[str] = (),
    ) -> tuple[Floats, list[str]]:
        """Check parsed JSON instances, or a matrix of them; return their vectors and any notes.

        `stored_gaps` are the columns that some stored row lacks.
        """
        is_matrix = type(instances) is np.ndarray
        encode_plain = self._plain.encode_matrix if is_matrix else self._plain.encode
        if plain := encode_plain(instances, max_number):
            vectors, lacking = plain
            return self._weighted(vectors), gap_notes(lacking, stored_gaps) if lacking else []
        values = self._reader.read(instances, max_number)
        vectors, notes = np.zeros((len(instances), self.width)), []
        for name, column in self._columns.items():
            column.encode_values(values[name], vectors)
            notes += column.notes(values[name])
        for text in self._embedded:
            assert embed
            text.add_meaning(embed(self.table, values[text.name]), vectors)
        lacking = [one for one in self.table.features if has_gap(one, values[one.name])]
        return self._weighted(vectors), notes + gap_notes(lacking, stored_gaps)

    def misfits(self, rows: pl.DataFrame, scaling: Scaling | None) -> list[int]:
        """Return a few of the typed rows, which together show all that calls for a new fit."""
        columns = self._columns.items()
        return sorted({row for name, one in columns for row in one.misfits(rows[name], scaling)})

    def category_notes(self, batches: list[dict[str, pl.Series]]) -> list[str]:
        """Return the notes that `encode_instances` would give on these typed category columns."""
        notes = []
        for name, column in self._columns.items():
            notes += column.notes(value for rows in batches for value in rows[name].to_list())
        return notes
