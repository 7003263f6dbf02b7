"""The plain rule: the naive answer, and the one given while the history is short.

Departures have shape (rows, 10, minutes).
"""

from typing import NamedTuple

import numpy as np

from tuyere_models.core.arrays import Floats, Ints, Mask
from tuyere_models.data.run_lengths import earlier, has_lasted, latched, moved, since, within
from tuyere_models.data.windows import fill_from_past
from tuyere_models.tasks.health import departures as row
from tuyere_models.tasks.health.departures import HOT_WALL, UNSTEADY, VERY_HOT_WALL, WARNING, Trends
from tuyere_models.tasks.health.grades import EXCELLENT, FAIR, MILD, POOR
from tuyere_models.tasks.health.normal import Normal, Scales

SLIP, BIG_SLIP = 0.45, 1.2  # m in a minute, beyond the usual descent
STALL, HANG = 5, 10  # minutes without descent; the second is about one charge's time
MODERATELY_OVER = 0.08  # by which the pressure drop is past its limit at grade 3
CHILL = -0.55  # share by which silicon is down
CUT, DEEP_CUT = -0.12, -0.5  # shares by which blast is down
SLOW_BLAST = -0.35  # on less, the burden sinks so slowly that a short stall says nothing
STOPPED = -0.7  # on less, it does not sink at all
_HIDING_CUTS = np.array([DEEP_CUT, DEEP_CUT, DEEP_CUT, CUT])[:, None, None]  # for grades 1 to 4
DWELL = 15  # minutes for which an upset must have eased before its grade does
_SURGE = 0.06  # share by which top pressure jumps in a slip
POOR_AFTER = 30  # minutes after an upset or a stop


class Burden(NamedTuple):
    """How the burden descends. Each array has shape (rows, minutes)."""

    fall: Floats  # m by which the stock line went down in the minute, beyond its usual descent
    stall: Ints  # minutes, up to a little over HANG, in which it has not made one minute's descent

    @classmethod
    def of(cls, departures: Floats, furnace: Scales) -> "Burden":
        stock, least = departures[:, row.STOCK], 0.8 * furnace.descent
        still, stall = ~(departures[:, row.BLAST] < STOPPED), np.zeros(stock.shape, np.int64)
        for ago in range(1, HANG + 3):
            still &= moved(stock, ago) < least
            if not np.count_nonzero(still):
                break
            stall += still
        return cls(stock - earlier(stock, 1) - furnace.descent, stall)


def warning_signs(departures: Floats, furnace: Scales) -> tuple[Mask, Mask]:
    """Where the burden is tight, and the top hot, though short of an upset."""
    tight = departures[:, row.TIGHTNESS] >= WARNING * furnace.tight_limit
    return tight, departures[:, row.TOP_HEAT] >= WARNING * furnace.hot_limit


def blast_of(departures: Floats) -> Floats:
    """The blast's departure. Without a flow meter, that of the top pressure, which follows it."""
    blast = departures[:, row.BLAST]
    return np.where(blast != blast, departures[:, row.TOP_PRESSURE], blast)


def eased(departures: Floats, burden: Burden, furnace: Scales) -> Ints:
    """Shape (4, rows, minutes): the minutes since the signs of each of grades 1 to 4 last held."""
    over = departures[:, row.TIGHTNESS] - furnace.tight_limit
    heat, wall, (fall, stall) = departures[:, row.TOP_HEAT], departures[:, row.WALL_HEAT], burden
    blast, top = blast_of(departures), departures[:, row.TOP_PRESSURE]
    tight, hot = warning_signs(departures, furnace)
    # A planned stop comes down in steps, from calm running.
    sudden_cut = (blast < earlier(blast, 5) - 0.2) & (top < CUT)
    fault = (stall >= HANG) | within(fall >= BIG_SLIP, HANG)
    severe = fault | has_lasted(over >= 0.18, 3) | has_lasted(heat >= 450, 2)
    moderate = severe | has_lasted(over >= MODERATELY_OVER, 3) | has_lasted(heat >= 250, 2)
    moderate |= wall >= VERY_HOT_WALL
    mild = (
        moderate
        | has_lasted(over >= 0, 5)
        | has_lasted(heat >= furnace.hot_limit, 5)
        | has_lasted(tight & hot, 5)
        | (sudden_cut & within(has_lasted(tight, 3) | has_lasted(hot, 3), 30))
        | stalling(stall, blast)
        | within(fall >= SLIP, HANG)
        | (wall >= HOT_WALL)
        | chilled(departures[:, row.SILICON])
    )
    showing = np.array([fault, severe, moderate, mild])
    # Taking blast off hides an upset's signs without proving that it is over.
    if np.count_nonzero(cut := blast < _HIDING_CUTS):
        showing |= cut & latched(within(showing, DWELL), ~cut)
    return since(showing)


