import numpy as np
import pytest

from tuyere_training.simulators.blast_furnace.constants import Constants
from tuyere_training.simulators.blast_furnace.hearth import Hearth, Heat, blast_per_tonne


def si_after(heat, hours, **constants):
    hearth = Hearth(0, Constants(**constants))
    for _ in range(round(6 * hours)):
        hearth.warm(heat)
    return hearth.si


def test_a_tonne_takes_1000_cubic_metres_of_blast_and_oxygen_saves_4_percent_a_point():
    usual = blast_per_tonne(360, 150, 48, 3)
    assert usual == pytest.approx(1001, abs=2)
    assert usual / blast_per_tonne(360, 150, 48, 4) == pytest.approx(1.041, abs=0.001)


@pytest.mark.parametrize(
    ("heat", "dead_hours", "settled"),
    [
        (Heat(coke=10), 6, 0.60),
        (Heat(blast_temperature=50), 0.5, 0.518),
        (Heat(eta_co=-2), 1, 0.33),
    ],
)
def test_silicon_follows_each_source_of_heat_after_its_delay(heat, dead_hours, settled):
    assert si_after(heat, dead_hours) == 0.45
    assert si_after(heat, dead_hours + 4) - 0.45 == pytest.approx(0.63 * (settled - 0.45), rel=0.1)
    assert si_after(heat, 48) == pytest.approx(settled, abs=0.002)


def test_coal_cools_the_hearth_before_it_warms_it():
    coal = Heat(coal=10)
    assert si_after(coal, 2.5) < 0.445 < 0.45 < si_after(coal, 3.5)
    assert si_after(coal, 48) == pytest.approx(0.578, abs=0.002)


def test_a_furnace_may_have_other_gains_and_delays():
    assert si_after(Heat(coke=10), 48, heat_gain=2) == pytest.approx(0.75, abs=0.002)
    assert si_after(Heat(coke=10), 12, heat_delay=2) == 0.45


def test_iron_reads_low_early_in_a_cast_and_is_sometimes_0():
    hearth = Hearth(0, Constants())
    assays = sorted(assay for minute in range(50_000) for assay in hearth.step(minute, True))
    cast, iron = np.array([(each.cast, each.hot_metal_temperature) for each in assays]).T
    first = np.diff(cast, prepend=0) > 0
    assert 0 < np.mean(iron == 0) < 0.03
    assert np.median(iron[first]) < np.median(iron[~first]) - 5


def test_nothing_is_cast_off_blast():
    hearth = Hearth(0, Constants())
    assert not any(hearth.step(minute, on_blast=False) for minute in range(1440))
