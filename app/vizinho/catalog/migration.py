"""Reading a dataset that was stored in format 1."""

from collections import Counter

import numpy as np
import polars as pl

from vizinho.catalog.model import FittedModel
from vizinho.encoding.gaps import count_gaps
from vizinho.storage import Reader
from vizinho.tables import Schema


def upgraded(model: FittedModel, reader: Reader, notes: list[str]) -> FittedModel:
    """Format 1 recorded no units, so the notes and the first rows tell what 12% means."""
    first = [pl.read_ipc_stream(reader.chunk_data(chunk.number)) for chunk in reader.chunks()[:1]]
    rows = first[0] if first else pl.DataFrame(schema=model.table.dtypes())

    def largest(name: str) -> float:
        return float(np.fmax.reduce(np.abs(rows[name].to_numpy()), initial=0))

    model.table = model.encoder.table = model.table.completed(largest, notes)
    return model


def vector_gaps(table: Schema, reader: Reader) -> dict[str, int]:
    """Count the rows that lack any number of a vector. Format 1 counted those that lack all."""
    names = [column.name for column in table.stored if column.holds == "vector"]
    gaps = Counter[str]()
    for chunk in reader.chunks() if names else ():
        gaps.update(count_gaps(pl.read_ipc_stream(reader.chunk_data(chunk.number), columns=names)))
    return +gaps
