"""Takes predictions past FastAPI's routing and dependencies, which cost more than a search."""

import re
from collections.abc import Awaitable
from functools import lru_cache

from fastapi.exceptions import RequestValidationError
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from vizinho.api.bodies import with_fields
from vizinho.api.predict.dispatch import predict_json
from vizinho.api.predict.files import predict_file
from vizinho.api.problems import response_for
from vizinho.api.service import Service
from vizinho.api.telemetry.requests import ROUTE
from vizinho.errors import InvalidInputError
from vizinho.models.datasets import NAME_PATTERN
from vizinho.models.options import Strict
from vizinho.models.predictions import ScoreOptions

# A name with other letters is left to the router.
FILE_PATH = re.compile(f"/datasets/({NAME_PATTERN.strip('^$')})/predict", re.ASCII)


class DirectRoute:
    """The routes in `routes/` still give the OpenAPI schema, and refuse a faulty query string."""

    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app = app
        self._service = service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "POST" or not (answer := self._answer(scope, receive)):
            return await self._app(scope, receive, send)
        try:
            body = await answer
        except Exception as error:
            return await response_for(error, scope["path"])(scope, receive, send)
        if not isinstance(body, bytes):
            return await body(scope, receive, send)
        headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        return await send({"type": "http.response.body", "body": body})

    def _answer(self, scope: Scope, receive: Receive) -> Awaitable[bytes | Response] | None:
        path, query = scope["path"], scope["query_string"]
        if path == "/predict" and not query:
            scope[ROUTE] = path
            return predict_json(self._service, scope, receive)
        if (found := FILE_PATH.fullmatch(path)) and (options := _score_options(query)):
            # Starlette makes a faulty form a 400 only inside an app.
            scope[ROUTE], scope["app"] = "/datasets/{name}/predict", self._app
            return predict_file(self._service, Request(scope, receive), found[1], options)
        return None


@lru_cache(maxsize=64)
def _score_options(query: bytes) -> ScoreOptions | None:
    try:
        return with_fields(Strict(), QueryParams(query), ScoreOptions)
    except (InvalidInputError, RequestValidationError):
        return None
