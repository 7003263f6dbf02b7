import pytest

from tests.plants import T0, UNITS, casts, unit
from tuyere_models.core.errors import InputError
from tuyere_models.core.times import HOUR
from tuyere_models.files.source import Reading
from tuyere_training.pipeline.records import Selection, read_records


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
