"""Column names: making them unique, and finding the one that a user means."""

import difflib
import unicodedata
from collections import Counter
from collections.abc import Sequence

# How many values a message lists, and how much of each, so that it stays readable.
SHOWN = 5
_LONGEST_QUOTE = 80
_INVISIBLE = dict.fromkeys(map(ord, "\0\ufeff\u200b\u200e\u200f\u2060\u00ad"))


def fold(name: str) -> str:
    """Return what is left of a name without its case, spacing and Unicode form."""
    plain = unicodedata.normalize("NFKC", name).casefold().translate(_INVISIBLE)
    return "".join(plain.replace("_", " ").split())


def match_column(name: str, columns: Sequence[str]) -> str | None:
    """Return the column so named, else the only one that fits across case, spacing and form."""
    if name in columns:
        return name
    folded = fold(name)
    fitting = [column for column in columns if fold(column) == folded]
    return fitting[0] if len(fitting) == 1 else None


def unknown_column(name: str, columns: Sequence[str]) -> str:
    """Say that there is no such column, and suggest the nearest name."""
    folded = [fold(column) for column in columns]
    nearest = difflib.get_close_matches(fold(name[:200]), folded, n=1)
    if nearest:
        alike = [column for column, key in zip(columns, folded, strict=True) if key == nearest[0]]
        return f"There is no column {quoted(name)}. Did you mean {' or '.join(map(quoted, alike))}?"
    return f"There is no column {quoted(name)}. The columns are {listed(columns, most=30)}."


def quoted(value: object) -> str:
    """Show a user's value in a message, cut short if it is long."""
    text = repr(value)
    return text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "…"


def listed(values: Sequence[object], total: int | None = None, most: int = SHOWN) -> str:
    """Show the first few values, and how many more there are."""
    shown = values[:most]
    more = (len(values) if total is None else total) - len(shown)
    return ", ".join(map(quoted, shown)) + (f" and {more:,} more" if more else "")


def name_columns(cells: Sequence[str], notes: list[str]) -> dict[str, str]:
    """Map a unique, trimmed name to each header cell; a blank one is named for its position."""
    trimmed = [cell.translate(_INVISIBLE).strip() for cell in cells]
    written = set(trimmed)
    uses: Counter[str] = Counter()
    names: dict[str, str] = {}
    for position, (cell, text) in enumerate(zip(cells, trimmed, strict=True), 1):
        name = stem = text or f"column_{position}"
        while name in names or (name != text and name in written):
            uses[stem] += 1
            name = f"{stem}_{uses[stem] + 1}"
        if text and name != text and uses[stem] == 1:
            notes.append(f"Several columns are called {quoted(text)}; the second is {quoted(name)}")
        names[name] = cell
    return names


def renamed(names: dict[str, str]) -> dict[str, str]:
    """Keep the columns whose name differs from their header cell."""
    return {name: cell for name, cell in names.items() if name != cell}
