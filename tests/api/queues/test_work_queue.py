"""Jobs that wait for their key's share of the threads."""

import asyncio
import threading

import pytest

from vizinho.api.queues.work_queue import WorkQueue
from vizinho.cancellation import CALLER_LEFT
from vizinho.errors import AbandonedError


def test_a_caller_who_leaves_gives_up_its_place_and_its_turn():
    async def scenario():
        queue, released = WorkQueue("writes", threads=2, limit=9), threading.Event()
        first = asyncio.create_task(queue.queue(released.wait, 60, key="a"))
        CALLER_LEFT.set(left := asyncio.Future())
        second = asyncio.create_task(queue.queue(pytest.fail, key="a"))
        CALLER_LEFT.set(None)
        assert await queue.queue(int, "1", key="b") == 1
        left.set_result(None)
        with pytest.raises(AbandonedError):
            await second
        assert queue.waiting == 1
        released.set()
        assert (await first, await queue.queue(int, "2", key="a")) == (True, 2)
        queue.close()

    asyncio.run(scenario())
