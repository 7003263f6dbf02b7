"""The training loop of every torch network."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor
from torch.optim.lr_scheduler import LambdaLR, OneCycleLR


@contextmanager
def reproducibly(seed: int) -> Iterator[None]:
    """Seeds torch and keeps it to one thread, since a sum depends on how threads divide it."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng():
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(threads)


def minimise(
    batch_loss: Callable[[], Tensor],
    groups: Sequence[tuple[Iterable[Tensor], float]],
    steps: int,
    *,
    weight_decay: float,
    warm_up: float,
    linear: bool = False,
    fused: bool = False,
    max_gradient_norm: float | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> None:
    """Takes AdamW steps on `batch_loss`, which draws a new batch each time that it is called.

    `groups` are parameters with their peak learning rate. The rate rises for the share `warm_up` of
    the steps and then falls: by the one-cycle policy, or in straight lines if `linear`. Torch's
    `fused` kernel is faster and rounds differently, so it changes the weights that a seed gives.
    """
    options = [{"params": list(parameters), "lr": rate} for parameters, rate in groups]
    optimiser = torch.optim.AdamW(options, weight_decay=weight_decay, fused=fused)
    parameters = [each for group in optimiser.param_groups for each in group["params"]]
    schedule = (
        LambdaLR(optimiser, lambda step: min(1 / warm_up * (step + 1) / steps, 1 - step / steps))
        if linear
        else OneCycleLR(optimiser, [rate for _, rate in groups], steps, pct_start=warm_up)
    )
    for step in range(steps):
        optimiser.zero_grad()
        torch.autograd.backward(batch_loss())
        if max_gradient_norm:
            torch.nn.utils.clip_grad_norm_(parameters, max_gradient_norm)
        optimiser.step()
        schedule.step()
        if progress:
            progress(step + 1, steps)
