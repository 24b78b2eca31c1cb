"""PostgreSQL connections that give up on a frozen server, yet wait for a busy one."""

import time
from collections.abc import Callable, Mapping
from typing import Any, NoReturn, TypeVar

import psycopg
from psycopg.abc import PQGen
from psycopg.conninfo import timeout_from_conninfo
from psycopg.errors import ConnectionTimeout

# Both are judgements, which trade needless probes and refusals against callers left waiting.
# A query with no reply for this long checks that the server still answers another.
SILENCE_SECONDS = 1
# A circuit breaker: after a timeout all callers fail at once for this long, so queues empty.
FAIL_FAST_SECONDS = 1

Result = TypeVar("Result")


class Watchdog:
    """Makes the connections to one server. A frozen one's kernel still answers TCP keepalives."""

    def __init__(self, parameters: Mapping[str, Any]) -> None:
        self._parameters = parameters
        self._failing_until = 0.0

    def connect(self) -> "WatchedConnection":
        if time.monotonic() < self._failing_until:
            raise ConnectionTimeout("connection timeout expired")
        try:
            # Behind a pooler in transaction mode, a prepared statement is on another's connection.
            connection = WatchedConnection.connect(**self._parameters, prepare_threshold=None)
        except ConnectionTimeout:
            self._fail_fast()
        connection.on_silence = self._probe
        return connection

    def _fail_fast(self) -> NoReturn:
        self._failing_until = time.monotonic() + FAIL_FAST_SECONDS
        raise ConnectionTimeout("connection timeout expired")

    def _probe(self) -> None:
        deadline = time.monotonic() + timeout_from_conninfo(dict(self._parameters))

        def check_deadline() -> None:
            if time.monotonic() > deadline:
                raise ConnectionTimeout

        try:
            connection = self.connect()
        except ConnectionTimeout:
            raise
        except psycopg.OperationalError:
            # A refusal, such as for too many clients, is an answer too.
            return
        connection.on_silence = check_deadline
        try:
            # A pooler takes connections by itself, so only a query reaches the database.
            connection.execute("SELECT 1")
        except psycopg.OperationalError:
            self._fail_fast()
        finally:
            connection.close()


class WatchedConnection(psycopg.Connection[Any]):
    """Probes the server while a query is silent. It overrides psycopg's undocumented `wait`."""

    on_silence: Callable[[], None]

    def wait(self, gen: PQGen[Result], *args: Any, **kwargs: Any) -> Result:
        try:
            return super().wait(self._with_probes(gen), *args, **kwargs)
        except ConnectionTimeout:
            self.close()
            raise

    def _with_probes(self, steps: PQGen[Result]) -> PQGen[Result]:
        last_reply = time.monotonic()
        try:
            wanted = next(steps)
            while True:
                if ready := (yield wanted):
                    last_reply = time.monotonic()
                elif time.monotonic() - last_reply > SILENCE_SECONDS:
                    self.on_silence()
                    last_reply = time.monotonic()
                wanted = steps.send(ready)
        except StopIteration as stop:
            result: Result = stop.value
            return result
