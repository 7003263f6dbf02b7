"""A furnace with six centre-first positions, half rings and three dumps."""

from tuyere_models.plant.matrix import Matrix

UNBOUNDED = """
chute.positions = 6
chute.order = "centre_first"
chute.angle_step = 0.1
chute.ring_step = 0.5
chute.dumps = { coke = "coke", small_ore = "ore", ore = "ore" }
"""
_ANGLES = "{ lower = [12, 24, 27, 30, 33, 35], upper = [24, 31, 34, 37, 40, 42] }"
_RINGS = "{ lower = [0, 0, 0, 0, 0, 0], upper = [4, 4, 4, 4, 4, 4] }"
SIX = UNBOUNDED + "".join(
    f"bounds.{dump}_angles = {_ANGLES}\nbounds.{dump}_rings = {_RINGS}\n"
    for dump in ("coke", "small_ore", "ore")
)
MATRIX = Matrix(
    coke_angles=(15, 27.4, 30.6, 33.7, 36.2, 38.6),
    coke_rings=(2.5, 2, 2, 2, 2.5, 3),
    small_ore_angles=(0, 0, 0, 0, 37.1, 37.1),
    small_ore_rings=(0, 0, 0, 0, 1.5, 2),
    ore_angles=(0, 28.3, 31.2, 33.9, 36.4, 38.3),
    ore_rings=(0, 1.5, 2, 3, 3, 2),
)


def block(matrix, words=None, blank=""):
    """Its rows as a plant writes them: the dump, the setting, and a cell for each position."""
    return [
        [
            *((words or {}).get(word, word) for word in name.rsplit("_", 1)),
            *(v or blank for v in row),
        ]
        for name, row in matrix.items()
    ]


def plant(keys):
    return f'[units.bf1]\nkind = "blast_furnace"\ntimezone = "UTC"\n{keys}'
