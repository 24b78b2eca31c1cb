"""Writing delimited text, in which no cell may become a formula in a spreadsheet."""

import codecs
from collections.abc import Iterator

import orjson
import polars as pl

from vizinho.formats.csv.formula_guard import guarded, has_inner_guard
from vizinho.formats.dialect import Dialect


def write_delimited(frames: Iterator[pl.DataFrame], dialect: Dialect) -> Iterator[bytes]:
    encode = codecs.getincrementalencoder(dialect.encoding)(errors="backslashreplace").encode
    for index, frame in enumerate(frames):
        text = _as_lines(frame, dialect)
        if index == 0:
            cells = [pl.Series(name, [dialect.heading(name)], pl.String) for name in frame.columns]
            header = _as_lines(pl.DataFrame(cells), dialect) if dialect.header else ""
            text = "\ufeff" * dialect.bom + dialect.preamble + header + text
        yield encode(text)


def _as_lines(frame: pl.DataFrame, dialect: Dialect) -> str:
    if frame.is_empty():
        return ""
    delimiter = dialect.delimiter or ","
    # Numbered, because Polars would take a name like ^a$ for a pattern.
    columns = [_flat(column.alias(str(at))) for at, column in enumerate(frame)]
    quote_text = False
    # One look at all the text, as most frames have nothing to guard.
    texts = [column for column in columns if column.dtype == pl.String]
    if texts and guarded(joined := pl.concat(texts), delimiter) is not joined:
        columns = [guarded(c, delimiter) if c.dtype == pl.String else c for c in columns]
        quote_text = any(has_inner_guard(c, delimiter) for c in columns if c.dtype == pl.String)
    flat = pl.DataFrame([_without_zero_fraction(column, dialect.decimal) for column in columns])
    return flat.write_csv(
        include_header=False,
        separator=delimiter,
        line_terminator=dialect.line_end,
        decimal_comma=dialect.decimal == ",",
        datetime_format="%Y-%m-%dT%H:%M:%S%.f",
        quote_style="non_numeric" if quote_text else "necessary",
        # Between spaces, an empty cell would vanish.
        null_value='""' if delimiter == " " else "",
    )


def _without_zero_fraction(column: pl.Series, decimal: str) -> pl.Series:
    """Write 90210 for 90210.0. Each cell is judged alone, so that all batches agree."""
    if not column.dtype.is_float():
        return column
    numbers = column.to_numpy()
    # From 1e16 on, a float is written with an exponent.
    is_whole = (numbers == numbers.round()) & (abs(numbers) < 1e16)
    if is_whole.sum() + column.null_count() == len(column):
        return column.cast(pl.Int64)
    if not is_whole.any():
        return column
    text = column.cast(pl.String).str.strip_suffix(".0")
    return text if decimal == "." else text.str.replace(".", decimal, literal=True)


def _flat(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested():
        texts = [
            None if v is None else orjson.dumps(v, default=str).decode() for v in column.to_list()
        ]
        return pl.Series(texts, dtype=pl.String)
    if column.dtype in (pl.Duration, pl.Binary):
        return pl.Series([None if v is None else str(v) for v in column], dtype=pl.String)
    return column.cast(pl.String) if column.dtype in (pl.Categorical, pl.Enum) else column
