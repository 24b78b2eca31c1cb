"""How good is it, make it better, which labels look wrong."""

from functools import partial

from fastapi import APIRouter, Request, Response

from vizinho import learn
from vizinho.api.bodies import read_options
from vizinho.api.conditional import ThePrecondition, tagged
from vizinho.api.openapi import NO_QUERY, Name, json_body
from vizinho.api.progress_lines import ReportingTask
from vizinho.api.service import TheService
from vizinho.catalog.write.operations import tune_dataset
from vizinho.models.datasets import TuneResult
from vizinho.models.learning import (
    JSON_LINES,
    Audit,
    AuditRequest,
    EvaluateRequest,
    Evaluation,
    TuneRequest,
)
from vizinho.progress import report_progress

router = APIRouter(tags=["learning"], dependencies=NO_QUERY)


@router.post("/datasets/{name}/evaluate", openapi_extra=json_body(EvaluateRequest))
async def evaluate(name: Name, request: Request, service: TheService) -> Evaluation:
    """Score every k, weighting and aggregator by leave-one-out. Nothing is changed."""
    asked = await read_options(request, EvaluateRequest)
    return await service.learning.queue(
        service.catalog.using,
        name,
        lambda snapshot: learn.evaluate(snapshot.required_targets()[0], asked),
    )


@router.post(
    "/datasets/{name}/tune",
    response_model=TuneResult,
    response_model_exclude_none=True,
    responses={200: {"content": {JSON_LINES: {}}}},
    openapi_extra=json_body(TuneRequest),
)
async def tune(
    name: Name,
    request: Request,
    response: Response,
    precondition: ThePrecondition,
    service: TheService,
) -> TuneResult | Response:
    """Learn a distance, k, weighting and aggregator, and store them as the dataset's settings.

    With `Accept: application/x-ndjson` the answer is a line of `{"progress": …}` now and then,
    and last a line of `{"result": …}` or `{"error": …}`.
    """
    seconds = (await read_options(request, TuneRequest)).seconds
    precondition.check(name, (await service.current(name)).manifest.version)
    job = partial(tune_dataset, service.catalog, name, seconds, precondition)
    if JSON_LINES not in request.headers.get("accept", ""):
        return tagged(response, await service.learning.queue(job, lambda _: None))
    return ReportingTask(service.learning.queue(job, report_progress)).response()


@router.post("/datasets/{name}/audit", openapi_extra=json_body(AuditRequest))
async def audit(name: Name, request: Request, service: TheService) -> Audit:
    """List the rows whose neighbours most disagree with their target."""
    asked = await read_options(request, AuditRequest)
    return await service.learning.queue(
        service.catalog.using,
        name,
        lambda snapshot: learn.audit(snapshot.required_targets()[0], asked),
    )
