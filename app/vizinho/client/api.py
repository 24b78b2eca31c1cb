"""Every call of the API, written once. `Client` runs these same coroutines, blocking."""

from collections.abc import Callable, Iterable
from pathlib import PurePath
from typing import Any, ClassVar, Literal, Self, Unpack

from vizinho.client import options as arguments
from vizinho.client.batches import Batch, OnRows
from vizinho.client.outputs import Output, writing
from vizinho.client.session import Call, Session, dataset_path
from vizinho.client.tables import Table, Values, as_body
from vizinho.client.tuning import TuningLines
from vizinho.client.values import as_json
from vizinho.client.wire import AsyncWire, BlockingWire, OnBytes
from vizinho.errors import InvalidInputError
from vizinho.models.datasets import (
    DatasetList,
    Description,
    Preview,
    RowsChanged,
    RowsPage,
    TuneResult,
    UnreadableDataset,
)
from vizinho.models.learning import JSON_LINES, Audit, Evaluation, Progress
from vizinho.models.predictions import PredictResponse
from vizinho.vocabulary import RowId

Ids = RowId | Iterable[RowId]


class Connected:
    """What both clients are made from."""

    _wire: ClassVar[type[AsyncWire | BlockingWire]]

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        timeout: float | None = None,
        retries: int = 3,
        **http_options: Any,
    ) -> None:
        """`url` and `api_key` default to VIZINHO_URL and VIZINHO_API_KEY. httpx takes the rest."""
        self._session = Session(self._wire, url, api_key, timeout, retries, http_options)


