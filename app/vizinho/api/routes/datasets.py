"""Create, describe, change and delete datasets."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from vizinho.api.bodies import read_options, received_file, saved_file
from vizinho.api.conditional import ThePrecondition, tagged
from vizinho.api.openapi import NO_QUERY, Name, file_body, form_body, json_body
from vizinho.api.progress_lines import LINES, showing_progress
from vizinho.api.public import check_public
from vizinho.api.service import TheService
from vizinho.catalog import export
from vizinho.catalog.description import describe, describe_all, describe_form
from vizinho.catalog.write import operations
from vizinho.catalog.write.copy import copy_dataset
from vizinho.catalog.write.upload import upload_file
from vizinho.models.datasets import (
    CopyRequest,
    DatasetChange,
    DatasetList,
    Description,
    FormOptions,
    FormSchema,
    Preview,
    PreviewOptions,
    UploadOptions,
)
from vizinho.models.options import Strict

router = APIRouter(tags=["datasets"])


@router.put(
    "/datasets/{name}",
    response_model_exclude_none=True,
    responses={201: {"model": Description, "description": "Created"}, **LINES},
    openapi_extra=file_body(),
)
@showing_progress
async def upload(
    name: Name,
    options: Annotated[UploadOptions, Query()],
    request: Request,
    response: Response,
    precondition: ThePrecondition,
    service: TheService,
) -> Description:
    """Create or replace a dataset from a table, or from raw `features` and `targets`."""
    received = received_file(request, service, service.writing, options, UploadOptions)
    async with received as (file, options):
        description, is_new = await service.writing.run(
            upload_file, service.catalog, name, file, options, precondition, key=name
        )
    response.status_code = 201 if is_new else 200
    return tagged(response, description)


@router.post(
    "/datasets",
    status_code=201,
    response_model_exclude_none=True,
    dependencies=NO_QUERY,
    responses=LINES,
    openapi_extra=form_body(),
)
@showing_progress
async def upload_form(
    request: Request, response: Response, precondition: ThePrecondition, service: TheService
) -> Description:
    """Create a dataset from a browser form. A name that is taken is a 409."""
    received = received_file(request, service, service.writing, Strict(), FormOptions)
    async with received as (file, form):
        description, _ = await service.writing.run(
            partial(upload_file, replace=False),
            service.catalog,
            form.name,
            file,
            form,
            precondition,
            key=form.name,
        )
    return tagged(response, description)


@router.get("/datasets", response_model_exclude_none=True, dependencies=NO_QUERY)
async def list_datasets(service: TheService) -> DatasetList:
    """Describe every dataset."""
    return await service.reading.queue(describe_all, service.catalog)


@router.get("/datasets/{name}", response_model_exclude_none=True, dependencies=NO_QUERY)
async def describe_dataset(name: Name, response: Response, service: TheService) -> Description:
    """Describe a dataset, with every guess that was made about it."""
    return tagged(response, describe(await service.current(name)))


@router.get("/datasets/{name}/schema", response_model_exclude_none=True, dependencies=NO_QUERY)
async def form_schema(
    name: Name, request: Request, response: Response, service: TheService
) -> FormSchema:
    """Give what a form needs. The predict key may ask, if the dataset is `public`."""
    check_public(request.scope, snapshot := await service.current(name))
    return tagged(response, describe_form(snapshot))


@router.post(
    "/datasets/{name}/copy",
    response_model_exclude_none=True,
    responses={201: {"model": Description, "description": "Created"}},
    dependencies=NO_QUERY,
    openapi_extra=json_body(CopyRequest),
)
async def copy(
    name: Name,
    request: Request,
    response: Response,
    precondition: ThePrecondition,
    service: TheService,
) -> Description:
    """Copy rows, ids, settings and tuning in one write. Conditions are on the dataset `to`."""
    asked = await read_options(request, CopyRequest)
    description, is_new = await service.writing.queue(
        copy_dataset, service.catalog, name, asked, precondition, key=asked.to
    )
    response.status_code = 201 if is_new else 200
    return tagged(response, description)


@router.patch(
    "/datasets/{name}",
    response_model_exclude_none=True,
    dependencies=NO_QUERY,
    responses=LINES,
    openapi_extra=json_body(DatasetChange),
)
@showing_progress
async def change_settings(
    name: Name,
    request: Request,
    response: Response,
    precondition: ThePrecondition,
    service: TheService,
) -> Description:
    """Change settings or correct the columns, with no new upload."""
    change = await read_options(request, DatasetChange)
    changed = await service.writing.queue(
        operations.change_dataset, service.catalog, name, change, precondition, key=name
    )
    return tagged(response, changed)


@router.delete("/datasets/{name}", status_code=204, dependencies=NO_QUERY)
async def delete_dataset(name: Name, precondition: ThePrecondition, service: TheService) -> None:
    """Delete a dataset and its rows."""
    await service.writing.queue(service.catalog.delete, name, precondition, key=name)


@router.post("/preview", openapi_extra=file_body())
async def preview(
    options: Annotated[PreviewOptions, Query()], request: Request, service: TheService
) -> Preview:
    """Show a file's columns and first rows, to choose a target by. Nothing is stored."""
    async with saved_file(request, service, options, PreviewOptions) as (file, options):
        return await service.run_by_size(
            file.stat().st_size,
            lambda quick: export.preview(file, options, service.settings.max_unpacked_bytes(quick)),
        )
