"""Writes each signal's entry with its reasons, or its candidates where it is unsure."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from tuyere_models.core.errors import quoted
from tuyere_models.core.times import HOUR
from tuyere_models.plant.signals import DERIVED
from tuyere_models.plant.unit import Unit
from tuyere_models.proposal.columns import MIN_ROWS, Column, Option
from tuyere_models.proposal.lines import Line, Value, comment, one_or_list
from tuyere_models.proposal.options import Choice, figure

MAX_CANDIDATES = 4


def signal_lines(choices: Mapping[str, Choice], columns: Sequence[Column]) -> Iterator[str]:
    sure = {name: choice for name, choice in choices.items() if choice.is_sure}
    yield from (str(_entry(choice)) for choice in sure.values())
    claimed = {c.tag for choice in sure.values() for c in choice.credible[0].source.tag}
    absent = []
    for name, choice in choices.items():
        if name in sure:
            continue
        lines = list(_candidates(choice, _is_derived(name, sure)))
        # Without an entry, a tag with a signal's name would be taken for it as it is.
        for column in [c for c in columns if c.tag == name and name not in claimed][:1]:
            why = f"an extra input, so that its name alone does not make it the {name}"
            lines.append(str(Line(f"plant_{name}", {"tag": column.written}, why)))
        if lines:
            yield from ("", *lines)
        elif _is_derived(name, sure):
            yield comment(f"{name} is worked out from {' and '.join(DERIVED[name])}.")
        elif choice.known.unit:
            absent.append(name)
    if absent:
        yield from ("", comment(f"Not found: {', '.join(absent)}."))


def period_lines(choices: Mapping[str, Choice], blank: Unit) -> Iterator[Line]:
    for choice in choices.values():
        if (key := choice.entry.period) and choice.is_sure:
            steps = np.diff(choice.credible[0].source.raw.time)
            hours = round(float(np.median(steps)) / HOUR) if len(steps) >= MIN_ROWS else 0
            if getattr(blank, key) < hours * HOUR <= 24 * HOUR:
                yield Line(key, f"{hours}h", f"{choice.signal} comes about that often")


def _is_derived(name: str, sure: Mapping[str, Choice]) -> bool:
    return name in DERIVED and all(
        part in sure or _is_derived(part, sure) for part in DERIVED[name]
    )


def _entry(choice: Choice) -> Line:
    taken, *equal = choice.credible
    reasons = [*_facts(taken, choice), *dict.fromkeys(choice.reasons)]
    rivals = [
        f"{other.unit}" if other.source is taken.source else quoted(other.source.columns[0].written)
        for other in equal
    ]
    if rivals:
        reasons.append(f"{' or '.join(dict.fromkeys(rivals))} would differ by under 3 %")
    return Line(choice.signal, _keys(taken), "; ".join(reasons))


def _candidates(choice: Choice, is_derived: bool) -> Iterator[str]:
    options: list[Option] = []
    for option in [*(choice.credible or choice.options), *choice.others]:
        is_odd = option.offset or choice.entry.needs_proof or option.unit in choice.entry.rare_units
        same_source = (each for each in options if each.source is option.source)
        if not (option.needs_proof and is_odd) and not any(map(option.agrees_with, same_source)):
            options.append(option)
    doubts = [*dict.fromkeys(choice.doubts)]
    if choice.entry.needs_proof and choice.options and choice.options[0].source.why:
        name = quoted(choice.options[0].source.columns[0].written)
        doubts.append(f"plants define it in many ways, and nothing confirms {name}")
    if is_derived and not choice.credible:
        options = []
    if not options and not doubts:
        return
    if len(options) > 1 and not doubts:
        doubts.append("choose one, if any is right")
    said = f"Unsure of {choice.signal}{': ' if doubts else ''}{'; '.join(doubts)}."
    yield comment(f"{said} Without an entry, it is worked out." if is_derived else said)
    for option in options[:MAX_CANDIDATES]:
        why = "; ".join(filter(None, [*_facts(option, choice), option.source.doubt]))
        yield str(Line(choice.signal, _keys(option), why, is_sure=False))
    if len(options) > MAX_CANDIDATES:
        yield comment(f"There are {len(options) - MAX_CANDIDATES} more.")


def _facts(option: Option, choice: Choice) -> Iterator[str]:
    if option.source.why:
        yield option.source.why
    level = f"{figure(option.usual)} {choice.known.unit}".strip()
    if option.stated:
        yield f"the export gives the unit, and {level} is usual"
    elif option.scale == 1 and not option.zero and not option.offset:
        yield f"its median, {level}, is usual"
    else:
        yield f"its median, {figure(option.source.usual)}, is then a usual {level}"
    if option.offset and option.offset == choice.entry.absolute:
        yield "it is absolute, and the offset makes it gauge"


def _keys(option: Option) -> dict[str, Value]:
    terms = option.source.terms.items()
    keys = {key: one_or_list([each.written for each in columns]) for key, columns in terms}
    if option.unit:
        keys["unit"] = option.unit
    return keys | ({"offset": option.offset} if option.offset else {})
