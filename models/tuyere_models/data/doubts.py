"""Readings that are far from their usual level, and whether a sensor or the furnace is the cause.

One that may be an upset is never dropped as a sensor's fault, or called calm.
A "move" is a signal's usual change over four hours.
"""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from tuyere_models.core.arrays import Floats, median
from tuyere_models.core.messages import Message, Name, four_digits, name_list, sentences
from tuyere_models.core.times import HOUR
from tuyere_models.core.withheld import Withheld
from tuyere_models.data.gate import Gate
from tuyere_models.data.screening import Screened
from tuyere_models.plant.blast_furnace import BlastFurnace
from tuyere_models.plant.signals import DERIVED

# In moves. One reading may lie MAX_JUMP from the signal's level in the window, and MAX_DRIFT from
# its level in training. MAX_SHIFT is for an hour's median, and for the edge of the training range.
MAX_JUMP, MAX_SHIFT, MAX_DRIFT = 4.0, 2.5, 8.0
_MOVE_SPAN = 4 * HOUR
_MIN_LASTING_STEPS = 10  # the median of fewer is still noisy
_MIN_MOVE = 0.05  # of its range in training, for a set point that mostly stands still
_MEAN_PER_MEDIAN = 1.5  # of the sizes of changes, which have long tails
_GASES = ("co", "co2", "h2")  # one analyser measures all three
RISING = ("pressure_drop", "top_temperature")  # the danger is in a rise
# Blast pressure less top pressure, as a share of the usual drop, up to which they show no rise.
_CALM_DROP = 1.1
# A lasting deviation is forecast to shrink by at most this share, or these usual moves if more.
MAX_RECOVERY_SHARE, MAX_RECOVERY_MOVES = 0.5, 3.0


@dataclass(frozen=True)
class Deviation:
    value: float
    level: float  # what the value is far from
    jumped: bool  # within the window
    drifted: bool  # since training


