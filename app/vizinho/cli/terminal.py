"""Text for a terminal: users' values made safe, and aligned in columns."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

# Control characters, and those that reorder or break a line.
_ACTIVE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spell out every character that a terminal would act on."""
    return _ACTIVE.sub(lambda found: ascii(found[0])[1:-1], text)


class Rounded(float):
    """A number that may be shown rounded. A label never is."""


def tabulate(rows: Sequence[Mapping[str, Any]]) -> list[str]:
    """Return the lines of a table, without the columns that are empty. No cell is cut short."""
    columns = []
    for heading in dict.fromkeys(heading for row in rows for heading in row):
        values = [row.get(heading) for row in rows]
        if kinds := {type(value) for value in values if value is not None}:
            cells = [printable(cell) for cell in (heading, *map(written, values))]
            columns.append(_padded(cells, right=kinds <= {int, float, Rounded}))
    return ["  ".join(cells).rstrip() for cells in zip(*columns, strict=True)]


def written(value: object) -> str:
    if isinstance(value, Rounded):
        return f"{value:.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:.6g}"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list | tuple):
        return ", ".join(map(written, value))
    return "" if value is None else str(value)


def _padded(cells: list[str], right: bool) -> list[str]:
    widths = [_width(cell) for cell in cells]
    widest = max(widths)
    gaps = [" " * (widest - width) for width in widths]
    padded = [gap + cell if right else cell + gap for cell, gap in zip(cells, gaps, strict=True)]
    return [padded[0], "-" * widest, *padded[1:]]


def _width(text: str) -> int:
    """Count terminal columns: none for a combining or format character, two for a wide one."""
    if text.isascii():
        return len(text)
    shown = (char for char in text if unicodedata.category(char) not in ("Mn", "Me", "Cf"))
    return sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in shown)
