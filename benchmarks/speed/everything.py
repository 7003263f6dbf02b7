"""Every route, command and console page, on three databases.

Each is SQLite, with a blast furnace, an arc furnace and a converter. The furnace's ledger and the
heats are as long as the history. A route's cell is its first time in ms, with a cold cache, then
the median of the later ones, and what it added to the worker's memory if that is over 20 MB. A
page's is its time until it is complete, and then the part of that since its first API call. The
databases are day, years and wide, and the tables routes, pages and commands.
"""

import re
import sys
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import orjson
import pandas as pd
import typer

from benchmarks.figures import ms, print_table
from benchmarks.speed import console, furnace, ledger, machine, route_cases, sites
from benchmarks.speed.tasks import PLANT
from tests.bundles import altered, reference
from tuyere.cli import app
from tuyere.demo.unit import OTHER_DAYS_SEED
from tuyere_models.core.times import DAY, HOUR, SECOND, iso, iso_each
from tuyere_models.runtime.bundle import unpack
from tuyere_training.simulators.converter import Blow, Camera
from tuyere_training.simulators.eaf import ArcFurnace
from tuyere_training.simulators.histories import DEMO_SEED, converter, eaf

END = sites.MORNING
TABLES = {"routes": "Routes, ms", "pages": "Console pages, ms", "commands": "Commands"}
# The first is timed until it is ready. The others read no database of ours.
_UNTIMED = {"serve", "demo", "sources check", "channels test"}
_HEATS = 24  # that are simulated, and then repeat


