"""The web console and the API reference."""

from pathlib import Path

from fastapi import APIRouter, Request, Response
from starlette.middleware.gzip import GZipMiddleware
from starlette.staticfiles import StaticFiles
from starlette.types import Receive, Scope, Send

CONSOLE = Path(__file__).parents[2] / "console"
HEADERS = {
    # Plotly and Swagger UI write style elements; with no other host allowed, those reach nothing.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; connect-src 'self'; img-src 'self' data:; "
        "style-src 'self' 'unsafe-inline'; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    # A browser keeps each file but asks by its ETag, so an upgrade never mixes old and new.
    "Cache-Control": "no-cache",
}

OWN_FILES = StaticFiles(directory=CONSOLE)
OTHER_FILES = {
    # A link to the repository's examples in a checkout, and a real folder in a wheel.
    "examples": StaticFiles(directory=CONSOLE / "examples", check_dir=False),
    "plotly": StaticFiles(packages=[("plotly", "package_data")]),
    "swagger": StaticFiles(packages=[("fastapi_swagger", "resources")]),
}

router = APIRouter(include_in_schema=False)


class _Compressed(Response):
    """Gzips one response, so that predictions need not pass through that middleware."""

    def __init__(self, response: Response) -> None:
        super().__init__()
        self._app = GZipMiddleware(response, compresslevel=4)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._app(scope, receive, send)


@router.get("/")
async def console(request: Request) -> Response:
    return await static_file("index.html", request)


@router.get("/docs")
async def reference(request: Request) -> Response:
    return await static_file("docs.html", request)


@router.get("/static/{path:path}")
async def static_file(path: str, request: Request) -> Response:
    folder, _, rest = path.partition("/")
    files, name = (OTHER_FILES[folder], rest) if folder in OTHER_FILES else (OWN_FILES, path)
    response = await files.get_response(name, request.scope)
    response.headers.update(HEADERS)
    return _Compressed(response)
