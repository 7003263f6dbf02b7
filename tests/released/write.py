"""Has commit 0625f39 write the fixtures in this folder, from simulated data.

Run it in a checkout of that commit, whose code it imports:

    PYTHONPATH=.:service:models:training:migrations python PATH/TO/THIS/write.py

    sqlite.db.xz, postgresql.sql.xz   the databases, as `tuyere backup` and pg_dump gave them
    *.json.xz                         each one's keys and clock, and that commit's replies from it
    bundles/                          the bundles that were uploaded

Bundles would be nine tenths of each database. So each is found equal to its file, and then emptied
in the database; the tests put it back with plain SQL before Tuyere sees the database. All but one
are the files that the commit shipped, which git holds already.
"""

import json
import lzma
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import orjson
from fastapi.testclient import TestClient
from sqlalchemy import text
from tuyere.cli.demo.eaf import DemoEaf
from tuyere.service import Service
from tuyere.settings import Settings
from tuyere_models.bundle import unpack
from tuyere_models.matrix import Matrix
from tuyere_models.reading.source import Reading
from tuyere_models.times import DAY, HOUR, MINUTE, SECOND, iso, time_of
from tuyere_training.fitted import Job
from tuyere_training.records import Selection, read_records
from tuyere_training.simulated import DEMO_SEED, eaf
from tuyere_training.simulated.blast_furnace import furnace_tables
from tuyere_training.simulated.converter import frame_file

import tuyere
from tests import servers
from tests.bundles import reference
from tuyere.api.app import create_app
from tuyere.storage.backup import write_backup
from tuyere.storage.keys import Role
from tuyere.storage.models import Slot
from tuyere_models.plant import load_plant
from tuyere_models.tasks import TASKS, tasks_of
from tuyere_training.pipeline import train
from tuyere_training.simulators.blast_furnace import Furnace
from tuyere_training.simulators.converter import Blow, Camera

COMMIT = "0625f39"
HERE = Path(__file__).parent
START = time_of("2024-03-01T00:00:00Z")
SECOND_TAP = "tap-temperature-second"
KEYS = {"dcs": Role.INGEST, "王工": Role.OPERATOR, "ana": Role.ENGINEER, "left": Role.ENGINEER}


class Site:
    """A service without timers, so that the ledger is written when the script says."""

    def __init__(self, settings):
        self.now = START + 36 * HOUR + 30 * MINUTE
        self.service = Service(settings, lambda unit: self.now)
        self.keys = {name: self.service.keys.create(name, role) for name, role in KEYS.items()}
        self._client = TestClient(create_app(self.service), "http://test/v1/units")

    def send(self, method, path, who="dcs", **body):
        headers = {"Authorization": f"Bearer {self.keys[who]}"}
        reply = self._client.request(method, path, headers=headers, **body)
        assert reply.is_success, (path, reply.text)
        if path == "/eaf1/tap-temperature":
            self.heat = body["json"]
        return reply.json()

    def deploy(self, unit, task, content, role="live", who="ana", override=None):
        path = f"/{unit}/models/{task}"
        uploaded = self.send("POST", path, who, content=content)
        self.send("PUT", f"{path}/{role}", who, json=uploaded | {"override": override})

    def record(self):
        self.service.recorder.record_due()
        self.service.recorder.record_shadows()


def second_tap_bundle(folder):
    eaf.write_history(folder, DEMO_SEED, 300)
    unit = load_plant(HERE / "plant.toml").unit("eaf1")
    records = read_records([folder], "eaf1", unit, Selection(), Reading())
    return train("tap-temperature", Job(records, "linear")).bundle


def change_models(site, bundles):
    for unit in ("bf1", "eaf1", "cv1"):
        for task in tasks_of(site.service.plant.units[unit].kind):
            site.deploy(unit, task, bundles[task])
    site.deploy("cv2", "slag-endpoint", bundles["slag-endpoint"])  # another unit's, with no reason
    site.deploy("bf2", "silicon", bundles["silicon"], override="试用 <b>until ours is trained</b>")
    tap, path = ("eaf1", "tap-temperature", bundles[SECOND_TAP]), "/eaf1/models/tap-temperature"
    site.deploy(*tap, "shadow", "left")
    site.send("DELETE", f"{path}/shadow", "left")
    site.deploy(*tap, "live", "left", "Newer heats.")
    site.send("POST", f"{path}/rollback", "ana")
    site.deploy(*tap, "shadow")
    site.service.keys.revoke("left")


