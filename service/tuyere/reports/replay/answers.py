"""What the report keeps of one model's entries: a few numbers of each, and the words of a few."""

import math
from array import array
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tuyere.advice.rules import advice_in
from tuyere.reports.replay.outcomes import Claims, Outcomes
from tuyere.storage.unit_history import UnitHistory
from tuyere_models.core.arrays import Floats, Mask, Times
from tuyere_models.core.withheld import Withheld
from tuyere_models.data.cuts import Cut
from tuyere_models.plant.signals import GRADE
from tuyere_models.runtime.model import Model
from tuyere_models.scoring.alarms import EARLIEST_WARNING
from tuyere_models.scoring.claims import Target
from tuyere_models.scoring.entry import Entry
from tuyere_models.tasks import replayer_of, scorer_of

_GRADE_FIELDS = (GRADE, "warning", "risk")
_MAX_CLASSES = 12  # a field with more different words, or with digits, is an id or a time
_MAX_REASONS = 2


@dataclass
class Advice:
    """One change, over all the times that it was advised."""

    first: int
    last: int
    reasons: Sequence[str]  # as it was first given
    answers: int = 0


class Fields:
    """The plain fields of each result as numbers: a word is its place among the `classes`."""

    def __init__(self) -> None:
        self._columns: dict[str, array[float]] = defaultdict(lambda: array("f"))
        self._dropped: set[str] = set()
        self.classes: dict[str, dict[str | bool, int]] = defaultdict(dict)

    def add(self, row: int, result: Mapping[str, Any]) -> None:
        for name, value in result.items():
            if isinstance(value, dict):
                value = value.get("value")  # an estimate
            if isinstance(value, str | bool) and name not in self._dropped:
                is_id = any(map(str.isdigit, str(value)))
                value = self.classes[name].setdefault(value, len(self.classes[name]))
                if len(self.classes[name]) > _MAX_CLASSES or is_id:
                    self._dropped.add(name)
            if isinstance(value, int | float) and name not in self._dropped:
                self._padded(name, row).append(value)

    def arrays(self, rows: int) -> dict[str, Floats]:
        names = [name for name in self._columns if name not in self._dropped]
        return {name: np.array(self._padded(name, rows), float) for name in names}

    def _padded(self, name: str, rows: int) -> "array[float]":
        if len(column := self._columns[name]) < rows:
            column.extend([math.nan] * (rows - len(column)))
        return column


class Answers:
    """Read its arrays only after the last entry. Each has one value for each entry."""

    def __init__(self, past: UnitHistory, model: Model, label: str, cuts: Sequence[Cut]) -> None:
        self.manifest, self.version, self.label = model.manifest, model.version, label
        self.learned = model.learned
        self.scorer = scorer_of(model.manifest.task)
        self._at, self._codes = array("q"), array("B")
        self._alarms, self._naive_alarms = array("b"), array("b")
        self._by_rule: dict[int | None, bool] = {None: False}
        self._outcomes = Outcomes(past, self.scorer)
        self._cuts = [cut.start for cut in cuts]
        self._replayer = replayer_of(model.manifest.task)
        self._fields = Fields()
        self.classes = self._fields.classes
        self.codes: dict[str | None, int] = {None: 0}  # of withheld answers, each with a number
        # For each code, how often each sentence gave it, and the shortest wording of that sentence.
        self._causes: dict[str, Counter[str]] = defaultdict(Counter)
        self._wordings: dict[str, str] = {}
        self.labels: dict[int, str] = {}  # of the grades
        self.said: dict[int, Sequence[str]] = {}  # by time: as alarms begin, and before cuts
        self.advice: dict[str, Advice] = {}  # by its first sentence
        # How often each action was advised; and for answers without advice, each reason's code.
        self.actions = Counter[str]()
        self.unadvised: dict[str, str] = {}  # by that code: its first wording
        self.remarks = Counter[str]()

    def add(self, entry: Entry) -> None:
        reason, result = entry.answer["reason"], entry.answer["result"]
        self._outcomes.add(entry)
        if reason:
            # A fault's own text is no message, and would be another sentence each time.
            sentence = f"{reason['code']} {getattr(reason['message'], 'id', '')}"
            self._causes[reason["code"]][sentence] += 1
            known = self._wordings.setdefault(sentence, reason["message"])
            self._wordings[sentence] = min(known, reason["message"], key=len)
        else:
            self._fields.add(len(self._at), self._drawn(result))
            self._add_advice(entry.at, advice_in(entry.answer))
            self.remarks.update(filter(None, [self._replayer.remark(result)]))
        if self.scorer.raises_alarms:
            self._add_alarm(entry)
        self._at.append(entry.at)
        self._codes.append(self.codes.setdefault(reason and reason["code"], len(self.codes)))

    def _add_alarm(self, entry: Entry) -> None:
        at, result, naive = entry.at, entry.answer["result"], (entry.basis or {}).get("naive")
        is_alarm = bool(result) and self.scorer.is_alarm(entry)
        begins = is_alarm and not (self._alarms and self._alarms[-1])
        self._alarms.append(is_alarm)
        # The naive answer of a task that grades is the plain rule's grade.
        grade = naive if isinstance(naive, int) else None
        if grade not in self._by_rule:
            graded = entry._replace(answer={"result": {GRADE: grade}})
            self._by_rule[grade] = self.scorer.is_alarm(graded)
        self._naive_alarms.append(self._by_rule[grade])
        if result and GRADE in result:
            self.labels[result[GRADE]] = result["label"]
        reach = EARLIEST_WARNING + (self.manifest.step or 0)
        if begins or bisect_left(self._cuts, at) < bisect_left(self._cuts, at + reach + 1):
            said = result.get("reasons", []) if result else [entry.answer["reason"]["message"]]
            self.said[at] = said[:_MAX_REASONS]

    def _drawn(self, result: dict[str, Any]) -> Mapping[str, Any]:
        if self.scorer.raises_alarms:
            return {name: result.get(name) for name in _GRADE_FIELDS}
        return self._replayer.drawn(result) if self.scorer.naive else result

    def _add_advice(self, at: int, given: dict[str, Any] | Withheld) -> None:
        if isinstance(given, Withheld):
            self.unadvised.setdefault(given.code, given.message)
            self.actions[given.code] += 1
        elif action := given.get("action"):
            self.actions[action] += 1
            if action != "hold":
                said = self._replayer.advised(given)
                advice = self.advice.setdefault(said[0], Advice(at, at, said))
                advice.last, advice.answers = at, advice.answers + 1

    def usual_wording(self, code: str) -> str:
        """An example of the sentence that most often came with the code."""
        return self._wordings[self._causes[code].most_common(1)[0][0]]

    def has(self, field: str, value: str | bool) -> Mask:
        """Which answers have that word, or that truth value, in a field."""
        found: Mask = self.fields[field] == self.classes[field].get(value, -1)
        return found

    def has_learned(self, times: Times) -> Mask:
        return (times >= self.learned[0]) & (times <= self.learned[1])

    @cached_property
    def at(self) -> Times:
        return np.array(self._at)

    @cached_property
    def code(self) -> np.ndarray:
        """As `codes` numbers them: 0 for an answer that was given."""
        return np.array(self._codes)

    @cached_property
    def is_alarm(self) -> Mask:
        return np.array(self._alarms, bool)

    @cached_property
    def is_naive_alarm(self) -> Mask:
        return np.array(self._naive_alarms, bool)

    @cached_property
    def fields(self) -> dict[str, Floats]:
        return self._fields.arrays(len(self._at))

    @cached_property
    def claims(self) -> dict[Target, Claims]:
        return self._outcomes.by_target()
