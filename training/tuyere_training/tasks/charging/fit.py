"""From a plant's history to a charging policy, with the models that it was trained on."""

from dataclasses import replace
from functools import partial

import numpy as np

from tuyere_models.core.arrays import Floats, Ints
from tuyere_models.core.errors import InputError
from tuyere_models.core.times import HOUR
from tuyere_models.plant.blast_furnace import BlastFurnace
from tuyere_models.plant.matrix_bounds import violations
from tuyere_models.runtime.task import Question
from tuyere_models.tasks.charging import setback
from tuyere_models.tasks.charging.levels import (
    GAS_USE,
    LEVELS,
    TOP,
    WALL,
    Hours,
    hours_of,
    minutes_until,
)
from tuyere_models.tasks.charging.matrix_history import MatrixHistory
from tuyere_models.tasks.charging.objective import Margins
from tuyere_models.tasks.charging.placement import centre_load, matrix_of, paper_bounds
from tuyere_models.tasks.charging.policy import Policy
from tuyere_models.tasks.charging.response import REMEMBERED_HOURS
from tuyere_models.tasks.charging.task import Charging, ChargingSettings, embedded_graphs
from tuyere_models.tasks.forecast.task import embedded_forecast
from tuyere_models.tasks.health.task import HealthSettings
from tuyere_training.learners.export import Exportable
from tuyere_training.pipeline.evaluation import Split, spread_out
from tuyere_training.pipeline.fitted import Fitted, Job, Trainer, listed, with_refit
from tuyere_training.pipeline.on_demand import OnDemand
from tuyere_training.tasks.charging.embedded_models import EMBEDDED, EmbeddedModels
from tuyere_training.tasks.charging.ensemble import MIN_HOURS, Ensemble, fit_ensemble
from tuyere_training.tasks.charging.requirements import event_on_grid, legal, on_grid, usable_hours
from tuyere_training.tasks.charging.scoring import effects, effects_figure, prospects

METHODS = ("td3", "ddpg", "search", "hold")
MIN_SCORED_CHANGES = 4  # changes in the validation rows, and in the test rows
# The actor gets this many decisions to learn from for each change of matrix in the history.
DECISIONS_A_CHANGE, MAX_DECISIONS = 40, 8000
STARTS, CHECKS = 200, 30
_MAX_LOAD_PERCENTILE = 90  # of the hours' centre loads; advice may not go above it
_RARE_RISE_PERCENTILE = 97.5  # of chance rises of pressure drop; above it a step is taken back


