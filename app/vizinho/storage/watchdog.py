"""PostgreSQL connections that give up on a frozen server, yet wait for a busy one."""

import time
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen
from psycopg.errors import ConnectionTimeout

# A query that has heard nothing for this long checks that the server still takes connections.
SILENCE_SECONDS = 1
# After a timeout all callers fail at once for this long, which empties the queues behind it.
REST_SECONDS = 1

Result = TypeVar("Result")


class Watchdog:
    """Makes the connections to one server. TCP cannot tell that it froze: its kernel answers."""

    def __init__(self, parameters: Mapping[str, Any]) -> None:
        self._parameters = parameters
        self._resting_until = 0.0

    def connect(self) -> "Watched":
        if time.monotonic() < self._resting_until:
            raise ConnectionTimeout("connection timeout expired")
        try:
            connection = Watched.connect(**self._parameters)
        except ConnectionTimeout:
            self._resting_until = time.monotonic() + REST_SECONDS
            raise
        connection.probe = self._probe
        return connection

    def _probe(self) -> None:
        try:
            self.connect().close()
        except ConnectionTimeout:
            raise
        except psycopg.OperationalError:
            # A refusal, such as for too many clients, is an answer too.
            return


class Watched(psycopg.Connection[Any]):
    probe: Callable[[], None]

    def wait(self, gen: PQGen[Result], *args: Any, **kwargs: Any) -> Result:
        try:
            return super().wait(self._watched(gen), *args, **kwargs)
        except ConnectionTimeout:
            self.close()
            raise

    def _watched(self, steps: PQGen[Result]) -> PQGen[Result]:
        heard = time.monotonic()
        try:
            wanted = next(steps)
            while True:
                if ready := (yield wanted):
                    heard = time.monotonic()
                elif time.monotonic() - heard > SILENCE_SECONDS:
                    self.probe()
                    heard = time.monotonic()
                wanted = steps.send(ready)
        except StopIteration as stop:
            result: Result = stop.value
            return result
