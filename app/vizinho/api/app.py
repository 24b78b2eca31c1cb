"""Puts the application together."""

from functools import cache, partial
from importlib.metadata import version

from fastapi import Depends, FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp

from vizinho.api import openapi, problems
from vizinho.api.access import AccessControl
from vizinho.api.predict.direct_route import DirectRoute
from vizinho.api.predict.shortcut import Application
from vizinho.api.repeated_options import refuse_repeats_in_query
from vizinho.api.routes import console, datasets, health, learning, predictions, rows
from vizinho.api.service import Service
from vizinho.api.telemetry.logs import log_requests
from vizinho.api.telemetry.metrics import Metrics
from vizinho.api.telemetry.requests import RequestTracker
from vizinho.api.v2 import routes as v2
from vizinho.api.v2.inference import JSON_LENGTH
from vizinho.errors import VizinhoError
from vizinho.models.predictions import NOTES_HEADER
from vizinho.settings import Settings

DESCRIPTION = """Upload a labelled table, then ask for a class or a number from its K nearest rows.

To try the examples, first run `PUT /datasets/{name}` with `price` as its `target`."""


def create_app(settings: Settings, stats_folder: str | None = None) -> Application:
    """Open the store, and return the application with its layers, the outermost last."""
    service = Service(settings)
    metrics = Metrics(service, stats_folder)
    access = AccessControl(DirectRoute(_routes(service, metrics), service), settings)
    app: ASGIApp = access
    if settings.cors_origins:
        app = CORSMiddleware(
            app,
            allow_origins=settings.cors_origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=[
                "ETag",
                "Retry-After",
                "X-Request-ID",
                "Content-Disposition",
                NOTES_HEADER,
                JSON_LENGTH,
            ],
        )
    listeners = [metrics.count, log_requests] if settings.access_log else [metrics.count]
    return Application(RequestTracker(app, listeners), access, service)


def _routes(service: Service, metrics: Metrics) -> FastAPI:
    handled = (VizinhoError, RequestValidationError, HTTPException, ClientDisconnect, Exception)
    app = FastAPI(
        title="vizinho",
        version=version("vizinho"),
        description=DESCRIPTION,
        lifespan=lambda _: service.running(metrics.keep_publishing()),
        exception_handlers=dict.fromkeys(handled, problems.handle),
        dependencies=[Depends(refuse_repeats_in_query)],
        responses=openapi.ERRORS,
        generate_unique_id_function=lambda route: route.name,
        redirect_slashes=False,
        docs_url=None,
        redoc_url=None,
    )
    app.state.service = service
    app.state.metrics = metrics
    for subject in (datasets, predictions, rows, learning, v2, health, console):
        app.include_router(subject.router)
    # Built when it is first asked for, since that would be a tenth of the time to start.
    app.openapi = cache(partial(openapi.describe, app))  # type: ignore[method-assign]
    return app
