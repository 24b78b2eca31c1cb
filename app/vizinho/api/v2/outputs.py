"""A plan's outputs as tensors. The first is always the prediction."""

import numpy as np
import orjson
import polars as pl

from vizinho.api.v2.messages import Datatype, TensorMetadata
from vizinho.api.v2.tensors import Tensor, numpy_type
from vizinho.catalog import Snapshot
from vizinho.catalog.chunk_reader import id_dtype
from vizinho.query.answer_size import NUMBER_BYTES
from vizinho.query.outputs import Answer, Array
from vizinho.query.plan import Plan

_DATATYPES: dict[object, Datatype] = {pl.Int64: "INT64", pl.Float64: "FP64", pl.Boolean: "BOOL"}


def datatype_of(array: Array, snapshot: Snapshot) -> Datatype:
    dtypes = {
        "number": pl.Float64,
        "label": snapshot.model.target.dtype,
        "id": id_dtype(snapshot.table),
    }
    return _DATATYPES.get(dtypes.get(array.holds), "BYTES")


def as_tensor(array: Array, answer: Answer) -> Tensor:
    values = array.values(answer)
    if array.holds == "labels":  # A tensor cannot be ragged, so each list goes as JSON text.
        values = [orjson.dumps(labels).decode() for labels in values]
    elif array.holds == "rows":
        values = [[orjson.dumps(row).decode() for row in rows] for rows in values]
    return np.asarray(values, numpy_type(datatype_of(array, answer.snapshot)))


def tensor_bytes(tensor: Tensor) -> int:
    """Return about what a tensor takes on its way out, as Python objects and then as JSON."""
    texts = sum(map(len, tensor.ravel().tolist())) if tensor.dtype == object else 0
    return texts + tensor.size * NUMBER_BYTES


def describe_outputs(plan: Plan) -> list[TensorMetadata]:
    """Describe outputs that have one value for each instance, as the default ones do."""
    return [
        TensorMetadata(name=name, datatype=datatype_of(array, plan.snapshot), shape=[-1])
        for name, array in plan.arrays.items()
    ]
