"""Narrows the options of signals by what must hold between them."""

from collections.abc import Mapping
from itertools import product

import numpy as np

from tuyere_models.data.history import derived_values
from tuyere_models.plant.signals import DERIVED
from tuyere_models.proposal.columns import MIN_ROWS, Option
from tuyere_models.proposal.options import Choice

# Median errors of a measured signal against its value from two others, as shares.
MAX_ERROR = 0.06  # the pressure drop is often taken from the cold blast
MAX_ERROR_OF_PROOF = 0.012
_MAX_COMPARED = 200


def apply_physics(choices: Mapping[str, Choice]) -> None:
    for name, (first, second) in DERIVED.items():
        if {name, first, second} <= choices.keys():
            _require_usual_result(choices[name], choices[first], choices[second])
            _compare_with_result(choices[name], choices[first], choices[second])
    for choice in choices.values():
        if ratio := choice.entry.ratio:
            _require_usual_ratio(choice, choices[ratio.to], *ratio.usual)


def _require_usual_ratio(choice: Choice, other: Choice, low: float, high: float) -> None:
    pairs = list(product(_evidence(choice), _evidence(other)))
    fitting = [(a, b) for a, b in pairs if low <= a.usual / b.usual <= high]
    _narrow((choice, other), fitting, f"only so is {choice.signal} usual for {other.signal}")
    for each in (choice, other) if pairs and not fitting else ():
        is_guess = not (each.proven or any(option.stated for option in each.credible))
        is_rare = all(option.unit in each.entry.rare_units for option in each.credible)
        if is_guess and (each is choice or is_rare):
            each.doubts.append(f"in no unit is {choice.signal} usual for {other.signal}")


def _evidence(choice: Choice) -> list[Option]:
    """Its options, unless it may be quite another quantity."""
    options = choice.credible
    mistakable = choice.entry.mistakable.values()
    if any(
        low <= o.source.usual <= high for o in options for low, high in mistakable if not o.stated
    ):
        return []
    return options


def _narrow(choices: tuple[Choice, ...], fitting: list[tuple[Option, Option]], why: str) -> None:
    """Keeps the credible options that are in a fitting pair, if there is one."""
    for choice, kept in zip(choices, zip(*fitting, strict=True), strict=False):
        if dropped := set(choice.credible) - set(kept):
            choice.options = [option for option in choice.options if option not in dropped]
            choice.reasons.append(why)


def _require_usual_result(result: Choice, first: Choice, second: Choice) -> None:
    if not (pairs := list(product(_evidence(first), _evidence(second)))):
        return
    levels = derived_values(result.signal, *np.array([[a.usual, b.usual] for a, b in pairs]).T)
    low, high = result.known.typical
    fitting = [pair for pair, level in zip(pairs, levels, strict=True) if low <= level <= high]
    _narrow((first, second), fitting, f"only so is the {result.signal} usual")
    if (levels <= 0).all():
        for part in (first, second):
            part.doubts.append(f"{first.signal} and {second.signal} give no {result.signal}")


def _compare_with_result(result: Choice, first: Choice, second: Choice) -> None:
    """Holds the measured result against the one from its parts, row by row."""
    choices = result, first, second
    trios = [
        (r, a, b)
        for r, a, b in product(*(choice.options for choice in choices))
        if len({r.source.columns, a.source.columns, b.source.columns}) == 3
    ]
    if not trios:
        return
    measured, *parts = np.array([[option.usual for option in trio] for trio in trios]).T
    nearest = np.argsort(np.abs(derived_values(result.signal, *parts) / measured - 1))
    errors = {trios[n]: _error(result.signal, *trios[n]) for n in nearest[:_MAX_COMPARED]}

    def guesses(trio: tuple[Option, ...]) -> int:
        return sum(o.needs_proof and not c.proven for o, c in zip(trio, choices, strict=True))

    law = f"{result.signal} follows from {first.signal} and {second.signal}"
    for count, limit in enumerate((MAX_ERROR, *[MAX_ERROR_OF_PROOF] * 3)):
        if fitting := {t: e for t, e in errors.items() if guesses(t) == count and e <= limit}:
            best = min(fitting.values())
            close = [trio for trio, error in fitting.items() if error <= 2 * best + 0.002]
            # With two guesses, the columns could change places.
            is_proof = count < 2 and best <= MAX_ERROR_OF_PROOF
            for choice, kept in zip(choices, zip(*close, strict=True), strict=True):
                if count < 2 or not choice.credible:
                    choice.options = [option for option in choice.options if option in kept]
                    choice.proven |= is_proof
                    if choice is result or not any("follows" in each for each in choice.reasons):
                        choice.reasons.append(f"{law} within {max(100 * best, 0.1):.1f} %")
            return
    if plain := [error for trio, error in errors.items() if not guesses(trio) and error == error]:
        result.doubts.append(
            f"it is {100 * min(plain):.0f} % off what {first.signal} and {second.signal} give"
        )


def _error(signal: str, result: Option, first: Option, second: Option) -> float:
    times = result.source.raw.time
    measured = result.at(times)
    expected = derived_values(signal, first.at(times), second.at(times))
    known = (np.abs(measured) > 0) & ~np.isnan(expected)
    if known.sum() < MIN_ROWS:
        return np.nan
    return float(np.median(np.abs(expected[known] / measured[known] - 1)))
