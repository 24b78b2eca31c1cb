"""Every dataset from one database to another."""

from contextlib import closing

from vizinho.errors import ConflictError, DamagedError, NotFoundError
from vizinho.storage.store import Store
from vizinho.storage.transactions import Reader
from vizinho.storage.writer import Writer


def copy_datasets(source_url: str, target_url: str) -> list[str]:
    """Copy all datasets as of one moment, or none; return their names. The source may be in use."""
    with closing(Store(source_url, "read")) as source, source.read_all() as readers:
        names = [reader.name for reader in readers if reader.exists]
        if not names:
            raise NotFoundError("The source database has no datasets. Check its URL.")
        # The copy keeps its source's format, so it opens in every release that the source does.
        with (
            closing(Store(target_url, "fill")) as target,
            target.write_all(source.format_version()) as writer_of,
        ):
            if target.versions():
                raise ConflictError("The target database has datasets. Copy into an empty one.")
            # Deleted datasets go along, so that their versions are not used again.
            for reader in readers:
                _copy(reader, writer_of(reader.name))
    return names


def _copy(reader: Reader, writer: Writer) -> None:
    if reader.version >= writer.version:
        try:
            writer.copy(reader)
        except DamagedError as error:
            raise DamagedError(
                f"Dataset '{reader.name}' is damaged: {error}. Nothing was copied. "
                "Upload it again or delete it."
            ) from None
    elif reader.exists:
        raise ConflictError(
            f"The target once had a dataset '{reader.name}' with version {reader.version}, "
            "and a version is never reused. Copy into a new database."
        )
