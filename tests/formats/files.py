import contextlib
import io
import random

import pytest

from vizinho.errors import InvalidInputError, VizinhoError


def saved(write, *arguments, **options):
    """The bytes that `write` puts in the file it is given."""
    file = io.BytesIO()
    write(file, *arguments, **options)
    return file.getvalue()


def check_damage_is_refused(read, body):
    """Cut the file short, then change single bytes: nothing but a refusal may be raised."""
    with pytest.raises(InvalidInputError, match="cut short"):
        read(body[:-50])
    chance = random.Random(0)
    for _ in range(60):
        damaged = bytearray(body)
        damaged[chance.randrange(len(body))] = chance.randrange(256)
        with contextlib.suppress(VizinhoError):
            read(bytes(damaged))
