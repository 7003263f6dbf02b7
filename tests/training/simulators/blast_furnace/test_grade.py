from itertools import groupby

import pytest

from tuyere_training.simulators.blast_furnace.grade import Condition, Grader

CALM = [Condition()] * 300


def grades(conditions):
    grader = Grader(resistance_wander=0.02)
    return [grader.step(minute, now) for minute, now in enumerate(conditions)]


def sequence(conditions):
    return [grade for grade, _ in groupby(grades(conditions))]


@pytest.mark.parametrize(
    ("condition", "grade"),
    [
        (Condition(), 9),
        (Condition(eta_co=-0.8), 8),
        (Condition(eta_co=-2), 7),
        (Condition(excess=0.09), 6),
        (Condition(blast=0.02), 5),
        (Condition(excess=0.14), 4),
        (Condition(si=0.4), 4),
        (Condition(excess=0.22), 3),
        (Condition(wall_heat=2), 3),
        (Condition(channel=0.8), 2),
        (Condition(stalled=12), 1),
        (Condition(slip=2), 1),
    ],
)
def test_each_state_has_its_grade(condition, grade):
    assert grades([condition] * 60)[-1] == grade


def test_the_same_excess_upsets_a_quiet_furnace_and_not_a_restless_one():
    restless = Grader(resistance_wander=0.045)
    assert {restless.step(minute, Condition(excess=0.14)) for minute in range(60)} == {9, 6}


def test_an_excess_counts_sooner_when_the_burden_moves_unevenly():
    assert grades([Condition(excess=0.09, roughness=0.8)] * 10)[-1] == 4


def test_an_excursion_grows_worse_by_lasting():
    assert sequence([Condition(excess=0.14)] * 180) == [9, 4, 3]


def test_a_wavering_top_lowers_the_grade_until_it_leaves_the_four_hour_window():
    swings = ([Condition(top_swing=2)] * 30 + [Condition(top_swing=-2)] * 30) * 4
    assert sequence(CALM + swings + CALM) == [9, 8, 9]


def test_blast_taken_off_for_a_hang_keeps_the_hangs_grade():
    hang = [Condition(stalled=20)] * 5 + [Condition(blast=0.07, cut_for_upset=True)] * 60
    assert set(grades(hang)) == {1}


def test_an_excess_that_hovers_at_its_limit_does_not_flicker():
    hovering = ([Condition(excess=0.125)] * 6 + [Condition(excess=0.11)] * 6) * 8
    assert sequence(hovering) == [9, 4]


def test_a_furnace_fresh_from_an_upset_is_poor_before_it_is_good():
    assert sequence(CALM + [Condition(slip=2)] * 10 + CALM) == [9, 1, 6, 9]
