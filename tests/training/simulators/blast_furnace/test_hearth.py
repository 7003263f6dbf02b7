import pytest

from tuyere_training.simulators.blast_furnace.constants import Constants
from tuyere_training.simulators.blast_furnace.hearth import Hearth, Heat, blast_per_tonne


def si_after(heat, hours):
    hearth = Hearth(0, Constants())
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
        (Heat(coal=10), 2.5, 0.578),
        (Heat(blast_temperature=50), 0.5, 0.518),
        (Heat(eta_co=-2), 1, 0.33),
    ],
)
def test_silicon_follows_each_source_of_heat_after_its_delay(heat, dead_hours, settled):
    assert si_after(heat, dead_hours) == 0.45
    assert si_after(heat, dead_hours + 4) - 0.45 == pytest.approx(0.63 * (settled - 0.45), rel=0.1)
    assert si_after(heat, 48) == pytest.approx(settled, abs=0.002)


def test_nothing_is_cast_off_blast():
    hearth = Hearth(0, Constants())
    assert not any(hearth.step(minute, on_blast=False) for minute in range(1440))
