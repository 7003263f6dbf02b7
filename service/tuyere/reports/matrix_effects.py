"""The changes of matrix in a unit's stored history, each with what followed."""

from collections.abc import Mapping
from functools import partial

from tuyere.storage.models import Slot
from tuyere.storage.unit_history import UnitHistory
from tuyere_models.data.matrices import MATRIX
from tuyere_models.effects.charged import Change, changes_of
from tuyere_models.effects.comparison import REACH
from tuyere_models.effects.effect import Effect, effects_of
from tuyere_models.effects.hours import ReadGrades
from tuyere_models.plant.blast_furnace import BlastFurnace
from tuyere_models.plant.signals import GRADE

_GRADING_TASK = "health"


def matrix_effects(
    past: UnitHistory,
    start: int,
    end: int,
    now: int,
    limit: int | None = None,
    other_graders: Mapping[str, ReadGrades] = {},
) -> list[tuple[Change, Effect]]:
    """The span's last `limit` changes, oldest first. They are judged on all that is known `now`."""
    events = past.events_between(MATRIX, start - REACH, min(end + REACH, now), earlier=1)
    changes = changes_of(events, BlastFurnace.of(past.unit).chute)
    asked = [each for each in changes if start <= each.time <= end][-limit if limit else 0 :]
    graders: dict[str, ReadGrades] = {
        "plant": lambda first, last: past.history(first, last, [GRADE]).get(GRADE),
        "ledger": partial(past.ledger.numbers, Slot(past.name, _GRADING_TASK), GRADE),
        **other_graders,
    }
    own, others = ([each.time for each in some] for some in (asked, changes))
    return [*zip(asked, effects_of(own, others, past.history, graders, now), strict=True)]
