"""Where a streamed table ends: before its footer, and before any padding of blank rows."""

from collections.abc import Iterable, Iterator

import polars as pl

from vizinho.formats.memory_limit import CELL_BYTES, MemoryLimit
from vizinho.formats.sniff.footer import TAIL_ROWS, line_before_footer
from vizinho.formats.sniff.row import Row
from vizinho.formats.sniff.shape import TableShape, ragged_error
from vizinho.formats.source import LINE

# More blank rows than this at the end of a scored file are a spreadsheet's padding. A judgement:
# either mistake leaves every other answer in its place.
_MOST_LAST_BLANK_ROWS = 10

Block = tuple[pl.DataFrame, list[Row]]
"""The rows that fit the table, and apart from them those of the wrong width."""


def above_footer(
    blocks: Iterable[Block], shape: TableShape, limit: MemoryLimit, least_cells: int
) -> Iterator[pl.DataFrame]:
    """Yield frames of `least_cells` or more, holding the last rows back until the end is known."""
    held: list[pl.DataFrame] = []
    ragged: list[Row] = []
    for frame, more_ragged in blocks:
        ragged += more_ragged
        if ragged and len(ragged) + (frame[LINE] > ragged[0].line).sum() > TAIL_ROWS:
            raise ragged_error(ragged[0], shape.fewest_cells)
        cells = sum(part.height * part.width for part in held)
        if cells >= least_cells and not without_blank_rows(frame[-1:]).height:
            limit.check(cells * CELL_BYTES, "The blank rows in the file")
        elif cells >= least_cells:
            earlier = pl.concat(held, how="vertical_relaxed")
            if (ready := earlier.height - max(0, TAIL_ROWS - frame.height)) > 0:
                yield earlier[:ready]
                held = [earlier[ready:]] * (ready < earlier.height)
        held += [frame] * bool(frame.height or not held)
    if held:
        yield _without_footer(pl.concat(held, how="vertical_relaxed"), ragged, shape)


def _without_footer(frame: pl.DataFrame, ragged: list[Row], shape: TableShape) -> pl.DataFrame:
    last = (without_blank_rows(frame) if shape.scoring else frame).tail(TAIL_ROWS)
    fitting = [
        Row(line, [cell or "" for cell in cells], 1 + "".join(filter(None, cells)).count("\n"))
        for cells, line in zip(last[:, :-1].cast(pl.String).rows(), last[LINE], strict=True)
    ]
    end = line_before_footer(sorted(fitting + ragged), shape)
    if ragged and (end is None or ragged[0].line <= end):
        raise ragged_error(ragged[0], shape.fewest_cells)
    if end is None and fitting and frame[LINE][-1] > fitting[-1].line:
        blank = (frame[LINE] > fitting[-1].line).sum()
        if blank > _MOST_LAST_BLANK_ROWS and shape.width > 1:
            shape.note(f"The {blank:,} blank rows under the table were left out")
            end = fitting[-1].line
    return frame if end is None else frame.filter(frame[LINE] <= end)


def without_blank_rows(frame: pl.DataFrame) -> pl.DataFrame:
    if not (frame[:, 0].has_nulls() or holds(frame[:, 0], "")):
        return frame
    numbers = pl.selectors.numeric() - pl.selectors.by_name(LINE)
    filled = numbers.is_not_null(), pl.col(pl.String).str.strip_chars() != ""
    return frame.filter(pl.any_horizontal(filled))


def holds(column: pl.Series, text: str) -> bool:
    return column.dtype == pl.String and column.str.strip_chars().eq(text).any()
