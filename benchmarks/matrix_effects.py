"""How often the effects of changes are called real: `python -m benchmarks.matrix_effects [FOLDER]`.

A sham is a time that is passed off as a change of matrix, though nothing was changed then. Shams
come 12 days apart, and the whole run is repeated with each of 12 first days. With a folder, the
real furnaces are tried too. True changes are tried on simulated furnaces only.
"""

import sys
from collections import defaultdict
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.figures import print_table
from benchmarks.serving import EXAMPLES
from tuyere_models.core.times import DAY, HOUR, MINUTE
from tuyere_models.data.history import Series, read_history
from tuyere_models.effects.effect import effects_of
from tuyere_models.effects.measures import MEASURES
from tuyere_models.files.source import Reading
from tuyere_models.plant.chute import DEFAULT_CHUTE
from tuyere_models.plant.file import load_plant, parse_plant
from tuyere_training.pipeline.records import Selection, read_records
from tuyere_training.simulators.blast_furnace import Furnace
from tuyere_training.simulators.histories import START
from tuyere_training.simulators.histories.blast_furnace import PLANT
from tuyere_training.tasks.health.dataset import samples_of

SEEDS, DAYS = range(2200, 2206), 96
PACE = 12  # days between changes, as at the one real plant that shows them
SHORT = 10  # days of a new plant's records
REAL = {"bf-2023": "bf-2023.xlsx", "bf-year": "bf-year.csv"}
SIZES = (0, 0.5, 1, 2, np.inf)  # of a true effect, in usual wanders
HEADINGS = ["η_CO", "Pressure drop", "Top temperature", "Wall heat", "Grades 1–4"]


def within(series, start, end):
    rows = slice(*series.time.searchsorted([start, end + 1]))
    return Series(series.time[rows], series.value[rows], series.held)


def effects(history, times, first=0, last=None):
    """As if the records went only from `first` to `last`."""

    def read(start, end, names):
        return {n: within(history[n], max(start, first), end) for n in names if n in history}

    graders = {"plant": lambda *span: read(*span, ["grade"]).get("grade")}
    return effects_of(times, times, read, graders, last or history["top_pressure"].time.item(-1))


def history_of(parts):
    history = read_history(samples_of(parts), parse_plant(PLANT).unit("bf1"))
    grades = np.concatenate([part.truth["grade"] for part in parts]).astype(float)
    return history | {"grade": Series(history["top_pressure"].time, grades)}


def hourly(history):
    """One reading an hour, as a log sheet has."""
    kept = {name: each.time % HOUR == 0 for name, each in history.items()}
    return {n: replace(s, time=s.time[kept[n]], value=s.value[kept[n]]) for n, s in history.items()}


def shams(history):
    first, last = history["top_pressure"].time[[0, -1]].tolist()
    for day in range(PACE):
        start = first + (2 + day) * DAY + 5 * day * HOUR
        yield from effects(history, [*range(start, last - 2 * DAY, PACE * DAY)])


