"""Accuracy on the public data sets, as served: `make accuracy DATA=FOLDER`.

Each model is trained, uploaded and promoted by the public commands. The test rows are then posted
in time order to two workers with Redis, and each answer is asked for before its outcome is sent.
The true values are taken from the files by pandas alone, not by Tuyere's reader.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import redis

from benchmarks.figures import print_table
from benchmarks.serving import (
    EXAMPLES,
    PERIOD,
    post,
    posted_until,
    promoted,
    sheets_by_time,
    trained,
)
from tests.servers import Installation, redis_server
from tuyere_models.scoring.measures import mean_error, percent
from tuyere_models.scoring.predictions import Predictions, columns

SETS = {
    "bf-casts.xls": "silicon",
    "bf-2023.xlsx": "silicon",
    "ladle-heats.csv": "tap-temperature",
    "eaf-heats.csv": "tap-temperature",
}
UNITS = {"silicon": "bf1", "tap-temperature": "eaf1"}
HITS = {"silicon": 0.1, "tap-temperature": 10}


def replay_silicon(client, path, first):
    sheets = sheets_by_time(path)
    assays = sheets[0].rename(columns=str.lower)["si"]
    si = assays.resample(PERIOD, closed="right", label="right").mean()
    times, results = si.index[si.index >= first], []
    for at in posted_until(client, sheets, times):
        asked = client.get("/v1/units/bf1/silicon", params={"at": at.isoformat()})
        results.append(asked.raise_for_status().json()["result"])
    naive = si.ffill()[times].to_numpy()
    for ahead, which in enumerate(("next", "second")):
        truth = si.reindex(times + (ahead + 1) * PERIOD).to_numpy()
        said = columns(each and each["steps"][ahead] for each in results)
        yield Predictions(f"Si, {which} period", "% Si", None, truth, naive, *said)[
            ~np.isnan(truth)
        ]


def replay_heats(client, path, first):
    heats = pd.read_csv(path)
    start = int((pd.to_datetime(heats["time"], utc=True) < first).sum())
    post(client, "/v1/units/eaf1/heats", content=heats[:start].to_csv(index=False))
    estimates = []
    for heat in heats[start:].astype(object).where(heats[start:].notna(), None).to_dict("records"):
        inputs = {k: v for k, v in heat.items() if k not in ("heat", "time", "tap_temperature")}
        asked = {"heat": heat["heat"], "time": heat["time"], "inputs": inputs}
        estimates.append(post(client, "/v1/units/eaf1/tap-temperature", json=asked)["result"])
        post(client, "/v1/units/eaf1/heats", json=[heat])
    measured = heats["tap_temperature"]
    fixed = np.full(len(estimates), measured[: int(0.7 * len(heats))].mean())
    recent = measured.rolling(20).mean().shift()[start:].to_numpy()
    truth = measured[start:].to_numpy()
    naive = min(fixed, recent, key=lambda each: mean_error(each, truth))
    yield Predictions("Tap temperature", "°C", None, truth, naive, *columns(estimates))


def table_row(name, manifest, seconds, served):
    mae, hits = served.mae, served.hit_rate(HITS[manifest.task])
    reported = next(score for score in manifest.scores if score.target == served.target)
    # The naive figure is worked out here in the file's order, which differs where times are equal.
    agree = np.isclose([reported.model, reported.naive], [mae.model, mae.naive], rtol=[1e-6, 1e-4])
    if reported.rows != mae.rows or not agree.all():
        sys.exit(f"{name}: served {mae}, but the report says {reported}")
    return [
        *(f"`{name}`", served.target, f"`{manifest.method}`", f"{mae.rows:,}"),
        *mae.shown,
        f"{hits.model:.0f} / {hits.naive:.0f} %",
        f"{served.coverage.model:.0f} %",
        f"{percent(served.withheld):.1f} %",
        f"{seconds:.0f} s",
    ]


def measure(path, task, redis_url):
    unit, plant = UNITS[task], (EXAMPLES / f"{path.stem}.toml").read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as folder:
        site = Installation(folder, plant, redis_url=redis_url)
        started = time.monotonic()
        manifest = trained(site, task, unit, path)
        seconds = time.monotonic() - started
        with promoted(site, unit) as client:
            replay = replay_silicon if task == "silicon" else replay_heats
            served = replay(client, path, pd.Timestamp(manifest.provenance.splits["test"][0]))
            return [table_row(path.stem, manifest, seconds, each) for each in served]


def main(folder):
    if absent := [name for name in SETS if not (folder / name).exists()]:
        sys.exit(
            f"{folder} lacks {', '.join(absent)}; docs/evaluation/data.md says where they are from"
        )
    header = ["Set", "Target", "Method", "Test rows", "MAE", "Naive MAE", "Hit rate, model / naive"]
    with redis_server() as (url, _):
        rows = (row for name, task in SETS.items() for row in measure(folder / name, task, url))
        print_table([*header, "In 90 % interval", "Withheld", "Training"], rows, text=3)
        hits = redis.Redis.from_url(url).info("stats")["keyspace_hits"]
    print(f"Each served MAE equals its report's. Redis supplied {hits:,} hours of samples.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
