"""What a step is expected to bring, in figures and in words for the operator."""

from typing import Any

import numpy as np

from tuyere_models.core.arrays import Floats
from tuyere_models.core.messages import Joined, Message, Name
from tuyere_models.plant.chute import MATERIALS
from tuyere_models.plant.matrix import RINGS
from tuyere_models.runtime.estimates import Z90, estimate, rounded
from tuyere_models.tasks.charging.levels import DROP, GAS_USE, LEVELS, WALL
from tuyere_models.tasks.charging.objective import COLD_TOP, COSTS
from tuyere_models.tasks.charging.placement import centre_load
from tuyere_models.tasks.charging.policy import Options
from tuyere_models.tasks.health.normal import Normal

# Coke saved for each point of η_CO, in kg/t of iron. The carbon balance gives 3.5, and plants'
# rules of thumb give 4 to 7.
_COKE_PER_POINT, _COKE_RANGE = 4.0, (3.0, 7.0)
_CO2_PER_COKE = 3.15
_MIN_GAIN = 0.05  # points of η_CO; a smaller gain is not given as a reason
_BENEFITS = {
    "pressure_drop": Message("A lower pressure drop makes hanging and channelling less likely."),
    "wall": Message("The heat load on the wall comes back towards its usual level."),
    "cold_top": Message(
        "The top is likely to fall below {} °C, and this warms it.", f"{COLD_TOP:g}"
    ),
    "centre": Message("The centre has more ore than is usual for this furnace, and this opens it."),
    "novelty": Message("It moves back towards matrices that this furnace has run on before."),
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
    coke = np.array([_COKE_PER_POINT * middle[GAS_USE], ends.min(), ends.max()])
    return {
        "settled": {
            name: estimate(map(rounded, each[n]))
            for n, name in enumerate(LEVELS)
            if name in normal.levels
        },
        "gain": rounded(options.gains[step].mean()),
        "uncertainty": rounded(options.gains[step].std()),
        "saving": {
            "estimate": True,
            "coke_kg_per_t": estimate(map(rounded, coke)),
            "co2_kg_per_t": estimate(map(rounded, _CO2_PER_COKE * coke)),
        },
    }


def described(present: Floats, step: Floats) -> Message:
    material, row, _ = np.argwhere(step != present)[0]
    before, after = present[material, row], step[material, row]
    name, moves = Name(MATERIALS[material]), after - before
    if row == RINGS:
        parts = [
            Message("{} instead of {} at position {}", f"{after[n]:g}", f"{before[n]:g}", n + 1)
            for n in np.flatnonzero(moves)
        ]
        return Message("Rings of {}: {}.", name, Joined("{} and {}", *parts))
    parts = [
        Message(
            "{}° {} at {}",
            f"{abs(move):g}",
            Message("towards the wall") if move > 0 else Message("towards the centre"),
            _positions((np.flatnonzero(moves == move) + 1).tolist()),
        )
        for move in np.unique(moves[moves != 0])
    ]
    return Message("Move the {} {}.", name, Joined("{} and {}", *parts))


def why_step(options: Options, step: int, normal: Normal) -> list[Message]:
    effect = (options.levels[step] - options.levels[0]).mean(axis=0)
    saved = (options.costs[0] - options.costs[step]).mean(axis=0)
    eta_co, drop, top, _ = in_plant_units(effect, normal)
    loading = float(np.diff(centre_load(options.steps[[0, step]]))[0])
    flows, more, less = [], Message("more"), Message("less")
    if abs(loading) >= 0.1:
        flows.append(Message("{} gas up the centre", less if loading > 0 else more))
    if abs(effect[WALL]) >= 1.5:
        flows.append(Message("{} gas along the wall", more if effect[WALL] > 0 else less))
    said = [described(options.steps[0], options.steps[step])]
    if flows:
        said.append(Message("That sends {}.", Joined("{} and {}", *flows)))
    if eta_co >= _MIN_GAIN:
        said.append(Message("The gas meets the ore more evenly, so gas use improves."))
    elif eta_co <= -_MIN_GAIN:
        said.append(Message("It gives up some gas use for steadier running."))
    said += [_BENEFITS[COSTS[n]] for n in np.argsort(-saved) if saved[n] >= _MIN_GAIN]
    figures = Message(
        "Expected once the burden has descended: η_CO {} points, pressure drop {} kPa, top {} °C.",
        f"{eta_co:+.2f}",
        f"{drop:+.1f}",
        f"{top:+.0f}",
    )
    return [*said, figures]


def why_hold(options: Options) -> Message:
    if len(options.steps) == 1:
        return Message("The unit's limits allow no step from this matrix.")
    best = options.gains[1 + options.gains[1:].mean(axis=1).argmax()]
    if best.mean() <= 0:
        return Message(
            "No step gains more gas use than it costs in pressure drop, wall heat or top heat."
        )
    if (options.safe_gains > 0).any():
        return Message("No step that the model prefers gains more than its uncertainty.")
    return Message(
        "The best step gains about {} points, less than its uncertainty of {}.",
        f"{best.mean():.2f}",
        f"{best.std():.2f}",
    )


def _positions(numbers: list[int]) -> Message:
    if len(numbers) == 1:
        return Message("position {}", numbers[0])
    if numbers[-1] - numbers[0] == len(numbers) - 1:
        return Message("positions {}", f"{numbers[0]}–{numbers[-1]}")
    return Message("positions {}", Joined("{}, {}", *numbers))
