import torch

from tuyere_training.learners.networks import Tcn, residual


def unpruned(tcn, x):
    """The textbook form, which works out every position."""
    lasts = []
    for depth, layer in enumerate(tcn.layers):
        before = torch.nn.functional.pad(x, (0, 0, 2**depth, 0))[:, : x.shape[1]]
        x = residual(x, layer(torch.cat([before, x], dim=2)), depth)
        lasts.append(x[:, -1])
    return torch.cat(lasts, dim=1)


def test_the_pruned_tcn_equals_the_textbook_one():
    torch.manual_seed(0)
    tcn, window = Tcn(5, [4, *[8] * 7]), torch.randn(3, 240, 5)
    assert torch.allclose(tcn(window), unpruned(tcn, window), atol=1e-5)
    window[:, 0] += 50
    assert torch.allclose(tcn(window), unpruned(tcn, window), atol=1e-4)