class AsyncClient(Connected):
    """A vizinho server, for asyncio."""

    _wire = AsyncWire

    async def upload(
        self,
        name: str,
        table: Table,
        targets: Values | None = None,
        ids: Values | None = None,
        *,
        replace: bool = True,
        progress: OnBytes | None = None,
        **options: Unpack[arguments.UploadArguments],
    ) -> Description:
        """Store a table, or vectors with their `targets`, as a dataset."""
        file = await self._session.wire.work(as_body, table, targets, ids)
        if replace:
            call = Call("PUT", dataset_path(name), options)
        else:
            call = Call("POST", "/datasets", form={"name": name, **options}, repeatable=False)
        return await self._session.ask(Description, call._replace(file=file, progress=progress))

    async def preview(
        self, table: Table, *, limit: int = 10, **options: Unpack[arguments.FileArguments]
    ) -> Preview:
        """Return a file's columns and first rows, storing nothing."""
        file = await self._session.wire.work(as_body, table)
        call = Call("POST", "/preview", {"limit": limit, **options}, file=file)
        return await self._session.ask(Preview, call)

    async def datasets(self) -> list[Description | UnreadableDataset]:
        """Describe every dataset."""
        return (await self._session.ask(DatasetList, Call("GET", "/datasets"))).datasets

    async def describe(self, name: str) -> Description:
        """Describe a dataset, with every guess that was made about it."""
        return await self._session.ask(Description, Call("GET", dataset_path(name)))

    async def configure(
        self, name: str, **settings: Unpack[arguments.ChangeArguments]
    ) -> Description:
        """Change settings. None restores one's default, and `tuned=False` undoes a tuning."""
        call = Call("PATCH", dataset_path(name), json=as_json(settings))
        return await self._session.ask(Description, call)

    async def delete(self, name: str) -> None:
        """Delete a dataset and its rows."""
        await self._session.send(Call("DELETE", dataset_path(name), repeatable=False))

    async def predict(
        self,
        name: str,
        instances: Table,
        *,
        batch_rows: int | None = None,
        progress: OnRows | None = None,
        **options: Unpack[arguments.PredictArguments],
    ) -> PredictResponse:
        """Predict for any number of instances, all from one version of the dataset."""
        batch = Batch(self._session, name, options)
        return await batch.predict(instances, batch_rows, progress or (lambda *_: None))

    async def score_file(
        self,
        name: str,
        table: Table,
        output: Output,
        *,
        answer: Literal["rows", "predictions"] = "rows",
        progress: OnBytes | None = None,
        **options: Unpack[arguments.PredictArguments],
    ) -> None:
        """Write a file's rows with a `prediction` column to `output`, in the file's format."""
        file = await self._session.wire.work(as_body, table)
        path, query = dataset_path(name, "/predict"), {"answer": answer, **options}
        with writing(output) as sink:
            await self._session.send(
                Call("POST", path, query, file=file, progress=progress), sink.write
            )

    async def rows(
        self, name: str, ids: Ids | None = None, **page: Unpack[arguments.RowsArguments]
    ) -> RowsPage:
        """Return a page of rows, a sample, or those with these ids."""
        call = Call("GET", dataset_path(name, "/rows"), {"id": _listed(ids), **page})
        return await self._session.ask(RowsPage, call)

    async def export(
        self,
        name: str,
        output: Output,
        format: Literal["csv", "parquet"] | None = None,
        *,
        progress: Callable[[int], object] | None = None,
    ) -> None:
        """Write every row to `output`: as Parquet if its name ends so, else as CSV."""
        path = output if isinstance(output, str | PurePath) else ""
        format = format or ("parquet" if PurePath(path).suffix.lower() == ".parquet" else "csv")
        received = 0
        with writing(output) as file:

            def write(piece: bytes) -> None:
                nonlocal received
                file.write(piece)
                received += len(piece)
                if progress:
                    progress(received)

            call = Call("GET", dataset_path(name, "/rows"), {"format": format})
            await self._session.send(call, write)

    async def append(
        self,
        name: str,
        table: Table,
        targets: Values | None = None,
        ids: Values | None = None,
        *,
        progress: OnBytes | None = None,
        **options: Unpack[arguments.FileArguments],
    ) -> RowsChanged:
        """Add rows. One whose id is known replaces that row."""
        file = await self._session.wire.work(as_body, table, targets, ids)
        path = dataset_path(name, "/rows")
        call = Call("POST", path, options, file=file, repeatable=False, progress=progress)
        return await self._session.ask(RowsChanged, call)

    async def delete_rows(self, name: str, ids: Ids) -> RowsChanged:
        """Delete rows. If one of the ids is unknown, none is deleted."""
        call = Call("DELETE", dataset_path(name, "/rows"), {"id": _listed(ids)}, repeatable=False)
        return await self._session.ask(RowsChanged, call)

    async def evaluate(
        self, name: str, **options: Unpack[arguments.EvaluateArguments]
    ) -> Evaluation:
        """Score every k, weighting and aggregator by leave-one-out."""
        call = Call("POST", dataset_path(name, "/evaluate"), json=as_json(options))
        return await self._session.ask(Evaluation, call)

    async def tune(
        self,
        name: str,
        *,
        seconds: float | None = None,
        progress: Callable[[Progress], object] | None = None,
    ) -> TuneResult:
        """Learn and store a distance, k and weighting. Interrupting the call cancels it."""
        lines, path = TuningLines(progress), dataset_path(name, "/tune")
        body = as_json({} if seconds is None else {"seconds": seconds})
        call = Call("POST", path, json=body, accept=JSON_LINES, repeatable=False)
        await self._session.send(call, lines.feed)
        return lines.result()

    async def audit(self, name: str, **options: Unpack[arguments.AuditArguments]) -> Audit:
        """List the rows whose neighbours most disagree with their target."""
        call = Call("POST", dataset_path(name, "/audit"), json=as_json(options))
        return await self._session.ask(Audit, call)

    async def health(self) -> bool:
        """Return True if the server is ready, and otherwise raise the reason."""
        return (await self._session.send(Call("GET", "/health"))).is_success

    async def metrics(self) -> str:
        """Return the server's metrics, in Prometheus's text format."""
        return (await self._session.send(Call("GET", "/metrics"))).text

    async def close(self) -> None:
        """Close the connections."""
        await self._session.wire.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


def _listed(ids: Ids | None) -> list[RowId] | None:
    if ids is None:
        return None
    listed = list(ids) if isinstance(ids, Iterable) and not isinstance(ids, str) else [ids]
    if not listed:
        # A query cannot hold an empty list, and no `id` at all would mean every row.
        raise InvalidInputError("`ids` is empty. Give at least one id.")
    return listed
