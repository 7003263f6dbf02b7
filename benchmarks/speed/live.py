"""Requests at a steady rate, as a control system sends them, while something else is measured."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count

import orjson

from benchmarks.speed.sites import BY_NETWORK
from tuyere_models.core.times import now


@contextmanager
def steadily(ask, a_second):
    """Gives the list of the waits, in seconds. A failed request is raised at the end.

    A wait counts from when its request was due, so a stall counts for each request that it held up.
    Those still held up at the end are not sent, and count with their wait so far.
    """
    waits, finished, ended = [], threading.Event(), float("inf")

    def repeat():
        started = time.perf_counter()
        for number in count():
            due = started + number / a_second
            finished.wait(max(due - time.perf_counter(), 0))
            if due > ended:
                return
            late = time.perf_counter() - due
            waits.append(late if finished.is_set() else late + ask())

    with ThreadPoolExecutor(1) as pool:
        repeating = pool.submit(repeat)
        try:
            yield waits
        finally:
            ended = time.perf_counter()
            finished.set()
        repeating.result()


def poster(site, log, units):
    """Each call posts a new row of the 15 tags to the next of the units, and gives the seconds."""
    connection, last = site.connect(), 0

    def post():
        nonlocal last
        last = max(now(), last + 1)
        spent, reply = connection.ask(f"/v1/units/{next(units)}/samples", log.row(last))
        assert orjson.loads(reply)["stored"], reply
        return spent

    return post


def health_getter(site, unit):
    connection = site.connect()

    def get():
        spent, reply = connection.ask(f"/v1/units/{unit}/health")
        assert all(each in reply for each in BY_NETWORK), reply
        return spent

    return get
