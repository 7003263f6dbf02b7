"""Fitting the members of a forecast, each as a graph that can be exported."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tuyere_models.core.arrays import Floats
from tuyere_models.runtime.task import Graph
from tuyere_models.tasks.forecast.task import ON_TABLE, TREES, matrix_effect
from tuyere_models.tasks.forecast.window import ForecastWindow
from tuyere_training.learners.boosting import booster_graph, booster_onnx
from tuyere_training.pipeline.fitted import Job
from tuyere_training.tasks.forecast.challengers import fit_elm, fit_ridge, fit_trees
from tuyere_training.tasks.forecast.rows import Rows

READ_MATRICES = ("tcn-ca", "tcn")


@dataclass
class Members:
    graphs: dict[str, Graph] = field(default_factory=dict)
    exports: dict[str, Callable[[], bytes]] = field(default_factory=dict)

    def effect(self, rows: Rows, profile_scale: Floats) -> Floats:
        """What the matrices did to the rows' moves, as far as a member has learned that."""
        graph = next((self.graphs[name] for name in READ_MATRICES if name in self.graphs), None)
        if graph is None:
            return np.zeros_like(rows.moves)
        return matrix_effect(graph, rows.inputs, rows.departures * profile_scale)


def fit_members(
    job: Job,
    stage: str,
    names: Sequence[str],
    window: ForecastWindow,
    rows: Rows,
    profile_scale: Floats,
) -> Members:
    """The networks come first. The others then learn what is left when the matrices' effect is
    taken out, so that a blend can add that effect whole."""
    members = Members()
    for name in (name for name in names if name not in (TREES, *ON_TABLE)):
        # Here, since torch takes seconds to import and the other tasks do without it.
        from tuyere_training.learners.networks import reproducibly
        from tuyere_training.learners.torch_export import as_graph, exported
        from tuyere_training.tasks.forecast.networks import fit_network

        departures = rows.departures * profile_scale
        with reproducibly(job.seed):
            progress = partial(job.progress, f"{stage} {name}")
            network = fit_network(name, window, rows, departures, progress)
        given: dict[str, NDArray[Any]] = {
            "moves": rows.inputs.moves,
            "state": rows.inputs.state,
            "departures": departures,
        }
        members.graphs[name] = as_graph(network)
        members.exports[name] = partial(
            exported, network, {n: a.shape[1:] for n, a in given.items()}
        )

    table, moves = rows.inputs.table.astype(float), rows.moves - members.effect(rows, profile_scale)
    for name in (name for name in names if name in ON_TABLE):
        random = np.random.default_rng(job.seed)
        shallow = fit_ridge(table, moves) if name == "ridge" else fit_elm(table, moves, random)
        members.graphs[name], members.exports[name] = shallow, shallow.to_onnx
    for n, signal in enumerate(window.signals if TREES in names else ()):
        booster = fit_trees(table, window.knots, moves[..., n], job.seed)
        members.graphs[f"{TREES}-{signal}"] = booster_graph(booster)
        members.exports[f"{TREES}-{signal}"] = partial(booster_onnx, booster)
        job.progress(f"{stage} {TREES}", n + 1, len(window.signals))
    return members
