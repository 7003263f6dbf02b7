"""Network blocks that several tasks share. Importing this imports torch."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import pad


@contextmanager
def reproducibly(seed: int) -> Iterator[None]:
    """On one thread, since sums depend on how they are split, and these networks gain little."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng():
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(threads)


class Tcn(nn.Module):
    """Causal residual convolutions of kernel 2, with the dilation doubling from layer to layer.

    It takes shape (rows, steps, channels), and gives every layer's output at the last step, side
    by side: the shallow layers know the latest minutes exactly, and the deep ones the whole window.
    """

    def __init__(self, channels: int, widths: Sequence[int]) -> None:
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(2 * a, b) for a, b in pairwise([channels, *widths]))
        self.outputs = sum(widths)

    def forward(self, x: Tensor) -> Tensor:
        """The last step needs only every second position of each layer, so no more are made."""
        lasts = []
        for depth, layer in enumerate(self.layers):
            if x.shape[1] % 2:
                x = pad(x, (0, 0, 1, 0))
            steps, width = x.shape[1:]
            pairs = x.reshape(-1, steps // 2, 2 * width)
            x = _residual(pairs[..., width:], layer(pairs), depth)
            lasts.append(x[:, -1])
        return torch.cat(lasts, dim=1)

    def unpruned(self, x: Tensor) -> Tensor:
        """The same output from the textbook form, which works out every position."""
        lasts = []
        for depth, layer in enumerate(self.layers):
            before = pad(x, (0, 0, 2**depth, 0))[:, : x.shape[1]]
            x = _residual(x, layer(torch.cat([before, x], dim=2)), depth)
            lasts.append(x[:, -1])
        return torch.cat(lasts, dim=1)


def _residual(x: Tensor, convolved: Tensor, depth: int) -> Tensor:
    if not depth:  # the first layer may have fewer channels than the input
        return convolved.relu()
    wider = convolved.shape[-1] - x.shape[-1]
    return convolved.relu() + (pad(x, (0, wider)) if wider else x)


class Lstm(nn.Module):
    """From shape (rows, steps, channels) to its last state.

    It reads `group` steps at a time: with six, a window of minutes trains as quickly as by a TCN.
    """

    def __init__(self, channels: int, outputs: int, group: int) -> None:
        super().__init__()
        self.outputs, self.group = outputs, group
        self.cell = nn.LSTM(group * channels, outputs, batch_first=True)

    def forward(self, x: Tensor) -> Tensor:
        states: Tensor = self.cell(x.reshape(-1, x.shape[1] // self.group, self.cell.input_size))[0]
        return states[:, -1]
