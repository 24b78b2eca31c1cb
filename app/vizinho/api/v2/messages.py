"""The protocol's JSON objects."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from vizinho.models.options import FlagOrColumns, ResponseModel, Strict
from vizinho.models.predictions import PredictOptions, TextFilters

Unsigned = Literal["UINT8", "UINT16", "UINT32", "UINT64"]
Signed = Literal["INT8", "INT16", "INT32", "INT64"]
Datatype = Literal["BOOL", Unsigned, Signed, "FP16", "FP32", "FP64", "BYTES"]

EXAMPLE: dict[str, Any] = {
    "inputs": [
        {"name": "area", "datatype": "FP64", "shape": [1], "data": [80]},
        {"name": "bedrooms", "datatype": "INT64", "shape": [1], "data": [2]},
        {"name": "district", "datatype": "BYTES", "shape": [1], "data": ["Pinheiros"]},
    ],
    "parameters": {"k": 3, "weights": "distance"},
}


class TensorParameters(Strict):
    content_type: str | None = None
    """A hint that MLServer's clients add; it has no effect."""


class InputParameters(TensorParameters):
    binary_data_size: int | None = Field(None, ge=0, strict=True)
    """The tensor's data are this many of the bytes that follow the JSON."""


class InputTensor(Strict):
    name: str
    datatype: Datatype
    shape: list[Annotated[int, Field(ge=1, lt=2**63, strict=True)]] = Field(
        min_length=1, max_length=2
    )
    data: list[Any] | None = None
    """In row order, flat or nested."""
    parameters: InputParameters | None = None


class OutputParameters(TensorParameters):
    binary_data: bool | None = None


class RequestedOutput(Strict):
    name: str
    parameters: OutputParameters | None = None


class InferParameters(TextFilters, PredictOptions, TensorParameters):
    model_config = ConfigDict(strict=True)

    neighbors: FlagOrColumns = False
    """As for `/predict`; columns may be one string, with commas between them."""
    binary_data_output: bool = False
    """Send the outputs in binary."""
    timeout: int | None = None
    """Triton's clients send it for Triton's scheduler; it has no effect."""
    priority: int | None = None
    """Likewise."""


class InferRequest(Strict):
    model_config = ConfigDict(json_schema_extra={"examples": [EXAMPLE]})

    id: str | None = None
    model_name: str | None = None
    """KServe's client repeats it here; the path decides."""
    inputs: list[InputTensor] = Field(min_length=1)
    outputs: list[RequestedOutput] | None = Field(None, max_length=16)
    parameters: InferParameters | None = None


class TensorMetadata(ResponseModel):
    name: str
    datatype: Datatype
    shape: list[int]


class OutputTensor(TensorMetadata):
    data: list[Any] | None = None
    parameters: dict[str, int] | None = None


class InferResponse(ResponseModel):
    model_name: str
    model_version: str
    id: str | None = None
    parameters: dict[str, int | str]
    outputs: list[OutputTensor]


class ModelMetadata(ResponseModel):
    name: str
    versions: list[str]
    platform: str
    inputs: list[TensorMetadata]
    outputs: list[TensorMetadata]


class ModelReady(ResponseModel):
    name: str
    ready: bool


class ServerMetadata(ResponseModel):
    name: str
    version: str
    extensions: list[str]


class InferenceError(ResponseModel):
    error: str
