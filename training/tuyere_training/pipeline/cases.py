"""The questions and answers that a bundle keeps, to be replayed whenever it is loaded."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from tuyere_models.core.times import SECOND
from tuyere_models.core.withheld import Withheld
from tuyere_models.data.samples import Samples, count
from tuyere_models.runtime.bundle import Case, Description
from tuyere_models.runtime.graphs import OnnxGraph
from tuyere_models.runtime.task import Question
from tuyere_models.tasks import TASKS
from tuyere_training.pipeline.evaluation import spread_out

_CASES = 3
_MAX_SAMPLES = 300_000  # in a case; three days of sixteen tags at one second are four million
_THINNING_SECONDS = (2, 5, 10, 20, 30, 60)  # no model has a finer step than the last


def recorded_cases(
    description: Description, graphs: Mapping[str, bytes], questions: Sequence[Question]
) -> list[Case]:
    """The exported model's unguarded answers to a few evenly spaced questions."""
    loaded = {name: OnnxGraph(content) for name, content in graphs.items()}
    task = TASKS[description.task](description.settings, loaded)
    cases = []
    for first in spread_out(len(questions), _CASES):
        # A guard may answer where the model does not, and a withheld answer tests no graph.
        for question in questions[first:]:
            question = replace(question, samples=_thinned(question.samples))
            if not isinstance(outcome := task.unguarded(question), Withheld):
                cases.append(Case.of(question, outcome))
                break
    return cases


def _thinned(samples: Samples) -> Samples:
    """If there are too many samples, keeps only each tag's last one in every few seconds."""
    fewer = samples
    for seconds in _THINNING_SECONDS:
        if count(fewer) > _MAX_SAMPLES:
            fewer = {
                tag: each[np.diff((each.time - 1) // (seconds * SECOND), append=np.inf) > 0]
                for tag, each in samples.items()
            }
    return fewer
