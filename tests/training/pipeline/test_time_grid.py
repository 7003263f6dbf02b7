import numpy as np

from tuyere_models.data.windows import step_ends
from tuyere_training.pipeline.time_grid import fill_gaps


def test_short_gaps_are_filled_and_long_ones_are_left_out():
    ends = step_ends(np.array([1, 10, 29, 200]), 10)
    assert ends.tolist() == [10, 30, 200]
    assert fill_gaps(ends, 10, 20).tolist() == [10, 20, 30, 200]
    assert fill_gaps(ends, 10, 20, before=10, after=10).tolist() == [
        *range(0, 50, 10),
        190,
        200,
        210,
    ]
