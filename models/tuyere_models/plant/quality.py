"""Quality codes. They are stored as sent, and judged by the scheme that the plant file declares."""

from collections.abc import Callable
from typing import Literal, TypeAlias

import numpy as np

from tuyere_models.core.arrays import Ints, Mask
from tuyere_models.core.errors import InputError, quoted

Scheme: TypeAlias = Literal["opc_da", "opc_ua", "wincc", "aspen"]
_IS_GOOD: dict[Scheme, Callable[[Ints], Mask]] = {
    "opc_da": lambda codes: (codes & 0xC0) == 0xC0,  # the high byte is the vendor's own
    "opc_ua": lambda codes: (codes >> 30) == 0,
    "wincc": lambda codes: codes == 1,
    "aspen": lambda codes: codes == 0,
}

# Every scheme's codes fit in 32 unsigned bits, which leaves the negative numbers for these.
UNSTATED = -1  # no quality was sent
SAID_GOOD = -2  # a word was sent, and not a number
SAID_BAD = -3


def quality_code(cell: object, scheme: Scheme | None) -> int:
    """The code to store for a number, or for a word such as Good or BadSensorFailure."""
    text = "" if cell is None else str(cell).strip().casefold()
    if not text:
        return UNSTATED
    try:
        code = int(text, 16) if text.startswith("0x") else int(float(text))
    except (ValueError, OverflowError):
        return SAID_GOOD if text.startswith(("good", "ok", "true", "好", "良好")) else SAID_BAD
    if scheme is None:
        raise InputError(
            f"quality code {quoted(cell)} means good in some systems and bad in others: give the "
            "unit a `quality` in the plant file (opc_da, opc_ua, wincc or aspen)",
            "quality",
        )
    return code & 0xFFFFFFFF  # some exporters write OPC UA's status as a signed number


def is_good(codes: Ints, scheme: Scheme | None) -> Mask:
    good = _IS_GOOD[scheme](codes) if scheme else False
    return np.where(codes < 0, codes != SAID_BAD, good)
