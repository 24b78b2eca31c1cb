"""Aligned columns of plain text."""

from collections.abc import Mapping, Sequence
from typing import Any

from rich.cells import cell_len

from vizinho.cli.escaping import printable

Row = Mapping[str, Any]


class Measure(float):
    """A number that may be shown rounded. A label never is."""


def table(rows: Sequence[Row]) -> list[str]:
    """Return the lines of a table, without the columns that are empty. No cell is cut short."""
    columns = []
    for heading in dict.fromkeys(heading for row in rows for heading in row):
        values = [row.get(heading) for row in rows]
        if kinds := {type(value) for value in values if value is not None}:
            cells = [printable(cell) for cell in (heading, *map(written, values))]
            columns.append(_padded(cells, right=kinds <= {int, float, Measure}))
    return ["  ".join(cells).rstrip() for cells in zip(*columns, strict=True)]


def written(value: object) -> str:
    if isinstance(value, Measure):
        return f"{value:.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:.6g}"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list | tuple):
        return ", ".join(map(written, value))
    return "" if value is None else str(value)


def _padded(cells: list[str], right: bool) -> list[str]:
    widths = [cell_len(cell) for cell in cells]
    widest = max(widths)
    gaps = [" " * (widest - width) for width in widths]
    padded = [gap + cell if right else cell + gap for cell, gap in zip(cells, gaps, strict=True)]
    return [padded[0], "-" * widest, *padded[1:]]
