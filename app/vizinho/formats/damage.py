"""One refusal for whatever a library raises on a damaged file."""

from collections.abc import Iterator
from contextlib import contextmanager

from vizinho.errors import NO_ROOM, InvalidInputError, VizinhoError


@contextmanager
def refusing_damage(what: str) -> Iterator[None]:
    try:
        yield
    except (VizinhoError, MemoryError, GeneratorExit, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in a Rust library is no Exception.
        if isinstance(error, OSError) and error.errno in NO_ROOM:
            raise
        raise InvalidInputError(
            f"The {what} is damaged, cut short, or of a kind that cannot be read. Save it again, "
            "and send it with `curl -T file`."
        ) from error
