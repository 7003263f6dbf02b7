"""A signal with an offset, and one that is a sum or difference of tags."""

import numpy as np
import pytest

from tests.bundles import deploy
from tests.plants import PLANT, T0, as_body, casts, ms, read, readings, trained_without_plots, unit
from tuyere_models.core.errors import InputError
from tuyere_models.core.times import HOUR, MINUTE
from tuyere_models.data.heats import heat_values
from tuyere_models.data.history import read_history
from tuyere_models.files.data_summary import DataSummary
from tuyere_models.plant.file import parse_plant

NAN = np.nan


def history(entry, **tags):
    samples = {tag: readings(T0 + MINUTE * np.arange(len(v)), v) for tag, v in tags.items()}
    return read_history(samples, unit(f"signals.{entry}"))


@pytest.mark.parametrize(
    ("entry", "tags", "expected"),
    [
        ('top_pressure = {tag="a", unit="bar", offset=-101.3}', {"a": [3, 0.5]}, [198.7, NAN]),
        ('extra = {tag="a", offset=2}', {"a": [1]}, [3]),
        ('coal_rate = {plus=["a", "b"], unit="kg/h"}', {"a": [2e4, 0], "b": [1e4, 9e3]}, [30, 9]),
        ('coal_rate = {tag="a", plus="b", offset=1}', {"a": [20], "b": [10]}, [31]),
        ('stock_line = {minus="a", offset=28.5}', {"a": [27]}, [1.5]),
        ('cooling_water_rise = {tag="a", minus="b", unit="degF"}', {"a": [104], "b": [95]}, [5]),
        ('top_temperature = {tag="a", minus="b", unit="degF"}', {"a": [302], "b": [212]}, [50]),
        # The range is the sum's: 70 °C is no possible rise, but a possible outlet.
        ('cooling_water_rise = {tag="a", minus="b"}', {"a": [70, 99], "b": [64, 30]}, [6, NAN]),
        (
            'cooling_water_rise = {tag=["a", "b"], minus="c"}',
            {"a": [40, NAN, NAN], "b": [42, 42, NAN], "c": [35, 35, 35]},
            [6, 7, NAN],
        ),
        ('extra = {plus=["a", "b"]}', {"a": [1, 1, 1], "b": [2, -9999, NAN]}, [3, NAN, NAN]),
        ('coal_rate = {plus=["a", "b"]}', {"a": [20]}, [NAN]),
    ],
)
def test_the_value_is_converted_and_checked_whole(entry, tags, expected):
    np.testing.assert_allclose(history(entry, **tags)[entry.split()[0]].value, expected)


@pytest.mark.parametrize(("on_change", "expected"), [("false", [30, NAN]), ("true", [30, 35])])
def test_a_silent_term_holds_only_if_it_reports_on_change(on_change, expected):
    described = unit(f'signals.coal_rate = {{ plus = ["a", "b"], on_change = {on_change} }}')
    samples = {"a": readings([T0, T0 + HOUR], [20, 25]), "b": readings([T0], [10])}
    np.testing.assert_allclose(read_history(samples, described)["coal_rate"].value, expected)


def test_a_built_in_signal_stays_one_when_it_is_a_term():
    found = history('oxides = { plus = ["co", "co2"] }', co=[24], co2=[21])
    assert [found[name].value[0] for name in ("oxides", "co", "co2")] == [45, 24, 21]


def test_a_heat_has_sums_too():
    described = unit('signals.lime = { plus = ["a", "b"], offset = 1, range = [0, 50] }', "eaf")
    rows = [{"a": 60, "b": -20}, {"a": 1}, {"lime": 7}, {"a": 40, "b": 40}]
    values, impossible = heat_values(rows, ["lime"], described)
    np.testing.assert_allclose(values[:, 0], [41, NAN, 7, NAN])
    assert impossible[:, 0].tolist() == [False, False, False, True]


@pytest.mark.parametrize(("outlet", "suspicions"), [(70, 0), (95, 1)])
def test_the_summary_judges_the_sum_and_not_its_terms(outlet, suspicions):
    described = unit('signals.cooling_water_rise = { tag = "a", minus = "b" }')
    summary = DataSummary(described)
    summary.add(read(f"time,a,b\n2024-03-01 00:00,{outlet},64\n", described))
    assert (len(summary.suspect_units()), summary.bad) == (suspicions, {})


@pytest.mark.parametrize(
    ("entry", "complaint"),
    [
        ('{ tag = "a", minus = "A" }', "'a' is in the sum twice"),
        ("{ offset = nan }", "offset"),
        ("{ offset = true }", "offset"),
    ],
)
def test_a_mistake_is_refused(entry, complaint):
    with pytest.raises(InputError, match=complaint):
        unit(f"signals.coal_rate = {entry}")


def test_a_model_is_trained_on_a_sum_and_served_from_its_tags(worker, clock, tmp_path):
    plant = PLANT.replace('{ tag = "喷煤" }', '{ plus = ["a", "b"], offset = 2 }')
    whole = casts()
    split = whole.drop(columns="喷煤").assign(a=whole["喷煤"] - 12, b=10)
    described = parse_plant(plant).unit("bf1")
    summed = trained_without_plots(tmp_path, "silicon", split, "ridge", described=described)
    [coal] = [each for each in summed.model.manifest.inputs if each.name == "coal_rate"]
    assert coal.usual[1] == pytest.approx(30, abs=0.5)

    clock.now = ms(whole["time"].iloc[-1]) + MINUTE
    api = worker(plant)
    api.post("/bf1/samples", json=as_body(split)).raise_for_status()
    deploy(api, "/bf1/models/silicon", summed.bundle)
    assert api.get("/bf1/silicon").json()["status"] == "ok"
    served = api.get("/bf1/samples", params={"signal": "coal_rate"}).json()
    assert served["values"]["coal_rate"][-1] == pytest.approx(whole["喷煤"].iloc[-1])
