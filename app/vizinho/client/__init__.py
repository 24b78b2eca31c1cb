"""The Python client. It loads none of the server's libraries."""

from vizinho.client.api import AsyncClient
from vizinho.client.blocking import Client
from vizinho.client.errors import ApiError, UnreachableError

__all__ = ["ApiError", "AsyncClient", "Client", "UnreachableError"]
