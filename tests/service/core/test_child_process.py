import asyncio
import os
import subprocess
import sys

import pytest

from tuyere.core.child_process import ChildProcess
from tuyere.core.errors import NotReadyError


def test_the_child_is_kept_through_errors_and_replaced_after_its_death():
    child = ChildProcess()

    async def calls():
        first = await child.run(os.getpid)
        with pytest.raises(ValueError, match="invalid literal"):
            await child.run(int, "one")
        await child.run(os.write, 1, b"this is no reply\n")
        assert await child.run(os.getpid) == first != os.getpid()
        with pytest.raises(NotReadyError):
            await child.run(os._exit, 1)
        assert await child.run(os.getpid) not in (first, os.getpid())

    asyncio.run(calls())


def test_an_idle_child_ends_and_the_next_call_starts_another(monkeypatch):
    monkeypatch.setattr("tuyere.core.child_process.IDLE_SECONDS", 0)
    child = ChildProcess()

    async def process_id():
        found = await child.run(os.getpid)
        await asyncio.sleep(0.01)
        return found

    assert asyncio.run(process_id()) != asyncio.run(process_id())


def test_the_child_ends_with_a_parent_that_does_not_clean_up():
    parent = """
import asyncio, os
from tuyere.core.child_process import ChildProcess
from tuyere.core.errors import NotReadyError
child = ChildProcess()
print(asyncio.run(child.run(abs, -1)), flush=True)
os._exit(0)
"""
    # The child shares the parent's standard error, which is read to its end.
    ended = subprocess.run([sys.executable, "-c", parent], capture_output=True, timeout=60)
    assert (ended.stdout.strip(), ended.stderr) == (b"1", b"")
