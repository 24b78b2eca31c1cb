"""Everything that vizinho refuses or fails at. The HTTP layer gives each a status."""

import errno
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# What RFC 3986 lets a fragment hold as it is, besides the unreserved characters.
FRAGMENT_PUNCTUATION = "!$&'()*+,;=:@/?"


class VizinhoError(Exception):
    """`detail` says what is wrong and what to do; `pointer` locates it in a JSON body."""

    def __init__(self, detail: str, pointer: str | None = None) -> None:
        super().__init__(detail, pointer)
        self.detail = detail
        self.pointer = pointer

    def __str__(self) -> str:
        return self.detail


class InvalidInputError(VizinhoError):
    """The request or file cannot be used as it is."""


class TooLargeError(VizinhoError):
    """The input is past a size limit, which the detail names."""


class NotFoundError(VizinhoError):
    """There is no such dataset or row."""


class ConflictError(VizinhoError):
    """The request clashes with what is stored."""


class PreconditionFailedError(VizinhoError):
    """The dataset is not at the version that a conditional write expects."""


class UnauthorizedError(VizinhoError):
    """The key is absent or unknown."""


class ForbiddenError(VizinhoError):
    """The caller may not do this."""


class AbandonedError(VizinhoError):
    """The caller left, so its work was stopped."""

    MESSAGE = "The connection closed before the answer was ready."

    def __init__(self, detail: str = MESSAGE, pointer: str | None = None) -> None:
        super().__init__(detail, pointer)


class UnavailableError(VizinhoError):
    """The service cannot answer now, but may shortly."""


class MisconfiguredError(VizinhoError):
    """The database refuses the server, and will until someone changes a setting or a right."""


class StaleError(UnavailableError):
    """A later write took away what this version needed; the latest version can answer."""


class DiskFullError(VizinhoError):
    """There is no room to store a write."""

    MESSAGE = "The disk is full, so nothing was changed. Free some space and try again."

    def __init__(self, detail: str = MESSAGE, pointer: str | None = None) -> None:
        super().__init__(detail, pointer)


class DamagedError(VizinhoError):
    """What is stored cannot be read."""


@contextmanager
def noticing_full_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in NO_ROOM:
            raise DiskFullError from error
        raise


@contextmanager
def in_background(work: str) -> Iterator[None]:
    """Let a loop outlive a failure. Requests will meet one of ours too; any other is logged."""
    try:
        yield
    except Exception as error:
        if not isinstance(error, VizinhoError):
            logging.getLogger(__name__).exception("%s failed", work)


def json_pointer(*path: str | int) -> str:
    """Return the RFC 6901 pointer to a place in a JSON body, as a URI fragment."""
    pointer = "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in path)
    return "#" + quote(pointer, safe=FRAGMENT_PUNCTUATION, errors="replace")
