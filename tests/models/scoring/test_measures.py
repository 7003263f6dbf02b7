import numpy as np

from tuyere_models.scoring.measures import covered, hits


def test_a_value_on_a_bound_is_inside_it_despite_floating_point():
    assert hits(np.array([0.4, 0.41]), 0.3, 0.1).tolist() == [True, False]
    low, high = np.array([0.1, 0.1, np.nan]), np.array([0.3, 0.3, np.nan])
    assert covered(low, high, np.array([0.1 + 0.2, 0.31, 0.2])).tolist() == [True, False]
