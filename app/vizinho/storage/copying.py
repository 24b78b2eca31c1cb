"""Every dataset from one database to another."""

from collections.abc import Iterator
from contextlib import closing

from vizinho.errors import ConflictError
from vizinho.storage.store import Store


def copy_datasets(source_url: str, target_url: str) -> Iterator[str]:
    """Copy each dataset in one transaction, and yield its name. The source may be in use."""
    with closing(Store(source_url)) as source, closing(Store(target_url)) as target:
        if target.versions():
            raise ConflictError("The target database has datasets. Copy into an empty one.")
        for name in sorted(source.versions()):
            with source.read(name) as reader, target.write(name) as writer:
                writer.copy(reader)
                writer.commit()
            yield name
