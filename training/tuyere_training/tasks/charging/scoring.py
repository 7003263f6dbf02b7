"""How well the effects of real changes of matrix were predicted, and what a policy expects."""

import numpy as np
from matplotlib.figure import Figure

from tuyere_models.core.arrays import Floats
from tuyere_models.core.times import HOUR
from tuyere_models.scoring.predictions import Predictions
from tuyere_models.tasks.charging.levels import GAS_USE, LEVELS, UNITS, Hours, mean_of_known
from tuyere_models.tasks.charging.matrix_history import MatrixHistory
from tuyere_models.tasks.charging.policy import Policy
from tuyere_models.tasks.charging.response import Response
from tuyere_training.pipeline.fitted import Table
from tuyere_training.pipeline.report import MODEL, TRUTH

# The effect of a change is the difference between the mean levels in these hours around it.
_BEFORE, _AFTER = (-8, 0), (4, 12)


def effects(
    response: Response, charged: MatrixHistory, hours: Hours, part: slice
) -> list[Predictions]:
    """For each of the LEVELS, the effects of the changes in that part of the hours."""
    expected = hours.levels - response.unexplained(hours, charged.tables, charged.since)
    both, ends = np.hstack([hours.levels, expected]), hours.ends[part]
    changes = charged.since[1:]
    changes = changes[(changes >= ends[0]) & (changes + _AFTER[1] * HOUR <= ends[-1])]

    def around(change: int, span: tuple[int, int]) -> Floats:
        first, last = np.searchsorted(hours.ends, change + HOUR * np.array(span), side="right")
        return mean_of_known(both[first:last])

    moves = np.array([around(each, _AFTER) - around(each, _BEFORE) for each in changes])
    measured, said = moves.reshape(-1, 2, len(LEVELS)).transpose(1, 2, 0)
    no_effect, no_bound, found = np.zeros(len(changes)), np.full(len(changes), np.nan), []
    for n, level in enumerate(LEVELS):
        about = f"Move of {level} after a change", UNITS[n], changes
        rows = Predictions(*about, measured[n], no_effect, said[n], no_bound, no_bound)
        found.append(rows[~np.isnan(measured[n] + measured[GAS_USE])])
    return found


def effects_figure(tested: list[Predictions]) -> tuple[str, Figure]:
    known = {level: rows for level, rows in zip(LEVELS, tested, strict=True) if len(rows.truth)}
    figure = Figure(figsize=(10, 3.0), layout="constrained")
    panels = figure.subplots(1, len(known), squeeze=False)[0]
    for (level, rows), axes in zip(known.items(), panels, strict=True):
        axes.scatter(rows.value, rows.truth, s=12, color=MODEL, alpha=0.6, lw=0)
        axes.axline((0, 0), slope=1, color=TRUTH, linewidth=0.8)
        axes.set(title=level, xlabel=f"expected, {rows.unit}", ylabel=f"measured, {rows.unit}")
    text = "Each change of matrix in the test rows: hours 4 to 12 after it, less the 8 before"
    return text, figure


def prospects(policies: dict[str, Policy], matrices: Floats, offsets: Floats) -> Table:
    rows = [("hold", np.zeros(1 + len(LEVELS)))]
    rows += [(name, _expected(each, matrices, offsets)) for name, each in policies.items()]
    return Table(
        "What the policy expects",
        f"Where each policy would come to rest from {len(matrices)} hours of the test rows. This "
        "is the model's own belief, and no measurement: it tends to be too hopeful. Gain is η_CO "
        "less the price of all else.",
        ["Policy", "Gain, points", *(f"{n}, {u}" for n, u in zip(LEVELS, UNITS, strict=True))],
        [[name, *(f"{each:+.2f}" for each in row)] for name, row in rows],
    )


def _expected(policy: Policy, matrices: Floats, offsets: Floats) -> Floats:
    """Shape (1 + LEVELS,): the mean gain and change of each level, where the policy stops."""
    rows = []
    for present, offset in zip(matrices, offsets, strict=True):
        way = policy.evaluate(np.stack([present, policy.final_matrix(present, offset)]), offset)
        moved = (way.steps[0] != way.steps[1]).any()
        rows.append([moved * way.gains[1].mean(), *(way.levels[1] - way.levels[0]).mean(axis=0)])
    return np.asarray(np.mean(rows, axis=0))
