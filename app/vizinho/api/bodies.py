"""Request bodies, read within a limit and whatever their `Content-Type` says."""

import asyncio
import codecs
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, TypeVar

from fastapi import Request
from pydantic import BaseModel, ValidationError
from starlette.datastructures import FormData, ImmutableMultiDict, UploadFile
from starlette.exceptions import HTTPException
from starlette.types import Message, Receive, Scope

from vizinho.api.problems import invalid
from vizinho.api.queues.work_queue import WorkQueue
from vizinho.api.repeated_options import list_options, refuse_repeats
from vizinho.api.service import Service
from vizinho.errors import InvalidInputError, TooLargeError

# Bodies that only carry options.
MAX_OPTIONS_BYTES = 2**20
# A form's other fields stay in memory, up to 1,000 of them. Each may be as long as a whole URL.
MAX_FIELD_BYTES = 2**16
# The most that is parsed in one go: under 0.1 s, and room for a `where` of 100,000 ids.
MAX_VALUES, MAX_PART_BYTES = 2**17, 2**23
# Pydantic can only list all of a body's faults, at about a kilobyte each.
MAX_LISTED_FAULTS = 10_000
# A client that stalls must not keep its connection and its files for ever.
STALL_SECONDS = 60
# A browser sends the fields that were left blank, too. Only in these does that mean "none".
MEANT_BLANK = ("group", "thousands")

Parsed = TypeVar("Parsed", bound=BaseModel)


async def receive_in_time(receive: Receive) -> Message:
    try:
        async with asyncio.timeout(STALL_SECONDS):
            return await receive()
    except TimeoutError:
        raise HTTPException(408, f"No data came for {STALL_SECONDS} seconds") from None


def limited(scope: Scope, receive: Receive, limit: int, setting: str, read: int = 0) -> Request:
    """Return a request whose body is refused as soon as it is known to be past `limit`."""

    def check(size: int) -> None:
        if size > limit:
            raise TooLargeError(f"The body is past the limit of {limit} bytes ({setting}).")

    async def counted() -> Message:
        nonlocal read
        message = await receive_in_time(receive)
        read += len(message.get("body", b""))
        check(read)
        return message

    request = Request(scope, counted)
    check(max(read, int(request.headers.get("content-length", 0))))
    return request


def too_large_a_part() -> TooLargeError:
    return TooLargeError(
        f"The options, or one instance, are past the limit of {MAX_VALUES:,} values or "
        f"{MAX_PART_BYTES:,} bytes."
    )


def parse_json(model: type[Parsed], body: bytes) -> Parsed:
    if len(body) > MAX_VALUES:
        body = body.rstrip(b" \t\r\n")
        # Strings are searched too, and escapes counted, since V2's `where` is JSON inside a string.
        if len(body) > MAX_PART_BYTES or sum(map(body.count, b",[{\\")) > MAX_VALUES:
            raise too_large_a_part()
    try:
        return model.model_validate_json(body.removeprefix(codecs.BOM_UTF8))
    except ValidationError as error:
        if (faults := error.error_count()) > MAX_LISTED_FAULTS:
            detail = f"The body has {faults:,} faults. Check its fields against /docs."
            raise InvalidInputError(detail, "#") from None
        raise invalid(error, "body") from None


async def read_options(request: Request, model: type[Parsed]) -> Parsed:
    """Read a small JSON body. None at all means the defaults."""
    body = await limited(request.scope, request.receive, MAX_OPTIONS_BYTES, "for options").body()
    return parse_json(model, body or b"{}")


@asynccontextmanager
async def received_file(
    request: Request, service: Service, queue: WorkQueue, query: BaseModel, model: type[Parsed]
) -> AsyncIterator[tuple[Path, Parsed]]:
    """As `saved_file`, and then hold a place in a queue."""
    queue.refuse_if_full()
    async with saved_file(request, service, query, model) as saved:
        with queue.place():
            yield saved


@asynccontextmanager
async def saved_file(
    request: Request, service: Service, query: BaseModel, model: type[Parsed]
) -> AsyncIterator[tuple[Path, Parsed]]:
    """Give the request's file on disk, with all of its options."""
    limit = service.settings.max_upload_bytes
    with service.scratch.file() as file:
        yield file, with_fields(query, await _save_file(request, limit, file), model)


async def _save_file(request: Request, limit: int, file: Path) -> FormData:
    """Write the body, or a browser form's `file`, to disk. Return the form's other fields."""
    request = limited(request.scope, request.receive, limit, "`max_upload_bytes`")
    with file.open("wb") as sink:
        if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
            async for piece in request.stream():
                sink.write(piece)
            return FormData()
        async with request.form(max_files=1, max_part_size=MAX_FIELD_BYTES) as form:
            if not isinstance(upload := form.get("file"), UploadFile):
                raise InvalidInputError("The form needs the table as a file, in the field `file`.")
            await asyncio.to_thread(shutil.copyfileobj, upload.file, sink)
            fields = [(name, value) for name, value in form.multi_items() if name != "file"]
            return FormData(
                [(name, value) for name, value in fields if value or name in MEANT_BLANK]
            )


def with_fields(
    options: BaseModel, form: ImmutableMultiDict[str, Any], model: type[Parsed]
) -> Parsed:
    """Return the options of the query with those of a form on top."""
    if not form and isinstance(options, model):
        return options
    refuse_repeats(form, model)
    lists = list_options(model)
    fields = {name: form.getlist(name) if name in lists else form[name] for name in form}
    try:
        return model.model_validate(options.model_dump(round_trip=True) | fields)
    except ValidationError as error:
        raise invalid(error, "query") from None
