"""What the routes declare, for validation and for the OpenAPI schema."""

from typing import Annotated, Any

from fastapi import Depends, FastAPI, Path, Query
from pydantic import BaseModel

from vizinho.api.problems import MEDIA_TYPE
from vizinho.models.datasets import NAME_PATTERN
from vizinho.models.options import Strict
from vizinho.models.problems import Problem

REFERENCE = "#/components/schemas/{model}"
EXAMPLE_TABLE = """area,bedrooms,district,price
45,1,Pinheiros,540000
82,2,Pinheiros,910000
78,2,Mooca,560000
120,3,Mooca,830000
60,2,Mooca,450000
"""

Name = Annotated[str, Path(pattern=NAME_PATTERN, openapi_examples={"houses": {"value": "houses"}})]


async def _no_query(_: Annotated[Strict, Query()]) -> None:
    """Refuses any query parameter."""


NO_QUERY = [Depends(_no_query)]
ERRORS: dict[int | str, dict[str, Any]] = {
    "default": {
        "description": "An error",
        "content": {MEDIA_TYPE: {"schema": {"$ref": REFERENCE.format(model="Problem")}}},
    }
}


def json_body(model: type[BaseModel]) -> dict[str, Any]:
    """Declare a body that the route reads itself, because FastAPI would trust `Content-Type`."""
    schema = model.model_json_schema(ref_template=REFERENCE)
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}


def file_body(example: str = EXAMPLE_TABLE) -> dict[str, Any]:
    return {
        "requestBody": {
            "description": "CSV, xlsx, xls, ods, Parquet, Arrow, JSON, ARFF or libsvm; zipped too.",
            "required": True,
            "content": {
                "text/csv": {"schema": {"type": "string"}, "example": example},
                "application/octet-stream": {"schema": {"type": "string", "format": "binary"}},
            },
        }
    }


def form_body() -> dict[str, Any]:
    """Declare only an upload's main fields: Swagger UI sends a placeholder for each it sees."""
    schema = {
        "type": "object",
        "description": "Any option of `PUT /datasets/{name}` may be a field too.",
        "required": ["file", "name"],
        "properties": {
            "file": {"type": "string", "format": "binary"},
            "name": {"type": "string", "pattern": NAME_PATTERN, "examples": ["my-table"]},
            "target": {
                "type": "string",
                "description": "The column to predict; `-1` is the last.",
                "examples": ["-1"],
            },
        },
    }
    return {
        "requestBody": {"required": True, "content": {"multipart/form-data": {"schema": schema}}}
    }


def describe(app: FastAPI) -> dict[str, Any]:
    """Return the app's schema with what FastAPI cannot see: the bodies' models and the key."""
    document = FastAPI.openapi(app)
    schemas = document["components"]["schemas"]
    bodies = [
        content["schema"]
        for path in document["paths"].values()
        for operation in path.values()
        for content in operation.get("requestBody", {}).get("content", {}).values()
    ]
    for schema in [Problem.model_json_schema(ref_template=REFERENCE), *bodies]:
        if name := schema.get("title"):
            schemas |= schema.pop("$defs", {}) | {name: dict(schema)}
            schema.clear()
            schema["$ref"] = REFERENCE.format(model=name)
    document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    document["security"] = [{"key": []}, {}]
    return document
