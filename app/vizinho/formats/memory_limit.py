"""Refusing a file that would not fit in memory, before that memory is taken."""

from dataclasses import dataclass
from typing import NamedTuple

from vizinho.errors import TooLargeError
from vizinho.working_memory import claim_memory

# A float64, the size of a stored number.
CELL_BYTES = 8
# A column costs this much in bookkeeping, here and in later steps, however few rows it has.
_COLUMN_BYTES = 256 << 10
# So that a small budget still admits an embedding with a column for each dimension.
_ALWAYS_ALLOWED_COLUMNS = 4096


@dataclass(frozen=True)
class MemoryLimit:
    """The bytes that one table may take."""

    nbytes: int

    def check(self, needed: float, what: str) -> None:
        if needed > self.nbytes:
            raise TooLargeError(
                f"{what} would take at least {_size(needed)} of memory, over the `memory_budget` "
                f"setting of {_size(self.nbytes)}. Send less data, or raise that setting."
            )
        claim_memory(needed)

    def check_width(self, columns: int) -> None:
        if columns > _ALWAYS_ALLOWED_COLUMNS:
            self.check(columns * _COLUMN_BYTES, f"A table of {columns:,} columns")


class DeclaredSize(NamedTuple):
    """What a packed table says that it holds."""

    rows: int
    columns: int
    values: int
    nbytes: int
    max_text_bytes: int = 0
    """What text that is stored as differences could unpack to."""

    def check(self, limit: MemoryLimit, what: str) -> None:
        limit.check_width(self.columns)
        cells = max(self.values, self.rows * self.columns)
        limit.check(max(self.nbytes, cells * CELL_BYTES), what)


def _size(count: float) -> str:
    return f"{count / 2**20:,.1f} MiB" if count >= 2**20 else f"{count:,.0f} bytes"
