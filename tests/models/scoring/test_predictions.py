import numpy as np

from tuyere_models.scoring.predictions import Predictions


def test_a_withheld_row_is_scored_with_the_naive_answer():
    value = np.array([1.0, np.nan])
    rows = Predictions(
        "t", "u", np.arange(2), np.array([1.0, 5]), np.array([2.0, 2]), value, value - 1, value + 1
    )
    mae, *_, covered, withheld = rows.scores(1)
    assert (mae.model, mae.naive, covered.model, withheld.model) == (1.5, 2, 100, 50)
