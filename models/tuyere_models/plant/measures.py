"""Converts between units of measure, in the spellings that plants use."""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import pint

from tuyere_models.core.errors import quoted

_CUBIC_METRE = r"(?:[mм]\^?[3³]|㎥|立方米|cum\b)"
_GAUGE = r"(?:[ .-]?(?:\(g\)|g|gauge|ü|\(ü\)))?"
_WATER = r"[ .]?(?:w\.?[cgs]\.?|h[2₂]o|aq|c\.?[ae]\.?|水柱|вод\.? ?ст\.?)"
_TON = r"(?i)(?<!short[ _])(?<!long[ _])(?<!metric[ _])(?<!us[ _])(?<!uk[ _])\btons?\b"

# Words that plants use for two things: each meaning, with a spelling that has only that one.
_AMBIGUOUS = {
    _TON: {"metric tons": "t", "short tons": "short_ton"},
    r"\bM(?:Nm|m)\^?[3³]": {"thousands of m³": "1e3 m^3", "millions": "1e6 m^3"},
    rf"(?i)\bs{_CUBIC_METRE}": {"m³ at 0 °C": "Nm3", "m³ at 15 °C": "0.948 Nm3"},
}
# Spellings that Pint does not know, or reads as something else: to it, Nm is a yarn count, km³ a
# cubic kilometre and mt a kilogram. Case is ignored, as no plant measures in mPa or Mbar.
_SPELLINGS: dict[str, str | Callable[[re.Match[str]], str]] = {
    r"^[x×] ?(?=\d)": "",
    r"万\s*": "1e4 ",
    r"(?:тыс\.?|천|千(?![帕克瓦]))\s*": "1e3 ",
    rf"\bk ?n?{_CUBIC_METRE}": "1e3 m^3",
    rf"(?<![a-z])[nн标]?{_CUBIC_METRE}(?: ?\((?:n|stp)\)| i\.? ?n\.?|n\b)?": "m^3",
    r"\bk(?=s?cf)": "1e3 ",
    r"\bs?cfm\b": "ft^3/min",
    r"\bs?cfh\b": "ft^3/h",
    r"^(℃|[°ºo]\s?[cс]|c|(deg|grad)(rees?)?[ .]*c(elsius)?|摄氏度)$": "degC",
    r"^(℉|[°º]\s?f|f|deg(rees?)?[ .]*f)$": "degF",
    rf"\b(kpa|кпа|千帕){_GAUGE}(?!\w)": "kPa",
    rf"\b(mpa|мпа|兆帕){_GAUGE}(?!\w)": "MPa",
    rf"\b(m?bar|psi){_GAUGE}(?!\w)": lambda found: found[1].lower(),
    r"\b(h?)pa\b": lambda found: f"{found[1].lower()}Pa",
    r"\bбар\b": "bar",
    rf"\b((kgf?|kp|кгс?) ?/ ?(cm|см)\^?[2²]|ksc|atü){_GAUGE}(?!\w)": "kgf/cm^2",
    rf"\b(mm|мм|毫米){_WATER}": "mmH2O",
    rf"\bm{_WATER}": "1e3 mmH2O",
    rf"\bcm{_WATER}": "cmH2O",
    rf"\bin(ch)?{_WATER}": "inH2O",
    r"(?<=m)2\b(?!o)": "^2",
    r"\btorr\b": "torr",
    r"\bmm ?hg\b": "mmHg",
    r"\bm?tp([hd])\b": lambda found: f"t/{found[1]}",
    r"\b(metric[ _]tons?|tonnes?|m?t|т|吨|톤)\b": "t",
    r"\b(short|long)[ _]tons?\b": lambda found: f"{found[1].lower()}_ton",
    r"\b(kgs?|кг|千克|公斤)\b": "kg",
    r"/ ?(h|hrs?|hour|std|ч|час|小?时)\.?$": "/h",
    r"/ ?(min|mn|мин|分钟?)\.?$": "/min",
    r"/ ?(d|day|сут|天)\.?$": "/day",
    r"％|^(vol|wt|mass)\.?[ -]?%$|^% ?(vol|wt|mass)\.?$": "%",
    r"^ppm[vw]?$": "ppm",
    r"^fraction$": "1",
}
# What such words meant in the first release, whose bundles were trained so.
_FIRST_MEANINGS = {
    r"\btons?\b": "short_ton",
    r"\bmt\b": "millitonne",
    r"\bkm(³|\^3)": "kilometer^3",
    r"\bmPa\b": "millipascal",
    r"\bMt\b": "megatonne",
    r"\bMm(³|\^3)": "megameter^3",
    r"\bMbar": "megabar",
}


@cache
def _registry() -> pint.UnitRegistry[Any]:
    return pint.UnitRegistry()


@lru_cache(1024)
def conversion(source: str, target: str) -> tuple[float, float]:
    """The scale and offset that take a reading in `source` to `target`.

    A target in K is a temperature difference, so it takes no offset.
    """
    for word, meanings in _AMBIGUOUS.items():
        if re.search(word, source):
            choices = (
                f'{meaning} (write unit = "{_respell(re.sub(word, spelling, source))}")'
                for meaning, spelling in meanings.items()
            )
            raise ValueError(f"{quoted(source)} may mean {' or '.join(choices)}")
    registry = _registry()
    try:
        given: Any = registry.Quantity(_respell(source))
        zero, one = (
            float(registry.Quantity(x * given.magnitude, given.units).m_as(_respell(target)))
            for x in (0.0, 1.0)
        )
    except Exception:  # Pint's parser raises errors of many unrelated kinds.
        raise ValueError(f"{quoted(source)} is not a unit that converts to {target}") from None
    if one <= zero:
        raise ValueError(f"{quoted(source)} has a factor that is not positive")
    return float(f"{one - zero:.12g}"), 0.0 if target == "K" else zero


def as_first_read(unit: str) -> str:
    """A spelling that means today what `unit` meant in the first release."""
    for word, spelling in _FIRST_MEANINGS.items():
        unit = re.sub(word, spelling, unit)
    return unit


def _respell(unit: str) -> str:
    unit = unit.strip()
    for pattern, spelling in _SPELLINGS.items():
        unit = re.sub(pattern, spelling, unit, flags=re.IGNORECASE)
    return unit
