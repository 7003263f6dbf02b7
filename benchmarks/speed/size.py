"""The size of the whole database.

The history is bf-upsets.csv from `--data`, or else a simulated week at 10 s, which is smoother.
SQLite's size is that of all its files when nothing has it open. PostgreSQL's is that of all of
Tuyere's relations, with TOAST and indexes. Samples are not vacuumed by hand. The tables are
sqlite and postgresql, and the rows import, live and ledger.
"""

import io
import random

import orjson
import pandas as pd
import psycopg

from benchmarks.figures import print_table
from benchmarks.serving import EXAMPLES
from benchmarks.speed import clients, furnace, ledger, sites
from tuyere_models.core.times import DAY, SECOND, parse_time
from tuyere_models.plant.file import load_plant

COMPACTION_SECONDS = 25  # from the last post
_SIZES = """
SELECT coalesce(sum(pg_total_relation_size(oid)), 0)::bigint, pg_database_size(current_database())
FROM pg_class WHERE relkind IN ('r', 'S') AND relnamespace = 'public'::regnamespace
"""


def sizes(site):
    """Tuyere's bytes, and the database's."""
    if url := site.environment.get("TUYERE_DATABASE_URL"):
        with psycopg.connect(url) as connection:
            return connection.execute(_SIZES).fetchone()
    return (sum(each.stat().st_size for each in site.data.glob("*")),) * 2


def history(options):
    """Its title, plant file and CSV file."""
    if options.data:
        plant = (EXAMPLES / "bf-upsets.toml").read_text(encoding="utf-8")
        return "`bf-upsets.csv`", plant, (options.data / "bf-upsets.csv").read_bytes()
    log = furnace.Log()
    times = log.times(7 * DAY, furnace.STEP)
    return "A simulated week", furnace.plant(1), furnace.as_csv(times, log.values(times))


def imported(site, content, options):
    (site.folder / "history.csv").write_bytes(content)
    site.run("import", "history.csv", "--unit", "bf1")


def posted(site, content, options):
    """The clock follows the rows, so that their times of arrival vary as live ones do."""
    rows = pd.read_csv(io.BytesIO(content), index_col=0, float_precision="round_trip")
    tags, waiting = list(rows), rows.itertuples(name=None)
    zone, delays = load_plant(site.folder / "plant.toml").unit("bf1").zone, random.Random(0)
    site.set_clock(parse_time(rows.index[0], zone, "time"), pace=1)

    async def client(_, send):
        for time, *row in waiting:
            site.set_clock(parse_time(time, zone, "time") + delays.randrange(SECOND), pace=1)
            values = {tag: [value] for tag, value in zip(tags, row, strict=True)}
            body = orjson.dumps({"time": [time], "values": values})
            headers = site.headers | sites.JSON
            status, reply = await send(clients.request("/v1/units/bf1/samples", headers, body))
            assert status == 200 and b'"stored":0,' not in reply, reply

    with site.serving():
        clients.run(site.port, options.connections, client)
        site.wait_until_idle(COMPACTION_SECONDS)


def ledger_year(postgresql):
    """By the second and third days of all five models' entries. The first also fills the log."""
    with sites.installed(furnace.plant(1), postgresql) as site:
        log, grown = furnace.Log(sites.MORNING), []
        site.set_clock(log.end, pace=1)
        with site.serving():
            site.load("bf1", log.posts(furnace.PAST + 3 * DAY), sites.ROUTES)
            site.wait_until_idle()
        for start in range(log.end - 3 * DAY, log.end, DAY // 4):
            ledger.record(site, start, start + DAY // 4)
            if postgresql:  # autovacuum goes by the real clock
                url = site.environment["TUYERE_DATABASE_URL"]
                with psycopg.connect(url, autocommit=True) as connection:
                    connection.execute("VACUUM")
            grown.append(sizes(site)[0])
        return (grown[-1] - grown[3]) * 365 / 2


def measure(options):
    title, plant, content = history(options)
    values = pd.read_csv(io.BytesIO(content), index_col=0).count().sum()
    ways = {"import": ("As `import` returns", imported), "live": ("Posted live", posted)}
    wanted = options.chosen([*ways, "ledger"])

    def rows():
        for storage, postgresql in sites.storages(options):
            for way, store in (ways[name] for name in wanted if name in ways):
                with sites.installed(plant, postgresql) as site:
                    _, empty = sizes(site)
                    store(site, content, options)
                    own, whole = sizes(site)
                a_value = (f"{each / values:.2f}" for each in (own, whole - empty))
                yield storage, way, f"{own / 1e6:.2f}", *a_value

    header = ["", "MB", "Bytes a value", "By the database's growth"]
    print_table([f"{title}, {values:,} values", *header], rows(), text=2)
    if "ledger" in wanted:
        years = ((name, f"{ledger_year(own) / 1e6:,.0f}") for name, own in sites.storages(options))
        print_table(["The ledger of five models", "MB a furnace-year"], years)
