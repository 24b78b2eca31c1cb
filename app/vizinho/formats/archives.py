"""Unpacking gzip, and a zip archive that holds one table."""

import gzip
import re
import shutil
import zipfile
from functools import partial
from pathlib import Path

from vizinho.cancellation import stop_if_abandoned
from vizinho.errors import InvalidInputError
from vizinho.formats.damage import refusing_damage
from vizinho.formats.memory_limit import MemoryLimit
from vizinho.formats.names import listed

_CHUNK = 1 << 20
# Once this much is unpacked, the size of the whole is projected from it.
_PROJECTED_FROM = 64 << 20
_LEFT_BY_THE_SYSTEM = re.compile(r"(^|/)(__MACOSX/|\.[^./]|~\$|Thumbs\.db$|desktop\.ini$)|/$", re.I)
_DOCUMENT = re.compile(
    r"(^|/)(read_?me|licen[cs]e|index$)[^/]*$|\.(md|names|pdf|docx?|html?|png|jpe?g)$", re.I
)


def gunzip(path: Path, target: Path, limit: MemoryLimit) -> None:
    packed, size = path.stat().st_size, 0
    with refusing_damage("gzip file"), path.open("rb") as raw, target.open("wb") as copy:
        for chunk in iter(partial(gzip.GzipFile(fileobj=raw).read, _CHUNK), b""):
            stop_if_abandoned()
            size += len(chunk)
            # Halved, because a file may pack better at its start than further on.
            projected = size * packed / raw.tell() / 2 if size > _PROJECTED_FROM else 0
            limit.check(max(size, projected), "The gzip file, unpacked,")
            copy.write(chunk)


def zip_members(path: Path) -> list[str]:
    """Return the names in a zip file, which may be a workbook, if it is safe to read."""
    with refusing_damage("zip file or workbook"), zipfile.ZipFile(path) as archive:
        # Python unpacks the other methods with no bound on the size.
        safe = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        if any(one.flag_bits & 1 or one.compress_type not in safe for one in archive.infolist()):
            raise InvalidInputError(
                "The zip file has a password, or is packed by a method other than Deflate. Send "
                "the table inside it."
            )
        return archive.namelist()


def unzip_table(path: Path, target: Path, limit: MemoryLimit) -> None:
    files = [name for name in zip_members(path) if not _LEFT_BY_THE_SYSTEM.search(name)]
    tables = [name for name in files if not _DOCUMENT.search(name)] or files
    if len(tables) != 1:
        held = f"several files: {listed(tables, most=30)}" if tables else "no file"
        raise InvalidInputError(f"The zip archive holds {held}. Send one table.")
    with refusing_damage("zip file"), zipfile.ZipFile(path) as archive:
        # No more than the declared size is ever unpacked.
        limit.check(archive.getinfo(tables[0]).file_size, "The zip file, unpacked,")
        with archive.open(tables[0]) as member, target.open("wb") as copy:
            shutil.copyfileobj(member, copy, _CHUNK)
