"""The large part of a version: how its rows become vectors and targets."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from pydantic import BaseModel

from vizinho.arrays import Floats, Targets
from vizinho.encoding import Encoder, Spellings
from vizinho.learn import Tuning
from vizinho.models.datasets import DatasetSettings
from vizinho.tables import Column, Schema
from vizinho.vocabulary import Label

# The keys of what a row brings to a vote. No header can spell them.
TARGET, ROW_WEIGHT = "\0target", "\0weight"
# A few bytes of text can encode to a thousand numbers, so rows are encoded 4 MiB at a time.
ENCODED_AT_ONCE = 2**19


class Target:
    """The column to predict. Numbers vote as they are, and other labels as their codes."""

    def __init__(self, column: Column, labels: list[Label], variants: dict[str, str]) -> None:
        self.name, self.dtype = column.name, column.dtype
        self.is_numeric = self.dtype.is_numeric()
        self.spellings = Spellings(labels, variants)
        self._labels = np.array(labels, dtype=object)
        self._codes = pl.Enum(pl.Series(labels, dtype=self.dtype).cast(pl.String))

    def encode(self, rows: pl.DataFrame) -> Targets:
        # Polars would read a name such as ^a$ as a pattern.
        column = rows[self.name].alias("")
        if self.spellings.variants:
            column = column.replace(self.spellings.variants)
        if not self.is_numeric:
            column = column.cast(pl.String).cast(self._codes).to_physical().cast(pl.Int64)
        return column.to_numpy(writable=True)

    def decode(self, targets: Targets) -> list[Label]:
        """Return targets as they were uploaded, in lists nested as the array is."""
        found = targets if self.is_numeric else self._labels[np.asarray(targets, int)]
        labels: list[Label] = found.tolist()
        return labels


class FittedModel(BaseModel):
    """Stored only when it changes, and shared by the versions that have it in common."""

    table: Schema
    encoder: Encoder
    labels: list[Label]
    """A text or true/false target's code is its place in this list."""
    label_variants: dict[str, str] = {}
    """Other spellings that stored rows have, each with its label."""
    tuning: Tuning | None = None
    untuned: DatasetSettings | None = None
    """The settings to go back to when the tuning is undone."""

    @cached_property
    def target(self) -> Target:
        return Target(self.table.by_name[self.table.target], self.labels, self.label_variants)

    @cached_property
    def spellings(self) -> dict[str, Spellings]:
        """The values of each category feature, and of the target unless it is numeric."""
        found = {name: fit.spellings for name, fit in self.encoder.category_fits.items()}
        return (
            found if self.target.is_numeric else found | {self.target.name: self.target.spellings}
        )

    def extended(self, values: Mapping[str, Iterable[Any]]) -> "FittedModel":
        """Return a model that knows these categories and labels too; itself if it does."""
        encoder = self.encoder.extended(values)
        labels = self.target.spellings.extended(values.get(self.target.name, ()))
        if encoder is self.encoder and labels is self.target.spellings:
            return self
        return FittedModel(
            table=self.table,
            encoder=encoder,
            labels=labels.values,
            label_variants=labels.variants,
            tuning=self.tuning,
            untuned=self.untuned,
        )

    @cached_property
    def project(self) -> Callable[[Floats], Floats]:
        """The map from encoded rows to the vectors that are searched."""
        return self.tuning.bind(self.encoder) if self.tuning else np.asarray

    def vectors(self, rows: pl.DataFrame) -> Iterator[tuple[pl.DataFrame, Floats]]:
        """Yield typed rows a slice at a time, each with the vectors that are searched."""
        for piece in rows.iter_slices(max(1, ENCODED_AT_ONCE // self.encoder.width)):
            yield piece, self.project(self.encoder.encode(piece))

    @cached_property
    def vote_columns(self) -> dict[str, str]:
        """The stored column behind each key of `vote_arrays`."""
        names = {TARGET: self.table.target, ROW_WEIGHT: self.table.row_weight}
        return {key: name for key, name in names.items() if name}

    def vote_arrays(self, rows: pl.DataFrame) -> dict[str, np.ndarray]:
        """Return what each row brings to a vote: its target and any weight."""
        arrays: dict[str, np.ndarray] = {TARGET: self.target.encode(rows)}
        if name := self.table.row_weight:
            arrays[ROW_WEIGHT] = rows[name].to_numpy(writable=True)
        return arrays
