from pathlib import Path

import pytest

from tests.plants import unit
from tuyere_models.core.errors import InputError
from tuyere_models.core.times import MINUTE
from tuyere_models.plant.file import load_plant, parse_plant

EXAMPLES = sorted((Path(__file__).parents[3] / "examples").glob("*.toml"))


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_an_example_loads_and_survives_its_trip_through_a_bundle(path):
    for described in load_plant(path).units.values():
        again = type(described).model_validate_json(
            described.model_dump_json(exclude_defaults=True)
        )
        assert again.named_signals == described.named_signals


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ("cast_period = 2h", "line 4"),
        ('timezon = "UTC"', "units.u: unknown key 'timezon'; did you mean timezone"),
        ("cast_period = 2", "units.u.cast_period: '2' is not a duration"),
        ('cast_period = "1s"', "units.u.cast_period"),
        ('quality = "opc"', "units.u.quality"),
        ('time_format = "dd/mm/yyyy"', "units.u.time_format"),
        ('encoding = "latin-99"', "units.u.encoding"),
        ('signals.si = { tags = "x" }', "units.u.signals.si: unknown key 'tags'"),
        ('signals.top_pressure = { unit = "m" }', "signals.top_pressure.unit: 'm' is not a unit"),
        ("signals.si = { range = [2, 1] }", "units.u.signals.si: range"),
        ('inputs = ["tap_temperature"]', "tap_temperature is what is predicted"),
    ],
)
def test_an_error_names_its_line_or_key(settings, said):
    with pytest.raises(InputError, match=said):
        unit(settings)


def test_a_wrong_time_zone_gets_a_suggestion():
    with pytest.raises(InputError, match=r"units.u.timezone.*did you mean Asia/Shanghai"):
        unit(zone="Asia/Shangai")


def test_keywords_may_be_in_any_case():
    described = unit(
        'quality = "OPC UA"\nsignals.Si = { delay = "1h 30min" }', "Blast Furnace", "utc"
    )
    assert (described.kind, described.quality, described.timezone) == (
        "blast_furnace",
        "opc_ua",
        "UTC",
    )
    assert described.signal("si").delay == 90 * MINUTE


def test_a_plant_file_from_notepad_loads(tmp_path):
    text = '[units.a]\r\nkind = "eaf"\r\ntimezone = "UTC"\r\n'
    (tmp_path / "p.toml").write_bytes(text.encode("utf-8-sig"))
    assert load_plant(tmp_path / "p.toml") == parse_plant(text)


def test_a_tag_with_an_entry_is_not_also_taken_by_its_name():
    assert "s" not in unit('signals.stock_line = { tag = "S" }').named_signals
