"""Files that are written whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

Destination = str | os.PathLike[str] | IO[bytes]


@contextmanager
def atomic_write(output: Destination) -> Iterator[IO[bytes]]:
    """Give a file that takes the place of `output` only if the block ends well."""
    if not isinstance(output, str | os.PathLike):
        yield output
        return
    path = Path(output).expanduser()
    if path.exists() and not path.is_file():
        # A pipe or a device must be written to, not replaced.
        with path.open("wb") as file:
            yield file
        return
    path = path.resolve()
    temporary = path.with_name(f".vizinho-{secrets.token_hex(8)}")
    try:
        with temporary.open("xb") as file:
            if path.exists():
                shutil.copymode(path, temporary)
            yield file
        temporary.replace(path)
    except OSError as error:
        if error.filename == str(temporary):
            error.filename = os.fspath(output)
        raise
    finally:
        temporary.unlink(missing_ok=True)
