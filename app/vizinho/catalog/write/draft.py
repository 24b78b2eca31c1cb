"""The next version of a dataset, while it is being written."""

from collections import Counter
from collections.abc import Iterable

import polars as pl

from vizinho.arrays import Ints
from vizinho.catalog.chunk_reader import ID, POSITION, no_rows
from vizinho.catalog.manifest import Manifest, Version
from vizinho.catalog.model import FittedModel
from vizinho.catalog.settings import Configuration, changes_distance, check_settings
from vizinho.catalog.write.chunk_writer import ChunkWriter
from vizinho.catalog.write.row_ids import RowIdAssigner
from vizinho.encoding import Encoder
from vizinho.errors import InvalidInputError, TooLargeError
from vizinho.search import first_unmeasurable
from vizinho.storage import Writer
from vizinho.tables import Schema
from vizinho.vocabulary import Label

# Up to this size a refit is quick enough for every write; above it, one waits for enough change.
ALWAYS_REFIT_ROWS = 10_000
REFIT_SHARE = 0.1
# No process holds all of a sharded dataset, so its encoder is fitted on a sample.
SHARDED_FIT_ROWS = 100_000
# The float64 vector, its float32 twin in FAISS and an accelerator's copy, with room to build them.
BYTES_PER_VALUE = 24
BYTES_PER_ROW = 32


class Draft:
    """Collects a write's changes inside its transaction. `finish` makes them a version."""

    def __init__(
        self,
        writer: Writer,
        manifest: Manifest,
        table: Schema,
        model: FittedModel | None,
        room: int,
    ) -> None:
        self.writer = writer
        self.manifest = manifest.model_copy(update={"version": writer.version})
        self.table = table
        self.rows = ChunkWriter(writer, self.manifest)
        self.added = self.removed = 0
        self._model = model
        self._room = room
        self._tuning = model.tuning if model else None
        self._untuned = model.untuned if model else None
        self._missing = Counter(manifest.missing)
        self._new_labels: dict[Label, None] = {}
        self._must_refit = model is None

    def add(self, batches: Iterable[pl.DataFrame], row_ids: RowIdAssigner) -> None:
        columns, unpacked = [*self.table.names, POSITION, ID], 0
        for batch in filter(len, batches):
            unpacked += int(batch.estimated_size())
            self._check_room(unpacked, f"{self.added + len(batch):,} rows of this table")
            rows = row_ids.assign(batch)[columns]
            self.rows.append(rows)
            self.added += len(rows)
            self.manifest.rows += len(rows)
            self._missing.update(rows.null_count().row(0, named=True))
            if self._model and not self._must_refit:
                self._must_refit = self._model.encoder.meets_new_category(rows)
                self._new_labels |= self._labels_in([rows])

    def remove(self, positions: Ints) -> None:
        if len(positions):
            for rows in self.rows.remove(positions):
                self._missing.subtract(rows.null_count().row(0, named=True))
            self.removed += len(positions)
            self.manifest.rows -= len(positions)
            self.manifest.removed += len(positions)

    def configure(self, configuration: Configuration) -> None:
        settings, tuning, untuned = configuration
        before, self.manifest.settings = self.manifest.settings, settings
        check_settings(settings, before, self.table.task, self.manifest.rows)
        self._must_refit |= changes_distance(before, settings, self.table)
        self._must_refit |= (before.shards or 1) != self.manifest.shards
        self._must_refit |= tuning is not self._tuning
        self._tuning, self._untuned = tuning, untuned

    def finish(self) -> Version:
        """Fit what needs fitting, refuse what could not be served, and store the description."""
        manifest = self.manifest
        manifest.missing = dict(+self._missing)
        first_new_position = manifest.next_position - self.added
        manifest.changed_rows += max(self.added, self.removed)
        if self._model is None or self._needs_refit():
            # Fitting reads every row, so what is too large already is refused before it.
            self._check_room(manifest.rows * manifest.footprint, f"{manifest.rows:,} rows")
            model, first_new_position = self._fit(), 0
        else:
            model = self._brought_up_to_date(self._model)
        manifest.footprint = model.encoder.width * BYTES_PER_VALUE + BYTES_PER_ROW
        shape = f"{manifest.rows:,} rows × {model.encoder.width:,} encoded columns"
        self._check_room(manifest.rows * manifest.footprint, shape)
        if model is not self._model:
            manifest.model_at = manifest.version
            self.writer.put_model(model.model_dump_json().encode())
        self._check_measurable(model, first_new_position)
        self.writer.put_manifest(manifest.model_dump_json().encode())
        return Version(manifest, model)

    def _needs_refit(self) -> bool:
        manifest = self.manifest
        is_due = (
            manifest.rows <= ALWAYS_REFIT_ROWS
            or manifest.changed_rows >= manifest.fitted_rows * REFIT_SHARE
        )
        return self._must_refit or (is_due and bool(self.added or self.removed))

    def _fit(self) -> FittedModel:
        manifest, stored = self.manifest, self.rows
        limit = SHARDED_FIT_ROWS if manifest.shards > 1 else manifest.rows
        rows = pl.concat(list(stored.sample(limit)) or [no_rows(self.table)])
        encoder = Encoder.fit(self.table, rows, manifest.settings.scaling, manifest.metric.name)
        every_row = [rows] if len(rows) == manifest.rows else stored.frames([self.table.target])
        manifest.fitted_at, manifest.fitted_rows = manifest.version, manifest.rows
        manifest.changed_rows = 0
        self.writer.forget_removals()
        return self._model_with(encoder, list(self._labels_in(every_row)))

    def _model_with(self, encoder: Encoder, labels: list[Label]) -> FittedModel:
        tuning, untuned = self._tuning, self._untuned
        return FittedModel(
            table=self.table, encoder=encoder, labels=labels, tuning=tuning, untuned=untuned
        )

    def _labels_in(self, frames: Iterable[pl.DataFrame]) -> dict[Label, None]:
        target = self.table.target
        if self.table.by_name[target].dtype.is_numeric():
            return {}
        # Polars reads a series' name, such as ^a$, as a pattern.
        columns = (rows[target].alias("") for rows in frames)
        return {label: None for column in columns for label in column.unique(maintain_order=True)}

    def _brought_up_to_date(self, model: FittedModel) -> FittedModel:
        labels = list(dict.fromkeys(model.labels) | self._new_labels)
        is_same = (labels, self._untuned) == (model.labels, model.untuned)
        return model if is_same else self._model_with(model.encoder, labels)

    def _check_measurable(self, model: FittedModel, from_position: int) -> None:
        """Refuse a row that the metric has no distance for."""
        metric = self.manifest.metric
        if metric.name not in ("cosine", "haversine"):
            return
        for chunk in self.rows.chunks(from_position):
            for rows, vectors in model.vectors(self.rows.frame(chunk)):
                if fault := first_unmeasurable(vectors, metric):
                    row, reason = fault
                    raise InvalidInputError(
                        f"The row with id {rows[ID][row]!r} cannot be used: {reason}"
                    )

    def _check_room(self, needed: int, what: str) -> None:
        if needed // self.manifest.shards > self._room:
            raise TooLargeError(
                f"{what} need about {needed // 2**20:,} MiB, and the `memory_budget` setting "
                f"leaves {max(0, self._room) // 2**20:,} MiB for each worker or shard. "
                "Send fewer rows or columns, delete another dataset, or raise the setting."
            )
