"""The forecast, trained on a made-up furnace whose response to its matrix is known."""

import numpy as np
import pandas as pd
import pytest
import torch

from tests.bundles import promote
from tests.plants import T0, UNITS, as_body, read, trained, trained_without_plots, unit
from tuyere.api.routes.tasks.forecast import ForecastResult
from tuyere.api.schemas.replies import Answer
from tuyere_models.core.errors import InputError
from tuyere_models.core.times import HOUR, MINUTE, iso, iso_each
from tuyere_models.data.blast import BLAST_SIGNALS
from tuyere_models.plant.chute import DEFAULT_CHUTE
from tuyere_models.plant.matrix_bounds import DEFAULT_BOUNDS
from tuyere_models.runtime.task import Question
from tuyere_models.tasks.forecast.profiles import FEATURES, MOMENTS, Profiles
from tuyere_models.tasks.forecast.window import ForecastWindow, Input
from tuyere_training.pipeline.packed_samples import PackedSamples
from tuyere_training.pipeline.signals import Signals
from tuyere_training.tasks.forecast import networks
from tuyere_training.tasks.forecast.blend import choose_blend
from tuyere_training.tasks.forecast.networks import Forecaster, Symmetric
from tuyere_training.tasks.forecast.rows import Timeline

STEP = 10 * MINUTE
ROW = 2600  # in the test rows
AT = T0 + ROW * STEP


def shifted(degrees):
    matrix = DEFAULT_BOUNDS.lower
    return matrix | {"ore_angles": [angle + degrees for angle in matrix["ore_angles"]]}


