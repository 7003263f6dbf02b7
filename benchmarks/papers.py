"""The papers' own methods and tests on the public data sets: the tables of docs/papers.md.

`python -m benchmarks.papers FOLDER [METHOD…]`. Naming methods, such as xgboost-grid, measures just
those on the smaller heat table. The figures are the training reports'.
"""

import sys
from pathlib import Path

from benchmarks.accuracy import EXAMPLES
from tuyere_models.plant import load_plant
from tuyere_models.reading.source import Reading
from tuyere_training.fitted import Job
from tuyere_training.records import Selection, read_records
from tuyere_training.tasks import TRAINERS

NARX_SEEDS = range(5)
# The filter with which each paper's method was tested there.
AS_TESTED = {"bp": "Box plot, 1.5 IQR", "xgboost": "Auto-encoder, 55 %"}


def records_of(path):
    [(name, unit)] = load_plant(EXAMPLES / f"{path.stem}.toml").units.items()
    return read_records([path], name, unit, Selection(), Reading())


def fitted(task, records, method, seed=0):
    return TRAINERS[task].fit(Job(records, method, seed))


def rows_of(fit, title):
    return next(each.rows for each in fit.tables if each.title.startswith(title))


def show(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def heading(*columns):
    print()
    show(*columns)
    print("|---" * len(columns) + "|")


def silicon(path):
    records = records_of(path)
    heading(
        *("Method", "Target", "20 casts: hits / naive", "20 casts: direction / naive"),
        *("Any 20: hits", "All: MAE / naive", "All: hits", "All: direction"),
    )
    for method, seed in [*(("narx", seed) for seed in NARX_SEEDS), ("auto", 0)]:
        fit = fitted("silicon", records, method, seed)
        for target, *cells in rows_of(fit, "The paper's tests"):
            own = {s.measure: " / ".join(s.shown) for s in fit.scores if s.target == target}
            measures = ("MAE, % Si", "Within ±0.1, % of rows", "Direction right, % of moves")
            show(f"`{method}`, seed {seed}", target, *cells, *(own[name] for name in measures))


def tap_temperature(path, methods):
    records = records_of(path)
    fits = {method: fitted("tap-temperature", records, method) for method in methods}
    heading(f"`{path.stem}`", "MAE / naive", "±5", "±10", "±15", "Bias on the coldest tenth")
    for method, fit in fits.items():
        shown = ("MAE", "Within", "Bias")
        show(
            f"`{method}`", *(" / ".join(s.shown) for s in fit.scores if s.measure.startswith(shown))
        )
    heading("Method", "Test heats removed by", "Left", "MAE", "Naive MAE", "Within ±10, %")
    for method in sorted(AS_TESTED.keys() & fits.keys()):
        for name, *cells in rows_of(fits[method], "What removing"):
            if name == AS_TESTED[method]:
                show(f"`{method}`", name, *cells)
    if "auto" in fits:
        heading("`auto`", "MAE", "Gain (95 % interval)", "Skill")
        for row in rows_of(fits["auto"], "The gain"):
            show(*row)
        print("\nChosen:", next(each.name for each in fits["auto"].candidates if each.chosen))


def main(folder, methods):
    if methods:
        return tap_temperature(folder / "ladle-heats.csv", methods)
    silicon(folder / "bf-casts.xls")
    for name in ("ladle-heats.csv", "eaf-heats.csv"):
        tap_temperature(folder / name, ("bp", "xgboost", "linear", "knn", "tree", "auto"))
    return None


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
