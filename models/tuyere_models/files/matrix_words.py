"""The words with which plants label a charging matrix: dumps, angles, rings and positions."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from tuyere_models.core.errors import InputError, quoted
from tuyere_models.files.columns import plain
from tuyere_models.plant.chute import MATERIALS, Chute, Material
from tuyere_models.plant.unit import fold

# Each dump's usual name, with the others in the form that `plain` gives.
_DUMPS = {
    "coke": "c|焦炭?|焦批|布焦",
    "large_coke": "cl|(large|big|lump)coke|大焦|大块焦",
    "small_coke": "cs|smallcoke|小焦|小块焦",
    "nut_coke": "nutcoke|焦丁",
    "centre_coke": "cc|cent(re|er|ral)coke|中心焦炭?|中心加焦",
    "ore": "o|ironore|矿石?|矿批|布矿",
    "large_ore": "ol|(large|big|coarse)ore|大矿|大粒矿|大烧",
    "small_ore": "os|so|(small|fine)(ore|sinter)|小矿|小粒矿|小烧",
}
_MATERIAL_WORDS = {"coke": "coke|焦", "ore": r"(?<![a-z])ore|sinter|pellet|lump|矿|烧|球团"}
ANGLE_WORDS = "angles?|tilts?|degrees|角度|倾角|α角?|角"
_SETTINGS = {
    "angles": ANGLE_WORDS,
    "rings": "rings?|turns|revolutions|revs|rotations|圈数|环数|圈|环",
}
_ROW = {
    setting: re.compile(rf"(?:{words})_(?P<after>.+)|(?P<before>.*?)_?(?:{words})")
    for setting, words in _SETTINGS.items()
}
_FILLER = re.compile(r"[(\[].*?[)\]]|(?<![a-z])(chute|(number|no\.?)_of|deg)(?![a-z])|布料|溜槽")
_POSITION = re.compile(r"(.*?)(?:第|档位?|(?<![a-z])p(?:os|osition)?_?)?(?<!\d)(\d\d?)档?(\D*)")


class RowName(NamedTuple):
    dump: str  # as `dump_name` gives it; empty if the label names none
    setting: str  # "angles" or "rings"


def dump_name(label: str) -> str:
    """The usual name for a dump: 小矿 is small_ore. A label that is not known is only folded."""
    usual = (name for name, words in _DUMPS.items() if re.fullmatch(words, plain(fold(label))))
    return next(usual, _words(label))


def material_of(dump: str) -> Material | None:
    """What a dump's name shows it to be."""
    return next((m for m in MATERIALS[::-1] if re.search(_MATERIAL_WORDS[m], dump)), None)


@lru_cache(4096)
def row_name(label: str) -> RowName | None:
    """What a label such as "Coke angle (°)" or 圈数 stands for."""
    text = _words(label[:80])
    found = [(s, match) for s, pattern in _ROW.items() if (match := pattern.fullmatch(text))]
    if len(found) != 1:
        return None
    [(setting, match)] = found
    rest = match["before"] or match["after"] or ""
    is_within_word = re.search("[a-z]$", rest) and not text.startswith(f"{rest}_")  # bearing
    if match["before"] and is_within_word and not material_of(dump_name(rest)):
        return None
    is_heading = any(re.fullmatch(words, rest) for words in _SETTINGS.values())  # 角度/圈数
    return None if is_heading else RowName(dump_name(rest), setting)


def entry_name(column: str) -> tuple[RowName, int] | None:
    """The row and position that a column such as coke_angle_3 or 焦3档角度 holds."""
    found = _POSITION.fullmatch(column)
    row = found and row_name(f"{found[1]}_{found[3]}")
    return (row, int(found[2])) if found and row and row.dump and int(found[2]) else None


def _words(label: str) -> str:
    return re.sub(r"[\W_]+", "_", _FILLER.sub("", fold(label))).strip("_")


def chute_dumps(written: Sequence[str], chute: Chute) -> list[str]:
    """The chute's dump for each of a matrix's, which have the names that `dump_name` gives.

    Those that match no name take what is left of their material, if only one way fits.
    """
    names = {dump_name(name): name for name in chute.dumps}
    counts = Counter(written)
    found = [names.get(each) if counts[each] == 1 else None for each in written]
    for material in MATERIALS:
        free = [name for name, each in chute.dumps.items() if each == material]
        free = [name for name in free if name not in found]
        left = [n for n, each in enumerate(written) if not found[n]]
        left = [n for n in left if material_of(written[n]) == material]
        if len(left) == len(free) and len({written[n] for n in left}) == 1:
            for n, name in zip(left, free, strict=True):
                found[n] = name
    if None in found or len(found) != len(chute.dumps):
        raise InputError(
            f"it has the dumps {', '.join(map(quoted, written))}, and the unit's `chute.dumps` are "
            f"{', '.join(chute.dumps)}. Each is needed once, with 0 rings if it is not charged"
        )
    return [name for name in found if name]
