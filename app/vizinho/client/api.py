"""Every call of the API, written once. `Client` runs these same coroutines, blocking."""

import json
from collections.abc import Callable, Iterable
from pathlib import PurePath
from typing import Any, ClassVar, Literal, Self, Unpack

from vizinho.client import keywords
from vizinho.client.atomic_file import Destination, atomic_write
from vizinho.client.backends import AsyncBackend, BlockingBackend, OnBytes
from vizinho.client.batches import BatchPredictor, OnRows, as_records
from vizinho.client.progress_lines import OnProgress
from vizinho.client.serialising import as_json
from vizinho.client.session import Call, Session, dataset_path
from vizinho.client.upload_body import Table, Values, as_body
from vizinho.errors import InvalidInputError
from vizinho.models.datasets import (
    DatasetList,
    Description,
    FormSchema,
    Preview,
    RowsChanged,
    RowsPage,
    TuneResult,
    UnreadableDataset,
)
from vizinho.models.learning import Audit, Evaluation, FileScore
from vizinho.models.predictions import NOTES_HEADER, NeighborsResponse, PredictResponse
from vizinho.vocabulary import IdMeaning, RowId

Ids = RowId | Iterable[RowId]


class BaseClient:
    """What both clients are made from."""

    _backend: ClassVar[type[AsyncBackend | BlockingBackend]]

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
        self._session = Session(self._backend, url, api_key, timeout, retries, http_options)


