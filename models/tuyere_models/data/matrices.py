"""A change of charging matrix, as an event."""

from tuyere_models.core.times import iso
from tuyere_models.data.events import Event
from tuyere_models.plant.chute import Matrix, as_body

MATRIX = "matrix"  # the kind of event


def charged(time: int, matrix: Matrix) -> Event:
    """The event which records that `matrix` is charged from `time` on."""
    return Event(MATRIX, iso(time), time, as_body(matrix))
