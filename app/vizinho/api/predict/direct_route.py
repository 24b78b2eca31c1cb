"""Takes `/predict` past FastAPI's routing and dependencies, which cost more than a search."""

from starlette.types import ASGIApp, Receive, Scope, Send

from vizinho.api.predict.dispatch import predict_json
from vizinho.api.problems import response_for
from vizinho.api.service import Service
from vizinho.api.telemetry.requests import ROUTE


class DirectRoute:
    """The route in `routes/` still gives the OpenAPI schema, and refuses a query string."""

    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app = app
        self._service = service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        asked = scope.get("method"), scope.get("path"), scope.get("query_string")
        if asked != ("POST", "/predict", b""):
            return await self._app(scope, receive, send)
        scope[ROUTE] = "/predict"
        try:
            body = await predict_json(self._service, scope, receive)
        except Exception as error:
            return await response_for(error, "/predict")(scope, receive, send)
        if not isinstance(body, bytes):
            return await body(scope, receive, send)
        headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        return await send({"type": "http.response.body", "body": body})
