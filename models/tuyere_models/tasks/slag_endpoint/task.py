"""The answer to one frame, given the readings of its blow so far."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import BaseModel

from tuyere_models.arrays import Floats, Ints
from tuyere_models.estimates import estimate
from tuyere_models.plant import Unit
from tuyere_models.task import Graph, Needs, Outcome, Question, Task, Withheld
from tuyere_models.tasks.slag_endpoint.colour import MEASURES, NAMES, TIME
from tuyere_models.tasks.slag_endpoint.evidence import (
    CONSISTENT_FRAMES,
    Course,
    Fault,
    Limits,
    agreeing,
)
from tuyere_models.tasks.slag_endpoint.pictures import WHOLE, Region
from tuyere_models.times import MINUTE, duration, iso

STALE_AFTER = 5 * MINUTE

_WHY = {
    Fault.DARK: "The frame shows no flame: the converter is rolled out, or the view is blocked.",
    Fault.SATURATED: "The frame is saturated, so the flame's colour is lost. Lower the exposure.",
    Fault.FROZEN: "The frame repeats an earlier one of this blow: the camera or its link is stuck.",
    Fault.UNFAMILIAR: "The frame's colours are unlike those of every frame in training.",
}


class Countdown(BaseModel, frozen=True):
    """The blowing minutes that training blows had left, by what the flame and the clock said."""

    sighted: list[float]  # minutes left by the flame alone, which shows only the last of them
    blown: list[float]  # minutes of blast so far
    fused: list[list[tuple[float, float, float]]]  # by both: the median, low and high
    unclocked: list[tuple[float, float, float]]  # by `sighted`, where the start was not seen


class SlagSettings(BaseModel, frozen=True):
    classes: list[str]
    region: Region
    limits: Limits
    # For each graph, the probability from which a frame says "end point". None for a plain
    # classifier, which makes no call.
    thresholds: dict[str, float] | None
    countdown: Countdown | None  # None unless training had whole blows with their times


class SlagEndpoint(Task):
    """Its graphs are `distance`, `frame` and, if it has a countdown, `blow`.

    The last two give each class's probability, and then the minutes left by the flame.
    """

    name = "slag-endpoint"
    kind = "converter"
    recipe = 1
    reads_signals = False
    needs = Needs()

    def __init__(self, settings: Mapping[str, Any], graphs: Mapping[str, Graph]) -> None:
        self.settings = SlagSettings.model_validate(settings)
        self.graphs = graphs
        if countdown := self.settings.countdown:
            self._fused, self._unclocked = np.array(countdown.fused), np.array(countdown.unclocked)

    def objection(self, unit: Unit) -> str | None:
        if (unit.flame_region or WHOLE) == self.settings.region:
            return None
        return (
            f"the bundle was trained on the flame_region {list(self.settings.region)}, and the "
            f"unit's is {list(unit.flame_region or WHOLE)}: train again"
        )

    def inputs(self, question: Question) -> dict[str, float]:
        readings = question.given.get("readings", ())
        return (
            dict(zip(NAMES, map(float, readings[-1][MEASURES]), strict=True))
            if len(readings)
            else {}
        )

    def answer(self, question: Question) -> Outcome:
        """`given` is as `Track.given` makes it, or empty if there has been no frame."""
        if not question.given:
            return Withheld("stale", "No frame has been posted.")
        blow, called = question.given["blow"], question.given["called"]
        readings = np.asarray(question.given["readings"], float)
        stands = f" The end point of blow {blow} was called at {iso(called)}." if called else ""
        if (age := question.at - readings[-1, TIME]) > STALE_AFTER:
            return Withheld("stale", f"The last frame is {duration(age)} old.{stands}")
        course = Course.of(readings, self.settings.limits, self.graphs["distance"])
        if fault := Fault(course.faults[-1]):
            return Withheld(fault.name.lower(), _WHY[fault] + stands)

        newest = np.arange(len(course.time))[-CONSISTENT_FRAMES:]
        outputs, thresholds = self._judged(course, newest)
        classes = self.settings.classes
        probabilities = outputs[:, : len(classes)]
        agree = int(agreeing(course.time[newest], probabilities[:, -1] >= thresholds)[-1])
        if called is None and agree == CONSISTENT_FRAMES and question.given["may_call"]:
            called = question.at
        return {
            "blow": blow,
            "stage": classes[int(probabilities[-1].argmax())],
            "probabilities": dict(zip(classes, probabilities[-1].round(3).tolist(), strict=True)),
            "endpoint": called is not None,
            "called_at": called and iso(called),
            "agreeing_frames": agree,
            "minutes_left": self._minutes_left(course, outputs[-1, -1], called is not None),
        }

    def _judged(self, course: Course, frames: Ints) -> tuple[Floats, Floats]:
        """Each frame's outputs, and the threshold of the graph that gave them."""
        thresholds = self.settings.thresholds or {"frame": np.inf}
        with_past = course.has_past(frames) & ("blow" in thresholds)
        outputs = []
        if not with_past.all():
            outputs.append(self.graphs["frame"](course.features[frames[~with_past]]))
        if with_past.any():
            outputs.append(self.graphs["blow"](course.with_past(frames[with_past])))
        used = [thresholds["blow" if each else "frame"] for each in with_past]
        return np.vstack(outputs), np.array(used)

    def _minutes_left(
        self, course: Course, sighted: float, called: bool
    ) -> dict[str, float] | None:
        countdown = self.settings.countdown
        if countdown is None:
            return None
        if called:
            return estimate([0.0, 0.0, 0.0])
        # The clock is of use only if the first frames are of the blow's first stage.
        table = self._unclocked
        if self.graphs["frame"](course.features[:CONSISTENT_FRAMES])[:, 0].mean() > 0.5:
            table = _between(self._fused.swapaxes(0, 1), countdown.blown, course.blown[-1])
        return estimate(_between(table, countdown.sighted, sighted).round(2).tolist())


def _between(table: Floats, knots: list[float], x: float) -> Floats:
    """The table's rows, one for each knot, interpolated at x."""
    place = float(np.interp(x, knots, np.arange(len(knots))))
    row = min(int(place), len(knots) - 2)
    between: Floats = table[row] + (place - row) * (table[row + 1] - table[row])
    return between
