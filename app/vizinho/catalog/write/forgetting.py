"""A model names categories and labels, and must not name one after its last row has gone."""

import re
from collections.abc import Mapping
from typing import TypeVar

import polars as pl

from vizinho.catalog.chunk_reader import ChunkReader
from vizinho.encoding import Encoder
from vizinho.encoding.kinds.category import MISSING_PART, RARE_PART
from vizinho.formats.names import quoted
from vizinho.learn import Tuning
from vizinho.learn.network import Input
from vizinho.learn.tuning import Term
from vizinho.tables import Schema

Named = TypeVar("Named", Term, Input)

# Categories are trimmed, so none can be spelled like this.
FORGOTTEN_PART = " forgotten"
# From a quote to its match, or to the end if `quoted` cut it short.
_QUOTED = re.compile(r"""(['"]).*?(?:\1|$)""")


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


def without_cells(notes: list[str], table: Schema) -> list[str]:
    """Keep the notes that quote nothing but column names. Any other may quote a removed row."""
    names = set(map(quoted, table.names))
    return [note for note in notes if names.issuperset(m[0] for m in _QUOTED.finditer(note))]


def without_lost_values(tuning: Tuning, encoder: Encoder) -> Tuning:
    """Unname the categories that no row has. Terms still count towards typical weights."""
    fits = encoder.category_fits

    def unnamed(parts: list[Named]) -> list[Named]:
        return [
            one.model_copy(update={"part": FORGOTTEN_PART})
            if one.column in fits
            and one.part not in fits[one.column].spellings.places
            and one.part not in (MISSING_PART, RARE_PART)
            else one
            for one in parts
        ]

    if network := tuning.network:
        network = network.model_copy(update={"inputs": unnamed(network.inputs)})
    return tuning.model_copy(update={"terms": unnamed(tuning.terms), "network": network})
