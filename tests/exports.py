"""Made-up exports of one blast furnace or arc furnace, under any names and in any units."""

import numpy as np
import pandas as pd

from tests.plants import read
from tuyere_models.data.heats import heat_values
from tuyere_models.data.history import read_history
from tuyere_models.files.source import Source
from tuyere_models.plant.file import parse_plant
from tuyere_models.proposal.plant_file import blank_unit, propose


def furnace(rows=300, seed=0, blast=4200.0, pressure=380.0, top=215.0):
    """The true signals in their own units, and other things that a furnace logs."""
    random = np.random.default_rng(seed)

    def about(level, share=0.02):
        return level * (1 + share * random.standard_normal(rows))

    true = {"blast_volume": about(blast), "blast_pressure": about(pressure, 0.01)}
    true |= {"top_pressure": about(top, 0.005), "co": about(24), "co2": about(21.5)}
    true["pressure_drop"] = true["blast_pressure"] - true["top_pressure"]
    true["permeability"] = true["blast_volume"] / true["pressure_drop"]
    true["eta_co"] = 100 * true["co2"] / (true["co"] + true["co2"])
    true |= {f"t{n}": about(150 + 8 * n, 0.1) for n in range(1, 5)}
    true["top_temperature"] = np.mean([true[f"t{n}"] for n in range(1, 5)], axis=0)
    true |= {"rod1": about(1.5, 0.1), "rod2": about(1.6, 0.1), "water_in": about(36)}
    true["stock_line"] = (true["rod1"] + true["rod2"]) / 2
    true |= {"h2": about(3.1), "blast_temperature": about(1180), "oxygen_enrichment": about(4.2)}
    true |= {"coal_rate": about(blast / 115), "cooling_water_rise": about(4.5, 0.1)}
    true |= {"si": about(0.45, 0.2), "s": about(0.028, 0.2)}
    true["hot_metal_temperature"] = about(1495, 0.01)
    return {name: pd.Series(values) for name, values in true.items()}, about


def heats(rows=300, seed=0):
    random = np.random.default_rng(seed)

    def about(level, share=0.02):
        return level * (1 + share * random.standard_normal(rows))

    true = {"probe_temperature": about(1610, 0.012), "tap_temperature": about(1645, 0.008)}
    true |= {"number": 24_000 + np.arange(rows), "since": about(6, 0.2)}
    return {name: pd.Series(values) for name, values in true.items()}, about


def table(columns, time="Time", form="%Y-%m-%d %H:%M:%S", step="1min", start="2024-03-13"):
    frame = pd.DataFrame(columns)
    frame.insert(0, time, pd.date_range(start, periods=len(frame), freq=step).strftime(form))
    return frame


def verdicts(content, unit, true):
    """For each built-in signal that the unit gives, whether its values are the true ones."""
    batch = read(content, unit)
    if unit.has_heats:
        names = [*unit.known]
        values = heat_values([heat.body for heat in batch.events], names, unit)[0].T
        found = {n: v for n, v in zip(names, values, strict=True) if not np.isnan(v).all()}
    else:
        found = {name: each.value for name, each in read_history(batch.samples, unit).items()}
    # A single uptake or rod is a fair stand-in for the mean of all.
    parts = {"top_temperature": ("t1", "t2", "t3", "t4"), "stock_line": ("rod1", "rod2")}
    return {
        name: any(
            np.allclose(values, true[each], rtol=0.025 if "pressure" in name else 0.02)
            and np.corrcoef(values, true[each])[0, 1] > 0.98
            for each in (name, *parts.get(name, ()))
        )
        for name, values in found.items()
        if name in unit.known
    }


def proposal_for(*contents, kind="blast_furnace", name="bf1"):
    sources = [Source.of_bytes(f"{n}.csv", text.encode()) for n, text in enumerate(contents)]
    return propose(sources, name, blank_unit(name, kind, "UTC"))


def proposed(*contents, kind="blast_furnace", name="bf1"):
    """The proposed text, and the unit that it describes."""
    text = proposal_for(*contents, kind=kind, name=name).text
    return text, parse_plant(text).unit(name)
