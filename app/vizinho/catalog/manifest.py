"""What one version of a dataset is, apart from its rows."""

import math
from functools import cached_property
from typing import Self, TypeVar

import numpy as np
import polars as pl
from pydantic import BaseModel, ValidationError

from vizinho.arrays import Floats, Targets
from vizinho.encoding import Encoder
from vizinho.errors import DamagedError, NotFoundError, StaleError
from vizinho.learn import Tuning
from vizinho.models.datasets import DatasetSettings
from vizinho.predict import Voting
from vizinho.search import Metric
from vizinho.storage import Reader
from vizinho.tables import Schema
from vizinho.vocabulary import Label

DEFAULT_K = 5

Document = TypeVar("Document", bound=BaseModel)


class Manifest(BaseModel):
    """The small part of a version, stored anew by every write."""

    name: str
    version: int
    uploaded_at: int
    """The version that the upload made."""
    fitted_at: int = 0
    """The version since which rows have become the same vectors."""
    model_at: int = 0
    """The version that last stored the model."""
    rows: int = 0
    next_position: int = 0
    next_id: int = 0
    removed: int = 0
    """How many rows have been deleted or replaced since the upload."""
    fitted_rows: int = 0
    changed_rows: int = 0
    """How many rows have changed since the encoder was fitted."""
    footprint: int = 0
    """Roughly how many bytes of memory a row takes when indexed."""
    missing: dict[str, int] = {}
    settings: DatasetSettings
    notes: list[str] = []

    @property
    def metric(self) -> Metric:
        return Metric(self.settings.metric or "euclidean", self.settings.p or 2.0)

    @property
    def shards(self) -> int:
        return self.settings.shards or 1


class Model(BaseModel):
    """The large part of a version: how its rows become vectors and targets."""

    table: Schema
    encoder: Encoder
    labels: list[Label]
    """A text or true/false target is held as its place in this list."""
    tuning: Tuning | None = None
    untuned: DatasetSettings | None = None
    """The settings to go back to when the tuning is undone."""


class Space:
    """A model made ready for use, and shared by the versions that have it in common."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.target_dtype = model.table.dtypes()[model.table.target]
        self.has_numeric_target = self.target_dtype.is_numeric()
        self._learned = model.tuning.bind(model.encoder) if model.tuning else None

    def place(self, encoded: Floats) -> Floats:
        """Return encoded rows as the vectors that are searched."""
        return self._learned(encoded) if self._learned else encoded

    def targets(self, rows: pl.DataFrame) -> Targets:
        # Polars would read a name such as ^a$ as a pattern.
        column = rows[self.model.table.target].alias("")
        if not self.has_numeric_target:
            column = column.cast(pl.String).cast(self._codes).to_physical().cast(pl.Int64)
        return column.to_numpy()

    def labels(self, targets: Targets) -> list[Label]:
        """Return targets as they were uploaded, in lists nested as the array is."""
        found = targets if self.has_numeric_target else self._labels[np.asarray(targets, int)]
        labels: list[Label] = found.tolist()
        return labels

    @cached_property
    def _labels(self) -> np.ndarray:
        return np.array(self.model.labels, dtype=object)

    @cached_property
    def _codes(self) -> pl.Enum:
        return pl.Enum(pl.Series(self.model.labels, dtype=self.target_dtype).cast(pl.String))


class Version:
    """A manifest with its model."""

    def __init__(self, manifest: Manifest, space: Space) -> None:
        self.manifest = manifest
        self.space = space
        self.model = space.model
        self.table = space.model.table
        settings = manifest.settings
        k = settings.k or min(DEFAULT_K, math.ceil(math.sqrt(manifest.rows)))
        self.voting = Voting(
            self.table.task,
            max(1, min(k, manifest.rows)),
            settings.weights or "uniform",
            settings.aggregator or "mean",
        )

    @classmethod
    def read(cls, reader: Reader, earlier: "Version | None" = None) -> Self:
        """Read the stored version, taking the model from `earlier` if it has not changed."""
        manifest = read_manifest(reader)
        if earlier and earlier.manifest.model_at == manifest.model_at:
            return cls(manifest, earlier.space)
        return cls(manifest, Space(_parse(Model, reader.model())))


def read_manifest(reader: Reader) -> Manifest:
    if not reader.exists:
        raise no_dataset(reader.name)
    return _parse(Manifest, reader.manifest())


def no_dataset(name: str) -> NotFoundError:
    return NotFoundError(f"There is no dataset named '{name}'. GET /datasets lists them.")


def overtaken(name: str) -> StaleError:
    return StaleError(f"Dataset '{name}' kept changing meanwhile. Try again.")


def _parse(document: type[Document], data: bytes) -> Document:
    try:
        return document.model_validate_json(data)
    except ValidationError as error:
        raise DamagedError("its description cannot be read") from error
