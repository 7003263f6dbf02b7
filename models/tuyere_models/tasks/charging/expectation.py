"""What a step is expected to bring, in figures and in an operator's words."""

from typing import Any

import numpy as np

from tuyere_models.core.arrays import Floats
from tuyere_models.runtime.estimates import Z90, estimate, rounded
from tuyere_models.tasks.charging.levels import DROP, GAS_USE, LEVELS, WALL
from tuyere_models.tasks.charging.placement import MATERIALS, RINGS, centre_load
from tuyere_models.tasks.charging.policy import Options
from tuyere_models.tasks.charging.worth import COLD_TOP, COSTS
from tuyere_models.tasks.health.normal import Normal

# kg of coke a tonne of iron for a point of η_CO. The carbon balance gives 3.5, and plants' rules
# of thumb 4 to 7.
_COKE_A_POINT, _COKE_RANGE = 4.0, (3.0, 7.0)
_CO2_A_COKE = 3.15
_NOTICED = 0.05  # points of worth, from which a cost is given as a reason
_RELIEFS = {
    "pressure_drop": "A lower pressure drop makes hanging and channelling less likely.",
    "wall": "The heat load on the wall comes back towards its usual level.",
    "cold_top": f"The top is likely to fall below {COLD_TOP:g} °C, and this warms it.",
    "centre": "The centre carries more ore than this furnace usually ran with, and this opens it.",
    "novelty": "It leads back towards the matrices that this furnace is known to run on.",
}


def in_plant_units(levels: Floats, normal: Normal) -> Floats:
    """Changes of the levels in points, kPa, K and K."""
    scales = np.ones(len(LEVELS))
    scales[[DROP, WALL]] = [normal.levels.get(LEVELS[n], 0) / 100 for n in (DROP, WALL)]
    return levels * scales


def expected(options: Options, step: int, normal: Normal) -> dict[str, Any]:
    effects = in_plant_units(options.levels[step] - options.levels[0], normal)
    middle, half = effects.mean(axis=0), Z90 * effects.std(axis=0)
    each = np.stack([middle, middle - half, middle + half], axis=1)
    ends = np.outer(each[GAS_USE, 1:], _COKE_RANGE)
    coke = np.array([_COKE_A_POINT * middle[GAS_USE], ends.min(), ends.max()])
    return {
        "settled": {
            name: _estimate(each[n]) for n, name in enumerate(LEVELS) if name in normal.levels
        },
        "gain": rounded(options.gains[step].mean()),
        "uncertainty": rounded(options.gains[step].std()),
        "saving": {
            "estimate": True,
            "coke_kg_per_t": _estimate(coke),
            "co2_kg_per_t": _estimate(_CO2_A_COKE * coke),
        },
    }


def described(present: Floats, step: Floats) -> str:
    material, row, _ = np.argwhere(step != present)[0]
    moves = (step - present)[material, row]
    name = MATERIALS[material]
    if row == RINGS:
        parts = [
            f"{step[material, row, n]:g} instead of {present[material, row, n]:g} at "
            f"position {n + 1}"
            for n in np.flatnonzero(moves)
        ]
        return f"Rings of {name}: {' and '.join(parts)}."
    parts = [
        f"{abs(move):g}° {'towards the wall' if move > 0 else 'towards the centre'} at "
        + _positions(np.flatnonzero(moves == move).tolist())
        for move in np.unique(moves[moves != 0])
    ]
    return f"Move the {name} {' and '.join(parts)}."


def why_step(options: Options, step: int, normal: Normal) -> list[str]:
    effect = (options.levels[step] - options.levels[0]).mean(axis=0)
    saved = (options.costs[0] - options.costs[step]).mean(axis=0)
    eta_co, drop, top, _ = in_plant_units(effect, normal)
    loading = float(np.diff(centre_load(options.steps[[0, step]]))[0])
    flows = []
    if abs(loading) >= 0.1:
        flows.append(f"{'less' if loading > 0 else 'more'} gas up the centre")
    if abs(effect[WALL]) >= 1.5:
        flows.append(f"{'more' if effect[WALL] > 0 else 'less'} gas along the wall")
    said = [f"That sends {' and '.join(flows)}."] if flows else []
    if eta_co >= _NOTICED:
        said.append("The gas meets the ore more evenly, and does more work on its way up.")
    elif eta_co <= -_NOTICED:
        said.append("It gives up some gas use for steadier running.")
    said += [_RELIEFS[COSTS[n]] for n in np.argsort(-saved) if saved[n] >= _NOTICED]
    figures = f"η_CO {eta_co:+.2f} points, pressure drop {drop:+.1f} kPa, top {top:+.0f} °C"
    return [*said, f"Expected once the burden has descended: {figures}."]


def why_hold(options: Options) -> str:
    if len(options.steps) == 1:
        return "The unit's limits allow no step from this matrix."
    best = 1 + int(options.gains[1:].mean(axis=1).argmax())
    gain, doubt = options.gains[best].mean(), options.gains[best].std()
    if gain <= 0:
        return "No step gains more gas use than it costs in pressure drop, wall heat or top heat."
    if (options.assured > 0).any():
        return "No step that the policy favours gains more than its uncertainty."
    return f"The best step gains about {gain:.2f} points, less than its uncertainty of {doubt:.2f}."


def _positions(numbers: list[int]) -> str:
    if len(numbers) == 1:
        return f"position {numbers[0] + 1}"
    if numbers[-1] - numbers[0] == len(numbers) - 1:
        return f"positions {numbers[0] + 1}–{numbers[-1] + 1}"
    return f"positions {', '.join(str(number + 1) for number in numbers)}"


def _estimate(three: Floats) -> dict[str, float]:
    return estimate(map(rounded, three))
