"""A change of charging matrix, as an event."""

from collections.abc import Iterable
from itertools import groupby

from tuyere_models.core.times import iso
from tuyere_models.data.events import MATRIX as MATRIX
from tuyere_models.data.events import Event
from tuyere_models.plant.chute import Chute
from tuyere_models.plant.matrix import Matrix

BACKWARDS = (
    "a matrix's angles run against the unit's `chute.order`. It is recorded as it is, but no "
    "advice starts from it: check from which end the positions are counted"
)


def charged(time: int, matrix: Matrix) -> Event:
    """The event which records that `matrix` is charged from `time` on."""
    return Event(MATRIX, iso(time), time, matrix.body())


def own_matrices(events: Iterable[Event], chute: Chute) -> list[tuple[int, Matrix]]:
    """Each new matrix with its time, since the last one that had other dumps or positions.

    One whose angles run against the chute's order was stored under the other order, and is turned
    round. The newest is not: the plant may still count that way, and would misread any advice.
    """
    own: list[tuple[int, Matrix]] = []
    matrices = (event for event in events if event.kind == MATRIX)
    for body, same in groupby(matrices, lambda event: event.body):
        if own and chute.runs_backwards(own[-1][1]):
            own[-1] = own[-1][0], own[-1][1].turned()
        if chute.fits(body):
            own.append((next(same).time, Matrix(**body)))
        else:
            own.clear()
    return own
