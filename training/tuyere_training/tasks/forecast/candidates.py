"""Fitting the candidates for a forecast."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from tuyere_models.core.arrays import Floats
from tuyere_models.tasks.forecast.task import ON_TABLE, TREES, matrix_effect
from tuyere_models.tasks.forecast.window import ForecastWindow
from tuyere_training.learners.export import Exportable
from tuyere_training.pipeline.fitted import Job
from tuyere_training.tasks.forecast.rows import Rows
from tuyere_training.tasks.forecast.tabular import fit_elm, fit_ridge, fit_signal_trees

READ_MATRICES = ("tcn-ca", "tcn")


def learned_effect(models: Mapping[str, Exportable], rows: Rows, profile_scale: Floats) -> Floats:
    """The part of the rows' moves that the matrices caused. Zero if no model reads matrices."""
    for name in (name for name in READ_MATRICES if name in models):
        return matrix_effect(models[name], rows.inputs, rows.departures * profile_scale)
    return np.zeros_like(rows.moves)


def fit_candidates(
    job: Job,
    stage: str,
    names: Sequence[str],
    window: ForecastWindow,
    rows: Rows,
    profile_scale: Floats,
) -> dict[str, Exportable]:
    """The models, by the name of each one's graph.

    The networks are fitted first. The others then learn the moves without the matrices' effect, so
    that a blend can add that effect in full.
    """
    models: dict[str, Exportable] = {}
    for name in (name for name in names if name not in (TREES, *ON_TABLE)):
        # Imported here, since torch takes seconds to import and the other methods do without it.
        from tuyere_training.tasks.forecast.networks import fit_network

        departures, progress = (
            rows.departures * profile_scale,
            partial(job.progress, f"{stage} {name}"),
        )
        models[name] = fit_network(name, window, rows, departures, job.seed, progress)

    table = rows.inputs.table.astype(float)
    moves = rows.moves - learned_effect(models, rows, profile_scale)
    for name in (name for name in names if name in ON_TABLE):
        models[name] = (
            fit_ridge(table, moves) if name == "ridge" else fit_elm(table, moves, job.seed)
        )
    for n, signal in enumerate(window.signals if TREES in names else ()):
        models[f"{TREES}-{signal}"] = fit_signal_trees(table, window.knots, moves[..., n], job.seed)
        job.progress(f"{stage} {TREES}", n + 1, len(window.signals))
    return models
