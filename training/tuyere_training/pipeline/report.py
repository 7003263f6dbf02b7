"""The training report: one HTML page with no script, and the plots that several tasks put in it."""

import base64
import io
from collections.abc import Sequence

import jinja2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from tuyere_models.runtime.bundle import Description
from tuyere_models.scoring.predictions import Predictions
from tuyere_training.pipeline.fitted import Fitted

_PAGES = jinja2.Environment(
    loader=jinja2.PackageLoader("tuyere_training.pipeline"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
MODEL, NAIVE, TRUTH = "#1f5fa8", "#8a8a8a", "#111111"
_SHOWN_ROWS = 120


def render_report(
    description: Description, fitted: Fitted, summary: Sequence[tuple[str, str]]
) -> str:
    figures = [(caption, _png(figure)) for caption, figure in fitted.figures]
    page = _PAGES.get_template("report.html")
    return page.render(model=description, fitted=fitted, figures=figures, summary=summary)


def _png(figure: Figure) -> str:
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=100)
    return base64.b64encode(picture.getvalue()).decode()


def prediction_figures(predictions: Predictions, hit: float) -> list[tuple[str, Figure]]:
    shown = min(len(predictions.time), _SHOWN_ROWS)
    return [
        (f"{predictions.target}: the last {shown} test rows", _trend(predictions)),
        (f"{predictions.target}: all test rows", _errors(predictions, hit)),
    ]


def with_dates(axes: Axes) -> None:
    locator = AutoDateLocator()  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    axes.set_xlabel("time, UTC")


def _trend(rows: Predictions) -> Figure:
    figure = Figure(figsize=(10, 3.2), layout="constrained")
    axes = figure.subplots()
    last = slice(-_SHOWN_ROWS, None)
    time = rows.time[last].astype("datetime64[ms]")
    axes.vlines(
        time, rows.low[last], rows.high[last], MODEL, alpha=0.2, lw=3, label="90 % interval"
    )
    axes.plot(time, rows.value[last], "_", color=MODEL, markeredgewidth=2, label="model")
    axes.plot(time, rows.truth[last], ".", color=TRUTH, markersize=5, label="measured")
    with_dates(axes)
    axes.set_ylabel(rows.unit)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return figure


def _errors(rows: Predictions, hit: float) -> Figure:
    figure = Figure(figsize=(10, 3.6), layout="constrained")
    against, within = figure.subplots(1, 2)
    against.scatter(rows.truth, rows.value, s=8, color=MODEL, alpha=0.4, linewidths=0)
    middle = float(np.median(rows.truth))
    against.axline((middle, middle), slope=1, color=TRUTH, linewidth=0.8)
    against.set(xlabel=f"measured, {rows.unit}", ylabel=f"predicted, {rows.unit}")
    shares = 100 * np.arange(1, len(rows.truth) + 1) / len(rows.truth)
    for label, value, colour, style in (
        ("model", rows.scored, MODEL, "-"),
        ("naive", rows.naive, NAIVE, "--"),
    ):
        within.plot(np.sort(np.abs(value - rows.truth)), shares, style, color=colour, label=label)
    within.axvline(hit, color=TRUTH, linewidth=0.5)
    within.set(xlim=(0, 3 * hit), ylim=(0, 100), ylabel="% of rows within that error")
    within.set_xlabel(f"error, {rows.unit}")
    within.legend(loc="lower right", frameon=False)
    return figure
