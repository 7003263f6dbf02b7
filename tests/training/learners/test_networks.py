import torch

from tuyere_training.learners.networks import Tcn


def test_the_pruned_tcn_equals_the_textbook_one():
    torch.manual_seed(0)
    tcn, window = Tcn(5, [4, *[8] * 7]), torch.randn(3, 240, 5)
    assert torch.allclose(tcn(window), tcn.unpruned(window), atol=1e-5)
    window[:, 0] += 50
    assert torch.allclose(tcn(window), tcn.unpruned(window), atol=1e-4)
