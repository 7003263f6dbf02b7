import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tuyere_models.core.times import MINUTE
from tuyere_models.data.gate import Gate, unfit

GATES = [
    Gate(signal="co", fill=0, familiar=(0, 5)),
    Gate(signal="co2", fill=3, familiar=(0, 5), frozen_after=2),
    Gate(signal="h2", fill=1, familiar=(0, 9), frozen_after=4),
]


@given(arrays(float, (2, 3, 9), elements=st.sampled_from([1, 1, 2, 7, np.nan])), st.integers(1, 3))
def test_signals_that_are_gated_together_are_each_held_to_their_own_limits(means, steps):
    together = unfit(GATES, means, steps)
    for n, gate in enumerate(GATES):
        alone = gate.objections(None, np.zeros(2, int), means[:, n], MINUTE, steps)
        assert np.flatnonzero(together[:, n]).tolist() == list(alone)
