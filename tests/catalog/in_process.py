"""A catalog in the test's own process, for what a server does not show."""

import orjson

from vizinho.catalog import Catalog
from vizinho.catalog.write.upload import upload_file
from vizinho.models.datasets import UploadOptions
from vizinho.settings import Settings


def catalog_in(folder, **settings):
    return Catalog(Settings(data_dir=folder, **settings))


def upload(catalog, name, records, **options):
    file = catalog.settings.data_dir / "upload.json"
    file.write_bytes(orjson.dumps(records))
    upload_file(catalog, name, file, UploadOptions(**options))
    return catalog.current(name)
