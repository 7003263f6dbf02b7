"""Collects requests that wait for the same work at the same moment, and does it once for all.

No timer waits for a batch to fill: it takes the requests that have already reached the worker.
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
        self, work: Callable[[Key, list[Item]], Awaitable[Sequence[Result]]], max_batch: int = 32
    ) -> None:
        self._work, self._max_batch = work, max_batch
        self._waiting: dict[Key, list[tuple[Item, asyncio.Future[Result]]]] = {}
        self._tasks: set[asyncio.Task[None]] = set()  # the event loop does not keep them alive

    def ask(self, key: Key, item: Item) -> asyncio.Future[Result]:
        result: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        if key in self._waiting:
            self._waiting[key].append((item, result))
        else:
            self._waiting[key] = [(item, result)]
            self._start_next(key)
        return result

    def _start_next(self, key: Key) -> None:
        if self._waiting[key]:
            self._tasks.add(task := asyncio.create_task(self._take_turn(key)))
            task.add_done_callback(self._tasks.discard)
        else:
            del self._waiting[key]

    async def _take_turn(self, key: Key) -> None:
        waiting, is_overdue = self._waiting[key], False

        def give_way() -> None:
            nonlocal is_overdue
            is_overdue = True
            self._start_next(key)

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
                self._start_next(key)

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
