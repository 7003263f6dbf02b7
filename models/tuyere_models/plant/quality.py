"""Quality codes. They are stored as sent, and judged by the scheme that the plant file declares."""

from typing import Literal, TypeAlias

import numpy as np

from tuyere_models.core.arrays import Ints, Mask
from tuyere_models.core.errors import InputError, quoted

Scheme: TypeAlias = Literal["opc_da", "opc_ua", "wincc", "aspen"]

# Every scheme's codes fit in 32 unsigned bits, which leaves the negative numbers for these.
UNSTATED = -1
SAID_GOOD = -2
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
    match scheme:
        case "opc_da":
            good = (codes & 0xC0) == 0xC0  # the high byte is the vendor's own
        case "opc_ua":
            good = (codes >> 30) == 0
        case "wincc":
            good = codes == 1
        case "aspen":
            good = codes == 0
        case None:
            good = np.zeros(len(codes), bool)
    judged: Mask = np.where(codes < 0, codes != SAID_BAD, good)
    return judged
