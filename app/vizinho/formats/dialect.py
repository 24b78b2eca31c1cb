"""How a file was written, so that an answer can be written the same way."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Format = Literal[
    "csv", "xlsx", "json", "jsonl", "vectors", "parquet", "arrow", "arrow_stream", "npy"
]

_MEDIA_TYPES: dict[Format, str] = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "json": "application/json",
    "jsonl": "application/x-ndjson",
    "vectors": "application/json",
    "parquet": "application/vnd.apache.parquet",
    "arrow": "application/vnd.apache.arrow.file",
    "arrow_stream": "application/vnd.apache.arrow.stream",
    "npy": "application/x-npy",
}


@dataclass(frozen=True)
class Dialect:
    """A file format with the habits of whoever saved the file."""

    format: Format
    delimiter: str | None = None
    encoding: str = "utf-8"
    bom: bool = False
    line_end: str = "\n"
    decimal: str = "."
    header: bool = True
    headings: Mapping[str, str] = field(default_factory=dict)
    """The header cell of each column whose name had to differ from it."""
    preamble: str = ""
    """Excel's `sep=` line."""
    sheet: str | None = None
    mixed: frozenset[str] = frozenset()
    """The String columns of a sheet in which some cells were not text."""
    gzip: bool = False

    @property
    def media_type(self) -> str:
        if self.gzip:
            return "application/gzip"
        if self.format != "csv":
            return _MEDIA_TYPES[self.format]
        kind = "text/tab-separated-values" if self.delimiter == "\t" else _MEDIA_TYPES["csv"]
        return f"{kind}; charset={self.encoding.replace('-le', 'le').replace('-be', 'be')}"

    def heading(self, name: str) -> str | None:
        """Return the header cell that a column came with; None for a blank one."""
        return self.headings.get(name, name) or None


CSV = Dialect("csv", delimiter=",")
PARQUET = Dialect("parquet")
