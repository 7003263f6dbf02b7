import pytest
import torch

from tuyere_training.learners.torch_training import minimise, reproducibly


def fitted(seed, linear=False):
    """Two numbers that are both drawn towards 3, of which the second may not move."""
    free, fixed, done = torch.zeros(1, requires_grad=True), torch.zeros(1, requires_grad=True), []
    with reproducibly(seed):
        minimise(
            lambda: ((torch.cat([free, fixed]) - 3 + 0.1 * torch.randn(2)) ** 2).sum(),
            [([free], 0.2), ([fixed], 0.0)],
            200,
            weight_decay=0,
            warm_up=0.1,
            linear=linear,
            progress=lambda *step: done.append(step),
        )
    return free.item(), fixed.item(), done


@pytest.mark.parametrize("linear", [False, True])
def test_each_group_learns_at_its_own_rate_and_every_step_is_reported(linear):
    free, fixed, done = fitted(0, linear)
    assert (free, fixed) == (pytest.approx(3, abs=0.1), 0)
    assert done == [(step, 200) for step in range(1, 201)]


def test_a_seed_gives_the_same_weights_again():
    assert fitted(0) == fitted(0) != fitted(1)
