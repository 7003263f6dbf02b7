import pandas as pd
import pytest

from tests.plants import T0, read
from tuyere_models.core.errors import InputError
from tuyere_models.core.times import HOUR, iso
from tuyere_models.data.matrices import charged
from tuyere_models.files.source import Reading
from tuyere_models.plant.matrix import Matrix
from tuyere_models.plant.matrix_bounds import DEFAULT_BOUNDS

LOWER, UPPER = DEFAULT_BOUNDS.lower, DEFAULT_BOUNDS.upper


def table(*matrices):
    rows = [
        {"time": iso(T0 + n * HOUR), "si": 0.4} | (m.columns() if m else {})
        for n, m in enumerate(matrices)
    ]
    return pd.DataFrame(rows)


@pytest.mark.parametrize("direction", [1, -1])
def test_a_table_gives_each_change_of_matrix_beside_its_samples(direction):
    batch = read(table(LOWER, LOWER, None, UPPER)[::direction].to_csv(index=False))
    assert batch.events == [charged(T0, LOWER), charged(T0 + 3 * HOUR, UPPER)]
    assert list(batch.samples) == ["si"]


def test_an_unused_position_may_be_left_empty():
    [event] = read(
        table(LOWER).assign(ore_angle_11=None, ore_rings_11=None).to_csv(index=False)
    ).events
    assert Matrix(**event.body).columns() == LOWER.columns() | {"ore_angle_11": 0}


@pytest.mark.parametrize(
    ("changed", "said"),
    [
        (table(LOWER).drop(columns="coke_rings_4"), "lacks coke_rings_4"),
        (table(LOWER).assign(ore_rings_1=45), "ore_rings: each must be a number from 0 to 30"),
        (table(LOWER).assign(ore_angle_1=None), "ore_angles: each must be a number"),
    ],
    ids=["column", "too many rings", "no angle"],
)
def test_what_is_no_matrix_is_refused(changed, said):
    with pytest.raises(InputError, match=said):
        read(changed.to_csv(index=False), reading=Reading(whole=True))
