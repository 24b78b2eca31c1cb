"""Errors as HTTP: one status for each kind, and one body for all."""

import logging
from collections.abc import Iterable, Mapping
from http import HTTPMethod, HTTPStatus
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse
from starlette.routing import Match

from vizinho import errors
from vizinho.models.problems import Fault, Problem

MEDIA_TYPE = "application/problem+json"
STATUSES: dict[type[Exception], int] = {
    errors.AbandonedError: 400,
    errors.UnauthorizedError: 401,
    errors.ForbiddenError: 403,
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.PreconditionFailedError: 412,
    errors.TooLargeError: 413,
    errors.InvalidInputError: 422,
    errors.DamagedError: 500,
    errors.MisconfiguredError: 500,
    errors.UnavailableError: 503,
    errors.DiskFullError: 507,
}
HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}
# A body with a million mistakes must not be answered with a million messages.
MAX_FAULTS = 10
MAX_DETAIL = 4000

log = logging.getLogger(__name__)


def problem_for(error: Exception) -> Problem:
    faults: list[Fault] = []
    if isinstance(error, errors.VizinhoError):
        status = next(code for kind, code in STATUSES.items() if isinstance(error, kind))
        detail = _printable(error.detail)
        faults = [Fault(detail=detail, pointer=_printable(error.pointer))] if error.pointer else []
    elif isinstance(error, RequestValidationError):
        status, faults = 422, [_fault(found) for found in error.errors()[:MAX_FAULTS]]
        detail = " ".join(fault.detail for fault in faults)
    elif isinstance(error, HTTPException):
        status, detail = error.status_code, f"{error.detail.rstrip('.')}. /docs lists the routes."
    elif isinstance(error, ClientDisconnect):
        status, detail = 400, "The connection closed before the body was complete."
    else:
        log.error("Unexpected error", exc_info=error)
        status, detail = 500, "The server failed. Its log has the cause."
    return Problem(title=HTTPStatus(status).phrase, status=status, detail=detail, errors=faults)


def response_for(error: Exception, path: str) -> Response:
    problem = problem_for(error)
    headers = getattr(error, "headers", None) or HEADERS.get(problem.status)
    if path == "/v2" or path.startswith("/v2/"):
        # The Open Inference Protocol has its own body, and only 400 for bad input.
        status = 400 if problem.status == 422 else problem.status
        return JSONResponse({"error": problem.detail}, status, headers)
    return Response(problem.model_dump_json(exclude_none=True), problem.status, headers, MEDIA_TYPE)


async def handle(request: Request, error: Exception) -> Response:
    response = response_for(error, request.scope["path"])
    if response.status_code == HTTPStatus.METHOD_NOT_ALLOWED:
        # Starlette names only the methods of the first route that has the path.
        response.headers["Allow"] = ", ".join(m for m in HTTPMethod if _is_routed(request, m))
    return response


def invalid(error: ValidationError, place: str) -> RequestValidationError:
    """Return pydantic's error as FastAPI's. `place` is `body` or `query`."""
    found: Iterable[Mapping[str, Any]] = error.errors(include_url=False, include_input=False)
    return RequestValidationError([{**fault, "loc": (place, *fault["loc"])} for fault in found])


def _is_routed(request: Request, method: str) -> bool:
    scope = {**request.scope, "method": method}
    return any(route.matches(scope)[0] == Match.FULL for route in request.app.routes)


def _fault(found: Mapping[str, Any]) -> Fault:
    place, *path = found["loc"]
    name = _printable(".".join(map(str, path)))
    what = "field" if place == "body" else "parameter"
    if found["type"] == "extra_forbidden":
        detail = f"Unknown {what} `{name}`. Check its spelling against /docs."
    elif found["type"] == "missing":
        detail = f"The {what} `{name}` is required."
    elif found["type"] == "string_pattern_mismatch" and name in ("name", "dataset", "to"):
        detail = (
            f"`{name}` takes up to 100 letters, digits, `_`, `-` and `.`, the last two not first."
        )
    else:
        detail = f"{f'`{name}`' if name else 'The body'}: {found['msg']}."
    if place == "body":
        return Fault(detail=detail, pointer=_printable(errors.json_pointer(*path)))
    return Fault(detail=detail, parameter=name)


def _printable(text: str) -> str:
    """Messages quote the caller's text, which may be endless or not valid Unicode."""
    return text[:MAX_DETAIL].encode(errors="replace").decode()
