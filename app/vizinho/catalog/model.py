"""The large part of a version: how its rows become vectors and targets."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from pydantic import BaseModel, model_validator

from vizinho.arrays import Floats, Targets
from vizinho.encoding import Encoder, Spellings
from vizinho.errors import InvalidInputError
from vizinho.learn import Tuning
from vizinho.models.datasets import DatasetSettings
from vizinho.tables import Schema
from vizinho.vocabulary import Label, Task

# The key of a row's weight among what it brings to a vote. No header can spell it, or a target's.
ROW_WEIGHT = "\0weight"
# A few bytes of text can encode to a thousand numbers, so rows are encoded 4 MiB at a time.
ENCODED_AT_ONCE = 2**19


class Target:
    """A column to predict. Numbers vote as they are, and other labels as their codes."""

    def __init__(
        self, table: Schema, name: str, labels: list[Label], variants: dict[str, str]
    ) -> None:
        self.name, self.dtype, self._table = name, table.by_name[name].dtype, table
        self.task: Task = table.targets[name]
        self.key = f"\0target {name}"
        """Its key in `vote_columns`."""
        self.labels = labels
        """A text or true/false class's code is its place in this list. Numbers have none."""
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

    def code_of(self, label: Label) -> Any:
        """Return what a label votes as, however JSON or a query spells it; None if it cannot."""
        try:
            value = self._table.cell(self.name, label)
        except InvalidInputError:
            return None
        if self.is_numeric:
            return value
        return self.spellings.places.get(self.spellings.nearest(value))


class FittedModel(BaseModel):
    """Stored only when it changes, and shared by the versions that have it in common."""

    table: Schema
    encoder: Encoder
    labels: dict[str, list[Label]]
    """The classes of each target that is not numeric."""
    label_variants: dict[str, dict[str, str]] = {}
    """For each such target, the other spellings that stored rows have, each with its label."""
    tuning: Tuning | None = None
    untuned: DatasetSettings | None = None
    """The settings to go back to when the tuning is undone."""

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, fields: Any) -> Any:
        """Format 1 had one target, and so one list of labels."""
        match fields:
            case {"labels": list(labels), "table": {"target": str(name)}}:
                variants = fields.get("label_variants", {})
                return fields | {"labels": {name: labels}, "label_variants": {name: variants}}
        return fields

    @cached_property
    def targets(self) -> dict[str, Target]:
        labels, variants = self.labels, self.label_variants
        return {
            name: Target(self.table, name, labels.get(name, []), variants.get(name, {}))
            for name in self.table.targets
        }

    @cached_property
    def spellings(self) -> dict[str, Spellings]:
        """The values of each category feature, and of each target that is not numeric."""
        found = {name: fit.spellings for name, fit in self.encoder.category_fits.items()}
        return found | {
            one.name: one.spellings for one in self.targets.values() if not one.is_numeric
        }

    def extended(self, values: Mapping[str, Iterable[Any]]) -> "FittedModel":
        """Return a model that knows these categories and labels too; itself if it does."""
        encoder = self.encoder.extended(values)
        known = {name: target.spellings for name, target in self.targets.items()}
        labels = {name: known[name].extended(values.get(name, ())) for name in known}
        if encoder is self.encoder and labels == known:
            return self
        return FittedModel(
            table=self.table,
            encoder=encoder,
            labels={name: spellings.values for name, spellings in labels.items()},
            label_variants={name: spellings.variants for name, spellings in labels.items()},
            tuning=self.tuning,
            untuned=self.untuned,
        )

    def with_table(self, table: Schema) -> "FittedModel":
        """Take a schema that gives the rows the same vectors and labels; itself if it has it."""
        if table is self.table:
            return self
        fields = {name: getattr(self, name) for name in FittedModel.model_fields}
        return FittedModel(
            **fields | {"table": table, "encoder": self.encoder.changed(table=table)}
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
        names = {target.key: name for name, target in self.targets.items()}
        return names | {ROW_WEIGHT: self.table.row_weight} if self.table.row_weight else names

    def vote_arrays(self, rows: pl.DataFrame) -> dict[str, np.ndarray]:
        """Return what each row brings to a vote: its targets and any weight."""
        arrays: dict[str, np.ndarray] = {one.key: one.encode(rows) for one in self.targets.values()}
        if name := self.table.row_weight:
            arrays[ROW_WEIGHT] = rows[name].to_numpy(writable=True)
        return arrays
