"""kill -9 during posts, compaction, imports, their undoing, and migration.

`make kills` runs these with KILLS=200 on each database.
"""

import os
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count

import httpx
import numpy as np
import orjson
import pandas as pd
import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import column, insert, table

from tests import record, servers
from tests.forks import Site
from tests.plants import PLANT, T0, readings
from tuyere.core.settings import Settings
from tuyere.storage.data_changes import DataChanges
from tuyere.storage.database import Database, database_url
from tuyere.storage.ledger import Ledger
from tuyere.storage.models import Slot
from tuyere.storage.unit_snapshot import UnitSnapshot
from tuyere_models.core.times import HOUR, LATEST, MINUTE, iso_each

KILLS = int(os.environ.get("KILLS", 16)) // 4  # of each kind


def site_in(folder, backend):
    site = Site(folder, PLANT, **backend)
    (site.folder / "small_pieces").touch()
    return site


def stored(site):
    with site.database() as database:
        return record.stored(database, "bf2")


class Poster:
    """A client with two tags of its own. It sends new, late, repeated and corrected values."""

    def __init__(self, number):
        self.tags, self.chance = (f"a{number}", f"b{number}"), random.Random(number)
        self.acknowledged, self.cut_off, self.newest = {}, {}, 0

    def post(self, client, flowing):
        while True:
            rows = self.chance.choice([1, 1, 1, 30])
            self.newest += self.chance.choice([0, 1, rows])
            step = self.chance.choice([1] * 9 + [200])  # too wide a span for the log
            times = T0 + MINUTE * (self.newest - step * np.arange(rows)[::-1])
            values = {tag: self.chance.choices([1.5, 2.5, 3.5], k=rows) for tag in self.tags}
            self.cut_off = {
                (tag, at): value
                for tag in self.tags
                for at, value in zip(times.tolist(), values[tag], strict=True)
            }
            body = orjson.dumps({"time": iso_each(times), "values": values})
            try:
                client.post("/v1/units/bf2/samples", content=body).raise_for_status()
            except httpx.TransportError:
                return
            self.acknowledged |= self.cut_off
            flowing.set()

    def check(self, found):
        own = {key: value for key, value in found.items() if key[0] in self.tags}
        assert own in (self.acknowledged, self.acknowledged | self.cut_off)
        self.acknowledged = own


@pytest.mark.parametrize("during", ["posts", "compaction"])
def test_no_acknowledged_value_is_lost_and_no_post_is_half_stored(tmp_path, backend, during):
    site, chance = site_in(tmp_path, backend), random.Random(0)
    posters = [Poster(number) for number in range(4)]
    for _ in range(KILLS):
        with site.serving() as client, ThreadPoolExecutor() as pool:
            flowing = threading.Event()
            posting = [pool.submit(poster.post, client, flowing) for poster in posters]
            flowing.wait(60)
            time.sleep(chance.uniform(0, 0.2))
            if during == "compaction":
                (site.folder / "next").write_text(str(chance.randrange(12)))
                (site.folder / "next").rename(site.folder / "die_in_compaction")
                client.server.join(60)
                assert client.server.exitcode == -9
                (site.folder / "die_in_compaction").unlink()
            client.server.kill()
        assert flowing.is_set() and [each.result() for each in posting] == [None] * 4
        found = stored(site)
        for poster in posters:
            poster.check(found)
        assert len(found) == sum(len(poster.acknowledged) for poster in posters)


def is_killed(site, arguments, chance, seconds, has_begun):
    """Runs the command, and kills it within `seconds` after it has begun, unless it ends."""
    with site.started(*arguments) as child:
        while child.is_alive() and not has_begun(child):
            time.sleep(0.002)
        child.join(chance.uniform(0, seconds))
        child.kill()
        child.join()
    assert child.exitcode in (0, -9) or "undone already" in child.output(), child.output()
    return child.exitcode == -9


def kills_until_it_ends(site, arguments, chance, begun_with):
    """Each run may go on longer than the last, so that a slow machine gets there too."""
    for number in count():
        if not is_killed(
            site, arguments, chance, 0.1 * 1.6**number, lambda c: begun_with in c.output()
        ):
            return
        yield number


def test_an_undo_that_is_killed_loses_no_other_value_and_goes_on(tmp_path, backend):
    site, chance, kills = site_in(tmp_path, backend), random.Random(0), 0
    times = T0 + MINUTE * np.arange(1200)
    with site.database() as database:
        record.write(database, "bf2", dict.fromkeys("ab", readings(times[::2], np.arange(600))))
        before = record.stored(database, "bf2")
        wrong = pd.DataFrame(dict.fromkeys("bc", -1.0 - np.arange(1200)), iso_each(times))
        wrong.to_csv(site.folder / "f.csv", index_label="time")
        imported = {(t, at): -1.0 - n for t in "bc" for n, at in enumerate(times.tolist())}

        def check():
            found = record.stored(database, "bf2")
            assert before.keys() <= found.keys()
            assert found.items() <= before.items() | imported.items()

        def changes():
            return DataChanges(database).all("bf2")

        for number in count(0, 2):
            if kills >= KILLS:
                break
            importing = ["import", "f.csv", "--unit", "bf2"]
            is_killed(site, importing, chance, 0.6, lambda _, n=number: len(changes()) > n)
            check()
            undoing = ["imports", "undo", "last", "--unit", "bf2", "--yes"]
            for _ in kills_until_it_ends(site, undoing, chance, "Values"):
                kills += 1
                check()
            assert record.stored(database, "bf2") == before and changes()[-1].finished


def released_database(site, samples, ledger):
    config = Config()
    config.set_main_option("script_location", "tuyere_migrations:")
    (folder := site.folder / "tuyere-data").mkdir()
    url = database_url(Settings(data_dir=folder, **site.settings))
    tags = [{"id": tag, "unit": "bf2", "name": f"t{tag}"} for tag in (1, 2, 3)]
    tables = {"units": [{"name": "bf2", "revision": 2**63 - 1}], "tags": tags}
    with closing(Database(url, 1)) as database, database.writing() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "0002")
        for name, rows in (tables | {"samples": samples, "ledger": ledger}).items():
            connection.execute(insert(table(name, *map(column, rows[0]))), rows)


def test_a_migration_that_is_killed_goes_on_and_keeps_everything_once(tmp_path, backend, request):
    chance, kills, slot = random.Random(0), 0, Slot("bf2", "health")
    samples = [
        {"tag": tag, "time": T0 + n * MINUTE, "value": n / 8, "quality": -1, "arrival": T0}
        for tag in (1, 3)
        for n in range(3000)
    ]
    ledger = [
        slot._asdict()
        | {"at": T0 + n * HOUR, "digest": "", "version": "v", "recorded": T0, "backfill": False}
        | {"answer": f'{{"said":{n}}}'}
        for n in range(200)
    ]
    for number in count():
        if kills >= KILLS:
            break
        if backend:
            backend["database_url"] = servers.new_database(request.getfixturevalue("postgres_url"))
        released_database(site := site_in(tmp_path / str(number), backend), samples, ledger)
        kills += len(list(kills_until_it_ends(site, ["migrate"], chance, "opening")))
        assert stored(site) == {(f"t{row['tag']}", row["time"]): row["value"] for row in samples}
        with site.database() as database:
            said = [entry.answer["said"] for entry in Ledger(database).each(slot, 0, LATEST)]
            with database.reading() as connection:
                assert sum(map(len, UnitSnapshot(connection, "bf2", 0, LATEST).entries())) == len(
                    samples
                )
        assert said == list(range(200))
