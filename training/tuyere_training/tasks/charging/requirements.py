"""Checking, before anything is trained, that a history has enough data and enough matrices."""

from dataclasses import replace

import numpy as np

from tuyere_models.core.arrays import Floats, Mask, Times
from tuyere_models.core.errors import InputError
from tuyere_models.core.times import DAY, HOUR
from tuyere_models.data.events import Event
from tuyere_models.data.matrices import MATRIX
from tuyere_models.data.windows import step_means
from tuyere_models.plant.matrix import Matrix
from tuyere_models.plant.matrix_bounds import violations
from tuyere_models.plant.unit import Unit
from tuyere_models.tasks.charging.levels import LEVELS, WALL
from tuyere_models.tasks.charging.matrix_history import MatrixHistory
from tuyere_models.tasks.charging.placement import ORE_FIRST, matrix_of, paper_bounds, table_of
from tuyere_models.tasks.charging.requirements import MIN_CHANGES, MIN_DAYS, MIN_MATRICES
from tuyere_training.pipeline.evaluation import Split
from tuyere_training.pipeline.records import Records

_AROUND = 8  # hours on each side of a change, of which half must be recorded


def usable_hours(records: Records, charged: MatrixHistory) -> Times:
    """The ends of the hours over which matrices and signals overlap."""
    if not len(charged.since):
        raise InputError(
            "the records hold no charging matrix: add a table with a time and the columns "
            "ore_angle_1 to coke_rings_11"
        )
    start, end = int(charged.since[0]), np.inf
    history = records.signals.only(LEVELS[:WALL])
    for name in LEVELS[:WALL]:
        series = history.get(name)
        if series is None or not len(time := series.time[~np.isnan(series.value)]):
            raise InputError(f"charging needs {name}, and the records have no good value of it")
        start, end = max(start, int(time[0])), min(end, int(time[-1]))
        if end - start < MIN_DAYS * DAY:
            days = f"{max(end - start, 0) // DAY:.0f} days, and {MIN_DAYS} are needed"
            raise InputError(f"{name} overlaps with the matrices and other signals for {days}")
    ends = HOUR * np.arange(start // HOUR + 1, int(end) // HOUR + 1)
    split = Split(len(ends))
    means = [step_means(history[name], ends, HOUR, 1)[:, 0] for name in LEVELS[:WALL]]
    recorded = ~np.isnan(np.sum(means, axis=0))
    _require_variety(charged, ends[split.training], recorded[split.training])
    for part in (split.training, split.test):
        legal(charged.tables[np.unique(charged.in_force(ends[part]))], records.unit)
    return ends


def _require_variety(charged: MatrixHistory, ends: Times, recorded: Mask) -> None:
    so_far, hour = np.append(0, recorded.cumsum()), np.searchsorted(ends, charged.since[1:])
    before, at, after = so_far.take(hour + np.array([[-_AROUND], [0], [_AROUND]]), mode="clip")
    observed = charged.tables[1:][2 * np.minimum(at - before, after - at) >= _AROUND]
    changes, different = len(observed), len(np.unique(observed, axis=0))
    if changes < MIN_CHANGES or different < MIN_MATRICES:
        raise InputError(
            f"the matrix varied too little to learn from: {changes} changes among {different} "
            "matrices have signals around them in the first 70 % of the history, where "
            f"{MIN_CHANGES} changes among {MIN_MATRICES} are needed"
        )


def legal(tables: Floats, unit: Unit) -> Floats:
    """The matrices that lie within the unit's bounds once their angles are rounded."""
    tables, bounds = on_grid(tables), paper_bounds(unit)
    faults = [violations(matrix_of(each), bounds) for each in tables]
    if all(faults):
        raise InputError(
            f"for a long stretch no matrix is within the unit's bounds; in the last, "
            f"{faults[-1][0]}. State the furnace's own `bounds` in the plant file"
        )
    return tables[[not each for each in faults]]


def on_grid(tables: Floats) -> Floats:
    return np.round(tables / ORE_FIRST.angle_step) * ORE_FIRST.angle_step


def event_on_grid(event: Event) -> Event:
    """Rounds a matrix's angles. Finer ones are good for learning, but advice needs the grid."""
    if event.kind != MATRIX:
        return event
    return replace(event, body=matrix_of(on_grid(table_of(Matrix(**event.body)))).body())
