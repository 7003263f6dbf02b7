"""The tap-temperature model's scores on the test heats, and its own parts of the report."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from tuyere_models.core.arrays import Floats, Mask
from tuyere_models.core.withheld import Withheld
from tuyere_models.runtime.bundle import Score
from tuyere_models.runtime.estimates import PARTS
from tuyere_models.runtime.task import Outcome
from tuyere_models.tasks.tap_temperature.task import HIT
from tuyere_training.pipeline.evaluation import Predictions, mean_error
from tuyere_training.pipeline.fitted import Table
from tuyere_training.tasks.tap_temperature.filters import cuts
from tuyere_training.tasks.tap_temperature.heats import Heats
from tuyere_training.tasks.tap_temperature.model import Model

OTHER_HITS = (5.0, 15.0)  # °C
_MIN_RULE_SHARE = 0.05  # of the heats


def predictions(heats: Heats, naive: Floats, outcomes: Sequence[Outcome]) -> Predictions:
    said = (
        np.array([np.nan if isinstance(each, Withheld) else each[key] for each in outcomes])
        for key in PARTS
    )
    time, truth = heats.time[heats.split.test], heats.temperature[heats.split.test]
    return Predictions("Tap temperature", "°C", time, truth, naive, *said)


def scores(rows: Predictions, outcomes: Sequence[Outcome]) -> list[Score]:
    """A cold heat costs the most, and it is just where a model that hugs the mean reads high."""
    coldest = np.argsort(rows.truth, kind="stable")[: max(len(rows.truth) // 10, 1)]
    model, naive = (np.stack([rows.scored, rows.naive]) - rows.truth)[:, coldest].mean(axis=1)
    answers = [each for each in outcomes if not isinstance(each, Withheld)]
    codes = [{warning["code"] for warning in each["warnings"]} for each in answers]
    flags = {"unusual": "Flagged as unusual", "probe_doubted": "Probe doubted"}
    return [
        *rows.scores(HIT, *OTHER_HITS),
        Score(
            target=rows.target,
            measure="Bias on the coldest tenth, °C",
            rows=len(coldest),
            model=model,
            naive=naive,
        ),
        *(
            Score(
                target=rows.target,
                measure=f"{flag}, % of answers",
                rows=len(codes),
                model=100 * sum(code in each for each in codes) / max(len(codes), 1),
            )
            for code, flag in flags.items()
        ),
    ]


def gains(rows: Predictions, variants: Mapping[str, Floats]) -> Table:
    """`variants` are other predictions of the test heats, by name."""
    every = {"As served": rows} | {n: replace(rows, value=each) for n, each in variants.items()}
    return Table(
        "The gain over the naive answer",
        "The naive MAE less the model's, on the same test heats. Where the 95 % interval takes in "
        "zero, the gain may be chance. Skill is 1 − MAE / naive MAE.",
        ("Model", "MAE, °C", "Gain, °C (95 % interval)", "Skill"),
        [
            (n, f"{mean_error(e.scored, e.truth):.2f}", e.gain.shown(2), f"{e.skill:z.2f}")
            for n, e in every.items()
        ],
    )


def claims(heats: Heats, model: Model, rows: Predictions, seed: int) -> Table:
    def line(name: str, kept: Mask) -> tuple[str, ...]:
        errors = np.abs(np.stack([rows.scored, rows.naive]) - rows.truth)[:, kept]
        hits = 100 * (errors <= HIT + 1e-9).mean(axis=1)
        return name, f"{kept.sum():,}", *(f"{e:.2f}" for e in errors.mean(axis=1)), f"{hits[0]:.0f}"

    keeping = cuts(model.space.table(heats.values), heats.temperature, seed)
    tested = {str(cut): kept[heats.split.test] for cut, kept in keeping.items()}
    tested = {"Nothing removed: the true score": np.ones(len(rows.truth), bool)} | tested
    return Table(
        "What removing test heats would have claimed",
        "These are not the model's scores. The papers filter all heats, by their measured "
        "temperature too, before they test. A plant cannot: it does not know that temperature when "
        "it asks. The naive answer improves by the same trick.",
        ("Filter and share", "Test heats left", "MAE, °C", "Naive MAE", f"Within ±{HIT:g}, %"),
        [line(name, kept) for name, kept in tested.items() if kept.any()],
    )


def rules(heats: Heats, model: Model, rows: Predictions) -> Table:
    usual = [each.usual for each in model.space.inputs]
    values = np.where(np.isnan(heats.values), usual, heats.values)
    known = heats.split.before_test
    errors = np.abs(heats.temperature[known] - model.held_out.corrected)
    least = max(int(_MIN_RULE_SHARE * len(errors)), 10)
    tree = DecisionTreeRegressor(max_leaf_nodes=4, min_samples_leaf=least, random_state=0)
    # One failed probe must not make a rule.
    tree.fit(values[known], errors.clip(max=np.percentile(errors, 99)))
    leaves, tested = tree.apply(values), np.abs(rows.scored - rows.truth)
    lines = []
    for leaf, bounds in _leaves(tree.tree_, 0, {}).items():
        earlier, later = leaves[known] == leaf, leaves[heats.split.test] == leaf
        words = " and ".join(_between(heats.names[n], *each) for n, each in bounds.items())
        shown = f"{tested[later].mean():.1f}" if later.any() else ""
        lines.append((errors[earlier].mean(), words or "All heats", shown, f"{later.sum():,}"))
    return Table(
        "Where the errors are large",
        "A small decision tree found these rules in the held-out errors of the heats before the "
        "test ones. The test heats show whether they hold.",
        ("Heats with", "MAE before, °C", "Test MAE, °C", "Test heats"),
        [(words, f"{error:.1f}", *rest) for error, words, *rest in sorted(lines, reverse=True)],
    )


_Bounds = dict[int, tuple[float, float]]  # by input


def _leaves(tree: Any, node: int, bounds: _Bounds) -> dict[int, _Bounds]:
    if tree.children_left[node] < 0:
        return {node: bounds}
    column, split = tree.feature[node], tree.threshold[node]
    low, high = bounds.get(column, (-np.inf, np.inf))
    below = _leaves(tree, tree.children_left[node], bounds | {column: (low, split)})
    return below | _leaves(tree, tree.children_right[node], bounds | {column: (split, high)})


def _between(name: str, low: float, high: float) -> str:
    if np.isinf(low) or np.isinf(high):
        return f"{name} ≤ {high:.5g}" if np.isinf(low) else f"{name} > {low:.5g}"
    return f"{low:.5g} < {name} ≤ {high:.5g}"
