"""Ten times the history, and ten times the units.

Three services, whose furnaces have all four models, are asked in turns, one request at a time.
Each round goes to the next furnace, so a cache that holds only some of them shows. Every furnace
has been asked once before, as the ledger's timer would have done.
"""

from collections import defaultdict
from contextlib import ExitStack
from itertools import cycle, repeat

import numpy as np
import orjson

from benchmarks.figures import ms, print_table, times
from benchmarks.speed import furnace, live, machine, sites
from tuyere_models.core.times import DAY


class Plant:
    def __init__(self, stack, units, span):
        self.log = furnace.Log()
        self._names = [f"bf{n + 1}" for n in range(units)]
        stored = dict.fromkeys(self._names, self.log.batch(span))
        self.site = stack.enter_context(sites.serving(furnace.plant(units), stored, sites.ROUTES))
        self._units, self._connection = cycle(self._names), self.site.connect()
        self.spent = defaultdict(list)

    def warm(self):
        for _ in self._names:
            self.ask_next()
        self.spent.clear()

    def ask_next(self):
        unit = next(self._units)
        post = live.poster(self.site, self.log, repeat(unit))
        post()  # which opens its connection
        for route in sites.ROUTES.values():
            self.spent["POST /samples"].append(post())
            spent, reply = self._connection.ask(f"/v1/units/{unit}/{route}")
            assert orjson.loads(reply)["status"] == "ok", reply
            self.spent[f"GET /{route}"].append(spent)


def measure(options):
    few = options.furnaces // 10
    sizes = (few, furnace.PAST), (few, 10 * furnace.PAST), (10 * few, furnace.PAST)
    with ExitStack() as stack:
        plants = [Plant(stack, *size) for size in sizes]
        for each in plants:
            each.site.wait_until_idle()
            each.warm()
        for _ in range(5 * options.runs * options.seconds):
            for each in plants:
                each.ask_next()
        memory = [machine.megabytes(each.site.pids[0]) for each in plants]
    rows = []
    for title in plants[0].spent:
        first, *grown = (np.median(each.spent[title]) for each in plants)
        rows.append([title, f"{ms(first)} ms", *(times(each / first) for each in grown)])
    first, *grown = memory
    rows.append(["Resident memory", f"{first:.0f} MB", *(times(each / first) for each in grown)])
    print_table(["Medians", *(f"{n} furnaces, {span // DAY} days" for n, span in sizes)], rows)
