"""Calls functions in a second process, for work that would hold the interpreter's lock for long.

`ProcessPoolExecutor` would outlive a parent that is killed, and would copy each argument and result
whole while it holds that lock. Here they are streamed, and the child ends when its pipe closes.
"""

import asyncio
import os
import pickle
import subprocess
import sys
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from tuyere.core.errors import NotReadyError

Result = TypeVar("Result")

IDLE_SECONDS = 120  # after which the child ends, and gives its memory back


class ChildProcess:
    """It starts when a call needs it, which takes about a second. Calls take their turns."""

    def __init__(self) -> None:
        self._turns = ThreadPoolExecutor(1, "child-process")
        self._process: subprocess.Popen[bytes] | None = None
        self._ending: asyncio.TimerHandle | None = None

    async def run(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """The function, its arguments, and what it returns or raises must all be picklable."""
        call = self._turns.submit(self._call, function, arguments)
        try:
            result: Result = await asyncio.wrap_future(call)
        finally:
            if self._ending:
                self._ending.cancel()
            loop = asyncio.get_running_loop()
            self._ending = loop.call_later(IDLE_SECONDS, self._turns.submit, self._stop)
        return result

    def _call(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        process = self._running()
        assert process.stdin and process.stdout
        try:
            pickle.dump((function, arguments), process.stdin, pickle.HIGHEST_PROTOCOL)
            process.stdin.flush()
            result, error = pickle.load(process.stdout)
        except Exception as fault:
            self._stop()  # half a message may be left in a pipe
            if isinstance(fault, EOFError | OSError | pickle.UnpicklingError):
                raise NotReadyError("the process that reads large bodies has ended") from fault
            raise
        if error:
            raise error
        return result

    def _running(self) -> "subprocess.Popen[bytes]":
        if self._process is None or self._process.poll() is not None:
            self._stop()
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                start_new_session=True,  # Ctrl-C is for the parent, which finishes its requests
            )
        return self._process

    def _stop(self) -> None:
        if self._process:
            with suppress(OSError), self._process:  # closes the pipes, and waits
                self._process.kill()
        self._process = None


def _serve() -> None:
    with suppress(EOFError, BrokenPipeError), os.fdopen(os.dup(1), "wb") as replies:
        os.dup2(2, 1)  # so that nothing that is printed gets among the replies
        while True:
            pickle.dump(_outcome(*pickle.load(sys.stdin.buffer)), replies, pickle.HIGHEST_PROTOCOL)
            replies.flush()


def _outcome(
    function: Callable[..., Any], arguments: tuple[Any, ...]
) -> tuple[Any, Exception | None]:
    try:
        return function(*arguments), None
    except Exception as error:
        error.add_note(f"In the child process:\n{traceback.format_exc()}")
        return None, error


if __name__ == "__main__":
    _serve()
