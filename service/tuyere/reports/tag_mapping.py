"""What a unit makes of a tag's present value, for `tuyere sources check`."""

import math
from contextlib import suppress

import numpy as np

from tuyere.ingest.sources import Seen
from tuyere_models.core.errors import quoted
from tuyere_models.data.heats import HEAT
from tuyere_models.data.history import converted
from tuyere_models.data.matrices import MATRIX
from tuyere_models.data.samples import Readings
from tuyere_models.files.batches import Batch
from tuyere_models.files.data_summary import DataSummary
from tuyere_models.plant.measures import conversion
from tuyere_models.plant.quality import UNSTATED
from tuyere_models.plant.unit import Signal, Unit, fold


def mapping_of(seen: Seen, unit: Unit) -> tuple[str, list[str]]:
    """The signals that it feeds, each with its value there; and what looks wrong."""
    tag, value = fold(seen.tag), seen.value
    if not (signals := [each for each in unit.named_signals.values() if tag in each.tags]):
        is_used = tag in (HEAT, MATRIX, *unit.event_columns) or (unit.has_heats and not unit.inputs)
        return ("", []) if is_used or not tag else ("not mapped", _other_tags(tag, unit))
    if not isinstance(value, int | float) or not math.isfinite(value):
        return ", ".join(each.name for each in signals), []
    summary = DataSummary(unit)
    reading = Readings(np.array([seen.time or 0]), np.array([value], float), np.array([UNSTATED]))
    summary.add(Batch({tag: reading}))
    doubts = [_other_unit(seen.unit, each, unit) for each in signals]
    shown = (
        f"a term of {each.name}"
        if each.signs
        else f"{each.name} = {converted(value, each):.6g} {each.unit}".strip()
        for each in signals
    )
    return ", ".join(shown), list(filter(None, doubts)) or summary.suspect_units()


def _other_tags(name: str, unit: Unit) -> list[str]:
    """A remark for a tag with the name of a signal that is read from other tags."""
    if not (signal := unit.named_signals.get(name)):
        return []
    return [
        f"the plant file reads {name} from {', '.join(map(quoted, signal.tags))}: use that name"
    ]


def _other_unit(stated: str, signal: Signal, unit: Unit) -> str:
    """A remark, if the server's unit of measure is not the one that the plant file assumes."""
    with suppress(ValueError):  # a server may write anything there
        if stated and signal.name in unit.known:
            entry = unit.signals.get(signal.name)
            assumed = (entry and entry.unit) or signal.unit
            if not np.allclose(conversion(stated, signal.unit), conversion(assumed, signal.unit)):
                return f'it is read as {assumed}: give {signal.name} unit = "{stated}"'
    return ""
