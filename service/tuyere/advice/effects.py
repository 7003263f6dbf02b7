"""What followed each decision, and the pooled effect, which alone stands out from plant noise."""

import statistics
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from tuyere.advice.decisions import DECISION, first_change, is_matrix, matrix_changes
from tuyere.app import Service
from tuyere.storage.batches import write_batch
from tuyere.storage.journal import Journal
from tuyere.storage.models import Slot
from tuyere_models.core.arrays import Times
from tuyere_models.core.times import EARLIEST, HOUR, iso, time_of
from tuyere_models.data.events import Event, Recent
from tuyere_models.data.windows import step_means
from tuyere_models.files.batches import Batch
from tuyere_models.plant.chute import as_body
from tuyere_models.runtime.estimates import estimate, rounded
from tuyere_models.tasks.charging.levels import mean_of_known
from tuyere_models.tasks.charging.placement import matrix_of
from tuyere_models.tasks.health.grades import MILD

OUTCOME = "outcome"  # the kind of event that spares a finished day from being read again
SPANS = {"after_8h": 8, "after_24h": 24}
_BEFORE = 8  # hours
_LATE_DATA = 6 * HOUR
MIN_POOLED = 5


def decision_log(
    service: Service, unit: str, start: int, end: int, most: int, keep: bool
) -> dict[str, Any]:
    """The last that many of the span, oldest first. With `keep`, finished outcomes are stored."""
    events = service.events.recent(unit, Recent(DECISION, end - start, 0), end)[-most:]
    entries = [logged(service, unit, event, keep) for event in events]
    last = {entry["advice"]["id"]: entry for entry in entries}
    steps = [entry for entry in last.values() if entry["advice"]["action"] == "adjust"]
    followed = [each for each in steps if each["charged"] and each["charged"]["as_advised"]]
    held = [each for each in steps if not each["charged"]]
    changes = matrix_changes(service, unit, start, end + max(SPANS.values()) * HOUR).since
    pooled = {"followed": _pooled(followed, changes[:0]), "held": _pooled(held, changes)}
    return {"decisions": entries, "pooled": pooled}


def logged(service: Service, unit: str, decision: Event, keep: bool = True) -> dict[str, Any]:
    advice, charged = decision.body["advice"], None
    if change := first_change(service, unit, advice):
        since, table = change
        # After the advice expired, a change belongs to this decision only if it chose that matrix.
        if since < time_of(advice["expires"]) or is_matrix(table, decision.body["matrix"]):
            matrix, as_advised = as_body(matrix_of(table)), is_matrix(table, advice["matrix"])
            charged = {"time": iso(since), "matrix": matrix, "as_advised": as_advised}
    said = {"time": iso(decision.time), **decision.body, "charged": charged}
    return said | _outcome(service, unit, _origin(said), keep)


def _origin(entry: dict[str, Any]) -> int:
    """Effects are counted from the change of matrix, or from the decision if there was none."""
    return time_of((entry["charged"] or entry)["time"])


def _outcome(service: Service, unit: str, origin: int, keep: bool) -> dict[str, Any]:
    now = service.clock(unit)
    with service.database.reading() as connection:
        if kept := Journal(connection, unit, OUTCOME).since(EARLIEST, 1, iso(origin)):
            return kept[0].body
    outcome = {
        name: _after(service, unit, origin, hours) if now >= origin + hours * HOUR else None
        for name, hours in SPANS.items()
    }
    whole = all(each and each["eta_co_change"] is not None for each in outcome.values())
    if keep and whole and now >= origin + max(SPANS.values()) * HOUR + _LATE_DATA:
        write_batch(
            service.database,
            unit,
            Batch(events=[Event(OUTCOME, iso(origin), origin, outcome)]),
            now,
        )
    return outcome


def _after(service: Service, name: str, origin: int, hours: int) -> dict[str, Any]:
    end = origin + hours * HOUR
    eta_co = service.past(name).history(origin - _BEFORE * HOUR, end).get("eta_co")
    [means] = step_means(eta_co, np.array([end]), HOUR, _BEFORE + hours)
    change = float(mean_of_known(means[_BEFORE:]) - mean_of_known(means[:_BEFORE]))
    said = service.ledger.each(Slot(name, "health"), origin + 1, end)
    minutes = Counter(
        e.answer["result"]["grade"] for e in said if e.answer["result"] and not e.backfill
    )
    upset = sum(count for grade, count in minutes.items() if grade <= MILD)
    return {
        "eta_co_change": None if np.isnan(change) else rounded(change),
        "hours_by_grade": {str(grade): round(n / 60, 2) for grade, n in sorted(minutes.items())},
        "upset_percent": round(100 * upset / minutes.total(), 1) if minutes else None,
    }


def _pooled(entries: Sequence[dict[str, Any]], spoiling: Times) -> dict[str, Any]:
    """No hour counts twice, and no span counts that has one of the `spoiling` times in it."""
    by_origin = {_origin(entry): entry for entry in entries}
    expected = [entry["advice"]["expected_eta_co"] for entry in by_origin.values()]
    pooled = {"recommendations": len(by_origin), "expected_eta_co": mean_with_interval(expected)}
    spans = {}
    for span, hours in SPANS.items():
        counted, free = [], EARLIEST
        for origin, entry in sorted(by_origin.items()):
            end = origin + hours * HOUR
            if (
                entry[span]
                and origin >= free
                and not ((spoiling > origin) & (spoiling < end)).any()
            ):
                counted.append(entry[span])
                free = end
        figures = ("eta_co_change", "upset_percent")
        spans[span] = {
            name: mean_with_interval([each[name] for each in counted]) for name in figures
        }
    return pooled | spans


def mean_with_interval(values: Sequence[float | None]) -> dict[str, float] | None:
    """Student's 90 % interval. Fewer than MIN_POOLED values give none."""
    known = [value for value in values if value is not None]
    if len(known) < MIN_POOLED:
        return None
    # Fisher's series for the quantile, which is within 0.2 % from four degrees of freedom on.
    z, freedom = statistics.NormalDist().inv_cdf(0.95), len(known) - 1
    t = z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
    t += (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / (384 * freedom**3)
    mean, half = statistics.fmean(known), t * statistics.stdev(known) / len(known) ** 0.5
    return estimate(map(rounded, (mean, mean - half, mean + half))) | {"count": len(known)}
