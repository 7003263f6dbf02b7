import copy
import subprocess
import sys

import numpy as np
import pytest

from tuyere_models.plant.matrix_bounds import violations
from tuyere_training.simulators.blast_furnace import (
    SIGNALS,
    Fault,
    Furnace,
    Precursor,
    Upset,
    simulate,
)
from tuyere_training.simulators.blast_furnace.constants import Constants, draw_constants
from tuyere_training.simulators.blast_furnace.upsets import build_up_hazard

DAY = 1440


@pytest.fixture(scope="module")
def season():
    return simulate([0], days=75)[0]


@pytest.fixture
def furnace():
    """The reference furnace, which has no upset but those that a test brings on."""
    furnace = Furnace(1, trials=False, constants=Constants(upset_tendency=0, fault_rate=0))
    furnace.advance(240)
    return furnace


def pressure_drop(history):
    return history.signals["blast_pressure"] - history.signals["top_pressure"]


def uptakes(history):
    return np.array([history.signals[f"top_temperature_{uptake}"] for uptake in range(1, 5)])


def without_centre_coke(matrix):
    return matrix | {"coke_rings": (*matrix["coke_rings"][:9], 0, 0)}


def assert_same(whole, pieces):
    for part in ("signals", "casts", "truth", "faulty"):
        for name, column in getattr(whole, part).items():
            joined = np.concatenate([getattr(piece, part)[name] for piece in pieces])
            np.testing.assert_array_equal(column, joined, err_msg=name)
    assert whole.matrices == [change for piece in pieces for change in piece.matrices]


def test_a_run_does_not_depend_on_how_it_is_cut_up():
    furnace = Furnace(3)
    pieces = [furnace.advance(minutes) for minutes in (1, 0, 7, 113, 1000, 1759)]
    assert_same(Furnace(3).advance(2 * DAY), pieces)
    assert pieces[2].minutes.tolist() == [1, 2, 3, 4, 5, 6, 7]


def test_a_run_does_not_depend_on_the_others_in_its_batch():
    first, _, last = simulate([4, 5, 6], days=0.5)
    assert_same(last, simulate([6], days=0.5))
    assert abs(first.signals["top_pressure"].mean() - last.signals["top_pressure"].mean()) > 3


def test_a_copy_runs_on_as_the_original_does(furnace):
    twin = copy.deepcopy(furnace)
    assert_same(furnace.advance(600), [twin.advance(600)])


def test_paired_runs_show_a_matrix_reaching_the_top_then_the_shaft_then_the_wall(furnace):
    twin = copy.deepcopy(furnace)
    matrix = without_centre_coke(furnace.matrix)
    twin.set_matrix(matrix)
    held, changed = furnace.advance(DAY), twin.advance(DAY)

    def first_moved(name, by):
        return np.flatnonzero(abs(changed.truth[name] - held.truth[name]) > by)[0]

    assert changed.matrices == [(240, matrix)]
    assert first_moved("top_temperature", 1) <= 10
    assert 20 <= first_moved("eta_co", 0.03) <= 40
    assert 180 <= first_moved("wall_flow", 0.002) <= 240
    gain = (changed.truth["eta_co"] - held.truth["eta_co"])[-480:]
    settled = twin.steady_state(matrix).eta_co - furnace.steady_state(furnace.matrix).eta_co
    assert gain.mean() == pytest.approx(settled, abs=0.2)
    assert settled > 1
    assert gain.std() < 0.25
    np.testing.assert_array_equal(
        changed.signals["blast_temperature"], held.signals["blast_temperature"]
    )


def test_a_choked_centre_or_a_tight_burden_makes_upsets_likelier():
    usual = build_up_hazard(0, 1, 1)
    assert build_up_hazard(0, 0.55, 1) / usual == pytest.approx(np.e)
    assert build_up_hazard(0.06, 1, 1) / usual == pytest.approx(np.e**2)


def test_the_operator_tries_legal_matrices_only_when_allowed(season):
    assert 40 < len(season.matrices) < 150
    assert not any(violations(matrix) for _, matrix in season.matrices)
    furnace = Furnace(0, trials=False)
    assert furnace.advance(3 * DAY).matrices == [(0, furnace.house_matrix)]


def test_a_matrix_that_the_chute_cannot_charge_is_refused(furnace):
    with pytest.raises(ValueError, match="at least one ring"):
        furnace.set_matrix(furnace.matrix | {"ore_rings": (0,) * 11})
    with pytest.raises(ValueError, match="ore_angle_1 is nan"):
        furnace.set_matrix(furnace.matrix | {"ore_angles": (np.nan,) * 11})


def test_normal_running_shows_charges_and_stove_changes(furnace):
    history = furnace.advance(DAY)
    charges = (np.diff(history.signals["stock_line"]) < -0.5).sum()
    dipped = pressure_drop(history)[3:] < 0.92 * pressure_drop(history)[:-3]
    assert charges == pytest.approx(DAY / 9.6, rel=0.07)
    assert (dipped[1:] & ~dipped[:-1]).sum() == pytest.approx(DAY / 55, abs=2)
    assert history.truth["grade"].min() >= 6


