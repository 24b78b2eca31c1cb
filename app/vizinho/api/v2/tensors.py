"""A tensor's elements, from and to JSON or the binary extension."""

import math
import struct
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vizinho.api.v2.messages import Datatype, InputTensor
from vizinho.errors import InvalidInputError

# Elements become Python objects this many at a time, so that other threads get their turn.
PIECE_ELEMENTS = 2**16

_LENGTH = struct.Struct("<I")
_JSON_TYPES: dict[str, set[type]] = {
    "BOOL": {bool},
    "UINT": {int},
    "INT": {int},
    "FP": {int, float},
    "BYTES": {str},
}

Tensor = NDArray[Any]


def read_tensors(tensors: list[InputTensor], binary: memoryview) -> dict[str, Tensor]:
    """Return each tensor by name. Those sent in binary share out `binary`, in order."""
    arrays = {}
    for tensor in tensors:
        size = tensor.parameters.binary_data_size if tensor.parameters else None
        if tensor.name in arrays:
            raise _refusal(tensor, "is given twice")
        if tensor.data is not None and size is None:
            flat = _from_json(tensor, tensor.data)
        elif tensor.data is None and size is not None:
            if size > len(binary):
                raise _refusal(tensor, f"needs {size} binary bytes, but {len(binary)} are left")
            flat, binary = _from_binary(tensor, binary[:size]), binary[size:]
        else:
            raise _refusal(tensor, "needs either `data` or the parameter `binary_data_size`")
        if len(flat) != math.prod(tensor.shape):
            raise _refusal(tensor, f"has {len(flat)} elements, but its shape is {tensor.shape}")
        arrays[tensor.name] = flat.reshape(tensor.shape)
    if binary:
        raise InvalidInputError(f"{len(binary)} bytes after the JSON belong to no tensor.")
    return arrays


def as_cells(array: Tensor) -> list[Any]:
    """Return what JSON would have carried. A binary tensor has no null, so NaN stands for it."""
    cells = []
    step = max(1, PIECE_ELEMENTS * len(array) // array.size)
    for start in range(0, len(array), step):
        piece = array[start : start + step]
        if piece.dtype.kind == "f" and (is_missing := np.isnan(piece)).any():
            piece = piece.astype(object)
            piece[is_missing] = None
        cells += piece.tolist()
    return cells


def numpy_type(datatype: Datatype) -> np.dtype[Any]:
    name = "object" if datatype == "BYTES" else datatype.lower().replace("fp", "float")
    return np.dtype(name).newbyteorder("<")


def as_binary(array: Tensor) -> bytes:
    if array.dtype != object:
        return array.tobytes()
    # Binary has no null, and no label is empty.
    texts = ((text or "").encode() for text in array.ravel().tolist())
    return b"".join([_LENGTH.pack(len(text)) + text for text in texts])


def _from_json(tensor: InputTensor, data: list[Any]) -> Tensor:
    if len(tensor.shape) == 2 and data and isinstance(data[0], list):
        if not all(isinstance(row, list) and len(row) == tensor.shape[1] for row in data):
            raise _refusal(tensor, f"has a row that does not fit its shape, {tensor.shape}")
        data = list(chain.from_iterable(data))
    allowed = _JSON_TYPES[tensor.datatype.rstrip("0123456789")] | {type(None)}
    if not allowed.issuperset(map(type, data)):
        at = next(at for at, element in enumerate(data) if type(element) not in allowed)
        raise _refusal(tensor, f"is {tensor.datatype}, but its element {at} is not")
    # Numbers stay as they were written, so that the answer is the one that `/predict` gives.
    return np.array(data, object)


def _from_binary(tensor: InputTensor, data: memoryview) -> Tensor:
    if tensor.datatype == "BYTES":
        return np.array(_texts(tensor, bytes(data)), object)
    dtype = numpy_type(tensor.datatype)
    if len(data) % dtype.itemsize:
        raise _refusal(tensor, f"has {len(data)} bytes, which is not a whole number of elements")
    return np.frombuffer(data, dtype)


def _texts(tensor: InputTensor, data: bytes) -> list[str]:
    texts: list[str] = []
    end, most = 0, math.prod(tensor.shape)
    while end < len(data):
        if len(texts) > most:
            raise _refusal(tensor, f"has more elements than its shape, {tensor.shape}")
        start = end + _LENGTH.size
        end = start + int.from_bytes(data[end:start], "little")
        if end > len(data):
            raise _refusal(tensor, f"ends inside its element {len(texts)}")
        try:
            texts.append(data[start:end].decode())
        except UnicodeDecodeError:
            raise _refusal(tensor, f"is not UTF-8 in its element {len(texts)}") from None
    return texts


def _refusal(tensor: InputTensor, problem: str) -> InvalidInputError:
    return InvalidInputError(f"Input '{tensor.name}' {problem}.")
