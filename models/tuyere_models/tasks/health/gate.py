"""Minute means, and which of them are fit to grade a furnace by.

An upset takes signals far from anything that training saw, so a signal is judged against the
others and by its own liveliness, and not by a familiar range alone.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from tuyere_models.arrays import Floats, Ints, Mask, Times
from tuyere_models.history import History, Series, as_reported
from tuyere_models.tasks.health.normal import ATMOSPHERE, SIGNALS, UPTAKE_SPREAD, Normal
from tuyere_models.tasks.health.spells import earlier, lasted, latched
from tuyere_models.times import MINUTE
from tuyere_models.windows import fill_from_past, step_means

METER, BLAST_PRESSURE, TOP_PRESSURE, DROP, TOP_TEMPERATURE, SPREAD, ETA_CO, STOCK, WATER, SI = (
    range(len(SIGNALS))
)
FLOW_EXPONENT = 1.7  # of gas flow through a packed bed, between Ergun's two terms
DOWN = 0.1  # share of normal below which blast or a pressure counts as off
_STUCK_READINGS = 5


class Flaw(IntEnum):
    NONE = 0
    SILENT = 1
    FROZEN = 2
    UNFAMILIAR = 3
    CONTRADICTED = 4


@dataclass(frozen=True)
class Screened:
    values: Floats  # shape (rows, SIGNALS, minutes); NaN where a signal is not to be used
    flaws: Ints  # of the same shape
    pressures_down: Mask  # shape (rows, minutes)
    off_blast: Mask  # where the flow meter agrees


def series_of(history: History, name: str) -> Series | None:
    """A signal on the times at which its values became known."""
    series = history.get("top_temperature" if name == UPTAKE_SPREAD else name)
    if series and name == UPTAKE_SPREAD:
        series = series.spread
    return as_reported(series)


def minute_means(history: History, minutes: Times) -> Floats:
    """Shape (SIGNALS, minutes), each minute ending at its time."""
    means = np.stack([step_means(series_of(history, s), minutes, MINUTE, 1)[:, 0] for s in SIGNALS])
    top = series_of(history, "top_temperature")
    if top and top.maximum and not top.held:
        # One thermocouple that sticks high looks like a channel, while the mean goes on moving.
        hottest = step_means(top.maximum, minutes, MINUTE, 1)[:, 0]
        read = np.flatnonzero(~np.isnan(hottest))
        stuck = lasted(np.abs(np.diff(hottest[read], prepend=np.nan)) <= 1e-9) >= _STUCK_READINGS
        means[
            TOP_TEMPERATURE, read[stuck & (hottest[read] > 1.5 * means[TOP_TEMPERATURE, read])]
        ] = np.nan
    return means


def drive(drop: Floats | float, top: Floats | float) -> Floats:
    """Gas is compressible, so what a bed resists is the difference of squared pressures."""
    return np.asarray(drop * (drop + 2 * (top + ATMOSPHERE)))


def screen(means: Floats, normal: Normal) -> Screened:
    """`means` has shape (rows, SIGNALS, minutes). Only a blip is judged by the minutes after it."""
    gates = {gate.signal: gate for gate in normal.gates}
    fill, low, high, frozen_after = np.array(
        [
            (gate.fill, *gate.familiar, gate.frozen_after or np.inf) if gate else (-1, 0, 0, np.inf)
            for gate in map(gates.get, SIGNALS)
        ]
    ).T[..., None]
    level = np.array([normal.levels.get(name, np.nan) for name in SIGNALS])[:, None]
    values, age = fill_from_past(means)
    values[age > fill] = np.nan
    share = values / level

    flaws = np.where(np.isnan(values), Flaw.SILENT, Flaw.NONE)
    flaws[(values < low) | (values > high)] = Flaw.UNFAMILIAR
    flaws[:, STOCK][np.abs(share[:, STOCK]) < DOWN] = Flaw.UNFAMILIAR  # dead, or hoisted to charge
    still = np.abs(values - earlier(values, 1)) <= 1e-9
    frozen = lasted(still) + 1 >= frozen_after
    frozen[:, : DROP + 1] &= share[:, : DROP + 1] >= DOWN  # off blast they all rest at zero
    # A stock rod also rests on a hung burden, and in a stop. The pressures tell those apart.
    frozen[:, STOCK] &= np.abs(share[:, DROP] - 1) < normal.tight_limit
    # So does the flow, on a blower that holds its pressure.
    hung = (lasted(np.abs(values[:, STOCK] - earlier(values[:, STOCK], 1)) < 0.02) >= 3) & (
        share[:, METER] < share[:, DROP] - normal.tight_limit
    )
    hung &= (share[:, METER] > 0.55) & (share[:, METER] < 1)
    frozen[:, STOCK] &= ~hung
    flaws[frozen] = Flaw.FROZEN
    flaws[:, STOCK][_blips(values[:, STOCK], size=1.0)] = Flaw.CONTRADICTED
    # Even in a stop something is warm, or reads a little off zero.
    alive = np.count_nonzero(np.abs(means[:, :SI]) > 0, axis=1) > 0
    dead = latched((means[:, DROP] == 0) & ~alive, alive) | _blips(share[:, DROP], size=0.6)
    gas = flaws[:, : DROP + 1]
    gas[dead[:, None] & (gas == Flaw.NONE)] = Flaw.CONTRADICTED
    _cross_check_pressures(values, np.where(flaws == Flaw.NONE, share, np.nan), flaws)
    values[flaws != Flaw.NONE] = np.nan

    blast, top, drop = values[:, BLAST_PRESSURE], values[:, TOP_PRESSURE], values[:, DROP]
    np.copyto(drop, blast - top, where=np.isnan(drop))
    np.copyto(top, blast - drop, where=np.isnan(top))
    usual_drop = normal.levels["pressure_drop"]
    held = np.where(np.isnan(top), normal.top_pressure * np.minimum(drop / usual_drop, 1), top)
    implied = np.maximum(drive(drop, held) / drive(usual_drop, normal.top_pressure), 1e-9)
    metered = values[:, METER] / level[METER]
    failed = _meter_failed(metered, implied ** (1 / FLOW_EXPONENT), hung) & ~np.isnan(metered)
    flaws[:, METER][failed] = Flaw.CONTRADICTED
    values[:, METER][failed] = np.nan
    values[:, SPREAD][np.isnan(values[:, TOP_TEMPERATURE])] = np.nan

    down = drop + held < DOWN * (usual_drop + normal.top_pressure)
    return Screened(values, flaws, down, down & (metered < DOWN) & ~failed)


def _cross_check_pressures(values: Floats, share: Floats, flaws: Ints) -> None:
    """Flags a pressure that is near zero while the furnace is plainly on blast."""
    blowing = share[:, METER] > 0.85
    for signal, contradicted in (
        (BLAST_PRESSURE, blowing | (share[:, TOP_PRESSURE] > 0.5)),
        (
            TOP_PRESSURE,
            (share[:, BLAST_PRESSURE] > 0.85) | (blowing & (share[:, BLAST_PRESSURE] < DOWN)),
        ),
        (DROP, blowing),
    ):
        flaws[:, signal][(share[:, signal] < DOWN) & contradicted] = Flaw.CONTRADICTED
    # Many plants work the pressure drop out from the other two, so it shares their flaws.
    difference = values[:, BLAST_PRESSURE] - values[:, TOP_PRESSURE]
    worked_out = (np.abs(values[:, DROP] - difference) < 0.5) & (flaws[:, DROP] == Flaw.NONE)
    inherited = np.maximum(flaws[:, BLAST_PRESSURE], flaws[:, TOP_PRESSURE])
    np.copyto(flaws[:, DROP], inherited, where=worked_out)


def _blips(values: Floats, size: float) -> Mask:
    """Minutes in which a reading jumped by `size`, and was back where it had been within two."""
    jumped, blips = np.abs(values - earlier(values, 1)) > size, np.zeros(values.shape, bool)
    for width in (1, 2):
        back = np.abs(values - earlier(values, width + 1)) < size / 2
        ended = (back & (np.abs(values - earlier(values, 1)) > size))[..., width:] & jumped[
            ..., :-width
        ]
        for minute in range(width):
            blips[..., minute : minute + ended.shape[-1]] |= ended
    return blips


def _meter_failed(metered: Floats, implied: Floats, hung: Mask) -> Mask:
    """Both are shares of normal blast; `implied` is what the pressures push through a usual bed."""
    ratio = metered / implied
    # No hang triples the bed's resistance, and no furnace takes a third more blast for nothing.
    impossible = ((ratio < 0.55) & (implied > 0.3)) | ((ratio > 1.25) & (metered > 1.3))
    # A hang can halve the permeability, but it does not do so at a stroke with steady pressures.
    before = earlier(metered, 2)
    dropped = (metered < 0.8 * before) & (implied > 0.95 * earlier(implied, 2)) & (ratio < 0.85)
    low_from_the_start = np.isnan(before) & (ratio < 0.72) & (np.abs(implied - 1) < 0.1)
    # A stove change lifts the ratio for a few minutes, which is no recovery.
    recovered = (lasted(ratio > 0.85) >= 15) | (ratio > 0.95) & (metered > 1.15 * before)
    low = latched((dropped | low_from_the_start) & (implied > 0.7), recovered)
    return impossible | (low & ~hung)
