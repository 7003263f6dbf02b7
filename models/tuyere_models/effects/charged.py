"""A furnace's changes of matrix, in the operator's words."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from tuyere_models.core.messages import Message
from tuyere_models.data.events import Event
from tuyere_models.plant.blast_furnace import BlastFurnace


class Changed(NamedTuple):
    entries: list[dict[str, Any]]
    sentences: list[Message]
