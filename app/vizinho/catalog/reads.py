"""Rows on their way out: a page, an export, a preview."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import polars as pl

from vizinho.catalog.rows import ID, POSITION, no_rows
from vizinho.catalog.snapshot import Snapshot
from vizinho.errors import InvalidInputError
from vizinho.formats import CSV, PARQUET, open_table, write_table
from vizinho.models.datasets import Preview, PreviewOptions, RowsPage, RowsQuery
from vizinho.tables import SCHEMA_KEY

# A Parquet export carries its schema and settings, so that it uploads again to the same dataset.
SETTINGS_KEY = "vizinho.settings"

EXPORT_DIALECTS = {"csv": CSV, "parquet": PARQUET}
PAGE_ROWS = 100


def page(snapshot: Snapshot, query: RowsQuery) -> RowsPage:
    rows = snapshot.gather(_chosen(snapshot, query, PAGE_ROWS))
    return RowsPage(
        dataset=snapshot.manifest.name,
        version=snapshot.manifest.version,
        total=snapshot.rows,
        ids=rows[ID].to_list(),
        rows=rows[snapshot.table.names].to_dicts(),
    )


def export(snapshot: Snapshot, query: RowsQuery) -> Iterator[bytes]:
    table = snapshot.table
    settings = snapshot.version.model.untuned or snapshot.manifest.settings
    metadata = {
        SCHEMA_KEY: table.model_dump_json(),
        SETTINGS_KEY: settings.model_dump_json(exclude={"shards"}),
    }
    frames = (rows[table.names] for rows in _chosen(snapshot, query, snapshot.rows))
    # Taking the first frame now opens the rows, so that an error comes before the status is sent.
    return write_table(chain([next(frames)], frames), EXPORT_DIALECTS[query.format], metadata)


def preview(file: Path, options: PreviewOptions, memory_budget: int) -> Preview:
    with open_table(file, options, memory_budget=memory_budget) as source:
        first = next(source.batches(), None)
        rows = [] if first is None else first[source.columns].head(options.limit).rows()
        return Preview(columns=source.columns, rows=[list(row) for row in rows], notes=source.notes)


def _chosen(snapshot: Snapshot, query: RowsQuery, default_limit: int) -> Iterator[pl.DataFrame]:
    if bool(query.id) + bool(query.sample) + bool(query.offset or query.limit) > 1:
        raise InvalidInputError("Choose rows by `id`, by `sample`, or by `offset` and `limit`.")
    wanted = snapshot.locate(query.id)[POSITION] if query.id else None
    with snapshot.stored() as stored:
        # An export of no rows still has its header.
        yield no_rows(snapshot.table)
        if wanted is not None:
            found = stored.holding(wanted.to_numpy())
            rows = snapshot.gather(rows.filter(picked) for _, rows, picked in found)
            yield rows[rows[POSITION].search_sorted(wanted)]
        elif query.sample:
            yield from stored.sample(query.sample)
        else:
            yield from stored.between(query.offset, query.offset + (query.limit or default_limit))
