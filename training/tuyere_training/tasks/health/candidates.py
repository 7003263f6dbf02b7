"""The methods that may be served, and the choice among them."""

from dataclasses import dataclass
from functools import lru_cache, partial

from tuyere_models.core.arrays import Ints
from tuyere_models.tasks.health.task import RULE
from tuyere_training.learners.export import Exportable
from tuyere_training.pipeline.evaluation import Split, spread_out
from tuyere_training.pipeline.fitted import Candidate, Job, listed
from tuyere_training.tasks.health.dataset import Dataset, furnace_dataset, run_with_upsets
from tuyere_training.tasks.health.labels import Labelled
from tuyere_training.tasks.health.scoring import measures

NETWORKS = ("tcn", "cnn", "lstm", "elm")
METHODS = (*NETWORKS, RULE)
# These furnaces are mixed into tuning, so that a network tuned on a calm history forgets no upset.
REHEARSAL_SEEDS = range(1000, 1012)
# The rubric knows little that the pretrained weights do not, so it gets fewer steps.
STEPS, RUBRIC_STEPS = 600, 150
MAX_VALIDATION_MINUTES = 10_000
NAIVE_TITLE, _TUNED = "The rule (naive)", "tuned"


@dataclass(frozen=True)
class Choice:
    method: str
    model: Exportable | None  # None for the rule
    candidates: list[Candidate]
    notes: list[str]


def choose(job: Job, history: Labelled, recorded: Ints, split: Split) -> Choice:
    models: dict[str, Exportable | None] = {NAIVE_TITLE: None}
    method = NETWORKS[0] if job.method == "auto" else job.method
    if method != RULE:
        models |= fit_networks(job, method, history.dataset(recorded[split.training][-1]))
    minutes = recorded[split.validation]
    minutes = minutes[spread_out(len(minutes), MAX_VALIDATION_MINUTES)]
    graded = history.graded(minutes, list(models.values()))
    scored = [measures(history.grades[minutes], grades) for grades in graded]
    # Accuracy alone would overlook the rare grades, and macro F1 alone depends on a few minutes.
    errors = {
        name: 1 - (each["Accuracy"][0] + each["Macro F1"][0]) / 2 if "Accuracy" in each else 1.0
        for name, each in zip(models, scored, strict=True)
    }
    best, notes = list(models)[-1], []
    if history.by_plant and "Accuracy" in scored[0]:
        eligible = [name for name in models if models[name] or job.method in ("auto", RULE)]
        best = min(eligible, key=errors.__getitem__)
        if job.method == "auto" and best == NAIVE_TITLE:
            notes.append("No network beat the rule on the validation minutes, so it is served.")
        elif errors[best] > errors[NAIVE_TITLE]:
            notes.append("This network lost to the rule on the validation minutes.")
    elif best != NAIVE_TITLE:
        notes.append("Only a plant's own grades can choose between the rule and a network.")
    if best != NAIVE_TITLE:
        notes.append("The network starts from weights that were trained on simulated furnaces.")
    return Choice(method if models[best] else RULE, models[best], listed(errors, best), notes)


def fitted_again(job: Job, chosen: Choice, history: Labelled) -> Exportable | None:
    """The chosen candidate, from all the labels."""
    if not (title := next(each.name for each in chosen.candidates if each.chosen)).endswith(_TUNED):
        return chosen.model
    return fit_networks(job, chosen.method, history.whole)[title]


def fit_networks(job: Job, method: str, own: Dataset) -> dict[str, Exportable]:
    """The pretrained network and, if there are labels, the one tuned on them, by their titles."""
    # Imported here, so that the other tasks and the rule do not wait for torch.
    from tuyere_training.learners.torch_export import TorchModel
    from tuyere_training.tasks.health.learning import tune
    from tuyere_training.tasks.health.networks import SHAPES, AdaptedClassifier, pretrained

    start, drifts = pretrained(method), bool(own.drifts[0])
    networks = {"as pretrained": AdaptedClassifier(start)}
    if own.grades.any():
        job.progress("Simulating upsets to rehearse", 0, 1)
        rehearsal = _rehearsal(REHEARSAL_SEEDS, drifts)
        job.progress("Simulating upsets to rehearse", 1, 1)
        steps, progress = RUBRIC_STEPS if drifts else STEPS, partial(job.progress, "Tuning")
        networks[_TUNED] = tune(start, own, rehearsal, steps, job.seed, progress)
    return {f"{method.upper()}, {n}": TorchModel(each, SHAPES) for n, each in networks.items()}


@lru_cache(maxsize=2)
def _rehearsal(seeds: range, drifts: bool) -> Dataset:
    return Dataset.joined(
        [furnace_dataset(seed, run_with_upsets(seed, 2, 4), drifts) for seed in seeds]
    )
