"""The tap-temperature model's scores on the test heats, and its tables in the report."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from tuyere_models.core.arrays import Floats
from tuyere_models.core.withheld import Withheld
from tuyere_models.plant.arc_furnace import ArcFurnace
from tuyere_models.runtime.bundle import Score
from tuyere_models.runtime.task import Outcome
from tuyere_models.scoring import measures
from tuyere_models.scoring.measures import bias, percent_score
from tuyere_models.scoring.predictions import Predictions
from tuyere_models.tasks.tap_temperature.energy import MAX_RATIO, EnergyEffect, heating_inputs
from tuyere_models.tasks.tap_temperature.probe import HIT
from tuyere_training.pipeline.fitted import Table
from tuyere_training.tasks.tap_temperature.filters import kept_heats
from tuyere_training.tasks.tap_temperature.model import Model

TOLERANCES = (5.0, HIT, 15.0)  # °C
_MIN_RULE_SHARE = 0.05  # of the heats


def scores(rows: Predictions, outcomes: Sequence[Outcome]) -> list[Score]:
    # A cold heat costs the most, and a model that stays near the mean reads too high there.
    coldest = rows[np.argsort(rows.truth, kind="stable")[: max(len(rows.truth) // 10, 1)]]
    scores = [*rows.scores(*TOLERANCES), coldest.score("Bias on the coldest tenth, °C", bias)]
    warnings = [each["warnings"] for each in outcomes if not isinstance(each, Withheld)]
    for code, name in {"unusual": "Flagged as unusual", "probe_doubted": "Probe doubted"}.items():
        flagged = np.array([any(each["code"] == code for each in own) for own in warnings])
        scores.append(percent_score(rows.target, f"{name}, % of answers", flagged))
    return scores


def gains(rows: Predictions, variants: Mapping[str, Floats]) -> Table:
    """`variants` are other predictions of the test heats, by name."""
    every = {"As served": rows} | {n: replace(rows, value=each) for n, each in variants.items()}
    return Table(
        "The gain over the naive answer",
        "The naive MAE less the model's, on the same test heats. Where the 95 % interval takes in "
        "zero, the gain may be chance. Skill is 1 − MAE / naive MAE.",
        ("Model", "MAE, °C", "Gain, °C (95 % interval)", "Skill"),
        [
            (n, f"{e.mae.model:.2f}", e.gain.shown(2), measures.shown(e.skill, 2))
            for n, e in every.items()
        ],
    )


def energy(model: Model | None, unit: ArcFurnace) -> tuple[str, list[Table]]:
    """A note on what the advice will rest on, and the figures behind it if there are any."""
    effect = model and EnergyEffect.of(model.space, unit, model.held_out.usual_roughness)
    unshown = f"The heats do not show what {unit.energy} does"
    if effect and effect.is_shown:
        note = f"Advice rests on the heats: {effect.least:.3g} °C for a unit of {unit.energy}."
    elif stated := unit.kelvin_per_unit:
        note = f"{unshown}, so advice rests on the stated {stated:g} °C for a unit."
    else:
        note = f"{unshown}. For advice, state its kelvin_per_unit in the plant file."
    if not (model and effect):
        return note, []
    rising = ", ".join(heating_inputs(model.space.names, unit))
    rows = [
        ("Temperature on energy: the least", f"{effect.least:z.3g}"),
        ("Energy on temperature: the most", f"{effect.most:.3g}" if effect.least > 0 else "any"),
    ]
    rows += [("Stated", f"{unit.kelvin_per_unit:g}")] if unit.kelvin_per_unit else []
    text = (
        "A melter gives more energy to a heat that he knows to be cold, so a regression "
        "understates its effect, and the reverse regression overstates it. The heats show the "
        f"effect if the second is at most {MAX_RATIO:g} times the first. These inputs are taken "
        f"to rise with the energy: {rising}."
    )
    return note, [Table("Energy to target", text, ("Regression", "°C for a unit"), rows)]


def claims(model: Model, rows: Predictions, seed: int) -> Table:
    """The scores that filtering the test heats, as the papers do, would give."""

    def line(name: str, kept: Predictions) -> tuple[str, ...]:
        errors = f"{kept.mae.model:.2f}", f"{kept.mae.naive:.2f}"
        return name, f"{len(kept.truth):,}", *errors, f"{kept.hit_rate(HIT).model:.0f}"

    heats = model.heats
    keeping = kept_heats(model.space.table(heats.values), heats.temperature, seed)
    tested = {str(cut): kept[heats.split.test] for cut, kept in keeping.items()}
    tested = {"Nothing removed: the true score": np.ones(len(rows.truth), bool)} | tested
    return Table(
        "What removing test heats would have claimed",
        "These are not the model's scores. The papers filter all heats, by their measured "
        "temperature too, before they test. A plant cannot: it does not know that temperature when "
        "it asks. The naive answer improves by the same trick.",
        ("Filter and share", "Test heats left", "MAE, °C", "Naive MAE", f"Within ±{HIT:g}, %"),
        [line(name, rows[kept]) for name, kept in tested.items() if kept.any()],
    )


def rules(model: Model, rows: Predictions) -> Table:
    """The ranges of the inputs in which the model's errors are large or small."""
    heats, usual = model.heats, [each.usual for each in model.space.inputs]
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
