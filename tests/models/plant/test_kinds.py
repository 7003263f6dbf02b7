"""A new kind of unit is one module in plant/, and no other code names the kinds."""

import ast
import re
import sys
from pathlib import Path

import pytest

from tests.exports import proposed
from tests.plants import unit
from tuyere_models import plant
from tuyere_models.core.errors import InputError
from tuyere_models.plant.kinds import kinds

ROOT = Path(__file__).parents[3]
FOURTH = """
from tuyere_models.plant.arc_furnace import ArcFurnace
from tuyere_models.plant.signals import KnownSignal
from tuyere_models.plant.unit import Unit

class Kiln(Unit):
    kind_name = "kiln"
    known = {"shell_temperature": KnownSignal("°C", (0, 600), (150, 400))}
    length: float = 60

class Ladle(ArcFurnace):
    kind_name = "ladle"
"""
PLANT = """
[units.k1]
kind = "kiln"
timezone = "UTC"
length = 75
signals.shell_temperature = { tag = "T1", unit = "degF" }

[units.l1]
kind = "ladle"
timezone = "UTC"
"""


@pytest.fixture
def api(worker, tmp_path, monkeypatch):
    (tmp_path / "fourth.py").write_text(FOURTH, encoding="utf-8")
    monkeypatch.setattr(plant, "__path__", [*plant.__path__, str(tmp_path)])
    kinds.cache_clear()
    yield worker(PLANT)
    del sys.modules[f"{plant.__name__}.fourth"], plant.fourth
    kinds.cache_clear()


def test_init_finds_a_new_kinds_signals_by_their_own_names_or_its_bases(api):
    content = "time,SHELL_TEMP_DEGF,Tap temp\n2024-03-01 01:00,572,1650\n"
    assert proposed(content, kind="kiln")[1].signals["shell_temperature"].unit == "degF"
    assert proposed(content, kind="ladle")[1].signals["tap_temperature"].tag == ("tap_temp",)


def test_a_new_kind_is_served_with_its_own_keys_and_signals(api):
    assert unit("length = 75", kind="kiln").length == 75
    assert api.get("/k1").json().items() >= {"kind": "kiln", "tasks": [], "bounds": None}.items()
    receipt = api.post("/k1/samples", content="time,T1\n2024-03-01 01:00,572\n").json()
    assert (receipt["stored"], receipt["unmapped"]) == (1, [])
    report = api.get("/k1/reports/shift", params={"at": "2024-03-01T01:00Z"}).json()
    [row] = report["signals"]
    assert (row["signal"], row["mean"]) == ("shell_temperature", pytest.approx(300))
    assert api.post("/k1/heats", json=[]).status_code == 404


def test_a_new_kind_that_derives_from_the_arc_furnace_has_heats(api):
    table = "heat,time,tap_temperature\nH1,2024-03-01 01:00,1610\n"
    assert api.post("/l1/heats", content=table).json()["stored"] == 1
    report = api.get("/l1/reports/shift", params={"at": "2024-03-01T01:00Z"}).json()
    assert [row["heat"] for row in report["heats"]] == ["H1"]


def test_each_kind_is_a_class_and_the_keys_of_another_kind_have_no_effect():
    furnace = unit('flame_region = [0, 0, 1, 1]\nheat_column = "x"', kind="Blast-Furnace")
    assert type(furnace) is kinds()["blast_furnace"] and furnace == unit()
    with pytest.raises(InputError, match=r"u.kind: 'kiln' is not one of blast_furnace, converter"):
        unit(kind="kiln")


@pytest.mark.parametrize("kind", kinds())
@pytest.mark.parametrize(
    ("line", "error"),
    [
        ("bound = {}", "u: unknown key 'bound'"),
        ("bounds.ore_angle = {}", "u.bounds: unknown key 'ore_angle'"),
        ("flame_region = [0, 0, 2, 1]", "u.flame_region: it must be"),
        ("start_column = 3", "u.start_column: "),
    ],
)
def test_a_mistake_is_refused_whichever_kind_has_the_key(kind, line, error):
    with pytest.raises(InputError, match=error):
        unit(line, kind=kind)


@pytest.mark.parametrize("kind", kinds())
def test_each_kind_has_a_console_page(kind):
    script = (ROOT / f"service/tuyere/console/static/pages/{kind}.js").read_text(encoding="utf-8")
    assert {"page", "summary"} <= set(re.findall(r"(?m)^export .*?\b(page|summary)\b", script))


def test_no_code_branches_on_a_kind_or_lists_the_kinds():
    """A kind's name is only ever assigned: by its own class, and by each of its tasks."""
    classes, found = {kind.__name__ for kind in kinds().values()}, []
    for package in ("models", "service", "training"):
        for path in (ROOT / package).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_bytes())):
                parts = list(ast.iter_child_nodes(node))
                if isinstance(node, ast.Call) and ast.unparse(node.func) == "isinstance":
                    named = classes.intersection(re.findall(r"\w+", ast.unparse(node.args[1])))
                else:
                    named = not isinstance(node, ast.Assign) and any(
                        isinstance(part, ast.Constant) and part.value in kinds() for part in parts
                    )
                if named:
                    found.append(f"{path.relative_to(ROOT)}: {ast.unparse(node)[:80]}")
    assert found == []
