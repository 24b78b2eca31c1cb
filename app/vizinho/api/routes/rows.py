"""Read, export, append and delete a dataset's rows."""

from collections.abc import Generator
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Query, Request, Response

from vizinho.api.bodies import received_file
from vizinho.api.conditional import MetPrecondition, ThePrecondition, tagged
from vizinho.api.download import Download
from vizinho.api.openapi import Name, file_body
from vizinho.api.progress_lines import LINES, showing_progress
from vizinho.api.service import TheService
from vizinho.catalog import Snapshot, export
from vizinho.catalog.write import operations
from vizinho.models.datasets import RowIds, RowsChanged, RowsPage, RowsQuery
from vizinho.models.options import FileOptions

router = APIRouter(tags=["rows"])

EXPORTS: dict[str, Any] = {dialect.media_type: {} for dialect in export.EXPORT_DIALECTS.values()}


@router.get("/datasets/{name}/rows", response_model=RowsPage, responses={200: {"content": EXPORTS}})
async def get_rows(
    name: Name, query: Annotated[RowsQuery, Query()], service: TheService
) -> Response:
    """Page through the rows, pick some by id, or export them all."""

    def page(snapshot: Snapshot) -> Response:
        body = export.page(snapshot, query).model_dump_json()
        tagged(response := Response(body, media_type="application/json"), snapshot.manifest)
        return response

    def pieces(snapshot: Snapshot) -> Generator[bytes, None, None]:
        tagged(download, snapshot.manifest)
        return export.export(snapshot, query)

    if query.format == "json":
        return await service.reading.queue(service.catalog.using, name, page)
    download = Download(
        service.exporting,
        lambda: service.catalog.using(name, pieces),
        media_type=export.EXPORT_DIALECTS[query.format].media_type,
        headers={
            "Content-Disposition": f"attachment; filename*=UTF-8''{quote(name)}.{query.format}"
        },
    )
    return download


@router.post(
    "/datasets/{name}/rows",
    response_model_exclude_none=True,
    responses=LINES,
    openapi_extra=file_body(),
)
@showing_progress
async def append_rows(
    name: Name,
    options: Annotated[FileOptions, Query()],
    request: Request,
    response: Response,
    precondition: MetPrecondition,
    service: TheService,
) -> RowsChanged:
    """Append rows, in any upload format. A known id replaces its row, so retries are safe."""
    received = received_file(request, service, service.writing, options, FileOptions)
    async with received as (file, options):
        changed = await service.writing.run(
            operations.append, service.catalog, name, file, options, precondition, key=name
        )
    return tagged(response, changed)


@router.delete("/datasets/{name}/rows", response_model_exclude_none=True)
async def delete_rows(
    name: Name,
    rows: Annotated[RowIds, Query()],
    response: Response,
    precondition: ThePrecondition,
    service: TheService,
) -> RowsChanged:
    """Delete rows. If one of the ids is unknown, none is deleted."""
    changed = await service.writing.queue(
        operations.delete_rows, service.catalog, name, rows, precondition, key=name
    )
    return tagged(response, changed)