def test_the_operator_trims_blast_for_a_low_stock_line_without_an_upset(season):
    truth = season.truth
    low = season.signals["stock_line"] > draw_constants(0).stock_line + 1.2
    held_up = np.flatnonzero(low[:-5] & (truth["grade"][:-5] >= 7))
    assert len(held_up) > 50
    assert 0.86 < np.median(truth["blast"][held_up + 5]) < 0.96
    assert (truth["grade"][held_up + 5] >= 6).mean() > 0.95


def test_more_blast_makes_more_iron(season):
    charged = np.diff(season.signals["stock_line"]) < -0.4
    blast = season.truth["blast"][1:]
    slowed = (blast > 0.7) & (blast < 0.9)
    assert 0.65 < charged[slowed].mean() / charged[blast > 0.97].mean() < 0.9


def test_a_hang_builds_up_stalls_the_stock_is_cut_and_ends_in_a_slip(furnace):
    furnace.bring_on(Upset.HANGING, build_up=60)
    history = furnace.advance(600)
    truth = history.truth
    hanging = np.flatnonzero(truth["upset"] == Upset.HANGING)
    stock_line = history.signals["stock_line"]

    assert hanging[0] == 60
    assert set(truth["upset_onset"][: hanging[-1]]) == {240}
    assert truth["pressure_drop_excess"][59] > truth["pressure_drop_excess"][0] + 0.06
    assert np.flatnonzero(truth["grade"] <= 4)[0] < np.flatnonzero(truth["blast_cut"])[0]
    assert np.ptp(stock_line[hanging[5:]]) < 0.1
    assert set(truth["grade"][hanging[10:]]) == {1}
    assert truth["blast"].min() < 0.85
    assert history.signals["top_pressure"].min() < 190
    assert truth["upset"][hanging[-1] + 1] == Upset.SLIP
    assert 5 not in truth["grade"]


def test_a_channel_overheats_the_top_on_one_side_and_wastes_gas(furnace):
    twin = copy.deepcopy(furnace)
    furnace.bring_on(Upset.CHANNELLING, build_up=20)
    history, calm = furnace.advance(90), twin.advance(90)
    assert uptakes(history).max() > uptakes(calm).max() + 150
    assert np.ptp(uptakes(history), axis=0).max() > np.ptp(uptakes(calm), axis=0).max() + 30
    assert (history.truth["eta_co"] - calm.truth["eta_co"]).min() < -2
    assert history.truth["grade"].min() in (2, 3, 4)


def build_up(furnace, precursor):
    """The minutes before a hang that shows in that way, and the same minutes without it."""
    twin = copy.deepcopy(furnace)
    furnace.bring_on(Upset.HANGING, build_up=60, precursor=precursor)
    minutes = np.argmax(copy.deepcopy(furnace).advance(150).truth["upset"] == Upset.HANGING)
    return furnace.advance(minutes), twin.advance(minutes)


def test_a_build_up_may_show_as_bursts_in_one_uptake(furnace):
    history, calm = build_up(furnace, Precursor.BURSTS)
    apart = np.ptp(uptakes(history), axis=0) - np.ptp(uptakes(calm), axis=0)
    assert apart.max() > 100 > 2 * np.median(apart)


def test_a_build_up_may_show_as_spikes_of_top_pressure(furnace):
    history, calm = build_up(furnace, Precursor.SPIKES)
    higher = history.signals["top_pressure"] - calm.signals["top_pressure"]
    assert higher.max() > 8 and np.median(higher) < 2


def test_a_build_up_may_begin_with_a_stove_change(furnace):
    history, calm = build_up(furnace, Precursor.STOVE)
    tighter = history.truth["pressure_drop_excess"] - calm.truth["pressure_drop_excess"]
    start, drop = np.argmax(tighter > 0), pressure_drop(calm)
    assert start > 0 and drop[start : start + 5].min() < 0.92 * np.median(drop)
    assert tighter[start + 10] > 0.05


def test_an_upset_may_come_without_a_build_up(furnace):
    assert len(build_up(furnace, Precursor.NONE)[0].minutes) == 1


def test_blast_is_also_cut_for_outside_causes_and_oxygen_also_goes_off_without_a_cut(season):
    truth, oxygen = season.truth, season.signals["oxygen_enrichment"]
    calm = np.flatnonzero((truth["upset"] == Upset.NONE) & (truth["blast"] > 0.95))
    calm = calm[(calm < len(oxygen) - 60) & ~season.faulty["oxygen_enrichment"][calm]]
    abrupt = (truth["blast"][calm + 5] < 0.75) & (truth["blast_cut"][calm + 5] == 0)
    lowest = np.array([truth["blast"][n : n + 60].min() for n in calm[oxygen[calm] < 0.1]])
    assert (abrupt & (oxygen[calm] > 1)).any()
    assert (lowest < 0.75).any() and (lowest > 0.9).any()


