"""Sentences that name the sensors which the advice lacked, or relied on without a check."""

import re
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from tuyere_models.core.arrays import Floats
from tuyere_models.core.messages import Message, Name, name_list
from tuyere_models.core.withheld import Withheld
from tuyere_models.plant.signals import DERIVED
from tuyere_models.plant.unit import Unit
from tuyere_models.runtime.task import Outcome
from tuyere_models.tasks.charging.levels import DROP, GAS_USE, LEVELS, UNITS, Hours
from tuyere_models.tasks.charging.response import MAX_OFFSETS, REMEMBERED_HOURS, median_departures

_MIN_DEPARTURE = 0.25  # share of MAX_OFFSETS; raw materials alone often give less


def sources(signal: str, unit: Unit) -> list[str]:
    """The measured signals behind a derived signal. A measured signal is its own source."""
    if signal in unit.signals or signal not in DERIVED:
        return [signal]
    return [source for part in DERIVED[signal] for source in sources(part, unit)]


def derivations(text: str, unit: Unit) -> list[Message]:
    """For each derived signal that the text names, a sentence that names its sensors."""
    sentences, named = [], set(re.findall(r"\w+", text))
    for signal in DERIVED:
        if signal in named and not named >= set(measured := sources(signal, unit)):
            sentences.append(
                Message("The value of {} is calculated from {}.", Name(signal), name_list(measured))
            )
            named |= set(measured)
    return sentences


def forecast_doubts(forecast: Outcome, unit: Unit) -> list[Message]:
    """The forecast's doubts about readings, except those about assays, which advice ignores."""
    said = [forecast.message] if isinstance(forecast, Withheld) else forecast["reasons"]
    assays = tuple(f"{name} " for name, signal in unit.named_signals.items() if signal.sampled)
    return [sentence for sentence in said if not sentence.startswith(assays)]


def missing_signals(
    health: Outcome, hours: Hours, expected: Iterable[str], unit: Unit
) -> list[Message]:
    """Names the signals that health ignored, and `expected` levels unknown for half a day."""
    ignored = [] if isinstance(health, Withheld) else health["ignored"]
    unknown = np.isnan(hours.levels[-REMEMBERED_HOURS:]).mean(axis=0) > 0.5
    signals = [*ignored, *(name for name in expected if name in np.array(LEVELS)[unknown])]
    names = dict.fromkeys(source for signal in signals for source in sources(signal, unit))
    if not names:
        return []
    return [Message("The advice was calculated without good values of {}.", name_list(names))]


def departures(hourly: Floats, decides: Callable[[int], bool], unit: Unit) -> Iterator[Message]:
    """Names each level whose daily offset is past its limit, or large and `decides` the advice.

    A sensor that reads high or low looks the same as a real change in the furnace.
    """
    daily = median_departures(hourly[-REMEMBERED_HOURS:])
    shares = np.abs(daily) / MAX_OFFSETS
    for level in np.flatnonzero(shares >= _MIN_DEPARTURE).tolist():
        if shares[level] >= 1 or decides(level):
            name, size = Name(LEVELS[level]), f"{abs(daily[level]):.3g}"
            size = Message("{} points", size) if level == GAS_USE else f"{size} {UNITS[level]}"
            if daily[level] > 0:
                yield Message("Over the last day {} was {} higher than expected.", name, size)
            else:
                yield Message("Over the last day {} was {} lower than expected.", name, size)
            yield reliance(level, unit)


def reliance(level: int, unit: Unit) -> Message:
    # Pressure drop is taken at the normal blast, so the flow meter has a part in it.
    measured = sources(LEVELS[level], unit) + ["blast_volume"] * (level == DROP)
    return Message(
        "The advice relies on this reading: if you doubt it, check {}.", name_list(measured)
    )
