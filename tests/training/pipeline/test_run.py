from dataclasses import replace

import pytest

from tests.plants import casts, heats, scores, trained, trained_without_plots
from tuyere_training.learners.shallow import Network
from tuyere_training.pipeline import run
from tuyere_training.pipeline.fitted import Trainer
from tuyere_training.pipeline.run import ExportError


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


@pytest.mark.parametrize(
    ("marks", "said"), [({}, "plant_and_simulated"), ({"simulated": 1}, "simulated")]
)
def test_a_model_that_rests_on_the_simulator_says_both(
    tmp_path, monkeypatch, other_silicon, marks, said
):
    fitted = replace(other_silicon.fitted, rests_on_simulator=True)
    monkeypatch.setattr(run, "trainer_of", lambda _: Trainer(("narx",), lambda _: fitted))
    result = trained_without_plots(tmp_path, "silicon", casts().assign(**marks), "narx")
    assert result.model.manifest.trained_on == said
    assert ("rests mostly on the simulator" in result.report) == (not marks)


def test_the_report_shows_scores_and_plots_and_keeps_a_users_text_as_text(tmp_path):
    result = trained(tmp_path, "silicon", casts().assign(**{"<script>": 1}), "persistence")
    assert f">{scores(result)['MAE'].naive:.4f}<" in result.report
    assert result.report.count("data:image/png") == 4
    assert "&lt;script&gt;" in result.report and "<script" not in result.report
