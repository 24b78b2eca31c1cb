"""What one version of a dataset is, apart from its rows."""

from typing import NamedTuple, Self, TypeVar

from pydantic import BaseModel, Field, ValidationError

from vizinho.catalog.migration import upgraded, vector_gaps
from vizinho.catalog.model import FittedModel
from vizinho.catalog.settings import Configuration, metric_of
from vizinho.errors import DamagedError, NotFoundError, StaleError
from vizinho.models.datasets import ColumnOptions, DatasetSettings
from vizinho.models.options import FileOptions
from vizinho.search import Metric
from vizinho.storage import Reader

Document = TypeVar("Document", bound=BaseModel)


class Manifest(BaseModel):
    """The small part of a version, stored anew by every write."""

    name: str
    version: int
    uploaded_at: int
    """The version that last wrote every row: an upload, a copy or a correction."""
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
    """How many rows lack each column's value, or any number of its vector."""
    settings: DatasetSettings
    options: ColumnOptions | None = None
    """None where they were not recorded, and the columns have to tell."""
    reading: FileOptions = FileOptions()
    """How the upload's cells were written, for a correction to read them the same way."""
    notes: list[str] = []
    format: int = 1
    """The stored format of this dataset. Its next write stores it in the current one."""
    generation: int = Field(0, exclude=True)
    """The store's, as this was read. After a restore the same version may have other rows."""

    @property
    def metric(self) -> Metric:
        return metric_of(self.settings)

    @property
    def shards(self) -> int:
        return self.settings.shards or 1

    @property
    def upload(self) -> tuple[int, int]:
        """Versions with the same upload come from one file, and then differ by their edits."""
        return self.generation, self.uploaded_at

    @property
    def sharding(self) -> tuple[int, int, int]:
        """Versions with the same sharding give each chunk to the same shard."""
        return *self.upload, self.shards

    @property
    def bytes_per_shard(self) -> int:
        return self.rows * self.footprint // self.shards


class Version(NamedTuple):
    manifest: Manifest
    model: FittedModel

    @property
    def configuration(self) -> Configuration:
        return Configuration(self.manifest.settings, self.model.tuning, self.model.untuned)

    @classmethod
    def read(cls, reader: Reader, earlier: "Version | None" = None) -> Self:
        """Read the stored version, taking the model from `earlier` if it has not changed."""
        manifest = read_manifest(reader)
        if earlier and earlier.manifest.model_at == manifest.model_at:
            model = earlier.model
        else:
            model = _parse(FittedModel, reader.model())
            if manifest.format == 1:
                model = upgraded(model, reader, manifest.notes)
        # Each shard would read the whole dataset, for the sake of a note.
        if manifest.format == 1 and manifest.shards == 1:
            manifest.missing |= vector_gaps(model.table, reader)
        return cls(manifest, model)


def read_manifest(reader: Reader) -> Manifest:
    if not reader.exists:
        raise no_dataset(reader.name)
    manifest = _parse(Manifest, reader.manifest())
    manifest.generation = reader.generation
    return manifest


def no_dataset(name: str) -> NotFoundError:
    return NotFoundError(f"There is no dataset named '{name}'. GET /datasets lists them.")


def overtaken(name: str) -> StaleError:
    return StaleError(f"Dataset '{name}' kept changing meanwhile. Try again.")


def _parse(document: type[Document], data: bytes) -> Document:
    try:
        return document.model_validate_json(data)
    except ValidationError as error:
        raise DamagedError("its description cannot be read") from error
