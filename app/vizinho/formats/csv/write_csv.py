"""Writing delimited text, in which no cell may become a formula in a spreadsheet."""

import codecs
from collections.abc import Iterator

import orjson
import polars as pl

from vizinho.formats.dialect import Dialect

_FORMULA = r"^(\s*[-+=@＝＋－＠]|[\t\r])"
_CURRENCY = r"([A-Z]{0,2}\p{Sc}\s?)?"
# What begins with a sign and yet computes nothing: a number as people write it, or a dash.
# Apart from the grammar that reads numbers, so that widening that one never lets a formula through.
_HARMLESS = (
    rf"^\s*(-*|\+|[-+]?\s?{_CURRENCY}[.,]?\d[\d.,'\s]*([eE][-+]?\d+)?\s?[%\p{{Sc}}]?"
    r"|[-+](?i:inf|infinity|nan))\s*$"
)


def write_delimited(frames: Iterator[pl.DataFrame], dialect: Dialect) -> Iterator[bytes]:
    """Yield delimited text, with an apostrophe before any cell that would be a formula."""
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
    # Numbered, because Polars would take a name like ^a$ for a pattern.
    flat = pl.DataFrame({str(at): _flat(column) for at, column in enumerate(frame)})
    text = pl.col(pl.String)
    if any(flat.select(_is_formula(text).any()).rows()[0] if pl.String in flat.dtypes else ()):
        flat = flat.with_columns(
            pl.when(_is_formula(text)).then("'" + text).otherwise(text).name.keep()
        )
    return flat.write_csv(
        include_header=False,
        separator=dialect.delimiter or ",",
        line_terminator=dialect.line_end,
        decimal_comma=dialect.decimal == ",",
        # Between spaces, an empty cell would vanish.
        null_value='""' if dialect.delimiter == " " else "",
    )


def _is_formula(text: pl.Expr) -> pl.Expr:
    return text.str.contains(_FORMULA) & ~text.str.contains(_HARMLESS)


def _flat(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested():
        texts = [
            None if v is None else orjson.dumps(v, default=str).decode() for v in column.to_list()
        ]
        return pl.Series(texts, dtype=pl.String)
    if column.dtype in (pl.Duration, pl.Binary):
        return pl.Series([None if v is None else str(v) for v in column], dtype=pl.String)
    return column.cast(pl.String) if column.dtype in (pl.Categorical, pl.Enum) else column
