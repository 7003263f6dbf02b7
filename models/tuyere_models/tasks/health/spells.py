"""Spells of minutes in which something holds. Time is the last axis, and nothing looks ahead."""

import numpy as np

from tuyere_models.arrays import Floats, Ints, Mask

_NEVER = -(10**6)


def since(happens: Mask) -> Ints:
    """The minutes since it last happened: 0 while it does, and very many before it first has."""
    minute = np.arange(happens.shape[-1])
    return minute - np.maximum.accumulate(np.where(happens, minute, _NEVER), axis=-1)


def lasted(holds: Mask) -> Ints:
    """For how many minutes it has held without a break, counting the present one."""
    return np.minimum(since(~holds), np.arange(1, holds.shape[-1] + 1))


def latched(begins: Mask, ends: Mask) -> Mask:
    """True from each minute that `begins` until one that `ends` and does not begin again."""
    return since(begins) < since(ends & ~begins)


def earlier(values: Floats, minutes: int) -> Floats:
    shifted = np.full_like(values, np.nan)
    shifted[..., minutes:] = values[..., :-minutes]
    return shifted
