"""The shift report. A span holds its start and not its end, so no two shifts share anything."""

from typing import Any

import numpy as np

from tuyere.advice.decisions import DECISION, RECOMMENDATION, matrix_changes
from tuyere.app import Service
from tuyere.inference.blows import blow_row, blows_between
from tuyere.reports.freshness import latest_times, longest_silence
from tuyere.reports.grades import minutes_of, spells
from tuyere.reports.heats import heats_between
from tuyere.reports.signals import (
    LEAD,
    assays,
    gap_rows,
    levels,
    signal_gaps,
    silences,
    without_air,
)
from tuyere.storage.models import Slot
from tuyere.storage.samples import MAX_READ
from tuyere_models.core.times import MINUTE, iso, time_of
from tuyere_models.data.events import Recent
from tuyere_models.tasks import tasks_of
from tuyere_models.tasks.charging.steps import changes
from tuyere_models.tasks.health.grades import LABELS
from tuyere_models.tasks.slag_endpoint.colour import TIME


def shift_report(service: Service, name: str, start: int, planned_end: int) -> dict[str, Any]:
    past, now = service.past(name), service.clock(name)
    unit, end = past.unit, max(min(planned_end, now + 1), start)
    history = without_air(past.history(start - LEAD, end, most=MAX_READ))
    report = {
        "unit": name,
        "timezone": unit.timezone,
        "simulated": unit.simulated,
        "from": iso(start),
        "to": iso(planned_end),
        "until": iso(max(min(planned_end, now), start)),
        "complete": planned_end <= now,
        "signals": list(levels(history, unit, start, end)),
        "gaps": signal_gaps(history, unit, latest_times(past), start, end),
    }
    if "health" in tasks_of(unit.kind):
        report["grades"] = _grades(service, name, start, end)
    if "si" in unit.known:
        report["casts"] = assays(history, start, end)
    if unit.has_matrices:
        report["advice"] = _advice(service, name, start, end)
        report["matrices"] = _matrices(service, name, start, end)
    if unit.has_heats:
        report["heats"] = heats_between(service, name, start, end - 1)
    if unit.has_frames:
        report |= _blows(service, name, start, end)
    return report


def _grades(service: Service, name: str, start: int, end: int) -> dict[str, Any]:
    found = spells(service, name, start, end)
    return {
        "minutes": {str(g): minutes_of(s for s in found if s.grade == g) for g in reversed(LABELS)},
        "withheld": minutes_of(spell for spell in found if spell.withheld),
        "unrecorded": round(max((end - start) / MINUTE - minutes_of(found), 0), 1),
    }


def _advice(service: Service, name: str, start: int, end: int) -> list[dict[str, Any]]:
    """All that stood in the span, whether or not anyone looked, and the span's decisions on it."""
    shown, decided = (
        service.events.recent(name, Recent(kind, end - 1 - start, 0), end - 1)
        for kind in (RECOMMENDATION, DECISION)
    )
    recorded = service.ledger.each(Slot(name, "charging"), start, end - 1)
    given = [
        *(entry.answer["result"] for entry in recorded if entry.answer["result"]),
        *(event.body for event in shown),
        *(event.body["advice"] for event in decided),
    ]
    kept = ("id", "issued", "action", "changes", "reasons")
    rows: dict[str, dict[str, Any]] = {
        each["id"]: {part: each[part] for part in kept} | {"decisions": []} for each in given
    }
    for event in decided:
        said = {part: event.body[part] for part in ("who", "decision", "note")}
        rows[event.key]["decisions"].append({"time": iso(event.time), **said})
    return sorted(rows.values(), key=lambda row: time_of(row["issued"]))


def _matrices(service: Service, name: str, start: int, end: int) -> list[dict[str, Any]]:
    charged = matrix_changes(service, name, start, end - 1)
    return [
        {"time": iso(since), "changes": changes(*charged.tables[n - 1 : n + 1]) if n else []}
        for n, since in enumerate(charged.since.tolist())
        if since >= start
    ]


def _blows(service: Service, name: str, start: int, end: int) -> dict[str, Any]:
    """A converter rests between its blows, so only a pause within one is a gap."""
    blows, pauses = blows_between(service, name, start, end - 1), []
    for _, track in blows:
        times = track.readings[:, TIME].astype(np.int64)
        span = max(track.first, start), min(track.last, end)
        pauses += silences(times, longest_silence(times), *span)
    return {"blows": [blow_row(*each) for each in blows], "gaps": gap_rows({"frames": pauses})}
