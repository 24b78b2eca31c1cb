"""A catalog in the test's own process, for what a server does not show."""

from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile

import orjson
import polars as pl

from vizinho.catalog import Catalog
from vizinho.catalog.write import operations
from vizinho.catalog.write.precondition import UNCONDITIONAL
from vizinho.catalog.write.upload import upload_file
from vizinho.models.datasets import UploadOptions
from vizinho.models.options import FileOptions
from vizinho.settings import Settings


def catalog_in(folder, **settings):
    return Catalog(Settings(data_dir=folder, **settings))


@contextmanager
def saved(catalog, records):
    with NamedTemporaryFile(dir=catalog.settings.data_dir) as file:
        if isinstance(records, pl.DataFrame):
            records.write_parquet(file.name)
        else:
            Path(file.name).write_bytes(orjson.dumps(records))
        yield Path(file.name)


def upload(catalog, name, records, **options):
    with saved(catalog, records) as file:
        upload_file(catalog, name, file, UploadOptions(**options))
    return catalog.current(name)


def append(catalog, name, records, precondition=UNCONDITIONAL):
    with saved(catalog, records) as file:
        operations.append(catalog, name, file, FileOptions(), precondition)
    return catalog.current(name)
