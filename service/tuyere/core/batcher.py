"""Collects requests that wait for the same work at the same moment, and does it once for all.

A lone request waits for nothing. A batch takes the requests that have already reached the worker.
"""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Sequence
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)
Item = TypeVar("Item")
Result = TypeVar("Result")

# Rounds of the event loop from a request's socket to here. An empty one takes microseconds.
_LOOP_ROUNDS = 4
# A batch that hangs, as on a lost database connection, delays the next by no more than this.
_MAX_WAIT_SECONDS = 1.0


class Batcher(Generic[Key, Item, Result]):
    """Runs one batch at a time for each key, and collects the next meanwhile.

    Only the event loop's thread may use it. A request never joins a batch that has begun.
    """

    def __init__(
        self,
        work: Callable[[Key, list[Item]], Awaitable[Sequence[Result]]],
        max_batch: int = 32,
        linger_seconds: float = 0,
    ) -> None:
        """Where a batch costs much more than its items, give it `linger_seconds`.

        Busy clients fall into two groups that take turns. The next batch then waits for the last
        one's clients, as long as one comes back every so often.
        """
        self._work, self._max_batch, self._linger_seconds = work, max_batch, linger_seconds
        self._arrivals: dict[Key, asyncio.Future[None]] = {}
        self._waiting: dict[Key, list[tuple[Item, asyncio.Future[Result]]]] = {}
        self._tasks: set[asyncio.Task[None]] = set()  # the event loop does not keep them alive

    def ask(self, key: Key, item: Item) -> asyncio.Future[Result]:
        result: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        if key in self._waiting:
            self._waiting[key].append((item, result))
            self._wake(key)
        else:
            self._waiting[key] = [(item, result)]
            self._start_next(key)
        return result

    def _wake(self, key: Key) -> None:
        if arrival := self._arrivals.pop(key, None):
            arrival.set_result(None)

    async def _linger(self, key: Key, expected: int) -> None:
        loop, waiting, seen = asyncio.get_running_loop(), self._waiting[key], -1
        while seen < len(waiting) < expected:
            seen, timer = len(waiting), loop.call_later(self._linger_seconds, self._wake, key)
            self._arrivals[key] = loop.create_future()
            await self._arrivals[key]
            timer.cancel()

    def _start_next(self, key: Key, answered: int = 0) -> None:
        waiting = self._waiting[key]
        if waiting or (self._linger_seconds and answered > 1):
            expected = min(len(waiting) + answered, self._max_batch)
            self._tasks.add(task := asyncio.create_task(self._take_turn(key, expected)))
            task.add_done_callback(self._tasks.discard)
        else:
            del self._waiting[key]

    async def _take_turn(self, key: Key, expected: int) -> None:
        waiting, is_overdue = self._waiting[key], False

        def give_way() -> None:
            nonlocal is_overdue
            is_overdue = True
            self._start_next(key)

        if self._linger_seconds:
            await self._linger(key, expected)
        if not waiting:
            return self._start_next(key)
        if len(waiting) > 1:  # more are likely on their way; a lone request waits for nothing
            for _ in range(_LOOP_ROUNDS):
                await asyncio.sleep(0)
        batch, waiting[:] = waiting[: self._max_batch], waiting[self._max_batch :]
        timer = asyncio.get_running_loop().call_later(_MAX_WAIT_SECONDS, give_way)
        try:
            await self._run(key, batch)
        finally:
            timer.cancel()
            if not is_overdue:
                self._start_next(key, len(batch))

    async def _run(self, key: Key, batch: list[tuple[Item, asyncio.Future[Result]]]) -> None:
        try:
            results = await self._work(key, [item for item, _ in batch])
            for (_, future), result in zip(batch, results, strict=True):
                if not future.done():  # as it is if its request was cancelled
                    future.set_result(result)
        except Exception as error:
            for _, future in batch:
                if not future.done():
                    future.set_exception(error)
