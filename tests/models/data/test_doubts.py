import numpy as np
import pytest

from tuyere_models.core.times import HOUR
from tuyere_models.core.withheld import Withheld
from tuyere_models.data.doubts import Deviation, Findings, deviation
from tuyere_models.data.gate import Gate
from tuyere_models.data.screening import Screened

# Training saw 150 to 250 °C, and moves of 10 K.
GATE, USUAL, MOVE = Gate(signal="top_temperature", fill=1, familiar=(50, 350)), 200, 10
JUMPED, DRIFTED = Deviation(1, 2, True, False), Deviation(1, 2, False, True)


def of_hours(values):
    return deviation(GATE, USUAL, MOVE, np.array(values, float), values[-1], HOUR)


def findings(far, **faults):
    return Findings.of(Screened({}, {}, {}, None), faults, far)


@pytest.mark.parametrize(
    "values",
    [
        pytest.param(np.linspace(180, 250, 48), id="wanders over two days"),
        pytest.param([140] * 20 + [200] * 28, id="is back to normal"),
        pytest.param([135] * 48, id="has settled a little outside its range"),
        pytest.param([175, 175, 175, 175, 225, 225, 225, 225] * 6, id="has a rough spell"),
    ],
)
def test_a_sound_signal_is_not_doubted(values):
    assert of_hours(values) is None


@pytest.mark.parametrize("hours", [1, 12, 36])
@pytest.mark.parametrize("offset", [-45, 45])
def test_a_step_is_doubted_while_the_window_shows_it(offset, hours):
    found = of_hours([200] * (48 - hours) + [200 + offset] * hours)
    assert found == Deviation(200 + offset, 200, jumped=True, drifted=False)


def test_a_level_far_from_training_is_doubted_however_long_it_has_lasted():
    assert of_hours([120] * 48) == Deviation(120, USUAL, jumped=False, drifted=True)


@pytest.mark.parametrize(
    ("far", "is_furnace"),
    [
        ({"blast_volume": JUMPED, "top_pressure": JUMPED}, True),
        ({"pressure_drop": DRIFTED, "top_temperature": DRIFTED}, True),
        ({"blast_pressure": JUMPED, "pressure_drop": JUMPED, "permeability": JUMPED}, False),
        ({"eta_co": JUMPED, "h2": JUMPED}, False),
        ({"si": JUMPED, "s": JUMPED}, False),
        ({"coal_rate": JUMPED, "flame_temperature": JUMPED}, False),
        ({"top_temperature": JUMPED, "coal_rate": DRIFTED}, False),
    ],
)
def test_only_separate_sensors_that_move_together_clear_each_other(far, is_furnace):
    notes = findings(far).unusual
    assert notes.keys() == far.keys()
    assert all(("wrong" in note) != is_furnace for note in notes.values())


def test_two_signals_in_a_wrong_unit_do_not_clear_each_other():
    faults = {name: Withheld("unfamiliar", name) for name in ("h2", "coal_rate")}
    assert findings(dict.fromkeys(faults, JUMPED), **faults).faults == faults
