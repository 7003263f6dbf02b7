"""What a step is expected to bring, in figures and in words for the operator."""

from typing import Any

import numpy as np

from tuyere_models.core.arrays import Floats
from tuyere_models.core.messages import Joined, Message, sentences
from tuyere_models.plant.change_words import in_words
from tuyere_models.plant.chute import Chute
from tuyere_models.runtime.estimates import Z90, estimate, rounded
from tuyere_models.tasks.charging.levels import DROP, GAS_USE, LEVELS, WALL
from tuyere_models.tasks.charging.objective import COLD_TOP
from tuyere_models.tasks.charging.options import Options
from tuyere_models.tasks.health.normal import Normal

# Coke saved for each point of η_CO, in kg/t of iron. The carbon balance gives 3.5, and plants'
# rules of thumb give 4 to 7.
_COKE_PER_POINT, _COKE_RANGE = 4.0, (3.0, 7.0)
_CO2_PER_COKE = 3.15
_MIN_GAIN = 0.05  # points of η_CO; a smaller gain is not given as a reason
_MIN_FLOW = 1.5  # %; likewise for the gas at the centre, and the heat at the wall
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


def described(present: Floats, step: Floats, chute: Chute) -> Message:
    return sentences(*in_words(present, step, chute))


def why_step(options: Options, step: int, normal: Normal, chute: Chute) -> list[Message]:
    effect = (options.levels[step] - options.levels[0]).mean(axis=0)
    saved = (options.costs[0] - options.costs[step]).mean(axis=0)
    eta_co, drop, top, _ = in_plant_units(effect, normal)
    flows, more, less = [], Message("more"), Message("less")
    if abs(opened := options.centre_flow[step]) >= _MIN_FLOW:
        flows.append(Message("{} gas up the centre", more if opened > 0 else less))
    if abs(effect[WALL]) >= _MIN_FLOW:
        flows.append(Message("{} gas along the wall", more if effect[WALL] > 0 else less))
    said = [described(options.steps[0], options.steps[step], chute)]
    if flows:
        said.append(Message("That sends {}.", Joined("{} and {}", *flows)))
    saved[0] *= drop < 0  # the first cost also falls with gas use, which is no benefit
    benefits = [
        _BENEFITS[options.cost_names[n]] for n in np.argsort(-saved) if saved[n] >= _MIN_GAIN
    ]
    if eta_co >= _MIN_GAIN:
        said.append(Message("The gas meets the ore more evenly, so gas use improves."))
    elif not benefits:
        said.append(
            Message(
                "By itself it gains little. It shows how this furnace responds, and opens the way "
                "to a further step."
            )
        )
    elif eta_co <= -_MIN_GAIN:
        said.append(Message("It gives up some gas use for steadier running."))
    figures = Message(
        "Expected once the burden has descended: η_CO {} points, pressure drop {} kPa, top {} °C.",
        f"{eta_co:+.2f}",
        f"{drop:+.1f}",
        f"{top:+.0f}",
    )
    return [*said, *benefits, figures]


def why_hold(options: Options) -> Message:
    if len(options.steps) == 1:
        return Message("The unit's limits allow no step from this matrix.")
    best = options.gains[1 + options.gains[1:].mean(axis=1).argmax()]
    if best.mean() <= 0:
        return Message(
            "No step gains more gas use than it costs in pressure drop, wall heat or top heat."
        )
    if (options.safe_gains > 0).any():
        return Message("No step gains enough to be worth a change of matrix.")
    return Message(
        "The best step gains about {} points, less than its uncertainty of {}.",
        f"{best.mean():.2f}",
        f"{best.std():.2f}",
    )
