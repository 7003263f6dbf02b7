"""Energy to target: `python -m benchmarks.energy [FOLDER]`.

With the folder of public data sets: the accuracy with and without the rule that more energy never
gives a colder heat. Without it: the advice in closed loop, on simulated arc furnaces. Each model is
trained with default settings, and is promoted and asked by the public routes.
"""

import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import structlog
from scipy import stats

from benchmarks.accuracy import replay_heats
from benchmarks.figures import print_table
from benchmarks.serving import EXAMPLES, post
from tests.plants import trained_without_plots
from tests.replays import Site
from tuyere_models.core.times import time_of
from tuyere_models.plant.file import parse_plant
from tuyere_models.scoring.chance import Gain
from tuyere_models.tasks.tap_temperature.energy import EnergyEffect
from tuyere_models.tasks.tap_temperature.probe import HIT
from tuyere_training.simulators.eaf import ArcFurnace
from tuyere_training.simulators.histories import START
from tuyere_training.simulators.histories.eaf import PLANT, furnace_tables, with_stage_totals

TASK, UNIT = "tap-temperature", "eaf1"
ENERGY_INPUTS = {"ladle-heats": "arc_energy", "eaf-heats": "power_on_min"}
FURNACES = range(101, 111)  # none was used in development
LEARNED, STEERED = 1000, 300  # heats


@contextmanager
def served(plant, bundle):
    """A client of the service, which runs in this process."""
    with tempfile.TemporaryDirectory() as folder:
        site = Site(Path(folder), plant)
        site.now = time_of("2030-01-01T00:00Z")
        site.promote(TASK, bundle)
        site.api.base_url = "http://test"
        yield site.api


def accuracy_row(path):
    """The rule acts after the model, so one bundle is served without it and with it."""
    plain = (EXAMPLES / f"{path.stem}.toml").read_text(encoding="utf-8")
    plant = plain.replace('"eaf"\n', f'"eaf"\nenergy_input = "{ENERGY_INPUTS[path.stem]}"\n')
    with tempfile.TemporaryDirectory() as folder:
        table, described = pd.read_csv(path), parse_plant(plain).unit(UNIT)
        result = trained_without_plots(Path(folder), TASK, table, described=described)
    model, tested = result.model, []
    for each in (plain, plant):
        with served(each, result.bundle) as client:
            first = pd.Timestamp(model.manifest.provenance.splits["test"][0])
            tested += replay_heats(client, path, first)
    free, ruled = tested
    settings, unit = model.task.settings, parse_plant(plant).unit(UNIT)
    effect = EnergyEffect.of(settings.space, unit, settings.usual_roughness)
    gain = Gain.of(ruled.scored, free.scored, free.truth)
    return [
        *(f"`{path.stem}`", f"`{unit.energy}`", free.mae.shown[0], ruled.mae.shown[0]),
        *(gain.shown(2), ruled.mae.shown[1]),
        f"{effect.least:.2f} to {effect.most:.2f}" if effect.is_shown else "not shown",
    ]


def steered(seed):
    """For each heat: the melter's record and the one with the advice, and the advice."""
    run = ArcFurnace(seed).run(LEARNED + STEERED)
    table = with_stage_totals(furnace_tables(run, START)["heats"], run).assign(simulated=1)
    heats = []
    with tempfile.TemporaryDirectory() as folder:
        options = {"described": parse_plant(PLANT).unit(UNIT), "refit": True}
        bundle = trained_without_plots(Path(folder), TASK, table[:LEARNED], **options).bundle
    with served(PLANT, bundle) as client:
        post(client, f"/v1/units/{UNIT}/heats", content=table[:LEARNED].to_csv(index=False))
        for number, planned in table[LEARNED:].to_dict("index").items():
            asked = {name: planned[name] for name in ("heat", "time", "start")}
            inputs = {n: planned[n] for n in planned.keys() - {*asked, "tap_temperature"}}
            asked |= {"inputs": inputs, "target": planned["target_temperature"]}
            result = post(client, f"/v1/units/{UNIT}/{TASK}", json=asked)["result"]
            advice = (result and result["to_target"]) or {"change": 0}
            done = planned | run.with_energy(
                number, planned["energy_since_probe"] + advice["change"]
            )
            more = done["total_energy"] - planned["total_energy"]
            done["energy_stage_4"] = max(done["energy_stage_4"] + more, 0)
            post(client, f"/v1/units/{UNIT}/heats", json=[done])
            # The change that would have given just the target's reading, had it been possible.
            miss = planned["target_temperature"] - planned["tap_temperature"]
            right = max(miss / run.gain[number], -planned["energy_since_probe"])
            heats.append((planned, done, advice | {"right": right, "true": run.gain[number]}))
    return [pd.DataFrame(each) for each in zip(*heats, strict=True)]


