"""What training the heat-level model requires: either measurement will do."""

from collections.abc import Sequence

from tuyere_models.core.messages import Message, Name
from tuyere_models.core.times import duration
from tuyere_models.data.events import Event
from tuyere_models.data.history import History
from tuyere_models.data.windows import step_ends
from tuyere_models.plant.unit import Unit
from tuyere_models.runtime.requirements import Requirements, good_times
from tuyere_models.tasks.heat_level.balance import MEASUREMENTS
from tuyere_models.tasks.silicon.requirements import MIN_PERIODS


class HeatLevelRequirements(Requirements):
    def lacks(self, unit: Unit, history: History, events: Sequence[Event]) -> list[str]:
        periods = max(
            len(step_ends(good_times(history, n), unit.cast_period)) for n in MEASUREMENTS
        )
        if periods >= MIN_PERIODS:
            return []
        either = Message("{} or {}", *map(Name, MEASUREMENTS))
        counts = MIN_PERIODS, duration(unit.cast_period), periods
        return [
            Message("{} in {} cast periods of {}; it has {}", either, *counts)
            if periods
            else either
        ]
