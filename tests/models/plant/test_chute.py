import math

import pytest

from tests.chutes import MATRIX, SIX
from tests.plants import unit
from tuyere_models.core.errors import InputError
from tuyere_models.plant.chute import DEFAULT_CHUTE, Chute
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


def test_a_table_has_the_dumps_in_charging_order_and_the_wall_first():
    chute = unit(SIX).chute
    table = chute.table_of(MATRIX)
    assert table[:, 0, 0].tolist() == [38.6, 37.1, 38.3] and chute.number(0) == 6
    assert chute.matrix_of(table) == MATRIX


def test_dumps_share_their_material_by_mass_unless_one_is_not_charged():
    chute = unit(f"{SIX}chute.masses = {{ small_ore = 10, ore = 40 }}").chute
    for rings, shares in ((MATRIX["small_ore_rings"], [1, 0.2, 0.8]), ([0] * 6, [1, 0, 1])):
        table = chute.table_of(MATRIX | {"small_ore_rings": rings})
        assert chute.shares(table).sum(axis=-1) == pytest.approx(shares)


@pytest.mark.parametrize("radius", [2.8, 5.4])
def test_an_angle_reaches_about_as_far_in_a_throat_of_any_size(radius):
    angles = [15, 30, 40]
    assert Chute(throat_radius=radius).landing(angles) == pytest.approx(
        DEFAULT_CHUTE.landing(angles), abs=0.03
    )


def test_another_chute_may_have_equal_angles_and_unused_positions_but_no_disorder():
    bounds = unit(SIX).matrix_bounds
    assert violations(MATRIX, bounds) == []
    wrong = MATRIX | {
        "small_ore_angles": (0, 0, 0, 0, 37.1, 36.95),
        "ore_rings": (0, 1.2, 2, 3, 3, 2),
    }
    assert violations(wrong, bounds) == [
        "small_ore_angle_6 is 36.95, not a multiple of 0.1°",
        "ore_rings_2 is 1.2, not a multiple of 0.5",
        "small_ore_angle_6 is below the angle before it",
    ]


def test_a_changed_copy_of_a_chute_is_another_chute():
    assert DEFAULT_CHUTE.is_default and len(DEFAULT_CHUTE.columns) == 44
    other = DEFAULT_CHUTE.model_copy(update={"positions": 6})
    assert other != DEFAULT_CHUTE and not other.is_default and len(other.columns) == 24


@pytest.mark.parametrize(
    "keys", ["throat_radius = 3.9, length = 3.6", 'dumps = { ore = "ore", coke = "coke" }']
)
def test_a_chute_comes_back_whole_from_a_bundle_which_leaves_out_defaults(keys):
    own = unit(f"chute = {{ {keys} }}")
    assert own.model_validate_json(own.model_dump_json(exclude_defaults=True)).chute == own.chute
