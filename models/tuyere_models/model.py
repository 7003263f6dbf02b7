"""A bundle made ready to answer: verified, loaded, and warmed by replaying its cases."""

import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from tuyere_models.bundle import Bundle, Manifest, recorded
from tuyere_models.errors import InputError, quoted
from tuyere_models.graphs import OnnxGraph
from tuyere_models.plant import Unit
from tuyere_models.task import Outcome, Question, Task, Withheld
from tuyere_models.tasks import RECIPES

# Sentences for people may be improved without making older bundles wrong.
_WORDING = {"reasons", "message", "label"}
REPLAY_SECONDS = 20  # a graph may hold a loop without end


@dataclass(frozen=True)
class Model:
    version: str
    manifest: Manifest
    task: Task
    graphs: dict[str, OnnxGraph] = field(default_factory=dict)

    def answer(self, question: Question) -> Outcome:
        try:
            return self.task.answer(question)
        except FloatingPointError:
            return Withheld("model_fault", "The model gave no finite number for this input.")

    def answer_all(self, questions: Sequence[Question]) -> list[Outcome]:
        try:
            return self.task.answer_all(questions)
        except FloatingPointError:  # which must cost only its own question the answer
            return [self.answer(question) for question in questions]

    def check_suits(self, unit: Unit) -> None:
        if unit.kind != self.task.kind:
            raise InputError(f"the bundle is for a unit of kind {self.task.kind}, not {unit.kind}")
        for each in self.manifest.inputs:
            own = unit.signal(each.name).unit
            if own and each.unit and own != each.unit:
                raise InputError(f"the bundle takes {each.name} in {each.unit}, not in {own}")
        if objection := self.task.objection(unit):
            raise InputError(objection)


def load_model(bundle: Bundle) -> Model:
    manifest = bundle.manifest
    task = RECIPES.get((manifest.task, manifest.recipe))
    if task is None:
        raise InputError(
            f"the bundle is for {quoted(manifest.task)} by recipe {manifest.recipe}, which this "
            "Tuyere lacks: serve it with the release that trained it, or a later one"
        )
    try:
        graphs = {name: OnnxGraph(content) for name, content in bundle.graphs.items()}
        model = Model(bundle.version, manifest, task(manifest.settings, graphs), graphs)
        answers = _replayed(model, bundle)
    except Exception as error:  # whatever a bundle makes the runtime or a task raise
        raise InputError(f"the bundle's model does not run: {str(error)[:300]}") from None
    for number, (case, answer) in enumerate(zip(bundle.cases.cases, answers, strict=True)):
        if not same_answer(case.answer, recorded(answer)):
            raise InputError(f"the bundle does not give the answer recorded in its case {number}")
    if all(isinstance(answer, Withheld) for answer in answers):
        raise InputError("the bundle's cases are all withheld, so they do not show that it runs")
    return model


def _replayed(model: Model, bundle: Bundle) -> list[Outcome]:
    def abort() -> None:
        for graph in model.graphs.values():
            graph.abort()

    watchdog = threading.Timer(REPLAY_SECONDS, abort)
    watchdog.start()
    try:
        return [model.task.unguarded(c.question(bundle.cases.unit)) for c in bundle.cases.cases]
    finally:
        watchdog.cancel()
        watchdog.join()
        if any(each.aborted for each in model.graphs.values()):
            raise TimeoutError(f"its cases take more than {REPLAY_SECONDS} s")


def same_answer(expected: Any, got: Any) -> bool:
    """Equal but for the last digit that an answer shows, which differs between processors."""
    if isinstance(expected, dict) and isinstance(got, dict):
        compared = got.keys() - _WORDING
        return expected.keys() == got.keys() and all(
            same_answer(expected[k], got[k]) for k in compared
        )
    if isinstance(expected, list) and isinstance(got, list):
        return len(expected) == len(got) and all(map(same_answer, expected, got))
    if isinstance(expected, float) and isinstance(got, float):
        shown = max(len(repr(number).partition(".")[2]) for number in (expected, got))
        return math.isclose(expected, got, rel_tol=1e-6, abs_tol=1.5 * 10 ** -max(shown, 2))
    return bool(expected == got)
