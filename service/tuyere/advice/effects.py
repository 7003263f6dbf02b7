"""What followed each decision. Only the pooled effect of many stands out from the plant's noise."""

import statistics
from collections.abc import Sequence
from typing import Any, TypeAlias

from tuyere.advice.rules import DECISION, OUTCOME, AdviceRules
from tuyere_models.core.times import EARLIEST, HOUR, iso, time_of
from tuyere_models.data.events import Event
from tuyere_models.runtime.estimates import estimate, rounded

Row: TypeAlias = dict[str, Any]  # a decision, the change that followed it, and its effects

MIN_POOLED = 5
_LATE_DATA = 6 * HOUR  # an effect is stored only this long after its span has ended


def decision_log(
    rules: AdviceRules, start: int, end: int, limit: int, now: int, keep: bool
) -> dict[str, Any]:
    """The span's last `limit` decisions, oldest first, and their pooled effects."""
    decisions = rules.stored.events_between(rules.kind(DECISION), start, end)[-limit:]
    rows, applied = [decision_row(rules, each, now, keep) for each in decisions], rules.applied
    last = {row["advice"]["id"]: row for row in rows}
    steps = [row for row in last.values() if row["advice"]["action"] == "adjust"]
    followed = [row for row in steps if row[applied] and row[applied]["as_advised"]]
    held = [row for row in steps if not row[applied]]
    last_end = end + max(rules.spans.values()) * HOUR
    changes = [] if rules.changes_often else [c.time for c in rules.changes(start, last_end)]
    pooled = {"followed": _pooled(rules, followed, []), "held": _pooled(rules, held, changes)}
    return {"decisions": rows, "pooled": pooled}


def decision_row(rules: AdviceRules, decision: Event, now: int, keep: bool = True) -> Row:
    name, advice, applied = rules.setting, decision.body["advice"], None
    if change := rules.first_change(advice):
        chosen = decision.body[name]
        is_chosen = chosen is not None and rules.is_same(change.setting, chosen)
        # After the advice expired, a change belongs to this decision only if it was chosen.
        if change.time < time_of(advice["expires"]) or is_chosen:
            as_advised = rules.is_same(change.setting, advice[name])
            applied = {"time": iso(change.time), name: change.setting, "as_advised": as_advised}
    row = {"time": iso(decision.time), **decision.body, rules.applied: applied}
    return row | _effects(rules, _origin(rules, row), now, keep)


def _effects(rules: AdviceRules, origin: int, now: int, keep: bool) -> dict[str, Any]:
    """With `keep`, finished effects are stored, so that their samples need not be read again."""
    stored = rules.log(OUTCOME)
    if known := stored.first(iso(origin)):
        return known.body
    effects = {
        name: rules.effect(origin, hours) if now >= origin + hours * HOUR else None
        for name, hours in rules.spans.items()
    }
    is_whole = all(each and each[rules.figures[0]] is not None for each in effects.values())
    if keep and is_whole and now >= origin + max(rules.spans.values()) * HOUR + _LATE_DATA:
        stored.add_once(iso(origin), origin, effects, now)
    return effects


def _origin(rules: AdviceRules, row: Row) -> int:
    """Effects are counted from the change of setting, or from the decision if there was none."""
    return time_of((row[rules.applied] or row)["time"])


def _pooled(rules: AdviceRules, rows: Sequence[Row], changes: Sequence[int]) -> dict[str, Any]:
    """No hour counts twice, and a span does not count if one of the `changes` falls in it."""
    by_origin = {_origin(rules, row): row for row in rows}
    expected = mean_with_interval([row["advice"][rules.expected] for row in by_origin.values()])
    pooled: dict[str, Any] = {"recommendations": len(by_origin), rules.expected: expected}
    for span, hours in rules.spans.items():
        counted, free = [], EARLIEST
        for origin, row in sorted(by_origin.items()):
            end = origin + hours * HOUR
            if row[span] and origin >= free and not any(origin < time < end for time in changes):
                counted.append(row[span])
                free = end
        pooled[span] = {f: mean_with_interval([each[f] for each in counted]) for f in rules.figures}
    return pooled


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
