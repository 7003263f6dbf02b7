import re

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
        (240, "km³/h", "m³/min", 4000),
        (240, "KNM3/Hr", "m³/min", 4000),
        (240, "тыс. м3/ч", "m³/min", 4000),
        (24, "10⁴ m³/h", "m³/min", 4000),
        (41, "mt/h", "t/h", 41),
        (41, "MT/hr", "t/h", 41),
        (41, "TPH", "t/h", 41),
        (41, "吨/小时", "t/h", 41),
        (41, "metric tons/hour", "t/h", 41),
        (960, "tpd", "t/h", 40),
        (10, "short_ton/h", "t/h", 9.0718474),
        (2.2, "BAR (g)", "kPa", 220),
        (2200, "mBar", "kPa", 220),
        (0.41, "Mpa", "kPa", 410),
        (2, "Kg/Cm2(g)", "kPa", 196.133),
        (2, "кгс/см²", "kPa", 196.133),
        (1000, "mm WG", "kPa", 9.80665),
        (1000, "mmH2O", "kPa", 9.80665),
        (10, "mWS", "kPa", 98.0665),
        (240, "x1000 Nm3/h", "m³/min", 4000),
        (100, "KSCFM", "m³/min", 2831.68466),
        (170, "Deg. C", "°C", 170),
        (0.0045, "fraction", "%", 0.45),
    ],
)
def test_units_convert_as_plants_spell_them(reading, source, target, expected):
    scale, offset = conversion(source, target)
    assert reading * scale + offset == pytest.approx(expected)


@pytest.mark.parametrize(
    ("source", "target", "scales"),
    [
        ("Tons/hr", "t/h", [1, 0.90718474]),
        ("MNm3/h", "m³/h", [1e3, 1e6]),
        ("Sm³/h", "m³/h", [1, 0.948]),
    ],
)
def test_a_unit_with_two_meanings_is_refused_with_a_spelling_for_each(source, target, scales):
    with pytest.raises(ValueError, match="may mean") as refusal:
        conversion(source, target)
    offered = re.findall('unit = "(.+?)"', str(refusal.value))
    assert [conversion(each, target)[0] for each in offered] == pytest.approx(scales)
