"""From some blows to a whole model: its gate, its networks, its thresholds and its countdown."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from tuyere_models.core.arrays import Floats
from tuyere_models.core.errors import InputError
from tuyere_models.scoring.chance import is_clear_gain
from tuyere_models.tasks.slag_endpoint.pictures import Region
from tuyere_models.tasks.slag_endpoint.task import SlagEndpoint, SlagSettings
from tuyere_training.learners.export import Exportable
from tuyere_training.pipeline.evaluation import first_unless_beaten
from tuyere_training.pipeline.fitted import Candidate, listed
from tuyere_training.tasks.slag_endpoint.blows import Blows
from tuyere_training.tasks.slag_endpoint.dataset import Dataset, Method, dataset_of, timed_phases
from tuyere_training.tasks.slag_endpoint.gate import learn_gate
from tuyere_training.tasks.slag_endpoint.grnn import grnns
from tuyere_training.tasks.slag_endpoint.timing import GatedBlow, learn_countdown, learn_threshold

METHODS = {"grnn": "GRNN", "bp": "BP network", "ga-elman": "GA Elman network"}
_CLEARLY = 2  # standard errors of the blows' paired errors
FOLDS = 5
_EACH_ALONE = 10  # with no more blows than this, each is a fold


@dataclass(frozen=True)
class Choice:
    setting: str
    net: Exportable  # fitted to every blow
    outputs: Floats  # for each row of the dataset, from a network that had not seen its blow
    errors: dict[str, Floats]  # each setting's Brier score on each blow


@dataclass(frozen=True)
class Model:
    method: str
    settings: SlagSettings
    networks: dict[str, Exportable]
    candidates: list[Candidate]
    seen: list[GatedBlow]

    @property
    def task(self) -> SlagEndpoint:
        return SlagEndpoint(self.settings.model_dump(), self.networks)


def learn(
    blows: Blows, methods: Sequence[str], region: Region, seed: int, step: Callable[[], None]
) -> Model:
    """The first of the methods is kept unless another is clearly better. `step` marks progress."""
    limits, distance = learn_gate(blows, np.random.default_rng(seed))
    end = len(blows.classes) - 1
    seen = [GatedBlow(each, limits, distance, end) for each in blows.each]
    seen = [each for each in seen if len(each.labels) and (not blows.timed or end in each.labels)]
    if len(seen) < 2:
        raise InputError(
            "in nearly every blow, the frames that matter are dark, saturated or stuck"
        )
    main = "blow" if blows.timed else "frame"
    datasets = {graph: _dataset(blows, seen, graph) for graph in {main, "frame"}}

    trials, errors = {}, {}
    for name in methods:
        trial = trials[name] = _chosen(name, datasets[main], seed)
        errors[name] = _call(seen, trial, main)[1] if blows.timed else trial.errors[trial.setting]
        step()
    method = first_unless_beaten(errors, lambda own, first: is_clear_gain(first - own, _CLEARLY))

    chosen, countdown = {main: trials[method]}, None
    thresholds = {"frame": 0.5} if blows.staged else None
    if blows.timed:
        chosen["frame"] = _chosen(method, datasets["frame"], seed)
        thresholds = {graph: _call(seen, each, graph)[0] for graph, each in chosen.items()}
        countdown = learn_countdown(seen, *(each.outputs[:, -1] for each in chosen.values()))
    settings = SlagSettings(
        classes=blows.classes,
        region=region,
        limits=limits,
        thresholds=thresholds,
        countdown=countdown,
    )
    brier_scores = {
        f"{METHODS[name]}, {setting}": float(each.mean())
        for name, trial in trials.items()
        for setting, each in trial.errors.items()
    }
    candidates = listed(brier_scores, f"{METHODS[method]}, {trials[method].setting}")
    networks = {graph: each.net for graph, each in chosen.items()} | {"distance": distance}
    return Model(method, settings, networks, candidates, seen)


def _chosen(method: str, dataset: Dataset, seed: int) -> Choice:
    if method == "grnn":
        return choose(grnns, dataset, seed)
    from tuyere_training.tasks.slag_endpoint import neural  # torch takes seconds to import

    return choose(neural.bp if method == "bp" else neural.ga_elman, dataset, seed)


def _dataset(blows: Blows, seen: Sequence[GatedBlow], graph: str) -> Dataset:
    parts = []
    for each in seen:
        frames, labels = each.frames, each.labels
        x = frames.with_past(np.arange(len(labels))) if graph == "blow" else frames.features
        untimed = (labels, np.zeros(len(labels)))
        phases = timed_phases(labels, frames.blown, each.end) if blows.timed else untimed
        parts.append((x, labels, *phases))
    x, labels, phase, left = (np.concatenate(column) for column in zip(*parts, strict=True))
    return dataset_of(x, labels, phase, left, [len(part[0]) for part in parts], len(blows.classes))


def _call(seen: Sequence[GatedBlow], chosen: Choice, graph: str) -> tuple[float, Floats]:
    """The threshold at which that graph calls the end point, and the call's cost in each blow."""
    edges = np.cumsum([len(each.labels) for each in seen])[:-1]
    endpoint = np.split(chosen.outputs[:, seen[0].end], edges)
    if graph == "blow":
        asked = [each.frames.has_past(np.arange(len(each.labels))) for each in seen]
        endpoint = [p * is_asked for p, is_asked in zip(endpoint, asked, strict=True)]
    return learn_threshold(seen, endpoint)


def choose(method: Method, dataset: Dataset, seed: int) -> Choice:
    """Chooses the method's setting on whole blows that its networks have not seen."""
    blows = dataset.blow.max() + 1
    # The blows take turns, so that every fold spans the history.
    fold = np.arange(blows) % (blows if blows <= _EACH_ALONE else FOLDS)
    thin = dataset.thinned(np.random.default_rng(seed))
    fitted = {each: method(thin[fold[thin.blow] != each], seed) for each in np.unique(fold)}
    classes = np.eye(dataset.targets.shape[1] - 1)
    squares: dict[str, Floats] = defaultdict(lambda: np.zeros(blows))
    for each, nets in fitted.items():
        unseen = thin[fold[thin.blow] == each]
        for setting, net in nets.items():
            missed = ((net(unseen.x)[:, :-1] - classes[unseen.label]) ** 2).sum(axis=1)
            squares[setting] += np.bincount(unseen.blow, missed * unseen.weight, blows)
    frames = np.maximum(np.bincount(thin.blow, thin.weight, blows), 1)
    errors = {setting: each / frames for setting, each in squares.items()}
    setting = min(errors, key=lambda name: errors[name].mean())
    outputs = np.empty((len(dataset.x), dataset.targets.shape[1]))
    for each, nets in fitted.items():
        rows = fold[dataset.blow] == each
        outputs[rows] = nets[setting](dataset.x[rows])
    return Choice(setting, method(thin, seed)[setting], outputs, errors)
