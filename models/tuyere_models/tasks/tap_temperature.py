"""An arc furnace's tap temperature, from what is known of the heat before tapping."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from tuyere_models.arrays import Floats
from tuyere_models.events import Event, Recent
from tuyere_models.gate import unfamiliar
from tuyere_models.heats import HEAT, TAP_TEMPERATURE, heat_values
from tuyere_models.plant import Unit
from tuyere_models.task import Graph, Needs, Outcome, Question, Task, Withheld

RECENT_HEATS = 20
# With less than this share of what the model leans on, a heat says too little.
_LEAST_WEIGHT = 0.2


class HeatInput(BaseModel, frozen=True):
    name: str
    usual: float  # the training median, against which contributions are counted
    familiar: tuple[float, float]
    weight: float  # its share of the model's gain


class TapSettings(BaseModel, frozen=True):
    inputs: list[HeatInput]  # none where the naive answer is served
    mean: float  # of the training heats, °C
    follows_recent: bool  # whether the naive answer is the recent heats' mean, not `mean`
    # What to add to the value for `low` and `high`: in units of the `scatter` graph's output,
    # or in °C for the naive answer.
    interval: tuple[float, float]


def graph_inputs(values: Floats) -> NDArray[np.float32]:
    """Trees split on float32, so training rounds to it exactly as serving does."""
    return values.astype(np.float32)


def naive_temperature(earlier: Floats, mean: float, follows_recent: bool) -> float:
    """`earlier` holds the tap temperatures of the heats before, oldest first."""
    recent = earlier[-RECENT_HEATS:]
    measured = recent[~np.isnan(recent)]
    enough = follows_recent and len(measured) >= RECENT_HEATS // 4
    return float(measured.mean()) if enough else mean


def tap_temperatures(heats: Sequence[Event], unit: Unit) -> Floats:
    return heat_values([heat.body for heat in heats], [TAP_TEMPERATURE], unit)[0][:, 0]


class TapTemperature(Task):
    name = "tap-temperature"
    kind = "eaf"
    recipe = 1

    def __init__(self, settings: Mapping[str, Any], graphs: Mapping[str, Graph]) -> None:
        self.settings = TapSettings.model_validate(settings)
        self._graphs = graphs
        self._names = [each.name for each in self.settings.inputs]
        self._usual = np.array([each.usual for each in self.settings.inputs])
        self._weights = np.array([each.weight for each in self.settings.inputs])
        self.needs = Needs() if self._names else Needs(events=[Recent(HEAT, 0, RECENT_HEATS)])

    def objection(self, unit: Unit) -> str | None:
        unlisted = [name for name in self._names if unit.inputs and name not in unit.inputs]
        if not unlisted:
            return None
        return f"the bundle needs inputs that the unit does not list: {', '.join(unlisted)}"

    def answer(self, question: Question) -> Outcome:
        if not self._names:
            finished = [heat for heat in question.events if heat.time < question.at]
            earlier = tap_temperatures(finished, question.unit)
            value = naive_temperature(earlier, self.settings.mean, self.settings.follows_recent)
            return self._result(value, 1.0, {}, [])
        (row,), (impossible,) = heat_values([question.given], self._names, question.unit)
        if impossible.any():
            name = self._names[int(impossible.argmax())]
            low, high = question.unit.signal(name).possible
            return Withheld("bad_data", f"{name} is impossible: it is not in {low:g} to {high:g}.")
        for each, value in zip(self.settings.inputs, row.tolist(), strict=True):
            if value < each.familiar[0] or value > each.familiar[1]:
                return unfamiliar(each.name, value)
        absent = np.isnan(row)
        missing = [self._names[n] for n in np.argsort(-self._weights, kind="stable") if absent[n]]
        if self._weights[~absent].sum() < _LEAST_WEIGHT:
            return Withheld("missing", f"The heat lacks too much: {', '.join(missing[:10])}.")
        value, contributions = self._explained(row)
        scatter = float(self._graphs["scatter"](graph_inputs(row[None])).item())
        return self._result(value, np.exp(scatter), contributions, missing)

    def _explained(self, row: Floats) -> tuple[float, dict[str, float]]:
        """The value, and each input's part of its difference from a heat with usual inputs.

        The inputs are changed from usual to actual one by one, first to last and last to first,
        and each one's two effects are averaged. The parts add up to the whole difference.
        """
        changed = np.tri(len(row) + 1, len(row), -1, dtype=bool)
        paths = np.where(np.vstack([changed, changed[:, ::-1]]), row, self._usual)
        output = self._graphs["temperature"](graph_inputs(paths)).astype(float)
        forward, backward = output.reshape(2, -1)
        parts = (np.diff(forward) + np.diff(backward)[::-1]) / 2
        rounded = (np.round(parts, 2) + 0.0).tolist()
        return self.settings.mean + forward[-1], dict(zip(self._names, rounded, strict=True))

    def _result(
        self, value: float, scatter: float, contributions: dict[str, float], missing: list[str]
    ) -> Outcome:
        low, high = (round(float(value + scatter * side), 2) for side in self.settings.interval)
        return {
            "value": round(float(value), 2),
            "low": low,
            "high": high,
            "contributions": contributions,
            "missing": missing,
        }
