"""Who may ask what."""

import ipaddress
import logging
import os
import re
import secrets
from functools import lru_cache
from hmac import compare_digest
from urllib.parse import urlsplit

from filelock import FileLock
from starlette.types import ASGIApp, Receive, Scope, Send

from vizinho.api.problems import response_for
from vizinho.api.public import PREDICT_ONLY
from vizinho.errors import ForbiddenError, InvalidInputError, UnauthorizedError, VizinhoError
from vizinho.settings import Settings

# None of these holds any data, and a browser or a probe cannot send a key for them.
KEYLESS = re.compile(r"/(health|docs|openapi\.json|static/.+|)")
# What the predict key may call. `public.py` decides for which datasets.
PREDICT_KEY_ROUTES = re.compile(
    r"POST (/predict|/datasets/[^/]+/predict|/v2/models/[^/]+(/versions/[^/]+)?/infer)"
    r"|GET /datasets/[^/]+/schema"
)

log = logging.getLogger(__name__)


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def api_key(settings: Settings) -> str | None:
    """Return the key that may do everything, made if one is needed and none is set."""
    if settings.api_key:
        if settings.api_key == settings.predict_key:
            raise InvalidInputError("`predict_key` must differ from `api_key`: web apps show it.")
        return settings.api_key.get_secret_value()
    # A predict key would limit nobody if those without any key could do more.
    if is_loopback(settings.host) and not settings.predict_key:
        return None
    path = settings.data_dir / "api-key"
    with FileLock(f"{path}.lock"):
        if not (path.exists() and path.read_text().strip()):
            path.touch(0o600)
            path.write_text(secrets.token_urlsafe(32) + os.linesep)
    log.info("Requests need the key in %s, sent as `Authorization: Bearer KEY`.", path)
    return path.read_text().strip()


class AccessControl:
    """Lets a request in by its key or, where there are no keys, by where it comes from."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._api_key = (api_key(settings) or "").encode()
        predict_key = settings.predict_key
        self._predict_key = predict_key.get_secret_value().encode() if predict_key else None
        self._origins = {origin.encode() for origin in settings.cors_origins}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http":
            try:
                self.check(scope, dict(scope["headers"]))
            except VizinhoError as error:
                app = response_for(error, scope["path"])
        await app(scope, receive, send)

    def check(self, scope: Scope, headers: dict[bytes, bytes]) -> None:
        if self._api_key:
            self._check_key(scope, headers)
        else:
            self._check_source(headers)

    def _check_key(self, scope: Scope, headers: dict[bytes, bytes]) -> None:
        scheme, _, key = headers.get(b"authorization", b"").partition(b" ")
        key = key.strip() if scheme.lower() == b"bearer" else b""
        if compare_digest(key, self._api_key) or KEYLESS.fullmatch(scope["path"]):
            return
        if not (self._predict_key and compare_digest(key, self._predict_key)):
            raise UnauthorizedError("Send a valid key, as `Authorization: Bearer KEY`.")
        if not PREDICT_KEY_ROUTES.fullmatch(f"{scope['method']} {scope['path']}"):
            raise ForbiddenError("The predict key may only predict. This needs the API key.")
        scope[PREDICT_ONLY] = True

    def _check_source(self, headers: dict[bytes, bytes]) -> None:
        host, origin = headers.get(b"host", b"localhost"), headers.get(b"origin")
        # A page can point its own name at 127.0.0.1, but cannot hide that name from `Host`.
        if not _names_loopback(host):
            raise ForbiddenError(
                "Without a key, `Host` must be localhost or a loopback address. "
                "Set VIZINHO_API_KEY to serve under another name."
            )
        if origin and origin != b"http://" + host and not self._origins & {origin, b"*"}:
            raise ForbiddenError("This `Origin` may not call. Add it to VIZINHO_CORS_ORIGINS.")


@lru_cache(maxsize=64)
def _names_loopback(host_header: bytes) -> bool:
    try:
        return is_loopback(urlsplit("//" + host_header.decode("ascii")).hostname or "")
    except ValueError:
        return False
