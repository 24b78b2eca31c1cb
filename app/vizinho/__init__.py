"""An exact, fast K-nearest-neighbours prediction service, and its client."""

from importlib import import_module
from typing import TYPE_CHECKING

from vizinho.errors import VizinhoError

if TYPE_CHECKING:
    from vizinho.client import ApiError, AsyncClient, Client, UnreachableError

__all__ = ["ApiError", "AsyncClient", "Client", "UnreachableError", "VizinhoError"]


def __getattr__(name: str) -> object:
    """Import the client on first use: the server and `vizinho --help` do without it."""
    if name not in __all__:
        raise AttributeError(f"module 'vizinho' has no attribute {name!r}")
    return getattr(import_module("vizinho.client"), name)
