"""Training data for the networks. Simulated data has many upsets, and a real unit's gaps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tuyere_models.core.arrays import Floats, Ints, Mask
from tuyere_models.core.times import DAY, MINUTE
from tuyere_models.data.samples import Readings, Samples, settle
from tuyere_models.plant.file import parse_plant
from tuyere_models.plant.quality import UNSTATED
from tuyere_models.tasks.health import departures as row
from tuyere_models.tasks.health import gate, rule
from tuyere_models.tasks.health.departures import DRIFT, WINDOW, block_levels, departures, recentred
from tuyere_models.tasks.health.features import Inputs, graph_inputs
from tuyere_models.tasks.health.grades import OFF_BLAST, UNKNOWN
from tuyere_models.tasks.health.normal import Normal, Scales
from tuyere_training.pipeline.packed_samples import PackedSamples
from tuyere_training.pipeline.signals import Signals
from tuyere_training.simulators.blast_furnace import Furnace, History, Upset
from tuyere_training.simulators.histories import START
from tuyere_training.simulators.histories.blast_furnace import PLANT
from tuyere_training.tasks.health.calibration import calibrate
from tuyere_training.tasks.health.timeline import Timeline

_DAY = DAY // MINUTE
# The upsets that are forced, with the share of each. NONE stands for a planned stop.
_UPSET_SHARES = {
    Upset.HANGING: 0.4,
    Upset.CHANNELLING: 0.3,
    Upset.SLIP: 0.08,
    Upset.WALL_OVERHEAT: 0.08,
    Upset.CHILL: 0.04,
    Upset.NONE: 0.1,
}
# The share of windows that lack each departure: with a fixed normal, and with a drifting one.
_DROPOUT = {
    row.TOP_PRESSURE: (0.0, 0.03),
    row.TOP_HEAT: (0.01, 0.05),
    row.SPREAD: (0.1, 0.3),
    row.GAS_USE: (0.05, 0.55),
    row.STOCK: (0.05, 0.55),
    row.WALL_HEAT: (0.05, 0.55),
    row.SILICON: (0.15, 0.55),
}


def run_with_upsets(seed: int, calm_days: int, upset_days: int) -> list[History]:
    """A furnace run normally, and then given an upset or a stop every few hours."""
    furnace, random = Furnace(seed), np.random.default_rng(seed)
    parts = [furnace.advance(calm_days * _DAY)]
    while furnace.minute < (calm_days + upset_days) * _DAY:
        upset = Upset(random.choice(list(_UPSET_SHARES), p=list(_UPSET_SHARES.values())))
        if parts[-1].truth["grade"][-1] > OFF_BLAST:
            if upset is Upset.NONE:
                furnace.stop(int(random.integers(30, 300)))
            else:
                furnace.bring_on(upset)
        parts.append(furnace.advance(int(random.integers(300, 720))))
    return parts


def samples_of(parts: Sequence[History]) -> Samples:
    """What the sensors read, from the simulated START. An assay is dated when it arrives."""

    def readings(minutes: Ints, values: Floats) -> Readings:
        return Readings(START + MINUTE * minutes, values, np.full(len(values), UNSTATED))

    samples = {
        name: settle(*(readings(part.minutes, part.signals[name]) for part in parts))
        for name in parts[0].signals
    }
    assays = settle(*(readings(part.casts["arrived"], part.casts["si"]) for part in parts))
    return samples | {"si": assays}


@dataclass(frozen=True)
class Dataset:
    """One furnace after another. Each array's first axis is the minutes, unless stated."""

    departures: NDArray[Any]  # shape (10, minutes); float32, which halves the time of a batch
    scales: NDArray[Any]
    grades: Ints  # UNKNOWN for the minutes that are not learned from

    @classmethod
    def of(cls, timeline: Timeline, grades: Ints, normal: Normal) -> Self:
        screened = gate.screen(timeline.means[None], normal)
        away = departures(screened.values, normal)[0].astype(np.float32)
        asked = ~np.isnan(away[row.DROP]) & ~screened.off_blast[0]
        asked[: timeline.recorded[0] + WINDOW] = False
        each = np.tile(np.ravel(normal.scales).astype(np.float32), (len(grades), 1))
        return cls(away, each, np.where(asked, grades, UNKNOWN))

    @classmethod
    def joined(cls, parts: Sequence["Dataset"]) -> Self:
        return cls(
            np.hstack([part.departures for part in parts]),
            np.vstack([part.scales for part in parts]),
            np.hstack([part.grades for part in parts]),
        )

    @property
    def drifts(self) -> Mask:
        return self.scales[:, -1] > 0

    def batch(self, minutes: Ints, random: np.random.Generator | None = None) -> Inputs:
        """The windows that end at `minutes`. With `random`, signals drop out and levels shift."""
        every = np.lib.stride_tricks.sliding_window_view(self.departures, WINDOW, axis=1)
        windows, furnaces = every.swapaxes(0, 1)[minutes - WINDOW + 1], self.scales[minutes]
        drifts = furnaces[:, -1] > 0
        if random:
            for departure, shares in _DROPOUT.items():
                windows[random.random(len(minutes)) < np.take(shares, drifts), departure] = np.nan
            moved = 0.5 * DRIFT * random.standard_normal((drifts.sum(), len(DRIFT)))
            windows[drifts] += moved[..., None].astype(np.float32)
        if drifts.any():
            windows[drifts] = recentred(windows[drifts])
        furnace = Scales(*furnaces.T[..., None])
        burden = rule.Burden.of(windows, furnace)
        eased = rule.eased(windows, burden, furnace)[..., -1]
        return graph_inputs(windows, burden, block_levels(windows), eased, furnace)


