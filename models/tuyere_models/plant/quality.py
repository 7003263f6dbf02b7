"""Quality codes. They are stored as sent, and judged by the scheme that the plant file declares."""

import re
from collections.abc import Callable
from typing import Literal, TypeAlias

import numpy as np

from tuyere_models.core.arrays import Ints, Mask
from tuyere_models.core.errors import InputError, quoted

Scheme: TypeAlias = Literal["opc_da", "opc_ua", "wincc", "aspen"]
_IS_GOOD: dict[Scheme, Callable[[Ints], Mask]] = {
    "opc_da": lambda codes: (codes & 0xC0) == 0xC0,  # the high byte is the vendor's own
    "opc_ua": lambda codes: (codes >> 30) == 0,
    "wincc": lambda codes: (codes == 1) | ((codes & 0x80) != 0),  # Validity, or V7's quality
    "aspen": lambda codes: (codes == 0) | (codes == 4),  # 4 is good, and was corrected
}
# In these schemes the first release, whose bundles were trained so, knew one good code.
FIRST_GOOD_CODES: dict[Scheme | None, int] = {"wincc": 1, "aspen": 0}

# Every scheme's codes fit in 32 unsigned bits, which leaves the negative numbers for these.
UNSTATED = -1  # no quality was sent
SAID_GOOD = -2  # a word was sent, and not a number
SAID_BAD = -3

_GOOD_WORD = re.compile(
    r"good|ok|true|хорош|норм|好|良|正常|有效|양호|정상|좋음"
    r"|(gut|gültig|wahr|bon(ne)?|vrai|buen[oa]|bo[ma]|buon[oa]|goed|dobr[yaáý]|iyi|v[aá]lid[eoa]?"
    r"|normal|yes|истина)\b"
)
_BAD_WORD = re.compile(
    r"bad|uncertain|false|suspect|questionable|invalid|error|fault|fail|not?\b|schlecht|unsicher"
    r"|ungültig|falsch|mauvais|incert|inciert|faux|mal[oa]\b|ruim|cattiv|плох|недост|坏|差|不|异常"
    r"|故障|无效|異常|불량|나쁨"
)
_CODE = re.compile(r"(?:0x|16#)([\da-f]+)|(?<![\w.])(-?\d[\d.]*(?:e\+\d+)?)(?!\w)")
_BARE_HEX = re.compile(r"(?=.*\d)(?=.*[a-f])[\da-f]{2,8}")
# Written in decimal, no status of OPC UA has eight digits and begins so.
_BARE_UA_STATUS = re.compile(r"[048]\d{7}")


def said_code(cell: object) -> int | None:
    """SAID_GOOD or SAID_BAD if the cell has a word for that, perhaps beside a code."""
    word = re.sub(r"^(0x[\da-f]+|[\W\d_])*", "", str(cell)[:80].casefold())
    return SAID_GOOD if _GOOD_WORD.match(word) else SAID_BAD if _BAD_WORD.match(word) else None


def quality_code(cell: object, scheme: Scheme | None) -> int:
    """The code to store for a number, a word such as Good or BadSensorFailure, or both.

    Any other text is a flag, such as E for an error, and so is bad.
    """
    text = "" if cell is None else str(cell).strip().casefold().removesuffix(".0")
    if not text:
        return UNSTATED
    if said := said_code(text):
        return said
    found = _CODE.search(text[:80])
    try:
        if _BARE_HEX.fullmatch(text) or (scheme == "opc_ua" and _BARE_UA_STATUS.fullmatch(text)):
            code = int(text, 16)
        # A number after an unknown word, as in "Alarm 1", is no code unless it is in brackets.
        elif found and not text[: found.start()].rstrip()[-1:].isalpha():
            code = int(found[1], 16) if found[1] else int(float(found[2]))
        else:
            return SAID_BAD
    except (ValueError, OverflowError):
        return SAID_BAD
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
