"""The client for code without an event loop."""

from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, cast

from vizinho.client.api import AsyncClient, BaseClient
from vizinho.client.backends import BlockingBackend

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def _blocking(
    method: Callable[Concatenate[AsyncClient, Arguments], Coroutine[Any, Any, Result]],
) -> Callable[Concatenate[BaseClient, Arguments], Result]:
    @wraps(method)
    def run(self: BaseClient, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        try:
            method(cast(AsyncClient, self), *args, **kwargs).send(None)
        except StopIteration as finished:
            return cast(Result, finished.value)
        raise AssertionError("A call may wait only through its backend.")

    return run


class Client(BaseClient):
    """A vizinho server. One client can be shared between threads."""

    _backend = BlockingBackend

    upload = _blocking(AsyncClient.upload)
    preview = _blocking(AsyncClient.preview)
    datasets = _blocking(AsyncClient.datasets)
    describe = _blocking(AsyncClient.describe)
    configure = _blocking(AsyncClient.configure)
    schema = _blocking(AsyncClient.schema)
    copy = _blocking(AsyncClient.copy)
    delete = _blocking(AsyncClient.delete)
    predict = _blocking(AsyncClient.predict)
    neighbors = _blocking(AsyncClient.neighbors)
    score_file = _blocking(AsyncClient.score_file)
    rows = _blocking(AsyncClient.rows)
    export = _blocking(AsyncClient.export)
    append = _blocking(AsyncClient.append)
    delete_rows = _blocking(AsyncClient.delete_rows)
    evaluate = _blocking(AsyncClient.evaluate)
    test = _blocking(AsyncClient.test)
    tune = _blocking(AsyncClient.tune)
    audit = _blocking(AsyncClient.audit)
    health = _blocking(AsyncClient.health)
    metrics = _blocking(AsyncClient.metrics)
    close = _blocking(AsyncClient.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