def surged(departures: Floats) -> Mask:
    """The minute after top pressure jumped and fell back, as in a slip that the rod may miss."""
    step = departures[:, row.TOP_PRESSURE] - earlier(departures[:, row.TOP_PRESSURE], 1)
    return (earlier(step, 1) >= _SURGE) & (step <= -_SURGE / 2)


def stalling(stall: Ints, blast: Floats) -> Mask:
    return (stall >= STALL) & ~(earlier(blast, STALL) < SLOW_BLAST)


def chilled(assays: Floats) -> Mask:
    if not np.count_nonzero(low := assays <= CHILL):
        return low
    assay, age = fill_from_past(assays)
    return (assay <= CHILL) & (age < 60)


def twice_below(assays: Floats, share: float) -> Mask:
    """Shape (rows,): whether the two newest assays both are. One alone may be a bad sample."""
    newest = (assays == assays)[:, ::-1].cumsum(axis=-1) <= 2
    twice: Mask = (newest & (assays[:, ::-1] <= share)).sum(axis=-1) == 2
    return twice


def upset_grades(eased_for: Ints) -> Ints:
    """Each minute's grade of upset, shape (rows, minutes), or EXCELLENT where there is none."""
    stands = eased_for < DWELL  # a grade that stands implies the milder ones
    return np.where(stands[-1], MILD + 1 - stands.sum(axis=0), EXCELLENT)


def unsteadiness(trends: Trends, normal: Normal) -> dict[str, Floats]:
    """Each indicator of steady running, shape (rows,), as a share of its limit."""
    return {
        "pressure level": trends.hour[:, row.TIGHTNESS] / (UNSTEADY * normal.tight_limit),
        "pressure swing": trends.swing[:, row.TIGHTNESS] / (1.4 * normal.pressure_swing),
        "top swing": trends.swing[:, row.TOP_HEAT] / (1.4 * normal.top_swing),
        "wall swing": trends.swing[:, row.WALL_HEAT] / 0.06,
        "gas use": trends.mean[:, row.GAS_USE] / -0.6,
        "blast": trends.hour[:, row.BLAST] / -0.1,
    }


def steady_grades(each: dict[str, Floats]) -> Ints:
    """Grades 6 to 9, shape (rows,), from the `unsteadiness`."""
    pressure = np.maximum(each["pressure level"], each["pressure swing"])
    unsteady = np.array([pressure, each["top swing"], each["wall swing"], each["gas use"]]) >= 1
    raised = unsteady.sum(axis=0)
    swinging = np.maximum(each["pressure swing"], each["top swing"]) >= 2.1
    poor = swinging | (each["pressure level"] >= 1.7) | (each["blast"] >= 3)
    fair = (raised >= 2) | (each["gas use"] >= 2) | (each["blast"] >= 1)
    return np.where(poor, POOR, np.where(fair, FAIR, EXCELLENT - raised))


def combined(upset: Ints, off_blast: Mask, steady: Ints) -> Ints:
    """Each minute's grade: an upset's, "poor" soon after an upset or stop, or the steady one."""
    recovering = within((upset <= MILD) | off_blast, POOR_AFTER + 1)
    return np.where(upset <= MILD, upset, np.where(recovering, POOR, steady))
