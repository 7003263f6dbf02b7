"""Tuyere opens no connection that its user did not configure.

The watcher turns telemetry off itself once it has looked, and refuses any address but loopback.
So nothing leaves the machine even if a test here fails.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.bundles import deploy
from tests.plants import PLANT, T0, as_body, casts
from tests.servers import Installation, free_port
from tuyere_models.core.times import HOUR, iso

ROOT = Path(__file__).parents[2]
ALIAS = "127.1"  # a short way to write 127.0.0.1
_WATCHER = """
import os, sys

def note(*words):
    with open(os.environ["NOTES"], "a") as file:
        print(*words, file=file)

def audit(event, given):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        address = given[1] if event in ("socket.connect", "socket.sendto") else given
        foreign = address[0] not in ("127.0.0.1", "127.1")
        if foreign or event == "socket.connect":
            note("to", *address[:2])
        if foreign:
            raise OSError("not loopback")

class Finder:
    @staticmethod
    def find_spec(name, *_):
        if name in os.environ["WATCHED"].split():
            note("import with", os.environ.get("ORT_DISABLE_TELEMETRY"))
            if os.environ.get("ENOUGH"):
                os._exit(0)
            os.environ["ORT_DISABLE_TELEMETRY"] = "1"

sys.addaudithook(audit)
sys.meta_path.insert(0, Finder)
"""


@pytest.fixture
def notes(tmp_path, monkeypatch):
    """What the Python processes that are started from now on have done."""
    (tmp_path / "sitecustomize.py").write_text(_WATCHER)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("NOTES", str(tmp_path / "notes"))
    monkeypatch.setenv("WATCHED", "onnxruntime")
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    return lambda: set((tmp_path / "notes").read_text().splitlines())


@pytest.mark.parametrize(
    "module",
    [
        "tuyere.cli",
        "tuyere.api.app",
        "tuyere_models.runtime.graphs",
        "tuyere_training.learners.torch_export",
    ],
)
def test_telemetry_is_off_before_any_library_could_import_the_runtime(notes, monkeypatch, module):
    monkeypatch.setenv("WATCHED", "onnxruntime numpy torch onnx onnxscript typer fastapi")
    monkeypatch.setenv("ENOUGH", "1")
    subprocess.run([sys.executable, "-c", f"import {module}"], check=True)
    assert notes() == {"import with 1"}


@pytest.mark.parametrize("module", ["tests.conftest", "benchmarks.speed.peers"])
def test_it_is_off_for_tests_and_benchmarks_too(notes, monkeypatch, module):
    monkeypatch.setenv("ENOUGH", "1")
    subprocess.run([sys.executable, "-c", f"import {module}"], cwd=ROOT, check=True)
    assert notes() == {"import with 1"}


def test_workers_and_commands_reach_nothing_but_the_service(
    tmp_path, other_silicon, notes, monkeypatch
):
    for name in ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "OTEL_EXPORTER_OTLP_ENDPOINT"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{free_port()}")
    installation = Installation(tmp_path, PLANT)
    with installation.serving(workers=2) as client:
        client.post("/v1/units/bf1/samples", json=as_body(casts(20))).raise_for_status()
        deploy(client, "/v1/units/bf1/models/silicon", other_silicon.bundle)
        client.get("/v1/units/bf1/silicon", params={"at": iso(T0 + 38 * HOUR)}).raise_for_status()
        installation.run("models", "list", "--unit", "bf1")
        # As the name of another machine would, this looks like no loopback address.
        installation.environment["TUYERE_URL"] = f"http://{ALIAS}:{client.base_url.port}"
        installation.run("models", "list", "--unit", "bf1")
        docs = client.get("/docs").text
    assert notes() == {"import with 1", f"to 127.0.0.1 {client.base_url.port}"}
    assert "//" not in docs and '"validatorUrl": null' in docs
