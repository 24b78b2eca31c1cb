"""HTTP. The only code that imports FastAPI."""

from vizinho.api.app import create_app

__all__ = ["create_app"]
