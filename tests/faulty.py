"""Questions about a simulated furnace, and the same with a sensor's fault or a worse reading."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from tests.bundles import reference
from tests.plants import readings
from tuyere_models.core.times import HOUR, MINUTE
from tuyere_models.core.withheld import Withheld
from tuyere_models.data.samples import Readings, between
from tuyere_models.plant.file import parse_plant
from tuyere_models.runtime.bundle import unpack
from tuyere_models.runtime.task import Question
from tuyere_models.tasks.loading import load_model
from tuyere_training.simulators.blast_furnace import Furnace, Upset
from tuyere_training.simulators.histories import DEMO_SEED, START
from tuyere_training.simulators.histories.blast_furnace import PLANT, furnace_tables

UNIT = parse_plant(PLANT).unit("bf1")
CALM_HOURS = (40, 46, 52, 58)  # from the start
STOP_HOUR, STOP_HOURS = 60, 3
BLAST = "blast_volume blast_pressure top_pressure"  # what a blast cut lowers


@cache
def shipped(name):
    return load_model(unpack(reference(name)))


@cache
def _samples():
    furnace = Furnace(DEMO_SEED).on_other_days(2)
    parts = [furnace.advance(STOP_HOUR * 60)]
    furnace.stop(STOP_HOURS * 60)
    parts.append(furnace.advance(24 * 60))
    return _samples_of(parts)


def _samples_of(parts):
    samples = {}
    for kind in ("signals", "casts"):
        table = pd.concat([furnace_tables(part, START)[kind] for part in parts])
        time = pd.to_datetime(table.pop("time")).dt.as_unit("ms").astype("int64")
        samples |= {tag: readings(time, table[tag]) for tag in table if tag in UNIT.tags}
    return samples


def question(hours):
    at = START + int(hours * HOUR)
    return Question(UNIT, at, between(_samples(), START, at))


@cache
def hang():
    """A question every five minutes through a hang and after it, each with its true grade."""
    furnace = Furnace(DEMO_SEED).on_other_days(2)
    parts = [furnace.advance(CALM_HOURS[0] * 60)]
    furnace.bring_on(Upset.HANGING)
    parts.append(furnace.advance(12 * 60))
    samples, times = _samples_of(parts), (START + MINUTE * parts[1].minutes[::5]).tolist()
    questions = [Question(UNIT, at, between(samples, START, at)) for at in times]
    return list(zip(questions, parts[1].truth["grade"][::5], strict=True))


def changed(asked, signals, change, hours):
    """`change` turns the values of the last `hours` into others. None takes them away."""
    samples = dict(asked.samples)
    for tag in (tag for name in signals.split() for tag in UNIT.signal(name).tags):
        own = samples[tag]
        late = own.time > asked.at - hours * HOUR
        if change is None:
            samples[tag] = own[~late]
        elif late.any():
            value = np.append(own.value[~late], change(own.value[late]))
            samples[tag] = Readings(own.time, value, own.quality)
    return replace(asked, samples={tag: each for tag, each in samples.items() if len(each)})


def freeze(values):
    return np.full(len(values), values[0])


def said(outcome):
    """All of its sentences."""
    if isinstance(outcome, Withheld):
        return outcome.message
    withheld = [reason["message"] for reason in outcome.get("withheld", {}).values()]
    return " ".join([*withheld, *outcome["reasons"]])


def names(outcome, signal):
    return signal in said(outcome).replace(",", " ").replace(".", " ").split()
