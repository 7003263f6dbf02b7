"""What training the slag end point model requires."""

from collections.abc import Sequence

from tuyere_models.data.events import Event
from tuyere_models.data.history import History
from tuyere_models.plant.unit import Unit
from tuyere_models.runtime.requirements import Requirements


class SlagRequirements(Requirements):
    def lacks(self, unit: Unit, history: History, events: Sequence[Event]) -> list[str]:
        return ["a folder of flame frames, which goes straight to `tuyere train --data`"]
