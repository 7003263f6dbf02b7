"""The heat-level model's scores on the test rows, and its tables in the report."""

import numpy as np

from tuyere_models.core.arrays import Floats, Times
from tuyere_models.core.times import HOUR, duration
from tuyere_models.core.withheld import Withheld
from tuyere_models.data.history import History, Series, without_delay
from tuyere_models.data.windows import step_means
from tuyere_models.plant.blast_furnace import BlastFurnace
from tuyere_models.runtime.estimates import PARTS
from tuyere_models.runtime.task import Outcome
from tuyere_models.scoring.predictions import Predictions, columns
from tuyere_models.scoring.scorer import newest_means_each
from tuyere_models.tasks.heat_level.balance import CAUSES, IRON, MEASUREMENTS, SI, Gain
from tuyere_models.tasks.heat_level.drift import PAST, SHOWN
from tuyere_models.tasks.heat_level.scorer import SCORED_HOURS
from tuyere_training.pipeline.fitted import Table

_TITLES = {SI: ("Si", "% Si"), IRON: ("Iron temperature", "°C")}
_BASES = {"heat_balance": "heat balance", "plant": "plant file", "data": "moved by the records"}


def truths(series: Series, at: Times, period: int) -> Floats:
    """Shape (at, SHOWN): the mean reading in the period up to each hour ahead."""
    ends = at[:, None] + HOUR * np.arange(1, SHOWN + 1)
    return step_means(without_delay(series), ends.ravel(), period, 1).reshape(-1, SHOWN)


def predictions(
    readings: History, period: int, at: Times, outcomes: list[Outcome]
) -> list[tuple[str, Predictions]]:
    """For each measurement and scored hour, the rows that have a reading."""
    tested = []
    for name, series in readings.items():
        [naive] = newest_means_each([series], at, period, -(-PAST * HOUR // period))
        said = [None if isinstance(o, Withheld) else o["signals"].get(name) for o in outcomes]
        (title, unit), truth = _TITLES[name], truths(series, at, period)
        for hour in SCORED_HOURS:
            three = columns(each and {p: each[p][hour - 1] for p in PARTS} for each in said)
            target, time = f"{title}, {hour} h", at + hour * HOUR
            rows = Predictions(target, unit, time, truth[:, hour - 1], naive, *three)
            rows = rows[~np.isnan(rows.truth + naive)]
            tested += [(name, rows)] if not rows.withheld.all() else []
    return tested


def gains_table(gains: dict[str, Gain], factors: dict[str, float]) -> Table:
    known = BlastFurnace.known
    return Table(
        "The gains",
        "The full effect of one unit more of each cause. The records move a gain only where they "
        "differ clearly from the heat balance, and only within the bounds shown. They cannot "
        "prove a gain: a step test at the plant can, and `heat_gains` takes its result.",
        (
            "Cause",
            *(_TITLES[n][1] for n in MEASUREMENTS),
            "Dead time",
            "Lag",
            "Rests on",
            "Factor",
            "Bounds",
        ),
        [
            (
                f"{name}, {known[name].unit}",
                *(f"{each:+.3g}" for each in gain.full),
                duration(gain.dead_time),
                duration(gain.lag),
                _BASES[gain.basis],
                f"{factors.get(name, 1):.2f}",
                "{:g} to {:g}".format(*CAUSES[name].bounds),
            )
            for name, gain in gains.items()
        ],
    )
