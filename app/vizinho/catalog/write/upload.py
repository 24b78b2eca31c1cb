"""A file becomes a dataset, new or in the place of another, in one transaction."""

import json
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from vizinho.catalog.catalog import Catalog
from vizinho.catalog.cluster.cluster import check_ray
from vizinho.catalog.column_options import uploaded_options
from vizinho.catalog.column_settings import outdated_settings, with_column_names
from vizinho.catalog.description import describe
from vizinho.catalog.export import SETTINGS_KEY
from vizinho.catalog.manifest import Manifest, Version
from vizinho.catalog.settings import NAMES, Configuration, updated
from vizinho.catalog.write.draft import Draft
from vizinho.catalog.write.embedded_columns import uploaded_schema
from vizinho.catalog.write.precondition import UNCONDITIONAL, Precondition
from vizinho.catalog.write.row_ids import RowIdAssigner
from vizinho.catalog.write.text_vectors import TextVectors, embedding_between_runs
from vizinho.catalog.write.useful_texts import use_useful_texts
from vizinho.errors import DamagedError, InvalidInputError, NotFoundError
from vizinho.formats import Source, open_table
from vizinho.learn.tune.tuner import tune
from vizinho.models.datasets import DatasetSettings, Description, UploadOptions
from vizinho.models.learning import TuneRequest
from vizinho.models.options import CellOptions, FileOptions
from vizinho.progress import report_progress
from vizinho.storage import Writer
from vizinho.tables import Schema, infer_schema, read_rows
from vizinho.tables.infer.roles import assign_roles, exported_schema


@embedding_between_runs
def upload_file(
    vectors: TextVectors,
    catalog: Catalog,
    name: str,
    file: Path,
    options: UploadOptions,
    precondition: Precondition = UNCONDITIONAL,
    replace: bool = True,
) -> tuple[Description, bool]:
    """Store a file as a dataset. Return its description, and whether the name is new."""
    precondition.check(name, catalog.store.version(name))  # Again under the lock.
    limits = catalog.settings
    if is_sharded := (options.shards or 1) > 1:
        check_ray(limits)
        if options.tune:
            raise InvalidInputError(
                "Shards load only what is stored, so `tune` cannot go with `shards`. Upload, and "
                "then tune."
            )
    # For keeping parsed cells between the two passes. No process holds a sharded table.
    room = 0 if is_sharded else limits.memory_budget // 4
    budget = limits.memory_budget * (options.shards or 1)
    expected = list(filter(None, options.target))[:1]
    with open_table(file, options, memory_budget=budget, expected=expected) as source:
        table, notes, batches = infer_schema(source, options, room=room)
        embed = assign_roles(source, options, exported_schema(source)).embed
        table = uploaded_schema(table, embed, catalog.embedder)
        exported = _exported_settings(source, table)
        with catalog.replacing(name, precondition, replace) as writer:
            before = _replaced_configuration(catalog, writer)
            manifest = Manifest(
                name=name,
                version=writer.version,
                uploaded_at=writer.version,
                # Settings that are there from the start go unchecked: an export may hold few rows.
                settings=updated(exported, {"shards": options.shards}),
                options=uploaded_options(source, options),
                reading=FileOptions(
                    **options.model_dump(include=set(CellOptions.model_fields)),
                    delimiter=source.dialect.delimiter,
                ),
            )
            draft = Draft(writer, manifest, table, None, catalog.room_for(writer), vectors)
            row_ids = RowIdAssigner(draft.manifest, table, source)
            rows = read_rows(
                source,
                table,
                options,
                notes,
                max_number=limits.max_number,
                batches=batches,
                with_text=True,
            )
            draft.add(rows, row_ids)
            row_ids.replaced(locate=None)
            given = with_column_names(options.model_dump(include=NAMES, exclude_none=True), table)
            k = exported.k and min(exported.k, draft.added)
            draft.configure(Configuration(updated(exported, {"k": k, **given})))
            use_useful_texts(draft, catalog.room_for(writer), notes)
            if options.tune:
                _tune(catalog, draft)
            draft.manifest.notes = list(dict.fromkeys([*source.notes, *notes]))
            snapshot = catalog.publish(draft)
    description = describe(snapshot)
    description.notes += _what_went(before, snapshot.configuration, description.settings)
    return description, not writer.exists


def _replaced_configuration(catalog: Catalog, writer: Writer) -> Configuration:
    loaded = catalog.loaded_at(writer.name, writer.previous_version)
    with suppress(NotFoundError, DamagedError):
        return (loaded or Version.read(writer)).configuration
    return Configuration(DatasetSettings())


def _exported_settings(source: Source, table: Schema) -> DatasetSettings:
    with suppress(KeyError, ValidationError):
        settings = DatasetSettings.model_validate_json(source.metadata[SETTINGS_KEY])
        outdated = outdated_settings(settings, exported_schema(source) or table, table)
        # An export has no say in where it runs or who asks.
        return updated(settings, outdated | {"shards": None, "public": None})
    return DatasetSettings()


def _tune(catalog: Catalog, draft: Draft) -> None:
    with catalog.unpublished(draft) as untuned:
        tuned = tune(untuned.required_targets(), TuneRequest().seconds, report_progress)
    if tuned.stored:
        draft.configure(untuned.configuration.tuned(tuned.tuning, tuned.voting, tuned.metric))
    else:
        draft.notes.append(tuned.notes[-1])


def _what_went(before: Configuration, after: Configuration, shown: DatasetSettings) -> list[str]:
    """Return a note on what a replaced dataset had, and the upload did not give again."""
    given = after.without_tuning().settings
    lost = [
        f"{name}={one if isinstance(one, str) else json.dumps(one, ensure_ascii=False)}"
        for name, value in before.without_tuning().settings
        if value not in (None, getattr(shown, name)) and getattr(given, name) is None
        for one in (value if isinstance(value, list) else [value])
    ]
    advice = [*lost]
    if before.untuned and not after.untuned:
        lost, advice = ["its tuning", *lost], [*advice, "tune=true"]
    if not lost:
        return []
    return [
        f"What the replaced dataset had is gone: {', '.join(lost)}. To have that again, upload "
        f"with {'&'.join(advice)}"
    ]
