"""What can be checked of the container files without a container engine."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from tuyere.core.settings import Settings

ROOT = Path(__file__).parents[2]
REPLICAS = ("replica1", "replica2")


@pytest.fixture
def config(compose):
    def run(*others, **variables):
        files = [part for name in ("docker-compose.yml", *others) for part in ("--file", name)]
        command = [compose, *files, "--env-file", os.devnull, "config", "--format", "json"]
        return subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, text=True)

    return run


def test_there_is_no_default_password(config):
    for refused in (config(), config(POSTGRES_PASSWORD="")):
        assert refused.returncode and "put POSTGRES_PASSWORD in .env" in refused.stderr


def test_the_compose_file_is_the_arrangement_that_the_docs_describe(config):
    services = json.loads(config(POSTGRES_PASSWORD="p@ss/word").stdout)["services"]
    for name in REPLICAS:
        replica = services[name]
        assert replica["depends_on"]["migrate"]["condition"] == "service_completed_successfully"
        assert replica["image"] == services["migrate"]["image"]
        assert replica["environment"].pop("PGPASSWORD") == "p@ss/word"
        known = {f"TUYERE_{setting.upper()}" for setting in Settings.model_fields}
        assert replica["environment"].keys() <= known
        assert services["nginx"]["depends_on"][name]["condition"] == "service_healthy"
        assert f"server {name}:8000" in (ROOT / "deploy/nginx/replicas.conf").read_text()
    assert all("test" in services[name]["healthcheck"] for name in ("postgres", "redis", "nginx"))
    assert [each["type"] for each in services["postgres"]["volumes"]] == ["volume"]
    published = [(name, p["host_ip"]) for name, s in services.items() for p in s.get("ports", ())]
    assert published == [("nginx", "127.0.0.1")]


def test_tls_adds_a_port_and_every_mounted_file_is_there(config):
    nginx = json.loads(config("deploy/compose.tls.yml", POSTGRES_PASSWORD="p").stdout)["services"][
        "nginx"
    ]
    assert [port["published"] for port in nginx["ports"]] == ["8000", "443"]
    files = [Path(each["source"]) for each in nginx["volumes"] if each["source"].endswith(".conf")]
    assert sorted(files) == sorted((ROOT / "deploy/nginx").iterdir())


def test_a_database_elsewhere_is_reached_with_the_plants_authority(config):
    url = "postgresql://tuyere@db.example/tuyere?sslmode=verify-full"
    given = {"POSTGRES_PASSWORD": "p", "TUYERE_DATABASE_URL": url, "TUYERE_REDIS_URL": "rediss://r"}
    plain, external = (
        json.loads(config(*others, **given).stdout)["services"]
        for others in ([], ["deploy/compose.external.yml"])
    )
    assert "postgres" not in external and "depends_on" not in external["migrate"]
    for name in ("migrate", *REPLICAS):
        for services in (plain, external):
            assert services[name]["environment"]["TUYERE_DATABASE_URL"] == url
            assert services[name]["environment"]["TUYERE_REDIS_URL"] == "rediss://r"
        mounted = {each["target"]: each["source"] for each in external[name]["volumes"]}
        authority = mounted.pop(external[name]["environment"]["SSL_CERT_FILE"])
        assert authority == str(ROOT / "deploy/tls/authority.pem")
        assert list(mounted) == ["/etc/tuyere/plant.toml"]


def test_the_image_copies_what_the_wheel_needs_and_runs_without_root_or_training():
    text = (ROOT / "Dockerfile").read_text()
    _, build, final = re.split("(?m)^FROM ", text)
    copied = {name for line in re.findall("(?m)^COPY (.*) ", build) for name in line.split()}
    let_in = set(re.findall("(?m)^!(.*)", (ROOT / ".dockerignore").read_text()))
    packaged = set(re.findall(r'"(\w+)/tuyere\w*"', (ROOT / "pyproject.toml").read_text()))
    assert packaged < copied == let_in and all((ROOT / name).exists() for name in copied)
    assert "[train" not in text and re.search(r"(?m)^USER [1-9]\d*$", final)
