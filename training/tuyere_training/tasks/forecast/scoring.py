"""The forecast's scores and plots on the test rows."""

from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from tuyere_models.core.arrays import Times
from tuyere_models.core.times import HOUR, duration
from tuyere_models.core.withheld import Withheld
from tuyere_models.data.windows import fill_from_past
from tuyere_models.plant.blast_furnace import BlastFurnace
from tuyere_models.runtime.bundle import Score
from tuyere_models.scoring.chance import Gain
from tuyere_models.scoring.measures import mean_skill, shown
from tuyere_models.scoring.predictions import Predictions
from tuyere_models.tasks.forecast.task import MEDIANS, Forecast
from tuyere_models.tasks.forecast.window import HORIZON
from tuyere_training.pipeline.fitted import Table
from tuyere_training.pipeline.report import MODEL, TRUTH, with_dates
from tuyere_training.tasks.forecast.candidates import expected_moves, fit_medians
from tuyere_training.tasks.forecast.rows import Rows, Timeline

_SHOWN_FORECASTS = 12


class Tested:
    """The forecasts at the test times, asked as the service asks: without later matrices."""

    def __init__(self, task: Forecast, timeline: Timeline, at: Times) -> None:
        self.timeline, self.at, signals = timeline, at, task.settings.signals
        lasts = (fill_from_past(means)[0] for means in timeline.means[: len(signals)])
        self._lasts = [last[np.searchsorted(timeline.ends, at)] for last in lasts]
        wanted = at[-1] - HORIZON * np.arange(1, _SHOWN_FORECASTS + 1)
        shape = 3, HORIZON // task.settings.step, len(signals)
        # By row, of those that are plotted. Shape (value, low and high; steps ahead; signals).
        self._shown = {row: np.full(shape, np.nan) for row in sorted(np.searchsorted(at, wanted))}
        # Shape (value, low and high; at; knots; signals). NaN where withheld.
        self.said = np.full((3, len(at), len(task.settings.knots), len(signals)), np.nan)
        for row, outcome in enumerate(timeline.answers(task, at)):
            if not isinstance(outcome, Withheld):
                paths = self._shown.get(row, np.full(shape, np.nan))
                for name, trend in outcome["signals"].items():
                    paths[..., signals.index(name)] = list(trend.values())
                self.said[:, row] = paths[:, task.settings.knots - 1]

    def predictions(self, knot: int) -> dict[str, Predictions]:
        """For each signal that has a true value at that knot (one of the times ahead)."""
        timeline, window = self.timeline, self.timeline.window
        truth, ahead = timeline.following(self.at)[:, knot], int(window.knots[knot])
        lead, tested = ahead * window.step, {}
        for n, name in enumerate(window.signals):
            about = f"{name} at {duration(lead)}", BlastFurnace.known[name].unit, self.at + lead
            rows = Predictions(*about, truth[:, n], self._lasts[n], *self.said[:, :, knot, n])
            if (known := ~np.isnan(rows.truth + rows.naive)).any():
                tested[name] = rows[known]
        return tested

    def scores(self) -> list[Score]:
        window, scores = self.timeline.window, []
        for span in (HORIZON, HOUR):
            for knot in np.flatnonzero(window.knots * window.step == span).tolist():
                tested = self.predictions(knot).values()
                skill = float(np.nan_to_num(mean_skill(each.skill for each in tested)))
                overall = {"target": f"All at {duration(span)}", "measure": "Mean skill"}
                scores.append(Score(rows=len(self.at), model=skill, naive=0, **overall))
                scores += [score for each in tested for score in each.scores()]
        return scores

    def beside_medians(self, learned: Rows) -> Table:
        """The best simple method, fitted on the `learned` rows as the model was."""
        window, rows = self.timeline.window, self.timeline.rows(self.at)
        moves = expected_moves({MEDIANS: fit_medians(learned)}, MEDIANS, rows)
        values, cells, skills = window.paths(moves, rows.kept)[:, -1], [], []
        for name, own in self.predictions(-1).items():
            value = values[self.at.searchsorted(own.time - HORIZON), window.signals.index(name)]
            simple = replace(own, value=np.where(own.withheld, np.nan, value))
            gain = Gain.of(own.scored, simple.scored, own.truth)
            skills.append([simple.skill, own.skill])
            errors = own.mae.naive, simple.mae.model, own.mae.model
            cells.append([name, *(shown(n or 0, 3) for n in (*errors, *skills[-1])), gain.shown(3)])
        means = [shown(mean_skill(each[n] for each in skills), 3) for n in (0, 1)]
        return Table(
            "Beside the best simple method",
            "That is --method medians: a weighted mean of each signal's own medians. Both are "
            "scored at 4 h on the same test rows. The gain is in MAE, with its 95 % interval.",
            ["Signal", "Naive MAE", "Medians' MAE", "MAE", "Medians' skill", "Skill", "Gain"],
            [*cells, ["Mean", "", "", "", *means, ""]],
        )

    def figures(self) -> list[tuple[str, Figure]]:
        return [
            ("The last forecasts of the test rows, four hours apart", self._last_forecasts()),
            ("Skill, 1 − MAE / naive MAE, by horizon", self._skills()),
        ]

    def _last_forecasts(self) -> Figure:
        timeline, window = self.timeline, self.timeline.window
        figure = Figure(figsize=(10, 1.9 * len(window.signals) + 0.6), layout="constrained")
        panels = figure.subplots(len(window.signals), sharex=True, squeeze=False)[:, 0]
        plotted = (timeline.ends >= self.at[min(self._shown)]) & (timeline.ends <= self.at[-1])
        ahead = np.arange(window.step, HORIZON + 1, window.step)
        for n, (name, axes) in enumerate(zip(window.signals, panels, strict=True)):
            time = timeline.ends[plotted].astype("datetime64[ms]")
            axes.plot(
                time, timeline.means[n, plotted], color=TRUTH, linewidth=0.6, label="measured"
            )
            for row, paths in self._shown.items():
                time = (self.at[row] + ahead).astype("datetime64[ms]")
                value, low, high = paths[..., n]
                axes.plot(time, value, color=MODEL, linewidth=2, label="forecast")
                axes.fill_between(
                    time, low, high, color=MODEL, alpha=0.15, lw=0, label="90 % interval"
                )
            axes.set_ylabel(f"{name}\n{BlastFurnace.known[name].unit}")
        with_dates(panels[-1])
        handles, labels = (each[:3] for each in panels[0].get_legend_handles_labels())
        figure.legend(handles, labels, loc="outside upper center", ncols=3, frameon=False)
        return figure

    def _skills(self) -> Figure:
        window = self.timeline.window
        figure = Figure(figsize=(10, 3.4), layout="constrained")
        axes = figure.subplots()
        by_knot = [self.predictions(knot) for knot in range(len(window.knots))]
        for name, marker in zip(window.signals, "osD^v", strict=False):
            skills = [each[name].skill if name in each else np.nan for each in by_knot]
            axes.plot(window.knots * window.step / HOUR, skills, marker=marker, label=name)
        axes.axhline(0, color=TRUTH, linewidth=0.8)
        axes.set(xlabel="hours ahead", ylabel="skill")
        figure.legend(loc="outside right center", frameon=False)
        return figure
