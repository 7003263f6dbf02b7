"""The heat-level forecast on bf-2023: `python -m benchmarks.heat_level.accuracy FOLDER`.

The model is trained by the public command, and its bundle is asked at the start of each test
period. The true values are taken from the workbook by pandas alone.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.figures import print_table
from benchmarks.forecast_accuracy import MEDIAN_SPANS
from benchmarks.serving import EXAMPLES, PERIOD, sheets_by_time, trained
from tests.servers import Installation
from tuyere_models.core.withheld import Withheld
from tuyere_models.files.source import Reading
from tuyere_models.plant.blast_furnace import BlastFurnace
from tuyere_models.plant.file import parse_plant
from tuyere_models.runtime.bundle import unpack
from tuyere_models.runtime.estimates import PARTS
from tuyere_models.scoring.chance import Gain
from tuyere_models.scoring.measures import mean_error, percent
from tuyere_models.scoring.predictions import Predictions, columns
from tuyere_models.tasks.heat_level.balance import IRON, SI
from tuyere_models.tasks.heat_level.scorer import SCORED_HOURS
from tuyere_models.tasks.loading import load_model
from tuyere_training.learners.weighted_mean import fit_shares
from tuyere_training.pipeline.records import Selection, read_records

HEADER = ["Target", "Test rows", "MAE", "No change", "Gain (95 %)", "Rolling medians"]
HEADER += ["Gain (95 %)", "In 90 % interval", "Withheld"]


def by_medians(readings, last, truth, first):
    """The last value plus shares of its distances to rolling medians, fitted before `first`."""
    asked = pd.concat([readings, pd.Series(np.nan, last.index)]).sort_index(kind="stable")
    medians = [asked.rolling(span).median().groupby(level=0).last() for span in MEDIAN_SPANS]
    away = (
        pd.concat([last, *medians], axis=1, sort=True).loc[last.index].sub(last, axis=0).fillna(0)
    )
    moves = (truth - last)[last.index < first].dropna()
    shares = fit_shares(away.loc[moves.index].to_numpy(), moves.to_numpy(), np.full(7, 1 / 7), 1e-6)
    return last + away @ shares


def rows(name, title, decimals, readings, results):
    readings = readings[readings.between(*BlastFurnace.known[name].possible)]
    readings = readings[~readings.index.duplicated(keep="last")]
    means = readings.resample(PERIOD, closed="right", label="right").mean()
    times, last = results.index, means.ffill()
    said = [None if isinstance(r, Withheld) else r["signals"].get(name) for r in results]
    for hour in SCORED_HOURS:
        truth = means.shift(freq=pd.Timedelta(hours=-hour)).reindex(means.index)
        medians = by_medians(readings, last, truth, times[0])
        true, naive, simple = (each.reindex(times).to_numpy() for each in (truth, last, medians))
        three = columns(each and {part: each[part][hour - 1] for part in PARTS} for each in said)
        own = Predictions(title, "", None, true, naive, *three)[known := ~np.isnan(true)]
        errors = own.mae.model, own.mae.naive, mean_error(simple[known], own.truth)
        mae, no_change, by_median = (f"{each:.{decimals}f}" for each in errors)
        yield [
            *(f"{title}, {hour} h", len(own.truth), mae, no_change, own.gain.shown(decimals)),
            *(by_median, Gain.of(own.scored, simple[known], own.truth).shown(decimals)),
            *(f"{own.coverage.model:.1f} %", f"{percent(own.withheld):.1f} %"),
        ]


def main(path):
    plant = (EXAMPLES / "bf-2023.toml").read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as folder:
        site = Installation(folder, plant)
        first, last = trained(site, "heat-level", "bf1", path).provenance.splits["test"]
        model = load_model(unpack((site.folder / "model.zip").read_bytes()))
    records = read_records([path], "bf1", parse_plant(plant).unit("bf1"), Selection(), Reading())
    times = pd.date_range(first, last, freq=PERIOD) - PERIOD
    asked = (records.question(int(at.timestamp() * 1000), model.task.needs) for at in times)
    results = pd.Series([model.answer(question) for question in asked], times)
    assays, _, iron = sheets_by_time(path)
    si = rows(SI, "Si, %", 4, assays["SI"], results)
    print_table(HEADER, [*si, *rows(IRON, "Iron, °C", 2, iron["铁水温度"], results)])
    print("The records moved the gains by", model.task.settings.factors)


if __name__ == "__main__":
    main(Path(sys.argv[1]) / "bf-2023.xlsx")
