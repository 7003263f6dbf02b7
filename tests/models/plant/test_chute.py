import math

import pytest

from tuyere_models.core.errors import InputError
from tuyere_models.plant.chute import DEFAULT_CHUTE
from tuyere_models.plant.matrix_bounds import DEFAULT_BOUNDS, Bounds, violations

LOWEST, HIGHEST = DEFAULT_BOUNDS.lower, DEFAULT_BOUNDS.upper


def changed(row, position, value):
    values = list(LOWEST[row])
    values[position - 1] = value
    return LOWEST | {row: values}


def test_a_table_row_has_44_named_columns():
    row = HIGHEST.columns()
    assert tuple(row) == DEFAULT_CHUTE.columns
    assert (len(row), DEFAULT_CHUTE.columns[0], DEFAULT_CHUTE.columns[-1]) == (
        44,
        "ore_angle_1",
        "coke_rings_11",
    )
    assert (row["ore_angle_7"], row["ore_rings_3"], row["coke_angle_1"]) == (33.5, 4, 42)


def test_the_default_bounds_are_legal_and_leave_37_entries_free():
    assert violations(LOWEST) == violations(HIGHEST) == []
    assert (
        sum(LOWEST.columns()[name] != HIGHEST.columns()[name] for name in DEFAULT_CHUTE.columns)
        == 37
    )


@pytest.mark.parametrize(
    ("row", "position", "value", "complaint"),
    [
        ("ore_angles", 1, 41.5, "ore_angle_1 is 41.5, outside 36 to 41"),
        ("ore_angles", 1, math.nan, "ore_angle_1 is nan, outside 36 to 41"),
        ("ore_angles", 1, 36.2, "ore_angle_1 is 36.2, not a multiple of 0.5°"),
        ("coke_angles", 2, 36, "coke_angle_2 is not below the angle before it"),
        ("coke_rings", 9, 0, "coke_rings_9 is 0, outside 1 to 1"),
        ("ore_rings", 1, 1.5, "ore_rings_1 is 1.5, not a whole number"),
    ],
)
def test_a_violation_names_its_entry(row, position, value, complaint):
    assert violations(changed(row, position, value)) == [complaint]


def test_a_unit_may_state_its_own_bounds():
    assert violations(changed("ore_angles", 1, 37), Bounds(LOWEST, LOWEST)) == [
        "ore_angle_1 is 37, outside 36 to 36"
    ]


def test_a_matrix_made_of_lists_equals_and_hashes_like_one_made_of_tuples():
    assert {changed("ore_rings", 1, 1)} == {LOWEST}


def test_a_short_row_is_refused():
    with pytest.raises(InputError, match="ore_angles: it has 2 positions, not 11"):
        DEFAULT_CHUTE.checked(LOWEST | {"ore_angles": (40, 39)})
