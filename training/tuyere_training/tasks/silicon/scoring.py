"""The silicon model's scores on the test rows, and its own parts of the report."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tuyere_models.core.arrays import Floats, Times
from tuyere_models.core.withheld import Withheld
from tuyere_models.data.windows import step_means
from tuyere_models.runtime.bundle import Score
from tuyere_models.runtime.estimates import PARTS
from tuyere_models.runtime.task import Outcome
from tuyere_models.tasks.silicon.task import HIT
from tuyere_training.pipeline.evaluation import Predictions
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
    period, si = records.unit.cast_period, records.history["si"]
    # The period that holds the newest known assay, however long ago that was.
    good = si.time[~np.isnan(si.value)]
    newest = good[np.searchsorted(good, at - si.delay, side="right") - 1]
    back = (at - newest) // period * period
    naive = step_means(si, at, period, 1)[:, 0]
    for row in np.flatnonzero(back):
        naive[row] = step_means(si, at[[row]], period, back[row] // period + 1)[0, 0]
    tested = []
    for ahead, truth in enumerate(truths(records.history, at, period).T):
        steps: list[dict[str, float]] = [
            {} if isinstance(each, Withheld) else each["steps"][ahead] for each in outcomes
        ]
        said = np.array([[s.get(key, np.nan) for s in steps] for key in PARTS])
        rows = ~np.isnan(truth)
        time = at[rows] + (ahead + 1) * period
        tested.append(
            Predictions(TARGETS[ahead], "% Si", time, truth[rows], naive[rows], *said[:, rows])
        )
    return tested


def scores(rows: Predictions, usual: float) -> list[Score]:
    right = _directions(rows, usual)
    model, naive = _percent(right)
    direction = Score(
        target=rows.target,
        measure="Direction right, % of moves",
        rows=(~np.isnan(right[0])).sum(),
        model=model,
        naive=naive,
    )
    return [*rows.scores(HIT, NEAR_HIT), direction]


def tables(tested: list[Predictions], outcomes: list[Outcome], usual: float) -> list[Table]:
    gains = Table(
        "The gain over persistence",
        "Persistence's MAE less the model's, on the same test rows. Where the 95 % interval takes "
        "in zero, the gain may be chance.",
        ("Target", "Gain, % Si (95 % interval)", "Skill"),
        [(each.target, each.gain.shown(4), f"{each.skill:.2f}") for each in tested],
    )
    return [gains, _movers(outcomes), _paper_tests(tested, usual)]


def _directions(rows: Predictions, usual: float) -> Floats:
    """Shape (model and naive, rows): 1 if right, 0 if wrong, and NaN where Si did not move.

    Persistence names no direction, so the naive one is back towards the usual value.
    """
    said = np.sign([np.round(rows.scored - rows.naive, 4), usual - rows.naive])
    moved = rows.truth - rows.naive
    return np.where(np.abs(moved) > 1e-9, said == np.sign(moved), np.nan)


def _percent(right: Floats) -> Floats:
    return np.asarray(100 * np.nansum(right, axis=1) / (~np.isnan(right)).sum(axis=1).clip(min=1))


def _movers(outcomes: list[Outcome]) -> Table:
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
            hits = np.abs([rows.scored, rows.naive] - rows.truth) <= HIT + 1e-9
            stretches = 100 * sliding_window_view(hits[0], PAPER_CASTS).mean(axis=1)
            pairs = (
                100 * hits[:, casts].mean(axis=1),
                _percent(_directions(rows, usual)[:, casts]),
            )
            shown = [f"{model:.0f} / {naive:.0f}" for model, naive in pairs]
            lines.append((rows.target, *shown, f"{stretches.min():.0f} to {stretches.max():.0f}"))
    return Table(
        f"The paper's tests on {PAPER_CASTS} casts",
        f"Wu et al. (2017) score the last {PAPER_CASTS} casts for one step, and for two steps the "
        f"{PAPER_CASTS} that end six casts earlier. Each pair is the model's and the naive figure. "
        "The last column shows how much depends on which casts are picked.",
        ("Target", f"Within ±{HIT}, %", "Direction right, %", f"Within ±{HIT}, any 20 in a row, %"),
        lines,
    )
