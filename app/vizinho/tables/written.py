"""A cell's text, kept beside its value where they differ, so that 7 can become the code 007."""

import numpy as np
import polars as pl

from vizinho.cells.numbers import DecimalMark

WRITTEN = "\0written:"
"""Starts the name of the column that has another's texts. No header can spell it."""

# Judgements. They spare measurements, which mostly differ or come in many columns, from being
# compared and stored twice; the price is that such a column becomes a category by value.
_HEAD_CELLS, _MOST_CODES, _WIDEST_TABLE = 2000, 1000, 128
_WHOLE = r"^\s*[-+]?[0-9]*\s*$"
# By length, up to the 15 digits that a float always holds.
_LEAST_OF_LENGTH = np.array([np.inf, *10.0 ** np.arange(15), np.inf])


def may_be_codes(cells: pl.Series, table_width: int) -> bool:
    """Tell from a column's first cells whether it has whole numbers, or few different values."""
    head = cells.head(_HEAD_CELLS)
    if head.dtype.is_integer() or (head.dtype == pl.String and _are_whole(head)):
        return True
    is_narrow = table_width <= _WIDEST_TABLE
    return is_narrow and not head.dtype.is_nested() and head.n_unique() <= _MOST_CODES


def _are_whole(texts: pl.Series) -> bool:
    # Mostly the first cell tells, in far less time than Polars takes to start a query.
    return "." not in str(texts.first()) and texts.str.contains(_WHOLE).all()


def plain_text(values: pl.Series, decimal: DecimalMark = ".") -> pl.Series:
    """Return the spelling that a value has unless another was kept: 7, 1.5 or 2024-12-31."""
    text = values.alias("").cast(pl.String)
    if values.dtype == pl.Datetime:
        return text.str.strip_suffix(".000000").str.strip_suffix(" 00:00:00")
    if not values.dtype.is_float():
        return text
    text = text.str.strip_suffix(".0")
    return text if decimal == "." else text.str.replace(".", decimal, literal=True)


def differing_text(
    cells: pl.Series, values: pl.Series, decimal: DecimalMark = "."
) -> pl.Series | None:
    """Return the cells that their values do not spell, with nulls between; None if all do."""
    values = values.alias("")  # Polars would read a name such as ^a$ as a pattern.
    cells = cells.cast(pl.String) if cells.dtype == pl.Time else cells
    if cells.dtype == pl.String:
        if values.dtype.is_float() and _are_plain_digits(cells, values):
            return None
        differs = cells.ne_missing(plain_text(values, decimal)) & cells.is_not_null()
    elif cells.dtype.is_numeric() and values.null_count() > cells.null_count():
        cells, differs = plain_text(cells, decimal), values.is_null()
    else:
        return None
    return cells.set(~differs, None) if differs.any() else None


def _are_plain_digits(cells: pl.Series, values: pl.Series) -> bool:
    """Tell plain whole numbers by their lengths, which is quicker than spelling them."""
    if values.null_count() > cells.null_count():
        return False
    numbers, lengths = values.drop_nulls().to_numpy(), cells.str.len_bytes().drop_nulls().to_numpy()
    least = _LEAST_OF_LENGTH.take(lengths, mode="clip")
    if not (((least <= numbers) | (lengths == 1)) & (numbers < 10 * least)).all():
        return False
    # Only an exponent can spell a number in as many characters as its digits: 1e2.
    hundreds = cells.drop_nulls().filter(numbers.astype(np.int64) % 100 == 0)
    return not hundreds.cast(pl.Int64, strict=False).has_nulls()


def cells_as_written(rows: pl.DataFrame, name: str, decimal: DecimalMark) -> pl.Series:
    """Return a stored column's text, from rows that come with what was kept of it."""
    plain = plain_text(rows[name], decimal)
    kept = rows.get_column(WRITTEN + name, default=None)
    return plain if kept is None else plain.zip_with(kept.is_null(), kept)


def without_written(rows: pl.DataFrame) -> pl.DataFrame:
    names = rows.columns
    wanted = [at for at, name in enumerate(names) if not name.startswith(WRITTEN)]
    return rows if len(wanted) == len(names) else rows[:, wanted]
