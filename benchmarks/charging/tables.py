"""The runs as Markdown tables. Each ± is a 95 % interval over the furnaces."""

from benchmarks.figures import print_table
from tuyere_models.scoring.chance import margin

COMPARED = {
    "eta_co": ("η_CO, points", 2),
    "late_eta_co": ("In the last third", 2),
    "pressure_drop": ("Pressure drop, %", 1),
    "upset_hours": ("Grade ≤ 4, h", 0),
    "choked_hours": ("Centre < 0.7, h", 0),
    "wall_hours": ("Wall outside, h", 0),
    "cold_hours": ("Top < 120 °C, h", 0),
    "moves": ("Moves", 0),
    "backs": ("Gone back", 1),
}


def _cells(runs, sign="+"):
    return [
        f"{runs[name].mean():{sign}z.{decimals}f} ± {margin(runs[name]):.{decimals}f}"
        for name, (_, decimals) in COMPARED.items()
    ]


def print_table_of(setting, runs):
    headings = [heading for heading, _ in COMPARED.values()]
    by_policy = {name: each.set_index("seed") for name, each in runs.groupby("policy", sort=False)}
    figures = {name: each[[*COMPARED]] for name, each in by_policy.items()}
    hold, td3 = figures.pop("hold"), figures["td3"]
    paired = {name: each - hold for name, each in figures.items()}
    paired |= {f"td3 less {name}": td3 - each for name, each in figures.items() if name != "td3"}
    print(f"\n{setting}, {len(hold)} furnaces: hold, and each policy's difference from it\n")
    rows = [["hold", *_cells(hold, "")], *([name, *_cells(each)] for name, each in paired.items())]
    print_table(["Policy", *headings], rows)

    print("\nBy furnace: TD3 less hold\n")
    own, others = by_policy["td3"], [name for name in figures if name != "td3"]
    print_table(
        ["Seed", "Chute", "Changes before", *headings, "Trials", *(f"η_CO, {n}" for n in others)],
        [
            [
                *map(str, (seed, own.loc[seed, "chute"], own.loc[seed, "changes"])),
                *(f"{row[name]:+z.{decimals}f}" for name, (_, decimals) in COMPARED.items()),
                str(own.loc[seed, "trials"]),
                *(f"{paired[name].loc[seed, 'eta_co']:+z.2f}" for name in others),
            ]
            for seed, row in paired["td3"].iterrows()
        ],
    )
