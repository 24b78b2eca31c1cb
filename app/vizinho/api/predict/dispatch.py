"""Sends each prediction the shortest way that does not hold up the event loop."""

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Generic, TypeVar

from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope

from vizinho.api.bodies import limited, parse_json, receive_in_time
from vizinho.api.predict.json_matrix import split_matrix
from vizinho.api.public import permit
from vizinho.api.service import Service
from vizinho.api.telemetry.requests import PREDICTED
from vizinho.catalog import Snapshot
from vizinho.errors import InvalidInputError
from vizinho.models.predictions import PredictRequest
from vizinho.query.json_body import render_json
from vizinho.query.outputs import Answer
from vizinho.query.plan import Plan

# The event loop parses, encodes and renders requests up to these sizes, in about a millisecond.
SMALL_BODY_BYTES = 32 * 2**10
SMALL_NEIGHBOURS = 2048
# A search estimated below this is quicker than a trip to a thread, so it is done on the spot.
INSTANT_SECONDS = 400e-6
# A longer search than this would keep the others in its batch waiting.
BATCHED_SECONDS = 0.25

# Where the shortcut leaves a prediction that it could not answer, so that it is parsed once.
PARSED = "vizinho.parsed"

Result = TypeVar("Result")
Render = Callable[[Plan, Iterable[Answer], list[str]], Result]


class Prediction(Generic[Result]):
    """One parsed request, from `/predict` or V2, on its way to a rendered answer."""

    def __init__(
        self, service: Service, scope: Scope, request: PredictRequest, render: Render[Result]
    ) -> None:
        self._service, self._scope, self.request, self._render = service, scope, request, render
        self._plan: Plan | None = None

    def instantly(self) -> Result | None:
        """Answer here and now, unless that would mean waiting for anything."""
        if snapshot := self._service.surely_current(self.request.dataset):
            plan = self._plan_for(snapshot)
            if self._search_seconds(plan) <= INSTANT_SECONDS:
                return self._answer(plan, "shortcut")
        return None

    async def dispatch(self) -> Result:
        """Answer a request with a small body."""
        service = self._service
        plan = self._plan_for(await service.current(self.request.dataset))
        seconds = self._search_seconds(plan)
        if seconds <= INSTANT_SECONDS:
            return self._answer(plan, "event_loop")
        if seconds > BATCHED_SECONDS:
            return await service.predicting.queue(self.in_thread)
        vectors, notes = plan.read_instances(self.request.instances, service.settings)
        found = await service.batcher.submit(plan.snapshot, plan.search_request(vectors))
        self._scope[PREDICTED] = len(vectors), "batch"
        return self._render(plan, [plan.answer(found)], notes)

    def in_thread(self, via: str = "thread") -> Result:
        """Answer in the calling thread, which may block."""
        return self._service.catalog.using(
            self.request.dataset, lambda snapshot: self._answer(self._plan_for(snapshot), via)
        )

    def _plan_for(self, snapshot: Snapshot) -> Plan:
        if self._plan is None or self._plan.snapshot is not snapshot:
            self._plan = Plan(snapshot, self.request, permit(self._scope, snapshot, self.request))
        return self._plan

    def _search_seconds(self, plan: Plan) -> float:
        """Estimate the search; infinity if there is more work than the event loop may do."""
        count, reach = len(self.request.instances), plan.voting.reach
        if plan.is_plain and count * reach <= SMALL_NEIGHBOURS:
            return plan.snapshot.shards.seconds(count, reach)
        return math.inf

    def _answer(self, plan: Plan, via: str) -> Result:
        vectors, notes = plan.read_instances(self.request.instances, self._service.settings)
        result = self._render(plan, plan.answers(vectors), notes)
        self._scope[PREDICTED] = len(vectors), via
        return result


def parse_prediction(service: Service, scope: Scope, body: bytes) -> Prediction[bytes]:
    return Prediction(service, scope, parse_json(PredictRequest, body), render_json)


async def predict_json(service: Service, scope: Scope, receive: Receive) -> bytes:
    """Read a `PredictRequest` and return its `PredictResponse`."""
    body = await read_body(service, scope, receive)
    if len(body) > SMALL_BODY_BYTES:
        return await service.predicting.queue(_predict_large, service, scope, body)
    return await (scope.pop(PARSED, None) or parse_prediction(service, scope, body)).dispatch()


async def read_body(service: Service, scope: Scope, receive: Receive) -> bytes:
    """Read a prediction's body. Nearly all come in one piece, and need no stream."""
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


def _predict_large(service: Service, scope: Scope, body: bytes) -> bytes:
    if split := split_matrix(body):
        # Whatever is wrong with a matrix is worded by the ordinary reading, below.
        with suppress(InvalidInputError):
            prediction = parse_prediction(service, scope, split[0])
            prediction.request = prediction.request.model_copy(update={"instances": split[1]})
            return prediction.in_thread("matrix")
    return parse_prediction(service, scope, body).in_thread()
