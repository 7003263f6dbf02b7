import numpy as np
import pytest

from tests.plants import heats, scores, trained, unit
from tuyere_models.errors import InputError


def test_xgboost_beats_the_mean_where_the_inputs_say_something(tap):
    assert tap.model.manifest.method == "xgboost"
    assert scores(tap)["MAE"].model < 0.4 * scores(tap)["MAE"].naive
    assert 80 <= scores(tap)["Inside"].model <= 100


def test_the_recent_mean_is_served_and_named_where_only_drift_matters(tmp_path):
    table = heats().assign(tap_temperature=np.linspace(1580, 1660, 400))
    result = trained(tmp_path, "tap-temperature", table)
    assert result.model.manifest.method == "mean"
    assert scores(result)["MAE"].model == pytest.approx(10.5 * 80 / 399, abs=0.01)


def test_without_listed_inputs_every_numeric_column_is_one(tmp_path):
    table = heats(150).assign(heat=range(150), grade="Q235", idle=0)
    table.loc[::9, "energy"] = np.nan
    table.loc[149, "tap_temperature"] = 0
    result = trained(tmp_path, "tap-temperature", table, described=unit(kind="eaf"))
    assert list(result.fitted.inputs) == ["energy", "minutes", "probe_temperature"]
    assert result.model.manifest.provenance.splits["test"][1] == table["time"][148]


def test_a_listed_input_that_the_file_lacks_is_refused(tmp_path):
    with pytest.raises(InputError, match="inputs minutes"):
        trained(tmp_path, "tap-temperature", heats().drop(columns="minutes"))
