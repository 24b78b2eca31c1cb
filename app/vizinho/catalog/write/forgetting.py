"""A model names categories and labels, and must not name one after its last row has gone."""

from collections.abc import Mapping

import polars as pl

from vizinho.catalog.chunk_reader import ChunkReader
from vizinho.encoding import Encoder
from vizinho.encoding.kinds.category import MISSING_PART, RARE_PART
from vizinho.learn import Tuning

# Categories are trimmed, so none can be spelled like this.
FORGOTTEN_PART = " forgotten"


def lacks_any(stored: ChunkReader, values: Mapping[str, set[object]]) -> bool:
    """Return whether some of these columns' values is in no row. Most are in the first chunk."""
    sought = {name: own - {None} for name, own in values.items()}
    for chunk in stored.chunks():
        if not (sought := {name: own for name, own in sought.items() if own}):
            break
        rows = stored.frame(chunk, list(sought))
        for name, own in sought.items():
            # Unnamed, or Polars would take a name such as ^a$ for a pattern.
            cells = rows[name].alias("")
            own -= set(cells.filter(cells.is_in(pl.Series(list(own)).implode())).unique())
    return any(sought.values())


def without_lost_values(tuning: Tuning, encoder: Encoder) -> Tuning:
    """Unname the terms of categories that no row has. They still count towards typical weights."""
    fits = encoder.category_fits
    terms = [
        term.model_copy(update={"part": FORGOTTEN_PART})
        if term.column in fits
        and term.part not in fits[term.column].spellings.places
        and term.part not in (MISSING_PART, RARE_PART)
        else term
        for term in tuning.terms
    ]
    return tuning.model_copy(update={"terms": terms})