def fit(job: Job) -> Fitted:
    records, unit = job.records, BlastFurnace.of(job.records.unit)
    bounds = paper_bounds(unit)
    embedded, charged = EmbeddedModels(job), MatrixHistory.of(records.events, bounds.chute, bounds)
    ends = usable_hours(records, charged)
    split, charged = Split(len(ends)), charged.after(int(ends[0]))
    embedded.train_missing(job)
    normal = HealthSettings.model_validate(embedded.settings["health"]).normal
    forecast = embedded_forecast(
        embedded.settings["forecast"], embedded_graphs(embedded.models, "forecast")
    )
    for name in LEVELS[:WALL]:
        if name not in normal.levels or name not in forecast.settings.signals:
            raise InputError(f"charging needs {name}, which its health or forecast model lacks")
    signals, end = records.signals, int(ends[-1])
    hours = hours_of(signals.minute_means(minutes_until(end, len(ends))), normal, end)
    good = (~np.isnan(hours.levels[split.training, :WALL])).sum(axis=0)
    if good.min() < MIN_HOURS:
        few = f"{good.min()} good hours at normal blast in the training rows"
        raise InputError(f"{LEVELS[good.argmin()]} has {few}, and needs {MIN_HOURS}")

    def fitted_on(part: slice, stage: str) -> Ensemble:
        job.progress(f"{stage} the response", 0, 1)
        own = Hours._make(each[part] for each in hours)
        return fit_ensemble(charged.until(int(own.ends[-1])), own, job.seed)

    tried = fitted_on(split.training, "Trying").response
    validated = effects(tried, charged, hours, split.validation)[GAS_USE]
    ensemble = fitted_on(split.before_test, "Fitting")
    tested = effects(ensemble.response, charged, hours, split.test)
    if min(len(validated.truth), len(tested[GAS_USE].truth)) < MIN_SCORED_CHANGES:
        raise InputError(
            f"the matrix must change {MIN_SCORED_CHANGES} times, with good data around, in each "
            "of the last two 15 % of the history, or what was learned cannot be checked"
        )
    error, naive = validated.mae.model, validated.mae.naive or 0.0
    method = job.method if job.method != "auto" else "td3" if error < naive else "hold"
    errors = {f"learned effects, for {method}": error, "no effect, for hold": naive}
    notes = list(embedded.notes)
    if job.method == "auto" and method == "hold":
        notes.append("The learned effects did not beat no effect on validation, so it only holds.")

    if job.refit:  # at once, since the scores need no policy and a policy takes minutes
        ensemble = fitted_on(slice(None), "Refitting")
    in_force = on_grid(charged.tables)[charged.in_force(hours.ends)]
    running = np.flatnonzero(~np.isnan(hours.levels[:, :WALL]).any(axis=1))
    learned, unseen = running[running < split.test.start], running[running >= split.test.start]
    learned = running if job.refit else learned
    if not len(unseen):
        raise InputError(f"no hour of the test rows has good values of {', '.join(LEVELS[:WALL])}")
    until = int(hours.ends[learned[-1]])
    margins = Margins(
        usual_top=normal.levels[LEVELS[TOP]],
        top_scatter=ensemble.top_scatter,
        heaviest_centre=float(np.percentile(centre_load(in_force[learned]), _MAX_LOAD_PERCENTILE)),
    )
    policy = Policy(ensemble.response, margins, bounds, unit.step_limits)
    unexplained = policy.response.unexplained(hours, charged.tables, charged.since)

    def offsets(rows: Ints) -> Floats:
        days = (unexplained[max(n + 1 - REMEMBERED_HOURS, 0) : n + 1] for n in rows)
        return np.array([policy.response.offsets(day) for day in days])

    models: dict[str, Exportable] = {**ensemble.models, **embedded.models}
    if method in ("td3", "ddpg"):
        # Here, since torch takes seconds to import and the other methods do without it.
        from tuyere_training.tasks.charging.agent import learn
        from tuyere_training.tasks.charging.environment import ChargingEnv, Starts, roll_forward

        past = charged.until(until)
        at = hours.ends[learned[spread_out(len(learned) - 4, STARTS)]]
        at, futures = roll_forward(forecast, signals, at, job.seed)
        starts = Starts(futures, legal(past.tables, unit), offsets(np.searchsorted(hours.ends, at)))
        environment = ChargingEnv(policy, starts, normal, models.get("health.health"))
        decisions = min(DECISIONS_A_CHANGE * len(past.since), MAX_DECISIONS)
        progress = partial(job.progress, f"Training {method}")
        models = {"actor": learn(method, environment, decisions, job.seed, progress), **models}

    rises = [setback.drop_rise(hours, at, at + 12 * HOUR) for at in hours.ends[learned[::4]]]
    rare_rise = np.nanpercentile(rises, _RARE_RISE_PERCENTILE)
    own = {
        "method": method,
        "response": ensemble.settings,
        "margins": margins,
        "rare_rise": rare_rise,
    }
    settings = ChargingSettings.model_validate(own | embedded.settings)
    task = Charging(settings.model_dump(), models)
    rows = unseen[spread_out(len(unseen), CHECKS)]
    asked = hours.ends[rows].tolist()

    def question(number: int) -> Question:
        stored = records.question(asked[number], task.needs)
        return replace(stored, events=list(map(event_on_grid, stored.events)))

    outcomes = [task.answer(question(n)) for n in range(len(asked))]
    rows = rows[[not violations(matrix_of(each), bounds) for each in in_force[rows]]]
    policies = {method: task.policy(unit), "search": policy} if method != "hold" else {}
    tables = [prospects(policies, in_force[rows], offsets(rows))] if len(rows) and policies else []
    series = signals.only(name for name in LEVELS if name in normal.levels)
    spans = split.spans(hours.ends)
    return Fitted(
        method=method,
        step=HOUR,
        inputs={name: each.value[each.time <= until] for name, each in series.items()},
        settings=settings,
        models=models,
        splits=with_refit(spans) if job.refit else spans,
        candidates=listed(errors, list(errors)[method == "hold"]),
        scores=[each.mae for each in tested if len(each.truth)],
        lost_to_naive=method != "hold" and tested[GAS_USE].gain.mean < 0,
        naive="that a change of matrix has no effect, in which case one may as well hold it",
        checks=OnDemand(lambda n: (question(n), outcomes[n]), range(len(asked))),
        figures=[effects_figure(tested)],
        notes=notes,
        tables=tables,
    )


TRAINER = Trainer(METHODS, fit, reads_event_log=True, builds_on=tuple(EMBEDDED))
