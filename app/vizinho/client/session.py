"""One call to the server: its address, its key, and the retries that are safe."""

import io
import os
import random
import ssl
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote

import httpx
from pydantic import BaseModel, ValidationError

from vizinho.client.backends import AsyncBackend, BlockingBackend, OnBytes, ProgressStream, Sink
from vizinho.client.errors import error_in, foreign_answer, unreachable
from vizinho.client.progress_lines import LineReader, OnProgress
from vizinho.client.proxies import proxy_for
from vizinho.client.serialising import as_query
from vizinho.errors import InvalidInputError
from vizinho.models.learning import JSON_LINES

DEFAULT_URL = "http://127.0.0.1:8000"
CONNECT_SECONDS = 5
FIRST_PAUSE_SECONDS = 0.1
LONGEST_PAUSE_SECONDS = 30
TRANSIENT_STATUSES = (429, 502, 503, 504)
NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)
# Not timeouts: the server is probably still at work, and asking again would double its load.
DROPPED = (httpx.NetworkError, httpx.RemoteProtocolError)

Parsed = TypeVar("Parsed", bound=BaseModel)


class Call(NamedTuple):
    method: str
    path: str
    query: Mapping[str, Any] = {}
    json: bytes | None = None
    file: Path | bytes | None = None
    form: Mapping[str, Any] | None = None
    """Fields to send with the file, as a browser would."""
    accept: str | None = None
    repeatable: bool = True
    """Whether doing it twice is the same as doing it once."""
    progress: OnBytes | None = None
    if_match: int | None = None
    """The version that a write expects."""


def dataset_path(name: str, action: str = "") -> str:
    # Even when escaped, a slash or a name of dots would lead to another route.
    if "/" in name or not name.strip("."):
        raise InvalidInputError(f"{name!r} cannot be a dataset's name.")
    return f"/datasets/{quote(name, safe='', errors='replace')}{action}"


class Session:
    def __init__(
        self,
        backend: type[AsyncBackend | BlockingBackend],
        url: str | None,
        api_key: str | None,
        timeout: float | None,
        retries: int,
        http_options: Mapping[str, Any],
    ) -> None:
        url = (url or os.environ.get("VIZINHO_URL") or DEFAULT_URL).rstrip("/")
        self.url = url if "://" in url else f"http://{url}"
        self.retries = retries
        options = {"timeout": httpx.Timeout(timeout, connect=CONNECT_SECONDS), **http_options}
        self.backend = backend(**_with_environment(_address(self.url, ""), options))
        if key := (api_key or os.environ.get("VIZINHO_API_KEY", "")).strip():
            if not (key.isascii() and key.isprintable()):
                raise InvalidInputError("The key has characters that a header cannot carry.")
            self.backend.http.headers["Authorization"] = f"Bearer {key}"

    async def follow(self, model: type[Parsed], call: Call, progress: OnProgress | None) -> Parsed:
        """As `fetch`, but with the answer in lines that tell of the server's progress."""
        lines = LineReader(model, progress)
        await self.send(call._replace(accept=JSON_LINES), lines.feed)
        return lines.result()

    async def fetch(
        self, model: type[Parsed], call: Call, progress: OnProgress | None = None
    ) -> Parsed:
        if progress:
            return await self.follow(model, call, progress)
        response = await self.send(call)
        try:
            # A later server may show settings that this client does not know.
            return model.model_validate_json(response.content, extra="ignore")
        except ValidationError:
            raise foreign_answer(response) from None

    async def send(self, call: Call, sink: Sink | None = None) -> httpx.Response:
        """Return a good answer, or raise. What a sink has been given is never given again."""
        # If a conditional write was stored, its repeat would be refused as another's write.
        may_repeat = call.repeatable and call.if_match is None

        def deliver(piece: bytes) -> None:
            nonlocal may_repeat
            may_repeat = False
            assert sink
            sink(piece)

        attempts = count()
        while True:
            attempt = next(attempts)
            pause = FIRST_PAUSE_SECONDS * 2**attempt
            with self._request(call) as request:
                try:
                    response = await self.backend.exchange(request, sink and deliver)
                except httpx.RequestError as error:
                    is_safe = isinstance(error, NEVER_SENT + DROPPED * may_repeat)
                    if attempt >= self.retries or not is_safe:
                        raise unreachable(error, request.url) from error
                else:
                    if response.is_success:
                        return response
                    is_safe = may_repeat and response.status_code in TRANSIENT_STATUSES
                    if attempt >= self.retries or not is_safe:
                        raise error_in(response)
                    asked = response.headers.get("retry-after", "")
                    pause = int(asked) if asked.isdecimal() else pause
            # Clients that were refused together should not all come back together.
            await self.backend.sleep(min(pause, LONGEST_PAUSE_SECONDS) * random.uniform(1, 1.5))

    @contextmanager
    def _request(self, call: Call) -> Iterator[httpx.Request]:
        headers = self.backend.http.headers
        if call.accept:
            headers = httpx.Headers({**headers, "accept": call.accept})
        if call.if_match is not None:
            headers = httpx.Headers({**headers, "if-match": f'"{call.if_match}"'})
        url = _address(self.url + call.path, str(httpx.QueryParams(as_query(call.query))))
        if call.file is None:
            yield httpx.Request(call.method, url, headers=headers, content=call.json)
            return
        with call.file.open("rb") if isinstance(call.file, Path) else io.BytesIO(call.file) as file:
            body: dict[str, Any] = {"content": file}
            if call.form is not None:
                body = {"data": as_query(call.form), "files": {"file": ("table", file)}}
            request = httpx.Request(call.method, url, headers=headers, **body)
            request.stream = ProgressStream(request, call.progress)
            yield request


def _with_environment(server: httpx.URL, given: Mapping[str, Any]) -> dict[str, Any]:
    """Return httpx's options, with the proxy and the certificates that the environment names."""
    options, trust_env = {**given, "trust_env": False}, given.get("trust_env", True)
    if trust_env and not (given.get("proxy") or given.get("transport")):
        options["proxy"] = proxy_for(server)
    if given.get("verify", True) is True:
        # Plain HTTP needs no certificates, and loading them takes longer than a call.
        options["verify"] = (
            httpx.create_ssl_context(trust_env=trust_env)
            if server.scheme == "https"
            else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        )
    return options


@lru_cache(maxsize=64)
def _address(url: str, query: str) -> httpx.URL:
    try:
        address = httpx.URL(f"{url}?{query}" if query else url)
    except httpx.InvalidURL as error:
        advice = "Send fewer ids or filters at a time" if len(query) > 2**15 else "Check the URL"
        raise InvalidInputError(f"{error}. {advice}.") from None
    if address.scheme not in ("http", "https") or not 0 <= (address.port or 0) < 2**16:
        raise InvalidInputError("The server's URL should be like http://host:8000 or https://host.")
    return address
