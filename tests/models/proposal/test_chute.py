"""The chute that is proposed from a file of matrices."""

import re

from tests.chutes import MATRIX, UNBOUNDED, block
from tests.exports import proposed
from tests.plants import read, unit
from tuyere_models.plant.file import parse_plant
from tuyere_models.plant.matrix_bounds import DEFAULT_BOUNDS, violations

SECOND = MATRIX | {"ore_angles": (0, 28.8, 31.7, 34.4, 36.9, 38.8)}


def file(words, *matrices):
    return "\n".join(
        ",".join(map(str, [f"2024-03-{13 + day} 08:00", *row]))
        for day, matrix in enumerate(matrices)
        for row in block(matrix, words)
    )


def test_the_chute_is_proposed_and_its_bounds_are_left_to_the_plant():
    content = file({"coke": "焦", "small_ore": "小矿", "ore": "矿"}, MATRIX, SECOND)
    text, own = proposed(content)
    assert own.chute == unit(UNBOUNDED).chute and own.matrix_bounds is None
    assert len(read(content, own).events) == 2
    taken = re.sub(r"^# (?=\[units|\w+ = \{ lower)", "", text, flags=re.MULTILINE)
    [bounded] = parse_plant(taken).units.values()
    assert not any(violations(each, bounded.matrix_bounds) for each in (MATRIX, SECOND))


def test_dumps_with_one_name_are_numbered():
    content = file({"coke": "C", "small_ore": "O", "ore": "O"}, MATRIX)
    _, own = proposed(content)
    assert own.chute.dumps == {"coke": "coke", "ore_1": "ore", "ore_2": "ore"}
    assert read(content, own).events[0].body["ore_2_rings"] == list(MATRIX["ore_rings"])


def test_the_default_chute_needs_no_entry():
    text, _ = proposed(file({}, DEFAULT_BOUNDS.lower, DEFAULT_BOUNDS.upper))
    assert "chute" not in text
