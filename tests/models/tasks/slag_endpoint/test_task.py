from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tests.flames import BLOW, CAMERA, END, UNIT, blobs, frame, model, reading, saved, scaled
from tuyere_models.core.errors import InputError
from tuyere_models.core.times import MINUTE, SECOND, iso
from tuyere_models.core.withheld import Withheld
from tuyere_models.tasks.slag_endpoint.colour import (
    COLUMNS,
    FROZEN,
    MEASURES,
    NAMES,
    TIME,
    features,
)
from tuyere_models.tasks.slag_endpoint.evidence import agreeing_frames
from tuyere_models.tasks.slag_endpoint.track import MAX_KEPT, SLOT, Track
from tuyere_training.simulators.converter import Blow, Camera
from tuyere_training.simulators.histories import START
from tuyere_training.tasks.slag_endpoint.scoring import replay

LATE = END + 200  # well into the end point


def answers(frames):
    """To files, by their second."""
    readings = [reading(content, second) for second, content in frames.items()]
    said = [outcome for _, outcome in replay(model().answer, UNIT, "1", readings)]
    return dict(zip(frames, said, strict=True))


def codes(said):
    return [each.code if isinstance(each, Withheld) else each["endpoint"] for each in said.values()]


@cache
def whole_blow():
    said = answers({second: frame(second) for second in range(0, BLOW.seconds, 10)})
    return {second: each for second, each in said.items() if not isinstance(each, Withheld)}


def test_an_unseen_blow_is_called_once_and_on_time():
    said = whole_blow()
    call = min(second for second, each in said.items() if each["endpoint"])
    assert abs(call - BLOW.endpoint) <= 120
    after = {(e["endpoint"], e["called_at"]) for second, e in said.items() if second >= call}
    assert after == {(True, iso(START + call * SECOND))}
    assert np.mean([each["stage"] == BLOW.stage(second) for second, each in said.items()]) > 0.95


def test_the_minutes_left_narrow_towards_the_end_and_hold_the_truth():
    said = {s: e["minutes_left"] for s, e in whole_blow().items() if not e["endpoint"]}
    left = (BLOW.blown[BLOW.endpoint] - BLOW.blown[list(said)]) / 60
    value, low, high = np.array([list(each.values()) for each in said.values()]).T
    assert (low <= value).all() and (value <= high).all()
    assert np.mean((low <= left) & (left <= high)) > 0.85
    assert (high - low)[left < 3].max() < 6 < 15 < (high - low)[0]


def test_the_clock_is_not_trusted_where_the_start_was_not_seen():
    second = END - 600
    assert answers({second: frame(second)})[second]["minutes_left"]["low"] < 15
    assert whole_blow()[0]["minutes_left"]["low"] > 35


def test_three_frames_in_a_row_make_the_call_and_it_stays():
    shown = [LATE, LATE + 1, 2500, LATE + 2, LATE + 3, LATE + 4, 2501]
    said = answers({10 * n: frame(second) for n, second in enumerate(shown)})
    assert [each["agreeing_frames"] for each in said.values()] == [1, 2, 0, 1, 2, 3, 0]
    assert codes(said) == [False] * 5 + [True] * 2
    assert said[60]["minutes_left"] == {"value": 0, "low": 0, "high": 0}


def test_a_fast_camera_does_not_call_sooner():
    said = answers({n / 2: frame(LATE + n) for n in range(42)})
    assert min(second for second, each in said.items() if each["endpoint"]) == 20


