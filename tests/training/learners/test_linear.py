import numpy as np
import pytest

from tuyere_training.learners.linear import robust_ridge


def test_ridge_is_not_led_astray_by_a_few_wild_rows():
    x = np.random.default_rng(0).normal(size=(300, 2)) * [1, 100]
    y = x @ [2, -0.03] + 5 + 80 * (np.arange(300) % 20 == 0)
    network = robust_ridge(np.column_stack([x, np.ones(300)]), y, 0.1, 0.5)
    assert [*network.direct[:, 0], *network.bias] == pytest.approx([2, -0.03, 0, 5], abs=0.05)
