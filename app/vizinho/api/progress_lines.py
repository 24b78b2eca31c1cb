"""Answers as JSON lines: some of `progress`, and then one of `result` or `error`."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from contextvars import copy_context
from functools import wraps
from typing import Any, TypeVar, cast

import orjson
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

from vizinho.api.problems import problem_for
from vizinho.models.learning import JSON_LINES, Progress
from vizinho.progress import LISTENER

LINES: dict[int | str, dict[str, Any]] = {200: {"content": {JSON_LINES: {}}}}
"""For a route's OpenAPI `responses`."""

Work = Coroutine[None, None, BaseModel]
Route = TypeVar("Route", bound=Callable[..., Work])


class ReportingTask:
    """Work under way. It stops by itself if its caller hangs up."""

    def __init__(self, work: Work) -> None:
        loop, context = asyncio.get_running_loop(), copy_context()
        self.steps: asyncio.Queue[Progress | None] = asyncio.Queue()
        """None is the last."""
        context.run(
            LISTENER.set, lambda step: loop.call_soon_threadsafe(self.steps.put_nowait, step)
        )
        self.result = asyncio.create_task(work, context=context)
        self.result.add_done_callback(self._end)

    def response(self, *taken: Progress) -> StreamingResponse:
        return StreamingResponse(self._lines(taken), media_type=JSON_LINES)

    def _end(self, task: asyncio.Task[BaseModel]) -> None:
        if not task.cancelled():
            task.exception()  # Or asyncio would log it, where the caller has left.
        self.steps.put_nowait(None)

    async def _lines(self, taken: tuple[Progress, ...]) -> AsyncIterator[bytes]:
        for step in taken:
            yield _line("progress", step)
        while progress := await self.steps.get():
            yield _line("progress", progress)
        try:
            yield _line("result", self.result.result())
        except Exception as error:
            yield _line("error", problem_for(error))


def showing_progress(route: Route) -> Route:
    """Answer in lines if the caller accepts them, once the work has some progress to tell.

    Until then it may still end as usual, with its own status and headers.
    """

    @wraps(route)
    async def answer(**arguments: Any) -> object:
        if JSON_LINES not in arguments["request"].headers.get("accept", ""):
            return await route(**arguments)
        task = ReportingTask(route(**arguments))
        first = await task.steps.get()
        return task.response(first) if first else task.result.result()

    return cast("Route", answer)


def _line(kind: str, content: BaseModel) -> bytes:
    return orjson.dumps({kind: content.model_dump(exclude_none=True)}) + b"\n"
