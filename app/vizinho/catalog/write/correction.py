"""A dataset's stored cells, read again as an upload with other options would read them."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from vizinho.catalog.chunk_reader import POSITION, ChunkReader
from vizinho.catalog.snapshot import Snapshot
from vizinho.catalog.write.embedded_columns import with_embedding
from vizinho.catalog.write.emptied import with_split
from vizinho.catalog.write.stored_cells import StoredCells
from vizinho.errors import InvalidInputError, json_pointer
from vizinho.formats.names import listed, quoted
from vizinho.models.options import TableOptions
from vizinho.tables import Column, infer_schema, read_rows
from vizinho.tables.column import ModelIdentity
from vizinho.tables.written import WRITTEN, cells_as_written, differing_text

_VALUE_TYPES = {"number": "number", "integer": "number", "date": "date"}
_ROLES = ("id", "row_weight", "group", "time")


class Correction:
    """The schema that other options give the stored cells, and the rows under it."""

    def __init__(
        self,
        before: Snapshot,
        stored: ChunkReader,
        options: TableOptions,
        concerned: set[str],
        model: ModelIdentity | None,
    ) -> None:
        old = self._old = before.table
        self._options, self._rows, self._gaps = options, before.rows, before.manifest.missing
        unmarked = set(old.missing) - set(options.missing)
        self._refuse_lost_cells(unmarked)
        markers = set(old.missing) ^ set(options.missing)
        cells = self._cells = StoredCells(stored, old, concerned, markers)
        concerned = concerned | cells.marked - {old.id, old.row_weight}
        self._as_text = (concerned & cells.with_text) - cells.former.keys()
        # Appends may bring these bare, which among an upload's cells would be strays.
        bare = {column.name for column in old.stored if column.unit in ("%", "s")}
        self._as_text -= bare - {
            *options.target,
            *options.categorical,
            *options.text,
            *cells.marked,
        }
        settled = [column for column in old.stored if column.name not in concerned]
        source = cells.source(old.names, self._as_text, options.missing, options.delimiter)
        if before.rows:
            inferred, self._notes, _ = infer_schema(
                source, options, room=0, settled=old.changed(stored=settled)
            )
        else:
            inferred, self._notes = with_split(old, source, options, concerned), []
        columns = [self._merged(one) if one.name in concerned else one for one in inferred.stored]
        columns = with_embedding(columns, options.embed, model)
        self.table = inferred.changed(stored=columns, decimal=old.decimal)
        self.retyped = cells.marked | {
            one.name for one in columns if not _are_alike(one, old.by_name[one.name])
        }
        """The columns whose values, or part in a prediction, change."""
        self.retyped |= {name for name, _ in self.table.targets.items() ^ old.targets.items()}
        # Numbers and dates that stay so keep their values, however an append was told to read them.
        self._same_values = {one.name for one in columns if _same_type(one, cells.column(one.name))}
        self._as_text -= self._same_values - (cells.marked if unmarked else set())

    def chunks(self, max_number: float) -> Iterator[tuple[int, pl.DataFrame]]:
        """Yield each chunk's number and its corrected rows."""
        if not self._rows:
            return
        options, stored, table = self._options, self._cells.stored, self.table
        columns = [one for one in table.stored if one.name in {*table.targets, *self.retyped}]
        names = [column.name for column in columns]
        roles = {role: None for role in _ROLES if getattr(table, role) not in names}
        source = self._cells.source(names, self._as_text, options.missing, options.delimiter)
        batches = read_rows(
            replace(source, columns=[*names, POSITION]),
            table.changed(stored=columns, **roles),
            options,
            self._notes,
            max_number=max_number,
            skip=[POSITION],
            batches=source.batches(),
        )
        kept = 0
        for chunk, read in zip(stored.chunks(), batches, strict=False):
            rows, kept = stored.frame_with_text(chunk), kept + len(read)
            if not read[POSITION].equals(rows[POSITION]):
                break
            yield chunk.number, self._corrected(rows, read)
        if lacking := self._rows - kept - sum(map(len, batches)):
            target = " or ".join(map(quoted, table.targets))
            raise InvalidInputError(
                f"{lacking:,} of the {self._rows:,} rows would have no value for the target "
                f"{target}, and a correction keeps every row. Delete those rows "
                "first, or upload the file again."
            )

    def notes(self, earlier: list[str]) -> list[str]:
        """Return the dataset's notes, with those about the retyped columns made anew."""
        names = [quoted(name) for name in self.retyped]
        unchanged = self._same_values - self._cells.marked - self._old.targets.keys()
        outdated = [quoted(name) for name in self.retyped - unchanged]
        kept = [note for note in earlier if not any(name in note for name in outdated)]
        new = [note for note in self._notes if any(name in note for name in names)]
        for column in self.table.stored:
            if column.name in self.retyped and column.read_as:
                gaps = ", and cells read as missing stay so" * (column.name in self._gaps)
                new.append(
                    f"{quoted(column.name)} was stored without its spelling, so its cells count "
                    f"by value (007 is 7), in later rows too{gaps}. To keep them as written, "
                    "upload the file again"
                )
        return list(dict.fromkeys([*kept, *new]))

    def _refuse_lost_cells(self, unmarked: set[str]) -> None:
        """A marker can go only if each cell that it may have blanked was kept."""
        lost = [
            column.name
            for column in self._old.stored
            if not column.keeps_text and (column.name in self._gaps or column.holds == "vector")
        ]
        if unmarked and lost:
            raise InvalidInputError(
                f"Cells of {listed(lost)} that were {listed(sorted(unmarked))} are stored as "
                "missing, and cannot be brought back. Keep that in `missing`, or upload the file "
                "again.",
                json_pointer("missing"),
            )

    def _merged(self, inferred: Column) -> Column:
        """Return a column as it was inferred, with what only its past can tell."""
        old = self._cells.column(inferred.name)
        if _same_type(inferred, old):
            if old.unit is not None or old.holds == "date":
                fresh = {"largest"} if old.name in self._cells.marked else set()
                new = inferred.model_dump(include={"kind", "holds", "reason", *fresh})
                inferred = old.changed(**new)
            is_class = inferred.holds == "integer" and old.holds == "number"
            former = old if is_class else None
        else:
            former = old if old.holds in (*_VALUE_TYPES, "vector") else old.read_as
            former = former if inferred.dtype == pl.String else None
        return inferred.changed(
            keeps_text=old.keeps_text, read_as=None if old.keeps_text else former
        )

    def _corrected(self, rows: pl.DataFrame, read: pl.DataFrame) -> pl.DataFrame:
        columns = rows.to_dict()
        for name in self.retyped:
            column, values = self.table.by_name[name], read[name].alias("")
            if name in self._as_text and name in self._same_values:
                known = rows[name].is_not_null() & values.is_not_null()
                values = rows[name].alias("").cast(values.dtype).zip_with(known, values)
            columns[name] = values
            columns.pop(WRITTEN + name, None)
            columns.pop(column.vectors_key, None)
            if column.keeps_text and column.holds != "vector":
                text = cells_as_written(rows, name, self._old.by_name[name].decimal)
                if (kept := differing_text(text, values, column.decimal)) is not None:
                    columns[WRITTEN + name] = kept
        return pl.DataFrame(columns)


def _same_type(new: Column, old: Column) -> bool:
    return new.holds in _VALUE_TYPES and _VALUE_TYPES[new.holds] == _VALUE_TYPES.get(old.holds)


def _are_alike(new: Column, old: Column) -> bool:
    return new.changed(reason=old.reason) == old
