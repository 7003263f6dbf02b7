import pytest

from tests.chutes import MATRIX, SIX
from tests.plants import T0, unit
from tuyere_models.core.times import MINUTE
from tuyere_models.data.matrices import charged
from tuyere_models.tasks.charging.matrix_history import MatrixHistory


@pytest.mark.parametrize(
    ("rings", "lasting"),
    [
        ({}, []),
        ({0: 1, 600: 2, 602: 3, 605: 4}, [0, 605]),
        ({0: 1, 600: 2, 660: 3}, [0, 600, 660]),
        ({0: 1, 600: 2, 605: 3, 610: 1}, [0, 605, 610]),
    ],
)
def test_changes_minutes_apart_count_as_one_but_a_return_still_counts(rings, lasting):
    events = [
        charged(T0 + minute * MINUTE, MATRIX | {"coke_rings": [count] * 6})
        for minute, count in rings.items()
    ]
    history = MatrixHistory.of(events, unit(SIX).chute, None).lasting()
    assert ((history.since - T0) // MINUTE).tolist() == lasting
    assert history.tables[:, 0, 1, 0].tolist() == [rings[minute] for minute in lasting]
