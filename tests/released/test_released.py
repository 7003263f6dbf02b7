"""What commit 0625f39 stored opens whole with today's code. `write.py` made the fixtures.

A stored thing is held exactly, though a reply may gain fields. An answer that is made now may
differ, since guards change.
"""

import json
import lzma
import re
import subprocess
from collections import Counter
from dataclasses import asdict
from itertools import repeat
from pathlib import Path
from types import SimpleNamespace

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import create_engine, inspect, text

from tests import servers
from tests.bundles import REASON
from tuyere.api.app import create_app
from tuyere.app import Service
from tuyere.core.settings import Settings
from tuyere.storage import ledger_blocks
from tuyere.storage.database import database_url
from tuyere.storage.models import Slot
from tuyere_models.core.times import EARLIEST, LATEST, MINUTE, iso
from tuyere_models.runtime.bundle import unpack
from tuyere_models.scoring.entry import Entry

HERE = Path(__file__).parent
# Worked out for each reply, from today's rules.
NOT_STORED = {"objection"}
SAMPLES = "SELECT unit, name, time, value, quality, arrival FROM samples JOIN tags ON id = tag"


def unpacked(name):
    return lzma.decompress((HERE / f"{name}.xz").read_bytes())


def restored(request, folder):
    """The database's URL."""
    if request.param == "sqlite":
        (folder / "tuyere.db").write_bytes(unpacked("sqlite.db"))
        return f"sqlite:///{folder}/tuyere.db"
    url = servers.new_database(request.getfixturevalue("postgres_url"))
    command = [servers.postgres_programs() / "psql", "--no-psqlrc", "--set", "ON_ERROR_STOP=1", url]
    dump = re.sub(rb"(?m)^\\(un)?restrict .*", b"", unpacked("postgresql.sql"))  # for an older psql
    subprocess.run(command, input=dump, stdout=subprocess.DEVNULL, check=True)
    return url


def put_bundles_back(connection):
    for file in (HERE / "bundles").iterdir():
        row = {"content": (content := file.read_bytes()), "version": unpack(content).version}
        update = text("UPDATE bundles SET content = :content WHERE version = :version")
        assert connection.execute(update, row).rowcount == 1


def rows(connection, columns):
    return {
        table: Counter(map(tuple, connection.execute(text(f"SELECT {names} FROM {table}"))))
        for table, names in columns.items()
    }


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def upgraded(request, tmp_path_factory):
    """Today's service, started on the released database as `tuyere serve` would be."""
    folder = tmp_path_factory.mktemp(request.param)
    settings = Settings(
        plant=HERE / "plant.toml", data_dir=folder, database_url=restored(request, folder)
    )
    site = SimpleNamespace(**json.loads(unpacked(f"{request.param}.json")))
    engine = create_engine(database_url(settings))
    with engine.begin() as connection:
        put_bundles_back(connection)
        assert connection.scalar(text("SELECT version_num FROM alembic_version")) == "0002"
        schema = inspect(connection)
        columns = {
            table: ", ".join(f'"{each["name"]}"' for each in schema.get_columns(table))
            for table in set(schema.get_table_names()) - {"alembic_version"}
        }
        site.ledger_before = connection.execute(text("SELECT * FROM ledger")).all()
        site.samples_before = connection.execute(text(SAMPLES)).all()
        for moved in ("ledger", "samples", "hours", "units"):  # the last two served the cache
            del columns[moved]
        site.rows_before = rows(connection, columns)
    site.service = Service(settings, lambda unit: site.now)
    with engine.begin() as connection:
        site.rows_after = rows(connection, columns)
    engine.dispose()
    site.key = lambda name: {"Authorization": f"Bearer {site.secrets[name]}"}
    app = create_app(site.service)
    with TestClient(app, "http://test/v1/units", headers=site.key("ana")) as site.api:
        yield site


def narrowed(reply, released):
    """The reply without the fields that the released one lacked, or that are not stored."""
    if isinstance(reply, dict) and isinstance(released, dict):
        kept = reply.keys() & released.keys() - NOT_STORED
        return {name: narrowed(reply[name], released[name]) for name in kept}
    if isinstance(reply, list) and isinstance(released, list) and len(reply) == len(released):
        return list(map(narrowed, reply, released))
    return reply


def test_the_migrations_keep_every_row(upgraded):
    assert all(upgraded.rows_before.values())
    for table, before in upgraded.rows_before.items():
        assert not before - upgraded.rows_after[table], table


