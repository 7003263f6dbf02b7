"""What an operator is told with a grade. The sentences describe the window, whoever graded it."""

from collections.abc import Iterator

import numpy as np

from tuyere_models.arrays import Floats, Ints, Mask
from tuyere_models.tasks.health import departures as row
from tuyere_models.tasks.health import rule
from tuyere_models.tasks.health.departures import Trends
from tuyere_models.tasks.health.gate import SI, SPREAD, Flaw
from tuyere_models.tasks.health.grades import GOOD, MILD, OFF_BLAST, POOR
from tuyere_models.tasks.health.normal import SIGNALS, Normal

FLAWS = {
    Flaw.SILENT: "has no good value",
    Flaw.FROZEN: "is frozen",
    Flaw.UNFAMILIAR: "reads what no furnace gives",
    Flaw.CONTRADICTED: "is contradicted by the other blast readings",
}
_BREAK = 8  # minutes for which a stove change or a charge may hide a sign
_LATELY = 60  # minutes for which a sign that has passed is still worth telling


def ignored(flaws: Ints, normal: Normal) -> dict[str, str]:
    """A sentence for each signal that is bad now, from its flaws of shape (SIGNALS,)."""
    return {
        name: f"{name} {FLAWS[Flaw(flaw)]}, so it is bad and not used."
        for number, (name, flaw) in enumerate(zip(SIGNALS, flaws.tolist(), strict=True))
        if flaw and name in normal.levels and number not in (SPREAD, SI)
    }


def reasons(grade: int, window: Floats, trends: Trends, normal: Normal) -> list[str]:
    """`window` holds one row of departures, and `trends` are that row's."""
    if grade == OFF_BLAST:
        return ["Blast and pressures agree that the furnace is off blast."]
    # An upset's grade lasts while blast is held back, so its cause may lie hours ago.
    found = list(
        _signs(window, normal, window.shape[-1] if grade <= MILD else _LATELY * (grade == POOR))
    )
    indicators = {name: float(each[0]) for name, each in rule.wavering(trends, normal).items()}
    told = ("pressure level", "blast") if found else ()
    raised = [name for name, share in indicators.items() if share >= 1 and name not in told]
    if grade > MILD or not found:
        found += [_wavers(name, trends, normal) for name in raised]
    if found:
        return found
    if grade > GOOD:
        return ["Every indicator is steady, and within its normal range."]
    nearest = _wavers(max(indicators, key=indicators.__getitem__), trends, normal)
    return ["No indicator is past its limit by itself.", nearest]


def _signs(window: Floats, normal: Normal, lately: int) -> Iterator[str]:
    away = window[0]
    tight, hot = rule.warning_signs(window, normal.temperament)
    stall, fall = (
        rule.stalled(window, normal.temperament)[0],
        rule.sinking(window)[0] - normal.descent,
    )
    if spell := _latest(stall >= rule.STALL, lately):
        ago, minutes = _ago(spell, len(stall)), spell.stop - spell.start + rule.STALL - 1
        yield f"The stock line stalled for {minutes} min{ago and ', until' + ago}."
    if spell := _latest(fall >= rule.SLIP, max(lately, rule.HANG)):
        metres, ago = np.nanmax(fall[spell]), _ago(spell, len(fall))
        yield f"The burden slipped by {metres:.1f} m{ago and ',' + ago}."
    for holds, values, text in (
        (tight[0], 100 * away[row.TIGHTNESS], "Pressure drop {:.0f} % above normal at this blast"),
        (hot[0], away[row.TOP_HEAT], "Top temperature {:.0f} K above normal"),
        (
            away[row.SPREAD] >= 1.2,
            normal.spread_peak * away[row.SPREAD],
            "The uptakes {:.0f} K further apart than usual",
        ),
        (
            away[row.WALL_HEAT] >= rule.WARNING * rule.HOT_WALL,
            100 * away[row.WALL_HEAT],
            "Cooling-water rise {:.0f} % above normal",
        ),
        (away[row.BLAST] <= rule.CUT, -100 * away[row.BLAST], "Blast {:.0f} % below normal"),
    ):
        if (spell := _latest(holds, lately)) and holds[spell].sum() >= 3:
            ago, size = _ago(spell, len(holds)), values[spell][holds[spell]].mean()
            minutes = spell.stop - spell.start
            yield f"{text.format(size)} for {minutes} min{ago and ', until' + ago}."
    assays = away[row.SILICON][~np.isnan(away[row.SILICON])]
    if len(assays) and assays[-1] <= rule.CHILL:
        yield f"Silicon {-100 * assays[-1]:.0f} % below normal: the hearth is cold."


def _latest(holds: Mask, lately: int) -> slice | None:
    """The newest spell, across short breaks, unless it ended more than `lately` minutes ago."""
    minutes = np.flatnonzero(holds)
    if not len(minutes) or len(holds) - 1 - minutes[-1] > lately:
        return None
    starts = minutes[1:][np.diff(minutes) > _BREAK]
    return slice(int(starts[-1] if len(starts) else minutes[0]), int(minutes[-1]) + 1)


def _ago(spell: slice, minutes: int) -> str:
    return f" {minutes - spell.stop} min ago" if spell.stop < minutes else ""


def _wavers(indicator: str, trends: Trends, normal: Normal) -> str:
    hour, mean, swing = (each[0] for each in trends)
    return {
        "pressure level": f"Pressure drop {100 * hour[row.TIGHTNESS]:.0f} % above normal "
        "over the last hour, at this blast.",
        "pressure swing": f"Pressure drop swings by ±{100 * swing[row.TIGHTNESS]:.1f} %, "
        f"against the usual ±{100 * normal.pressure_swing:.1f} %.",
        "top swing": f"Top temperature swings by ±{swing[row.TOP_HEAT]:.0f} K, "
        f"against the usual ±{normal.top_swing:.0f} K.",
        "wall swing": f"Cooling-water rise swings by ±{100 * swing[row.WALL_HEAT]:.0f} %.",
        "gas use": f"Gas use {-mean[row.GAS_USE]:.1f} points of η_CO below normal.",
        "blast": f"Blast {-100 * hour[row.BLAST]:.0f} % below normal over the last hour.",
    }[indicator]
