"""Every forecasting method on `bf-2023.xlsx`, and `auto` as served: part of `make accuracy`."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.figures import print_table
from benchmarks.serving import EXAMPLES, posted_until, promoted, sheets_by_time, trained
from tests.servers import Installation, redis_server
from tuyere_models.scoring.measures import percent
from tuyere_models.scoring.predictions import Predictions
from tuyere_models.tasks.forecast.window import SIGNALS

# The file has no matrices, and without them tcn-ca and tcn are tcn-no-matrix.
METHODS = ("persistence", "ridge", "trees", "elm", "lstm", "tcn-no-matrix", "auto")
AHEAD = pd.Timedelta("4h")


def true_signals(process):
    oxides = process["CO"] + process["CO2"]
    columns = [
        process["顶压"],
        process["全压差"],
        process["透气性指数"] * 100 / 60,
        (100 * process["CO2"] / oxides).where(oxides.between(38, 52)),
        process.filter(like="顶温").mean(axis=1),
    ]
    return pd.concat(columns, axis=1, keys=SIGNALS)


def replay(client, path, first):
    """Each signal's forecasts at 4 h, as they were served."""
    sheets = sheets_by_time(path)
    truth = true_signals(sheets[1])
    last, served = truth.ffill(), {name: [] for name in SIGNALS}
    for at in posted_until(client, sheets, truth.index[truth.index >= first]):
        asked = client.get("/v1/units/bf1/forecast", params={"at": at.isoformat()})
        signals = (asked.raise_for_status().json()["result"] or {"signals": {}})["signals"]
        for name, rows in served.items():
            if not np.isnan(true := truth[name].get(at + AHEAD, np.nan)):
                said = [each[-1] for each in signals.get(name, {}).values()] or [np.nan] * 3
                rows.append([true, last[name][at], *said])
    return [Predictions(name, "", None, *np.array(rows).T) for name, rows in served.items()]


def print_served(served, manifest):
    rows = []
    for each in served:
        name, mae = each.target, each.mae
        reported = next(score for score in manifest.scores if score.target == f"{name} at 4 h")
        if reported.rows != mae.rows or not np.isclose(reported.model, mae.model, rtol=1e-3):
            sys.exit(f"{name}: served {mae}, but the report says {reported}")
        errors = (f"{figure:z.3f}" for figure in (mae.model, mae.naive, each.skill))
        shares = f"{each.coverage.model:.0f} %", f"{percent(each.withheld):.1f} %"
        rows.append([f"`{name}`", f"{mae.rows:,}", *errors, *shares])
    print_table(
        ["At 4 h", "Test rows", "MAE", "Naive MAE", "Skill", "In 90 % interval", "Withheld"],
        [*rows, ["Mean", "", "", "", f"{np.mean([each.skill for each in served]):z.3f}", "", ""]],
    )


def print_methods(manifests):
    rows = []
    for ahead in ("1 h", "4 h"):
        for method, manifest in manifests.items():
            scores = {(s.target, s.measure.split(",")[0]): s.model for s in manifest.scores}
            cells = [
                " / ".join(
                    f"{scores[f'{name} at {ahead}', each]:.2f}" for each in ("MAE", "RMSE", "MAPE")
                )
                for name in SIGNALS
            ]
            skill = round(scores[f"All at {ahead}", "Mean skill"], 3) + 0.0
            rows.append([f"`{method}`", ahead, f"{skill:.3f}", *cells])
    print_table(["Method", "Ahead", "Mean skill", *(f"`{name}`" for name in SIGNALS)], rows, text=2)


def main(path):
    plant = (EXAMPLES / "bf-2023.toml").read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as folder, redis_server() as (url, _):
        site = Installation(folder, plant, redis_url=url)
        manifests = {method: trained(site, "forecast", "bf1", path, method) for method in METHODS}
        with promoted(site, "bf1") as client:
            first = pd.Timestamp(manifests["auto"].provenance.splits["test"][0])
            print_served(replay(client, path, first), manifests["auto"])
    print_methods(manifests)


if __name__ == "__main__":
    main(Path(sys.argv[1]) / "bf-2023.xlsx")
