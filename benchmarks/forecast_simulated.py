"""What the matrix adds on simulated furnaces: `python -m benchmarks.forecast_simulated`.

Each furnace runs for a year, from which both networks are trained. In its last 15 %, a copy is
given a small change of matrix every eight hours, beside a copy that keeps the old one and meets
the same disturbances.
"""

import copy
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.figures import print_table
from tuyere_models.core.times import MINUTE
from tuyere_models.core.withheld import Withheld
from tuyere_models.data.history import CARBON_OXIDES
from tuyere_models.data.matrices import MATRIX
from tuyere_models.files.source import Reading
from tuyere_models.plant.file import parse_plant
from tuyere_training.pipeline.fitted import Job
from tuyere_training.pipeline.records import Selection, read_records
from tuyere_training.pipeline.run import train
from tuyere_training.simulators import histories
from tuyere_training.simulators.blast_furnace import Furnace
from tuyere_training.simulators.blast_furnace.trials import small_change
from tuyere_training.simulators.histories.blast_furnace import PLANT, furnace_tables

SEEDS = (21, 22, 23)  # the networks were developed on seed 11
YEAR, APART = 365 * 24 * 60, 487  # minutes
MOVES = 0.2  # points of η_CO


def year_with_pairs(seed):
    """The records, and for each change its time, matrix, measured η_CO and true effect."""
    furnace, random = Furnace(seed), np.random.default_rng(seed)
    parts, pairs = [furnace.advance(int(0.86 * YEAR))], []
    while furnace.minute < YEAR:
        kept, changed = copy.deepcopy(furnace), copy.deepcopy(furnace)
        kept.trials = changed.trials = False
        changed.set_matrix(matrix := small_change(furnace.matrix, furnace.bounds, random))
        without, after = kept.advance(240), changed.advance(240)
        oxides = after.signals["co"] + after.signals["co2"]
        sound = (oxides >= CARBON_OXIDES[0]) & (oxides <= CARBON_OXIDES[1])
        measured = 100 * after.signals["co2"] / np.where(sound, oxides, np.nan)
        at = histories.START + (furnace.minute - 1) * MINUTE
        pairs.append((at, matrix, measured, after.truth["eta_co"] - without.truth["eta_co"]))
        parts.append(furnace.advance(APART))
    tables = [furnace_tables(part, histories.START) for part in parts]
    whole = {name: pd.concat([t[name] for t in tables if len(t[name])]) for name in tables[0]}
    unit = parse_plant(PLANT).unit("bf1")
    with tempfile.TemporaryDirectory() as folder:
        histories.write_tables(whole, PLANT, Path(folder))
        return read_records([Path(folder)], "bf1", unit, Selection(), Reading()), pairs


def eta_co(model, question):
    answer = model.answer(question)
    withheld = isinstance(answer, Withheld) or "eta_co" not in answer["signals"]
    return np.full(240, np.nan) if withheld else np.array(answer["signals"]["eta_co"]["value"])


def measure(seed):
    """Shape (6, changes, 240): measured, true effect, last value, and the three forecasts."""
    records, pairs = year_with_pairs(seed)
    aware, blind = (
        train("forecast", Job(records, method)).model for method in ("tcn-ca", "tcn-no-matrix")
    )
    rows, series = [], records.history["eta_co"]
    good = ~np.isnan(series.value)
    for at, matrix, measured, effect in pairs:
        question = records.question(at, aware.task.needs)
        what_if = replace(question, given={MATRIX: matrix.body()})
        last = series.value[good & (series.time <= at)][-1]
        said = [eta_co(aware, what_if), eta_co(aware, question), eta_co(blind, question)]
        rows.append([measured, effect, np.full(240, last), *said])
    return np.array(rows).transpose(1, 0, 2)


def table_row(name, results):
    measured, effect, last, what_if, unchanged, blind = results
    errors = np.abs(np.stack([last, blind, what_if, blind + effect]) - measured)
    naive, without, aware, perfect = errors[:, ~np.isnan(errors).any(axis=0)].mean(axis=1)
    true, said = effect[:, -1], (what_if - unchanged)[:, -1]
    moved = (np.abs(true) >= MOVES) & ~np.isnan(said)
    right = np.sign(said[moved]) == np.sign(true[moved])
    return [
        name,
        *(f"{each:.3f}" for each in (naive, without, aware)),
        *(f"{100 * (1 - each / without):.1f} %" for each in (aware, perfect)),
        f"{100 * right.mean():.0f} % of {moved.sum()}",
        f"{said[moved] @ true[moved] / (true[moved] @ true[moved]):.2f}",
    ]


def main(seeds):
    results = {seed: measure(seed) for seed in seeds}
    results["All"] = np.concatenate(list(results.values()), axis=1)
    errors = ["Last value", "TCN without the matrix", "TCN-CA"]
    print_table(
        ["Seed", *errors, "Gain", "Gain with the true effect", "Right sign", "Size"],
        [table_row(*each) for each in results.items()],
    )


if __name__ == "__main__":
    main([int(seed) for seed in sys.argv[1:]] or SEEDS)
