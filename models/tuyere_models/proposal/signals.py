"""Settles each signal's columns and unit of measure, as far as the evidence goes."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from tuyere_models.plant.unit import Unit
from tuyere_models.proposal.columns import Column
from tuyere_models.proposal.lexicon import Lexicon, Region
from tuyere_models.proposal.matching import Matcher
from tuyere_models.proposal.options import Choice, open_choice
from tuyere_models.proposal.physics import apply_physics


def choose_signals(
    columns: Sequence[Column], kind: type[Unit], lexicon: Lexicon, unit_name: str
) -> dict[str, Choice]:
    matcher = Matcher(columns, lexicon, unit_name)

    def opened(local: Sequence[str]) -> dict[str, Choice]:
        return {
            name: open_choice(name, kind.known[name], entry, matcher, local)
            for name, entry in lexicon.signals.items()
        }

    choices = opened(())
    regions = [each for each in lexicon.regions if _is_from(each, columns, choices.values())]
    if local := [unit for region in regions for unit in region.units]:
        choices = opened(local)
    apply_physics(choices)
    for choice in choices.values():
        _prefer_habitual_units(choice, choices.values(), choice.entry.rare_units)
    for choice in choices.values():
        _prefer_usual_units(choice, local)
    for choice in choices.values():
        _prefer_habitual_units(choice, choices.values(), [*choice.entry.units, *local])
    _doubt_shared_columns(choices.values(), columns)
    return choices


def _is_from(region: Region, columns: Sequence[Column], choices: Iterable[Choice]) -> bool:
    if region.script:
        letters = {letter for column in columns for letter in column.written}
        return any(unicodedata.name(letter, "").startswith(region.script) for letter in letters)
    return any(c.is_sure and c.credible[0].unit in region.units for c in choices)


def _prefer_habitual_units(choice: Choice, choices: Iterable[Choice], among: Sequence[str]) -> None:
    """A plant that gives one temperature in °F gives the others so too."""
    alike = [c for c in choices if c.is_sure and c.known.unit == choice.known.unit]
    habits = {other.credible[0].unit: other.signal for other in alike if other is not choice}
    kept = [option for option in choice.credible if option.unit in habits]
    dropped = [option for option in choice.credible if option.unit not in habits]
    if kept and all(option.unit in among for option in kept):
        choice.options = [*kept, *(o for o in dropped if o.stated or o.agrees_with(kept[0]))]
        if len(choice.options) < len(kept) + len(dropped):
            choice.reasons.append(f"{habits[kept[0].unit]} is in {kept[0].unit} too")


def _prefer_usual_units(choice: Choice, local: Sequence[str]) -> None:
    rare = set(choice.entry.rare_units).difference(local)
    if kept := [option for option in choice.credible if option.stated or option.unit not in rare]:
        choice.options = kept


def _doubt_shared_columns(choices: Iterable[Choice], columns: Sequence[Column]) -> None:
    """One column cannot be two signals, and one tag cannot be two things."""
    sure = {c.signal: (c, c.credible[0].source.columns) for c in choices if c.is_sure}
    uses = Counter(column for _, own in sure.values() for column in own)
    for choice, own in sure.values():
        if any(uses[column] > 1 for column in own):
            choice.doubts.append("its name fits another signal as well")
        tags = {column.tag for column in own}
        for other in (each for each in columns if each.tag in tags and each not in own):
            choice.doubts.append(f"{other.table} has other values under that name: rename it")
    for choice in choices:
        if choice.signal not in sure:
            choice.options, choice.others = (
                [option for option in options if uses.keys().isdisjoint(option.source.columns)]
                for options in (choice.options, choice.others)
            )