@pytest.mark.parametrize(("fetched", "renewed"), [(5, 10), (1, 2), (1, 5), (2, 10)])
def test_a_snapshot_fetched_faster_than_it_is_renewed_makes_the_call(fetched, renewed):
    for ahead in range(renewed):
        said = answers({s: frame(LATE + (s + ahead) // renewed) for s in range(0, 30, fetched)})
        assert "frozen" in codes(said) and codes(said).index(True) * fetched >= 20


def test_frames_long_apart_are_not_consistent():
    counts = agreeing_frames(np.array([0, 1, 7, 8, 9]) * MINUTE, np.ones(5, bool))
    assert counts.tolist() == [1, 2, 1, 2, 3]


@pytest.mark.parametrize(
    ("code", "bad"),
    [
        ("dark", lambda n: scaled(LATE + n, 0.1)),
        ("dark", lambda n: saved(Image.new("RGB", (64, 48)))),
        ("saturated", lambda n: scaled(LATE + n, 5.0)),
        ("saturated", lambda n: saved(Image.new("RGB", (64, 48), "white"))),
        ("frozen", lambda n: frame(LATE)),
        ("frozen", lambda n: frame(LATE) + bytes(n)),
        ("frozen", lambda n: saved(CAMERA.picture(LATE), quality=91 + n)),
        ("unfamiliar", blobs),
        ("unfamiliar", lambda n: saved(Image.new("RGB", (64, 48), (60, 120 + 9 * n, 200)))),
    ],
)
def test_bad_frames_are_withheld_and_never_count(code, bad):
    frames = [frame(LATE), *map(bad, range(1, 5)), frame(LATE + 10), frame(LATE + 20), bad(5)]
    said = answers({10 * n: content for n, content in enumerate(frames)})
    assert codes(said) == [False, *[code] * 4, False, True, code]
    assert f"called at {iso(START + 60 * SECOND)}" in said[70].message


def test_the_gate_is_needed_as_the_grnn_is_sure_of_anything():
    strange = np.array([reading(blobs(seed)) for seed in range(10)])
    assert np.median(model().task.graphs["frame"](features(strange))[:, :3].max(axis=1)) > 0.99


def test_a_roll_out_is_withheld_ladle_and_all():
    blow = next(b for n in range(9) if (b := Blow(77, n)).pouring.any())
    camera, out = Camera(blow), np.flatnonzero(blow.upright == 0)[::10].tolist()
    said = answers({second: saved(camera.picture(second)) for second in out})
    assert blow.pouring[out].any() and codes(said).count("dark") > 0.9 * len(out)


def test_a_bundle_is_only_for_the_region_that_it_was_trained_on():
    model().check_suits(UNIT.model_copy(update={"flame_region": (0.0, 0.0, 1.0, 1.0)}))
    with pytest.raises(InputError, match="flame_region"):
        model().check_suits(UNIT.model_copy(update={"flame_region": (0.2, 0.0, 1.0, 1.0)}))


def test_drift_is_watched_on_the_frames_own_colours():
    [(question, _)] = replay(model().answer, UNIT, "1", [own := reading(frame(0))])
    assert model().task.inputs(question) == dict(zip(NAMES, own[MEASURES], strict=True))
    assert tuple(each.name for each in model().manifest.inputs) == NAMES


def made_up(second):
    row = np.full(COLUMNS, second % 250, float)
    row[TIME], row[1:4], row[-3:] = START + second * SECOND, 0, 0.5
    return row


@given(st.lists(st.integers(0, 90), min_size=1, max_size=30))
def test_a_track_is_the_same_whatever_the_order_and_however_often_frames_come(seconds):
    tracks = []
    for order in (seconds * 2, sorted(set(seconds))):
        tracks.append(Track())
        for second in order:
            tracks[-1], own = tracks[-1].add(made_up(second))
            assert not own[FROZEN]
    assert np.array_equal(tracks[0].readings, tracks[1].readings)
    assert tracks[0].last == START + max(seconds) * SECOND


def test_a_track_is_bounded_and_stored_without_loss():
    long = np.tile(reading(frame(0)), (MAX_KEPT, 1))
    long[:, TIME] -= SLOT * np.arange(MAX_KEPT, 0, -1)
    track, _ = Track(long, called=START).add(reading(frame(10), 10))
    again = Track.of_body(track.body())
    assert len(again.readings) == MAX_KEPT and again.called == START
    assert np.array_equal(again.readings, track.readings)
