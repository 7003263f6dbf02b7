"""The protocol's names for graphs: UNIT.TASK for a model's first, UNIT.TASK.GRAPH for any."""

from collections.abc import Iterator
from typing import NamedTuple

from tuyere.core.errors import NotFoundError
from tuyere.inference.registry import Registry
from tuyere.storage.models import LIVE, SHADOW, Slot
from tuyere_models.core.errors import quoted
from tuyere_models.runtime.graphs import OnnxGraph
from tuyere_models.runtime.model import Model

NO_GRAPH = "its method is a plain rule or formula, which has no graph"


class Served(NamedTuple):
    slot: Slot
    version: str
    graph: OnnxGraph
    is_quick: bool


def _main(model: Model) -> str | None:
    task = model.manifest.task
    return task if task in model.graphs else next(iter(model.graphs), None)


def versions(registry: Registry, name: str) -> list[Served]:
    """The loaded versions that have this graph, the live one first."""
    unit, _, rest = name.partition(".")
    task, dotted, graph = rest.partition(".")
    loaded, found = registry.loaded, []
    for slot in (Slot(unit, task, LIVE), Slot(unit, task, SHADOW)):
        model = loaded.get(slot)
        if model and (own := model.graphs.get(graph if dotted else _main(model) or "")):
            found.append(Served(slot, model.version, own, model.task.is_quick))
    return found


def served(registry: Registry, name: str, version: str | None) -> Served:
    """Without a version, the live one. A shadow is found only by its version."""
    for each in versions(registry, name):
        if each.version == version or (version is None and each.slot.role == LIVE):
            return each
    which = "live version" if version is None else f"loaded version {quoted(version)}"
    raise NotFoundError(
        f"{quoted(name)} has no {which} with a graph; POST /v2/repository/index lists the models"
    )


def index(registry: Registry) -> Iterator[dict[str, str]]:
    for slot, model in sorted(registry.loaded.items(), key=lambda item: item[0]):
        name, main = f"{slot.unit}.{slot.task}", _main(model)
        entry = {"name": name, "version": model.version, "state": "READY", "reason": slot.role}
        yield entry if main is not None else entry | {"state": "UNAVAILABLE", "reason": NO_GRAPH}
        yield from (entry | {"name": f"{name}.{graph}"} for graph in model.graphs if graph != main)
    for (slot, version), why in registry.refusals.items():
        name = f"{slot.unit}.{slot.task}"
        yield {"name": name, "version": version, "state": "UNAVAILABLE", "reason": why}
