"""The output of a run: what a plant would record, and separately the true state."""

from array import array
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tuyere_models.plant.matrix import Matrix

from .hearth import Assay
from .sensors import DECIMALS, SIGNALS

Columns = dict[str, NDArray[Any]]


class Truth(NamedTuple):
    """The true state in one minute, which no instrument shows."""

    grade: int
    upset: int  # an Upset
    upset_onset: int  # minute at which it, or the build-up to it, began; -1 without one
    blast_cut: int  # 1 from the operator's cut for an upset until the blast is back
    blast: float  # share of normal
    pressure_drop_excess: float  # share above normal for this blast
    centre_flow: float  # 1 in a well-charged furnace; choked below 0.7
    wall_flow: float  # likewise; sound from 0.85 to 1.15
    eta_co: float  # %; NaN off blast
    top_temperature: float  # °C, mean of the uptakes
    si: float  # %, in the hearth


@dataclass(frozen=True)
class History:
    """Times are whole minutes from the furnace's start, and what is missing is NaN."""

    minutes: NDArray[np.int64]  # (n,)
    signals: Columns  # (n,) for each of SIGNALS, as measured
    casts: Columns  # a row for each Assay that arrived in these minutes, in order of arrival
    matrices: list[tuple[int, Matrix]]  # each is charged from its minute on
    truth: Columns  # (n,) for each field of Truth
    faulty: Columns  # (n,) for each of SIGNALS: whether its sensor was at fault


class Recorder:
    """Gathers minutes in flat buffers: a year of Python floats would take half a gigabyte."""

    def __init__(self, start: int) -> None:
        self._start = start
        self._readings, self._truth, self._faulty = array("d"), array("d"), array("q")
        self.assays: list[Assay] = []
        self.matrices: list[tuple[int, Matrix]] = []

    def add(self, readings: list[float], faulty: int, truth: Truth) -> None:
        self._readings.fromlist(readings)
        self._faulty.append(faulty)
        self._truth.extend(truth)

    def history(self) -> History:
        readings = np.asarray(self._readings).reshape(-1, len(SIGNALS))
        faulty = np.asarray(self._faulty)
        return History(
            minutes=np.arange(self._start, self._start + len(faulty), dtype=np.int64),
            signals={name: readings[:, i].round(DECIMALS[name]) for i, name in enumerate(SIGNALS)},
            casts=_columns(np.array(self.assays), Assay.__annotations__),
            matrices=self.matrices,
            truth=_columns(np.asarray(self._truth), Truth.__annotations__),
            faulty={name: (faulty >> i & 1).astype(bool) for i, name in enumerate(SIGNALS)},
        )


def _columns(rows: NDArray[np.float64], types: dict[str, type]) -> Columns:
    table = rows.reshape(-1, len(types))
    return {name: table[:, i].astype(kind) for i, (name, kind) in enumerate(types.items())}
