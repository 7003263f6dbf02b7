import pytest

from tuyere_models.plant.measures import conversion


@pytest.mark.parametrize(
    ("reading", "source", "target", "expected"),
    [
        (30, "1e4 m^3/h", "m³/min", 5000),
        (30, "万Nm³/h", "m³/min", 5000),
        (300, "kNm3/h", "m³/min", 5000),
        (4200, "Nm3/min", "m³/min", 4200),
        (2.2, "barg", "kPa", 220),
        (220, "kPag", "kPa", 220),
        (0.41, "MPa", "kPa", 410),
        (170, "℃", "°C", 170),
        (212, "degF", "°C", 100),
        (4.5, "°C", "K", 4.5),
        (0.0045, "fraction", "%", 0.45),
    ],
)
def test_units_convert_as_plants_spell_them(reading, source, target, expected):
    scale, offset = conversion(source, target)
    assert reading * scale + offset == pytest.approx(expected)
