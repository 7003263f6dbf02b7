"""Finding inputs that leak the target, such as a column that is filled in after tapping."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tuyere_models.core.arrays import Floats
from tuyere_models.plant.arc_furnace import ArcFurnace

# An immersion probe scatters by about 5 °C, and tap temperatures by 10 to 25. Nothing that is
# known beforehand can follow the reading as closely as this.
MAX_RANK_CORRELATION = 0.95
MAX_PAIR_CORRELATION = 0.995  # multiple correlation of two inputs
MAX_EQUAL_SHARE = 0.2  # of the heats that have the input
OVER_CHANCE = 3  # equal this many times as often as any other difference; less may be rounding
MIN_HEATS, MIN_EQUAL = 30, 10


def find_leaks(names: Sequence[str], values: Floats, temperature: Floats) -> dict[str, str]:
    """Each leaking input, with the evidence in words."""
    table = pd.DataFrame(np.column_stack([values, temperature]))
    ranked = table.rank().corr(min_periods=MIN_HEATS).to_numpy()[-1, :-1]
    equal = map(_equal_share, values.T - temperature)
    leaks = {}
    for name, correlation, share in zip(names, ranked, equal, strict=True):
        if share > MAX_EQUAL_SHARE:
            leaks[name] = f"it equals the tap temperature in {100 * share:.0f} % of its heats"
        # A probe just before tapping may rightly come close.
        elif abs(correlation) > MAX_RANK_CORRELATION and name not in ArcFurnace.known:
            leaks[name] = f"its rank correlation with the tap temperature is {correlation:.2f}"

    linear = table.corr(min_periods=MIN_HEATS).to_numpy()
    own, between = linear[-1, :-1], linear[:-1, :-1]
    # Of a pair, such as a probe's reading and the rise since, the probe is never the leak.
    for first in (n for n, name in enumerate(names) if name not in leaks):
        left = np.where(np.abs(between[first]) < 0.999, 1 - between[first] ** 2, np.nan)
        explained = own[first] ** 2 + (own - own[first] * between[first]) ** 2 / left
        for second in np.flatnonzero(explained > MAX_PAIR_CORRELATION**2).tolist():
            pair = names[first], names[second]
            if leaks.keys().isdisjoint(pair) and pair[1] not in ArcFurnace.known:
                leaks[pair[1]] = f"with {pair[0]} it fixes the tap temperature almost exactly"
    return leaks


def _equal_share(differences: Floats) -> float:
    """The share that is zero, or 0 if chance explains it."""
    sizes, counts = np.unique(differences[~np.isnan(differences)].round(6), return_counts=True)
    equal, chance = counts[sizes == 0].sum(), counts[sizes != 0].max(initial=0)
    return float(equal / counts.sum()) if equal >= max(OVER_CHANCE * chance, MIN_EQUAL) else 0.0
