"""How well the effects of real changes of matrix were predicted, and what a policy expects."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from tuyere_models.core.arrays import Floats
from tuyere_models.scoring.predictions import Predictions
from tuyere_models.tasks.charging.belief import Belief
from tuyere_models.tasks.charging.levels import LEVELS, UNITS, Hours
from tuyere_models.tasks.charging.matrix_history import MatrixHistory
from tuyere_models.tasks.charging.options import Policy
from tuyere_models.tasks.charging.prior import Prior
from tuyere_training.pipeline.fitted import Table
from tuyere_training.pipeline.report import MODEL, TRUTH
from tuyere_training.tasks.charging.calibration import Calibration, changes_measured

_MAX_STARTS = 8


def effects(
    hours: Hours, charged: MatrixHistory, prior: Prior, own: Calibration
) -> list[Predictions]:
    """For each of the LEVELS, every change's effect, and what was expected of it beforehand."""
    terms, belief, said = prior.terms(charged.tables), Belief.prior(), []
    changes = changes_measured(hours, charged, terms, own.wander, own.timing)
    for change in changes:
        said.append(belief.expected(change.terms))
        belief = belief.after([change])
    _, measured, precisions = (np.array(each).T for each in zip(*changes, strict=True))
    no_effect, no_bound, found = np.zeros(len(changes)), np.full(len(changes), np.nan), []
    for n, level in enumerate(LEVELS):
        about = f"Move of {level} after a change", UNITS[n], charged.since[1:]
        rows = Predictions(*about, measured[n], no_effect, np.array(said)[:, n], no_bound, no_bound)
        found.append(rows[precisions[n] > 0])
    return found


def evidence_notes(evidence: Mapping[str, Any], belief: Belief) -> list[str]:
    notes = [
        f"Of what it expects of a step, about {100 * evidence['plant']:.0f} % rests on this "
        f"furnace's {belief.changes} changes of matrix, and the rest on simulated furnaces."
    ]
    if belief.unlike_chance > 0.5:
        notes.append(
            "This furnace does not respond as the simulated ones do. Check the chute's entry in "
            "the plant file, and the times of the matrices."
        )
    return notes


def effects_figure(tested: list[Predictions]) -> tuple[str, Figure]:
    known = {level: rows for level, rows in zip(LEVELS, tested, strict=True) if len(rows.truth)}
    figure = Figure(figsize=(10, 3.0), layout="constrained")
    panels = figure.subplots(1, len(known), squeeze=False)[0]
    for (level, rows), axes in zip(known.items(), panels, strict=True):
        axes.scatter(rows.value, rows.truth, s=12, color=MODEL, alpha=0.6, lw=0)
        axes.axline((0, 0), slope=1, color=TRUTH, linewidth=0.8)
        axes.set(title=level, xlabel=f"expected, {rows.unit}", ylabel=f"measured, {rows.unit}")
    text = "Each change of matrix: what was expected of it beforehand, and what was measured"
    return text, figure


def prospects(policies: Mapping[str, Policy], tables: Floats) -> Table:
    tables = tables[:_MAX_STARTS]
    rows = [("hold", np.zeros(1 + len(LEVELS)))]
    rows += [(name, _expected(each, tables)) for name, each in policies.items()]
    return Table(
        "What the policy expects",
        "Where each policy would come to rest from the latest matrices, on usual raw materials. "
        "This is the model's own belief, and no measurement: it tends to be too hopeful. Gain is "
        "η_CO less the price of all else.",
        ["Policy", "Gain, points", *(f"{n}, {u}" for n, u in zip(LEVELS, UNITS, strict=True))],
        [[name, *(f"{each:+.2f}" for each in row)] for name, row in rows],
    )


def _expected(policy: Policy, tables: Floats) -> Floats:
    """Shape (1 + LEVELS,): the mean gain and change of each level, where the policy stops."""
    rows, usual = [], np.zeros(len(LEVELS))
    for present in tables:
        way = policy.evaluate(np.stack([present, policy.final_matrix(present, usual)]), usual)
        moved = (way.steps[0] != way.steps[1]).any()
        rows.append([moved * way.gains[1].mean(), *(way.levels[1] - way.levels[0]).mean(axis=0)])
    return np.asarray(np.mean(rows, axis=0))
