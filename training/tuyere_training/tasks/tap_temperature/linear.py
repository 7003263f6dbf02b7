"""The linear model, which is a method, and also a tool in fitting the others."""

from tuyere_models.core.arrays import Floats
from tuyere_training.learners.linear import robust_ridge
from tuyere_training.learners.shallow import Network

HUBER_SLOPE = 5.0  # °C: an error counts by its square up to a probe's scatter, and by its size on
_PENALTY = 3.0


def fit_linear(table: Floats, target: Floats) -> Network:
    return robust_ridge(table, target, _PENALTY, HUBER_SLOPE)
