"""What `make` asks of pip. The pip here only takes notes, so nothing is fetched."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
TORCH = re.search("(?m)^torch==.*", (ROOT / "requirements/pins.txt").read_text())[0] + "+cpu"
PYTORCH = "https://download.pytorch.org/whl/cpu"
_PIP = """#!/bin/sh
echo "$*" >> "$NOTES"
case "$*" in *--index-url*) [ "$HAS_IT" = index ] ;; *+cpu*) [ "$HAS_IT" = own ] ;; esac
"""


@pytest.fixture
def make(tmp_path):
    def run(environment, has_it, system="Linux", **variables):
        programs = tmp_path / "venv" / "bin"
        programs.mkdir(parents=True)
        for name, text in {"pip": _PIP, "uname": f"#!/bin/sh\necho {system}"}.items():
            (programs / name).write_text(text)
            (programs / name).chmod(0o755)
        target = [f"{environment}={programs.parent}", f"{programs.parent}/installed"]
        variables |= {"PATH": f"{programs}:{os.environ['PATH']}", "NOTES": tmp_path / "notes"}
        command = ["make", "PYTHON=true", *target]
        subprocess.run(command, cwd=ROOT, env=variables | {"HAS_IT": has_it}, check=True)
        *before, last = (tmp_path / "notes").read_text().splitlines()
        assert " -e ." in last and all(TORCH in each and "--no-deps" in each for each in before)
        return [next(iter(re.findall(r"--index-url (\S+) --retries 0", c)), "own") for c in before]

    return run


@pytest.mark.parametrize(
    ("has_it", "variables", "asked"),
    [
        ("own", {}, ["own"]),
        ("index", {}, ["own", PYTORCH]),
        ("index", {"TORCH_INDEX": "http://mirror.example"}, ["own", "http://mirror.example"]),
        ("none", {}, ["own", PYTORCH]),
        ("none", {"TORCH_INDEX": ""}, ["own"]),
    ],
)
def test_the_cpu_build_comes_first_from_the_nearest_source(make, has_it, variables, asked):
    assert make("DEV", has_it, **variables) == asked


@pytest.mark.parametrize(("environment", "system"), [("DEMO", "Linux"), ("DEV", "Darwin")])
def test_it_is_not_looked_for_where_no_cuda_would_come(make, environment, system):
    assert make(environment, "none", system) == []
