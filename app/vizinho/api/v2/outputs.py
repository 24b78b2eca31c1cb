"""A plan's outputs as tensors. The first is always the prediction."""

import numpy as np
import orjson
import polars as pl

from vizinho.api.v2.messages import Datatype, TensorMetadata
from vizinho.api.v2.tensors import Tensor, numpy_type
from vizinho.catalog.chunk_reader import id_dtype
from vizinho.query.answer import Answer
from vizinho.query.answer_size import NUMBER_BYTES
from vizinho.query.outputs import Array, labels_as_floats
from vizinho.query.plan import Plan

_DATATYPES: dict[object, Datatype] = {pl.Int64: "INT64", pl.Float64: "FP64", pl.Boolean: "BOOL"}


def arrays_by_name(plan: Plan) -> dict[str, Array]:
    return {array.name: array for array in plan.arrays}


def datatype_of(array: Array, plan: Plan) -> Datatype:
    dtype = id_dtype(plan.snapshot.table) if array.holds == "id" else plan.dtype_of(array)
    datatype = _DATATYPES.get(dtype, "BYTES")
    # Only a float has a value that stands for none.
    return (
        "FP64" if array.holds == "label" and plan.may_be_null and datatype != "BYTES" else datatype
    )


def as_tensor(array: Array, datatype: Datatype, answer: Answer) -> Tensor:
    """A null is NaN among numbers, and None among texts."""
    values = array.values(answer)
    if array.holds == "labels":  # A tensor cannot be ragged, so each list goes as JSON text.
        values = [orjson.dumps(labels).decode() for labels in values]
    elif array.holds == "label" and datatype == "FP64":
        return labels_as_floats(values)
    return np.asarray(values, numpy_type(datatype))


def tensor_bytes(tensor: Tensor) -> int:
    """Return about what a tensor takes on its way out, as Python objects and then as JSON."""
    texts = sum(map(len, filter(None, tensor.ravel().tolist()))) if tensor.dtype == object else 0
    return texts + tensor.size * NUMBER_BYTES


def describe_outputs(plan: Plan) -> list[TensorMetadata]:
    """Describe outputs that have one value for each instance, as the default ones do."""
    return [
        TensorMetadata(name=name, datatype=datatype_of(array, plan), shape=[-1])
        for name, array in arrays_by_name(plan).items()
    ]
