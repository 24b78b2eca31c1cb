"""Sends each prediction the shortest way that does not hold up the event loop."""

from collections.abc import Callable, Iterable
from typing import Any, Generic, TypeVar

from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import Receive, Scope

from vizinho.api.bodies import limited, receive_in_time
from vizinho.api.download import spooled
from vizinho.api.predict.batch import batch_key
from vizinho.api.predict.json_matrix import split_matrix
from vizinho.api.predict.plans import Asked, parse_request, plan_for
from vizinho.api.service import QUICK_BODY_BYTES, Service
from vizinho.api.spool import Spool
from vizinho.api.telemetry.requests import PREDICTED
from vizinho.catalog import Snapshot
from vizinho.errors import InvalidInputError, json_pointer
from vizinho.query.answer import Answer
from vizinho.query.json_body import render_json
from vizinho.query.plan import Plan
from vizinho.query.search_plan import QUICK_SECONDS

# The event loop parses and encodes requests up to this size, in about a millisecond.
SMALL_BODY_BYTES = 32 * 2**10
# A search estimated below this is quicker than a trip to a thread, so it is done on the spot.
INSTANT_SECONDS = 400e-6

# Where the shortcut leaves a prediction that it could not answer, so that it is parsed once.
PARSED = "vizinho.parsed"

Result = TypeVar("Result", bound=bytes | Response)
Render = Callable[[Plan, Iterable[Answer], list[str]], Result]


class Prediction(Generic[Result]):
    """One parsed request, from `/predict` or V2, on its way to a rendered answer."""

    def __init__(
        self, service: Service, scope: Scope, asked: Asked, instances: Any, render: Render[Result]
    ) -> None:
        self._service, self._scope, self._render = service, scope, render
        self._asked, self._instances = asked, instances

    def instantly(self) -> Result | None:
        """Answer here and now, unless that would mean waiting for anything."""
        if snapshot := self._service.surely_current(self._asked.dataset):
            plan = self._plan_for(snapshot)
            if plan.small_search_seconds(len(self._instances)) <= INSTANT_SECONDS:
                return self._answer_here(plan, "shortcut")
        return None

    async def dispatch(self) -> Result | Response:
        """Answer a request with a small body."""
        service = self._service
        plan = self._plan_for(await service.current(self._asked.dataset))
        seconds = plan.small_search_seconds(len(self._instances))
        if seconds <= INSTANT_SECONDS:
            return self._answer_here(plan, "event_loop")
        if seconds > QUICK_SECONDS:
            return await service.run_by_size(0, self.in_thread)
        search, notes = plan.read_instances(self._instances)
        found = await service.batcher.submit(batch_key(plan.snapshot.shards, search), search)
        return self._rendered(plan, [plan.answer(found)], notes, "batch")

    def in_thread(self, only_if_quick: bool, via: str = "thread") -> Response:
        """Answer in the calling thread, which may block."""

        def answer(snapshot: Snapshot) -> Response:
            plan = self._plan_for(snapshot)
            if only_if_quick:
                plan.check_quick(len(self._instances))
            search, notes = plan.read_instances(self._instances)
            return as_response(self._rendered(plan, plan.answers(search), notes, via))

        response = self._service.catalog.using(self._asked.dataset, answer)
        return spooled(response, self._service.spool_space)

    def _plan_for(self, snapshot: Snapshot) -> Plan:
        return plan_for(self._service, self._scope, snapshot, self._asked)

    def _answer_here(self, plan: Plan, via: str) -> Result:
        search, notes = plan.read_instances(self._instances)
        found = plan.snapshot.shards.search(search)
        return self._rendered(plan, [plan.answer(found)], notes, via)

    def _rendered(
        self, plan: Plan, answers: Iterable[Answer], notes: list[str], via: str
    ) -> Result:
        result = self._render(plan, answers, notes + plan.notes())
        self._scope[PREDICTED] = len(self._instances), via
        return result


async def answer_by_size(
    service: Service, body_bytes: int, parse: Callable[[], Prediction[Response]]
) -> Response:
    """Parse a small body on the event loop, and a large one in the thread that answers it."""
    if body_bytes <= SMALL_BODY_BYTES:
        return await parse().dispatch()
    return await service.run_by_size(body_bytes, lambda quick: parse().in_thread(quick))


def parse_prediction(service: Service, scope: Scope, body: bytes) -> Prediction[bytes]:
    asked, instances = parse_request(body, service.settings)
    return Prediction(service, scope, asked, instances, render_json)


def as_response(answer: bytes | Response) -> Response:
    return Response(answer, media_type="application/json") if isinstance(answer, bytes) else answer


async def predict_json(service: Service, scope: Scope, receive: Receive) -> bytes | Response:
    """Read a `PredictRequest` and return its `PredictResponse`."""
    with Spool(service.spool_space) as body:
        await read_body(service, scope, receive, body)
        if body.size > SMALL_BODY_BYTES:
            return await service.run_by_size(
                body.size, lambda quick: _predict_large(service, scope, body.read(), quick)
            )
        prediction = scope.pop(PARSED, None) or parse_prediction(service, scope, body.read())
    return await prediction.dispatch()


async def read_body(service: Service, scope: Scope, receive: Receive, body: Spool) -> None:
    """Read a prediction's body. Nearly all come in one piece, and need no stream."""
    limit = service.settings.max_predict_bytes
    message = await receive_in_time(receive)
    if message["type"] == "http.disconnect":
        raise ClientDisconnect
    body.write(message.get("body", b""))
    if message.get("more_body") or body.size > limit:
        rest = limited(scope, receive, limit, "`max_predict_bytes`", body.size)
        if int(rest.headers.get("content-length", 0)) > QUICK_BODY_BYTES:
            service.predicting.refuse_if_full()
        async for piece in rest.stream():
            body.write(piece)


def _predict_large(service: Service, scope: Scope, body: bytes, only_if_quick: bool) -> Response:
    # Whatever is wrong with a matrix is worded by the ordinary reading, below.
    if split := split_matrix(body, service.settings.max_parsed_bytes):
        try:
            asked, _ = parse_request(split[0], service.settings)
            prediction = Prediction(service, scope, asked, split[1], render_json)
            return prediction.in_thread(only_if_quick, "matrix")
        except InvalidInputError as error:
            if error.pointer == json_pointer("instances"):  # There are too many.
                raise
    return parse_prediction(service, scope, body).in_thread(only_if_quick)
