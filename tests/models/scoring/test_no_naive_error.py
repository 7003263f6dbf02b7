"""Figures that are a share of a rival's error, where that rival made none."""

import numpy as np
import pytest

from tuyere_models.core.times import DAY, HOUR
from tuyere_models.scoring import findings, retraining
from tuyere_models.scoring.chance import relative_gain
from tuyere_models.scoring.claims import Target
from tuyere_models.scoring.measures import mean_skill, shown
from tuyere_models.scoring.predictions import Predictions

TIME = HOUR * np.arange(100)


@pytest.mark.parametrize("naive_error", [0, 1e-16])
def test_a_skill_over_no_error_is_unknown_and_counts_in_no_mean(naive_error):
    truth = np.full(len(TIME), 0.3)
    skill = Predictions("t", "u", TIME, truth, truth + naive_error, *[truth + 0.1] * 3).skill
    assert shown(skill, 2) == "–" and mean_skill([skill, 0.5]) == 0.5


@pytest.mark.parametrize("rival_error", [0, 1e-16])
def test_a_loss_to_a_rival_without_error_is_told_without_a_percentage(rival_error):
    errors = np.array([TIME, np.full(len(TIME), 0.1), np.full(len(TIME), rival_error)])
    [cause] = retraining.causes(relative_gain([errors]), [], 0, 100, DAY)
    [finding] = findings.on_errors({Target("t", "si", 0.1): errors})
    assert finding.verdict == "worse" and "%" not in cause.message + finding.message
