"""The general model servers, each in an environment of its own, serving Tuyere's health graph.

They are sent the finished tensors, flat and to four decimals, which is the least JSON that gives
the same answer. They check no key, judge no data, count nothing and log nothing.
"""

import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import httpx
import orjson

from benchmarks.speed import machine
from benchmarks.speed.windows import GRAPH, windows
from benchmarks.speed.wrk import Contestant
from tests.servers import eventually, free_port, process

_ROOT = Path(__file__).parents[2]
JSON = {"Content-Type": "application/json"}
_QUIET = {"DO_NOT_TRACK": "1", "BENTOML_DO_NOT_TRACK": "True", "OTEL_SDK_DISABLED": "true"}


def _flat(tensor):
    return tensor.astype(float).round(4).ravel().tolist()


def _as_rows(tensors):
    return {"rows": [{name: _flat(each) for name, each in tensors.items()}]}


def _as_v2(tensors):
    inputs = [
        {"name": name, "datatype": "FP32", "shape": each.shape, "data": _flat(each)}
        for name, each in tensors.items()
    ]
    return {"inputs": inputs}


@dataclass(frozen=True)
class Peer:
    title: str
    command: str
    settings: tuple[dict, ...]  # the best first, and then others that `peer_settings` tries
    path: str = "/predict"
    request: Callable = _as_rows
    probabilities: Callable = lambda reply: reply[0]


PEERS = {
    "mlserver": Peer(
        "MLServer",
        "python -m mlserver_app",
        (
            {"workers": 0, "batch": 0},
            {"workers": 0, "batch": 8},
            {"workers": 0, "batch": 16},
            {"workers": 1, "batch": 0},
        ),
        "/v2/models/health/infer",
        _as_v2,
        lambda reply: reply["outputs"][0]["data"],
    ),
    "bentoml": Peer(
        "BentoML",
        "bentoml serve bentoml_app:Health --host 127.0.0.1 --port {port}",
        (
            {"on_the_loop": True, "batch": 0},
            {"on_the_loop": False, "batch": 0},
            {"on_the_loop": True, "batch": 16},
        ),
    ),
    "litserve": Peer(
        "LitServe",
        "python -m litserve_app",
        (
            {"fast_queue": True, "batch": 8},
            {"fast_queue": True, "batch": 1},
            {"fast_queue": False, "batch": 8},
            {"fast_queue": False, "batch": 1},
            {"fast_queue": True, "batch": 16},
        ),
    ),
    "fastapi": Peer(
        "Textbook FastAPI",
        "uvicorn fastapi_app:app --host 127.0.0.1 --port {port} --no-access-log",
        ({},),
    ),
}


def installed(name):
    """The environment's programs, and the peer's release. Its runtime is the same as Tuyere's."""
    pins = (_ROOT / "requirements" / "peers" / f"{name}.txt").read_text()
    pins += f"onnxruntime=={version('onnxruntime')}\n"
    folder = _ROOT / ".venv-peers" / name
    done = folder / "installed"
    if not done.exists() or done.read_text() != pins:
        print(f"Installing {name}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        install = [folder / "bin" / "pip", "install", "--quiet"]
        for wanted in (["--upgrade", "pip"], pins.split()):  # MLServer needs a current pip
            subprocess.run([*install, *wanted], check=True, env=_environment())
        done.write_text(pins)
    return folder / "bin", re.search(rf"^{name}==(.*)", pins, re.MULTILINE)[1]


@contextmanager
def serving(name, settings):
    peer, port, (programs, release) = PEERS[name], free_port(), installed(name)
    program, *arguments = peer.command.format(port=port).split()
    bodies = [orjson.dumps(peer.request(each.tensors)) for each in windows()]
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("w+") as log:
        Path(folder, "health.onnx").write_bytes(GRAPH)
        told = settings | {"port": port, "spare_port": free_port()}
        Path(folder, "peer.json").write_bytes(orjson.dumps(told))
        apps = Path(__file__).with_name("peer_apps")
        environment = _environment() | {"PYTHONPATH": apps, "BENTOML_HOME": folder}
        options = {"cwd": folder, "env": environment, "stdout": log, "stderr": log}

        def answers():
            assert server.poll() is None, Path(log.name).read_text()
            url = f"http://127.0.0.1:{port}{peer.path}"
            return httpx.post(url, content=bodies[0], headers=JSON, trust_env=False).is_success

        pinned = ["taskset", "--cpu-list", str(*machine.SERVER), programs / program, *arguments]
        with process(pinned, **options) as server:
            try:
                eventually(answers)
                _signal(server, signal.SIGSTOP)
                title, asked = f"{peer.title} {release}", (peer.path, bodies, JSON)
                yield Contestant(
                    title, port, [server.pid], *asked, meanwhile=lambda: _awake(server)
                )
            finally:
                _signal(server, signal.SIGKILL)  # LitServe's children would outlive it


@contextmanager
def _awake(server):
    """A peer is stopped between its runs, since one that polls would slow the others."""
    _signal(server, signal.SIGCONT)
    yield
    _signal(server, signal.SIGSTOP)


def _signal(server, number):
    for pid in machine.family(server.pid) if server.poll() is None else ():
        with suppress(ProcessLookupError):
            os.kill(pid, number)


def _environment():
    return {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | _QUIET