class AsyncClient(BaseClient):
    """A vizinho server, for asyncio."""

    _backend = AsyncBackend

    async def upload(
        self,
        name: str,
        table: Table,
        targets: Values | None = None,
        ids: Values | None = None,
        *,
        replace: bool = True,
        if_match: int | None = None,
        progress: OnBytes | None = None,
        server_progress: OnProgress | None = None,
        **options: Unpack[keywords.UploadArguments],
    ) -> Description:
        """Store a table, or vectors with their `targets`, as a dataset."""
        file = await self._session.backend.offload(as_body, table, targets, ids)
        if replace:
            call = Call("PUT", dataset_path(name), options)
        else:
            call = Call("POST", "/datasets", form={"name": name, **options}, repeatable=False)
        call = call._replace(file=file, progress=progress, if_match=if_match)
        return await self._session.fetch(Description, call, server_progress)

    async def preview(
        self, table: Table, *, limit: int = 10, **options: Unpack[keywords.FileArguments]
    ) -> Preview:
        """Return a file's columns and first rows, storing nothing."""
        file = await self._session.backend.offload(as_body, table)
        call = Call("POST", "/preview", {"limit": limit, **options}, file=file)
        return await self._session.fetch(Preview, call)

    async def datasets(self) -> list[Description | UnreadableDataset]:
        """Describe every dataset."""
        return (await self._session.fetch(DatasetList, Call("GET", "/datasets"))).datasets

    async def describe(self, name: str) -> Description:
        """Describe a dataset, with every guess that was made about it."""
        return await self._session.fetch(Description, Call("GET", dataset_path(name)))

    async def configure(
        self,
        name: str,
        *,
        if_match: int | None = None,
        server_progress: OnProgress | None = None,
        **settings: Unpack[keywords.ChangeArguments],
    ) -> Description:
        """Change settings or columns. None restores a default; `tuned=False` undoes a tuning."""
        call = Call("PATCH", dataset_path(name), json=as_json(settings), if_match=if_match)
        return await self._session.fetch(Description, call, server_progress)

    async def schema(self, name: str) -> FormSchema:
        """Return what a form needs. The predict key may ask, if the dataset is public."""
        return await self._session.fetch(FormSchema, Call("GET", dataset_path(name, "/schema")))

    async def copy(
        self, name: str, to: str, *, replace: bool = False, if_match: int | None = None
    ) -> Description:
        """Copy a dataset with its ids, settings and tuning. `if_match` is the version of `to`."""
        path, body = dataset_path(name, "/copy"), as_json({"to": to, "replace": replace})
        call = Call("POST", path, json=body, repeatable=replace, if_match=if_match)
        return await self._session.fetch(Description, call)

    async def delete(self, name: str, *, if_match: int | None = None) -> None:
        """Delete a dataset and its rows."""
        await self._session.send(
            Call("DELETE", dataset_path(name), repeatable=False, if_match=if_match)
        )

    async def predict(
        self,
        name: str,
        instances: Table,
        *,
        batch_rows: int | None = None,
        progress: OnRows | None = None,
        **options: Unpack[keywords.PredictArguments],
    ) -> PredictResponse:
        """Predict for any number of instances, all from one version of the dataset."""
        predictor = BatchPredictor(self._session, name, options)
        return await predictor.predict(instances, batch_rows, progress or (lambda *_: None))

    async def neighbors(
        self,
        name: str,
        instances: Any = None,
        *,
        ids: Ids | None = None,
        **options: Unpack[keywords.NeighborsArguments],
    ) -> NeighborsResponse:
        """List the rows nearest to each instance, or to each of the stored rows with `ids`."""
        records = (
            None
            if instances is None
            else await self._session.backend.offload(as_records, instances)
        )
        body = as_json({"instances": records, "ids": _listed(ids), **options})
        call = Call("POST", dataset_path(name, "/neighbors"), json=body)
        return await self._session.fetch(NeighborsResponse, call)

    async def score_file(
        self,
        name: str,
        table: Table,
        output: Destination,
        *,
        answer: Literal["rows", "predictions"] = "rows",
        progress: OnBytes | None = None,
        **options: Unpack[keywords.PredictArguments],
    ) -> list[str]:
        """Write a file's rows with a `prediction` column to `output`, and return its notes."""
        file = await self._session.backend.offload(as_body, table)
        path, query = dataset_path(name, "/predict"), {"answer": answer, **options}
        with atomic_write(output) as sink:
            call = Call("POST", path, query, file=file, progress=progress)
            response = await self._session.send(call, sink.write)
        return list(json.loads(response.headers.get(NOTES_HEADER, "[]")))

    async def rows(
        self, name: str, ids: Ids | None = None, **page: Unpack[keywords.RowsArguments]
    ) -> RowsPage:
        """Return a page of rows, a sample, or those with these ids."""
        call = Call("GET", dataset_path(name, "/rows"), {"id": _listed(ids), **page})
        return await self._session.fetch(RowsPage, call)

    async def export(
        self,
        name: str,
        output: Destination,
        format: Literal["csv", "parquet"] | None = None,
        *,
        progress: Callable[[int], object] | None = None,
    ) -> None:
        """Write every row to `output`: as Parquet if its name ends so, else as CSV."""
        path = output if isinstance(output, str | PurePath) else ""
        format = format or ("parquet" if PurePath(path).suffix.lower() == ".parquet" else "csv")
        received = 0
        with atomic_write(output) as file:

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
        if_match: int | None = None,
        progress: OnBytes | None = None,
        server_progress: OnProgress | None = None,
        **options: Unpack[keywords.FileArguments],
    ) -> RowsChanged:
        """Add rows. One whose id is known replaces that row."""
        file = await self._session.backend.offload(as_body, table, targets, ids)
        path = dataset_path(name, "/rows")
        call = Call("POST", path, options, file=file, repeatable=False, progress=progress)
        return await self._session.fetch(
            RowsChanged, call._replace(if_match=if_match), server_progress
        )

    async def delete_rows(
        self, name: str, ids: Ids, *, by: IdMeaning | None = None, if_match: int | None = None
    ) -> RowsChanged:
        """Delete rows. If one of the ids is unknown, none is deleted."""
        path, query = dataset_path(name, "/rows"), {"id": _listed(ids), "by": by}
        call = Call("DELETE", path, query, repeatable=False, if_match=if_match)
        return await self._session.fetch(RowsChanged, call)

    async def evaluate(
        self, name: str, **options: Unpack[keywords.EvaluateArguments]
    ) -> Evaluation:
        """Score every k, weighting and aggregator by leave-one-out."""
        call = Call("POST", dataset_path(name, "/evaluate"), json=as_json(options))
        return await self._session.fetch(Evaluation, call)

    async def test(
        self,
        name: str,
        table: Table,
        targets: Values | None = None,
        *,
        progress: OnBytes | None = None,
        **options: Unpack[keywords.PredictArguments],
    ) -> FileScore:
        """Score the predictions for a table that has the targets, or vectors with `targets`."""
        file = await self._session.backend.offload(as_body, table, targets)
        call = Call("POST", dataset_path(name, "/test"), options, file=file, progress=progress)
        return await self._session.fetch(FileScore, call)

    async def tune(
        self,
        name: str,
        *,
        seconds: float | None = None,
        if_match: int | None = None,
        progress: OnProgress | None = None,
    ) -> TuneResult:
        """Learn and store a distance, k and weighting. Interrupting the call cancels it."""
        path = dataset_path(name, "/tune")
        body = as_json({} if seconds is None else {"seconds": seconds})
        call = Call("POST", path, json=body, repeatable=False, if_match=if_match)
        return await self._session.follow(TuneResult, call, progress)

    async def audit(self, name: str, **options: Unpack[keywords.AuditArguments]) -> Audit:
        """List the rows whose neighbours most disagree with their target."""
        call = Call("POST", dataset_path(name, "/audit"), json=as_json(options))
        return await self._session.fetch(Audit, call)

    async def health(self) -> bool:
        """Return True if the server is ready, and otherwise raise the reason."""
        return (await self._session.send(Call("GET", "/health"))).is_success

    async def metrics(self) -> str:
        """Return the server's metrics, in Prometheus's text format."""
        return (await self._session.send(Call("GET", "/metrics"))).text

    async def close(self) -> None:
        """Close the connections."""
        await self._session.backend.close()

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
