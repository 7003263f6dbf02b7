import socket

import pytest

from tests.plants import PLANT
from tests.servers import free_port
from tuyere_models.core.times import iso, now


@pytest.fixture
def check(command, tmp_path):
    def run(*arguments, **sources):
        tables = (f'[sources.{name}]\nunit = "bf1"\n{keys}\n' for name, keys in sources.items())
        (tmp_path / "plant.toml").write_text(PLANT + "".join(tables), "utf-8")
        return command("sources", "check", *arguments)

    return run


def test_it_shows_what_each_tag_becomes_and_explains_a_failure(check, tmp_path, monkeypatch):
    (tmp_path / "share").mkdir()
    rows = {"顶压": "0.23,MPa", "风量": "240000,Nm3/h", "blast_pressure": "3.9,", "spare": "1,"}
    rows["top_pressure"] = "230,"
    text = "".join(f"{iso(now())},{tag},{cells}\n" for tag, cells in rows.items())
    (tmp_path / "share" / "dcs.csv").write_text(f"time,tag,value,unit\n{text}", "utf-8")
    monkeypatch.setenv("LAB", f"postgresql://reader:hunter%402@127.0.0.1:{free_port()}/lab")
    lab = 'kind = "sql"\nurl_env = "LAB"\nquery = "SELECT 1"'

    status, said = check(lab=lab, dcs='kind = "folder"\npath = "share"')
    assert status == "Error: the check failed for lab"
    assert "Failed: cannot connect" in said and "refused" in said and "hunter" not in said
    assert "top_pressure = 230 kPa" in said and "not mapped" in said and said.endswith("OK")
    assert 'give blast_volume unit = "Nm3/h"' in said
    assert 'blast_pressure fits unit = "bar"' in said
    assert "the plant file reads top_pressure from '顶压': use that name" in said
    assert not (tmp_path / "tuyere-data").exists()


def test_a_server_that_never_answers_meets_the_time_limit(check):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        url = f"postgresql://reader@127.0.0.1:{mute.getsockname()[1]}/lab"
        lab = f'kind = "sql"\nurl = "{url}"\nquery = "SELECT 1"'
        status, said = check("lab", "--timeout", 1, lab=lab)
    assert status and "did not finish within 1 s" in said
    assert check("lba", lab=lab)[0] == "Error: there is no source 'lba', but lab"
