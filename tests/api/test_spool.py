"""Spools share some memory, and past it give the same bytes back from the disk."""

import tracemalloc
from contextlib import ExitStack, closing

from vizinho.api.scratch import Scratch
from vizinho.api.spool import Spool, SpoolSpace

MIB = 2**20


def test_any_number_of_spools_take_bounded_memory(tmp_path):
    with closing(Scratch(tmp_path)) as scratch, ExitStack() as waiting:
        space = SpoolSpace(4 * MIB, scratch)
        spools = [waiting.enter_context(Spool(space)) for _ in range(20)]
        tracemalloc.start()
        for number, spool in enumerate(spools):
            for part in range(3):
                spool.write(bytes([number + part]) * MIB)
        held, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert 3 * MIB < held < 5 * MIB
        for number, spool in enumerate(spools):
            written = b"".join(bytes([number + part]) * MIB for part in range(3))
            assert spool.read() == b"".join(spool.pieces()) == written
        waiting.close()
        assert space.take(4 * MIB) and not space.take(1)