def deviation(
    gate: Gate, usual: float, move: float, means: Floats, newest: float, step: int
) -> Deviation | None:
    """None unless a scaled or offset sensor could give `newest`. `means` are the window's steps.

    `usual` and `move` are from training. The window's own move counts where it is larger.
    """
    known = means[means == means]
    if not len(known):
        return None
    (low, high), lag, hour = gate.training_range(usual), max(_MOVE_SPAN // step, 2), HOUR // step
    changes = np.append(known[lag:], newest) - known[: 1 - lag] if len(known) >= 2 * lag else None
    own_move = 0 if changes is None else _MEAN_PER_MEDIAN * float(median(np.abs(changes)))
    move = max(move, own_move, _MIN_MOVE * (high - low))
    # The first quarter still shows the old level when the new one fills most of the window.
    levels = float(median(known)), float(median(known[: len(known) // 4 + 1]))
    level = max(levels, key=lambda each: abs(newest - each))
    jumped = abs(newest - level) > MAX_JUMP * move or (
        hour >= _MIN_LASTING_STEPS and abs(float(median(known[-hour:])) - level) > MAX_SHIFT * move
    )
    # Over days a sound signal wanders by many moves, but it does not get there in four hours.
    if jumped and changes is not None:
        jumped = bool(np.fmax.reduce(changes if newest > level else -changes) > MAX_JUMP * move)
    is_recovery = abs(level - usual) > MAX_JUMP * move > 2 * abs(newest - usual)
    jumped = jumped and not is_recovery
    outside = max(low - newest, newest - high)
    drifted = abs(newest - usual) > MAX_DRIFT * move or outside > MAX_SHIFT * move
    if not (jumped or drifted):
        return None
    return Deviation(newest, level if jumped else usual, jumped, drifted)


@dataclass(frozen=True)
class Findings:
    """What the checks of one window found, by signal."""

    faults: dict[str, Withheld]  # the signals that are not used
    unusual: dict[str, Message] = field(default_factory=dict)  # used, though far from their level
    together: Container[str] = ()  # the deviations that the furnace explains
    assay_notes: dict[str, Message] = field(default_factory=dict)  # single assays that are not used
    frozen_link: Withheld | None = None

    @classmethod
    def of(
        cls, screened: Screened, faults: dict[str, Withheld], far: Mapping[str, Deviation | None]
    ) -> "Findings":
        """Signals that deviate together, on different sensors, are not doubted."""
        failed = {name for name, fault in faults.items() if fault.code != "unfamiliar"}
        deviations = {name: each for name, each in far.items() if each and name not in failed}
        together: dict[str, None] = {}
        for group in (
            [name for name, each in deviations.items() if each.jumped],
            [name for name, each in deviations.items() if each.drifted and name not in faults],
        ):
            # A value that is too far out to use is no evidence: it may be in a wrong unit.
            if _on_several_sensors(name for name in group if name not in faults):
                together |= dict.fromkeys(group)
        changed = Message(
            "Several signals have moved together, so the likely cause is the furnace and not a "
            "sensor: {}.",
            name_list(together),
        )
        notes = {name: _doubt(name, deviations) for name in deviations}
        notes |= dict.fromkeys(together, changed)
        return cls(
            {n: Withheld(f.code, changed) if n in together else f for n, f in faults.items()},
            {name: note for name, note in notes.items() if name not in faults},
            together,
            screened.notes,
            screened.frozen_link,
        )

    def fields(self, reported: Container[str], felt: Container[str]) -> dict[str, list[str]]:
        """A result's `ignored` and `reasons`, without the faults that are `reported` elsewhere.

        Of the unusual signals, only those that are `felt` in the answer get a sentence.
        """
        ignored = {name: why.message for name, why in self.faults.items() if name not in reported}
        unusual = [note for name, note in self.unusual.items() if name in felt]
        reasons = dict.fromkeys([*ignored.values(), *self.assay_notes.values(), *unusual])
        return {"ignored": list(ignored), "reasons": list(reasons)}

    def danger(self, gates: Sequence[Gate], newest: Mapping[str, float]) -> Withheld | None:
        """An upset, if a signal is far above its training range and no others contradict it."""
        across = newest.get("blast_pressure", np.nan) - newest.get("top_pressure", np.nan)
        for gate in gates:
            if (name := gate.signal) in RISING and newest[name] > gate.familiar[1]:
                if name == "pressure_drop" and across < _CALM_DROP * np.mean(gate.familiar):
                    continue
                return self.with_suspects(name, upset(name, newest[name]))
        return None

    def with_suspects(self, signal: str, reason: Withheld) -> Withheld:
        """`reason` blames `signal`. This adds the other failed sensors, and its doubted sources.

        A value that is only far from its level is otherwise no suspect: an upset does that too.
        """
        if link := self.frozen_link:
            return reason.adding(link.message) if reason.code == "upset" else link
        failed = [n for n, f in self.faults.items() if f.code not in ("unfamiliar", "off_blast")]
        deviating = (name for name in (*self.faults, *self.unusual) if name not in self.together)
        doubted = [name for name in deviating if name in _sources(signal)]
        suspects = dict.fromkeys(failed + doubted)
        others = [name for name in suspects if name != signal and self.faults.get(name) != reason]
        return reason.adding(Message("Also in doubt: {}.", name_list(others))) if others else reason


def _doubt(signal: str, deviations: Mapping[str, Deviation]) -> Message:
    """A derived signal shares the sentence of a part that deviates too."""
    parts, own = DERIVED.get(signal, ()), deviations[signal]
    if part := next((each for each in parts if each in deviations), None):
        return _doubt(part, deviations)
    doubt = Message(
        "{} reads {}, far from its usual {}: the furnace has changed, or the reading is wrong.",
        Name(signal),
        four_digits(own.value),
        four_digits(own.level),
    )
    if not parts:
        return doubt
    return sentences(doubt, Message("Compare it with {} and {}.", Name(parts[0]), Name(parts[1])))


def _sources(signal: str) -> set[str]:
    """The signal, those from which it is derived, and those that share their sensors."""
    if signal in _GASES:
        return set(_GASES)
    return {signal}.union(*map(_sources, DERIVED.get(signal, ())))


def _on_several_sensors(signals: Iterable[str]) -> bool:
    """Whether no single sensor's fault could move them all.

    Assays do not count, as one bad sample spoils several. Nor do a plant's own signals, which may
    be worked out from any other.
    """
    known = BlastFurnace.known
    sources = [_sources(name) for name in signals if name in known and not known[name].sampled]
    return bool(sources) and not set.intersection(*sources)


def upset(signal: str, value: float) -> Withheld:
    return Withheld.of(
        "upset",
        "{} read {}, far outside what the model was trained on: take it as a real upset until the"
        " reading has been checked.",
        Name(signal),
        four_digits(value),
    )


def max_recovery(level: float, usual: float, move: float) -> float:
    """How far a signal that has stood at `level` may be forecast to return towards `usual`."""
    return max(MAX_RECOVERY_SHARE * abs(level - usual), MAX_RECOVERY_MOVES * move)
