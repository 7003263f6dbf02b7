"""What training the charging advice requires."""

from collections.abc import Sequence

from tuyere_models.core.messages import Message, name_list
from tuyere_models.core.times import DAY
from tuyere_models.data.events import Event
from tuyere_models.data.history import History
from tuyere_models.data.matrices import own_matrices
from tuyere_models.plant.blast_furnace import BlastFurnace
from tuyere_models.plant.unit import Unit
from tuyere_models.runtime.requirements import Requirements, good_times, or_its_parts
from tuyere_models.tasks.charging.levels import LEVELS, WALL
from tuyere_models.tasks.forecast.requirements import ForecastRequirements
from tuyere_models.tasks.health.requirements import HealthRequirements

MIN_CHANGES, MIN_DAYS = 2, 21


class ChargingRequirements(Requirements):
    def lacks(self, unit: Unit, history: History, events: Sequence[Event]) -> list[str]:
        times = {name: good_times(history, name) for name in LEVELS[:WALL]}
        lacks = [or_its_parts(name) for name, own in times.items() if not len(own)]
        if not lacks:
            overlap = min(t[-1] for t in times.values()) - max(t[0] for t in times.values())
            if overlap < MIN_DAYS * DAY:
                lacks.append(Message("{} days of {}", MIN_DAYS, name_list(times)))
            # It trains its own health and forecast models.
            for embedded in (HealthRequirements(), ForecastRequirements()):
                lacks += embedded.lacks(unit, history, events)
        furnace = BlastFurnace.of(unit)
        if len(own_matrices(events, furnace.chute)) <= MIN_CHANGES:
            lacks.append(Message("a table of charging matrices with {} changes", MIN_CHANGES))
        if not furnace.matrix_bounds:
            lacks.append(Message("the bounds of the chute's matrix, in the plant file"))
        return lacks
