"""Scores one answer for each heat in each role: the heat's prediction."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tuyere_models.core.messages import Message, Name
from tuyere_models.data.events import SAME_EVENT_WITHIN
from tuyere_models.data.heats import HEAT, TAP_TEMPERATURE
from tuyere_models.data.history import History
from tuyere_models.runtime.estimates import PARTS
from tuyere_models.runtime.model import Model
from tuyere_models.runtime.task import Question
from tuyere_models.scoring.claims import Claim, Target
from tuyere_models.scoring.entry import Entry, ReadEntries
from tuyere_models.scoring.scorer import Scorer, StoredData
from tuyere_models.tasks.tap_temperature.drift import NAIVE_HEATS, heats_before
from tuyere_models.tasks.tap_temperature.predictions import predicted_heats
from tuyere_models.tasks.tap_temperature.task import HIT, tap_temperatures

_TARGET = Target(Name(TAP_TEMPERATURE), TAP_TEMPERATURE, HIT)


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
