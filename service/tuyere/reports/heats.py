"""An arc furnace's heats, each with what was predicted for it and what was measured."""

import math
from typing import Any

from tuyere.app import Service
from tuyere.lifecycle.scorecard.predictions import Heat, predicted_heats
from tuyere.storage.models import LIVE
from tuyere_models.core.times import iso
from tuyere_models.data.heats import TAP_TEMPERATURE

_NOT_POSTED = {TAP_TEMPERATURE: None, "who": None, "recorded": None}


def heats_between(service: Service, name: str, start: int, end: int) -> list[dict[str, Any]]:
    """Oldest first, by their present times."""
    heats = predicted_heats(service.past(name), service.ledger, LIVE, start, end)
    return [_row(heat) for heat in heats if start <= heat.times[-1] <= end]


def _row(heat: Heat) -> dict[str, Any]:
    *replaced, present = [
        version.heading() | {TAP_TEMPERATURE: None if math.isnan(value) else value}
        for version, value in zip(heat.versions, heat.temperatures, strict=True)
    ] or [{"time": iso(heat.times[-1]), **_NOT_POSTED}]
    answer = heat.prediction and heat.prediction.answer
    return {"heat": heat.key, **present, "answer": answer, "replaced": replaced}
