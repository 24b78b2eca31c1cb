"""A missing value where no stored row has one, which more often is a fault than a fact."""

from collections.abc import Container, Iterable

from vizinho.formats.names import listed
from vizinho.tables import Column

_EFFECTS = {"category": "equally far from all values", "text": "an empty text"}


def gap_notes(lacking: Iterable[Column], stored_gaps: Container[str]) -> list[str]:
    """Say what the instances' missing values count as, in the features that no row lacks."""
    by_effect: dict[str, list[str]] = {}
    for column in lacking:
        if column.name not in stored_gaps:
            effect = _EFFECTS.get(column.kind, "typical: the median, or a number's `fill`")
            by_effect.setdefault(effect, []).append(column.name)
    return [
        f"No stored row lacks {listed(names)}, but an instance does. It counts as {effect}"
        for effect, names in by_effect.items()
    ]
