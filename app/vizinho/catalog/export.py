"""Rows on their way out: a page, an export, a preview."""

from collections.abc import Generator, Iterator
from itertools import chain
from pathlib import Path

import polars as pl

from vizinho.catalog.chunk_reader import ID, ChunkReader, no_rows
from vizinho.catalog.row_lookup import positions_of
from vizinho.catalog.snapshot import Snapshot
from vizinho.cells.durations import as_clocks
from vizinho.errors import InvalidInputError
from vizinho.formats import CSV, PARQUET, open_table, write_table
from vizinho.models.datasets import Preview, PreviewOptions, RowsPage, RowsQuery
from vizinho.tables import SCHEMA_KEY

# A Parquet export carries its schema and settings, so that it uploads again to the same dataset.
SETTINGS_KEY = "vizinho.settings"

EXPORT_DIALECTS = {"csv": CSV, "parquet": PARQUET}
PAGE_ROWS = 100


def page(snapshot: Snapshot, query: RowsQuery) -> RowsPage:
    with snapshot.stored() as stored:
        rows = snapshot.gather(_chosen(snapshot, stored, query, PAGE_ROWS))
    return RowsPage(
        dataset=snapshot.manifest.name,
        version=snapshot.manifest.version,
        total=snapshot.rows,
        ids=rows[ID].to_list(),
        rows=rows[snapshot.table.names].to_dicts(),
    )


def export(snapshot: Snapshot, query: RowsQuery) -> Generator[bytes, None, None]:
    """Return a file's pieces. Closing them ends the view of the store that they are read from."""
    pieces = _exported(snapshot, query)
    # The rows are opened now, so that an error comes before the status is sent.
    next(pieces)
    return pieces


def _exported(snapshot: Snapshot, query: RowsQuery) -> Generator[bytes, None, None]:
    table = snapshot.table
    settings = snapshot.configuration.without_tuning().settings
    metadata = {SCHEMA_KEY: table.model_dump_json(), SETTINGS_KEY: settings.model_dump_json()}
    with snapshot.stored() as stored:
        chosen = _chosen(snapshot, stored, query, snapshot.rows)
        # An export of no rows still has its header.
        frames = chain([next(chosen, no_rows(table))], chosen)
        dialect = EXPORT_DIALECTS[query.format]
        days = _columns_of_days(snapshot, stored, query) if query.format == "csv" else []
        times = [one.name for one in table.stored if one.is_time and query.format == "csv"]
        pieces = write_table(
            (_for_people(rows[table.names], days, times) for rows in frames), dialect, metadata
        )
        first = next(pieces)
        yield b""
        yield first
        yield from pieces


def _columns_of_days(snapshot: Snapshot, stored: ChunkReader, query: RowsQuery) -> list[str]:
    """Return the date columns in which no chosen row has a time of day."""
    days = [column.name for column in snapshot.table.stored if column.dtype == pl.Datetime]
    frames = _chosen(snapshot, stored, query, snapshot.rows) if days else iter(())
    while days and (rows := next(frames, None)) is not None:
        days = [name for name in days if not rows[name].alias("").dt.time().to_physical().max()]
    return days


def _for_people(rows: pl.DataFrame, days: list[str], times: list[str]) -> pl.DataFrame:
    """Write days without their midnight, and times as a clock shows them."""
    return rows.with_columns(
        *(rows[name].alias("").dt.date().alias(name) for name in days),
        *(as_clocks(rows[name].alias("")).alias(name) for name in times),
    )


def preview(file: Path, options: PreviewOptions, memory_budget: int) -> Preview:
    with open_table(file, options, memory_budget=memory_budget) as source:
        first = next(source.batches(), None)
        rows = [] if first is None else first[source.columns].head(options.limit).rows()
        return Preview(
            columns=source.columns,
            rows=[list(row) for row in rows],
            notes=source.notes,
            header=source.has_header,
            skip=source.skip,
            sheet=source.dialect.sheet if source.sheets else None,
            sheets=list(source.sheets),
        )


def _chosen(
    snapshot: Snapshot, stored: ChunkReader, query: RowsQuery, default_limit: int
) -> Iterator[pl.DataFrame]:
    if bool(query.id) + bool(query.sample) + bool(query.offset or query.limit) > 1:
        raise InvalidInputError("Choose rows by `id`, by `sample`, or by `offset` and `limit`.")
    if query.id:
        return iter([stored.at(positions_of(snapshot, query.id, query.by))])
    if query.sample:
        return stored.sample(query.sample)
    return stored.between(query.offset, query.offset + (query.limit or default_limit))
