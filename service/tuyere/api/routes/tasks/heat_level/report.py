"""The shift report's sections on the hearth: its time in each state, and advice on coal."""

from typing import Any, get_args

from tuyere.api.routes.tasks.heat_level.rules import CoalRules
from tuyere.api.routes.tasks.heat_level.schemas import CoalAdvised, State
from tuyere.api.schemas.replies import MinutesIn
from tuyere.reports.shift import Section, Shift
from tuyere.reports.shift_advice import COLUMNS, advice_of, advice_rows
from tuyere.reports.shift_states import minutes_in, minutes_rows
from tuyere_models.core.messages import Name
from tuyere_models.plant.unit import Unit
from tuyere_models.tasks import tasks_of


def _is_furnace(unit: Unit) -> bool:
    return CoalRules.task in tasks_of(unit.kind)


def _states(shift: Shift) -> dict[str, Any] | None:
    """None for a shift in which the task gave no answer, as it is for a unit without its model."""
    found = minutes_in(shift, CoalRules.task, "state", get_args(State))
    return found if found["withheld"] or any(found["minutes"].values()) else None


def _advice(shift: Shift) -> list[dict[str, Any]] | None:
    """Advice comes every hour, so advice to hold is listed only if someone decided on it."""
    given = advice_of(shift, CoalRules, ["present", "coal_rate"])
    return [row for row in given if row["action"] != "hold" or row["decisions"]] if given else None


STATES = Section(
    "heat_level",
    _is_furnace,
    _states,
    ("Time at each heat level", "State", "Minutes"),
    lambda found, sheet: ((sheet.say(Name(state)), each) for state, each in minutes_rows(found)),
    MinutesIn,
    place=3,
)
ADVICE = Section(
    "coal_advice",
    _is_furnace,
    _advice,
    ("Coal advice and decisions", *COLUMNS),
    advice_rows,
    list[CoalAdvised],
    place=3,
)
