import pytest

from tests.plants import unit
from tuyere_models.core.errors import InputError


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ("production = 0", "production"),
        ("coal = { step = 1 }", "limits"),
        ("coal = { limits = [48, 30] }", "lowest, highest"),
        ("coal = { limits = [30000, 48000] }", "in t/h"),
        ("coal = { limits = [30, 48], max_change = 0.2 }", "room for a step"),
        ("heat_gains.coal_rate.si = -0.02", "warms the hearth"),
        ("heat_gains.blast_volume.si = 0.001", "0 or less"),
        ("heat_gains.coal.si = 0.02", "did you mean coal_rate"),
    ],
)
def test_limits_and_gains_that_cannot_be_right_are_refused(keys, said):
    with pytest.raises(InputError, match=said):
        unit(keys)
