"""What the scorecard must be told about a task."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tuyere.storage.ledger import Ledger
from tuyere.storage.unit_history import UnitHistory
from tuyere_models.core.times import DAY, MINUTE
from tuyere_models.data.history import History, read_history
from tuyere_models.data.windows import step_means
from tuyere_models.runtime.model import Model
from tuyere_models.runtime.task import Question
from tuyere_models.scoring.entry import Entry


@dataclass(frozen=True)
class Target:
    name: str
    signal: str
    tolerance: float  # an answer within this is a hit
    is_scale: bool = True  # if not, a miss has no size


@dataclass(slots=True)
class Claim:
    """One figure of one answer. NaN stands for what is not known."""

    target: Target
    at: int
    due: int  # when it has come true or not
    value: float
    low: float = math.nan
    high: float = math.nan
    naive: float = math.nan
    truth: float = math.nan
    span: int = 0  # the truth is the mean of this long before `due`
    subject: str | None = None
    order: tuple[int, int] = (0, 0)  # of its entry, among those about the subject
    version: str = ""  # of the model that answered about the subject


def histories(past: UnitHistory, claims: Sequence[Claim]) -> Iterator[tuple[History, list[Claim]]]:
    """A day's claims at a time, with the signals that settle them."""
    days: dict[int, list[Claim]] = {}
    for claim in claims:
        days.setdefault(claim.due // DAY, []).append(claim)
    signals = {claim.target.signal for claim in claims}
    delay = max((each.delay for each in past.unit.named_signals.values()), default=0)
    for own in days.values():
        start = min(claim.due - claim.span for claim in own) - delay
        yield past.history(start, max(claim.due for claim in own), signals), own


class Scorer:
    """As it stands, for a task whose answers no stored data can prove right or wrong."""

    naive: str | None = None  # what the naive answer is, in words

    def basis(self, model: Model, question: Question) -> dict[str, Any]:
        history = read_history(question.samples, question.unit) if question.samples else {}
        inputs = _newest_inputs(model, question.at, history) | model.task.inputs(question)
        return {
            "inputs": {name: float(f"{v:.6g}") for name, v in inputs.items() if math.isfinite(v)},
            "naive": self.naive_answer(model, question, history),
        }

    def naive_answer(self, model: Model, question: Question, history: History) -> Any:
        """Kept as the entry's `basis["naive"]`."""
        return None

    def claims(self, entry: Entry, naive: Any) -> Iterator[Claim]:
        """Of an answer that was not withheld."""
        return iter(())

    def settle(self, claims: Sequence[Claim], past: UnitHistory, ledger: Ledger) -> None:
        """Give each claim its truth, where the stored data holds one."""


def _newest_inputs(model: Model, at: int, history: History) -> dict[str, float]:
    """Each input signal's mean in the newest step that is known."""
    step = model.manifest.step or MINUTE
    return {
        each.name: newest_mean(history, each.name, at, step, 1 + history[each.name].delay // step)
        for each in model.manifest.inputs
        if each.name in history
    }


def newest_mean(history: History, signal: str, at: int, step: int, steps: int) -> float:
    """The mean of the newest of those steps that has a value."""
    means = step_means(history.get(signal), np.array([at]), step, steps)[0]
    known = means[~np.isnan(means)]
    return float(known[-1]) if len(known) else math.nan


def number(kept: float | None) -> float:
    """JSON writes NaN as null."""
    return math.nan if kept is None else kept
