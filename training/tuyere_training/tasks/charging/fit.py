"""From a plant's history to a charging policy, with the models that it was trained on."""

from dataclasses import replace
from functools import partial

import numpy as np

from tuyere_models.core.errors import InputError
from tuyere_models.core.times import HOUR
from tuyere_models.plant.blast_furnace import BlastFurnace
from tuyere_models.runtime.task import Question
from tuyere_models.tasks.charging import trial
from tuyere_models.tasks.charging.advising import embedded_graphs
from tuyere_models.tasks.charging.levels import GAS_USE, LEVELS, TOP, WALL, hours_of, minutes_until
from tuyere_models.tasks.charging.matrix_history import MatrixHistory
from tuyere_models.tasks.charging.objective import TopHeat
from tuyere_models.tasks.charging.policy import LearningPolicy
from tuyere_models.tasks.charging.prior import Prior
from tuyere_models.tasks.charging.task import NO_BOUNDS, Charging, ChargingSettings
from tuyere_models.tasks.forecast.task import embedded_forecast
from tuyere_models.tasks.health.task import HealthSettings
from tuyere_training.learners.export import Exportable
from tuyere_training.pipeline.evaluation import Split, spread_out
from tuyere_training.pipeline.fitted import Fitted, Job, Trainer, listed, with_refit
from tuyere_training.pipeline.on_demand import OnDemand
from tuyere_training.tasks.charging import requirements, scoring
from tuyere_training.tasks.charging.calibration import MIN_HOURS, Calibration
from tuyere_training.tasks.charging.embedded_models import EMBEDDED, EmbeddedModels
from tuyere_training.tasks.charging.grade_prices import GradePrices
from tuyere_training.tasks.charging.pretrained import prior_network

METHODS = ("td3", "ddpg", "search", "hold")
FUTURES, CHECKS = 60, 20
_TESTED = (
    "These are all the changes of matrix. Each was predicted from the simulated furnaces and from "
    "the changes before it, and nothing was chosen on them."
)


def fit(job: Job) -> Fitted:
    records, unit = job.records, BlastFurnace.of(job.records.unit)
    if not (bounds := unit.matrix_bounds):
        raise InputError(NO_BOUNDS)
    chute, embedded = unit.chute, EmbeddedModels(job)
    charged = MatrixHistory.of(records.events, chute, bounds).lasting()
    ends = requirements.usable_hours(records, charged, chute)
    split, charged = Split(len(ends)), charged.after(int(ends[0])).until(int(ends[-1]))
    learned = slice(None) if job.refit else split.before_test
    in_force, until = charged.tables[charged.in_force(ends)], int(ends[learned][-1])
    starts = requirements.legal(in_force[split.test], bounds)
    network = prior_network()
    prior = Prior(network, requirements.usual_profile(in_force[learned], chute), chute)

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
    good = (~np.isnan(hours.levels[learned, :WALL])).sum(axis=0)
    if good.min() < MIN_HOURS:
        few = f"{good.min()} good hours at normal blast in the training rows"
        raise InputError(f"{LEVELS[good.argmin()]} has {few}, and needs {MIN_HOURS}")
    running = np.flatnonzero(~np.isnan(hours.levels[:, :WALL]).any(axis=1))
    if not len(unseen := running[running >= split.test.start]):
        raise InputError(f"no hour of the test rows has good values of {', '.join(LEVELS[:WALL])}")

    job.progress("Measuring the changes of matrix", 0, 1)
    own = Calibration.of(hours.part(learned), charged.until(until), prior)
    tested = scoring.effects(hours, charged, prior, own)
    requirements.require_changes(len(tested[GAS_USE].truth))
    usual_top = normal.levels[LEVELS[TOP]] + own.usual_levels[TOP]
    top = TopHeat(usual_top=usual_top, top_scatter=own.top_scatter)
    precisions = own.wander.precisions(own.timing)
    policy = LearningPolicy(prior, own.belief, top, precisions, bounds, unit.step_limits)

    method = "td3" if job.method == "auto" else job.method
    models: dict[str, Exportable] = {"prior": network, **embedded.models}
    if method in ("td3", "ddpg"):
        # Here, since torch takes seconds to import and the other methods do without it.
        from tuyere_training.tasks.charging.tuning import plant_episode, tuned_actor

        rows = running[ends[running] <= until - 4 * HOUR]
        at, classifier = ends[rows[spread_out(len(rows), FUTURES)]], models.get("health.health")
        grades = GradePrices.of(forecast, normal, classifier, signals, at)
        offsets = np.array([own.offsets(row) for row in np.searchsorted(ends, grades.at)])
        tables = requirements.legal(in_force, bounds)
        progress = partial(job.progress, f"Tuning {method}")
        episodes = partial(plant_episode, policy, tables, offsets, grades)
        models = {"actor": tuned_actor(method, episodes, job.seed, progress), **models}

    settings = ChargingSettings(
        method=method,
        chute=chute,
        usual_profile=prior.usual.tolist(),
        usual_levels=own.usual_levels.tolist(),
        timing=own.timing,
        wander=own.wander,
        top=top,
        gram=own.belief.gram.tolist(),
        moment=own.belief.moment.tolist(),
        changes=own.belief.changes,
        learned=until,
        **own.rare_moves(hours.part(learned)),
        **embedded.settings,
    )
    task = Charging(settings.model_dump(), models)
    asked = ends[unseen[spread_out(len(unseen), CHECKS)]].tolist()

    def question(number: int) -> Question:
        stored = records.question(asked[number], task.needs)
        return replace(stored, events=[requirements.event_on_grid(e, chute) for e in stored.events])

    outcomes = [task.answer(question(n)) for n in range(len(asked))]
    evidence = trial.evidence(policy.options(starts[0], np.zeros(len(LEVELS))), 0)
    policies = {method: task.trained_policy(unit), "search": policy} if method != "hold" else {}
    series = signals.only(
        name for name, measured in zip(LEVELS, precisions, strict=True) if measured
    )
    spans, error = split.spans(ends), tested[GAS_USE].mae
    return Fitted(
        method=method,
        step=HOUR,
        inputs={name: each.value[each.time <= until] for name, each in series.items()},
        settings=settings,
        models=models,
        splits=with_refit(spans) if job.refit else spans,
        candidates=listed({method: error.model}, method),
        scores=[each.mae for each in tested if len(each.truth)],
        lost_to_naive=method != "hold" and tested[GAS_USE].gain.mean < 0,
        rests_on_simulator=method != "hold" and trial.is_trial(evidence),
        naive="that a change of matrix has no effect, in which case one may as well hold it",
        checks=OnDemand(lambda n: (question(n), outcomes[n]), range(len(asked))),
        figures=[scoring.effects_figure(tested)],
        notes=[*embedded.notes, *scoring.evidence_notes(evidence, own.belief)],
        tables=[scoring.prospects(policies, starts)] if policies else [],
        tested=_TESTED,
    )


TRAINER = Trainer(METHODS, fit, reads_event_log=True, builds_on=tuple(EMBEDDED))
