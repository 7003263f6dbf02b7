import pytest

from tests.changes import PLANT, SAID, TILTED
from tests.chutes import MATRIX
from tuyere.core.language import in_chinese
from tuyere_models.plant.change_words import in_words
from tuyere_models.plant.file import parse_plant

CHUTE = parse_plant(PLANT).unit("bf1").chute


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        (TILTED, [SAID]),
        ({"ore_angles": (20, *MATRIX["ore_angles"][1:])}, []),
        (
            {
                "coke_angles": (14, 26.4, 30.6, 32.7, 36.2, 39),
                "small_ore_angles": (0, 0, 0, 35, 37.1, 0),
                "small_ore_rings": (0, 0, 0, 0.5, 1.5, 0),
            },
            [
                "Angles of coke: 1° towards the centre at positions 1–2, 4; "
                "0.4° towards the wall at position 6.",
                "Rings of small_ore: 0.5 instead of 0 at position 4 (35°); "
                "0 instead of 2 at position 6.",
            ],
        ),
    ],
)
def test_a_change_is_said_by_dump_with_the_plants_own_numbers(rows, said):
    assert in_words(CHUTE.table_of(MATRIX), CHUTE.table_of(MATRIX | dict(rows)), CHUTE) == said


def test_it_is_said_in_chinese_too():
    [said] = in_words(CHUTE.table_of(MATRIX), CHUTE.table_of(TILTED), CHUTE)
    assert in_chinese(said) == "矿石角度：第 4–6 档向边缘移 0.3°。"
