"""One unit's alarms in the running service: what is new in its record, and what follows."""

from collections.abc import Collection, Iterator, Mapping

import numpy as np

from tuyere.alarms.answers import TASK_SILENT, after_silence, of_entry
from tuyere.alarms.camera_lost import CAMERA_LOST, of_camera
from tuyere.alarms.data_lost import DATA_LOST
from tuyere.alarms.feed import Feed, as_posted, live_posts, tags_of
from tuyere.alarms.limits import Limit
from tuyere.alarms.plant_rules import UnitRules
from tuyere.alarms.source_down import Outage
from tuyere.alarms.states import MAX_AGE, Finding, UnitAlarms
from tuyere.storage.alarms import Alarm
from tuyere.storage.ledger import GRACE
from tuyere.storage.unit_history import UnitHistory
from tuyere_models.core.times import CLOCK_TOLERANCE, EARLIEST, LATEST, SECOND
from tuyere_models.data.history import Series, read_history, with_parts
from tuyere_models.runtime.alarm_rules import NEITHER
from tuyere_models.scoring.entry import Entry
from tuyere_models.tasks import TASKS

_IN_TRANSIT = SECOND  # a delay ends this much later, since a sample may be on its way


class Watch:
    """It keeps nothing that is not in SQL, so a new one goes on where another worker's left off."""

    def __init__(
        self,
        stored: UnitHistory,
        rules: UnitRules,
        steps: Mapping[str, int | None],
        last: Mapping[str, tuple[Alarm, int]],
        now: int,
        started: int,
        outage: Outage | None,
    ) -> None:
        """`steps` has the tasks that have a live model. This worker has run since `started`."""
        self._stored, self._rules, self.steps = stored, rules, steps
        in_use = rules.in_use(steps)
        self._states = UnitAlarms(stored.name, in_use, last)
        self._feed = Feed(stored, rules.built_in.get(DATA_LOST.name, DATA_LOST), started, outage)
        self._may_be_silent = TASK_SILENT.name in rules.built_in
        names = {rule.name for rule in in_use}
        self._camera = rules.built_in[CAMERA_LOST.name] if CAMERA_LOST.name in names else None
        self._started, self._camera_due = started, EARLIEST if self._camera else LATEST
        # Their limit, or their task's model, is gone, and nothing else would clear them.
        self._orphans = [
            alarm._replace(cleared=max(now, alarm.raised))
            for alarm, _ in last.values()
            if alarm.cleared is None and alarm.name not in names
        ]
        # Far enough back to know how long a sign has held that may still raise an alarm.
        reach = MAX_AGE + max((max(r.delay, r.clear_after) for r in in_use), default=0)
        self._read_to = {
            task: (now - reach - 2 * step) // step * step if step else now - reach
            for task, step in steps.items()
            if rules.judged_by(task, steps) or (step and self._may_be_silent)
        }
        self._checked_to: dict[str, int] = {}  # by limit
        self._seen: dict[str, Collection[object]] = {}  # by task: its entries after `_read_to`
        self._revision: int | None = None
        self._wakes = EARLIEST
        self._next_sample = LATEST  # the time of the first that is stored, and still ahead
        self.awaits = EARLIEST  # no task's next entry can be in the ledger before this time

    def awaited(self, now: int) -> Iterator[tuple[str, int]]:
        """The tasks that may have a new entry by now, each with the time of its last."""
        for task, at in self._read_to.items():
            if not (step := self.steps[task]) or now >= at + step + GRACE:
                yield task, at

    def missed(self, task: str, now: int) -> None:
        """The task has no new entry. Steps that can no longer get one are not waited for."""
        if (step := self.steps[task]) and now - MAX_AGE >= self._read_to[task] + step:
            self._read_to[task] = (now - MAX_AGE) // step * step
            self._await_next()

    def is_idle(self, now: int, revision: int | None) -> bool:
        """Whether a look would find nothing, unless a task has answered."""
        cares = self._rules.limits or self._camera or self._feed.is_silent
        return now < self._wakes and not (cares and revision != self._revision)

    def look(self, now: int, revision: int | None, answered: Collection[str]) -> list[Alarm]:
        """The alarms that are raised or cleared."""
        has_news, self._revision = revision != self._revision, revision
        found = [*self._of_limits(now)] if has_news or now >= self._next_sample else []
        if now >= self._feed.due or (has_news and self._feed.is_silent):
            found += (
                each for each in self._feed.findings(now) if each.alarm in self._rules.built_in
            )
        if self._camera and (has_news or now >= self._camera_due):
            finding, self._camera_due = of_camera(self._stored, self._camera, self._started, now)
            found.append(finding)
        for task in answered:
            found += self._of_answers(task, now)
        changes = self._states.follow(found, now - _IN_TRANSIT, now - MAX_AGE)
        dues = self._feed.due, self._camera_due, self._states.due + _IN_TRANSIT
        self._wakes = min(*dues, self._next_sample)
        self._await_next()
        changes, self._orphans = self._orphans + changes, []
        return changes

    def _await_next(self) -> None:
        following = (
            at + step + GRACE if (step := self.steps[task]) else EARLIEST
            for task, at in self._read_to.items()
        )
        self.awaits = min(following, default=LATEST)

    def _of_answers(self, task: str, now: int) -> Iterator[Finding]:
        stored, step, own = self._stored, self.steps[task], self._rules.judged_by(task, self.steps)
        for entry in self._new_entries(task, now):
            # An answer from imported or late data says nothing of the furnace as it is.
            is_live = not step or self._feed.was_live(entry.recorded)
            for finding in of_entry(entry, step, own, stored.unit, self._may_be_silent):
                if is_live or not finding.sign.holds:
                    yield after_silence(finding, self._feed.allowed)
                else:
                    yield finding._replace(sign=NEITHER)

    def _new_entries(self, task: str, now: int) -> list[Entry]:
        entries = list(self._stored.answers(task, self._read_to[task] + 1, LATEST))
        if not TASKS[task].supersedes_within:
            self._read_to[task] = max([self._read_to[task], *(entry.at for entry in entries)])
            return entries
        # A heat is asked about ahead of its tap, and again for the same time. What counts is when.
        seen, self._seen[task] = self._seen.get(task, ()), {(e.subject, e.order) for e in entries}
        self._read_to[task] = now - MAX_AGE
        new = (entry for entry in entries if (entry.subject, entry.order) not in seen)
        return [entry._replace(at=entry.recorded) for entry in sorted(new, key=lambda e: e.order)]

    def _of_limits(self, now: int) -> Iterator[Finding]:
        stored, unit, self._next_sample = self._stored, self._stored.unit, LATEST
        for limit in self._rules.limits:
            name, lead = limit.rule.name, unit.signal(limit.signal).delay
            reach = MAX_AGE + max(limit.rule.delay, limit.rule.clear_after)
            checked_to = self._checked_to.get(name, EARLIEST)
            if self._states.is_calm(name):
                if self._is_within(limit, now - reach - lead, now):
                    continue
                # A gap is filled after later samples have come. What a stop held back must rest.
                if not limit.falls_in_stop:
                    self._states.forget(name)
                    checked_to = min(checked_to, now - MAX_AGE)
            start = max(checked_to, now - reach)
            history = stored.history(start - lead, now + CLOCK_TOLERANCE, limit.signals)
            if series := history.get(limit.signal):
                posts = live_posts(stored, tags_of(unit, [limit.signal]), start - lead, lead)
                history[limit.signal] = series = as_posted(series, *posts)
                yield from limit.findings(history, start, self._checked_until(limit, series, now))
                checked = series.time[~np.isnan(series.value)].max(initial=start)
                self._checked_to[name] = min(int(checked), now)

    def _checked_until(self, limit: Limit, series: Series, now: int) -> int:
        """A sample that is dated ahead raises an alarm at once, but clears none before its time."""
        may_raise = limit.is_passed(series.value) & (not self._states.stands(limit.rule.name))
        end = int(series.time[may_raise].max(initial=now))
        self._next_sample = int(series.time[series.time > end].min(initial=self._next_sample))
        return end

    def _is_within(self, limit: Limit, start: int, now: int) -> bool:
        """Whether no sample since then is past the limit. It reads only what the log has gained."""
        stored, unit, signal = self._stored, self._stored.unit, limit.signal
        span = start, now + CLOCK_TOLERANCE
        recent = stored.samples.window(stored.name, tags_of(unit, [signal]), *span, unit.held_tags)
        series = read_history(recent, unit, with_parts([signal])).get(signal)
        return series is None or not limit.is_passed(series.value).any()
