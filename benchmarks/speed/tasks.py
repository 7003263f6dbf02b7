"""Each task's latency, and what one worker with all seven models uses.

One request at a time over HTTP, from sending it to the reply's last byte. A new sample is posted
before each GET, so that no answer can be the last one again. Withheld answers, which are quicker,
are left out.
"""

from collections import defaultdict

import numpy as np
import orjson

from benchmarks.figures import ms, p99, print_table
from benchmarks.speed import furnace, machine, sites
from benchmarks.speed.windows import windows
from tests.bundles import deploy, reference
from tuyere.demo.unit import OTHER_DAYS_SEED
from tuyere_models.core.times import HOUR, MINUTE, SECOND, iso, now
from tuyere_models.plant.file import parse_plant
from tuyere_models.tasks import tasks_of
from tuyere_training.simulators.converter import Blow, Camera
from tuyere_training.simulators.eaf import ArcFurnace
from tuyere_training.simulators.histories import DEMO_SEED, converter, eaf

PLANT = "\n".join([furnace.plant(1), eaf.PLANT, converter.PLANT])
_EARLIER_HEATS = 24  # which give the first heat its drift


def furnace_requests(log, count):
    """A post comes before each GET. It corrects the newest row, which keeps one a minute."""
    corrections = (log.row(now() // MINUTE * MINUTE, n * 1e-6) for n in range(1, 10 * count))
    for window, _ in zip(windows(), range(count), strict=False):
        yield "POST /health, 240 minutes", "bf1/health", window.body
        for route in sites.ROUTES.values():
            yield "POST /samples, one row of 15 tags", "bf1/samples", next(corrections)
            yield f"GET /{route}", f"bf1/{route}", None


def heat_requests(site, count):
    run = ArcFurnace(OTHER_DAYS_SEED, ArcFurnace(DEMO_SEED).constants).run(_EARLIER_HEATS + count)
    tables = eaf.furnace_tables(run, now() // HOUR * HOUR - len(run.minutes) * eaf.HEAT_PERIOD)
    connection, inputs = site.connect(), parse_plant(PLANT).unit("eaf1").inputs
    connection.ask("/v1/units/eaf1/samples", tables["series"].to_csv(index=False).encode())
    for number, heat in enumerate(tables["heats"].to_dict("records")):
        if number >= _EARLIER_HEATS:
            asked = {name: heat[name] for name in ("heat", "time", "start")}
            asked["inputs"] = {name: heat[name] for name in inputs}
            asked["target"] = heat["target_temperature"]
            yield "POST /tap-temperature", "eaf1/tap-temperature", orjson.dumps(asked)
        connection.ask("/v1/units/eaf1/heats", orjson.dumps([heat]))


def frame_requests(count):
    blow, start = Blow(OTHER_DAYS_SEED, 1), now() - 4 * HOUR
    camera = Camera(blow)
    title = "POST /slag-endpoint, {}×{} pixels".format(*camera.picture(0).size)
    for second in range(0, blow.endpoint, converter.FRAME_SECONDS)[-count:]:
        path = f"cv1/slag-endpoint?blow=1&at={iso(start + second * SECOND)}"
        yield title, path, converter.frame_file(camera, second)


def measure(options):
    log, count = furnace.Log(), 10 * options.runs * options.seconds
    with sites.serving(PLANT) as site:
        site.load("bf1", log.posts(furnace.PAST))
        for name, unit in parse_plant(PLANT).units.items():
            for task in tasks_of(unit.kind):
                deploy(site.client, f"/v1/units/{name}/models/{task}", reference(task))
        site.wait_until_idle()
        connection, timed, sent = site.connect(), defaultdict(list), defaultdict(int)
        kinds = furnace_requests(log, count), heat_requests(site, count)
        for requests in (*kinds, frame_requests(count)):
            for title, path, body in requests:
                before = machine.cpu_seconds(*site.pids)
                spent, reply = connection.ask(f"/v1/units/{path}", body)
                sent[title] += 1
                if orjson.loads(reply).get("status") != "withheld":
                    timed[title].append((spent, machine.cpu_seconds(*site.pids) - before))
        memory = [machine.megabytes(site.pids[0], each) for each in ("VmRSS", "VmHWM")]
        idle = site.busy_share(options.runs * options.seconds)
    rows = []
    for title, asked in sent.items():
        assert len(timed[title]) > asked / 2, f"{title} was mostly withheld"
        spent, cpu = np.transpose(timed[title])
        rows.append([title, len(spent), *map(ms, (np.median(spent), p99(spent), np.median(cpu)))])
    print_table(["", "Answers", "Median, ms", "p99, ms", "CPU, ms"], rows)
    used = [
        ["Resident after those answers", f"{memory[0]:.0f} MB"],
        ["Resident at its peak", f"{memory[1]:.0f} MB"],
        ["CPU when idle, of one core", f"{idle:.2%}"],
    ]
    print_table(["One worker with all seven models", ""], used)
