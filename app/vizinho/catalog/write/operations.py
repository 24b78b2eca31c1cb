"""The ways in which a dataset changes. Each is one transaction: whole or absent."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from vizinho.catalog.catalog import Catalog
from vizinho.catalog.chunk_reader import POSITION
from vizinho.catalog.cluster.cluster import check_ray
from vizinho.catalog.description import describe
from vizinho.catalog.export import SETTINGS_KEY
from vizinho.catalog.manifest import Manifest
from vizinho.catalog.settings import NAMES, Configuration, changes_distance, updated
from vizinho.catalog.snapshot import Snapshot
from vizinho.catalog.write.draft import Draft
from vizinho.catalog.write.row_ids import RowIdAssigner
from vizinho.errors import ConflictError
from vizinho.formats import Source, open_table
from vizinho.learn.tune.tuner import tune
from vizinho.models.datasets import (
    DatasetSettings,
    Description,
    RowsChanged,
    SettingsChange,
    TuneResult,
    UploadOptions,
)
from vizinho.models.learning import Progress
from vizinho.models.options import FileOptions
from vizinho.tables import infer_schema, read_rows


def upload(
    catalog: Catalog, name: str, file: Path, options: UploadOptions, *, replace: bool = True
) -> tuple[Description, bool]:
    """Store a file as a dataset. Return its description, and whether the name is new."""
    limits = catalog.settings
    if is_sharded := (options.shards or 1) > 1:
        check_ray(limits)
    # For keeping parsed cells between the two passes. No process holds a sharded table.
    room = 0 if is_sharded else limits.memory_budget // 4
    budget = limits.memory_budget * (options.shards or 1)
    expected = [options.target] if options.target else []
    with open_table(file, options, memory_budget=budget, expected=expected) as source:
        table, notes, batches = infer_schema(source, options, room=room)
        with catalog.store.write(name) as writer:
            if writer.exists and not replace:
                raise ConflictError(
                    f"A dataset named '{name}' exists. Choose another name, or replace it "
                    f"with PUT /datasets/{name}."
                )
            writer.clear()
            manifest = Manifest(
                name=name,
                version=writer.version,
                uploaded_at=writer.version,
                settings=DatasetSettings(shards=options.shards),
            )
            draft = Draft(writer, manifest, table, None, catalog.room_for(name))
            row_ids = RowIdAssigner(draft.manifest, table, source)
            rows = read_rows(
                source, table, options, notes, max_number=limits.max_number, batches=batches
            )
            draft.add(rows, row_ids)
            row_ids.replaced(locate=None)
            given = options.model_dump(include=NAMES, exclude_none=True)
            draft.configure(Configuration(_exported_settings(source, draft.added)).changed(given))
            draft.manifest.notes = list(dict.fromkeys([*source.notes, *notes]))
            snapshot = catalog.publish(draft)
    return describe(snapshot), not writer.exists


def append(catalog: Catalog, name: str, file: Path, options: FileOptions) -> RowsChanged:
    """Add a file's rows. One whose id is known takes the place of the stored row."""
    limits, notes = catalog.settings, list[str]()
    with (
        catalog.editing(name) as (before, draft),
        open_table(
            file, options, memory_budget=limits.memory_budget, expected=before.table.names
        ) as source,
    ):
        row_ids = RowIdAssigner(draft.manifest, before.table, source)
        skip = [row_ids.number_column] if row_ids.number_column else []
        rows = read_rows(
            source, before.table, options, notes, max_number=limits.max_number, skip=skip
        )
        draft.add(rows, row_ids)
        draft.remove(row_ids.replaced(before.shards.locate))
        after = catalog.publish(draft)
    return _rows_changed(
        after,
        notes=list(dict.fromkeys([*source.notes, *notes])),
        added=draft.added - draft.removed,
        replaced=draft.removed,
        first_id=None if before.table.id or skip else before.manifest.next_id,
    )


def delete_rows(catalog: Catalog, name: str, ids: list[str]) -> RowsChanged:
    with catalog.editing(name) as (before, draft):
        draft.remove(before.locate(ids)[POSITION].unique().to_numpy())
        after = catalog.publish(draft)
    return _rows_changed(after, deleted=draft.removed)


def change_settings(catalog: Catalog, name: str, change: SettingsChange) -> Description:
    given = change.model_dump(include=NAMES, exclude_unset=True)
    with catalog.editing(name) as (before, draft):
        start = before.configuration
        start = start.without_tuning() if change.tuned is False else start
        draft.configure(changed := start.changed(given))
        description = describe(catalog.publish(draft))
    if start.untuned and not changed.untuned:
        description.notes.append(
            "The tuning was dropped: it belonged to the earlier metric and scaling."
        )
    return description


def tune_dataset(
    catalog: Catalog, name: str, seconds: float, report: Callable[[Progress], None]
) -> TuneResult:
    """Tune without holding the lock, then give the result to whichever version is the latest."""
    start, tuned = catalog.using(name, lambda snapshot: (snapshot, tune(snapshot, seconds, report)))
    with catalog.editing(name) as (latest, draft):
        replaced = latest.manifest.uploaded_at != start.manifest.uploaded_at
        if replaced or changes_distance(start.manifest.settings, latest.manifest.settings):
            raise ConflictError(
                f"Dataset '{name}' was replaced, or its distance changed, while it was being "
                "tuned. That write stands; tune again."
            )
        voting = tuned.voting._replace(k=max(1, min(tuned.voting.k, latest.rows)))
        draft.configure(latest.configuration.tuned(tuned.tuning, voting, tuned.metric))
        description = describe(catalog.publish(draft))
    return TuneResult(version=description.version, settings=description.settings, **tuned._asdict())


def _exported_settings(source: Source, rows: int) -> DatasetSettings:
    with suppress(KeyError, ValidationError):
        settings = DatasetSettings.model_validate_json(source.metadata[SETTINGS_KEY])
        # An export may hold only some of the rows, and it does not choose this server's layout.
        return updated(settings, {"k": settings.k and min(settings.k, rows), "shards": None})
    return DatasetSettings()


def _rows_changed(snapshot: Snapshot, **facts: object) -> RowsChanged:
    nothing = {"added": 0, "replaced": 0, "deleted": 0, "notes": []}
    return RowsChanged.model_validate(dict(describe(snapshot)) | nothing | facts)
