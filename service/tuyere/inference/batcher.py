"""Requests that wait for the same work at the same moment share one turn at it.

No timer waits for company: a turn takes those that have already reached the worker.
"""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Hashable, Sequence
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)
Item = TypeVar("Item")
Result = TypeVar("Result")

_MAX_A_TURN = 32
# Rounds of the event loop from a request's socket to here. An empty one takes microseconds.
_ROUNDS_ON_THE_WAY = 4
# A turn that hangs, as on a lost database connection, holds up the next for no longer than this.
_PATIENCE_SECONDS = 1.0


class Batcher(Generic[Key, Item, Result]):
    """For the event loop's thread alone. A request's turn always begins after it has asked."""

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
                for _ in range(_ROUNDS_ON_THE_WAY):
                    await asyncio.sleep(0)
                turn, waiting[:] = waiting[:_MAX_A_TURN], waiting[_MAX_A_TURN:]
                await asyncio.wait([self._start(self._turn(key, turn))], timeout=_PATIENCE_SECONDS)
        finally:
            del self._waiting[key]

    async def _turn(self, key: Key, turn: list[tuple[Item, asyncio.Future[Result]]]) -> None:
        try:
            results = await self._work(key, [item for item, _ in turn])
        except Exception as error:
            for _, future in turn:
                if not future.done():
                    future.set_exception(error)
        else:
            for (_, future), result in zip(turn, results, strict=True):
                if not future.done():  # as it is if its request was cancelled
                    future.set_result(result)
