"""A simulated furnace whose coal is set every hour: by its operator, a PI controller or advice."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tests.plants import T0, readings
from tuyere_models.core.times import MINUTE
from tuyere_models.data.samples import merge
from tuyere_models.plant.blast_furnace import BlastFurnace
from tuyere_models.tasks.heat_level.balance import IRON
from tuyere_training.pipeline.fitted import Job
from tuyere_training.pipeline.packed_samples import PackedSamples
from tuyere_training.pipeline.records import Records
from tuyere_training.pipeline.run import train
from tuyere_training.simulators.blast_furnace import Furnace
from tuyere_training.simulators.blast_furnace.constants import DAY, draw_constants
from tuyere_training.simulators.blast_furnace.hearth import blast_per_tonne, iron_temperature

LABORATORY = (60, 240)  # minutes until an assay is known, to the operator too
TRAINING_DAYS, SETTLING_DAYS = 60, 4
HALF_BANDS = {"si": 0.1, IRON: 15}
COAL_RANGE = 0.3  # share of the usual rate by which coal may move


def logged(history):
    """What the plant has been told in those minutes. An assay is dated when it was sampled."""
    time = T0 + (history.minutes + 1) * MINUTE
    signals = {n: v for n, v in history.signals.items() if not n.startswith("top_temperature")}
    uptakes = [history.signals[name] for name in history.signals.keys() - signals.keys()]
    signals["top_temperature"] = np.mean(uptakes, axis=0)
    samples = {name: readings(time, values) for name, values in signals.items()}
    sampled = T0 + history.casts["sampled"] * MINUTE
    return merge([samples | {n: readings(sampled, history.casts[n]) for n in HALF_BANDS}])


@dataclass
class Plant:
    """A furnace, with a plant file and a model that come from its operator's past."""

    furnace: Furnace
    unit: BlastFurnace
    bundle: bytes

    @classmethod
    def of(cls, seed):
        constants = replace(draw_constants(seed), laboratory_wait=LABORATORY)
        furnace = Furnace(seed, constants=constants)
        samples = logged(furnace.advance(TRAINING_DAYS * DAY))
        usual = {n: samples[n].value[samples[n].value > 0].mean() for n in HALF_BANDS}
        coal = constants.coal * furnace.production / 24_000
        unit = BlastFurnace(
            kind="blast_furnace",
            timezone="UTC",
            targets={
                name: [float(usual[name] + side * half) for side in (-1, 1)]
                for name, half in HALF_BANDS.items()
            },
            production=round(furnace.production),
            coal={"limits": [round(coal * (1 + side * COAL_RANGE)) for side in (-1, 1)]},
        )
        records = Records("bf1", unit, PackedSamples([samples]), [], simulated=True)
        return cls(furnace, unit, train("heat-level", Job(records, refit=True)).bundle)

    def on_new_days(self, **changes):
        """The furnace, and its first days under the operator."""
        own = self.furnace
        constants = replace(own.constants, **changes)
        furnace = Furnace(own.seed + 10_000, constants=constants, house=own.house_matrix)
        return furnace, furnace.advance(SETTLING_DAYS * DAY)


def run(furnace, history, unit, controller, days):
    """A row for each hour, from the furnace's true state. Without a controller: the operator."""
    constants, rows = furnace.constants, []
    rate = np.median(history.signals["coal_rate"][history.signals["coal_rate"] > 0][-240:])
    for _ in range(24 * days):
        change = controller(furnace, history) if controller else np.nan
        if controller:
            furnace.set_coal(rate := np.clip(rate + np.nan_to_num(change), *unit.coal.limits))
        history = furnace.advance(60)
        truth, coke = history.truth, constants.coke + furnace.extra_coke
        coal, oxygen = (
            np.where(history.faulty[name], np.nan, history.signals[name])
            for name in ("coal_rate", "oxygen_enrichment")
        )
        per_tonne = blast_per_tonne(coke, constants.coal, truth["eta_co"].mean(), oxygen.mean())
        read = history.casts[IRON]
        rows.append(
            {
                "temperature": iron_temperature(truth["si"][-1] - constants.si),
                "read": read[read > 0].tolist(),
                "blast": truth["blast"].mean(),
                "iron": 60 * constants.blast_volume * truth["blast"].mean() / per_tonne,
                "coke": coke,
                "coal": coal.mean(),
                "set": np.median(coal) if truth["blast"].min() > 0.95 else np.nan,
                "change": change,
            }
        )
    return pd.DataFrame(rows)