def figures(heats):
    miss = heats["tap_temperature"] - heats["target_temperature"]
    return {
        f"Heats outside ±{HIT} °C, %": 100 * (miss.abs() > HIT).mean(),
        f"Heats over {HIT} °C too cold, %": 100 * (miss < -HIT).mean(),
        "Mean miss, °C": miss.abs().mean(),
        "Temperature less the target, °C": miss.mean(),
        "Energy after the probe, kWh": heats["energy_since_probe"].mean(),
        "Energy of the heat, kWh": heats["total_energy"].mean(),
    }


def over_furnaces(values, sign="+"):
    """The mean, with its 95 % interval."""
    mean = np.mean(values)
    low, high = stats.t.interval(0.95, len(values) - 1, mean, stats.sem(values))
    return f"{mean:{sign}.1f} ({low:{sign}.1f} to {high:{sign}.1f})"


def closed_loop(seeds):
    runs = [steered(seed) for seed in seeds]
    melter, advised = (pd.DataFrame([figures(run[n]) for run in runs]) for n in (0, 1))
    rows = (
        [
            name,
            f"{own.mean():,.1f}",
            f"{advised[name].mean():,.1f}",
            over_furnaces(advised[name] - own),
        ]
        for name, own in melter.items()
    )
    print_table(["Simulated", "Melter", "With the advice", "Difference (95 %)"], rows)
    fewer = 100 * (1 - advised.iloc[:, 0] / melter.iloc[:, 0])
    print(f"Fewer heats outside: {over_furnaces(fewer, '')} %, and at least {fewer.min():.0f} %.")
    more = (advised - melter).iloc[:, -1]
    print(f"Energy a heat: from {more.min():+.0f} to {more.max():+.0f} kWh, by furnace.")
    advice = pd.concat([run[2] for run in runs], keys=seeds)
    given = advice.dropna(subset="low")
    inside = given["right"].between(given["low"], given["high"]).mean()
    print(f"Advice on {len(given) / len(advice):.1%} of heats; its interval held in {inside:.1%}.")
    found = (given["kelvin_per_unit"] / given["true"]).groupby(level=0).median()
    print(f"The kelvin per unit was {found.min():.2f} to {found.max():.2f} of the true one.")
    with patch("tuyere_training.simulators.eaf.MELTER_ERROR", 0):
        exact = [pd.DataFrame(ArcFurnace(seed).run(LEARNED + STEERED).heats) for seed in seeds]
    outside = np.mean([next(iter(figures(each[LEARNED:]).values())) for each in exact])
    print(f"A melter who reckoned without error would have {outside:.1f} % outside.")


if __name__ == "__main__":
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger("warning"))
    if sys.argv[1:]:
        header = "Set", "Energy", "MAE without", "With", "Gain (95 %)", "Naive", "°C for a unit"
        paths = (Path(sys.argv[1], f"{name}.csv") for name in ENERGY_INPUTS)
        print_table(header, map(accuracy_row, paths), text=2)
    else:
        closed_loop(FURNACES)
