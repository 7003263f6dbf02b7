"""Frozen tags and mistyped assays. A `Gate` sees only step means, which hide these faults."""

import math
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import median

import numpy as np

from tuyere_models.core.arrays import Floats, Times
from tuyere_models.core.messages import Message, Name, four_digits, name_list
from tuyere_models.core.times import HOUR, MINUTE, duration
from tuyere_models.core.withheld import Withheld
from tuyere_models.data.blast import link_frozen
from tuyere_models.data.gate import FROZEN_CHANCE, Gate, frozen
from tuyere_models.data.history import History, Series, derived_values
from tuyere_models.plant.blast_furnace import BlastFurnace
from tuyere_models.plant.signals import DERIVED

MIN_STILL = 30 * MINUTE
MIN_REPEATS = 2  # of one tag by itself
SHUT_OFF = ("oxygen_enrichment", "coal_rate")  # these really rest at zero
# A slipped decimal point is a factor of 10, and a real assay is seldom 3 times the ones before.
# A smaller factor is enough to doubt a value that is not typical of any furnace.
MAX_FACTOR, MAX_UNTYPICAL_FACTOR = 6.0, math.sqrt(10)
# This many assays over this time are believed, however sudden the change was.
CONFIRMING_ASSAYS, CONFIRMING_TIME = 3, 3 * HOUR
_RECENT_ASSAYS = 3


@dataclass(frozen=True)
class Screened:
    history: History  # without the mistyped assays; the same object if there are none
    faults: dict[str, Withheld]  # the signals that cannot be used now
    notes: dict[str, Message]  # by signal: a recent assay that is left out
    frozen_link: Withheld | None  # if all process signals stand still


@dataclass(frozen=True)
class Repeats:
    """The equal readings with which a signal ends."""

    count: int = 0
    span: int = 0
    chance: float = 1.0  # of that many, given how often the signal repeated itself before


def screen(
    history: History,
    gates: Sequence[Gate],
    assayed: Mapping[str, float],
    at: int,
    step: int,
    steps: int,
    recent: int,
) -> Screened:
    """From the samples of the `steps` before `at`. `assayed` has each assayed signal's usual value.

    An assay that is left out gets a note only if it was taken in the last `recent` ms.
    """
    span, notes = step * steps, {}
    faults, frozen_link = _frozen(history, gates, assayed, at, step, span)
    for name, usual in assayed.items():
        if not (series := history.get(name)):
            continue
        rows = _known(series, at, span)
        time, value = series.time[rows], series.value[rows]
        if len(value) and np.isnan(value[-1]) and time[-1] > at - recent:
            notes[name] = Message(
                "{} has a bad or impossible newest value, which is not used.", Name(name)
            )
        slipped, doubted = _mistyped(name, time, value, usual)
        if doubted:
            faults[name] = Withheld.of(
                "doubted",
                "{} read {}, far from the assays before it: the hearth has changed sharply, or "
                "the decimal point is misplaced. Repeat the assay.",
                Name(name),
                four_digits(value[doubted[-1]]),
            )
        if slipped and time[slipped[-1]] > at - recent:
            notes[name] = Message(
                "{} read {}, far from the assays before and after it, so that assay is not used.",
                Name(name),
                four_digits(value[slipped[-1]]),
            )
        if slipped:
            value = value.copy()
            value[slipped] = np.nan
            history = history | {name: replace(series, time=time, value=value)}
    return Screened(history, faults, notes, frozen_link)


def _known(series: Series, at: int, span: int) -> slice:
    return slice(*series.time.searchsorted([at - span, at - series.delay], "right").tolist())


