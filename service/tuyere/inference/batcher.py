"""Collects requests that wait for the same work at the same moment, and does it once for all.

No timer waits for a batch to fill: it takes the requests that have already reached the worker.
"""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Hashable, Sequence
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)
Item = TypeVar("Item")
Result = TypeVar("Result")

_MAX_BATCH = 32
# Rounds of the event loop from a request's socket to here. An empty one takes microseconds.
_LOOP_ROUNDS = 4
# A batch that hangs, as on a lost database connection, delays the next by no more than this.
_MAX_WAIT_SECONDS = 1.0


class Batcher(Generic[Key, Item, Result]):
    """Only the event loop's thread may use it. A request never joins a batch that has begun."""

    def __init__(self, work: Callable[[Key, list[Item]], Awaitable[Sequence[Result]]]) -> None:
        self._work = work
        self._waiting: dict[Key, list[tuple[Item, asyncio.Future[Result]]]] = {}
        self._tasks: set[asyncio.Task[None]] = set()  # the event loop does not keep them alive

    def ask(self, key: Key, item: Item) -> asyncio.Future[Result]:
        result: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        if key not in self._waiting:
            self._waiting[key] = []
            self._start(self._serve(key))
        self._waiting[key].append((item, result))
        return result

    def _start(self, work: Coroutine[None, None, None]) -> asyncio.Task[None]:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)
        return task

    async def _serve(self, key: Key) -> None:
        waiting = self._waiting[key]
        try:
            while waiting:
                for _ in range(_LOOP_ROUNDS):
                    await asyncio.sleep(0)
                batch, waiting[:] = waiting[:_MAX_BATCH], waiting[_MAX_BATCH:]
                await asyncio.wait([self._start(self._run(key, batch))], timeout=_MAX_WAIT_SECONDS)
        finally:
            del self._waiting[key]

    async def _run(self, key: Key, batch: list[tuple[Item, asyncio.Future[Result]]]) -> None:
        try:
            results = await self._work(key, [item for item, _ in batch])
        except Exception as error:
            for _, future in batch:
                if not future.done():
                    future.set_exception(error)
        else:
            for (_, future), result in zip(batch, results, strict=True):
                if not future.done():  # as it is if its request was cancelled
                    future.set_result(result)
