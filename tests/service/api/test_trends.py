import numpy as np
import pytest

from tests.plants import T0
from tuyere.reports import trends
from tuyere_models.core.times import DAY, HOUR, MINUTE, iso, iso_each

TIMES = T0 + 10 * MINUTE * np.arange(4 * 144)
SPAN = {"from": iso(T0 + 7 * MINUTE), "to": iso(T0 + 4 * DAY)}
LEVELS = {"顶压": 0.22, "喷煤": 30, "风量": 4200, "blast_pressure": 380}


def post(api, times, values):
    assert api.post("/bf1/samples", json={"time": iso_each(times), "values": values}).is_success


def asked(api, **params):
    return api.get("/bf1/samples", params=SPAN | params)


@pytest.mark.parametrize("seed", range(3))
def test_a_signal_read_alone_and_in_stretches_has_the_means_that_the_whole_gives(
    api, monkeypatch, seed
):
    random = np.random.default_rng(seed)
    is_down = random.random(len(TIMES)) < 0.03
    for tag, level in LEVELS.items():
        is_zero = is_down | (random.random(len(TIMES)) < 0.3)
        values = np.where(is_zero, 0, level * random.normal(1, 0.01, len(TIMES)))
        is_sent = random.random(len(TIMES)) < 0.9
        post(api, TIMES[is_sent], {tag: values[is_sent].tolist()})
    post(api, TIMES[::200], {"O2 set": [3, 0, 4]})
    whole = asked(api, step="1h").json()
    assert {"coal_rate", "pressure_drop", "oxygen_enrichment"} < whole["values"].keys()
    monkeypatch.setattr(trends, "MAX_READ", 150)
    assert asked(api).status_code == 413
    assert asked(api, step="1h").json() == whole
    for name, means in whole["values"].items():
        assert asked(api, step="1h", signal=name).json()["values"] == {name: means}


def test_a_zero_is_kept_unless_every_tag_read_zero(api):
    post(api, TIMES[1:4], {tag: [level, 0, 0] for tag, level in LEVELS.items()})
    post(api, TIMES[2:3], {"top_temperature": [150]})
    assert asked(api, signal="coal_rate").json()["values"] == {"coal_rate": [30, 0, None]}


def test_the_limit_counts_only_the_signals_that_are_asked_for(api, monkeypatch):
    post(api, TIMES, {tag: [level] * len(TIMES) for tag, level in LEVELS.items()})
    monkeypatch.setattr(trends, "MAX_AVERAGED", len(TIMES))
    assert asked(api, step="1h", signal="coal_rate").json()["time"][0] == iso(T0 + 2 * HOUR)
    assert "more than 576 values" in asked(api, step="1h").text


def test_a_step_that_is_too_large_to_read_is_refused(api, monkeypatch):
    post(api, TIMES, {"喷煤": [30] * len(TIMES)})
    monkeypatch.setattr(trends, "MAX_READ", 100)
    assert [asked(api, step=step).status_code for step in ("12h", "24h")] == [200, 413]
