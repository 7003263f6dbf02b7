"""The methods that may be served, and the choice among them."""

from dataclasses import dataclass
from functools import lru_cache, partial

from tuyere_models.core.arrays import Ints
from tuyere_models.tasks.health.task import RULE
from tuyere_training.learners.export import Exportable
from tuyere_training.pipeline.evaluation import Split, spread_out
from tuyere_training.pipeline.fitted import Candidate, Job
from tuyere_training.tasks.health.dataset import Lessons, furnace_lessons, lived
from tuyere_training.tasks.health.labelled import Labelled
from tuyere_training.tasks.health.scoring import measures

NETWORKS = ("tcn", "cnn", "lstm", "elm")
METHODS = (*NETWORKS, RULE)
# Simulated afresh for each training, so that tuning on a calm history forgets no upset.
REHEARSED_SEEDS = range(1000, 1012)
# The rubric knows little that the pretrained weights do not, so its labels get a light touch.
STEPS, RUBRIC_STEPS = 600, 150
MAX_VALIDATION_MINUTES = 10_000


@dataclass(frozen=True)
class Contender:
    name: str
    method: str
    graph: Exportable | None = None


def choose(
    job: Job, history: Labelled, recorded: Ints, split: Split
) -> tuple[Contender, list[Candidate], list[str]]:
    contenders = [Contender("The rule (naive)", RULE)]
    if job.method != RULE:
        contenders += networks(job, history.lessons(recorded[split.training][-1]))
    minutes = recorded[split.validation]
    minutes = minutes[spread_out(len(minutes), MAX_VALIDATION_MINUTES)]
    judged = [
        measures(history.grades[minutes], grades)
        for grades in history.graded(minutes, [each.graph for each in contenders])
    ]
    # Accuracy alone would overlook the rare grades, and macro F1 alone hangs on a few minutes.
    errors = [
        1 - (each["Accuracy"][0] + each["Macro F1"][0]) / 2 if "Accuracy" in each else 1.0
        for each in judged
    ]
    best, notes = len(contenders) - 1, []
    if history.by_plant and "Accuracy" in judged[0]:
        eligible = range(job.method not in ("auto", RULE), len(contenders))
        best = min(eligible, key=errors.__getitem__)
        if job.method == "auto" and best == 0:
            notes.append("No network beat the rule on the validation minutes, so it is served.")
        elif errors[best] > errors[0]:
            notes.append("This network lost to the rule on the validation minutes.")
    elif best:
        notes.append("Only a plant's own grades can choose between the rule and a network.")
    if best:
        notes.append("The network starts from weights that were trained on simulated furnaces.")
    candidates = [
        Candidate(each.name, error, each is contenders[best])
        for each, error in zip(contenders, errors, strict=True)
    ]
    return contenders[best], candidates, notes


def networks(job: Job, own: Lessons) -> list[Contender]:
    # Imported here, so that the other tasks and the rule do not wait for torch.
    from tuyere_training.learners.torch_export import TorchModel
    from tuyere_training.tasks.health.learning import tune
    from tuyere_training.tasks.health.networks import SHAPES, Fitting, pretrained

    method, drifts = "tcn" if job.method == "auto" else job.method, bool(own.drifts[0])
    start = pretrained(method)
    fittings = {"as pretrained": Fitting(start)}
    if own.grades.any():
        job.progress("Simulating upsets to rehearse", 0, 1)
        rehearsal = _rehearsal(REHEARSED_SEEDS, drifts)
        job.progress("Simulating upsets to rehearse", 1, 1)
        steps, progress = RUBRIC_STEPS if drifts else STEPS, partial(job.progress, "Tuning")
        fittings["tuned"] = tune(start, own, rehearsal, steps, job.seed, progress)

    return [
        Contender(f"{method.upper()}, {name}", method, TorchModel(each, SHAPES))
        for name, each in fittings.items()
    ]


@lru_cache(maxsize=2)
def _rehearsal(seeds: range, drifts: bool) -> Lessons:
    return Lessons.joined([furnace_lessons(seed, lived(seed, 2, 4), drifts) for seed in seeds])
