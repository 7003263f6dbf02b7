"""The runs as Markdown tables. Each ± is a 95 % interval over the runs."""

from benchmarks.figures import print_table
from tuyere_models.scoring.chance import margin

COMPARED = {
    "eta_co": ("η_CO, points", 2),
    "pressure_drop": ("Pressure drop, %", 1),
    "upset_hours": ("Grade ≤ 4, h", 1),
    "choked_hours": ("Centre < 0.7, h", 1),
    "wall_hours": ("Wall outside, h", 1),
    "cold_hours": ("Top < 120 °C, h", 1),
    "upsets": ("Upsets", 1),
    "moves": ("Moves", 1),
}
GRADES = [f"grade_{grade}" for grade in range(9, 0, -1)]


def _print(title, headings, rows):
    print(title, end="\n\n")
    print_table(headings, rows)


def _cell(values, decimals, sign="+"):
    return f"{values.mean():{sign}z.{decimals}f} ± {margin(values):.{decimals}f}"


def _cells(runs, sign="+"):
    return [_cell(runs[name], decimals, sign) for name, (_, decimals) in COMPARED.items()]


def print_tables(runs):
    headings = [heading for heading, _ in COMPARED.values()]
    for start, own in runs.groupby("start", sort=False):
        by_policy = {
            name: each.set_index(["seed", "run"])[[*COMPARED, *GRADES]]
            for name, each in own.groupby("policy", sort=False)
        }
        hold = by_policy["hold"]
        paired = {name: each - hold for name, each in by_policy.items() if name != "hold"}
        paired["td3 less fixed"] = by_policy["td3"] - by_policy["fixed"]
        _print(
            f"From {start} starts, {len(hold)} runs: hold, and each policy's difference from it",
            ["Policy", *headings],
            [
                ["hold", *_cells(hold, "")],
                *([name, *_cells(each)] for name, each in paired.items()),
            ],
        )
        if start == "sensible":
            _print(
                "TD3 less hold, by furnace",
                ["Seed", *headings, "Oracle's η_CO"],
                [
                    [str(seed), *_cells(each), _cell(paired["oracle"].loc[seed, "eta_co"], 2)]
                    for seed, each in paired["td3"].groupby("seed")
                ],
            )
        _print(
            f"Hours in each grade from {start} starts",
            ["Policy", *(name[-1] for name in GRADES)],
            [[name, *(_cell(each[g], 1, "") for g in GRADES)] for name, each in by_policy.items()],
        )
