"""The silicon model's scores on the test rows, and its tables in the report."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tuyere_models.core.arrays import Floats, Mask, Times
from tuyere_models.core.withheld import Withheld
from tuyere_models.data.windows import step_means
from tuyere_models.runtime.bundle import Score
from tuyere_models.runtime.task import Outcome
from tuyere_models.scoring import measures
from tuyere_models.scoring.measures import hits, percent_score
from tuyere_models.scoring.predictions import Predictions, columns
from tuyere_models.scoring.probabilities import auc, brier_skill
from tuyere_models.tasks.silicon.task import HIT
from tuyere_training.pipeline.fitted import Table
from tuyere_training.pipeline.records import Records
from tuyere_training.pipeline.simple_methods import beside_simple, simple_predictions
from tuyere_training.tasks.silicon.folds import Folds
from tuyere_training.tasks.silicon.rows import rows_at, truths

NEAR_HIT = 0.05  # % Si
ROUNDING = 1e-4  # of an answer
_TIE = 1e-9  # a mean that is on the band's edge is inside it
_SIGNS = {"up": 1, "down": -1, "steady": 0}
TARGETS = ("Si, next period", "Si, second period")
# Wu et al., 2017, tested on casts 981–1000 of their 1,000 for one step, and 975–994 for two.
PAPER_CASTS = 20
PAPER_TESTS = (slice(-PAPER_CASTS, None), slice(-PAPER_CASTS - 6, -6))
CHANCE_CLASSES = (0.05, 0.15, 0.3, 0.5)  # their bounds, for the table of how well chances held


@dataclass(frozen=True)
class Leaving:
    """In each test row: the chances that Si leaves one side of the band, and if it did."""

    side: str  # "below" or "above"
    level: float
    chance: Floats
    happened: Mask
    naive: Floats  # ranks the rows by the last Si


@dataclass(frozen=True)
class Chances:
    """What the answers said of one target's test rows, beside value and interval."""

    sides: list[Leaving]  # none if every answer was withheld
    direction: Floats  # 1 for up, −1 for down, 0 for steady and NaN if withheld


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


def chances(
    tested: list[Predictions], at: Times, outcomes: list[Outcome], period: int, trained: Floats
) -> list[Chances]:
    """For each of the TARGETS. A withheld row has the chance that the `trained` Si shows."""
    answers = [None if isinstance(each, Withheld) else each for each in outcomes]
    band: dict[str, float] = next((each["band"] for each in answers if each), {})
    trained, found = trained[~np.isnan(trained)], []
    for ahead, rows in enumerate(tested):
        own = (answers[n] for n in at.searchsorted(rows.time - (ahead + 1) * period))
        steps, sides = [each and each["steps"][ahead] for each in own], []
        for bound, word, sign in (("low", "below", -1), ("high", "above", 1)) if band else ():
            level = band[bound]
            usually = np.mean(sign * (trained - level) > 0)
            chance = np.array([each[f"p_{bound}"] if each else usually for each in steps])
            happened = sign * (rows.truth - level) > _TIE
            sides.append(Leaving(word, level, chance, happened, sign * rows.naive))
        signs = [_SIGNS[each["direction"]] if each else np.nan for each in steps]
        found.append(Chances(sides, np.array(signs)))
    return found


def simple_methods(
    records: Records, folds: Folds, at: Times, tested: list[Predictions]
) -> list[dict[str, Floats]]:
    """For each of the TARGETS, their predictions from lagged changes. NaN where there are none."""
    plain = folds.predictor.model_copy(update={"logarithmic": False})
    known, asked = (
        folds.rows[folds.rows.at % plain.period == 0],
        rows_at(records.signals, plain, at),
    )
    tables, found = [plain.table(each.periods) for each in (known, asked)], []
    for ahead, (rows, change) in enumerate(zip(tested, known.change.T, strict=True)):
        assayed = ~np.isnan(change)
        changes = simple_predictions(tables[0][assayed], change[assayed], tables[1])
        ends = asked.at + (ahead + 1) * plain.period
        _, places, own = np.intersect1d(rows.time, ends, return_indices=True)
        found.append({name: np.full(len(rows.time), np.nan) for name in changes})
        for name, each in changes.items():
            found[-1][name][places] = (asked.periods.last_si + each)[own]
    return found


def scores(tested: list[Predictions], chances: list[Chances], usual: float) -> list[Score]:
    return [
        score
        for rows, said in zip(tested, chances, strict=True)
        for score in (*rows.scores(HIT, NEAR_HIT), _direction(rows, usual), *_scored(rows, said))
    ]


def _scored(rows: Predictions, said: Chances) -> Iterator[Score]:
    target, shown = rows.target, np.abs(said.direction) == 1
    yield percent_score(target, "Up or down said, % of answers", shown[~rows.withheld])
    if shown.any():
        right = said.direction == np.sign(rows.truth - rows.naive)
        yield percent_score(target, "Up or down right, % of those", right[shown])
    score = partial(Score, target=target, rows=len(rows.truth))
    for each in said.sides:
        if each.happened.any() and not each.happened.all():
            ranked, naive = (auc(chance, each.happened) for chance in (each.chance, each.naive))
            yield score(measure=f"AUC, {each.side} the band", model=ranked, naive=naive)
            skill = brier_skill(each.chance, each.happened)
            yield score(measure=f"Brier skill, {each.side} the band", model=skill, naive=0)


def tables(
    tested: list[Predictions],
    chances: list[Chances],
    simple: list[dict[str, Floats]],
    outcomes: list[Outcome],
    usual: float,
) -> list[Table]:
    gains = Table(
        "The gain over persistence",
        "Persistence's MAE less the model's, on the same test rows. Where the 95 % interval takes "
        "in zero, the gain may be chance.",
        ("Target", "Gain, % Si (95 % interval)", "Skill"),
        [(each.target, each.gain.shown(4), measures.shown(each.skill, 2)) for each in tested],
    )
    return [
        gains,
        beside_simple(tested, simple, 4),
        _calibration(chances[0]),
        _contributions(outcomes),
        _paper_tests(tested, usual),
    ]


def _calibration(said: Chances) -> Table:
    lines = []
    for each in said.sides:
        classes = np.digitize(each.chance, CHANCE_CLASSES)
        for n, (least, most) in enumerate(pairwise([0, *CHANCE_CLASSES, 1])):
            if (own := classes == n).any():
                name = f"Si {each.side} {each.level:g}: {100 * least:g} to {100 * most:g} %"
                shares = (
                    f"{100 * column[own].mean():.0f}" for column in (each.chance, each.happened)
                )
                lines.append((name, f"{own.sum():,}", *shares))
    return Table(
        "How well the chances held",
        "For the next period, on the test rows. Where the last two columns are alike, a chance "
        "means what it says. Among the scores, AUC is how well the chances rank the periods, from "
        "0.5 for a guess to 1, and the naive ranking is by the last Si. Brier skill is above 0 if "
        "they are better than any constant chance.",
        ("Chance given", "Periods", "Mean chance, %", "Happened, %"),
        lines,
    )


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
