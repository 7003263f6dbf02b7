"""Names a window's conditions: hanging, slip, channelling, tight and chill."""

from typing import Literal, get_args

import numpy as np

from tuyere_models.core.arrays import Floats, Ints
from tuyere_models.data.run_lengths import earlier, has_lasted, latched, within
from tuyere_models.tasks.health import rule
from tuyere_models.tasks.health.departures import SILICON, SPREAD, TIGHTNESS, TOP_HEAT
from tuyere_models.tasks.health.grades import MILD, POOR
from tuyere_models.tasks.health.normal import Normal

Condition = Literal["hanging", "slip", "channelling", "tight", "chill"]
CONDITIONS = get_args(Condition)


def conditions(away: Floats, burden: rule.Burden, grades: Ints, normal: Normal) -> list[list[str]]:
    """The conditions of each window. One is listed until its sign has been gone for DWELL."""
    found: list[list[str]] = [[] for _ in grades]
    cold = away[:, SILICON] <= rule.CHILL
    cold = rule.twice_below(away[:, SILICON], rule.CHILL) if np.count_nonzero(cold) else cold[:, 0]
    if not len(rows := np.flatnonzero((grades <= MILD) | (grades == POOR) | cold)):
        return found
    away, fall, stall = away[rows], burden.fall[rows], burden.stall[rows]
    upset = grades[rows, None] <= MILD
    blast, heat = rule.blast_of(away), away[:, TOP_HEAT]
    hanging = (stall >= rule.HANG) | rule.stalling(stall, blast)
    # Gas that breaks through heats the top within minutes, and one uptake most of all.
    lopsided, sudden = away[:, SPREAD] >= 2, heat - earlier(heat, 5) >= 150
    channel = has_lasted((heat >= normal.hot_limit) & (lopsided | within(sudden, 5)), 2)
    tight = rule.warning_signs(away, normal.scales)[0]
    signs = np.array(
        [
            hanging & upset,
            within((fall >= rule.SLIP) | rule.surged(away), rule.HANG) & upset,
            channel & ~within(stall >= 3, rule.DWELL) & upset,
            has_lasted(np.where(upset, tight, away[:, TIGHTNESS] >= normal.tight_limit), 3),
            rule.chilled(away[:, SILICON]) & upset | cold[rows, None],
        ]
    )
    hidden = blast < rule.DEEP_CUT
    standing = latched(within(signs, rule.DWELL), ~hidden)[..., -1]
    for row, stands in zip(rows.tolist(), standing.T.tolist(), strict=True):
        found[row] = [name for name, holds in zip(CONDITIONS, stands, strict=True) if holds]
    return found
