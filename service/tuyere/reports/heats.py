"""An arc furnace's heats, each with what was predicted for it and what was measured."""

import math
from collections import defaultdict
from typing import Any

from tuyere.service import Service
from tuyere.storage.models import Slot
from tuyere_models.events import SAME_EVENT_WITHIN, Recent
from tuyere_models.heats import HEAT, TAP_TEMPERATURE
from tuyere_models.tasks.tap_temperature.task import tap_temperatures
from tuyere_models.times import LATEST, iso


def heats_between(service: Service, name: str, start: int, end: int) -> list[dict[str, Any]]:
    """Oldest first. A heat's answer is the last that was given before its measurement arrived."""
    first, last = start - SAME_EVENT_WITHIN, end + SAME_EVENT_WITHIN
    posted = service.events.arrived(name, Recent(HEAT, last - first, 0), last)
    measured = tap_temperatures([heat for heat, _ in posted], service.plant.units[name]).tolist()
    by_key: dict[str | None, list[dict[str, Any]]] = defaultdict(list)
    for (heat, arrival), value in zip(posted, measured, strict=True):
        known = {} if math.isnan(value) else {TAP_TEMPERATURE: value, "until": arrival}
        by_key[heat.key].append({"time": heat.time, "posted": True, **known})
    for entry in service.ledger.each(Slot(name, "tap-temperature"), first, last):
        same = by_key[entry.subject]
        row = next((r for r in same if abs(r["time"] - entry.at) < SAME_EVENT_WITHIN), None)
        if row is None:
            same.append(row := {"time": entry.at})
        if row.get("recorded", 0) <= entry.recorded <= row.get("until", LATEST):
            row |= {"answer": entry.answer, "recorded": entry.recorded}
            row["time"] = row["time"] if "posted" in row else entry.at
    rows = [(key, row) for key, own in by_key.items() for row in own if start <= row["time"] <= end]
    return [
        {
            "heat": key,
            "time": iso(row["time"]),
            TAP_TEMPERATURE: row.get(TAP_TEMPERATURE),
            "answer": row.get("answer"),
        }
        for key, row in sorted(rows, key=lambda each: each[1]["time"])
    ]
