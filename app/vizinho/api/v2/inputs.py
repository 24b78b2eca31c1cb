"""The tensors that a dataset takes, and the instances that they stand for."""

import math
from typing import Any

from vizinho.api.large_json import DICT_BYTES, LIST_BYTES, QUOTE_BYTES, VALUE_BYTES
from vizinho.api.v2.messages import InputTensor, TensorMetadata
from vizinho.api.v2.tensors import Tensor, as_cells
from vizinho.errors import InvalidInputError
from vizinho.tables import Column, Schema

MATRIX = "features"


def describe_inputs(table: Schema) -> list[TensorMetadata]:
    if all(map(_is_numeric, table.features)):
        return [TensorMetadata(name=MATRIX, datatype="FP64", shape=[-1, _width(table)])]
    return [
        TensorMetadata(
            name=column.name,
            datatype="FP64" if _is_numeric(column) else "BYTES",
            shape=[-1, column.size] if column.kind == "vector" else [-1],
        )
        for column in table.features
    ]


def instances_bytes(tensors: list[InputTensor], binary_bytes: int) -> int:
    """Return about what the instances will take, going by the tensors' shapes."""
    total = 0
    for tensor in tensors:
        # A shape that the data cannot fill is refused later, in better words.
        count = min(math.prod(tensor.shape), len(tensor.data or ()) + binary_bytes)
        total += count * (VALUE_BYTES + (2 * QUOTE_BYTES if tensor.datatype == "BYTES" else 0))
    rows = min(tensors[0].shape[0], len(tensors[0].data or ()) + binary_bytes)
    return total + binary_bytes + rows * (LIST_BYTES if len(tensors) == 1 else DICT_BYTES)


def as_instances(tensors: dict[str, Tensor], table: Schema) -> list[Any]:
    """Return one matrix, whatever its name, or a tensor for each column, as JSON instances."""
    if len(tensors) > 1:
        return _by_name(tensors, table)
    ((name, tensor),) = tensors.items()
    matrix, features = tensor.reshape(len(tensor), -1), table.features
    if matrix.shape[1] != _width(table):
        raise InvalidInputError(
            f"Input '{name}' has shape {list(tensor.shape)}. Send one tensor of shape "
            f"[n, {_width(table)}], or one for each of: {', '.join(one.name for one in features)}."
        )
    if len(features) == 1 or all(column.kind != "vector" for column in features):
        return as_cells(matrix)
    columns, start = {}, 0
    for column in features:
        columns[column.name] = matrix[:, start : start + column.size]
        start += column.size
    return _by_name(columns, table)


def _by_name(tensors: dict[str, Tensor], table: Schema) -> list[Any]:
    first, count = next((name, len(tensor)) for name, tensor in tensors.items())
    vectors = {column.name for column in table.features if column.kind == "vector"}
    columns = []
    for name, tensor in tensors.items():
        if len(tensor) != count:
            raise InvalidInputError(
                f"Input '{name}' has {len(tensor)} rows, but '{first}' has {count}."
            )
        # Many clients send a column as [n, 1].
        is_column = tensor.size == count and name not in vectors
        columns.append(as_cells(tensor.ravel() if is_column else tensor))
    return [dict(zip(tensors, cells, strict=True)) for cells in zip(*columns, strict=True)]


def _is_numeric(column: Column) -> bool:
    return column.kind in ("number", "vector")


def _width(table: Schema) -> int:
    return sum(column.size for column in table.features)