def test_every_sample_comes_back_exactly_with_its_quality_and_arrival(upgraded):
    found, store = [], upgraded.service.samples
    for unit in {row.unit for row in upgraded.samples_before}:
        with store.snapshot(unit, EARLIEST, LATEST) as snapshot:
            for entries in snapshot.entries():
                tag, time, _, quality, arrival, _ = entries.table.tolist()
                value = [each if each == each else None for each in entries.readings().value]
                names = map(snapshot.tag_names.get, tag)
                found += zip(repeat(unit), names, time, value, quality, arrival)
        assert store.newest()[unit] == max(row[2] for row in found if row[0] == unit)
    assert Counter(found) == Counter(map(tuple, upgraded.samples_before))


def test_a_replica_of_that_release_can_lock_no_unit_and_so_writes_no_data(upgraded):
    with upgraded.service.database.reading() as connection:
        assert not {"units", "samples"} & set(inspect(connection).get_table_names())


def test_every_ledger_entry_comes_back_whole_from_its_block(upgraded):
    service = upgraded.service
    for row in upgraded.ledger_before:
        answer, basis = json.loads(row.answer), row.basis and json.loads(row.basis)
        entry = Entry(row.at, row.version, answer, row.recorded, row.subject, row.backfill, basis)
        assert entry in service.ledger.each(Slot(row.unit, row.task, row.role), row.at, row.at)
    blocks = service.database.rows(text("SELECT records, curves FROM ledger_blocks"))
    packed = [each for block in blocks for each in ledger_blocks.unpack(*block)]
    assert len(packed) == len(upgraded.ledger_before) > 200


def test_the_api_gives_all_that_it_gave_then(upgraded):
    for path, released in upgraded.stored.items():
        reply = upgraded.api.get(path).raise_for_status().json()
        assert narrowed(reply, released) == narrowed(released, released), path


def test_each_key_keeps_its_role_and_a_revoked_one_stays_revoked(upgraded):
    keys = [asdict(key) for key in upgraded.service.keys.all()]
    assert narrowed(keys, upgraded.keys) == upgraded.keys
    for key in upgraded.keys:
        reply = upgraded.api.get("http://test/v1/key", headers=upgraded.key(key["name"]))
        if key["revoked"]:
            assert reply.status_code == 401
        else:
            assert (reply.json()["name"], reply.json()["role"]) == (key["name"], key["role"])


def test_each_version_that_was_live_or_a_shadow_is_loaded(upgraded):
    wanted = {
        (*path.split("/")[1::2], role): listed[role]
        for path, listed in upgraded.stored.items()
        for role in ("live", "shadow")
        if "/models/" in path and listed[role]
    }
    loaded = {slot: model.version for slot, model in upgraded.service.registry.loaded.items()}
    assert loaded == wanted and len(set(wanted.values())) == 7


def test_each_task_answers_from_the_stored_data(upgraded):
    for path, released in upgraded.answers.items():
        answer = upgraded.api.get(path).json()
        assert (answer["status"], answer["model"]) == ("ok", released["model"]), answer["reason"]
        assert answer["result"].keys() >= released["result"].keys()


def test_the_scorecards_and_shift_reports_read_the_old_ledger(upgraded):
    furnace = {"health", "forecast", "silicon", "charging"}
    for unit, tasks in {
        "bf1": furnace,
        "eaf1": {"tap-temperature"},
        "cv1": {"slag-endpoint"},
    }.items():
        upgraded.api.get(f"/{unit}/reports/shift").raise_for_status()
        cards = upgraded.api.get(f"/{unit}/scorecard").raise_for_status().json()["tasks"]
        assert {task for task, card in cards.items() if card["live"]} == tasks


def test_the_plant_goes_on_from_where_it_was(upgraded):
    """It writes, and so comes last."""
    api, path = upgraded.api, "/eaf1/models/tap-temperature"
    upgraded.now += MINUTE
    sample = {"time": [iso(upgraded.now)], "values": {"顶压": [0.224], "new tag": [1]}}
    assert api.post("/bf2/samples", json=sample, headers=upgraded.key("dcs")).json()["stored"] == 2
    live, shadow = (upgraded.stored[path][role] for role in ("live", "shadow"))
    for version in (live, shadow):
        api.put(f"{path}/live", json={"version": version, "override": REASON}).raise_for_status()
        answer = api.post("/eaf1/tap-temperature", json=upgraded.heat).json()
        assert (answer["status"], answer["model"]["version"]) == ("ok", version), answer["reason"]
    assert api.post(f"{path}/rollback").json()["version"] == live
