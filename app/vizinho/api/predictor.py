"""`/predict`, by the shortest way that does not hold up the event loop."""

from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from vizinho.api.access import check_options
from vizinho.api.bodies import limited, parse_json
from vizinho.api.problems import response_for
from vizinho.api.service import Service
from vizinho.api.traffic import PREDICTED, ROUTE
from vizinho.catalog import Question, Snapshot
from vizinho.catalog.responses import read_instances, respond
from vizinho.models.predictions import PredictRequest

# The event loop parses, encodes and answers requests up to these sizes itself.
SMALL_BODY_BYTES = 32 * 2**10
SMALL_NEIGHBOURS = 2048
# A search shorter than the trip to a thread and back is also done on the spot.
INSTANT_SECONDS = 150e-6
# A longer search than this would keep the others in its batch waiting.
BATCHED_SECONDS = 0.25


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
    limit = service.settings.max_predict_bytes
    message = await receive()
    if message["type"] == "http.disconnect":
        raise ClientDisconnect
    body: bytes = message.get("body", b"")
    is_whole = not message.get("more_body")
    if not is_whole or len(body) > limit:
        rest = limited(scope, receive, limit, "`max_predict_bytes`", len(body))
        if int(rest.headers.get("content-length", limit)) <= SMALL_BODY_BYTES:
            body += await rest.body()
        else:
            with service.predicting.place():
                body = b"".join([body, *[piece async for piece in rest.stream()]])
    if len(body) > SMALL_BODY_BYTES:
        return await service.predicting.queue(
            lambda: _in_thread(service, scope, _read(scope, body))
        )
    return await predict(service, scope, _read(scope, body))


async def predict(service: Service, scope: Scope, request: PredictRequest) -> bytes:
    snapshot = await service.current(request.dataset)
    question = Question(snapshot, request)
    count, reach = len(request.instances), question.voting.reach
    seconds = snapshot.shards.seconds(count, reach)
    if not question.is_plain or count * reach > SMALL_NEIGHBOURS or seconds > BATCHED_SECONDS:
        return await service.predicting.queue(_in_thread, service, scope, request)
    vectors, notes = read_instances(question, request.instances, service.settings)
    if seconds <= INSTANT_SECONDS:
        found = snapshot.nearest(vectors, reach, None, request.neighbors)
    else:
        found = await service.batcher.search(snapshot, vectors, reach, request.neighbors)
    scope[PREDICTED] = count
    return respond(question, [question.answer(found)], notes)


def _read(scope: Scope, body: bytes) -> PredictRequest:
    request = parse_json(PredictRequest, body)
    check_options(scope, request)
    return request


def _in_thread(service: Service, scope: Scope, request: PredictRequest) -> bytes:
    def answer(snapshot: Snapshot) -> bytes:
        question = Question(snapshot, request)
        vectors, notes = read_instances(question, request.instances, service.settings)
        return respond(question, question.answers(vectors), notes)

    body = service.catalog.using(request.dataset, answer)
    scope[PREDICTED] = len(request.instances)
    return body
