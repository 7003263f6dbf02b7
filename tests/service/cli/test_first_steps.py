"""What a new user meets first says what to do next."""

import socket
import sys

import pytest
from structlog.testing import capture_logs

from tests.plants import PLANT, casts
from tests.servers import free_port
from tuyere.cli import worker
from tuyere.core import logs
from tuyere.storage.database import Database

HOOK = '[channels.room]\nkind = "webhook"\nurl_env = "UNSET_ROOM_URL"\n'


def test_without_a_plant_file_it_says_how_to_get_one(command):
    assert "have `tuyere init` write one" in command("import", "a.csv", "--unit", "bf1")[0]


def test_a_missing_bundle_and_a_missing_service_are_named(command, tmp_path, monkeypatch):
    missing = command("models", "upload", "a.zip", "--unit", "bf1")[0]
    assert missing == "Error: a.zip: No such file or directory"
    monkeypatch.setenv("TUYERE_URL", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("TUYERE_API_KEY", "tuy_any")
    assert "start `tuyere serve`" in command("models", "list", "--unit", "bf1")[0]


@pytest.mark.parametrize("name", ["serve", "demo"])
def test_a_port_that_is_taken_says_how_to_choose_another(command, name):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "another --port" in command(name, "--port", taken.getsockname()[1])[0]


def test_the_demo_says_at_once_that_it_is_starting(command, monkeypatch):
    monkeypatch.setattr("tuyere.demo.server.serve_demo", lambda *_: None)
    assert "Simulating" in command("demo", "--port", free_port())[1]


def test_one_worker_opens_the_database_once_and_warns_of_a_secret_that_is_not_set(
    command, tmp_path, monkeypatch
):
    opened, open_it = [], Database.of
    monkeypatch.setattr(Database, "of", lambda *given: opened.append(open_it(*given)) or opened[-1])
    monkeypatch.setattr("uvicorn.run", lambda make_app, **_: make_app())
    monkeypatch.setattr("gc.freeze", lambda: None)
    monkeypatch.setattr(sys, "setswitchinterval", lambda _: None)
    monkeypatch.setenv("WEB_CONCURRENCY", "1")
    for module in (logs, worker):
        monkeypatch.setattr(module, "configure_logs", lambda: None)
    (tmp_path / "plant.toml").write_text(PLANT + HOOK, "utf-8")
    with capture_logs() as warned:
        assert command("serve", "--port", free_port())[0] == 0
    [database] = opened
    database.close()
    assert "room will fail: the environment variable UNSET_ROOM_URL is not set" in str(warned)


def test_a_signal_that_was_left_unsure_is_named_at_the_end(command):
    table = casts(300).rename(columns={"喷煤": "设定喷煤量"})
    table.to_csv("casts.csv", index=False)
    options = "--unit", "u", "--kind", "blast_furnace", "--timezone", "UTC"
    assert "Unsure of coal_rate Can train" in command("init", "casts.csv", *options)[1]
