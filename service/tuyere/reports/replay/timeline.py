"""The timeline: its place on the page, and the panels that `timeline.js` draws there.

A panel has either `lanes` of spans, or `lines` of points. Times are seconds from the start, each
given as the step from the one before, which packs well.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, TypeAlias

import numpy as np

from tuyere.reports.replay.alarms import Alarms
from tuyere.reports.replay.answers import Answers
from tuyere.reports.replay.findings import Replayed
from tuyere.reports.replay.markup import Content, Html, element, section
from tuyere.reports.replay.outcomes import Claims
from tuyere.reports.replay.thinning import Thinning
from tuyere.reports.replay.words import in_both
from tuyere_models.core.arrays import Floats, Mask, Times, is_first
from tuyere_models.core.messages import Message, Name, sentences
from tuyere_models.core.times import MINUTE, SECOND, duration
from tuyere_models.plant.signals import GRADE

Drawn: TypeAlias = dict[str, Any]

# Beside what is predicted. The reader can switch on the others.
_ALWAYS_SHOWN = ("blast_volume", "pressure_drop", "top_pressure", "top_temperature")


class Timeline:
    def __init__(self, replayed: Replayed, alarms: Sequence[Alarms], thinning: Thinning) -> None:
        self._replayed, self._alarms, self._thinning = replayed, alarms, thinning
        self._models = [answers for models in replayed.tasks.values() for answers in models]
        panels = [*self._events(), *self._answers(), *self._signals(), *self._silences()]
        self._panels = [each for each in panels if each.get("lanes") or each.get("lines")]

    def content(self) -> Drawn:
        start, end = self._replayed.start, self._replayed.end
        return {
            "start": start,
            "end": max(end, start + MINUTE),
            "offsets": self._offsets(),
            "cuts": [cut.start for cut in self._replayed.cuts],
            "panels": self._panels,
        }

    def section(self) -> Html:
        def button(action: str, words: Content) -> Html:
            return element("button", words, type="button", data_move=action)

        lines = [line for panel in self._panels for line in panel.get("lines", ())]
        buttons = [
            button("in", Message("Zoom in")),
            button("out", Message("Zoom out")),
            button("earlier", Message("Earlier")),
            button("later", Message("Later")),
            button("all", Message("Whole span")),
        ]
        if any(line.get("ahead") == "far" for line in lines):
            far = element("input", type="checkbox", id="far")
            buttons.append(element("label", far, Message("Predictions furthest ahead")))
        switches = [
            element("label", element("input", **_switch(number, panel)), panel["name"])
            for number, panel in enumerate(self._panels)
            if "shown" in panel
        ]
        about = [
            Message(
                "Drag across the chart to zoom in. Times are in {}.", self._replayed.unit.timezone
            )
        ]
        if self._replayed.signals.traces and self._thinning.widest > self._replayed.signals.period:
            thinned = Message(
                "Each line keeps the highest and the lowest value of every {}, and more detail "
                "around cuts and alarms.",
                duration(self._thinning.widest),
            )
            about.append(thinned)
        return section(
            "timeline",
            Message("Timeline"),
            element("div.controls", buttons, element("output")),
            element("p.legend", (element("span", each) for each in self._legend(lines))),
            element("div.switches", switches) if len(switches) > 1 else None,
            element("div", id="chart"),
            element("p.quiet", sentences(*about)),
        )

    def _legend(self, lines: Sequence[Drawn]) -> Iterator[Content]:
        measured = "line" if any(not line.get("dots") for line in lines) else "dot"
        yield element(f"i.swatch.{measured}.ink"), Message("Measured")
        if self._replayed.signals.highest:
            yield element("i.swatch.line.faint"), Message("The highest of its sensors")
        if any("ahead" in line for line in lines):
            said = Message("Predicted for that time, with its 90 % range")
            yield element("i.swatch.band.first"), said
        for answers in self._models:
            if len(self._rivals(answers)) > 1 and any(target.is_scale for target in answers.claims):
                name = self._titled(Name(answers.manifest.task), answers)
                yield element(f"i.swatch.band.{self._tone(answers)}"), name
        if any(panel["learned"] for panel in self._panels):
            yield element("i.swatch.learned"), Message("Trained on, so not scored")

    def _events(self) -> Iterator[Drawn]:
        lanes = []
        for kind, name in ("cut", Message("Blast cut")), ("stop", Message("Stop")):
            own = [(cut.start, cut.end) for cut in self._replayed.cuts if cut.kind == kind]
            lanes += self._lane(name, "ink", own)
        for answers, judged in (item for each in self._alarms for item in each.models.items()):
            step = answers.manifest.step or MINUTE
            false = [(alarm.first, alarm.last + step) for alarm in judged.score.false_alarms]
            lanes += self._lane_of(
                self._titled(Message("Alarm"), answers), "alarm", answers, answers.is_alarm
            )
            lanes += self._lane(self._titled(Message("False alarm"), answers), "doubt", false)
        for first in (next(iter(each.models)) for each in self._alarms):
            lanes += self._lane_of(Message("Plain rule"), "quiet", first, first.is_naive_alarm)
        raising = [answers for each in self._alarms for answers in each.models]
        yield self._panel(Message("Cuts and alarms"), raising, lanes=lanes)

    def _answers(self) -> Iterator[Drawn]:
        """Grades, and the other fields that are no prediction of a signal."""
        for answers in self._models:
            lanes: list[Drawn] = []
            task, panels = Name(answers.manifest.task), []
            for name, values in answers.fields.items():
                if name == GRADE and answers.labels:
                    lanes += self._grades(answers)
                elif name in answers.classes:
                    for value in filter(None, answers.classes[name]):
                        said, rows = (
                            Name(value if isinstance(value, str) else name),
                            answers.has(name, value),
                        )
                        tone = "alarm" if answers.scorer.raises_alarms else self._tone(answers)
                        lanes += self._lane_of(said, tone, answers, rows)
                else:
                    title = self._titled(Message("{}: {}", task, Name(name)), answers)
                    line = self._line(answers.at, values, answers.manifest.step or 0)
                    panels.append(
                        self._panel(title, [answers], lines=[line | {"tone": self._tone(answers)}])
                    )
            yield from (self._panel(self._titled(task, answers), [answers], lanes=lanes), *panels)

    def _grades(self, answers: Answers) -> Iterator[Drawn]:
        for grade, label in sorted(answers.labels.items(), reverse=True):
            rows = answers.fields[GRADE] == grade
            tone = "alarm" if answers.is_alarm[rows].all() else "quiet"
            yield from self._lane_of(Message("{} {}", grade, Name(label)), tone, answers, rows)

    def _signals(self) -> Iterator[Drawn]:
        unit, traces = self._replayed.unit, self._replayed.signals.traces
        predicted = [t.signal for each in self._models for t in each.claims if t.is_scale]
        first = [name for name in _ALWAYS_SHOWN if name in traces]
        for name in dict.fromkeys([*first, *predicted, *traces]):
            signal, lines = unit.signal(name), []
            own = [(each, claims) for each in self._models if (claims := _about(each, name))]
            for answers, claims in own:
                aheads = ["near", "far"] if len(claims) > 1 else ["any"]
                for ahead, each in zip(aheads, (claims[0], claims[-1]), strict=False):
                    lines.append(self._predicted(each, answers, signal.sampled) | {"ahead": ahead})
            if trace := self._replayed.signals.highest.get(name):
                lines.append(self._line(trace.time, trace.value, trace.period) | {"tone": "faint"})
            if trace := traces.get(name):
                line = self._line(trace.time, trace.value, trace.period)
                lines.append(line | {"dots": signal.sampled, "held": signal.on_change})
            elif own:  # heats, whose outcomes are no samples
                outcomes = own[0][1][0]
                lines.append(self._line(outcomes.time, outcomes.truth, 0) | {"dots": True})
            title = Message("{} ({})", Name(name), signal.unit) if signal.unit else Name(name)
            shown = name in (*first, *predicted)
            yield self._panel(
                title, [each for each, _ in own], lines=lines, name=Name(name), shown=shown
            )

    def _predicted(self, claims: Claims, answers: Answers, is_sampled: bool) -> Drawn:
        # A period's assays lie around its middle. Any other mean is stamped at its end.
        time, step = claims.time - is_sampled * claims.span // 2, answers.manifest.step
        line = self._line(time, claims.value, step or 0, low=claims.low, high=claims.high)
        name = in_both(self._titled(claims.target, answers), opens=True)
        return line | {"tone": self._tone(answers), "dots": not step, "name": name}

    def _silences(self) -> Iterator[Drawn]:
        lanes = []
        for answers in self._models:
            name = self._titled(Name(answers.manifest.task), answers)
            rows = (answers.code > 0) & self._replayed.has_records(answers)
            lanes += self._lane_of(name, "silent", answers, rows)
        if unrecorded := [a for a in self._models if not self._replayed.has_records(a).all()]:
            finest = min(unrecorded, key=lambda answers: answers.manifest.step or 0)
            rows = ~self._replayed.has_records(finest)
            lanes += self._lane_of(Message("No records"), "faint", finest, rows)
        yield self._panel(Message("Silent"), [], lanes=lanes)

    def _panel(self, title: str, models: Sequence[Answers], **content: Any) -> Drawn:
        """It is shaded where one of its models was trained."""
        start, end = self._replayed.start, self._replayed.end
        spans = sorted({answers.learned for answers in models})
        learned = [(first, last) for first, last in spans if first <= end and last >= start]
        return {"title": in_both(title, opens=True), "learned": learned, **content}

    def _line(self, time: Times, value: Floats, period: int, **bounds: Floats) -> Drawn:
        rows = self._thinning.rows(time, value)
        columns = {name: _rounded(each[rows]) for name, each in {"value": value, **bounds}.items()}
        gap = max(2 * self._thinning.widest, period * 3 // 2, 5 * MINUTE)
        return {"time": self._steps(time[rows]), "gap": gap, "tone": "ink", **columns}

    def _lane_of(self, name: str, tone: str, answers: Answers, rows: Mask) -> list[Drawn]:
        """The spans in which those answers stood."""
        at, step = answers.at[rows], answers.manifest.step or MINUTE
        begins = np.diff(at, prepend=at[:1] - step - 1) > step
        return self._lane(name, tone, np.c_[at[begins], at[np.roll(begins, -1)] + step])

    def _lane(self, name: str, tone: str, spans: Sequence[tuple[int, int]] | Times) -> list[Drawn]:
        edges = self._steps(np.array(spans, np.int64).ravel())
        return [{"name": in_both(name, opens=True), "tone": tone, "edges": edges}] * bool(
            len(edges)
        )

    def _steps(self, times: Times) -> Times:
        return np.diff((times - self._replayed.start) // SECOND, prepend=0)

    def _offsets(self) -> list[list[int]]:
        """Each time from which the unit's clocks have another offset from UTC, and that offset."""
        step, zone = 30 * MINUTE, self._replayed.unit.zone
        times = np.arange(self._replayed.start // step * step, self._replayed.end + step, step)
        moments = (datetime.fromtimestamp(at // SECOND, zone) for at in times.tolist())
        offsets = np.array([each.utcoffset() for each in moments], "timedelta64[ms]").astype(int)
        changes: list[list[int]] = np.c_[times, offsets][is_first(offsets)].tolist()
        return changes

    def _label(self, answers: Answers) -> str | None:
        return answers.label if len(self._replayed.tasks[answers.manifest.task]) > 1 else None

    def _titled(self, name: str, answers: Answers) -> str:
        return Message("{} ({})", name, label) if (label := self._label(answers)) else name

    def _tone(self, answers: Answers) -> str:
        return ("first", "second", "third")[self._rivals(answers).index(answers) % 3]

    def _rivals(self, answers: Answers) -> list[Answers]:
        """The task's models, and the others that predict a signal that this one does."""
        signals = {target.signal for target in answers.claims}
        return [
            each
            for each in self._models
            if each.manifest.task == answers.manifest.task
            or any(target.signal in signals for target in each.claims)
        ]


def _switch(number: int, panel: Drawn) -> dict[str, object]:
    return {"type": "checkbox", "data_panel": number} | ({"checked": ""} if panel["shown"] else {})


def _about(answers: Answers, signal: str) -> list[Claims]:
    """The model's claims about a signal, the nearest ahead first."""
    own = [c for target, c in answers.claims.items() if target.signal == signal and target.is_scale]
    return sorted(own, key=lambda claims: np.median(claims.time - claims.at))


def _rounded(values: Floats) -> Floats:
    """To four digits of the usual value, which is finer than a chart shows."""
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    return values.round(max(3 - int(np.floor(np.log10(np.median(sizes)))), 0) if len(sizes) else 0)