def post_furnace(site, furnace):
    history = furnace.advance((site.now - START) // MINUTE + 1 - furnace.minute)
    for minute, matrix in history.matrices:
        charged = {"time": iso(START + minute * MINUTE), "matrix": asdict(matrix)}
        site.send("POST", "/bf1/matrices", json=charged)
    tables = furnace_tables(history, START)
    for table in (tables["signals"], tables["casts"]):
        values = table.to_dict("list")
        body = orjson.dumps({"time": values.pop("time"), "values": values})
        site.send("POST", "/bf1/samples", content=body)


def decide(site, furnace):
    advice = site.send("GET", "/bf1/recommendation")["result"]
    assert advice["action"] == "adjust"
    mistyped = advice["matrix"] | {"ore_angles": [58.5, *advice["matrix"]["ore_angles"][1:]]}
    for decision in (
        {"decision": "rejected", "note": "焦炭太湿"},
        {"decision": "modified", "matrix": mistyped},  # out of bounds, which that commit took
        {"decision": "accepted"},
    ):
        site.send("POST", f"/bf1/recommendations/{advice['id']}/decision", "王工", json=decision)
    furnace.set_matrix(Matrix(**advice["matrix"]))


def post_raw_tags(site):
    """With another unit of measure, bad quality, an unmapped tag and a correction."""
    time = [iso(site.now - minutes * MINUTE) for minutes in (62, 61, 60)]
    values = {"顶压": [0.221, 0.222, 0.9], "O2 set": [3.5, None, None], "硅": [None, 0.46, None]}
    body = {
        "time": time,
        "values": values | {"spare": [1, 2, 3]},
        "quality": {"顶压": [192, 0, 192]},
    }
    site.send("POST", "/bf2/samples", json=body)
    site.send("POST", "/bf2/samples", json={"time": time[2:], "values": {"顶压": [0.223]}})


def post_blow(site, name, number):
    """It ends now."""
    blow = Blow(1001, number)
    camera, end = Camera(blow), site.now
    for second in [
        *range(0, blow.endpoint - 60, 120),
        *range(blow.endpoint - 60, blow.seconds, 15),
    ]:
        site.now = end - (blow.seconds - second) * SECOND
        frame = frame_file(camera, second)
        site.send("POST", "/cv1/slag-endpoint", params={"blow": name}, content=frame)
    site.now = end


def fill(site, bundles):
    change_models(site, bundles)
    furnace = Furnace(DEMO_SEED).on_other_days(1001)
    post_furnace(site, furnace)
    for task in ("health", "silicon"):
        site.service.recorder.record(Slot("bf1", task), START + 34 * HOUR, backfill=True)
    decide(site, furnace)
    post_blow(site, "S1", 1)
    arc_furnace = DemoEaf(site.send, site.now + 16 * HOUR)
    for _ in range(19):
        site.now = site.now // MINUTE * MINUTE + 30 * MINUTE + 20 * SECOND
        post_furnace(site, furnace)
        arc_furnace.catch_up(site.now)
        site.record()
    site.send("GET", "/bf1/recommendation")  # shown, and not decided
    post_raw_tags(site)
    post_blow(site, "炉次 2", 2)
    site.record()


def read_back(site):
    span = f"from={iso(START - DAY)}&to={iso(site.now)}"
    stored = [f"/bf1/{route}?{span}" for route in ("matrices", "decisions", "health/spells")]
    stored += [f"/eaf1/heats?{span}", f"/cv1/slag-endpoint/blows?{span}", f"/bf2/samples?{span}"]
    for name, unit in site.service.plant.units.items():
        if name in ("bf1", "eaf1"):
            stored.append(f"/{name}/samples?{span}&step=1h")
            stored.append(f"/{name}/samples?from={iso(site.now - HOUR)}&to={iso(site.now)}")
        for task in tasks_of(unit.kind):
            stored.append(f"/{name}/models/{task}")
            stored += [f"/{name}/ledger/{task}?{span}&role={role}" for role in ("live", "shadow")]
    answers = [f"/bf1/{route}" for route in ("health", "forecast", "recommendation", "silicon")]
    answers.append("/cv1/slag-endpoint")
    return {
        "now": site.now,
        "secrets": site.keys,
        "heat": site.heat,  # the last that was asked about
        "keys": [asdict(key) for key in site.service.keys.all()],
        "stored": {path: site.send("GET", path) for path in stored},
        "answers": {path: site.send("GET", path) for path in answers},
    }


def write(name, settings, bundles, dump):
    site = Site(settings)
    fill(site, bundles)
    keep(f"{name}.json", json.dumps(read_back(site), ensure_ascii=False, indent=1).encode())
    with site.service.database.writing() as connection:
        stored = dict(connection.execute(text("SELECT version, content FROM bundles")).all())
        assert stored == {unpack(content).version: content for content in bundles.values()}
        connection.execute(text("UPDATE bundles SET content = :empty"), {"empty": b""})
    site.service.database.close()
    dump(settings)


def dump_sqlite(settings):
    write_backup(settings, file := settings.data_dir / "backup.db")
    with closing(sqlite3.connect(file)) as connection:
        connection.execute("VACUUM")  # the pages that the bundles had
    keep("sqlite.db", file.read_bytes())


def dump_postgresql(settings):
    """As plain SQL, which an older PostgreSQL reads too."""
    command = [servers.postgres_programs() / "pg_dump", "--no-owner"]
    url = settings.database_url.get_secret_value()
    keep("postgresql.sql", subprocess.check_output([*command, url]))


def keep(name, content):
    (HERE / f"{name}.xz").write_bytes(lzma.compress(content, preset=9))


def main():
    checkout = Path(tuyere.__file__).parent
    commit = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=checkout, text=True)
    if not commit.startswith(COMMIT):
        raise SystemExit(f"{checkout} is not of commit {COMMIT}")
    with tempfile.TemporaryDirectory() as name, servers.postgres_server() as server:
        folder, plant = Path(name), HERE / "plant.toml"
        bundles = {task: reference(task) for task in TASKS}
        bundles[SECOND_TAP] = second_tap_bundle(folder / "heats")
        (HERE / "bundles").mkdir(exist_ok=True)
        for bundle, content in bundles.items():
            (HERE / "bundles" / f"{bundle}.zip").write_bytes(content)
        write("sqlite", Settings(plant=plant, data_dir=folder), bundles, dump_sqlite)
        url = servers.new_database(server)
        write("postgresql", Settings(plant=plant, database_url=url), bundles, dump_postgresql)


if __name__ == "__main__":
    main()
