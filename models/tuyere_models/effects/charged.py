"""A furnace's changes of matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from tuyere_models.core.arrays import Floats
from tuyere_models.core.messages import Message
from tuyere_models.data.events import Event
from tuyere_models.plant.change_words import in_words
from tuyere_models.plant.chute import Chute
from tuyere_models.tasks.charging.matrix_history import MatrixHistory
from tuyere_models.tasks.charging.steps import changes


@dataclass(frozen=True)
class Change:
    time: int
    before: Floats  # a table
    after: Floats
    chute: Chute

    @property
    def description(self) -> list[Message]:
        return in_words(self.before, self.after, self.chute)

    @property
    def entries(self) -> list[dict[str, Any]]:
        return changes(self.before, self.after, self.chute)


def changes_of(events: Sequence[Event], chute: Chute) -> list[Change]:
    """Oldest first. The first matrix is no change, and nor is one that charges as the last did."""
    charged = MatrixHistory.of(events, chute, None)
    each = zip(charged.since[1:].tolist(), pairwise(charged.tables), strict=True)
    return [Change(time, *tables, chute) for time, tables in each]
