"""Converts between units of measure, in the spellings that plants use."""

import re
from functools import cache
from typing import Any

import pint

from tuyere_models.core.errors import quoted

# Spellings that Pint does not know, or reads as something else: to it, Nm is a yarn count.
_SPELLINGS = [
    (r"万\s*", "1e4 "),
    (r"kN(m3|m³|m\^3)", "1e3 m^3"),
    (r"(?<![A-Za-z])[Nn]?(m3|m³|m\^3|㎥)", "m^3"),
    (r"^(℃|[°º]\s?C|C|(?i:deg\s?c))$", "degC"),
    (r"^(℉|[°º]\s?F|F|(?i:deg\s?f))$", "degF"),
    (r"(?i)\bkpa(\s?\(g\)|g)?", "kPa"),
    (r"\bM[Pp][Aa](\s?\(g\)|g)?", "MPa"),
    (r"(?i)(bar|psi)(\s?\(g\)|g)", r"\1"),
    (r"kgf?/cm(2|²|\^2)", "kgf/cm^2"),
    (r"％|(?i:^(vol|wt|mass)\.?[ -]?%$)", "%"),
    (r"^fraction$", "1"),
]


@cache
def _registry() -> pint.UnitRegistry[Any]:
    return pint.UnitRegistry()


@cache
def conversion(source: str, target: str) -> tuple[float, float]:
    """The scale and offset that take a reading in `source` to `target`.

    A target in K is a temperature difference, so it takes no offset.
    """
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


def _respell(unit: str) -> str:
    unit = unit.strip()
    for pattern, spelling in _SPELLINGS:
        unit = re.sub(pattern, spelling, unit)
    return unit
