"""Predictions for a file. A small binary one goes the ways of `/predict`, and never to disk."""

import json
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from starlette.background import BackgroundTask
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.types import Message, Scope

from vizinho.api.bodies import saved_file
from vizinho.api.predict.dispatch import Prediction, answer_by_size, read_body
from vizinho.api.predict.plans import Asked, plan_for
from vizinho.api.service import Service
from vizinho.api.spool import PIECE_BYTES, Spool
from vizinho.api.telemetry.requests import PREDICTED
from vizinho.catalog import Snapshot
from vizinho.errors import InvalidInputError, TooLargeError
from vizinho.formats.opening import ARRAY_SIGNATURES
from vizinho.models.predictions import NOTES_HEADER, ScoreOptions
from vizinho.query.answer import Answer
from vizinho.query.binary_batch import BinaryBatch
from vizinho.query.plan import Plan
from vizinho.query.score_file import ScoredFile, score

# A judgement: past this size, the trip to disk is little beside the work.
BATCH_BODY_BYTES = 4 * 2**20
# nginx allows 4 KiB for all of an answer's headers. Escaped, a character takes up to 12 bytes.
MAX_NOTES_BYTES, MAX_NOTE = 3000, 240


async def predict_file(
    service: Service, request: Request, name: str, options: ScoreOptions
) -> Response:
    limits = service.settings
    most = min(BATCH_BODY_BYTES, limits.max_predict_bytes, limits.max_upload_bytes)
    if not 0 < int(request.headers.get("content-length", 0)) <= most:
        return await _from_disk(service, request, name, options)
    with Spool(service.spool_space) as body:
        await read_body(service, request.scope, request.receive, body)
        # Whatever is wrong with a batch is worded by the ordinary reading, below.
        with suppress(InvalidInputError, TooLargeError):
            if next(body.pieces()).startswith(ARRAY_SIGNATURES):
                return await _from_memory(service, request.scope, body, name, options)

        async def again() -> Message:
            return {"type": "http.request", "body": body.read()}

        return await _from_disk(service, Request(request.scope, again), name, options)


async def _from_memory(
    service: Service, scope: Scope, body: Spool, name: str, options: ScoreOptions
) -> Response:
    table = (await service.current(name)).table

    def parse() -> Prediction[Response]:
        batch = BinaryBatch(body.read(), table, options, service.settings)

        def render(plan: Plan, answers: Iterable[Answer], notes: list[str]) -> Response:
            content, scored = batch.render(plan, answers, notes)
            return Response(content, 200, _headers(scored), scored.media_type)

        return Prediction(service, scope, Asked(name, options), batch.instances, render)

    return await answer_by_size(service, body.size, parse)


async def _from_disk(
    service: Service, request: Request, name: str, options: ScoreOptions
) -> Response:
    async with saved_file(request, service, options, ScoreOptions) as (file, options):
        # The answer is whole on disk before it is sent, so a bad last row is still a clear error.
        out = file.with_name("answer")

        def work(only_if_quick: bool) -> ScoredFile:
            def scored_by(snapshot: Snapshot) -> ScoredFile:
                plan = plan_for(service, request.scope, snapshot, Asked(name, options))
                return score(plan, file, options, out, only_if_quick)

            return service.catalog.using(name, scored_by)

        scored = await service.run_by_size(file.stat().st_size, work)
        request.scope[PREDICTED] = scored.rows, "file"
        return _sent_from(out, _headers(scored), scored.media_type)


def _headers(scored: ScoredFile) -> dict[str, str]:
    """Give as many notes as fit, and then a count of the others."""
    if not (notes := scored.notes):
        return {}
    kept = [note if len(note) <= MAX_NOTE else note[:MAX_NOTE] + "…" for note in notes[:100]]
    while len(json.dumps(kept)) > MAX_NOTES_BYTES:
        kept.pop()
    if others := len(notes) - len(kept):
        kept.append(f"{others:,} more did not fit here; answer=json gives every note")
    return {NOTES_HEADER: json.dumps(kept)}


def _sent_from(path: Path, headers: dict[str, str], media_type: str) -> Response:
    """Return a response that outlives the file's name."""
    if (size := path.stat().st_size) <= PIECE_BYTES:
        return Response(path.read_bytes(), 200, headers, media_type)
    file, headers = path.open("rb"), headers | {"Content-Length": str(size)}
    pieces = iter(partial(file.read, PIECE_BYTES), b"")
    return StreamingResponse(pieces, 200, headers, media_type, BackgroundTask(file.close))
