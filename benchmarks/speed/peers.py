"""The general model servers, each in an environment of its own, serving Tuyere's health graph.

They are sent the finished tensors, flat and to four decimals, which is the least JSON that gives
the same answer. They check no key, judge no data, count nothing and log nothing. Only
`mlserver-raw` is sent the raw tags, and runs Tuyere's own code from the window to the answer.
"""

import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path

import httpx
import orjson

from benchmarks.speed import furnace, machine
from benchmarks.speed.sites import JSON
from benchmarks.speed.windows import GRAPH, windows
from benchmarks.speed.wrk import Contestant
from tests.bundles import reference
from tests.servers import eventually, free_port, process

_ROOT = Path(__file__).parents[2]
_QUIET = {"DO_NOT_TRACK": "1", "BENTOML_DO_NOT_TRACK": "True", "OTEL_SDK_DISABLED": "true"}


def _flat(tensor):
    return tensor.astype(float).round(4).ravel().tolist()


def _as_rows(window):
    return {"rows": [{name: _flat(each) for name, each in window.tensors.items()}]}


def _as_v2(window):
    inputs = [
        {"name": name, "datatype": "FP32", "shape": each.shape, "data": _flat(each)}
        for name, each in window.tensors.items()
    ]
    return {"inputs": inputs}


def _as_raw_v2(window):
    """The times as Tuyere gets them, and all tags in one tensor, which MLServer reads soonest."""
    time, values = orjson.loads(window.body)["window"].values()
    flat = [value for each in values.values() for value in each]
    inputs = [
        ("time", "BYTES", [1, len(time)], time),
        ("tags", "BYTES", [1, len(values)], list(values)),
        ("values", "FP64", [1, len(values), len(time)], flat),
    ]
    keys = "name", "datatype", "shape", "data"
    return {"inputs": [dict(zip(keys, each, strict=True)) for each in inputs]}


def _of_answer(reply):
    return list(orjson.loads(reply["outputs"][0]["data"][0])["probabilities"].values())


@dataclass(frozen=True)
class Peer:
    title: str
    command: str
    settings: tuple[dict, ...]  # the best first, and then others that `peer_settings` tries
    path: str = "/predict"
    request: Callable = _as_rows
    probabilities: Callable = lambda reply: reply[0]
    expected: tuple[bytes, ...] = (b"[[",)  # in every reply


PEERS = {
    "mlserver": Peer(
        "MLServer",
        "python -m mlserver_app mlserver_app.Health",
        (
            {"workers": 0, "batch": 0},
            {"workers": 0, "batch": 8},
            {"workers": 0, "batch": 16},
            {"workers": 1, "batch": 0},
        ),
        "/v2/models/health/infer",
        _as_v2,
        lambda reply: reply["outputs"][0]["data"],
        (b'"shape":[1,9]',),
    ),
    "mlserver-raw": Peer(
        "MLServer with Tuyere's code",
        "python -m mlserver_app mlserver_tuyere.Health",
        (
            {"workers": 0, "batch": 16},
            {"workers": 0, "batch": 0},
            {"workers": 0, "batch": 8},
            {"workers": 1, "batch": 16},
        ),
        "/v2/models/health/infer",
        _as_raw_v2,
        _of_answer,
        (rb"\"method\":\"tcn\"",),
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
    peer, port = PEERS[name], free_port()
    programs, release = installed(name.removesuffix("-raw"))
    program, *arguments = peer.command.format(port=port).split()
    bodies = [orjson.dumps(peer.request(each)) for each in windows()]
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("w+") as log:
        Path(folder, "health.onnx").write_bytes(GRAPH)
        told = settings | {"port": port, "spare_port": free_port()}
        told |= {"plant": furnace.plant(1), "tuyere_path": sys.path}
        Path(folder, "health.zip").write_bytes(reference("health"))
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
                machine.send(signal.SIGSTOP, server.pid)
                asked = peer.path, bodies, JSON, peer.expected, partial(machine.awake, server.pid)
                yield Contestant(f"{peer.title} ({release})", port, [server.pid], *asked)
            finally:
                if server.poll() is None:  # LitServe's children would outlive it
                    machine.send(signal.SIGKILL, server.pid)


def _environment():
    return {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | _QUIET
