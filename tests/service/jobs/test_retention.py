import numpy as np
import pytest
from pydantic import ValidationError

from tests.plants import T0, plain, readings
from tests.servers import eventually
from tuyere.core.settings import Settings
from tuyere_models.core.times import DAY, HOUR, MINUTE, SECOND, iso, iso_each
from tuyere_models.files.batches import Batch

TAGS = ["顶压", "si", "o2_set", "unmapped"]


def post(api, start):
    """Two minutes at ten seconds. The first minute ends in bad readings."""
    values = {tag: [0.2 + n / 1000 for n in range(12)] for tag in TAGS}
    values["顶压"][4] = -9999
    quality = {"顶压": [192] * 5 + [0] + [192] * 6}
    body = {"time": iso_each(start + 10 * SECOND * np.arange(12)), "values": values}
    api.post("/bf1/samples", json=body | {"quality": quality}).raise_for_status()


def stored(api, start):
    return plain(api.service.samples.read("bf1", TAGS, start, start + HOUR))


def test_old_samples_are_thinned_to_one_good_reading_a_minute(worker, backend, clock):
    api, recent = worker(**backend, thin_after="30d"), clock.now - 29 * DAY
    for start in (T0, recent):
        post(api, start)
    whole = stored(api, recent)
    stored(api, T0)  # into the cache
    for _ in ("thinned", "sent again"):
        api.service.retention.thin()
        thinned = stored(api, T0)
        assert thinned["顶压"] == {
            iso(T0 + 30 * SECOND): 0.203,
            iso(T0 + 110 * SECOND): 0.2 + 0.011,
        }
        assert [len(thinned[tag]) for tag in TAGS] == [2, 12, 12, 2]
        post(api, T0)
    assert stored(api, recent) == whole and len(whole["顶压"]) == 12


def test_thinning_leaves_what_is_needed_to_undo_an_import(worker):
    service, minutes = worker(thin_after="30d").service, T0 + MINUTE * np.arange(60)
    for seconds, value in ((10, 1), (20, 1), (30, 9)):
        batch = Batch({"unmapped": readings(minutes + seconds * SECOND, np.full(60, value))})
        if value == 1:
            service.intake.store("bf1", batch, "dcs")
    service.intake.store_import("bf1", [batch], "ana", "wrong.csv")
    service.retention.thin()
    service.data_changes.undo(service.data_changes.all("bf1")[0], "ana", T0)
    left = service.samples.read("bf1", TAGS, T0, T0 + HOUR)["unmapped"]
    assert (left.time == minutes + 20 * SECOND).all() and set(left.value) == {1}


def test_thinning_runs_by_itself_and_only_where_it_is_asked_for(worker, monkeypatch):
    monkeypatch.setattr("tuyere.app._THIN_SECONDS", 0.05)
    api = worker()
    post(api, T0)
    assert api.service.retention is None and len(stored(api, T0)["顶压"]) == 12
    worker(thin_after="7d", thin_to="10min")
    assert eventually(lambda: len(stored(api, T0)["顶压"]) == 1)


@pytest.mark.parametrize(
    "setting", [{"thin_after": "6m"}, {"thin_after": "90"}, {"thin_to": "7min"}]
)
def test_a_slip_in_the_settings_deletes_nothing(setting):
    with pytest.raises(ValidationError):
        Settings(**setting)
