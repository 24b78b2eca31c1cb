"""How good is it, make it better, which labels look wrong."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from vizinho import learn
from vizinho.api.bodies import read_options, received_file
from vizinho.api.conditional import MetPrecondition, tagged
from vizinho.api.openapi import NO_QUERY, Name, file_body, json_body
from vizinho.api.predict.plans import Asked, plan_for
from vizinho.api.progress_lines import LINES, ReportingTask
from vizinho.api.service import TheService
from vizinho.catalog import Snapshot
from vizinho.catalog.write.operations import tune_dataset
from vizinho.models.datasets import TuneResult
from vizinho.models.learning import (
    JSON_LINES,
    Audit,
    AuditRequest,
    EvaluateRequest,
    Evaluation,
    FileScore,
    TuneRequest,
)
from vizinho.models.predictions import LabelledFileOptions
from vizinho.query.labelled_file import score_labelled

router = APIRouter(tags=["learning"])


@router.post(
    "/datasets/{name}/evaluate", dependencies=NO_QUERY, openapi_extra=json_body(EvaluateRequest)
)
async def evaluate(name: Name, request: Request, service: TheService) -> Evaluation:
    """Score every k, weighting and aggregator by leave-one-out. Nothing is changed."""
    asked = await read_options(request, EvaluateRequest)
    return await service.learning.queue(
        service.catalog.using,
        name,
        lambda snapshot: learn.evaluate(snapshot.required_targets(), asked),
    )


@router.post(
    "/datasets/{name}/test",
    openapi_extra=file_body("area,bedrooms,district,price\n80,2,Pinheiros,900000\n"),
)
async def test(
    name: Name,
    options: Annotated[LabelledFileOptions, Query()],
    request: Request,
    service: TheService,
) -> FileScore:
    """Score the predictions for a file that has the targets. Nothing is changed."""
    saved = received_file(request, service, service.learning, options, LabelledFileOptions)
    async with saved as (file, options):

        def scored_by(snapshot: Snapshot) -> FileScore:
            plan = plan_for(service, request.scope, snapshot, Asked(name, options))
            return score_labelled(plan, file, options)

        return await service.learning.run(service.catalog.using, name, scored_by)


@router.post(
    "/datasets/{name}/tune",
    dependencies=NO_QUERY,
    response_model=TuneResult,
    response_model_exclude_none=True,
    responses=LINES,
    openapi_extra=json_body(TuneRequest),
)
async def tune(
    name: Name,
    request: Request,
    response: Response,
    precondition: MetPrecondition,
    service: TheService,
) -> TuneResult | Response:
    """Learn a distance, k, weighting and aggregator, and store them as the dataset's settings.

    With `Accept: application/x-ndjson` the answer is a line of `{"progress": …}` now and then,
    and last a line of `{"result": …}` or `{"error": …}`.
    """
    seconds = (await read_options(request, TuneRequest)).seconds
    job = partial(tune_dataset, service.catalog, name, seconds, precondition)
    if JSON_LINES not in request.headers.get("accept", ""):
        return tagged(response, await service.learning.queue(job))
    return ReportingTask(service.learning.queue(job)).response()


@router.post("/datasets/{name}/audit", dependencies=NO_QUERY, openapi_extra=json_body(AuditRequest))
async def audit(name: Name, request: Request, service: TheService) -> Audit:
    """List the rows whose neighbours most disagree with their target."""
    asked = await read_options(request, AuditRequest)
    return await service.learning.queue(
        service.catalog.using,
        name,
        lambda snapshot: learn.audit(snapshot.required_targets(), asked),
    )
