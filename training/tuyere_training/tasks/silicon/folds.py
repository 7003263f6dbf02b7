"""Time-ordered cross-validation: each fold is predicted by models fitted on what came before it."""

from itertools import pairwise

import numpy as np

from tuyere_models.core.arrays import Floats, Times
from tuyere_models.core.errors import InputError
from tuyere_models.core.withheld import Withheld
from tuyere_models.tasks.silicon.task import Predictor, SiliconSettings
from tuyere_models.tasks.silicon.window import SI_COLUMNS, SiliconWindow
from tuyere_training.pipeline.casts import BAND
from tuyere_training.pipeline.evaluation import BEFORE_TEST, TRAINING, interval
from tuyere_training.pipeline.signals import Signals
from tuyere_training.tasks.silicon.candidates import PERSISTENCE, PUBLISHED, Blend, Dataset
from tuyere_training.tasks.silicon.rows import Rows, late_rows, rows_at

# The folds' bounds, as shares of the history. The last fold is the split's validation part.
BOUNDS = (0.40, 0.55, TRAINING, BEFORE_TEST)
PHASES = 2
CLIPPED = 1.0  # % of the other signals' departures, at each end, that count as outliers
MIN_FITTED_ROWS, MIN_VALIDATION_ROWS = 30, 10
_MIN_WIDENING = 0.05
_BASELINE_INPUTS = {PERSISTENCE: ("si",), PUBLISHED: ("si", "s", "coal_rate", "blast_volume")}


class Folds:
    def __init__(
        self,
        signals: Signals,
        window: SiliconWindow,
        at: Times,
        ends: Times,
        method: str,
        earlier: "Folds | None" = None,
    ) -> None:
        """`at` are the times of the questions, and `ends` those of the history's cast periods.

        Given the `earlier` folds, these are the same and one more: the test rows.
        """
        if read := _BASELINE_INPUTS.get(method):
            gates = [gate for gate in window.gates if gate.signal in read]
            window = window.model_copy(update={"gates": gates})
        period = window.period
        bounds = [int(ends[int(share * len(ends)) - 1]) for share in BOUNDS]
        if earlier:
            bounds.append(ends.item(-1))
        at = at[at < bounds[-1]]
        shifted = (at[:, None] + period * np.arange(PHASES) // PHASES).ravel()
        self.rows = rows = rows_at(signals, window, shifted).until(bounds[-1], period)
        whole = rows.at[rows.at % period == 0]
        if not earlier and (whole >= bounds[-2]).sum() < MIN_VALIDATION_ROWS:
            reasons: dict[int, Withheld] = {}
            for history, own in signals.stretches(at[at >= bounds[-2]], window.steps * period):
                reasons = window.objections(history, own, window.periods(history, own)) or reasons
            why = f": {reasons[max(reasons)].message}" if reasons else ""
            raise InputError(f"too few validation rows can be answered{why}")
        # A record whose start cannot be used has fewer folds.
        early = [each for each in bounds[:-2] if (whole < each).sum() >= MIN_FITTED_ROWS]
        self.bounds: list[int] = [*earlier.bounds, bounds[-1]] if earlier else early + bounds[-2:]
        others = window.without_outliers(rows.periods).departures()[:, SI_COLUMNS:]
        clipped = np.percentile(others, [CLIPPED, 100 - CLIPPED], 0).tolist()
        limits = None if method == PUBLISHED else clipped
        usual_age = int(np.percentile(rows.periods.age, 90))
        self.predictor = Predictor(
            limits=limits, usual_age=usual_age, logarithmic=method != PUBLISHED, **dict(window)
        )
        self.late = late_rows(signals, window, at, usual_age).until(bounds[-1], period)

    @property
    def inputs(self) -> dict[str, Floats]:
        """Each signal's newest value in each row."""
        signals = [gate.signal for gate in self.predictor.gates]
        return dict(zip(signals, self.rows.periods.last.T, strict=True))

    def dataset(self, until: int, rows: Rows | None = None) -> Dataset:
        period = self.predictor.period
        known = (rows or self.rows).until(until, period)
        phase = known.at % period * PHASES // period
        outputs = self.predictor.as_outputs(known.truth, known.periods)
        return Dataset(self.predictor.table(known.periods), outputs, phase)

    def validation(self, rows: Rows | None = None) -> list[Rows]:
        """Each fold's rows, at the starts of whole periods."""
        rows = rows or self.rows
        whole = rows.at % self.predictor.period == 0
        return [rows[whole & (rows.at >= a) & (rows.at < b)] for a, b in pairwise(self.bounds)]

    def calibrated(self, blends: list[Blend]) -> SiliconSettings:
        """Settings whose intervals hold the errors that each fold's blend made on its fold."""
        settings = SiliconSettings(
            usual=np.median(self.rows.periods.last, axis=0).tolist(),
            usual_roughness=max(float(np.nanmean(np.abs(self.rows.change[:, 0]))), 1e-4),
            widening=0,
            interval=[],
            band=np.nanpercentile(self.rows.truth[:, 0], BAND).round(3).tolist(),
            **dict(self.predictor) | {"trees": blends[0].trees},
        )

        def misses(rows: Rows) -> tuple[Floats, Floats]:
            """The errors in units of their scale, and the square root of each row's lateness."""
            each, ages = [], []
            for blend, fold in zip(blends, self.validation(rows), strict=True):
                if len(fold.at):
                    changes = settings.changes(fold.periods, blend.models)
                    each.append((fold.change - changes) / settings.scale(fold.periods, changes))
                    ages.append(np.sqrt((fold.periods.age - settings.usual_age).clip(min=0)))
            return np.vstack(each), np.concatenate(ages)

        missed, lateness = misses(self.rows)
        widening = _MIN_WIDENING
        if any(len(fold.at) for fold in self.validation(self.late)):
            late, how_late = misses(self.late)
            ratio = np.nanmean(np.abs(late[:, 0])) / (np.nanmean(np.abs(missed[:, 0])) + 1e-9)
            widening = max(float((ratio - 1) / how_late.mean()), widening)
        scaled = missed / (1 + widening * lateness[:, None])
        bounds = [interval(each) for each in scaled.T]
        return settings.model_copy(update={"widening": widening, "interval": bounds})
