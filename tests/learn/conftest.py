from contextlib import closing
from functools import partial

import pytest

from tests.catalog.in_process import catalog_in
from tests.learn.stored import Stored


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """Upload a table with the target `y` to a catalog in this process."""
    catalog = catalog_in(tmp_path_factory.mktemp("learn"))
    with closing(catalog.store):
        yield partial(Stored, catalog)
