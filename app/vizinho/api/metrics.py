"""Prometheus metrics."""

from vizinho.api.service import Service
from vizinho.api.traffic import Served


class Metrics:
    def __init__(self, service: Service) -> None:
        self._service = service

    def count(self, served: list[Served]) -> None:
        pass
