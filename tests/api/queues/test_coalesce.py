"""Work that waits together is done together, and each caller gets its own result."""

import asyncio
import threading
from contextlib import closing

from vizinho.api.queues.coalesce import Coalescer
from vizinho.errors import UnavailableError


def test_waiting_items_are_grouped_by_key_up_to_the_limit():
    calls, is_busy, may_go = [], threading.Event(), threading.Event()

    def divide(key, items):
        calls.append((key, list(items)))
        is_busy.set()
        may_go.wait(30)
        return [item / key for item in items]

    async def ask(coalescer):
        futures = [coalescer.submit(1, 5)]
        is_busy.wait(30)
        futures += [coalescer.submit(*pair) for pair in [(2, 6), (0, 7), (2, 8), (2, 10)]]
        try:
            coalescer.submit(2, 12)
        except UnavailableError as error:
            refusal = error.detail
        futures.pop(3).cancel()
        may_go.set()
        return refusal, await asyncio.gather(*futures, return_exceptions=True)

    with closing(Coalescer("divisions", divide, limit=5)) as coalescer:
        refusal, (first, second, failed, last) = asyncio.run(ask(coalescer))
    assert calls == [(1, [5]), (2, [6, 8, 10]), (0, [7])]
    assert (first, second, type(failed), last) == (5, 3, ZeroDivisionError, 5)
    assert refusal.startswith("5 divisions are waiting") and coalescer.waiting == 0
