import pytest

from tests.exports import furnace, table
from tests.forks import Site
from tests.plants import PLANT, casts
from tuyere_models.plant.file import load_plant

TRUE, _ = furnace()
OPTIONS = ("--kind", "blast_furnace", "--timezone", "europe/berlin")


@pytest.fixture
def site(tmp_path):
    columns = {"TOPPRESSUREBAR": TRUE["top_pressure"] / 100, "热风压力": TRUE["blast_pressure"]}
    table(columns, step="5min").to_csv(tmp_path / "f.csv", index=False)
    return Site(tmp_path, PLANT)


def words(output):
    return " ".join(output.split())


def test_it_writes_a_new_file_and_says_what_each_task_lacks(site):
    said = words(site.run("init", "f.csv", "--unit", "北", *OPTIONS, "--out", "new/p.toml"))
    assert load_plant(site.folder / "new/p.toml").unit("北").signal("top_pressure").scale == 100
    assert "Can train health forecast lacks rows: the records cover 25 h" in said
    assert (
        "charging lacks eta_co (or co and co2)" in said
        and "silicon lacks si heat-level lacks" in said
    )
    assert not (site.folder / "tuyere-data").exists()


@pytest.mark.parametrize("before", [PLANT, "\ufeff" + PLANT.strip().replace("\n", "\r\n"), "# new"])
def test_it_adds_a_unit_and_changes_nothing_else(site, before):
    (file := site.folder / "plant.toml").write_bytes(before.encode())
    site.run("init", "f.csv", "--unit", "bf3", *OPTIONS)
    assert file.read_bytes().startswith(before.encode()) and "bf3" in load_plant(file).units


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (("f.csv", "--unit", "bf1", *OPTIONS), "has a unit 'bf1' already"),
        (("f.csv", "--unit", "bf3", *OPTIONS, "--out", "f.csv"), "f.csv: "),
        (("g.csv", "--unit", "bf3", *OPTIONS), "no such file"),
        (("plant.toml", "--unit", "bf3", *OPTIONS), "no header with rows of numbers"),
        (("f.csv", "--unit", "a b", *OPTIONS), "units.a b"),
        (("f.csv", "--unit", "bf3", *OPTIONS, "--kind", "kiln"), "'kiln' is not one of"),
        (("f.csv", "--unit", "bf3", *OPTIONS, "--timezone", "Berlin"), "is not a time zone"),
    ],
)
def test_a_refusal_leaves_every_file_as_it_was(site, arguments, complaint):
    before = {name: (site.folder / name).read_bytes() for name in ("f.csv", "plant.toml")}
    assert complaint in site.run("init", *arguments, status=1)
    assert before == {name: (site.folder / name).read_bytes() for name in before}


def test_the_proposed_file_trains_as_it_is(site):
    casts().to_csv(site.folder / "casts.csv", index=False)
    assert "Can train silicon" in words(site.run("init", "casts.csv", "--unit", "bf3", *OPTIONS))
    arguments = ("--unit", "bf3", "--data", "casts.csv", "--out", "s.zip", "--method", "ridge")
    assert "Bundle s.zip" in words(site.run("train", "silicon", *arguments))
