import numpy as np
import pytest

from tuyere_training.simulators.converter import Blow, Camera
from tuyere_training.simulators.converter.blow import blowing_minutes

BLOWS = [Blow(5, number) for number in range(40)]


def colours(blow, seconds):
    camera = Camera(blow)
    return np.array([np.asarray(camera.picture(s))[40:80, 44:84].mean((0, 1)) for s in seconds])


def test_the_clock_is_the_reactions():
    assert blowing_minutes(200 * 0.14, 600, 0.25, 0.92) == pytest.approx(126, abs=0.5)
    lengths = [blow.blown[blow.endpoint] / 60 for blow in BLOWS]
    assert 58 < np.mean(lengths) < 68 and np.std(lengths) > 6


def test_no_iron_goes_while_the_converter_is_rolled_out():
    rolled = [blow for blow in BLOWS if (blow.upright == 0).any()]
    assert 15 < len(rolled) < len(BLOWS)
    for blow in rolled:
        assert not np.diff(blow.iron_left)[blow.upright[1:] == 0].any()
        assert blow.iron_left[blow.endpoint] == 0 and blow.seconds - blow.endpoint > 240


def test_the_flame_goes_from_dim_red_through_bright_to_pale_and_steady():
    early, middle, end = (
        np.array([colours(blow, range(start(blow), start(blow) + 6)) for blow in BLOWS[:12]])
        for start in (lambda b: 60, lambda b: b.endpoint * 3 // 4, lambda b: b.endpoint + 120)
    )
    light, blueness = (
        [np.median(f(x)) for x in (early, middle, end)]
        for f in (lambda x: x.sum(2), lambda x: x[..., 2] / x[..., 0])
    )
    assert light[0] < light[2] < light[1] and blueness == sorted(blueness)
    assert np.median(end.std(axis=1)) < 0.7 * np.median(middle.std(axis=1))


def test_most_of_the_hue_change_comes_in_the_last_of_the_blow():
    for blow in BLOWS:
        assert blow.shift[blow.iron_left > 0.15].max() < 0.15 < 0.55 < blow.shift[blow.endpoint]


def test_each_blow_has_its_own_exposure_and_white_balance():
    cameras = [Camera(blow) for blow in BLOWS]
    assert np.std([each.exposure for each in cameras]) > 0.12
    assert np.std([each.white_balance[2] for each in cameras]) > 0.04


def test_a_frame_depends_on_its_seed_blow_and_second_alone():
    pictures = [
        Camera(Blow(*each[:2])).picture(each[2])
        for each in ((5, 0, 9), (5, 0, 9), (6, 0, 9), (5, 1, 9), (5, 0, 8))
    ]
    assert [each == pictures[0] for each in pictures[1:]] == [True, False, False, False]