def build(site, log, span, step):
    site.set_clock(END, pace=1)
    with site.serving():
        site.load("bf1", log.posts(span, step), sites.ROUTES)
        site.load("eaf1", heat_posts(span), ["tap-temperature"])
        site.load("cv1", (), ["slag-endpoint"])
        site.load("cv1", frame_posts())
        site.wait_until_idle()
    ledger.record(site, END - DAY, END)
    ledger.repeat_back(site, END, span // DAY - 1)


def heat_posts(span):
    run = ArcFurnace(OTHER_DAYS_SEED, ArcFurnace(DEMO_SEED).constants).run(_HEATS)
    starts = np.arange(END - span, END - 2 * HOUR, eaf.HEAT_PERIOD)
    rows = np.arange(len(starts)) % _HEATS
    heats = pd.DataFrame(run.heats).iloc[rows].assign(heat=starts // eaf.HEAT_PERIOD)
    times = {"start": iso_each(starts), "time": iso_each(starts + run.minutes[rows] * 60 * SECOND)}
    yield "heats", heats.assign(**times).to_csv(index=False).encode()


def frame_posts():
    blow = Blow(OTHER_DAYS_SEED, 1)
    camera = Camera(blow)
    for second in range(0, blow.endpoint, converter.FRAME_SECONDS):
        at = iso(END - 4 * HOUR + second * SECOND)
        yield f"slag-endpoint?blow=1&at={at}", converter.frame_file(camera, second)


def routes(site, log, options):
    connection, pid = site.connect(), site.pids[0]
    frame, spent, notes, sent = next(frame_posts())[1], defaultdict(list), {}, []
    for turn in range(1 + options.long_runs):
        for case in route_cases.cases(site, log, frame, turn):
            path = re.sub("[0-9a-f]{16}", "V", case.title or case.path).removeprefix("/v1/units/")
            if sum(spent[title := f"{case.method} {path}"]) > 5:  # once is enough for a slow one
                continue
            Path(f"/proc/{pid}/clear_refs").write_text("5")  # which resets its peak of memory
            before = machine.megabytes(pid)
            seconds, status, reply = connection.send(case.method, case.path, case.content())
            assert status < 500, f"{title}: {reply}"
            spent[title].append(seconds)
            sent.append(case)
            if not turn:
                notes[title] = _note(status, reply, machine.megabytes(pid, "VmHWM") - before)
    route_cases.check_all_routes(site.client.get("/openapi.json").json(), sent)
    for title, (first, *later) in spent.items():
        yield title, f"{ms(first)} / {ms(np.median(later or first))}{notes[title]}"


def _note(status, reply, megabytes):
    notes = [f"+{megabytes:,.0f} MB"] * (megabytes > 20) + [f"HTTP {status}"] * (status != 200)
    if reply.startswith(b'{"unit"') and (reason := orjson.loads(reply).get("reason")):
        notes.append(f"withheld: {reason['code']}")
    return "".join(f", {each}" for each in notes)


def pages(site, log, options):
    for name, whole, asking, failed in console.timed_pages(site):
        yield name, f"{ms(whole)} / {ms(asking)}" + f", {failed} requests failed" * bool(failed)


def commands(site, log, options):
    (site.folder / "other.zip").write_bytes(other := altered(reference("silicon"), report="other"))
    version, times = unpack(other).version, log.times(DAY, furnace.STEP) - DAY // 2
    (site.folder / "day.csv").write_bytes(furnace.as_csv(times, log.values(times)))
    lines = f"""
        migrate
        keys create timed --role viewer
        keys list
        keys revoke timed
        models list --unit bf1
        models scorecard --unit bf1
        models upload other.zip --unit bf1
        models shadow silicon {version} --unit bf1
        models compare silicon {version} --unit bf1
        models promote silicon {version} --unit bf1
        models rollback silicon --unit bf1
        models withdraw silicon --unit bf1
        import day.csv --unit bf1 --dry-run
        import day.csv --unit bf1
        imports list --unit bf1
        imports undo last --unit bf1 --yes
        export --unit bf1 --out week --from {iso(END - 7 * DAY)}
        export --unit bf1 --out all
        export --unit eaf1 --out heats
        replay --unit bf1 --out replayed --from {iso(END - 7 * DAY)}
        import week --unit bf1
        init week --unit bf1 --kind blast_furnace --timezone UTC --out proposed.toml
        train silicon --unit bf1 --data all --out silicon.zip
        train silicon --unit bf1 --out stored.zip
        retrain silicon --unit bf1
        trial heats --unit unnamed --kind eaf --timezone UTC --out trial
        simulate blast-furnace --out simulated-furnace --days 7
        simulate eaf --out simulated-eaf --heats 200
        simulate converter --out simulated-blows --blows 2
        backup copy.db
        restore copy.db
    """
    lines = [each.strip() for each in lines.strip().splitlines()]
    for name in set(_names(typer.main.get_command(app))) - _UNTIMED:
        assert any(f"{line} ".startswith(f"{name} ") for line in lines), f"no case of {name}"
    for line in lines:
        if line.startswith("restore"):
            site.environment["TUYERE_DATA_DIR"] = "restored"
        done = site.command(*line.split(), limit=options.limit)
        outcome = {0: "", None: ", stopped unfinished"}.get(done.status, ", refused")
        if done.status:
            print(f"{line}: {done.said.strip()[-200:]}", file=sys.stderr)
        yield line.replace(version, "V"), f"{done.seconds:.1f} s, {done.megabytes:,.0f} MB{outcome}"


def _names(group):
    for name, command in group.commands.items():
        own = _names(command) if hasattr(command, "commands") else [""]
        yield from (f"{name} {each}".strip() for each in own)


def measure(options):
    histories = {
        "day": ("A day", DAY, furnace.STEP, 15),
        "years": ("Three years of 15 tags", 1095 * DAY, options.step * SECOND, 15),
        "wide": ("A month of 500", 30 * DAY, furnace.STEP, 500),
    }
    chosen = {name: histories[name] for name in options.chosen(histories)}
    timers = {"routes": routes, "pages": pages, "commands": commands}
    cells = {table: defaultdict(list) for table in options.chosen(TABLES)}
    for name, (_, span, step, tags) in chosen.items():
        with sites.installed(PLANT) as site:
            log = furnace.Log(END, tags)
            site.built(options.keep, f"{name}-{step // SECOND}s", build, log, span, step)
            site.set_clock(END, pace=1)
            started = time.perf_counter()
            with site.serving(), machine.on(machine.BOTH):
                ready = f"{time.perf_counter() - started:.1f} s"
                if "commands" in cells:
                    used = f"{machine.megabytes(site.pids[0], 'VmHWM'):,.0f} MB"
                    cells["commands"]["serve, until a new key works"].append(f"{ready}, {used}")
                site.wait_until_idle()
                for table, own in cells.items():
                    for title, cell in timers[table](site, log, options):
                        print(f"({name}: {title}: {cell})", file=sys.stderr)
                        own[title].append(cell)
    for table, own in cells.items():
        header = [TABLES[table], *(title for title, *_ in chosen.values())]
        print_table(header, ([f"`{title}`", *each] for title, each in own.items()))
