"""The questions and answers that a bundle keeps, to be replayed whenever it is loaded."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from tuyere_models.bundle import Case, Description
from tuyere_models.graphs import OnnxGraph
from tuyere_models.samples import Samples, count
from tuyere_models.task import Outcome, Question
from tuyere_models.tasks import TASKS
from tuyere_models.times import SECOND
from tuyere_training.evaluation import spread_out

_CASES = 3
_ENOUGH_SAMPLES = 300_000  # in a case; three days of sixteen tags at one second are four million
_THINNING_SECONDS = (2, 5, 10, 20, 30, 60)  # no model has a finer step than the last


def recorded_cases(
    description: Description,
    graphs: Mapping[str, bytes],
    answered: Sequence[tuple[Question, Outcome]],
) -> list[Case]:
    """A few of the trained model's answers. A thinned question gets the export's own."""
    cases = []
    for row in spread_out(len(answered), _CASES):
        question, outcome = answered[row]
        if count(fewer := _thinned(question.samples)) < count(question.samples):
            loaded = {name: OnnxGraph(content) for name, content in graphs.items()}
            question = replace(question, samples=fewer)
            outcome = TASKS[description.task](description.settings, loaded).answer(question)
        cases.append(Case.of(question, outcome))
    return cases


def _thinned(samples: Samples) -> Samples:
    """No more than is needed, to each tag's last sample in every few seconds."""
    fewer = samples
    for seconds in _THINNING_SECONDS:
        if count(fewer) > _ENOUGH_SAMPLES:
            fewer = {
                tag: each[np.diff((each.time - 1) // (seconds * SECOND), append=np.inf) > 0]
                for tag, each in samples.items()
            }
    return fewer
