"""The training report: one HTML page with no script, and its plots inside it."""

import base64
import io
from collections.abc import Sequence
from typing import Any

import jinja2

from tuyere_models.runtime.bundle import Description
from tuyere_training.pipeline.fitted import Fitted

_PAGES = jinja2.Environment(
    loader=jinja2.PackageLoader("tuyere_training.pipeline"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render_report(
    description: Description, fitted: Fitted, summary: Sequence[tuple[str, str]]
) -> str:
    figures = [(caption, _png(figure)) for caption, figure in fitted.figures]
    page = _PAGES.get_template("report.html")
    return page.render(model=description, fitted=fitted, figures=figures, summary=summary)


def _png(figure: Any) -> str:
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=100)
    return base64.b64encode(picture.getvalue()).decode()
