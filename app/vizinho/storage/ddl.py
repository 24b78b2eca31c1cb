"""The database's tables."""

import zlib
from typing import Any, NamedTuple, Self

from sqlalchemy import BigInteger, Column, Dialect, Integer, LargeBinary, MetaData, Table, Text
from sqlalchemy.types import TypeDecorator

from vizinho.errors import ConflictError, DamagedError

FORMAT_VERSION = 2
"""Format 2 adds fields to the JSON documents, which a reader of format 1 would pass over."""


class Sealed(NamedTuple):
    """Bytes after their CRC-32, for a writer that works that out ahead of the insert."""

    stored: bytes

    @classmethod
    def of(cls, data: bytes) -> Self:
        return cls(zlib.crc32(data).to_bytes(4) + data)


class Checked(TypeDecorator[bytes]):
    """Bytes stored after their CRC-32, so that damage is an error and never a wrong answer."""

    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: bytes | Sealed | None, dialect: Dialect) -> bytes | None:
        sealed = Sealed.of(value) if isinstance(value, bytes) else value
        return sealed.stored if sealed else None

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> bytes | None:
        if value is None:
            return None
        if not isinstance(value, bytes) or zlib.crc32(data := value[4:]).to_bytes(4) != value[:4]:
            raise DamagedError("a checksum does not match")
        return data


def check_format(found: int | None) -> int:
    """Return a database's format version, if this release can read it."""
    if found is None or not 1 <= found <= FORMAT_VERSION:
        raise ConflictError(
            f"The database has format {found}, from a newer vizinho; this one reads formats up to "
            f"{FORMAT_VERSION}. Nothing was changed. Upgrade vizinho to open it."
        )
    return found


def _dataset_table(name: str, *columns: Column[Any]) -> Table:
    return Table(name, metadata, Column("dataset", Text, primary_key=True), *columns)


metadata = MetaData()

store_format = Table("vizinho_format", metadata, Column("version", Integer, nullable=False))

# A deleted dataset keeps its row, with no manifest, so that its versions are never reused.
datasets = _dataset_table(
    "vizinho_datasets", Column("version", BigInteger, nullable=False), Column("manifest", Checked)
)

# Apart from the manifest because it can be large, and most writes leave it alone.
models = _dataset_table("vizinho_models", Column("data", Checked, nullable=False))

chunks = _dataset_table(
    "vizinho_chunks",
    Column("number", BigInteger, primary_key=True),
    Column("last_position", BigInteger, nullable=False),
    Column("rows", Integer, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("data", Checked, nullable=False),
)

# Lets a process that holds an older version catch up without reading every chunk again.
removals = _dataset_table(
    "vizinho_removals",
    Column("version", BigInteger, primary_key=True),
    Column("data", Checked, nullable=False),
)

CONTENTS = (models, chunks, removals)
