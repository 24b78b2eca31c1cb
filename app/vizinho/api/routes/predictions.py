"""Predict for JSON instances, or for a file of them, or only list their neighbours."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from vizinho.api.download import spooled
from vizinho.api.large_json import itself, parse_large_json
from vizinho.api.openapi import NO_QUERY, Name, file_body, json_body
from vizinho.api.predict.dispatch import as_response, predict_json, read_body
from vizinho.api.predict.files import predict_file
from vizinho.api.service import TheService
from vizinho.api.spool import Spool
from vizinho.catalog import Snapshot
from vizinho.models.predictions import (
    NeighborsRequest,
    NeighborsResponse,
    PredictRequest,
    PredictResponse,
    ScoreOptions,
)
from vizinho.query.find_neighbours import NeighboursPlan

router = APIRouter(tags=["predictions"])


@router.post(
    "/predict",
    response_model=PredictResponse,
    dependencies=NO_QUERY,
    openapi_extra=json_body(PredictRequest),
)
async def predict(request: Request, service: TheService) -> Response:
    """Predict a class or a number for each instance, from its k nearest rows."""
    return as_response(await predict_json(service, request.scope, request.receive))


@router.post(
    "/datasets/{name}/predict",
    response_class=Response,
    responses={200: {"description": "The file with its predictions", "content": {"*/*": {}}}},
    openapi_extra=file_body("area,bedrooms,district\n80,2,Pinheiros\n55,1,Mooca\n"),
)
async def score_file(
    name: Name, options: Annotated[ScoreOptions, Query()], request: Request, service: TheService
) -> Response:
    """Return a file's rows with a `prediction` column, in the format and dialect it came in."""
    return await predict_file(service, request, name, options)


@router.post(
    "/datasets/{name}/neighbors",
    response_model=NeighborsResponse,
    dependencies=NO_QUERY,
    openapi_extra=json_body(NeighborsRequest),
)
async def neighbors(name: Name, request: Request, service: TheService) -> Response:
    """List the rows nearest to each instance, or to each of some stored rows."""
    limits = service.settings

    def work(only_if_quick: bool) -> Response:
        asked = parse_large_json(NeighborsRequest, body.read(), "instances", itself, limits)

        def found_in(snapshot: Snapshot) -> Response:
            plan = NeighboursPlan(snapshot, asked, limits)
            if only_if_quick:
                plan.check_quick(len(asked.instances or asked.ids or ()))
            return as_response(plan.render())

        return spooled(service.catalog.using(name, found_in), service.spool_space)

    with Spool(service.spool_space) as body:
        await read_body(service, request.scope, request.receive, body)
        return await service.run_by_size(body.size, work)
