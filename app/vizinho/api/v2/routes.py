"""The protocol's routes."""

from functools import partial
from importlib import metadata

from fastapi import APIRouter, Request, Response

from vizinho.api.openapi import NO_QUERY, Name, json_body
from vizinho.api.predict.dispatch import Prediction, answer_by_size, read_body
from vizinho.api.public import check_public
from vizinho.api.service import Service, TheService
from vizinho.api.spool import Spool
from vizinho.api.telemetry.requests import DATASET
from vizinho.api.v2.inference import Inference, check_version
from vizinho.api.v2.inputs import describe_inputs
from vizinho.api.v2.messages import (
    InferenceError,
    InferRequest,
    InferResponse,
    ModelMetadata,
    ModelReady,
    ServerMetadata,
)
from vizinho.api.v2.outputs import describe_outputs
from vizinho.catalog import Snapshot
from vizinho.errors import InvalidInputError
from vizinho.models.predictions import PredictOptions
from vizinho.query.plan import Plan

router = APIRouter(
    prefix="/v2",
    tags=["Open Inference Protocol"],
    responses={"default": {"model": InferenceError, "description": "An error"}},
)
reading_route = partial(router.get, dependencies=NO_QUERY)
# These do without dependencies, which take FastAPI longer than the search takes.
inference_route = partial(
    router.post,
    response_model=InferResponse,
    responses={200: {"content": {"application/octet-stream": {}}}},
)


@reading_route("/", include_in_schema=False)
@reading_route("")
async def server_metadata() -> ServerMetadata:
    """Name the server and the extensions that it supports."""
    version = metadata.version("vizinho")
    return ServerMetadata(name="vizinho", version=version, extensions=["binary_tensor_data"])


@reading_route("/health/live")
async def server_live() -> dict[str, bool]:
    """Answer 200 whenever the process answers at all."""
    return {"live": True}


@reading_route("/health/ready")
async def server_ready(service: TheService) -> dict[str, bool]:
    """Answer as `/health` does."""
    await service.check_ready()
    return {"live": True, "ready": True}


@reading_route("/models/{name}")
async def model_metadata(name: Name, service: TheService) -> ModelMetadata:
    """Describe the tensors that a dataset takes and gives."""
    return _metadata(await service.current(name))


@reading_route("/models/{name}/versions/{version}")
async def version_metadata(name: Name, version: str, service: TheService) -> ModelMetadata:
    """The same, if `version` is the dataset's latest."""
    return _metadata(await _model(service, name, version))


@reading_route("/models/{name}/ready")
async def model_ready(name: Name, service: TheService) -> ModelReady:
    """Answer 200 if the dataset can predict."""
    await _model(service, name, None)
    return ModelReady(name=name, ready=True)


@reading_route("/models/{name}/versions/{version}/ready")
async def version_ready(name: Name, version: str, service: TheService) -> ModelReady:
    """The same, if `version` is the dataset's latest."""
    await _model(service, name, version)
    return ModelReady(name=name, ready=True)


@inference_route("/models/{name}/infer", openapi_extra=json_body(InferRequest))
async def infer(name: Name, request: Request) -> Response:
    """Predict for one `[n, d]` tensor or a tensor for each column, in JSON or in binary."""
    return await _infer(request, name, None)


@inference_route("/models/{name}/versions/{version}/infer", openapi_extra=json_body(InferRequest))
async def version_infer(name: Name, version: str, request: Request) -> Response:
    """The same, if `version` is the dataset's latest."""
    return await _infer(request, name, version)


async def _model(service: Service, name: str, version: str | None) -> Snapshot:
    snapshot = await service.current(name)
    check_version(snapshot, version)
    snapshot.required_targets()
    if not snapshot.rows:
        raise InvalidInputError(f"Model '{name}' is not ready: it has no rows. Append some first.")
    return snapshot


def _metadata(snapshot: Snapshot) -> ModelMetadata:
    return ModelMetadata(
        name=snapshot.manifest.name,
        versions=[str(snapshot.manifest.version)],
        platform="vizinho",
        inputs=describe_inputs(snapshot.table),
        outputs=describe_outputs(Plan(snapshot, PredictOptions())),
    )


async def _infer(request: Request, name: str, version: str | None) -> Response:
    service: Service = request.app.state.service
    scope = request.scope
    if scope["query_string"]:
        raise InvalidInputError(
            "This route takes no query. Put options in the body's `parameters`."
        )
    with Spool(service.spool_space) as body:
        await read_body(service, scope, request.receive, body)
        check_public(scope, await service.current(name))
        snapshot = await _model(service, name, version)
        scope[DATASET] = name, snapshot.manifest.version

        def parse() -> Prediction[Response]:
            inference = Inference(request, body.read(), snapshot, version, service.settings)
            return Prediction(
                service, scope, inference.asked, inference.instances, inference.render
            )

        return await answer_by_size(service, body.size, parse)
