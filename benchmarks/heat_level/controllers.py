"""Ways to set the coal. Each gives an hour's change in t/h, or NaN if it has nothing to say."""

import copy

import numpy as np

from benchmarks.heat_level.runs import HALF_BANDS, logged
from tests.plants import T0
from tuyere_models.core.times import MINUTE
from tuyere_models.core.withheld import Withheld
from tuyere_models.data.samples import between, merge
from tuyere_models.runtime.bundle import unpack
from tuyere_models.runtime.task import Question
from tuyere_models.tasks.heat_level.balance import PER_KG
from tuyere_models.tasks.loading import load_model
from tuyere_training.simulators.blast_furnace.hearth import Heat


class Advised:
    """Makes every change that is advised, and no other. So a chill gets no coke."""

    def __init__(self, plant):
        self.model, self.unit, self.samples = load_model(unpack(plant.bundle)), plant.unit, {}

    def __call__(self, furnace, history):
        at = T0 + furnace.minute * MINUTE
        kept = between(self.samples, at - self.model.task.needs.history, at)
        self.samples = merge([kept, logged(history)])
        result = self.model.answer(Question(self.unit, at, self.samples))
        advice = not isinstance(result, Withheld) and result["advice"]
        return advice["change"] if advice else np.nan


class PI:
    """On the newest results of both measurements. On reduced blast it waits, as advice does."""

    # kg of coke per tonne for a kg of error, and the same for each hour. They gave the least spread
    # on the development furnaces, with gains and delays as assumed.
    PROPORTIONAL, INTEGRAL = 0.4, 0.02

    def __init__(self, unit):
        self.unit, self.error, self.owed = unit, 0.0, 0.0

    def __call__(self, furnace, history):
        read = {name: history.casts[name][history.casts[name] > 0][-4:] for name in HALF_BANDS}
        bands = zip(self.unit.targets, PER_KG, strict=True)
        off = np.concatenate([(np.mean(band) - read[name]) / kg for (name, band), kg in bands])
        error = off.mean().clip(-20, 20) if len(off) else self.error
        self.owed += self.PROPORTIONAL * (error - self.error)
        self.error = error
        if history.truth["blast"][-15:].mean() < 0.9:
            return np.nan
        kg, self.owed = self.owed + self.INTEGRAL * error, 0.0
        return kg * self.unit.production / 24_000 / 0.85


class Oracle:
    """Sees what no plant can: the hearth's true heat, and every cause that is on its way."""

    def __init__(self, unit):
        self.unit = unit

    def __call__(self, furnace, history):
        if history.truth["blast"][-15:].mean() < 0.93:
            return np.nan
        hearth = furnace._hearth
        latest = hearth._heat[0]
        held = Heat(*np.median(hearth._heat, axis=0))._replace(coal=latest.coal, other=latest.other)
        without, more = (self._course(hearth, held._replace(coal=held.coal + kg)) for kg in (0, 1))
        effect = (more - without).clip(min=0)
        kg = effect @ (furnace.constants.si - without) / max(effect @ effect, 1e-9)
        return np.clip(kg, -15, 15) * self.unit.production / 24_000

    @staticmethod
    def _course(hearth, heat):
        """Si over the next eight hours."""
        hearth, course = copy.copy(hearth), []
        hearth._heat = hearth._heat.copy()
        for _ in range(48):
            hearth.warm(heat)
            course.append(hearth.si)
        return np.array(course)
