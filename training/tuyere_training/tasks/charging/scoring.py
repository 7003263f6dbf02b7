"""How well the effects of real changes of matrix were predicted, and what a policy expects."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from matplotlib.figure import Figure

from tuyere_models.core.arrays import Floats
from tuyere_models.core.times import HOUR
from tuyere_models.runtime.bundle import Score
from tuyere_models.scoring.measures import mean_error
from tuyere_models.tasks.charging.levels import GAS_USE, LEVELS, UNITS, Hours, mean_of_known
from tuyere_models.tasks.charging.policy import Policy
from tuyere_models.tasks.charging.record import Charged
from tuyere_models.tasks.charging.response import Response
from tuyere_training.pipeline.plots import MODEL, TRUTH

# The effect of a change is the difference between the mean levels in these hours around it.
_BEFORE, _AFTER = (-8, 0), (4, 12)


@dataclass(frozen=True)
class Effects:
    """The effect of each change of matrix. Both arrays have shape (changes, LEVELS)."""

    measured: Floats
    expected: Floats

    @classmethod
    def of(cls, response: Response, charged: Charged, hours: Hours, part: slice) -> Self:
        """For the changes in that part of the hours."""
        expected = hours.levels - response.unexplained(hours, charged.tables, charged.since)
        both, ends = np.hstack([hours.levels, expected]), hours.ends[part]
        changes = charged.since[1:]
        changes = changes[(changes >= ends[0]) & (changes + _AFTER[1] * HOUR <= ends[-1])]

        def around(change: int, span: tuple[int, int]) -> Floats:
            first, last = np.searchsorted(hours.ends, change + HOUR * np.array(span), side="right")
            return mean_of_known(both[first:last])

        moves = np.array([around(each, _AFTER) - around(each, _BEFORE) for each in changes])
        moves = moves.reshape(-1, 2, len(LEVELS))
        moves = moves[~np.isnan(moves[:, 0, GAS_USE])]
        return cls(moves[:, 0], moves[:, 1])

    @property
    def known(self) -> list[int]:
        """The levels that were measured around at least one change."""
        return np.flatnonzero(~np.isnan(self.measured).all(axis=0)).tolist()

    def errors(self, level: int = GAS_USE) -> tuple[float, float]:
        """The response's mean error, and that of expecting no effect."""
        measured, expected = self.measured[:, level], self.expected[:, level]
        return mean_error(expected, measured), mean_error(0 * expected, measured)

    def scores(self) -> list[Score]:
        return [
            Score(
                target=f"Move of {LEVELS[n]} after a change",
                measure=f"MAE, {UNITS[n]}",
                rows=int((~np.isnan(self.measured[:, n])).sum()),
                model=self.errors(n)[0],
                naive=self.errors(n)[1],
            )
            for n in self.known
        ]

    def figure(self) -> tuple[str, Figure]:
        figure = Figure(figsize=(10, 3.0), layout="constrained")
        panels = figure.subplots(1, len(self.known), squeeze=False)[0]
        for n, axes in zip(self.known, panels, strict=True):
            expected, measured, unit = self.expected[:, n], self.measured[:, n], UNITS[n]
            axes.scatter(expected, measured, s=12, color=MODEL, alpha=0.6, lw=0)
            axes.axline((0, 0), slope=1, color=TRUTH, linewidth=0.8)
            axes.set(title=LEVELS[n], xlabel=f"expected, {unit}", ylabel=f"measured, {unit}")
        text = "Each change of matrix in the test rows: hours 4 to 12 after it, less the 8 before"
        return text, figure


def prospects(policy: Policy, matrices: Floats, offsets: Floats) -> Floats:
    """Shape (1 + LEVELS,): the mean gain and change of each level, where the policy stops."""
    rows = []
    for present, offset in zip(matrices, offsets, strict=True):
        way = policy.weighed(np.stack([present, policy.heading(present, offset)]), offset)
        moved = (way.steps[0] != way.steps[1]).any()
        rows.append([moved * way.gains[1].mean(), *(way.levels[1] - way.levels[0]).mean(axis=0)])
    return np.asarray(np.mean(rows, axis=0))
