"""Predict for JSON instances, or for a file of them, or only list their neighbours."""

import json
from functools import partial
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse
from starlette.background import BackgroundTask

from vizinho.api.bodies import saved_file
from vizinho.api.download import spooled
from vizinho.api.large_json import itself, parse_large_json
from vizinho.api.openapi import NO_QUERY, Name, file_body, json_body
from vizinho.api.predict.dispatch import as_response, predict_json, read_body
from vizinho.api.predict.plans import plan_for
from vizinho.api.service import TheService
from vizinho.api.spool import PIECE_BYTES, Spool
from vizinho.api.telemetry.requests import PREDICTED
from vizinho.catalog import Snapshot
from vizinho.models.predictions import (
    NOTES_HEADER,
    NeighborsRequest,
    NeighborsResponse,
    PredictRequest,
    PredictResponse,
    ScoreOptions,
)
from vizinho.query.find_neighbours import NeighboursPlan
from vizinho.query.score_file import ScoredFile, score

router = APIRouter(tags=["predictions"])

# nginx allows 4 KiB for all of an answer's headers. Escaped, a character takes up to 12 bytes.
MAX_NOTES_BYTES, MAX_NOTE = 3000, 240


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
    async with saved_file(request, service, options, ScoreOptions) as (file, options):
        # The answer is whole on disk before it is sent, so a bad last row is still a clear error.
        out = file.with_name("answer")

        def work(only_if_quick: bool) -> ScoredFile:
            def scored_by(snapshot: Snapshot) -> ScoredFile:
                plan = plan_for(service, request.scope, snapshot, options)
                return score(plan, file, options, out, only_if_quick)

            return service.catalog.using(name, scored_by)

        scored = await service.run_by_size(file.stat().st_size, work)
        request.scope[PREDICTED] = scored.rows, "file"
        response = _sent_from(out, scored.media_type)
    if scored.notes:
        response.headers[NOTES_HEADER] = _as_header(scored.notes)
    return response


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


def _as_header(notes: list[str]) -> str:
    """Return as many notes as fit, and then a count of the others."""
    kept = [note if len(note) <= MAX_NOTE else note[:MAX_NOTE] + "…" for note in notes[:100]]
    while len(json.dumps(kept)) > MAX_NOTES_BYTES:
        kept.pop()
    if others := len(notes) - len(kept):
        kept.append(f"{others:,} more did not fit here; answer=json gives every note")
    return json.dumps(kept)


def _sent_from(path: Path, media_type: str) -> Response:
    """Return a response that outlives the file's name."""
    if (size := path.stat().st_size) <= PIECE_BYTES:
        return Response(path.read_bytes(), media_type=media_type)
    file = path.open("rb")
    pieces, headers = iter(partial(file.read, PIECE_BYTES), b""), {"Content-Length": str(size)}
    return StreamingResponse(pieces, 200, headers, media_type, BackgroundTask(file.close))
