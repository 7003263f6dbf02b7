"""Proposes a blast furnace's chute from its matrices, and bounds from what it has charged."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any, TypeAlias

import numpy as np

from tuyere_models.core.arrays import Floats, Times
from tuyere_models.core.errors import InputError, quoted
from tuyere_models.files.matrix_words import RowName, material_of
from tuyere_models.plant.chute import (
    DEFAULT_CHUTE,
    MATERIALS,
    MAX_ANGLE,
    MAX_DUMPS,
    MAX_POSITIONS,
    MAX_RINGS,
    Chute,
    grid_floor,
)
from tuyere_models.plant.matrix import ANGLES, RINGS, SETTINGS
from tuyere_models.proposal.lines import Line, comment, toml_key, toml_value

_STEPS = (1, 0.5, 0.25, 0.2, 0.1, 0.05)  # of degrees or rings, the coarsest first
_ON_GRID = 0.98  # of the values; the rest may be mistyped

Entries: TypeAlias = dict[tuple[RowName, int], tuple[Times, Floats]]  # by row and position


def chute_lines(entries: Entries, unit: str) -> Iterator[str]:
    """Nothing if there are no matrices, or if they have the default chute's form."""
    if not any(len(time) for time, _ in entries.values()):
        return
    dumps = [*dict.fromkeys(row.dump for row, _ in entries)]
    charged = _charged(entries, dumps)
    angles, rings = np.moveaxis(charged, 2, 0)
    materials = {dump: material_of(dump) or "ore" for dump in dumps}
    if set(materials.values()) != set(MATERIALS) or len(dumps) > MAX_DUMPS:
        named = ", ".join(map(quoted, dumps))
        raise InputError(
            f"the matrices have the dumps {named}: up to {MAX_DUMPS} are read, and their names "
            "must show which are coke and which ore"
        )
    rise = sum(
        np.sign(np.diff(row[row > 0])).sum() for each in angles * (rings > 0) for row in each
    )
    keys: dict[str, Any] = {
        "positions": charged.shape[-1],
        "order": "centre_first" if rise > 0 else "wall_first",
        "angle_step": _step(angles[rings > 0]),
        "ring_step": _step(rings[rings > 0]),
        "dumps": materials,
    }
    finer = {"angle_step": min(keys["angle_step"], DEFAULT_CHUTE.angle_step)}
    if Chute(**keys | finer).is_default:
        return
    doubtful = [quoted(dump) for dump in dumps if not material_of(dump)]
    seen = "the coarsest that fits what was charged; the chute may allow a finer one"
    reasons = {
        "positions": "as in the matrices",
        "order": f"the angles {'rise' if rise > 0 else 'fall'} from position 1",
        "angle_step": seen,
        "ring_step": seen,
        "dumps": f"unsure: is {doubtful[0]} ore?" if doubtful else "put them in charging order",
    }
    yield from ("", f"[units.{toml_key(unit)}.chute]")
    yield from (str(Line(key, value, reasons[key])) for key, value in keys.items())
    why = "in m; state it, and the chute's length and fall are scaled to it"
    yield str(Line("throat_radius", DEFAULT_CHUTE.throat_radius, why, is_sure=False))
    chute = Chute(**keys)
    yield from _bounds_lines(charged[..., chute.wall_first], chute, unit)


def _charged(entries: Entries, dumps: Sequence[str]) -> Floats:
    """Shape (matrices, dumps, 2, positions), with 0 for a cell that is empty or absurd."""
    times = reduce(np.union1d, (time for time, _ in entries.values()))
    if (positions := max(position for _, position in entries)) > MAX_POSITIONS:
        raise InputError(f"the matrices have {positions} positions; {MAX_POSITIONS} are read")
    charged = np.zeros((len(times), len(dumps), len(SETTINGS), positions))
    for ((dump, setting), position), (time, value) in entries.items():
        place = dumps.index(dump), SETTINGS.index(setting), position - 1
        charged[np.searchsorted(times, time), *place] = value
    is_possible = (charged >= 0) & (charged <= np.array([[MAX_ANGLE], [MAX_RINGS]]))
    charged *= is_possible.all(axis=2, keepdims=True)
    return np.unique(charged.round(3), axis=0)


def _step(values: Floats) -> float:
    fits = (s for s in _STEPS if (grid_floor(values, s) == values).sum() >= _ON_GRID * len(values))
    return next(fits, 0.01)


def _bounds_lines(tables: Floats, chute: Chute, unit: str) -> Iterator[str]:
    lower, upper = tables.min(axis=0), tables.max(axis=0)
    used = np.ma.masked_where(tables[:, :, RINGS] == 0, tables[:, :, ANGLES])
    lower[:, ANGLES] = used.min(axis=0).filled(0)
    # A position may go as far out as any further in has been, so that the angles can descend.
    furthest = np.maximum.accumulate(used.max(axis=0).filled(0)[:, ::-1], axis=-1)[:, ::-1]
    upper[:, ANGLES] = furthest * (upper[:, RINGS] > 0)
    for row, step in ((ANGLES, chute.angle_step), (RINGS, chute.ring_step)):
        lower[:, row] = grid_floor(lower[:, row], step)
        upper[:, row] = np.abs(grid_floor(-upper[:, row], step))
    least, most = chute.matrix_of(lower), chute.matrix_of(upper)
    yield ""
    yield comment("Charging advice needs bounds, which are the plant's to set. These span what was")
    yield comment("charged: put in what is safe, and take the # from all of these lines.")
    yield comment(f"[units.{toml_key(unit)}.bounds]")
    for name in chute.rows:
        limits = {"lower": least[name], "upper": most[name]}
        yield comment(f"{toml_key(name)} = {toml_value(limits)}")