def furnace(rows=3000, step=STEP):
    """η_CO gains a point for each degree that the ore moves out; the top pressure wanders."""
    random = np.random.default_rng(0)
    angle = np.repeat(random.choice([0, 0.5, 1, 1.5, 2], rows // 50), 50)
    eta_co = 46 + pd.Series(angle).shift(3).bfill().ewm(alpha=0.12).mean()
    columns = {
        "eta_co": eta_co + random.normal(0, 0.05, rows),
        "pressure_drop": random.normal(165, 3, rows),
        "顶压": 0.22 + random.normal(0, 1e-4, rows).cumsum(),
        "风量": random.normal(4200, 30, rows),
    }
    table = pd.DataFrame(columns).round(5).join(pd.DataFrame([shifted(a).columns() for a in angle]))
    table.insert(0, "time", iso_each(T0 + step * np.arange(rows)))
    return table


TABLE = furnace()
SIGNALS = TABLE.iloc[:, :5]
NOW = TABLE["ore_angle_1"][ROW] - 36


@pytest.fixture(scope="module")
def forecast(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("forecast"), "forecast", TABLE)


@pytest.fixture
def brief_training(monkeypatch):
    """For tests that do not look at what a network has learned."""
    monkeypatch.setattr(networks, "MAX_STEPS", 15)


def ask(result, table=TABLE, at=AT, matrix=None):
    batch = read(table.to_csv(index=False), UNITS["bf1"])
    given = {"matrix": matrix.body()} if matrix else {}
    return result.model.answer(Question(UNITS["bf1"], at, batch.samples, batch.events, given))


def at_four_hours(result, signal):
    return next(s for s in result.model.manifest.scores if s.target == f"{signal} at 4 h")


def test_what_can_be_learned_beats_persistence_and_a_random_walk_keeps_it(forecast):
    noise, walk = at_four_hours(forecast, "pressure_drop"), at_four_hours(forecast, "top_pressure")
    assert noise.model < 0.8 * noise.naive
    assert walk.model == pytest.approx(walk.naive, rel=1e-3)
    assert ask(forecast)["persistence"] == ["top_pressure"]
    assert ask(forecast)["withheld"]["top_temperature"]["code"] == "not_trained"


@pytest.mark.parametrize("degrees", [1, -0.5])
def test_a_what_if_has_the_effects_size_and_changes_no_step_before_it_can_act(forecast, degrees):
    kept, changed = (
        ask(forecast)["signals"],
        ask(forecast, matrix=shifted(NOW + degrees))["signals"],
    )
    assert changed["eta_co"]["value"][-1] - kept["eta_co"]["value"][-1] == pytest.approx(
        degrees, rel=0.4
    )
    assert all(changed[name]["value"][:2] == kept[name]["value"][:2] for name in kept)
    assert ask(forecast, matrix=shifted(NOW))["signals"] == kept


@pytest.mark.parametrize("method", ["tcn-ca", "tcn"])
def test_whatever_the_weights_a_matrix_acts_only_after_the_dead_time(method):
    one = Input(signal="eta_co", fill=1, familiar=(0, 99), usual=48, scale=1, regular=True)
    window = ForecastWindow(step=MINUTE, steps=240, inputs=[one])
    torch.manual_seed(0)
    network = Symmetric(Forecaster(method, window, 4)).eval()
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter, std=0.1)
    inputs = torch.randn(1, 240, 2), torch.randn(1, 4)
    past = torch.randn(1, len(MOMENTS), FEATURES)
    for start in (0, 100):
        planned = past + torch.tensor(start * MINUTE <= MOMENTS)[:, None]
        difference = (network(*inputs, planned) - network(*inputs, past)).detach().numpy()[0, :, 0]
        assert ((difference != 0) == (window.knots > start + 20)).all()
    assert not window.between_knots[:20, window.knots > 20].any()


def test_no_later_sample_or_matrix_changes_an_answer(forecast):
    row = (
        int(np.flatnonzero(TABLE["ore_angle_1"].diff()[ROW + 1 :])[0]) + ROW - 2
    )  # before a change
    at = T0 + row * STEP
    assert ask(forecast, TABLE[: row + 1], at) == ask(forecast, at=at)
    assert ask(forecast)["time"][::23] == [iso(AT + STEP), iso(AT + 4 * HOUR)]


def test_a_bad_signal_is_named_and_the_others_are_still_forecast(forecast):
    table = TABLE.copy()
    table.loc[ROW - 3 :, "eta_co"] = -9999
    answer = ask(forecast, table)
    assert answer["withheld"]["eta_co"]["code"] == "bad_data" and "eta_co" not in answer["signals"]
    assert answer["signals"]["pressure_drop"]["value"][-1] == pytest.approx(165, abs=3)


def test_a_stop_is_withheld_and_a_failed_flow_meter_is_not(forecast):
    table = TABLE.copy()
    table.loc[ROW - 1 :, "风量"] = 800
    assert "pressure_drop" in ask(forecast, table)["signals"]
    table.loc[ROW - 1 :, "pressure_drop"] = 5
    assert ask(forecast, table).code == "off_blast"


def test_stale_data_and_an_unknown_or_strange_matrix_are_withheld(forecast):
    assert ask(forecast, TABLE[: ROW - 2]).code == "stale"
    assert ask(forecast, SIGNALS, matrix=shifted(1)).code == "matrix_unknown"
    assert ask(forecast, matrix=shifted(-15)).code == "unfamiliar"


def test_a_recorded_change_far_beyond_those_of_training_is_withheld(forecast):
    table = TABLE.copy()
    table.loc[ROW - 1 :, table.filter(like="ore_angle").columns] -= 15
    assert ask(forecast, table).code == "unfamiliar"


def test_a_stuck_flow_meter_hides_no_stop():
    one = {"fill": 1, "familiar": (0, 9), "usual": 1, "scale": 1, "regular": True}
    window = ForecastWindow(
        step=HOUR, steps=12, inputs=[Input(signal=s, **one) for s in BLAST_SIGNALS]
    )
    means = np.array([[[1, 0.2, 0.2], [0.01, 1, np.nan], [0.01, 1, np.nan]]])
    assert window.off_blast(means).tolist() == [[True, False, True]]


def test_a_short_window_does_not_narrow_the_interval(forecast):
    def width(table):
        trend = ask(forecast, table)["signals"]["pressure_drop"]
        return trend["high"][-1] - trend["low"][-1]

    calm = TABLE.copy()
    calm.loc[ROW - 3 : ROW, "pressure_drop"] = [165, 165.1, 165, 164.9]
    assert width(calm[ROW - 3 :]) > 0.9 * width(calm)


@pytest.mark.usefixtures("brief_training")
def test_matrices_from_outside_the_signals_time_are_not_learned_from(tmp_path):
    earlier = TABLE.drop(columns=SIGNALS.columns[1:])[:1500]
    result = trained_without_plots(
        tmp_path, "forecast", pd.concat([earlier, SIGNALS[2000:]]), "tcn-ca"
    )
    assert result.model.manifest.method == "tcn-no-matrix"


def test_set_points_and_a_slow_late_analyser_are_forecast_until_the_unit_falls_silent(tmp_path):
    entries = 'signals = { top_pressure.on_change = true, eta_co.delay = "2min" }'
    described, table = unit(entries), furnace(5000, MINUTE).iloc[:, :3].assign(top_pressure=np.nan)
    table.loc[0, "top_pressure"] = 220
    table.loc[table.index % 5 > 0, "eta_co"] = np.nan
    model = trained(tmp_path, "forecast", table, "ridge", described=described).model
    samples = read(table.to_csv(index=False), described).samples
    now, soon, later = (
        model.answer(Question(described, T0 + m * MINUTE, samples)) for m in (4999, 5030, 9000)
    )
    assert set(now["signals"]) == {"top_pressure", "pressure_drop", "eta_co"}
    assert now["signals"]["top_pressure"]["value"][-1] == pytest.approx(220, abs=0.01)
    assert (soon.code, later.code) == ("stale", "stale")


def test_no_window_crosses_a_stop_and_no_target_lies_in_one(forecast):
    def rows(table):
        samples = PackedSamples([read(table.to_csv(index=False), UNITS["bf1"]).samples])
        signals = Signals(samples, UNITS["bf1"])
        timeline = Timeline(
            forecast.fitted.settings,
            signals,
            Profiles([], DEFAULT_CHUTE),
            T0 + STEP * np.arange(300),
        )
        return timeline.rows(T0 + STEP * np.array([95, 110]))

    table = SIGNALS[:300].copy()
    table.loc[100:103, ["风量", "pressure_drop"]] = 1
    before, both = rows(table), np.arange(2)
    table.loc[:99, "eta_co"] += 1
    assert np.array_equal(rows(table).inputs(both).moves[1], before.inputs(both).moves[1])
    stopped = np.isin(forecast.fitted.settings.knots, range(5, 9))
    assert (np.isnan(before.moves[0, :, 0]) == stopped).all()


@pytest.mark.parametrize("method", ["tcn-ca", "lstm", "elm"])
@pytest.mark.usefixtures("brief_training")
def test_hourly_records_without_matrices_train_and_refuse_a_what_if(tmp_path, method):
    hourly = furnace(600, HOUR).iloc[:, :5].drop(index=range(200, 230))
    result = trained_without_plots(tmp_path, "forecast", hourly, method)
    assert result.model.manifest.method == method.replace("tcn-ca", "tcn-no-matrix")
    assert len(ask(result, hourly, T0 + 500 * HOUR)["time"]) == 4
    assert ask(result, hourly, T0 + 500 * HOUR, shifted(1)).code == "no_matrices"


def test_ten_second_records_are_forecast_by_the_minute(tmp_path):
    random = np.random.default_rng(0)
    time = iso_each(T0 + 10_000 * np.arange(27_000))
    table = pd.DataFrame({"time": time, "pressure_drop": random.normal(165, 3, len(time)).round(1)})
    assert (
        len(ask(trained(tmp_path, "forecast", table, "ridge"), table, T0 + 70 * HOUR)["time"])
        == 240
    )
    with pytest.raises(InputError, match="a forecast needs 3 d"):
        trained(tmp_path, "forecast", table[:9000])


def test_a_correction_is_believed_as_far_as_it_helps_and_no_help_leaves_the_last_value():
    random = np.random.default_rng(0)
    level, correction, noise, other = random.normal(size=(4, 4000, 1))
    moves = np.stack([level + correction / 2, level, 0 * level], axis=-1) + noise[..., None] / 4
    expected = {"medians": np.stack([level] * 3, -1), "m": np.stack([correction, other, other], -1)}
    weights = choose_blend(expected, moves, 0 * moves)
    assert weights["medians"].tolist() == [[1, 1, 0]] and weights["m"].tolist() == [[0.5, 0.25, 0]]


def test_over_http_a_what_if_is_what_the_forecast_becomes_once_the_matrix_is_charged(
    worker, backend, clock, forecast
):
    api, clock.now = worker(**backend), AT
    promote(api, forecast, "/bf1/models/forecast")
    api.post("/bf1/samples", content=TABLE[: ROW + 1].to_csv(index=False)).raise_for_status()
    kept = api.get("/bf1/forecast").json()
    assert Answer[ForecastResult](**kept).result.model_dump() == ask(forecast)
    planned = {"matrix": shifted(NOW + 0.5).body()}
    what_if = api.post("/bf1/forecast", json=planned).json()
    window = {"window": as_body(SIGNALS[: ROW + 1])}
    assert api.post("/bf1/forecast", json=planned | window).json() == what_if != kept
    assert api.get("/bf1/forecast").json() == kept
    assert api.post("/bf1/matrices", json=planned | {"time": iso(AT)}).json()["stored"] == 1
    assert api.get("/bf1/forecast").json() == what_if


@pytest.mark.parametrize("route", ["matrices", "forecast"])
@pytest.mark.parametrize("row", [[1] * 10, [0] * 11, [31] * 11, [-1] * 11])
def test_what_is_no_matrix_is_refused_with_its_field(api, route, row):
    reply = api.post(f"/bf1/{route}", json={"matrix": shifted(0).body() | {"ore_rings": row}})
    assert (reply.status_code, reply.json()["field"]) == (422, "matrix.ore_rings")
