"""From some blows to a whole model: its gate, its networks, its thresholds and its countdown."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from tuyere_models.core.arrays import Floats
from tuyere_models.core.errors import InputError
from tuyere_models.scoring.chance import is_clear_gain
from tuyere_models.tasks.slag_endpoint.evidence import Course
from tuyere_models.tasks.slag_endpoint.pictures import Region
from tuyere_models.tasks.slag_endpoint.task import SlagEndpoint, SlagSettings
from tuyere_training.learners.export import Exportable
from tuyere_training.pipeline.fitted import Candidate
from tuyere_training.tasks.slag_endpoint.blows import Blows
from tuyere_training.tasks.slag_endpoint.dataset import Lesson, lesson_of, timed_phases
from tuyere_training.tasks.slag_endpoint.familiar import learn_familiar
from tuyere_training.tasks.slag_endpoint.grnn import grnns
from tuyere_training.tasks.slag_endpoint.held_out import Chosen, choose
from tuyere_training.tasks.slag_endpoint.timing import Seen, learn_countdown, learn_threshold

METHODS = {"grnn": "GRNN", "bp": "BP network", "ga-elman": "GA Elman network"}
_CLEARLY = 2  # standard errors of the blows' paired errors


@dataclass(frozen=True)
class Learned:
    method: str
    settings: SlagSettings
    nets: dict[str, Exportable]
    candidates: list[Candidate]
    seen: list[Seen]

    @property
    def task(self) -> SlagEndpoint:
        return SlagEndpoint(self.settings.model_dump(), self.nets)


def learn(
    blows: Blows, methods: Sequence[str], region: Region, seed: int, step: Callable[[], None]
) -> Learned:
    """The first of the methods is kept unless another is clearly better. `step` marks progress."""
    limits, distance = learn_familiar(blows, np.random.default_rng(seed))
    end = len(blows.classes) - 1
    seen = [Seen(each, Course.of(each.readings, limits, distance), end) for each in blows.each]
    seen = [each for each in seen if len(each.labels) and (not blows.timed or end in each.labels)]
    if len(seen) < 2:
        raise InputError(
            "in nearly every blow, the frames that matter are dark, saturated or stuck"
        )
    main = "blow" if blows.timed else "frame"
    lessons = {graph: _lesson(blows, seen, graph) for graph in {main, "frame"}}

    trials, errors = {}, {}
    for name in methods:
        trial = trials[name] = _chosen(name, lessons[main], seed)
        errors[name] = _call(seen, trial, main)[1] if blows.timed else trial.errors[trial.setting]
        step()
    better = [
        name for name in methods if is_clear_gain(errors[methods[0]] - errors[name], _CLEARLY)
    ]
    method = min(better, key=lambda name: errors[name].mean(), default=methods[0])

    chosen, countdown = {main: trials[method]}, None
    thresholds = {"frame": 0.5} if blows.staged else None
    if blows.timed:
        chosen["frame"] = _chosen(method, lessons["frame"], seed)
        thresholds = {graph: _call(seen, each, graph)[0] for graph, each in chosen.items()}
        countdown = learn_countdown(seen, *(each.outputs[:, -1] for each in chosen.values()))
    settings = SlagSettings(
        classes=blows.classes,
        region=region,
        limits=limits,
        thresholds=thresholds,
        countdown=countdown,
    )
    candidates = [
        Candidate(
            f"{METHODS[name]}, {setting}",
            float(each.mean()),
            chosen=(name, setting) == (method, trial.setting),
        )
        for name, trial in trials.items()
        for setting, each in trial.errors.items()
    ]
    nets = {graph: each.net for graph, each in chosen.items()} | {"distance": distance}
    return Learned(method, settings, nets, candidates, seen)


def _chosen(method: str, lesson: Lesson, seed: int) -> Chosen:
    if method == "grnn":
        return choose(grnns, lesson, seed)
    from tuyere_training.tasks.slag_endpoint import neural  # torch takes seconds to import

    return choose(neural.bp if method == "bp" else neural.ga_elman, lesson, seed)


def _lesson(blows: Blows, seen: Sequence[Seen], graph: str) -> Lesson:
    parts = []
    for each in seen:
        course, labels = each.course, each.labels
        x = course.with_past(np.arange(len(labels))) if graph == "blow" else course.features
        untimed = (labels, np.zeros(len(labels)))
        phases = timed_phases(labels, course.blown, each.end) if blows.timed else untimed
        parts.append((x, labels, *phases))
    x, labels, phase, left = (np.concatenate(column) for column in zip(*parts, strict=True))
    return lesson_of(x, labels, phase, left, [len(part[0]) for part in parts], len(blows.classes))


def _call(seen: Sequence[Seen], chosen: Chosen, graph: str) -> tuple[float, Floats]:
    edges = np.cumsum([len(each.labels) for each in seen])[:-1]
    endpoint = np.split(chosen.outputs[:, seen[0].end], edges)
    if graph == "blow":
        asked = [each.course.has_past(np.arange(len(each.labels))) for each in seen]
        endpoint = [p * is_asked for p, is_asked in zip(endpoint, asked, strict=True)]
    return learn_threshold(seen, endpoint)
