"""Compare simulated blast furnaces with one real furnace's normal running and upsets.

    python -m benchmarks.simulator_realism bf-upsets.csv bf-upsets-log.csv traces.png

Both sides are measured by the same functions, on one-minute means of what the sensors read.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchmarks.figures import print_table
from tuyere_training.simulators.blast_furnace import Furnace, History, Upset

UPTAKES = [f"top_temperature_{uptake}" for uptake in range(1, 5)]
TAGS = {
    "冷风流量": "blast_volume",
    "热风压力": "blast_pressure",
    "顶压": "top_pressure",
    **dict(zip(["顶温东北", "顶温西南", "顶温西北", "顶温东南"], UPTAKES, strict=True)),
}
NORMAL_MINUTES = 330  # the shortest real normal stretch
UPSET_MINUTES = 120
LEAD = 25  # min; the real stretches start up to half an hour before their upset


@dataclass(frozen=True)
class Stretch:
    condition: str
    source: str
    trace: pd.DataFrame
    normal: "pd.Series[float]"  # the furnace's medians in normal running


def with_derived(trace: pd.DataFrame) -> pd.DataFrame:
    blast, top = trace["blast_pressure"], trace["top_pressure"]
    return trace.assign(
        pressure_drop=blast - top,
        top_temperature=trace[UPTAKES].mean(axis=1),
        resistance=((blast + 101.3) ** 2 - (top + 101.3) ** 2) / trace["blast_volume"] ** 1.7,
    )


def real_stretches(samples: Path, log: Path) -> list[Stretch]:
    raw = pd.read_csv(samples, index_col=0, parse_dates=True).rename(columns=TAGS)
    raw["blast_volume"] *= 1e4 / 60  # from 10⁴ m³/h
    raw["blast_pressure"] *= 1000  # from MPa
    traces = [
        (row["condition"], row["start"], raw.loc[row["start"] : row["end"], list(TAGS.values())])
        for row in pd.read_csv(log).to_dict("records")
    ]
    traces = [(kind, day, with_derived(t.resample("1min").mean())) for kind, day, t in traces]
    normal = pd.concat(trace for kind, _, trace in traces if kind == "normal").median()
    stretches = []
    for kind, day, trace in traces:
        if kind == "normal":
            starts = range(0, len(trace) - NORMAL_MINUTES + 1, NORMAL_MINUTES)
            pieces = [trace.iloc[start : start + NORMAL_MINUTES] for start in starts]
        else:
            pieces = [trace.iloc[:UPSET_MINUTES]]
        stretches += [Stretch(kind, f"real, {day[:10]}", piece, normal) for piece in pieces]
    return stretches


def simulated_stretches(seed: int, history: History) -> list[Stretch]:
    trace = with_derived(pd.DataFrame(history.signals)[list(TAGS.values())])
    sound = ~np.any([history.faulty[name] for name in TAGS.values()], axis=0)
    calm = sound & (history.truth["grade"] >= 6)
    normal, source = trace[calm].median(), f"simulated, seed {seed}"
    stretches = [
        Stretch("normal", source, trace.iloc[start : start + NORMAL_MINUTES].copy(), normal)
        for start in range(0, len(trace) - NORMAL_MINUTES, 3 * 1440)
        if calm[start : start + NORMAL_MINUTES].all()
    ]
    for upset in (Upset.HANGING, Upset.CHANNELLING):
        active = history.truth["upset"] == upset
        for start in np.flatnonzero(active[1:] & ~active[:-1]) - LEAD:
            piece = slice(start, start + UPSET_MINUTES)
            if 0 <= start < len(trace) - UPSET_MINUTES and sound[piece].all():
                stretches.append(
                    Stretch(upset.name.lower(), source, trace.iloc[piece].copy(), normal)
                )
    return stretches


Measure = Callable[[Stretch], float]


def share(stretch: Stretch, signal: str) -> "pd.Series[float]":
    return 100 * stretch.trace[signal] / stretch.normal[signal]


def step(series: "pd.Series[float]") -> float:
    return float(series.diff().abs().median())


def level(series: "pd.Series[float]") -> "pd.Series[float]":
    """A running median, which is blind to stove changes and charges."""
    return series.rolling(21, center=True).median()


def stove_dip(stretch: Stretch) -> float:
    drop = share(stretch, "pressure_drop")
    return float((level(drop) - drop).rolling(90).max().median())


def uptake_spread(stretch: Stretch) -> "pd.Series[float]":
    return stretch.trace[UPTAKES].max(axis=1) - stretch.trace[UPTAKES].min(axis=1)


def hottest(stretch: Stretch) -> float:
    return float(stretch.trace["top_temperature"].max() - stretch.normal["top_temperature"])


def resistance_before_cut(stretch: Stretch) -> float:
    """The highest five-minute median before top pressure first falls by a tenth."""
    before = (share(stretch, "top_pressure") < 90).cumsum() == 0
    return float(share(stretch, "resistance")[before].rolling(5).median().max() - 100)


NORMAL: dict[str, Measure] = {
    "blast, minute to minute, %": lambda s: step(share(s, "blast_volume")),
    "top pressure, minute to minute, kPa": lambda s: step(s.trace["top_pressure"]),
    "pressure drop, minute to minute, %": lambda s: step(share(s, "pressure_drop")),
    "pressure drop, sd of its level, %": lambda s: level(share(s, "pressure_drop")).std(),
    "stove-change dip of pressure drop, %": stove_dip,
    "top temperature, minute to minute, K": lambda s: step(s.trace["top_temperature"]),
    "top temperature, sd of its level, K": lambda s: level(s.trace["top_temperature"]).std(),
    "top temperature, peak above normal, K": hottest,
    "hottest minus coolest uptake, K": lambda s: uptake_spread(s).median(),
}
UPSET: dict[str, Measure] = {
    "resistance before the cut, % above normal": resistance_before_cut,
    "top temperature, peak above normal, K": hottest,
    "hottest minus coolest uptake, peak, K": lambda s: uptake_spread(s).max(),
    "lowest blast, % of normal": lambda s: share(s, "blast_volume").min(),
    "lowest top pressure, % of normal": lambda s: share(s, "top_pressure").min(),
}
MEASURES = {"normal": NORMAL, "hanging": UPSET, "channelling": UPSET}


def summary(stretches: list[Stretch], measure: Measure, percentiles: list[int]) -> str:
    values = np.array([measure(stretch) for stretch in stretches])
    values = values[np.isfinite(values)]
    if not len(values):
        return "none"
    low, middle, high = np.percentile(values, percentiles)
    digits = 2 if abs(high) < 2 else 1 if abs(high) < 30 else 0
    return f"{middle:.{digits}f} ({low:.{digits}f} to {high:.{digits}f}), n = {len(values)}"


def compared(real: list[Stretch], simulated: list[Stretch]) -> Iterator[tuple[str, ...]]:
    for condition, measures in MEASURES.items():
        ours = [stretch for stretch in simulated if stretch.condition == condition]
        theirs = [stretch for stretch in real if stretch.condition == condition]
        for name, measure in measures.items():
            cells = summary(theirs, measure, [0, 50, 100]), summary(ours, measure, [5, 50, 95])
            yield condition, name, *cells


def census(history: History, seconds: float) -> dict[str, float]:
    """How one simulated furnace spent its time, by its hidden state."""
    truth, casts = history.truth, history.casts
    days = len(history.minutes) / 1440
    begun = truth["upset"][1:][np.diff(truth["upset"]) != 0]
    upset_for = pd.Series(truth["grade"] <= 4).groupby((truth["grade"] > 4).cumsum()).cumsum()
    warnings = upset_for[np.flatnonzero(np.diff(truth["blast_cut"]) > 0)]
    si = pd.Series(casts["si"]).groupby(casts["cast"]).mean()
    return {
        **{f"grade {n}, % of time": 100 * np.mean(truth["grade"] == n) for n in range(9, 0, -1)},
        "grades that occur": len(np.unique(truth["grade"])),
        "changes of grade a day": np.count_nonzero(np.diff(truth["grade"])) / days,
        **{
            f"{upset.name.lower().replace('_', ' ')}, a month": np.sum(begun == upset) * 30 / days
            for upset in list(Upset)[1:]
        },
        "median minutes at grade 4 or worse before the cut": warnings.median(),
        "casts within ±0.1 % Si of the one before, %": 100 * (si.diff().abs()[1:] <= 0.1).mean(),
        "processor seconds a simulated year": seconds * 365 / days,
    }


def draw(real: list[Stretch], simulated: list[Stretch], path: Path) -> None:
    """For each condition, the first stretch of three real dates and of three seeds."""
    rows = {
        "blast, m³/min": ["blast_volume"],
        "top, kPa": ["top_pressure"],
        "drop, kPa": ["pressure_drop"],
        "uptakes, °C": UPTAKES,
    }
    figure = Figure(figsize=(22, 18), layout="constrained")
    for band, condition in zip(figure.subfigures(3, 1, squeeze=False).flat, MEASURES, strict=True):
        band.suptitle(f"{condition}; time in minutes", fontweight="bold")
        axes = band.subplots(len(rows), 6, sharex=True)
        for first_column, stretches in ((0, real), (3, simulated)):
            firsts: dict[str, Stretch] = {}
            for stretch in stretches:
                if stretch.condition == condition:
                    firsts.setdefault(stretch.source, stretch)
            for column, stretch in enumerate(list(firsts.values())[:3], start=first_column):
                axes[0, column].set_title(stretch.source)
                for row, (label, signals) in enumerate(rows.items()):
                    axes[row, column].plot(stretch.trace[signals].to_numpy(), linewidth=0.8)
                    axes[row, 0].set_ylabel(label)
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description="Compare simulated blast furnaces with a real one")
    parser.add_argument("samples", type=Path, help="the real furnace's records, bf-upsets.csv")
    parser.add_argument("log", type=Path, help="its stretches: start, end, condition")
    parser.add_argument("picture", type=Path, help="the PNG to write")
    parser.add_argument("--seeds", type=int, nargs="+", default=list(range(20)))
    parser.add_argument("--days", type=int, default=90)
    arguments = parser.parse_args()
    real = real_stretches(arguments.samples, arguments.log)
    simulated, furnaces = [], []
    for seed in arguments.seeds:
        started = time.process_time()
        history = Furnace(seed).advance(arguments.days * 1440)
        furnaces.append(census(history, time.process_time() - started))
        simulated += simulated_stretches(seed, history)
    header = ["Condition", "Measure", "Real: median (range)", "Simulated: median (5 to 95 %)"]
    print_table(header, compared(real, simulated), text=2)
    spreads = pd.DataFrame(furnaces).agg(["mean", "min", "max"]).map("{:.1f}".format)
    print_table(["Simulated", "Mean of furnaces", "Lowest", "Highest"], spreads.T.itertuples())
    draw(real, simulated, arguments.picture)


if __name__ == "__main__":
    main()
