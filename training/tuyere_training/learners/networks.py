"""Torch layers that several tasks share."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import pad


class Tcn(nn.Module):
    """Causal residual convolutions of kernel 2, with the dilation doubling from layer to layer.

    It takes shape (rows, steps, channels), and gives every layer's output at the last step, side
    by side: the first layers see the latest minutes in detail, and the last ones the whole window.
    """

    def __init__(self, channels: int, widths: Sequence[int]) -> None:
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(2 * a, b) for a, b in pairwise([channels, *widths]))
        self.outputs = sum(widths)

    def forward(self, x: Tensor) -> Tensor:
        """The last step needs only every second position of each layer, so only those are made."""
        lasts = []
        for depth, layer in enumerate(self.layers):
            if x.shape[1] % 2:
                x = pad(x, (0, 0, 1, 0))
            steps, width = x.shape[1:]
            pairs = x.reshape(-1, steps // 2, 2 * width)
            x = residual(pairs[..., width:], layer(pairs), depth)
            lasts.append(x[:, -1])
        return torch.cat(lasts, dim=1)


def residual(x: Tensor, convolved: Tensor, depth: int) -> Tensor:
    """A TCN layer's output, from its input `x` and its convolution."""
    if not depth:  # the first layer may have fewer channels than the input
        return convolved.relu()
    wider = convolved.shape[-1] - x.shape[-1]
    return convolved.relu() + (pad(x, (0, wider)) if wider else x)


class Lstm(nn.Module):
    """An LSTM from shape (rows, steps, channels) to its last state.

    It reads `group` steps at a time. With six, it trains on minutes as quickly as a TCN does.
    """

    def __init__(self, channels: int, outputs: int, group: int) -> None:
        super().__init__()
        self.outputs, self.group = outputs, group
        self.cell = nn.LSTM(group * channels, outputs, batch_first=True)

    def forward(self, x: Tensor) -> Tensor:
        states: Tensor = self.cell(x.reshape(-1, x.shape[1] // self.group, self.cell.input_size))[0]
        return states[:, -1]
