"""Files that are written whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

Output = str | os.PathLike[str] | IO[bytes]


@contextmanager
def writing(output: Output) -> Iterator[IO[bytes]]:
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
    draft = path.with_name(f".vizinho-{secrets.token_hex(8)}")
    try:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            yield file
        draft.replace(path)
    except OSError as error:
        if error.filename == str(draft):
            error.filename = os.fspath(output)
        raise
    finally:
        draft.unlink(missing_ok=True)
