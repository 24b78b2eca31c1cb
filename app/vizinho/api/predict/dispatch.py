"""`/predict`, by the shortest way that does not hold up the event loop."""

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TypeVar

from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from vizinho.api.access import check_options
from vizinho.api.bodies import limited, parse_json, receive_in_time
from vizinho.api.predict.json_matrix import split_matrix
from vizinho.api.problems import response_for
from vizinho.api.service import Service
from vizinho.api.telemetry.requests import PREDICTED, ROUTE
from vizinho.errors import InvalidInputError
from vizinho.models.predictions import PredictRequest
from vizinho.query.json_body import read_instances, respond
from vizinho.query.plan import Answer, Plan

# The event loop parses, encodes and answers requests up to these sizes itself.
SMALL_BODY_BYTES = 32 * 2**10
SMALL_NEIGHBOURS = 2048
# A search estimated below this is quicker than a trip to a thread, so it is done on the spot.
INSTANT_SECONDS = 400e-6
# A longer search than this would keep the others in its batch waiting.
BATCHED_SECONDS = 0.25

# Where a request that could not be answered instantly is left, so that it is parsed once.
PARSED = "vizinho.parsed"

Result = TypeVar("Result")
Render = Callable[[Plan, Iterable[Answer], list[str]], Result]


class DirectRoute:
    """Takes `/predict` past FastAPI's routing and dependencies, which cost more than a search."""

    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app = app
        self._service = service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if (
            scope.get("path") != "/predict"
            or scope.get("method") != "POST"
            or scope["query_string"]
        ):
            return await self._app(scope, receive, send)
        scope[ROUTE] = "/predict"
        try:
            body = await predict_json(self._service, scope, receive)
        except Exception as error:
            return await response_for(error, "/predict")(scope, receive, send)
        headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        return await send({"type": "http.response.body", "body": body})


async def predict_json(service: Service, scope: Scope, receive: Receive) -> bytes:
    """Read a `PredictRequest` and return its `PredictResponse`."""
    body = await read_body(service, scope, receive)
    if len(body) > SMALL_BODY_BYTES:
        return await service.predicting.queue(_predict_large, service, scope, body)
    return await predict(service, scope, scope.get(PARSED) or _parse(scope, body), respond)


async def read_body(service: Service, scope: Scope, receive: Receive) -> bytes:
    """Read a prediction's body. Nearly all come in one piece, which costs nothing to check."""
    limit = service.settings.max_predict_bytes
    message = await receive_in_time(receive)
    if message["type"] == "http.disconnect":
        raise ClientDisconnect
    body: bytes = message.get("body", b"")
    if not message.get("more_body") and len(body) <= limit:
        return body
    rest = limited(scope, receive, limit, "`max_predict_bytes`", len(body))
    if int(rest.headers.get("content-length", limit)) <= SMALL_BODY_BYTES:
        return body + await rest.body()
    with service.predicting.place():
        return b"".join([body, *[piece async for piece in rest.stream()]])


def predict_instantly(service: Service, scope: Scope, body: bytes) -> bytes | None:
    """Answer a small body here and now, unless that would mean waiting for anything."""
    request = scope[PARSED] = _parse(scope, body)
    if snapshot := service.known(request.dataset):
        question = Plan(snapshot, request)
        if _search_seconds(question, request) <= INSTANT_SECONDS:
            return _answer(service, scope, question, request, respond)
    return None


async def predict(
    service: Service, scope: Scope, request: PredictRequest, render: Render[Result]
) -> Result:
    """Answer a request with a small body: on the spot, in a shared batch, or in a thread."""
    question = Plan(await service.current(request.dataset), request)
    seconds = _search_seconds(question, request)
    if seconds <= INSTANT_SECONDS:
        return _answer(service, scope, question, request, render)
    if seconds > BATCHED_SECONDS:
        return await service.predicting.queue(predict_in_thread, service, scope, request, render)
    vectors, notes = read_instances(question, request.instances, service.settings)
    reach, ids = question.voting.reach, request.neighbors
    found = await service.batcher.search(question.snapshot, vectors, reach, ids)
    scope[PREDICTED] = len(vectors)
    return render(question, [question.answer(found)], notes)


def predict_in_thread(
    service: Service, scope: Scope, request: PredictRequest, render: Render[Result]
) -> Result:
    return service.catalog.using(
        request.dataset,
        lambda snapshot: _answer(service, scope, Plan(snapshot, request), request, render),
    )


def _predict_large(service: Service, scope: Scope, body: bytes) -> bytes:
    if split := split_matrix(body):
        # Whatever is wrong with a matrix is worded by the ordinary reading, below.
        with suppress(InvalidInputError):
            request = _parse(scope, split[0]).model_copy(update={"instances": split[1]})
            return predict_in_thread(service, scope, request, respond)
    return predict_in_thread(service, scope, _parse(scope, body), respond)


def _search_seconds(question: Plan, request: PredictRequest) -> float:
    """Estimate the search, or return infinity if there is more work than the event loop may do."""
    count, reach = len(request.instances), question.voting.reach
    if question.is_plain and count * reach <= SMALL_NEIGHBOURS:
        return question.snapshot.shards.seconds(count, reach)
    return math.inf


def _answer(
    service: Service,
    scope: Scope,
    question: Plan,
    request: PredictRequest,
    render: Render[Result],
) -> Result:
    vectors, notes = read_instances(question, request.instances, service.settings)
    result = render(question, question.answers(vectors), notes)
    scope[PREDICTED] = len(vectors)
    return result


def _parse(scope: Scope, body: bytes) -> PredictRequest:
    request = parse_json(PredictRequest, body)
    check_options(scope, request)
    return request
