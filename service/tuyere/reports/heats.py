"""An arc furnace's heats, each with what was predicted for it and what was measured."""

import math
from functools import partial
from typing import Any

from tuyere.app import Service
from tuyere.storage.models import Slot
from tuyere_models.core.times import iso
from tuyere_models.data.heats import TAP_TEMPERATURE
from tuyere_models.tasks.tap_temperature.predictions import Heat, predicted_heats

_NOT_POSTED = {TAP_TEMPERATURE: None, "who": None, "recorded": None}


def heats_between(service: Service, name: str, start: int, end: int) -> list[dict[str, Any]]:
    """Oldest first, by their present times."""
    entries = partial(service.ledger.each, Slot(name, "tap-temperature"))
    heats = predicted_heats(service.past(name), entries, start, end)
    return [_row(heat) for heat in heats if start <= heat.times[-1] <= end]


def _row(heat: Heat) -> dict[str, Any]:
    *replaced, present = [
        version.heading() | {TAP_TEMPERATURE: None if math.isnan(value) else value}
        for version, value in zip(heat.versions, heat.temperatures, strict=True)
    ] or [{"time": iso(heat.times[-1]), **_NOT_POSTED}]
    answer = heat.prediction and heat.prediction.answer
    return {"heat": heat.key, **present, "answer": answer, "replaced": replaced}
