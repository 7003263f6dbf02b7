"""Loading a bundle: its task is built, and must give the answers that the bundle recorded."""

import math
import threading
from typing import Any

from tuyere_models.core.errors import InputError, quoted
from tuyere_models.core.withheld import Withheld
from tuyere_models.runtime.bundle import Bundle, recorded
from tuyere_models.runtime.graphs import OnnxGraph
from tuyere_models.runtime.model import Model
from tuyere_models.runtime.task import Outcome
from tuyere_models.tasks import RECIPES

# These keys are not compared, so that rewording a sentence does not make older bundles fail.
_WORDING = {"reasons", "message", "label", "go_back_if"}
REPLAY_SECONDS = 20  # a graph may contain an endless loop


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
    """Whether they are equal apart from the last digit, which differs between processors."""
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
