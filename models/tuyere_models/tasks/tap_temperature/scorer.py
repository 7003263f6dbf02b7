"""Which answer is a heat's prediction, and how it is scored. Reports take it from here too."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tuyere_models.core.messages import Message, Name
from tuyere_models.core.times import LATEST
from tuyere_models.data.events import SAME_EVENT_WITHIN, Version
from tuyere_models.data.heats import HEAT, TAP_TEMPERATURE, has_measurement, heat_values
from tuyere_models.data.history import History
from tuyere_models.plant.unit import Unit
from tuyere_models.runtime.estimates import PARTS
from tuyere_models.runtime.model import Model
from tuyere_models.runtime.task import Question
from tuyere_models.scoring.claims import Claim, Premise, Target
from tuyere_models.scoring.entry import Entry, ReadEntries
from tuyere_models.scoring.scorer import Scorer, StoredData
from tuyere_models.tasks.tap_temperature.drift import NAIVE_HEATS, heats_before
from tuyere_models.tasks.tap_temperature.probe import HIT
from tuyere_models.tasks.tap_temperature.task import tap_temperatures

_TARGET = Target(Name(TAP_TEMPERATURE), TAP_TEMPERATURE, HIT)
# These heats test the advice: they are scored as if each unit of energy did what it said.
_STEERED = Target(Name("Tap temperature, after a change of energy"), TAP_TEMPERATURE, HIT)
_MIN_SHIFT = 1.0  # °C; less is a meter's rounding


class TapScorer(Scorer):
    naive = Message("the mean of the {} heats before", NAIVE_HEATS)

    def naive_answer(self, model: Model, question: Question, history: History) -> float | None:
        _, before = heats_before(question.events, question.given.get(HEAT, ""), question.at)
        heats = [question.events[n] for n in before[-NAIVE_HEATS:]]
        measured = tap_temperatures(heats, question.unit)
        return None if np.isnan(measured).all() else float(np.nanmean(measured))

    def claims(self, entry: Entry, naive: float | None) -> Iterator[Claim]:
        value, low, high = (entry.answer["result"][part] for part in PARTS)
        about: dict[str, Any] = {"subject": entry.subject, "order": entry.order}
        about["premise"] = premise_of(entry.answer["result"])
        said = value, low, high, naive
        yield Claim(_TARGET, entry.at, entry.at, *said, **about, version=entry.version)

    def settle(
        self, claims: Sequence[Claim], past: StoredData, roles: Sequence[ReadEntries]
    ) -> None:
        start = min(claim.at for claim in claims) - SAME_EVENT_WITHIN
        end = max(claim.at for claim in claims) + SAME_EVENT_WITHIN
        heats = {
            (entry.subject, entry.at, entry.order, entry.version): heat
            for entries in roles
            for heat in predicted_heats(past, entries, start, end)
            if (entry := heat.prediction)
        }
        for claim in claims:
            if heat := heats.get((claim.subject, claim.at, claim.order, claim.version)):
                claim.due, claim.truth = heat.times[-1], heat.temperature
                if shift := heat.shift(claim.premise, past.unit):
                    claim.target, claim.premise = _STEERED, None
                    for part in PARTS:
                        setattr(claim, part, getattr(claim, part) + shift)


def premise_of(result: Mapping[str, Any]) -> Premise | None:
    """The energy that an answer with advice was about, and the °C that it gave a unit more."""
    if not (advice := result.get("to_target")):
        return None
    rise = advice["reaches"] - result["value"]
    slope = rise / advice["change"] if abs(rise) > _MIN_SHIFT else advice["kelvin_per_unit"]
    return Premise(advice["input"], advice["present"], slope)


@dataclass
class Heat:
    """A heat that was posted, asked about, or both."""

    key: str
    times: list[int]  # each time of tapping that it has had; the last is its present one
    versions: Sequence[Version] = ()  # oldest first; none if it was only asked about
    temperatures: Sequence[float] = ()  # of each version, °C; NaN where it has no possible one
    first_measured: int = LATEST  # when its measurement first arrived
    prediction: Entry | None = None

    @property
    def temperature(self) -> float:
        return self.temperatures[-1] if self.versions else math.nan

    def shift(self, premise: Premise | None, unit: Unit) -> float:
        """The °C to add to its prediction, for the energy that it then got more or less."""
        if not (premise and self.versions):
            return 0.0
        energy = heat_values([self.versions[-1].event.body], [premise.signal], unit)[0].item()
        shift = premise.slope * (energy - premise.value)
        return shift if abs(shift) >= _MIN_SHIFT else 0.0

    def distance(self, at: int) -> int:
        return min(abs(time - at) for time in self.times)

    def consider(self, entry: Entry) -> None:
        """The prediction is the last answer before the measurement first arrived."""
        is_later = self.prediction is None or entry.order >= self.prediction.order
        if is_later and entry.recorded <= self.first_measured:
            self.prediction = entry
            if not self.versions:
                self.times = [entry.at]


def predicted_heats(past: StoredData, entries: ReadEntries, start: int, end: int) -> list[Heat]:
    """The heats that are in the span, or were before a correction moved them. Oldest first."""

    def in_span(heat: Heat) -> bool:
        return any(start <= time <= end for time in heat.times)

    # An answer near a heat of the span may be nearer to another heat with that number.
    posted = list(_posted(past, start - 2 * SAME_EVENT_WITHIN, end + 2 * SAME_EVENT_WITHIN))
    times = [start, end, *(time for heat in filter(in_span, posted) for time in heat.times)]
    by_key: dict[str, list[Heat]] = defaultdict(list)
    for heat in posted:
        by_key[heat.key].append(heat)
    for entry in entries(min(times) - SAME_EVENT_WITHIN, max(times) + SAME_EVENT_WITHIN):
        key = entry.subject or ""
        near = [heat for heat in by_key[key] if heat.distance(entry.at) < SAME_EVENT_WITHIN]
        if not near:
            near = [Heat(key, [entry.at])]
            by_key[key] += near
        min(near, key=lambda heat: (not heat.versions, heat.distance(entry.at))).consider(entry)
    heats = (heat for same in by_key.values() for heat in same)
    return sorted(filter(in_span, heats), key=lambda heat: heat.times[-1])


def _posted(past: StoredData, start: int, end: int) -> Iterator[Heat]:
    heats = past.event_versions(HEAT, start, end)
    every = [version for versions in heats for version in versions]
    temperatures = tap_temperatures([version.event for version in every], past.unit).tolist()
    is_measured, first = has_measurement([each.event.body for each in every], past.unit), 0
    for versions in heats:
        own = slice(first, first := first + len(versions))
        arrivals = (versions[n].arrival for n in np.flatnonzero(is_measured[own]))
        key, times = versions[-1].event.key, [version.event.time for version in versions]
        yield Heat(key, times, versions, temperatures[own], min(arrivals, default=LATEST))
