"""The papers' own methods and tests on the public data sets, for docs/evaluation/papers.md.

`python -m benchmarks.papers FOLDER [METHOD…]`. Naming methods, such as xgboost-grid, measures just
those on the smaller heat table. The figures are the training reports'.
"""

import sys
from pathlib import Path

from benchmarks.figures import print_table
from benchmarks.serving import EXAMPLES
from tuyere_models.files.source import Reading
from tuyere_models.plant.file import load_plant
from tuyere_training.pipeline.fitted import Job, trainer_of
from tuyere_training.pipeline.records import Selection, read_records

NARX_SEEDS = range(5)
# The filter with which each paper's method was tested there.
AS_TESTED = {"bp": "Box plot, 1.5 IQR", "xgboost": "Auto-encoder, 55 %"}


def records_of(path):
    [(name, unit)] = load_plant(EXAMPLES / f"{path.stem}.toml").units.items()
    return read_records([path], name, unit, Selection(), Reading())


def fitted(task, records, method, seed=0):
    return trainer_of(task).fit(Job(records, method, seed))


def rows_of(fit, title):
    return next(each.rows for each in fit.tables if each.title.startswith(title))


def silicon_rows(records):
    measures = ("MAE, % Si", "Within ±0.1, % of rows", "Direction right, % of moves")
    for method, seed in [*(("narx", seed) for seed in NARX_SEEDS), ("auto", 0)]:
        fit = fitted("silicon", records, method, seed)
        for target, *cells in rows_of(fit, "The paper's tests"):
            own = {s.measure: " / ".join(s.shown) for s in fit.scores if s.target == target}
            yield f"`{method}`, seed {seed}", target, *cells, *(own[name] for name in measures)


def silicon(path):
    twenty = ("20 casts: hits / naive", "20 casts: direction / naive", "Any 20: hits")
    header = ["Method", "Target", *twenty, "All: MAE / naive", "All: hits", "All: direction"]
    print_table(header, silicon_rows(records_of(path)), text=2)


def tap_temperature(path, methods):
    records, shown = records_of(path), ("MAE", "Within", "Bias")
    fits = {method: fitted("tap-temperature", records, method) for method in methods}
    print_table(
        [f"`{path.stem}`", "MAE / naive", "±5", "±10", "±15", "Bias on the coldest tenth"],
        [
            [f"`{name}`", *(" / ".join(s.shown) for s in fit.scores if s.measure.startswith(shown))]
            for name, fit in fits.items()
        ],
    )
    print_table(
        ["Method", "Test heats removed by", "Left", "MAE", "Naive MAE", "Within ±10, %"],
        [
            [f"`{method}`", *row]
            for method in sorted(AS_TESTED.keys() & fits.keys())
            for row in rows_of(fits[method], "What removing")
            if row[0] == AS_TESTED[method]
        ],
        text=2,
    )
    if auto := fits.get("auto"):
        print_table(["`auto`", "MAE", "Gain (95 % interval)", "Skill"], rows_of(auto, "The gain"))
        print(f"Chosen: {next(each.name for each in auto.candidates if each.chosen)}\n")


def main(folder, methods):
    if methods:
        return tap_temperature(folder / "ladle-heats.csv", methods)
    silicon(folder / "bf-casts.xls")
    for name in ("ladle-heats.csv", "eaf-heats.csv"):
        tap_temperature(folder / name, ("bp", "xgboost", "linear", "knn", "tree", "auto"))
    return None


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
