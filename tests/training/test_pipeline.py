import numpy as np
import pytest

from tests.plants import T0, UNITS, casts, heats, scores, trained, trained_without_plots, unit
from tuyere_models.errors import InputError
from tuyere_models.reading.source import Reading
from tuyere_models.times import HOUR
from tuyere_training.blending import blend_weights
from tuyere_training.evaluation import Gain, Predictions, interval
from tuyere_training.pipeline import ExportError
from tuyere_training.records import Selection, read_records
from tuyere_training.shallow import Network


def test_a_seed_gives_the_same_bundle_again(tmp_path, other_silicon, tap):
    assert trained(tmp_path, "silicon", casts(), "narx").bundle == other_silicon.bundle
    reseeded = trained_without_plots(tmp_path, "silicon", casts(), "narx", seed=1)
    assert reseeded.fitted.graphs != other_silicon.fitted.graphs
    assert trained(tmp_path, "tap-temperature", heats()).bundle == tap.bundle


def test_a_wrong_export_writes_no_bundle(tmp_path, monkeypatch):
    to_onnx = Network.to_onnx
    monkeypatch.setattr(
        Network, "to_onnx", lambda n: to_onnx(Network(**vars(n) | {"bias": n.bias + 0.001}))
    )
    with pytest.raises(ExportError):
        trained_without_plots(tmp_path, "silicon", casts(), "narx")


@pytest.mark.parametrize(
    ("task", "fixture", "table", "column"),
    [("silicon", "silicon", casts(), "Si"), ("tap-temperature", "tap", heats(), "tap_temperature")],
)
def test_the_test_rows_change_the_scores_and_nothing_else(
    request, tmp_path, task, fixture, table, column
):
    before, table = request.getfixturevalue(fixture), table.copy()
    table.loc[340:, column] *= 1.02
    after = trained_without_plots(tmp_path, task, table)
    # The skill that an answer states is a score, and so may fall with the test rows'.
    stated = {"informed": {"skill"}, "alone": {"skill"}}
    settings = [each.fitted.settings.model_dump(exclude=stated) for each in (before, after)]
    assert after.fitted.graphs == before.fitted.graphs and settings[0] == settings[1]
    assert scores(after)["MAE"].model != scores(before)["MAE"].model


def test_simulated_files_make_a_simulated_model_whatever_the_unit_says(tmp_path, other_silicon):
    result = trained_without_plots(tmp_path, "silicon", casts().assign(simulated=1), "persistence")
    assert result.model.manifest.trained_on == "simulated" and "is simulated" in result.report
    assert other_silicon.model.manifest.trained_on == "plant"


def test_the_report_shows_scores_and_plots_and_keeps_a_users_text_as_text(tmp_path):
    result = trained(tmp_path, "silicon", casts().assign(**{"<script>": 1}), "persistence")
    assert f">{scores(result)['MAE'].naive:.4f}<" in result.report
    assert result.report.count("data:image/png") == 4
    assert "&lt;script&gt;" in result.report and "<script" not in result.report


def test_from_to_and_exclude_select_rows(tmp_path):
    casts(10).to_csv(tmp_path / "casts.csv", index=False)
    selection = Selection(T0 + 2 * HOUR, T0 + 12 * HOUR, [(T0 + 4 * HOUR, T0 + 8 * HOUR)])
    records = read_records([tmp_path], "bf1", UNITS["bf1"], selection, Reading())
    assert ((records.samples["si"].time - T0) // HOUR).tolist() == [2, 10, 12]


def test_tables_with_and_without_times_are_not_mixed(tmp_path):
    casts(10).to_csv(tmp_path / "a.csv", index=False)
    casts(10).drop(columns="time").to_csv(tmp_path / "b.csv", index=False)
    with pytest.raises(InputError, match="cannot be lined up"):
        read_records([tmp_path], "bf1", unit(), Selection(), Reading())


def test_a_withheld_row_is_scored_with_the_naive_answer():
    value = np.array([1.0, np.nan])
    rows = Predictions(
        "t", "u", np.arange(2), np.array([1.0, 5]), np.array([2.0, 2]), value, value - 1, value + 1
    )
    mae, *_, covered, withheld = rows.scores(hit=1)
    assert (mae.model, mae.naive, covered.model, withheld.model) == (1.5, 2, 100, 50)


def test_an_interval_covers_nine_in_ten_new_misses():
    random = np.random.default_rng(0)
    low, high = interval(random.gamma(2, size=2000) - 2)
    new = random.gamma(2, size=20_000) - 2
    assert np.mean((low <= new) & (new <= high)) == pytest.approx(0.9, abs=0.015)


def test_a_paired_interval_holds_the_true_gain_though_neighbouring_errors_are_alike():
    random, held = np.random.default_rng(0), []
    for _ in range(300):
        errors = 10 + np.repeat(random.normal(size=(2, 100)), 10, axis=1)
        gain = Gain.of(errors[0], errors[1] + 1, np.zeros(1000))
        held.append(abs(gain.mean - 1) < gain.margin)
    assert np.mean(held) == pytest.approx(0.95, abs=0.035)


def test_a_blend_shares_its_weight_among_good_members_and_drops_a_bad_one():
    errors = np.random.default_rng(0).normal(size=(3, 2000)) * [[1], [1], [6]]
    weights = blend_weights(dict(zip("abc", errors, strict=True)), np.zeros(2000))
    assert weights == pytest.approx({"a": 0.5, "b": 0.5}, abs=0.1)
