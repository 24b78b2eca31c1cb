"""The next version of a dataset, while it is being written."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import Any

import polars as pl

from vizinho.arrays import Ints
from vizinho.catalog.chunk_reader import ID, no_rows, stored_dtypes
from vizinho.catalog.manifest import Manifest, Version
from vizinho.catalog.model import FittedModel
from vizinho.catalog.settings import Configuration, changes_distance, check_settings, updated
from vizinho.catalog.write.chunk_writer import ChunkWriter
from vizinho.catalog.write.forgetting import lacks_any, without_cells, without_lost_values
from vizinho.catalog.write.positive import positive_class
from vizinho.catalog.write.row_ids import RowIdAssigner
from vizinho.catalog.write.text_vectors import TextVectors
from vizinho.encoding import Encoder, Spellings, count_values, find_variants
from vizinho.encoding.gaps import count_gaps
from vizinho.errors import InvalidInputError, TooLargeError
from vizinho.formats.names import quoted
from vizinho.learn.text_weights import text_weight_notes, with_text_weights
from vizinho.search import first_unmeasurable
from vizinho.storage import Writer
from vizinho.storage.ddl import FORMAT_VERSION
from vizinho.tables import Schema
from vizinho.tables.written import WRITTEN, without_written
from vizinho.working_memory import claim_memory

# Up to this size a refit is quick enough for every write; above it, one waits for enough change.
ALWAYS_REFIT_ROWS = 10_000
# Fitting, weighing and encoding a text takes as long as some fifty rows of numbers do.
ALWAYS_REFIT_TEXT_ROWS = 200
REFIT_SHARE = 0.1
# No process holds all of a sharded dataset, so its encoder is fitted on a sample.
SHARDED_FIT_ROWS = 100_000
# The float64 vector, its float32 twin in FAISS and an accelerator's copy, with room to build them.
BYTES_PER_VALUE = 24
BYTES_PER_ROW = 32


class Draft:
    """Collects a write's changes under its dataset's lock. `finish` makes them a version."""

    def __init__(
        self,
        writer: Writer,
        manifest: Manifest,
        table: Schema,
        model: FittedModel | None,
        room: int,
        vectors: TextVectors | None = None,
    ) -> None:
        self.writer = writer
        self.manifest = manifest.model_copy(update={"version": writer.version})
        self.table = table
        self.rows = ChunkWriter(writer, self.manifest)
        self.added = self.removed = 0
        self.notes: list[str] = []
        """What the user should know about the values that this write brought."""
        self._model = model
        self._spellings = model.spellings if model else {}
        self._text_fits = model.encoder.text_fits if model else {}
        self._room = room
        self._vectors = vectors or TextVectors()
        self._tuning = model.tuning if model else None
        self._untuned = model.untuned if model else None
        self._missing = Counter(manifest.missing)
        self._added_values: defaultdict[str, Counter[Any]] = defaultdict(Counter)
        self._removed_values: defaultdict[str, set[object]] = defaultdict(set)
        self._must_refit = model is None
        self._has_new_positive = False

    def add(self, batches: Iterable[pl.DataFrame], row_ids: RowIdAssigner) -> None:
        columns, unpacked = list(stored_dtypes(self.table)), 0
        for batch in filter(len, self._vectors.attached_to_all(self.table, batches)):
            unpacked += int(batch.estimated_size())
            self._hold(unpacked, self.added + len(batch))
            numbered = row_ids.assign(batch)
            rows = numbered[columns]
            texts = [numbered[name] for name in numbered.columns if name.startswith(WRITTEN)]
            self.rows.append(rows.hstack(texts) if texts else rows)
            self.added += len(rows)
            self.manifest.rows += len(rows)
            self._missing.update(count_gaps(rows))
            if self._model and not self._must_refit:
                self._must_refit = self._is_small() or bool(
                    self._misfits(self._model.encoder, rows)
                )
                for name in self._spellings:
                    self._added_values[name].update(count_values(rows[name]))

    def remove(self, positions: Ints) -> None:
        if len(positions):
            for rows in self.rows.remove(positions):
                self._missing.subtract(count_gaps(rows))
                for name in self._spellings:
                    self._removed_values[name].update(rows[name])
            self.manifest.notes = without_cells(self.manifest.notes, self.table)
            self.removed += len(positions)
            self.manifest.rows -= len(positions)
            self.manifest.removed += len(positions)

    def retype(self, table: Schema, retyped: Collection[str]) -> None:
        """Take another schema, in which the `retyped` columns have other values."""
        self.table = table
        if retyped:
            self._model, self._must_refit = None, True
        self._spellings = {name: s for name, s in self._spellings.items() if name not in retyped}

    def rewrite(self, chunks: Iterable[tuple[int, pl.DataFrame]]) -> None:
        """Put the same rows, typed otherwise, in the place of every numbered chunk."""
        self._missing, unpacked = Counter(), 0
        for number, typed in chunks:
            rows = self._vectors.attached(self.table, typed)
            unpacked += int(rows.estimated_size())
            self._hold(unpacked, self.manifest.rows)
            self.rows.replace(number, rows)
            self._missing.update(count_gaps(without_written(rows)))
        self.manifest.missing = dict(self._missing)
        # Readers of earlier versions can no longer use the stored chunks.
        self.manifest.uploaded_at = self.manifest.version

    def configure(self, configuration: Configuration) -> None:
        settings, tuning, untuned = configuration
        before, self.manifest.settings = self.manifest.settings, settings
        check_settings(settings, before, self.table, self.manifest.rows)
        self._must_refit |= changes_distance(before, settings, self.table)
        self._must_refit |= (before.shards or 1) != self.manifest.shards
        self._must_refit |= tuning is not self._tuning
        self._tuning, self._untuned = tuning, untuned
        self._has_new_positive = settings.positive != before.positive

    def finish(self) -> Version:
        """Fit what needs fitting, refuse what could not be served, and store the description."""
        manifest = self.manifest
        self._note_first_values()
        manifest.missing = dict(+self._missing)
        first_new_position = manifest.next_position - self.added
        manifest.changed_rows += max(self.added, self.removed)
        if self._model is None or self._needs_refit():
            # Fitting reads every row, so what is too large already is refused before it.
            self._check_room(
                manifest.rows * manifest.footprint, self._room, f"{manifest.rows:,} rows"
            )
            model, first_new_position = self._fit(), 0
        else:
            model = self._model.extended(self._added_values).with_table(self.table)
            if model.untuned != self._untuned:
                model = model.model_copy(update={"untuned": self._untuned})
        width = max(model.encoder.width, model.tuning.width if model.tuning else 0)
        manifest.footprint = width * BYTES_PER_VALUE + BYTES_PER_ROW
        self.check_fits(model, self._room)
        if self._has_new_positive and (positive := manifest.settings.positive) is not None:
            label = positive_class(positive, model, self.rows)
            manifest.settings = updated(manifest.settings, {"positive": label})
        self._vectors.require(self.table)
        if model is not self._model or manifest.format < FORMAT_VERSION:
            manifest.model_at, manifest.format = manifest.version, FORMAT_VERSION
            self.writer.put_model(model.model_dump_json().encode())
            for name, spellings in model.spellings.items():
                self.notes += spellings.notes(name, self._spellings.get(name, Spellings()))
            self.notes += text_weight_notes(model.encoder.text_fits, self._text_fits)
        if self._model is None:
            manifest.notes = list(dict.fromkeys([*manifest.notes, *self.notes]))
        self._check_measurable(model, first_new_position)
        self.writer.put_manifest(manifest.model_dump_json().encode())
        return Version(manifest, model)

    def _note_first_values(self) -> None:
        """An append changes no kind, since a new feature would make every instance incomplete."""
        manifest = self.manifest
        rows_before = manifest.rows - self.added + self.removed
        for column in self.table.columns:
            was_empty = (
                column.kind == "ignored" and manifest.missing.get(column.name) == rows_before
            )
            if was_empty and self._missing[column.name] < manifest.rows:
                self.notes.append(
                    f"{quoted(column.name)} has values now, but stays ignored ({column.reason}); "
                    "a PATCH that names it in features, categorical or text makes it a feature"
                )

    def check_fits(self, model: FittedModel, room: int) -> None:
        rows = self.manifest.rows
        shape = f"{rows:,} rows × {model.encoder.width:,} encoded columns"
        self._check_room(rows * self.manifest.footprint, room, shape)

    def _is_small(self) -> bool:
        has_text = any(column.kind == "text" for column in self.table.features)
        return self.manifest.rows <= (ALWAYS_REFIT_TEXT_ROWS if has_text else ALWAYS_REFIT_ROWS)

    def _needs_refit(self) -> bool:
        manifest = self.manifest
        is_due = self._is_small() or manifest.changed_rows >= manifest.fitted_rows * REFIT_SHARE
        if self._must_refit or (is_due and (self.added or self.removed)):
            return True
        gone = {
            name: values.difference(self._added_values.get(name, ()))
            for name, values in self._removed_values.items()
        }
        return any(gone.values()) and lacks_any(self.rows, gone)

    def _fit(self) -> FittedModel:
        manifest, table = self.manifest, self.table
        limit = SHARDED_FIT_ROWS if manifest.shards > 1 else manifest.rows
        rows = pl.concat(list(self.rows.sample(limit)) or [no_rows(self.table)])
        encoder = self._fit_encoder(rows)
        counted = [name for name in table.targets if not table.by_name[name].dtype.is_numeric()]
        values: defaultdict[str, Counter[Any]] = defaultdict(Counter)
        if len(rows) == manifest.rows:
            values |= {name: count_values(rows[name]) for name in counted}
        else:
            # A sample can miss values, and the only rows in which a column varies.
            misfits = []
            for frame in self.rows.frames():
                misfits.append(frame[self._misfits(encoder, frame)])
                for name in (*counted, *encoder.category_fits):
                    values[name].update(count_values(frame[name]))
            if any(map(len, misfits)):
                encoder = self._fit_encoder(pl.concat([rows, *misfits]))
        manifest.fitted_at, manifest.fitted_rows = manifest.version, manifest.rows
        manifest.changed_rows = 0
        self.writer.forget_removals()
        variants = {
            name: find_variants(values[name], self._spellings.get(name, Spellings()))
            for name in counted
        }
        encoder = encoder.extended(values)
        return FittedModel(
            table=self.table,
            encoder=encoder,
            labels={
                name: [one for one in values[name] if one not in variants[name]] for name in counted
            },
            label_variants=variants,
            tuning=self._tuning and without_lost_values(self._tuning, encoder),
            untuned=self._untuned,
        )

    def _fit_encoder(self, rows: pl.DataFrame) -> Encoder:
        settings, metric = self.manifest.settings, self.manifest.metric.name
        # A tuning's terms read dimensions only, and would lose a value that became a sparse entry.
        has_terms = bool(self._tuning and self._tuning.terms)
        encoder = Encoder.fit(
            self.table, rows, settings.scaling, metric, settings.fill, self._spellings, has_terms
        )
        if self._untuned and self._text_fits.keys() == encoder.text_fits.keys():
            # A tuning goes with the n-grams and the text weights that it was made under.
            encoder = encoder.changed(text_fits=self._text_fits)
        else:
            encoder = with_text_weights(encoder, rows, metric)
        return encoder.changed(column_weights=settings.column_weights or {})

    def _misfits(self, encoder: Encoder, rows: pl.DataFrame) -> list[int]:
        is_unscaled = self.manifest.metric.name == "haversine"
        return encoder.misfits(rows, "none" if is_unscaled else self.manifest.settings.scaling)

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

    def _hold(self, unpacked: int, rows: int) -> None:
        self._check_room(unpacked, self._room, f"{rows:,} rows of this table")
        if self.manifest.shards == 1:
            claim_memory(unpacked)

    def _check_room(self, needed: int, room: int, what: str) -> None:
        if needed // self.manifest.shards > room:
            raise TooLargeError(
                f"{what} need about {needed // 2**20:,} MiB, and the `memory_budget` setting "
                f"leaves {max(0, room) // 2**20:,} MiB for each worker or shard. "
                "Send fewer rows or columns, delete another dataset, or raise the setting."
            )
