import numpy as np

from tuyere.reports.replay.accuracy import _counted
from tuyere_models.scoring.claims import Target
from tuyere_models.scoring.predictions import Predictions


def test_a_target_that_the_naive_answer_always_hit_is_left_out_of_the_mean():
    def rows(naive, value):
        return Predictions("t", "u", np.arange(1), *np.array([[0], [naive], *[[value]] * 3], float))

    own = {Target("steady", "a", 1): rows(0, 1), Target("other", "b", 1): rows(1, 1.5)}
    assert "50\xa0% more than the naive" in next(_counted(own, {}))
