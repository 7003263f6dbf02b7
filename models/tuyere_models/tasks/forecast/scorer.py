"""Scores each signal's forecast one hour and four hours ahead."""

from collections.abc import Iterator
from functools import cache

from tuyere_models.core.arrays import Floats, Times
from tuyere_models.core.messages import Message, Name
from tuyere_models.core.times import HOUR, duration, time_of
from tuyere_models.data.history import History, Series, as_reported
from tuyere_models.data.windows import step_means
from tuyere_models.runtime.estimates import PARTS
from tuyere_models.runtime.model import Model
from tuyere_models.runtime.task import Question
from tuyere_models.scoring.claims import Claim, Target
from tuyere_models.scoring.entry import Entry
from tuyere_models.scoring.scorer import Scorer, newest_means

# The trade has no hit rate for these. Each is a change that an operator would begin to notice.
_TOLERANCES = {
    "top_pressure": 2.0,
    "pressure_drop": 5.0,
    "permeability": 1.0,
    "eta_co": 1.0,
    "top_temperature": 20.0,
}


@cache  # a scorecard of three months has 86,000 claims
def _target(signal: str, lead: int) -> Target:
    return Target(Message("{} at {}", Name(signal), duration(lead)), signal, _TOLERANCES[signal])


class ForecastScorer(Scorer):
    naive = Message("no change from the last step")

    def naive_answer(self, model: Model, question: Question, history: History) -> dict[str, float]:
        named = {name: as_reported(history.get(name)) for name in _TOLERANCES}
        return newest_means(named, question.at, model.manifest.settings["step"])

    def claims(self, entry: Entry, naive: dict[str, float | None] | None) -> Iterator[Claim]:
        result = entry.answer["result"]
        step, steps = time_of(result["time"][0]) - entry.at, len(result["time"])
        for ahead in sorted({min(max(lead // step, 1), steps) for lead in (HOUR, 4 * HOUR)}):
            for signal in _TOLERANCES:
                if trend := result["signals"].get(signal):
                    target = _target(signal, ahead * step)
                    value, low, high = [float(trend[part][ahead - 1]) for part in PARTS]
                    due, last = entry.at + ahead * step, (naive or {}).get(signal)
                    yield Claim(target, entry.at, due, value, low, high, last, span=step)

    def truths(self, target: Target, series: Series, due: Times, span: int) -> Floats:
        return step_means(as_reported(series), due, span, 1)[:, 0]