def test_an_overheating_wall_shows_in_the_cooling_water(furnace):
    furnace.bring_on(Upset.WALL_OVERHEAT)
    history = furnace.advance(360)
    assert history.signals["cooling_water_rise"].max() > 7
    assert history.truth["grade"].min() in (3, 4)


def test_a_water_leak_raises_hydrogen_and_chills_the_iron(furnace):
    twin = copy.deepcopy(furnace)
    furnace.bring_on(Upset.CHILL)
    history, dry = furnace.advance(720), twin.advance(720)
    assert (history.signals["h2"] - dry.signals["h2"])[60:200].mean() > 1.3
    assert history.truth["si"].min() < 0.2
    assert np.median(history.casts["hot_metal_temperature"][-3:]) < 1470


def test_a_stop_takes_off_blast_and_pressures_and_then_restarts(furnace):
    furnace.stop(300)
    history = furnace.advance(900)
    off = slice(70, 340)
    assert set(history.truth["grade"][off]) == {5}
    assert history.truth["grade"].min() == 5
    assert history.signals["blast_volume"][off].max() < 1
    assert history.signals["blast_pressure"][off].max() < 1
    assert np.isnan(history.signals["co"][off]).all()
    assert np.ptp(history.signals["stock_line"][off]) < 0.12
    assert 120 < np.flatnonzero(history.truth["blast"][345:] > 0.95)[0] < 360


@pytest.mark.parametrize(
    ("fault", "shows"),
    [
        (Fault.MISSING, lambda read, true: np.isnan(read).all()),
        (Fault.FROZEN, lambda read, true: (read == true[0]).all()),
        (Fault.ZERO, lambda read, true: (read == 0).all()),
        (Fault.FRACTION, lambda read, true: ((read > 0.1 * true) & (read < 0.7 * true)).all()),
        (Fault.HIGH, lambda read, true: (read > 1.3 * true).all()),
    ],
)
def test_a_failed_sensor_spoils_its_own_readings_and_nothing_else(furnace, fault, shows):
    twin = copy.deepcopy(furnace)
    furnace.fail_sensor("blast_volume", minutes=30, fault=fault)
    history, sound = furnace.advance(40), twin.advance(40)
    read, true = history.signals["blast_volume"], sound.signals["blast_volume"]
    assert shows(read[:30], true[:30])
    assert history.faulty["blast_volume"].tolist() == [True] * 30 + [False] * 10
    np.testing.assert_array_equal(read[30:], true[30:])
    np.testing.assert_array_equal(pressure_drop(history), pressure_drop(sound))
    np.testing.assert_array_equal(history.truth["grade"], sound.truth["grade"])


def test_every_tag_can_read_zero_while_the_furnace_runs(furnace):
    furnace.fail_sensor(minutes=10, fault=Fault.ZERO)
    history = furnace.advance(10)
    assert not any(history.signals[name].any() for name in SIGNALS)
    assert history.truth["grade"].min() >= 6


def test_an_unknown_sensor_is_refused(furnace):
    with pytest.raises(ValueError, match="no sensor is called 'blast'"):
        furnace.fail_sensor("blast", minutes=5)


def test_the_analyser_gives_a_plausible_sum_unless_it_is_purging_or_has_failed(season):
    oxides = season.signals["co"] + season.signals["co2"]
    faulty = season.faulty["co"] | season.faulty["co2"]
    sound = oxides[~faulty & (season.truth["blast"] > 0.1)]
    assert 38 < sound.min() < sound.max() < 52
    assert np.nanmedian(oxides[faulty]) < 10


def test_a_season_has_all_nine_grades_and_is_mostly_healthy(season):
    grade = season.truth["grade"]
    assert set(grade) == set(range(1, 10))
    assert 0.7 < (grade >= 7).mean() < 0.95
    assert np.count_nonzero(np.diff(grade)) / 75 < 15


def test_assays_arrive_late_and_the_last_cast_is_only_a_fair_guess_at_the_next(season):
    casts = season.casts
    delay = casts["arrived"] - casts["sampled"]
    assert delay.min() == 20
    assert 35 < np.median(delay) < 50
    assert delay.max() > 180
    _, cast = np.unique(casts["cast"], return_inverse=True)
    si = np.bincount(cast, casts["si"]) / np.bincount(cast)
    assert 9 < len(si) / 75 < 14.5
    assert 0.55 < (abs(np.diff(si)) <= 0.1).mean() < 0.80


def test_the_simulator_loads_no_library_of_training():
    code = "import sys, tuyere_training.simulators.blast_furnace; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"pandas", "sklearn", "torch"} & set(loaded.stdout.split())
