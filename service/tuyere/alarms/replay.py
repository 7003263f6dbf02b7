"""The alarms that a history would have raised, had it all come live and nothing been shelved."""

from collections import defaultdict

import numpy as np

from tuyere.alarms.answers import TASK_SILENT, after_silence, of_entry
from tuyere.alarms.data_lost import DATA_LOST, allowed_silence, good_times, of_silences
from tuyere.alarms.plant_rules import UnitRules
from tuyere.alarms.states import MAX_AGE, Finding, UnitAlarms
from tuyere.storage.alarms import Alarm
from tuyere.storage.ledger import GRACE
from tuyere.storage.unit_history import UnitHistory
from tuyere_models.core.arrays import Times, distinct
from tuyere_models.core.times import DAY, SECOND
from tuyere_models.runtime.model import Model
from tuyere_models.scoring.entry import Entry

_STRETCH = 2 * DAY  # is in memory at a time


class ReplayedAlarms:
    def __init__(self, past: UnitHistory, rules: UnitRules, start: int, end: int) -> None:
        self._past, self._rules, self._start, self._end = past, rules, start, end
        self._models: dict[str, Model] = {}
        self._found: dict[tuple[str, str], list[Finding]] = defaultdict(list)  # by task and alarm

    def add(self, model: Model, entry: Entry) -> None:
        """Each model's entries come oldest first. Of a task's models, the first counts."""
        if self._models.setdefault(task := model.task.name, model) is model:
            own, may_be_silent = (
                self._rules.of_tasks[task],
                TASK_SILENT.name in self._rules.built_in,
            )
            for finding in of_entry(
                entry, model.manifest.step, own, self._past.unit, may_be_silent
            ):
                _keep(self._found[task, finding.alarm], finding)

    def alarms(self) -> list[Alarm]:
        """Oldest first, numbered from 1."""
        steps = {task: model.manifest.step for task, model in self._models.items()}
        states = UnitAlarms(self._past.name, self._rules.in_use(steps), {})
        found, allowed = self._of_samples()
        for task in steps:
            names = [each.rule.name for each in self._rules.judged_by(task, steps)]
            for finding in (f for n in (*names, TASK_SILENT.name) for f in self._found[task, n]):
                stretch = min((finding.at - self._start) // _STRETCH, len(allowed) - 1)
                found.append(after_silence(finding, allowed[stretch]))
        changes = states.follow(found, self._end + GRACE + 10 * SECOND, self._start)
        final = {(alarm.name, alarm.raised): alarm for alarm in changes}
        return [alarm._replace(id=number) for number, alarm in enumerate(final.values(), 1)]

    def _of_samples(self) -> tuple[list[Finding], list[int]]:
        """The findings of limits and of lost data; and the silence allowed in each stretch."""
        unit, limits = self._past.unit, self._rules.limits
        rule = self._rules.built_in.get(DATA_LOST.name, DATA_LOST)
        lead = max((unit.signal(limit.signal).delay for limit in limits), default=0)
        found, lost, allowed = list[Finding](), list[Finding](), list[int]()
        heard: Times = np.empty(0, np.int64)  # from the last time of the stretches before
        for first in range(self._start, self._end + 1, _STRETCH):
            last = min(first + _STRETCH - 1, self._end)
            history = self._past.history(first - lead, last)
            found += (each for limit in limits for each in limit.findings(history, first, last))
            feeds = [each[each >= first] for each in good_times(history, unit)]
            is_paced = not allowed or any(len(each) > 1 for each in feeds)
            allowed.append(allowed_silence(feeds, rule) if is_paced else allowed[-1])
            if len(heard := distinct([heard[-1:], *feeds])):
                # A silence is found once it has ended, or the replay has.
                lost += of_silences(heard, allowed[-1], last if last == self._end else heard[-1])
        return found + lost * (DATA_LOST.name in self._rules.built_in), allowed


def _keep(found: list[Finding], finding: Finding) -> None:
    """A calm year is kept as a few long findings."""
    if found and _goes_on(found[-1], finding):
        found[-1] = Finding(*found[-1][:4], finding.until, finding.part)
    else:
        found.append(finding)


def _goes_on(last: Finding, new: Finding) -> bool:
    """A sign that holds may be held back and found anew, so only a silence is joined, briefly."""
    may_join = not new.sign.holds or (new.alarm == TASK_SILENT.name and new.at < last.at + MAX_AGE)
    return may_join and last.sign == new.sign and new.at <= last.until
