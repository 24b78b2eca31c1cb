"""What the caller knows of a file before it is opened."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from vizinho.formats.memory_limit import MemoryLimit
from vizinho.models.options import FileOptions


class OpenRequest(NamedTuple):
    """The arguments of `open_table`, which says what they mean."""

    options: FileOptions
    limit: MemoryLimit
    expected: Sequence[str]
    scored_numbers: Collection[str] | None
