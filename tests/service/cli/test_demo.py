"""The demo, from a wheel, as a base install has it."""

import os
import re
import subprocess
import sys
import zipfile
from importlib import metadata
from pathlib import Path

import httpx
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.forks import DEMO_CLOCK
from tests.servers import eventually, free_port, process
from tuyere_models.tasks import tasks_of

ROOT = Path(__file__).parents[3]


def required(name, extras=(), found=None):
    """The distributions that installing `name` brings."""
    found = set() if found is None else found
    found.add(canonicalize_name(name))
    for each in map(Requirement, metadata.requires(name) or ()):
        if not each.marker or any(each.marker.evaluate({"extra": e}) for e in ("", *extras)):
            required(each.name, each.extras, found)
    return found


@pytest.fixture(scope="module")
def base_install(tmp_path_factory):
    """How to run Python so that it sees the built wheel and its base dependencies alone."""
    folder = tmp_path_factory.mktemp("base")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    zipfile.ZipFile(next(folder.glob("*.whl"))).extractall(packages := folder / "packages")
    names = required("tuyere") - {"tuyere"}
    assert names.isdisjoint({"torch", "xgboost", "xgboost-cpu", "scikit-learn"})
    for distribution in map(metadata.distribution, names):
        for top in {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}:
            if not (packages / top).exists():
                (packages / top).symlink_to(distribution.locate_file(top))
    command = [sys.executable, "-S", "-c", f"{DEMO_CLOCK}; from tuyere.cli import main; main()"]
    unused = {"TUYERE_DATABASE_URL": "the demo must not use this", "TMPDIR": str(folder)}
    return command, {"cwd": folder, "env": os.environ | unused | {"PYTHONPATH": str(packages)}}


@pytest.fixture(scope="module")
def demo(base_install):
    (command, options), port = base_install, free_port()
    with process(
        [*command, "demo", "--port", str(port)], stdout=subprocess.PIPE, text=True, **options
    ) as child:
        key = next(line for line in child.stdout if line.startswith("TUYERE_API_KEY="))
        headers = {"Authorization": f"Bearer {key.strip().partition('=')[2]}"}
        with httpx.Client(
            base_url=f"http://127.0.0.1:{port}", headers=headers, trust_env=False
        ) as client:
            yield client
    assert not list(options["cwd"].glob("tuyere-demo-*"))


def test_each_task_answers_and_says_that_it_is_simulated(demo):
    routes = [task.replace("charging", "recommendation") for task in tasks_of("blast_furnace")]
    answers = [demo.get(f"/v1/units/bf1/{route}").json() for route in routes]
    answers += [
        e["answer"] for e in demo.get("/v1/units/eaf1/ledger/tap-temperature").json()["entries"]
    ]
    assert len(answers) > 20
    assert {(each["status"], each["model"]["trained_on"]) for each in answers} == {
        ("ok", "simulated")
    }
    assert demo.get("/v1/units/bf1/ledger/silicon").json()["entries"][0]["backfill"]


def test_the_examples_in_the_api_docs_work(demo):
    tried, charging = 0, demo.get("/v1/units/bf1/recommendation").json()["result"]
    coal = demo.get("/v1/units/bf1/heat-level").json()["result"]["advice"]
    for path, methods in demo.get("/openapi.json").json()["paths"].items():
        unit = "eaf1" if "heats" in path or "tap-" in path else "bf1"
        for media_type, body in (
            methods.get("post", {}).get("requestBody", {}).get("content", {}).items()
        ):
            # The demo has no version to roll back to, and no alarm yet.
            if "example" in body and not path.endswith("/rollback") and "/alarms/" not in path:
                content = {"json" if "json" in media_type else "content": body["example"]}
                address = path.format(
                    unit=unit, id=(coal if "heat-level" in path else charging)["id"]
                )
                if path == "/api/v2/write":
                    assert demo.post(f"{address}?bucket={unit}", **content).status_code == 204
                    continue
                reply = demo.post(address, **content).raise_for_status().json()
                assert reply.get("status") == "ok" or reply.keys() & {"received", "who"}, (
                    path,
                    reply,
                )
                tried += 1
    assert tried >= 6


def test_a_converter_is_blowing(demo):
    answer = demo.get("/v1/units/cv1/slag-endpoint").json()
    assert (answer["status"], answer["model"]["trained_on"]) == ("ok", "simulated")
    assert 0 < answer["result"]["minutes_left"]["value"] < 25
    assert demo.get("/v1/units/cv1/slag-endpoint/frame").headers["content-type"] == "image/jpeg"


def test_accepted_advice_is_charged(demo):
    def advice():
        return demo.get("/v1/units/bf1/recommendation").json()["result"]

    given = advice()
    assert given["action"] == "adjust"
    path = f"/v1/units/bf1/recommendations/{given['id']}/decision"
    demo.post(path, json={"decision": "accepted"}).raise_for_status()
    eventually(lambda: advice()["present"] == given["matrix"])
    assert advice()["action"] == "hold"


def test_the_api_docs_render_with_no_other_host(demo, chromium, tmp_path):
    assert not re.search("https?://", demo.get("/docs").text)
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    flags = [*quiet, "--no-first-run", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    flags += ["--no-sandbox"] * (os.geteuid() == 0)
    show = [
        "--headless",
        f"--user-data-dir={tmp_path}",
        "--virtual-time-budget=10000",
        "--dump-dom",
    ]
    page = subprocess.run(
        [chromium, *flags, *show, f"{demo.base_url}/docs"],
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert 'data-path="/v1/units/{unit}/silicon"' in page.stdout and "Authorize" in page.stdout


def test_the_console_and_its_chinese_are_in_the_wheel(demo):
    for path in ("/", "/console/pages/plant.js", "/console/plotly.min.js", "/console/zh.json"):
        assert demo.get(path, headers={"Authorization": ""}).status_code == 200


def test_training_without_its_extra_says_what_to_install(base_install):
    command, options = base_install
    arguments = ["train", "silicon", "--unit", "bf1", "--data", "f.csv", "--out", "b.zip"]
    done = subprocess.run([*command, *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 1 and "pip install 'tuyere[train]'" in done.stderr


def test_init_needs_no_extra_and_has_its_vocabulary(base_install, tmp_path):
    command, options = base_install
    (tmp_path / "f.csv").write_text("time,HOT_BLAST_P\n2024-03-01 08:00,0.38\n")
    arguments = ["init", tmp_path / "f.csv", "--unit", "bf1", "--out", tmp_path / "new.toml"]
    arguments += ["--kind", "blast_furnace", "--timezone", "UTC"]
    done = subprocess.run([*command, *arguments], capture_output=True, text=True, **options)
    assert 'blast_pressure = { tag = "HOT_BLAST_P", unit = "MPa" }' in done.stdout, done.stderr


def test_the_shipped_models_are_small():
    shipped = [*ROOT.glob("models/**/*.zip"), *ROOT.glob("training/**/*.npz")]
    assert 0 < sum(path.stat().st_size for path in shipped) < 10_000_000