def daily_shams(history):
    first, last = history["top_pressure"].time[[0, -1]].tolist()
    gaps = np.random.default_rng(0).uniform(8 * HOUR, 40 * HOUR, (last - first) // DAY)
    times = first + gaps.cumsum().astype(int)
    return effects(history, times[times < last - 2 * DAY].tolist())


def early_shams(history):
    """Each is a new plant's only change, two days before its records end."""
    first, last = history["top_pressure"].time[[0, -1]].tolist()
    for end in range(first + SHORT * DAY, last, 3 * DAY):
        yield from effects(history, [end - 2 * DAY], end - SHORT * DAY, end)


def after_trouble(history, found):
    """The tenth of the shams before which the pressure drop was furthest above its week's."""

    def excess(effect):
        spans = ((effect.time - span, effect.time) for span in (4 * HOUR, 7 * DAY))
        recent, week = (within(history["pressure_drop"], *span).value for span in spans)
        return np.nanmedian(recent) - np.nanmedian(week) if (recent > 0).any() else -np.inf

    judged = [effect for effect in found if any(each.verdict for each in effect.figures.values())]
    return sorted(judged, key=excess)[-len(judged) // 10 :]


def rate(verdicts):
    judged = [each == "beyond" for each in verdicts if each]
    return f"{100 * np.mean(judged):.1f} % of {len(judged)}" if judged else "–"


def rates(title, found):
    figures = ([each.figures[name] for each in found if name in each.figures] for name in MEASURES)
    return [title, *(rate(figure.verdict for figure in own) for own in figures)]


def wanders(title, found):
    figures = ([each.figures[name] for each in found if name in each.figures] for name in MEASURES)
    sizes = ([figure.wander for figure in own if figure.verdict] for own in figures)
    return [title, *(f"±{np.median(own):.3g}" if own else "–" for own in sizes)]


def sham_rows(title, histories, wander_rows):
    each = [[*shams(history)] for history in histories]
    found = [effect for own in each for effect in own]
    wander_rows.append(wanders(title, found))
    yield rates(title, found)
    marks = {"stop", "blast", "missing_data"}
    unmarked = [e for e in found if not marks & {code for code, _ in e.confounders}]
    yield rates("… with no stop, change of blast or gap", unmarked)
    troubled = (after_trouble(*pair) for pair in zip(histories, each, strict=True))
    yield rates("… in answer to trouble", [effect for own in troubled for effect in own])
    yield rates("… about once a day", [e for history in histories for e in daily_shams(history)])
    early = [effect for history in histories for effect in early_shams(history)]
    yield rates(f"… with only {SHORT} days of records", early)


def true_changes(seed):
    """Yields each figure, and its true effect: the furnace's, less that of a twin which held."""
    furnace, random = Furnace(seed, trials=False), np.random.default_rng(seed)
    parts, times, held = [furnace.advance(PACE * DAY // MINUTE)], [], []
    house = furnace.matrix
    for n in range(DAYS // PACE - 1):
        held.append((parts[-1], deepcopy(furnace).advance(2 * DAY // MINUTE)))
        times.append(START + furnace.minute * MINUTE)
        furnace.set_matrix(house if n % 2 else moved(house, random))
        parts.append(furnace.advance(PACE * DAY // MINUTE))
    for effect, twin in zip(effects(history_of(parts), times), held, strict=True):
        [unchanged] = effects(history_of(twin), [effect.time])
        for name, figure in effect.figures.items():
            other = unchanged.figures.get(name)
            if figure.verdict and other and other.change is not None:
                yield name, figure, figure.change - other.change


def moved(matrix, random):
    """The ore moved by up to 3°, and perhaps a ring of it put at the centre."""
    table = DEFAULT_CHUTE.table_of(matrix)
    ore = table[DEFAULT_CHUTE.materials.index("ore")]
    ore[0] += random.choice([-3, -2, -1, 1, 2, 3])
    ore[1, -1] += random.integers(2)
    return DEFAULT_CHUTE.matrix_of(table)


def true_rows():
    found = defaultdict(list)
    for seed in SEEDS:
        for name, figure, true in true_changes(seed):
            size = np.searchsorted(SIZES, abs(true) / max(figure.wander, 1e-9), "right")
            is_wrong_way = figure.change * true < 0 and size > 1
            found[size, name].append("within" if is_wrong_way else figure.verdict)
    for size, title in enumerate(("Under ½", "½ to 1", "1 to 2", "Over 2"), 1):
        yield [title, *(rate(found[size, name]) for name in MEASURES)]


def main(folder=None):
    steady = [history_of([Furnace(s, trials=False).advance(DAYS * DAY // MINUTE)]) for s in SEEDS]
    sets = {"Simulated, by the minute": steady, "Simulated, hourly": [*map(hourly, steady)]}
    for name, file in REAL.items() if folder else ():
        unit = load_plant(EXAMPLES / f"{name}.toml").unit("bf1")
        records = read_records([Path(folder) / file], "bf1", unit, Selection(), Reading())
        sets[f"`{name}`"] = [records.history]
    wander_rows = []
    rows = (row for title, own in sets.items() for row in sham_rows(title, own, wander_rows))
    print_table(["Shams called beyond the wander", *HEADINGS], rows)
    print_table(["The median wander", *HEADINGS], wander_rows)
    print_table(["True changes found, by their size in wanders", *HEADINGS], true_rows())


if __name__ == "__main__":
    main(*sys.argv[1:])
