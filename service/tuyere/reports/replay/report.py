"""The report, which takes a replay's entries as they come and then writes its page."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from tuyere.reports.replay.accuracy import accuracy
from tuyere.reports.replay.advice import advice_findings, advice_sections
from tuyere.reports.replay.alarms import Alarms
from tuyere.reports.replay.answers import Answers
from tuyere.reports.replay.cuts import cuts_section, false_alarms_section
from tuyere.reports.replay.findings import Findings, Replayed
from tuyere.reports.replay.markup import Content, Html, element
from tuyere.reports.replay.matrices import matrices_section
from tuyere.reports.replay.page import page
from tuyere.reports.replay.raised import raised_section
from tuyere.reports.replay.signals import Signals
from tuyere.reports.replay.summary import figures, in_short
from tuyere.reports.replay.thinning import Thinning
from tuyere.reports.replay.timeline import Timeline
from tuyere.storage.alarms import Alarm
from tuyere.storage.unit_history import UnitHistory
from tuyere_models.core.messages import Message
from tuyere_models.core.times import with_times_as
from tuyere_models.data.blast import BLAST_SIGNALS
from tuyere_models.data.cuts import Cut, cuts_between
from tuyere_models.runtime.model import Model
from tuyere_models.scoring.entry import Entry
from tuyere_models.tasks import TASKS


class Report:
    def __init__(self, past: UnitHistory, start: int, end: int, language: str = "en") -> None:
        """The page holds both languages, and opens in `language`: "en" or "zh"."""
        self._past, self._start, self._end, self._language = past, start, end, language
        self._answers: dict[tuple[str, str | None], Answers] = {}
        self._notes: dict[str | None, list[str]] = defaultdict(list)

    def add(self, model: Model, entry: Entry, label: str | None = None) -> None:
        """Each model's entries come oldest first. `label` tells two models of one task apart."""
        if (key := (model.version, label)) not in self._answers:
            self._answers[key] = Answers(self._past, model, label or model.version, self._cuts)
        self._answers[key].add(entry)

    def note(self, sentence: str, task: str | None = None) -> None:
        """A sentence about a task, which need not have been replayed, or about the whole report."""
        self._notes[task].append(sentence)

    def write(
        self, path: Path, raised: Sequence[Alarm] = (), changes_from: int | None = None
    ) -> None:
        cuts = (cut.start for cut in self._cuts)
        thinning = Thinning.of(self._start, self._end, cuts, self._alarm_starts())
        replayed = self._replayed(thinning)
        raising = (
            task for task, (first, *_) in replayed.tasks.items() if first.scorer.raises_alarms
        )
        alarms = {task: Alarms.of(replayed, task) for task in raising}
        findings: dict[str, list[Findings]] = {
            task: [
                alarms[task].findings() if task in alarms else Findings(),
                accuracy(replayed, task),
                advice_findings(replayed, task),
            ]
            for task in replayed.tasks
        }
        timeline = Timeline(replayed, [*alarms.values()], thinning)
        sections = [
            in_short(replayed, findings, self._notes),
            timeline.section(),
            figures(replayed, findings),
            raised_section(replayed, raised),
            cuts_section(replayed, [*alarms.values()]),
            false_alarms_section(replayed, [*alarms.values()]),
            matrices_section(replayed, self._past, changes_from or self._start),
            advice_sections(replayed),
        ]
        title = Message("What Tuyere would have said of {}", self._past.name)
        # A task's own sentences give their times in UTC.
        main = with_times_as(replayed.time, element("main", sections))
        body = element("header", self._head(title, replayed)), Html(main)
        written = page(title, body, timeline.content(), self._language)
        path.write_text(written, encoding="utf-8", newline="\n")

    @cached_property
    def _cuts(self) -> list[Cut]:
        if BLAST_SIGNALS[0] not in self._past.unit.known:
            return []
        read = partial(self._past.history, signals=BLAST_SIGNALS)
        return cuts_between(read, self._start, self._end)

    def _alarm_starts(self) -> Iterator[int]:
        for answers in self._answers.values():
            if answers.scorer.raises_alarms:
                yield from answers.at[np.diff(answers.is_alarm, prepend=False) & answers.is_alarm]

    def _replayed(self, thinning: Thinning) -> Replayed:
        unit, models, order = self._past.unit, self._answers.values(), [*TASKS]
        tasks = defaultdict(list)
        for answers in sorted(models, key=lambda each: order.index(each.manifest.task)):
            tasks[answers.manifest.task].append(answers)
        predicted = (target.signal for each in models for target in each.claims)
        names = dict.fromkeys([*unit.known, *predicted])
        signals = Signals.read(self._past, names, self._start, self._end, thinning)
        return Replayed(unit, self._start, self._end, self._cuts, signals, dict(tasks))

    def _head(self, title: str, replayed: Replayed) -> Iterator[Content]:
        other = element("span", "中文", lang="en"), element("span", "English", lang="zh-CN")
        yield element("button", other, type="button", id="language")
        yield element("h1", title)
        span = Message(
            "The records from {} to {} ({}) were played to Tuyere. Each answer used only what was "
            "known at its time.",
            replayed.time(self._start),
            replayed.time(self._end),
            self._past.unit.timezone,
        )
        yield element("p.quiet", span)
        if self._past.is_simulated():
            simulated = Message("These records are simulated. They show nothing of a real plant.")
            yield element("p.caution", simulated)
        yield (element("p", note) for note in self._notes.get(None, ()))
