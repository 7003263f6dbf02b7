"""Backup and restore, by the commands that docs/guides/deployment.md gives."""

import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from tests import servers
from tests.bundles import deploy
from tests.forks import Site
from tests.plants import PLANT, T0, as_body, casts
from tuyere.storage.ledger import GRACE
from tuyere_models.core.times import HOUR, MINUTE, iso

AT = T0 + 38 * HOUR
UNIT = "/v1/units/bf1"


def state(client):
    answer, models, ledger = (
        client.get(f"{UNIT}/{p}").json() for p in ("silicon", "models/silicon", "ledger/silicon")
    )
    del models["workers"]  # the old service's counts until its lease has run out
    return answer, models, ledger


def post_until(client, finished):
    for n in count():
        body = {"time": [iso(T0 + n * MINUTE)], "values": {"co": [25], "co2": [21]}}
        client.post("/v1/units/bf2/samples", json=body).raise_for_status()
        if finished.is_set():
            return


def test_a_backup_taken_under_traffic_restores_everything(tmp_path, backend, other_silicon):
    site, file, finished = (
        Site(tmp_path / "old", PLANT, **backend),
        tmp_path / "b",
        threading.Event(),
    )
    site.set_clock(AT)
    with site.serving() as client, ThreadPoolExecutor() as pool:
        client.post(f"{UNIT}/samples", json=as_body(casts(20)))
        deploy(client, f"{UNIT}/models/silicon", other_silicon.bundle)
        site.set_clock(AT + GRACE)
        servers.eventually(lambda: state(client)[2]["entries"])
        before, posting = state(client), pool.submit(post_until, client, finished)
        try:
            servers.eventually(
                lambda: client.get(f"/v1/units/bf2/samples?from={iso(T0)}").json()["time"]
            )
            if backend:
                dump = [servers.postgres_programs() / "pg_dump", "--format", "custom"]
                subprocess.run([*dump, "--file", file, backend["database_url"]], check=True)
            else:
                site.run("backup", file)
        finally:
            finished.set()
        posting.result()
        # Later than the backup, and left in the cache that the restored service shares.
        client.post(f"{UNIT}/samples", json={"time": [iso(AT)], "values": {"Si": [0.7]}})
        assert state(client) != before

    restored = Site(tmp_path / "new", PLANT, **backend)
    if backend:
        url = servers.new_database(backend["database_url"].rpartition("/")[0])
        load = [servers.postgres_programs() / "pg_restore", "--single-transaction", "--no-owner"]
        subprocess.run([*load, "--dbname", url, file], check=True)
        restored.settings["database_url"] = url
    else:
        restored.run("restore", file)
    restored.set_clock(AT + GRACE)
    restored.key = site.key
    with restored.serving() as client:
        assert state(client) == before and before[0]["status"] == "ok"
        values = client.get("/v1/units/bf2/samples", params={"from": iso(T0)}).json()["values"]
        assert set(values["co"]) == {25} and set(values["co2"]) == {21}
        new_tag = {"time": [iso(AT)], "values": {"h2": [2]}}
        assert client.post(f"{UNIT}/samples", json=new_tag).json()["stored"] == 1


def test_backup_and_restore_replace_nothing(tmp_path):
    site = Site(tmp_path, PLANT)
    assert "no such file" in site.run("backup", "b.db", status=1)
    site.run("keys", "create", "dcs", "--role", "ingest")
    site.run("backup", "b.db")
    assert (tmp_path / "b.db").stat().st_mode & 0o077 == 0
    assert "there already" in site.run("backup", "b.db", status=1)
    assert "there already" in site.run("restore", "b.db", status=1)
    assert "pg_dump" in site.run("backup", "c", status=1, database_url="postgresql://u@/d")


@pytest.mark.parametrize("kept", [0, 100, 20_000])
def test_a_damaged_backup_is_not_restored(tmp_path, kept):
    site = Site(tmp_path, PLANT)
    site.run("migrate")
    site.run("backup", "b.db")
    (tmp_path / "cut.db").write_bytes((tmp_path / "b.db").read_bytes()[:kept])
    assert "could not be copied" in site.run("restore", "cut.db", status=1, data_dir="new")
    assert not list((tmp_path / "new").iterdir())
