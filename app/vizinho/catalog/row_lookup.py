"""Which stored rows a caller means by `?id=`."""

from typing import Any

import polars as pl

from vizinho.arrays import Ints
from vizinho.catalog.chunk_reader import ID, POSITION
from vizinho.catalog.snapshot import Snapshot
from vizinho.errors import InvalidInputError, NotFoundError
from vizinho.formats import match_column
from vizinho.tables.schema import find_column
from vizinho.vocabulary import IdMeaning


def positions_of(snapshot: Snapshot, ids: list[str], by: IdMeaning | None) -> Ints:
    """Return the positions of the rows with these ids, in that order. All must exist."""
    table = snapshot.table
    if table.id or by == "column":
        name = table.id or find_column("id", table.names)
        wanted = pl.Series(ID, [table.cell(name, text) for text in ids], table.by_name[name].dtype)
        rows = snapshot.shards.locate(wanted) if table.id else _column(snapshot, name)
    else:
        wanted = pl.Series(ID, map(_row_number, ids), pl.Int64)
        rows = snapshot.shards.locate(wanted)
        if by is None and (own_ids := match_column("id", table.names)):
            position_of = dict(rows.iter_rows())
            by_number = dict(zip(ids, map(position_of.get, wanted), strict=True))
            _refuse_ambiguous(snapshot, own_ids, by_number)
        if wanted.has_nulls():
            text = ids[wanted.is_null().arg_true()[0]]
            raise InvalidInputError(f"Rows are numbered from 0, and id '{text}' is no row number.")
    found = wanted.to_frame().with_row_index().join(rows, ID, "left", maintain_order="left_right")
    if len(unknown := found["index"].filter(found[POSITION].is_null())):
        name = snapshot.manifest.name
        raise NotFoundError(f"Dataset '{name}' has no row with id {ids[unknown[0]]}.")
    return found[POSITION].to_numpy()


def _refuse_ambiguous(snapshot: Snapshot, name: str, by_number: dict[str, int | None]) -> None:
    """Refuse an id that would pick other rows as a value of the table's own id column."""
    rows = _column(snapshot, name).drop_nulls().sort(ID)
    if rows.is_empty() or rows[ID].dtype.is_nested():
        return
    values = rows[ID]
    for text, position in by_number.items():
        try:
            value: Any = snapshot.table.cell(name, text)
        except InvalidInputError:
            continue
        # Anywhere in the column's range, since the row that had this value may be gone already.
        if value is not None and values[0] <= value <= values[-1]:
            start, stop = (values.search_sorted(value, side) for side in ("left", "right"))
            if rows[POSITION][start:stop].to_list() != [position]:
                raise InvalidInputError(
                    f"id={text} could mean row number {text}, counted from 0, or the row whose "
                    f"'{name}' is {text}. Add by=row for the first or by=column for the second, "
                    f"or upload with id={name} to make that column the id."
                )


def _column(snapshot: Snapshot, name: str) -> pl.DataFrame:
    """Return each row's position, with a stored column in the place of its id."""
    empty = pl.DataFrame(schema={ID: snapshot.table.by_name[name].dtype, POSITION: pl.Int64})
    with snapshot.stored() as stored:
        frames = (pl.DataFrame({ID: f[name], POSITION: f[POSITION]}) for f in stored.frames([name]))
        return pl.concat([empty, *frames])


def _row_number(text: str) -> int | None:
    # Any 18 digits fit in 64 bits.
    return int(text) if text.isdecimal() and len(text) <= 18 else None
