"""The body of every error (RFC 9457)."""

from vizinho.models.options import ResponseModel


class Fault(ResponseModel):
    detail: str
    pointer: str | None = None
    """Where in the JSON body, as a JSON Pointer."""
    parameter: str | None = None
    """Which query or path parameter."""


class Problem(ResponseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    """What is wrong, and what to do."""
    errors: list[Fault] = []
