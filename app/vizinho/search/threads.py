"""Sharing work among threads that sleep, rather than spin, when there is none."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

from vizinho.cancellation import stop_if_abandoned

# It starts a thread only when none is idle, so the size is just a cap above any likely need.
_POOL = ThreadPoolExecutor(256, thread_name_prefix="vizinho-search")


def parallel_for(work: Callable[[slice], object], count: int, most: int, threads: int) -> None:
    """Run `work` on even parts of up to `most` items, in `threads` threads, this included."""
    step = math.ceil(count / threads / math.ceil(count / threads / most))
    parts = iter([slice(start, start + step) for start in range(0, count, step)])

    def drain() -> None:
        for part in parts:
            stop_if_abandoned()
            work(part)

    futures = [_POOL.submit(copy_context().run, drain) for _ in range(min(threads, count) - 1)]
    drain()
    for future in futures:
        if not future.cancel():
            future.result()
