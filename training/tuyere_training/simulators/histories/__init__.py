"""The simulators' output as files that `import`, `train` and the API read."""

from datetime import datetime
from pathlib import Path

import pandas as pd

from tuyere_models.core.arrays import Times
from tuyere_models.core.times import iso_each, milliseconds
from tuyere_models.files.columns import SIMULATED

START = milliseconds(datetime(2024, 1, 1))
DEMO_SEED = 1


def write_tables(tables: dict[str, pd.DataFrame], plant: str, out: Path) -> list[Path]:
    """Into a folder with a plant file, or side by side into one CSV file if `out` names one."""
    if out.suffix.lower() == ".csv":
        joined = pd.concat(tables.values()).groupby("time", as_index=False).last()
        files, folder = {out: joined}, out.parent
    else:
        files, folder = {out / f"{name}.csv": table for name, table in tables.items()}, out
    folder.mkdir(parents=True, exist_ok=True)
    for path, table in files.items():
        table.assign(**{SIMULATED: 1}).to_csv(path, index=False)
    # An existing plant file may have been edited, so it is kept.
    if folder == out and not (out / "plant.toml").exists():
        (out / "plant.toml").write_text(plant, encoding="utf-8")
        return [*files, out / "plant.toml"]
    return list(files)


def with_time(time: Times, table: pd.DataFrame) -> pd.DataFrame:
    table.insert(0, "time", iso_each(time))
    return table.sort_values("time", kind="stable")
