import numpy as np
import pytest

from tuyere_models.core.errors import InputError
from tuyere_models.plant.quality import is_good, quality_code

# For each scheme, cells that are good and cells that are not.
CELLS = {
    "opc_da": ([192, 216.0, "C0", "16#C0", "0x00C0", "192 (Bonne)", "X [192]"], [0, "64 (?)", 24]),
    "opc_ua": (
        [0, "00000000", "002F0000", 3080192, 14417920, "Good [0x00000000]"],
        ["80000000", 80000000.0, "80E10000", "40930000", "0x808C0000", -2147483648, 2147483648],
    ),
    "wincc": ([1, 128, 192], [0, 2, 28, 72]),
    "aspen": ([0, 4], [1, 2, 5, 6]),
    None: (
        [True, "GoodLocalOverride", "0 - Good", "Gut", "Buena", "正常", "Хорошее", ""],
        [False, "Bad (0)", "not good", "不良", "E", "Alarm 1", "Boiler off", "I/O Timeout"],
    ),
}


@pytest.mark.parametrize("scheme", CELLS)
def test_a_quality_means_what_its_system_means_by_it(scheme):
    for cells, expected in zip(CELLS[scheme], (True, False), strict=True):
        good = is_good(np.array([quality_code(cell, scheme) for cell in cells]), scheme)
        assert dict(zip(map(repr, cells), good, strict=True)) == {repr(c): expected for c in cells}


def test_a_bare_code_needs_a_scheme():
    with pytest.raises(InputError, match="`quality`"):
        quality_code("0", None)
