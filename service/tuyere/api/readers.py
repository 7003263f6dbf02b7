"""Turns the bodies that carry plant data into batches and windows, each where it blocks least."""

from collections.abc import Callable
from typing import Any, TypeVar

from fastapi.concurrency import run_in_threadpool

from tuyere.api.bodies import SMALL_BYTES, parse_body
from tuyere.api.json_arrays import count_byte
from tuyere.api.schemas.requests import COLUMNS, HeatsIn, PostedSamplesIn, WindowIn
from tuyere.core.child_process import ChildProcess
from tuyere.ingest.delivery import Delivered, Delivery
from tuyere_models.core.errors import InputError
from tuyere_models.data.samples import Samples
from tuyere_models.files.samples import column_samples
from tuyere_models.files.source import Reading
from tuyere_models.plant.unit import Unit

Read = TypeVar("Read")

# The event loop reads so many times and tags in milliseconds, however they are spelled.
_MAX_STRINGS_ON_LOOP = 800
_MAX_LINES_ON_LOOP = 200
# In a thread, one call into a library would hold up the loop for 10 ms or more a megabyte.
MAX_BYTES_IN_THREAD = 1 << 20
_CHILD = ChildProcess()


def is_small(json: bytes) -> bool:
    """Whether going to another thread and back would take about as long as reading it."""
    return len(json) <= SMALL_BYTES and count_byte(json, b'"') <= 2 * _MAX_STRINGS_ON_LOOP


def is_few_lines(lines: bytes) -> bool:
    """The same for line protocol."""
    return len(lines) <= SMALL_BYTES and lines.count(b"\n") <= _MAX_LINES_ON_LOOP


async def off_loop(reader: Callable[[bytes], Read], body: bytes) -> Read:
    """Calls the reader in a thread or, for a large body, in the worker's child process."""
    run = run_in_threadpool if len(body) <= MAX_BYTES_IN_THREAD else _CHILD.run
    return await run(reader, body)


def read_samples(delivery: Delivery, json: bytes) -> Delivered:
    sent = parse_body(PostedSamplesIn, json, COLUMNS)
    return delivery.samples(sent.time, sent.values, sent.quality or {})


def read_heats(delivery: Delivery, json: bytes) -> Delivered:
    return delivery.heats(parse_body(HeatsIn, json).root)


def read_window(
    shape: type[WindowIn], unit: Unit, json: bytes
) -> tuple[Samples | None, dict[str, Any]]:
    """The window if one was sent, and what the request gives the task besides."""
    sent, samples = parse_body(shape, json, {"window": COLUMNS}), None
    if window := sent.window:
        reading = Reading(whole=True)  # an answer has no place to say what was left out
        samples = column_samples(window.time, window.values, window.quality or {}, unit, reading)
        if not samples:
            raise InputError("window: it holds no value", "window")
    return samples, sent.given(unit)
