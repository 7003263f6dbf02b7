"""What holds of the call when the camera fails, and when the flame is further along."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.flames import BLOW, END, UNIT, frame, model, reading, scaled
from tuyere_models.core.times import SECOND
from tuyere_models.core.withheld import Withheld
from tuyere_models.runtime.task import Question
from tuyere_models.tasks.slag_endpoint.colour import TIME
from tuyere_models.tasks.slag_endpoint.track import Track
from tuyere_training.simulators.histories import START

WATCHED = END - 900  # the frames before this are always sound
SECONDS = range(WATCHED, END + 250, 10)


@cache
def sound(second):
    return reading(frame(second), second)


def at(second, other):
    moved = other.copy()
    moved[TIME] = START + second * SECOND
    return moved


def watched(camera):
    """The answers by second, up to the call. A silent `camera` gives None."""
    track, said = Track(np.array([sound(second) for second in range(0, WATCHED, 10)])), {}
    for second in SECONDS:
        if (taken := camera(second)) is not None:
            track, own = track.add(at(second, taken))
            question = Question(UNIT, int(own[TIME]), given=track.given("1", own))
        said[second] = model().answer(replace(question, at=START + second * SECOND))
        if calls(said[second]):
            break
    return said


def calls(answer):
    return not isinstance(answer, Withheld) and answer["endpoint"]


def call_of(said):
    return max(said) if calls(said[max(said)]) else np.inf


def names_camera(answer):
    return isinstance(answer, Withheld) or bool(answer["warnings"])


@cache
def clean():
    return watched(sound)


def with_gain(gain, start):
    return watched(lambda s: sound(s) if s < start else reading(scaled(s, np.array(gain)), s))


starts = st.integers(1, 80).map(lambda n: WATCHED + 10 * n)


def test_a_sound_camera_is_not_blamed():
    assert not any(each["warnings"] for each in clean().values() if isinstance(each, dict))


@settings(max_examples=12)
@given(st.floats(0.1, 1), st.integers(0, 2), st.floats(0.7, 1.3), starts)
@example(1, 2, 0.75, END - 240)
@example(1, 2, 1.2, WATCHED + 100)
def test_a_darkened_or_tinted_camera_gives_about_the_clean_call_or_is_named(
    exposure, channel, tint, start
):
    gain = np.full(3, exposure, float)
    gain[channel] *= tint
    said = with_gain(gain, start)
    assert abs(call_of(said) - call_of(clean())) <= 120 or names_camera(said[max(said)])


def test_a_tint_that_hides_the_end_point_is_taken_out():
    said = with_gain((1, 1, 0.75), END - 240)
    assert abs(call_of(said) - call_of(clean())) <= 60
    assert [each["code"] for each in said[max(said)]["warnings"]] == ["camera_changed"]


@settings(max_examples=12)
@given(starts, st.integers(1, 60), st.booleans())
@example(WATCHED + 10, 55, True)
def test_a_frozen_or_silent_camera_is_named_and_then_the_call_comes(start, frames, silent):
    stop = min(start + 10 * frames, END)
    stuck = None if silent else sound(start - 10)
    said = watched(lambda second: stuck if start <= second < stop else sound(second))
    blind = range(start + 300 * silent, min(stop, max(said)), 10)
    assert {said[second].code for second in blind} <= {"stale" if silent else "frozen"}
    assert abs(call_of(said) - max(call_of(clean()), stop + 20)) <= 90
    if silent and stop - start >= 180:
        assert all(names_camera(e) or calls(e) for second, e in said.items() if second >= stop)


@settings(max_examples=25)
@given(starts, st.integers(1, 100))
def test_a_flame_that_is_further_along_never_delays_the_call(start, frames):
    """It jumps ahead, which is just how a camera's tint would look."""
    last = BLOW.seconds - 1
    ahead = watched(lambda s: sound(s if s < start else min(s + 10 * frames, last - s // 10 % 50)))
    assert call_of(ahead) <= call_of(clean())


@pytest.mark.parametrize("gain", [0.15, 0.4, 0.6, (1, 1, 0.7), (1.3, 1, 1), (1, 0.8, 1), 4])
def test_no_fault_of_the_camera_takes_a_call_back(gain):
    call = call_of(clean())
    track = Track(np.array([sound(s) for s in range(0, call + 1, 10)]), START + call * SECOND)
    for second in range(call + 10, call + 130, 10):
        track, own = track.add(reading(scaled(second, np.array(gain)), second))
        given = track.given("1", own)
        answer = model().answer(Question(UNIT, int(own[TIME]), given=given))
        assert calls(answer) or "was called at" in answer.message
        assert model().task.new_blow_start(given["readings"], track.called) is None


def test_a_roll_out_in_a_long_first_stage_begins_no_new_blow():
    frames = [at(10 * n + 200 * (n >= 20), sound(5 * n)) for n in range(130)]
    starts = (model().task.new_blow_start(np.array(frames[:n]), None) for n in range(1, 131))
    assert set(starts) == {None}
