"""The Open Inference Protocol (KServe V2): each dataset is a model."""

from vizinho.api.v2.routes import router

__all__ = ["router"]
