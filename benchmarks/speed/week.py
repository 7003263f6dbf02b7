"""Console pages that are left open through a simulated week.

Five pages stand open in Debian's chromium, on the demo's furnaces and models. Time moves on in
steps of an hour, each with new samples, a frame and an alarm, and every page is refreshed after
each. The service is killed after day 4, and nothing touches the pages until they have recovered.
A real week has 121,000 refreshes, most of which change little: the last row is after 300 more
of those. A cell has the JavaScript heap in MB after a collection of garbage, its objects, the
nodes in the document and outside it, the listeners, and the blobs.
"""

import tempfile
import time

from benchmarks.speed import console
from tests.open_pages import PAGES, WATCH, memory_of, refresh, running_plant
from tests.servers import eventually
from tuyere_models.core.times import DAY, HOUR

_STEP, _RESTART_DAY, _IDLE_REFRESHES = HOUR, 4, 300


def measure(options):
    with (
        tempfile.TemporaryDirectory() as folder,
        running_plant(folder) as plant,
        console.browser() as browser,
    ):
        errors = []
        pages = [console.opened(browser, plant.client, name, WATCH) for name in PAGES]
        for page in pages:
            page.on("pageerror", lambda error: errors.append(error))
        print("| After |", " | ".join(f"`#/{name}`" for name in PAGES), "|")
        print("|---" * (len(PAGES) + 1) + "|")
        for day in range(1, 8):
            for _ in range(DAY // _STEP):
                plant.advance(_STEP)
                for page in pages:
                    refresh(page)
            _print_row(f"Day {day}", pages)
            if day == _RESTART_DAY:
                recovery = _restart(plant, pages)
        for page in pages:
            for _ in range(_IDLE_REFRESHES):
                refresh(page)
        _print_row(f"{_IDLE_REFRESHES:,} more refreshes", pages)
        print(f"\nAll had recovered {recovery:.0f} s after the restart. Errors: {errors}\n")


def _print_row(name, pages):
    cells = (
        f"{m.heap / 1e6:.1f}; {m.objects:,}; {m.nodes} + {m.detached}; {m.listeners}; {m.blobs}"
        for m in map(memory_of, pages)
    )
    print(f"| {name} |", " | ".join(cells), "|")


def _restart(plant, pages):
    """The seconds from the service's being ready until every page shows it."""

    def lost():  # a locator would put a script of its own, of a megabyte, into each page
        return [page.evaluate("() => document.body.matches('.lost')") for page in pages]

    plant.kill()
    eventually(lambda: all(lost()))
    plant.start()
    ready = time.monotonic()
    eventually(lambda: not any(lost()))
    return time.monotonic() - ready
