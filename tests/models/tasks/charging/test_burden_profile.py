import numpy as np

from tests.chutes import MATRIX, SIX
from tests.plants import unit
from tuyere_models.tasks.charging.burden_profile import burden_profiles


def test_a_dump_that_is_not_charged_is_made_up_for_by_the_others():
    chute = unit(SIX).chute
    left_out = MATRIX | {"small_ore_rings": [0] * 6}
    as_the_ore = MATRIX | {f"small_ore_{row}": MATRIX[f"ore_{row}"] for row in ("angles", "rings")}
    profiles = burden_profiles(np.array([*map(chute.table_of, (left_out, as_the_ore))]), chute)
    assert np.allclose(*profiles)
