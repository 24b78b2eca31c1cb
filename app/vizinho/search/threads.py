"""Sharing work among threads that sleep, rather than spin, when there is none."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

# It starts a thread only when none is idle.
_HELPERS = ThreadPoolExecutor(256, thread_name_prefix="vizinho-search")


def share(work: Callable[[slice], object], count: int, step: int, threads: int) -> None:
    """Call `work` on each `step` of `count` items, from at most `threads` threads, this included."""
    parts = iter([slice(start, start + step) for start in range(0, count, step)])

    def drain() -> None:
        for part in parts:
            work(part)

    helpers = [_HELPERS.submit(drain) for _ in range(min(threads, -(-count // step)) - 1)]
    drain()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
