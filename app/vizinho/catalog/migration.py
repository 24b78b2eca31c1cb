"""Reading a dataset that was stored in format 1."""

import numpy as np
import polars as pl

from vizinho.catalog.model import FittedModel
from vizinho.storage import Reader


def upgraded(model: FittedModel, reader: Reader, notes: list[str]) -> FittedModel:
    """Format 1 recorded no units, so the notes and the first rows tell what 12% means."""
    first = [pl.read_ipc_stream(reader.chunk_data(chunk.number)) for chunk in reader.chunks()[:1]]
    rows = first[0] if first else pl.DataFrame(schema=model.table.dtypes())

    def largest(name: str) -> float:
        return float(np.fmax.reduce(np.abs(rows[name].to_numpy()), initial=0))

    model.table = model.encoder.table = model.table.completed(largest, notes)
    return model
