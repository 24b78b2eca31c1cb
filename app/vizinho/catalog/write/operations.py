"""The ways in which a stored dataset changes. Each is one transaction: whole or absent."""

from pathlib import Path

import numpy as np

from vizinho.catalog.catalog import Catalog
from vizinho.catalog.description import describe
from vizinho.catalog.row_lookup import positions_of
from vizinho.catalog.settings import NAMES, changes_distance
from vizinho.catalog.snapshot import Snapshot
from vizinho.catalog.write.plan_correction import fitting_configuration, plan_correction
from vizinho.catalog.write.precondition import UNCONDITIONAL, Precondition
from vizinho.catalog.write.row_ids import RowIdAssigner
from vizinho.catalog.write.text_vectors import TextVectors, embedding_between_runs
from vizinho.errors import ConflictError
from vizinho.formats import open_table
from vizinho.learn.tune.tuner import Tuned, tune
from vizinho.models.datasets import (
    DatasetChange,
    Description,
    RowIds,
    RowsChanged,
    TuneResult,
)
from vizinho.models.options import FileOptions
from vizinho.progress import report_progress
from vizinho.tables import read_rows


@embedding_between_runs
def append(
    vectors: TextVectors,
    catalog: Catalog,
    name: str,
    file: Path,
    options: FileOptions,
    precondition: Precondition = UNCONDITIONAL,
) -> RowsChanged:
    """Add a file's rows. One whose id is known takes the place of the stored row."""
    limits, notes = catalog.settings, list[str]()
    with (
        catalog.editing(name, precondition, vectors) as (before, draft),
        open_table(
            file, options, memory_budget=limits.memory_budget, expected=before.table.names
        ) as source,
    ):
        row_ids = RowIdAssigner(draft.manifest, before.table, source)
        skip = [row_ids.number_column] if row_ids.number_column else []
        rows = read_rows(
            source,
            before.table,
            options,
            notes,
            max_number=limits.max_number,
            skip=skip,
            with_text=True,
        )
        draft.add(rows, row_ids)
        draft.remove(row_ids.replaced(before.shards.locate))
        after = catalog.publish(draft)
    return _rows_changed(
        after,
        notes=list(dict.fromkeys([*source.notes, *notes, *draft.notes])),
        added=draft.added - draft.removed,
        replaced=draft.removed,
        first_id=None if before.table.id or skip else before.manifest.next_id,
    )


def delete_rows(
    catalog: Catalog, name: str, rows: RowIds, precondition: Precondition = UNCONDITIONAL
) -> RowsChanged:
    with catalog.editing(name, precondition) as (before, draft):
        draft.remove(np.unique(positions_of(before, rows.id, rows.by)))
        after = catalog.publish(draft)
    return _rows_changed(after, deleted=draft.removed)


@embedding_between_runs
def change_dataset(
    vectors: TextVectors,
    catalog: Catalog,
    name: str,
    change: DatasetChange,
    precondition: Precondition = UNCONDITIONAL,
) -> Description:
    """Change settings and correct columns, in one write."""
    given = change.model_dump(include=NAMES, exclude_unset=True)
    model = catalog.embedder.model().identity if change.embed else None
    with catalog.editing(name, precondition, vectors) as (before, draft):
        start = before.configuration
        start = start.without_tuning() if change.tuned is False else start
        notes: list[str] = []
        if correction := plan_correction(before, draft, change, notes, model):
            start = fitting_configuration(start, before.table, correction, given, notes)
        draft.configure(changed := start.changed(given, draft.table, before.rows))
        if correction and correction.retyped:
            draft.rewrite(correction.chunks(catalog.settings.max_number))
            draft.manifest.notes = correction.notes(before.manifest.notes)
        description = describe(catalog.publish(draft))
    description.notes += notes
    if start.untuned and not changed.untuned:
        description.notes.append(
            "The tuning was dropped, and the settings from before it are back: it belonged to the "
            "earlier distance."
        )
    return description


def tune_dataset(
    catalog: Catalog,
    name: str,
    seconds: float,
    precondition: Precondition,
) -> TuneResult:
    """Tune without holding the lock, then give the result to whichever version is the latest."""
    start, tuned = catalog.using(
        name,
        lambda one: (one, tune(one.required_targets(), seconds, report_progress)),
    )
    if tuned.stored:
        description = _store_tuning(catalog, name, precondition, start, tuned)
    else:
        description = describe(catalog.current(name))
        precondition.check(name, description.version)
    first, *others = tuned.targets.values()
    return TuneResult(
        **dict(first),
        version=description.version,
        stored=tuned.stored,
        split=start.required_targets()[0].split,
        targets=tuned.targets if others else None,
        settings=description.settings,
        importance=tuned.importance,
        notes=tuned.notes,
    )


def _store_tuning(
    catalog: Catalog, name: str, precondition: Precondition, start: Snapshot, tuned: Tuned
) -> Description:
    with catalog.editing(name, precondition) as (latest, draft):
        replaced = latest.manifest.upload != start.manifest.upload
        replaced |= latest.table.splits_more_than(start.table)
        if replaced or changes_distance(
            start.manifest.settings, latest.manifest.settings, latest.table
        ):
            raise ConflictError(
                f"Dataset '{name}' was replaced, or its columns or distance changed, while it was "
                "being tuned. That write stands; tune again."
            )
        voting = tuned.voting._replace(k=max(1, min(tuned.voting.k, latest.rows)))
        draft.configure(latest.configuration.tuned(tuned.tuning, voting, tuned.metric))
        return describe(catalog.publish(draft))


def _rows_changed(snapshot: Snapshot, **facts: object) -> RowsChanged:
    nothing = {"added": 0, "replaced": 0, "deleted": 0, "notes": []}
    return RowsChanged.model_validate(dict(describe(snapshot)) | nothing | facts)