def _frozen(
    history: History, gates: Sequence[Gate], assayed: Container[str], at: int, step: int, span: int
) -> tuple[dict[str, Withheld], Withheld | None]:
    """The frozen signals, and the reason if they are all of the process signals."""

    def repeats_of(names: Iterable[str]) -> dict[str, Repeats]:
        found = {name: _repeats(name, history.get(name), at, span) for name in names}
        return {name: each for name, each in found.items() if each}

    varying = [gate.signal for gate in gates if gate.frozen_after]
    if any(gate.signal == "eta_co" for gate in gates):
        varying += DERIVED["eta_co"]
    still = repeats_of(varying)
    faults = {
        name: frozen(name, each.span)
        for name, each in still.items()
        if each.count >= MIN_REPEATS and each.span >= MIN_STILL and each.chance < FROZEN_CHANCE
    }
    # A frozen link repeats every tag, set points too. That shows sooner than any one tag does, and
    # has to show before a gate blames one.
    soonest = min([MIN_STILL, *((g.frozen_after - 1) * step for g in gates if g.frozen_after)])
    tags, link = [each for name, each in still.items() if name not in assayed], None
    lasted = min((each.span for each in tags), default=0)
    chance = math.prod(each.chance for each in tags)
    if len(tags) > 1 and lasted >= soonest and chance < FROZEN_CHANCE:
        every = repeats_of(gate.signal for gate in gates if gate.signal not in assayed)
        stuck = [name for name, each in every.items() if each.span >= soonest]
        if len(stuck) == len(every):
            link = link_frozen(min(each.span for each in every.values()))
        some = Message(
            "Several signals have not changed for {}: {}.", duration(lasted), name_list(stuck)
        )
        faults |= dict.fromkeys(stuck, link or Withheld("frozen", some))
    for name, parts in DERIVED.items():
        part = next((each for each in parts if each in faults), None)
        if part and name not in faults and _is_derived(history, name, at, span):
            faults[name] = faults[part]
    return faults, link


def _repeats(name: str, series: Series | None, at: int, span: int) -> Repeats | None:
    """None where equal readings say nothing about the sensor."""
    if series is None or series.held:
        return None
    rows = _known(series, at, span)
    time, value = series.time[rows], series.value[rows]
    if len(value) > 1 and abs(value[-1] - value[-2]) > 0:
        return Repeats()
    good = ~np.isnan(value)
    time, value = time[good], value[good]
    if not len(value) or (name in SHUT_OFF and value[-1] == 0):
        return None
    changes = np.flatnonzero(np.diff(value))
    first = int(changes[-1]) + 1 if len(changes) else 0
    repeats, lasted = len(value) - 1 - first, int(time[-1] - time[first])
    # The halves keep a short past from making anything certain.
    repeating = (first - len(changes) + 0.5) / (first + 1)
    is_judged = good[-1] or lasted >= MIN_STILL
    return Repeats(repeats, lasted, repeating**repeats) if is_judged else None


def _is_derived(history: History, name: str, at: int, span: int) -> bool:
    """Whether the signal comes from its parts, and has no instrument of its own."""
    if not all(each in history for each in (name, *DERIVED[name])):
        return False
    time = history[name].time[_known(history[name], at, span)][-3:]
    own, first, second = (history[each].at(time) for each in (name, *DERIVED[name]))
    return bool(len(time)) and np.allclose(own, derived_values(name, first, second), rtol=1e-9)


def _mistyped(name: str, time: Times, value: Floats, usual: float) -> tuple[list[int], list[int]]:
    """The rows of assays that are about ten times off.

    Returns those that a later assay contradicts, and the newest ones, which may still be true.
    """
    rows = np.flatnonzero(value > 0)
    if usual <= 0 or np.ptp(np.log([usual, *value[rows]])) < math.log(MAX_UNTYPICAL_FACTOR):
        return [], []
    known = BlastFurnace.known.get(name)
    low, high = known.typical if known else (0, math.inf)
    believed = [usual]
    slipped: list[int] = []
    doubted: list[int] = []
    for row, assay in zip(rows.tolist(), value[rows].tolist(), strict=True):
        before = believed[-1], median(believed[-_RECENT_ASSAYS:])
        factor = min(_factor(assay, each) for each in before)
        if factor <= (MAX_FACTOR if low <= assay <= high else MAX_UNTYPICAL_FACTOR):
            believed.append(assay)
            slipped += [n for n in doubted if _factor(value[n], assay) > MAX_UNTYPICAL_FACTOR]
            doubted = []
            continue
        doubted.append(row)
        if len(doubted) >= CONFIRMING_ASSAYS and time[row] - time[doubted[0]] >= CONFIRMING_TIME:
            believed += value[doubted].tolist()
            doubted = []
    return slipped, doubted


def _factor(one: float, other: float) -> float:
    return max(one / other, other / one)
