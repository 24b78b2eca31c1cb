"""What the client raises when the server refuses or cannot be reached."""

from collections.abc import Sequence

import httpx
from pydantic import ValidationError

from vizinho.errors import VizinhoError
from vizinho.models.problems import Fault, Problem


class ApiError(VizinhoError):
    """The server answered with an error. `detail` is its own explanation."""

    def __init__(
        self, detail: str, pointer: str | None = None, status: int = 0, errors: Sequence[Fault] = ()
    ) -> None:
        super().__init__(detail, pointer)
        self.status = status
        self.errors = list(errors)


class UnreachableError(VizinhoError):
    """No whole answer came."""


def refusal(problem: Problem) -> ApiError:
    pointer = problem.errors[0].pointer if problem.errors else None
    return ApiError(problem.detail, pointer, problem.status, problem.errors)


def error_in(response: httpx.Response) -> ApiError:
    try:
        return refusal(Problem.model_validate_json(response.content))
    except ValidationError:
        return foreign_answer(response)


def foreign_answer(response: httpx.Response) -> ApiError:
    """Return the error for an answer from a proxy, or from another program on that port."""
    status = response.status_code
    return ApiError(
        f"{_server(response.url)} answered {status} {response.reason_phrase}, "
        f"but not as vizinho does: {response.text[:200]!r}",
        status=status,
    )


def unreachable(error: httpx.RequestError, url: httpx.URL) -> UnreachableError:
    cause = str(error).rstrip(".") or type(error).__name__
    if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
        return UnreachableError(
            f"No server answers at {_server(url)} ({cause}). "
            "Start one with `vizinho serve`, or set VIZINHO_URL to where it runs."
        )
    return UnreachableError(
        f"No whole answer came from {_server(url)} ({cause}). "
        "If this was a write, check whether it was made before you repeat it."
    )


def _server(url: httpx.URL) -> str:
    """A password in the URL stays out of messages."""
    return f"{url.scheme}://{url.netloc.decode()}"
