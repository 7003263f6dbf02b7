"""Which inputs and which training heats to use, judged by a quick model on the validation heats.

Among so many trials one always wins by chance, so a gain has to be clearly beyond chance.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tuyere_models.core.arrays import Floats, Ints, Mask
from tuyere_models.plant.arc_furnace import ArcFurnace
from tuyere_models.scoring.measures import mean_error
from tuyere_training.pipeline.evaluation import Key, first_unless_beaten
from tuyere_training.pipeline.fitted import Job, Table
from tuyere_training.tasks.tap_temperature.candidates import detrended, fit_quick, without_drift
from tuyere_training.tasks.tap_temperature.filters import OutlierFilter, kept_heats
from tuyere_training.tasks.tap_temperature.heats import Heats
from tuyere_training.tasks.tap_temperature.space import learn_space

TOP = (1, 2, 3, 4, 5, 10, 15, 20, 25, 30, 50, 100)  # up to 30, as in Hu et al., 2025
SHUFFLES = 3
MAX_HEATS = 20_000  # the latest, that the quick model is fitted on
MIN_KEPT = 30
_MIN_WEIGHT = 1e-3  # °C; an input that is used has a weight, whatever its importance
_PROPOSED = (
    "The first line stands unless another gains more than its 95 % interval, here and again with "
    "the full model."
)


@dataclass(frozen=True)
class Design:
    """Which inputs a model uses, and which outlier filter its training heats pass through."""

    weights: Floats  # each input's importance; 0 for one that is not to be used
    outliers: OutlierFilter | None = None

    def __str__(self) -> str:
        used, count = np.count_nonzero(self.weights), len(self.weights)
        inputs = "all inputs" if used == count else f"the top {used} of {count} inputs"
        return inputs + (f", filtered by {self.outliers}" if self.outliers else " and no filter")


def screen(heats: Heats, job: Job) -> tuple[list[Design], list[Table]]:
    """The design with every input and heat, then any that did better; and the report's tables."""
    split, count = heats.split, len(heats.names)
    space = learn_space(heats, np.ones(count), split.before_test)
    table, owners = space.table(heats.values[split.before_test]), np.array(space.owners)
    known = table[split.training][-MAX_HEATS:]
    target = detrended(known, (heats.temperature - heats.mean)[split.training][-MAX_HEATS:])
    truth = heats.temperature[split.validation] - heats.mean

    def misses(used: Mask, kept: Mask | slice = slice(None)) -> Floats:
        quick = fit_quick(known[kept][:, used[owners]], target[kept], job.seed)
        return without_drift(truth - quick(table[split.validation][:, used[owners]]))

    importance = _permutation_importance(known, target, owners, job.seed)
    pearson = np.array([_correlation(column, target) for column in known.T[:count]])
    rankings = {"permutation importance": importance, "Pearson correlation": np.abs(pearson)}
    is_energy = [name == ArcFurnace.of(heats.records.unit).energy for name in heats.names]
    subsets = {f"All {count}": np.ones(count, bool)}
    for ranking, merit in rankings.items():
        # The energy stays in every set, or the records could not show what it does.
        places = np.where(is_energy, 0, np.argsort(np.argsort(-merit, kind="stable")))
        subsets |= {f"The top {n} by {ranking}": places < n for n in TOP if n < count}
    by_inputs = {n: misses(subsets[n]) for n in job.with_progress("Choosing the inputs", subsets)}
    subset = first_unless_beaten(by_inputs)

    used = subsets[subset]
    keeping = kept_heats(known[:, used[owners]], target, job.seed)
    by_filter: dict[OutlierFilter | None, Floats] = {None: by_inputs[subset]}
    for each, kept in job.with_progress("Trying the outlier filters", keeping.items()):
        if kept.sum() >= MIN_KEPT:
            by_filter[each] = misses(used, kept)
    outliers = first_unless_beaten(by_filter)

    ranked = Table(
        "The inputs, ranked",
        "On the training heats, with the slow drift taken out. Permutation importance is how much "
        "the MAE of held-out heats grows when the input is shuffled.",
        ("Input", "Permutation importance, °C", "Pearson correlation"),
        [
            (heats.names[n], f"{importance[n]:z.2f}", f"{pearson[n]:z.2f}")
            for n in np.argsort(-importance, kind="stable")
        ],
    )
    removed = "Each removes training heats only, and is scored on all validation heats."
    weights = importance.clip(min=_MIN_WEIGHT)
    proposed = [Design(weights * used, outliers)] if outliers or not used.all() else []
    return [Design(weights), *proposed], [
        ranked,
        _choices("How many inputs", "Inputs", "A quick model on each set.", by_inputs, subset),
        _choices("Outlier filters", "Filter and share", removed, by_filter, outliers),
    ]


def _permutation_importance(table: Floats, target: Floats, owners: Ints, seed: int) -> Floats:
    """On the last of the training heats, which leaves the validation heats to judge the ranking."""
    first, random = int(0.7 * len(target)), np.random.default_rng(seed)
    quick = fit_quick(table[:first], target[:first], seed)
    held, truth = np.tile(table[first:], (SHUFFLES, 1)), np.tile(target[first:], SHUFFLES)
    shuffled = random.permutation(held)
    errors = [
        mean_error(quick(np.where(owners == n, shuffled, held)), truth) for n in np.unique(owners)
    ]
    return np.asarray(np.array(errors) - mean_error(quick(held), truth))


def _correlation(column: Floats, target: Floats) -> float:
    return float(np.corrcoef(column, target)[0, 1]) if np.ptp(column) and np.ptp(target) else 0.0


def _choices(
    title: str, heading: str, text: str, misses: Mapping[Key, Floats], chosen: Key
) -> Table:
    rows = [
        (str(option or "None"), f"{np.abs(each).mean():.2f}", "proposed" * (option == chosen))
        for option, each in misses.items()
    ]
    return Table(title, f"{text} {_PROPOSED}", (heading, "Validation MAE, °C", ""), rows)
