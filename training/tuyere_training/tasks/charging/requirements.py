"""Checking, before anything is trained, that the records and the chute can be learned from."""

from dataclasses import replace

import numpy as np

from tuyere_models.core.arrays import Floats, Times
from tuyere_models.core.errors import InputError
from tuyere_models.core.times import DAY, HOUR
from tuyere_models.data.events import Event
from tuyere_models.data.matrices import MATRIX
from tuyere_models.plant.chute import Chute
from tuyere_models.plant.matrix_bounds import Bounds, violations
from tuyere_models.tasks.charging.burden_profile import MEAN_LANDINGS, burden_profiles
from tuyere_models.tasks.charging.levels import LEVELS, WALL
from tuyere_models.tasks.charging.matrix_history import MatrixHistory
from tuyere_models.tasks.charging.requirements import MIN_CHANGES, MIN_DAYS
from tuyere_training.pipeline.records import Records
from tuyere_training.tasks.charging.pretrained import pretrained

_MARGIN = (
    0.15  # of the range of the simulated furnaces' profiles, by which a plant's may lie outside
)


def usable_hours(records: Records, charged: MatrixHistory, chute: Chute) -> Times:
    """The ends of the hours over which matrices and signals overlap."""
    if not len(charged.since):
        raise InputError(
            "the records hold no charging matrix of this unit's chute: add a table with a time and "
            f"the columns {chute.columns[0]} to {chute.columns[-1]}, or with their rows"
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
    require_changes(int(((charged.since > start) & (charged.since < end)).sum()))
    return HOUR * np.arange(start // HOUR + 1, int(end) // HOUR + 1)


def require_changes(count: int) -> None:
    if count < MIN_CHANGES:
        raise InputError(
            f"the matrix must change {MIN_CHANGES} times with good signals around, so that the "
            f"model can be checked on this furnace; these records have {count}"
        )


def usual_profile(in_force: Floats, chute: Chute) -> Floats:
    """The mean over the hours' matrices, if the simulated furnaces had any like it."""
    usual: Floats = burden_profiles(in_force, chute).mean(axis=0)
    lowest, highest = (pretrained("prior")[end] for end in ("lowest", "highest"))
    if (np.abs(usual - usual.clip(lowest, highest)) > _MARGIN * (highest - lowest) + 0.02).any():
        ore, coke = (f"{100 * each:.0f} %" for each in usual[MEAN_LANDINGS])
        raise InputError(
            f"by the plant file, the ore lands at {ore} of the throat's radius on average, and the "
            f"coke at {coke}, in charges of {' and '.join(f'{t:.0f}' for t in chute.tonnes)} t. No "
            "simulated furnace is charged like that, so advice would be a guess. Check the chute's "
            "throat_radius, length, fall and masses. If they are right, the advice does not cover "
            "this furnace"
        )
    return usual


def legal(tables: Floats, bounds: Bounds) -> Floats:
    """The different matrices that lie within the bounds once they are rounded to the grid."""
    tables = np.unique(on_grid(tables, bounds.chute), axis=0)
    faults = [violations(bounds.chute.matrix_of(each), bounds) for each in tables]
    if all(faults):
        raise InputError(
            f"for a long stretch no matrix is within the unit's bounds; in one, {faults[-1][0]}. "
            "State the furnace's own `bounds` in the plant file"
        )
    return tables[[not each for each in faults]]


def on_grid(tables: Floats, chute: Chute) -> Floats:
    rounded: Floats = (np.round(tables / chute.steps) * chute.steps).round(6)
    return rounded


def event_on_grid(event: Event, chute: Chute) -> Event:
    """Rounds a matrix. A finer one is good for learning, but advice needs the grid."""
    if event.kind != MATRIX or not chute.fits(event.body):
        return event
    return replace(event, body=chute.matrix_of(on_grid(chute.table_of(event.body), chute)).body())