def furnace_dataset(seed: int, parts: Sequence[History], drifts: bool) -> Dataset:
    """With `drifts` the normal is calibrated as at a plant. Without, it is the simulator's own."""
    [unit] = parse_plant(PLANT).units.values()
    timeline = Timeline.of(Signals(PackedSamples([samples_of(parts)]), unit))
    truth = np.concatenate([part.truth["grade"] for part in parts])
    minute = (timeline.time - START) // MINUTE
    grades = np.where(minute >= 0, truth[minute.clip(0)], UNKNOWN)
    random, known_for = np.random.default_rng([seed, 1]), len(parts[0].minutes)
    if drifts:
        timeline = _with_fewer_instruments(timeline, random)
        known_for = int(random.uniform(2 * _DAY, known_for))
    calm = (grades > OFF_BLAST) & (minute < known_for)
    normal, _ = calibrate(timeline.means, calm, timeline.period, drifts)
    return Dataset.of(timeline, grades, normal if drifts else as_graded(normal, Furnace(seed)))


def _with_fewer_instruments(timeline: Timeline, random: np.random.Generator) -> Timeline:
    """Some units log only every few minutes, and some have no flow meter."""
    period = int(random.integers(2, 6)) if random.random() < 0.12 else 1
    means = np.where(np.arange(len(timeline.time)) % period == 0, timeline.means, np.nan)
    means[gate.SI] = timeline.means[gate.SI]
    if random.random() < 0.08:
        means[gate.METER] = np.nan
    return replace(timeline, means=means, period=period)


def as_graded(normal: Normal, furnace: Furnace) -> Normal:
    """The normal that the simulator grades against. A plant's is learned from its grades."""
    constants = furnace.constants
    levels = {
        "blast_volume": constants.blast_volume * constants.meter_gain,
        "top_pressure": constants.top_pressure,
        "pressure_drop": constants.pressure_drop,
        "eta_co": furnace.normal.eta_co,
        "cooling_water_rise": constants.cooling_water_rise,
        "si": constants.si,
    }
    return normal.changed(
        levels={name: levels.get(name, level) for name, level in normal.levels.items()},
        pressure_swing=constants.resistance_wander * 2 / 3,
        top_swing=constants.top_temperature_wander,
    )
