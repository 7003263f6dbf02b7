"""The silicon model's scores on the test rows, and its tables in the report."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tuyere_models.core.arrays import Times
from tuyere_models.core.withheld import Withheld
from tuyere_models.data.windows import step_means
from tuyere_models.runtime.bundle import Score
from tuyere_models.runtime.task import Outcome
from tuyere_models.scoring.measures import hits, percent_score
from tuyere_models.scoring.predictions import Predictions, columns
from tuyere_models.tasks.silicon.task import HIT
from tuyere_training.pipeline.fitted import Table
from tuyere_training.pipeline.records import Records
from tuyere_training.tasks.silicon.rows import truths

NEAR_HIT = 0.05  # % Si
ROUNDING = 1e-4  # of an answer
TARGETS = ("Si, next period", "Si, second period")
# Wu et al., 2017, tested on casts 981–1000 of their 1,000 for one step, and 975–994 for two.
PAPER_CASTS = 20
PAPER_TESTS = (slice(-PAPER_CASTS, None), slice(-PAPER_CASTS - 6, -6))


def predictions(records: Records, at: Times, outcomes: list[Outcome]) -> list[Predictions]:
    """For each of the TARGETS, the test rows that have an assay."""
    period, si = records.unit.cast_period, records.signals.only(["si"])["si"]
    # The naive answer is the mean of the period with the newest known assay, however old.
    good = si.time[~np.isnan(si.value)]
    newest = good[np.searchsorted(good, at - si.delay, side="right") - 1]
    back = (at - newest) // period * period
    naive = step_means(si, at, period, 1)[:, 0]
    for row in np.flatnonzero(back):
        naive[row] = step_means(si, at[[row]], period, back[row] // period + 1)[0, 0]
    tested = []
    for ahead, truth in enumerate(truths(si, at, period).T):
        said = columns(None if isinstance(o, Withheld) else o["steps"][ahead] for o in outcomes)
        rows = Predictions(TARGETS[ahead], "% Si", at + (ahead + 1) * period, truth, naive, *said)
        tested.append(rows[~np.isnan(truth)])
    return tested


def scores(tested: list[Predictions], usual: float) -> list[Score]:
    return [s for rows in tested for s in (*rows.scores(HIT, NEAR_HIT), _direction(rows, usual))]


def tables(tested: list[Predictions], outcomes: list[Outcome], usual: float) -> list[Table]:
    gains = Table(
        "The gain over persistence",
        "Persistence's MAE less the model's, on the same test rows. Where the 95 % interval takes "
        "in zero, the gain may be chance.",
        ("Target", "Gain, % Si (95 % interval)", "Skill"),
        [(each.target, each.gain.shown(4), f"{each.skill:.2f}") for each in tested],
    )
    return [gains, _contributions(outcomes), _paper_tests(tested, usual)]


def _direction(rows: Predictions, usual: float) -> Score:
    """How often a rise or fall was foreseen. The naive guess is a move towards the `usual` Si."""
    rows = rows[~hits(rows.naive, rows.truth, 0)]
    said = np.sign([np.round(rows.scored - rows.naive, 4), usual - rows.naive])
    right = said == np.sign(rows.truth - rows.naive)
    return percent_score(rows.target, "Direction right, % of moves", *right)


def _contributions(outcomes: list[Outcome]) -> Table:
    answers = [each["steps"] for each in outcomes if not isinstance(each, Withheld)]
    sizes = {
        name: np.abs([[step["contributions"][name] for step in each] for each in answers]).mean(0)
        for name in (answers[0][0]["contributions"] if answers else ())
    }
    return Table(
        "What moved the predictions",
        "The mean size of each input's contribution to the test answers, in % Si. That of si is "
        "the pull of its own past.",
        ("Input", *TARGETS),
        [
            (name, *(f"{size:.4f}" for size in sizes[name]))
            for name in sorted(sizes, key=lambda name: -sizes[name].sum())
        ],
    )


def _paper_tests(tested: list[Predictions], usual: float) -> Table:
    lines = []
    for rows, casts in zip(tested, PAPER_TESTS, strict=True):
        if len(rows.truth) >= -casts.start:
            right = hits(rows.scored, rows.truth, HIT)
            stretches = 100 * sliding_window_view(right, PAPER_CASTS).mean(axis=1)
            pairs = rows[casts].hit_rate(HIT), _direction(rows[casts], usual)
            shown = [f"{each.model:.0f} / {each.naive:.0f}" for each in pairs]
            lines.append((rows.target, *shown, f"{stretches.min():.0f} to {stretches.max():.0f}"))
    return Table(
        f"The paper's tests on {PAPER_CASTS} casts",
        f"Wu et al. (2017) score the last {PAPER_CASTS} casts for one step, and for two steps the "
        f"{PAPER_CASTS} that end six casts earlier. Each pair is the model's and the naive figure. "
        "The last column shows how much depends on which casts are picked.",
        ("Target", f"Within ±{HIT}, %", "Direction right, %", f"Within ±{HIT}, any 20 in a row, %"),
        lines,
    )
