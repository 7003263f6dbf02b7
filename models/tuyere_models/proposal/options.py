"""Lists the lines that each signal may have: its columns, in each unit that fits their size."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from tuyere_models.core.errors import quoted
from tuyere_models.plant.measures import conversion
from tuyere_models.plant.signals import KnownSignal
from tuyere_models.proposal.columns import MIN_ROWS, Column, Option, Source
from tuyere_models.proposal.lexicon import SignalNames
from tuyere_models.proposal.matching import Match, Matcher

_MAX_NAMELESS = 40  # options for one signal; with more, a fit would be chance
_AT_REST = 0.05  # at a stop, an absolute pressure is within this share of the air's


@dataclass
class Choice:
    """What is still open about one signal."""

    signal: str
    known: KnownSignal
    entry: SignalNames
    options: list[Option] = field(default_factory=list)
    others: list[Option] = field(default_factory=list)  # with a worse name; shown if it is unsure
    reasons: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    proven: bool = False

    @property
    def credible(self) -> list[Option]:
        return [option for option in self.options if self.proven or not option.needs_proof]

    @property
    def is_sure(self) -> bool:
        if not (options := self.credible) or self.doubts:
            return False
        source = options[0].source
        is_clear = not source.doubt or (self.proven and source.provable)
        return is_clear and all(options[0].agrees_with(other) for other in options[1:])


def open_choice(
    signal: str, known: KnownSignal, entry: SignalNames, matcher: Matcher, local: Sequence[str]
) -> Choice:
    """The options of the best-named columns whose size fits. `local` are further units to try."""
    known = replace(known, typical=entry.typical or known.typical)
    choice = Choice(signal, known, entry)
    units = list(dict.fromkeys([*(entry.units or [known.unit]), *entry.rare_units, *local]))
    matches = matcher.matches(signal)
    fitting = [(m, own) for m in matches if (own := _of_match(m, choice, units))]
    for match, options in fitting:
        if match.rank == fitting[0][0].rank:
            choice.options += options
        elif entry.adds_up or not set(match.columns) < set(fitting[0][0].columns):
            choice.others += options
    if entry.difference and not choice.is_sure and (found := _difference(choice, matcher)):
        choice.options, choice.others = found, choice.options
    if not choice.options:
        if misnamed := [match.columns[0] for match in matches if not match.is_maybe]:
            low, high = known.typical
            choice.doubts.append(
                f"{quoted(misnamed[0].written)} is about {figure(misnamed[0].usual)}, which fits "
                f"{figure(low)} to {figure(high)} {known.unit} in no usual unit"
            )
        choice.options = _nameless(choice, matcher.nameless(entry), units)
    return choice


def figure(number: float) -> str:
    return f"{float(f'{number:.4g}'):,.10g}"


def _of_match(match: Match, choice: Choice, units: list[str]) -> list[Option]:
    entry, stated, level = choice.entry, match.sense.unit, match.columns[0].usual
    source = _source(match, choice)
    if entry.may_be_negative and level < 0:
        source = replace(
            source, tag=(), minus=source.tag[:1], why=f"{source.why}, and it is negative"
        )
    is_absolute = "absolute" in match.sense.terms
    if stated and (options := _fitting(source, choice, [stated], is_absolute)):
        return [replace(option, stated=True) for option in options]
    if stated and not source.doubt:
        source = replace(
            source, doubt=f"the export says {stated}, which is unclear or does not fit"
        )
    for quantity, (low, high) in entry.mistakable.items():
        if low <= level <= high:
            source = replace(source, doubt=f"at this size it may be in {quantity}", provable=False)
    return _fitting(source, choice, units, is_absolute)


def _source(match: Match, choice: Choice) -> Source:
    entry, column, sense = choice.entry, match.columns[0], match.sense
    said = " ".join((*entry.names, *entry.maybe)[match.place])
    source = Source(match.columns, why=f"its name says {said}", doubt=match.doubt)
    if len(match.columns) > 1 and entry.adds_up:
        why = f"the sum of {len(match.columns)} whose names say {said}"
        source = replace(source, tag=(), plus=match.columns, why=why)
    elif len(match.columns) > 1:
        source = replace(source, why=f"the mean of {len(match.columns)} whose names say {said}")
    if match.doubt:
        return source
    if match.is_maybe:
        return replace(source, doubt="that is not always this signal")
    if column.tag == choice.signal:  # as the plant file's own rule has it
        return source
    if column.is_constant or (column.steps_rarely and not choice.known.sampled):
        return replace(source, doubt="it hardly changes, like a set point or a dead instrument")
    if column.counts_up:
        return replace(source, doubt="it only counts up")
    if len(sense.terms) == 1 and any(mark.isdigit() and len(mark) > 2 for mark in sense.marks):
        return replace(source, doubt="its letters may be an instrument's code")
    if match.unknown:
        doubt = f"{quoted(' '.join(match.unknown))} in its name is not understood"
        return replace(source, doubt=doubt, provable=True)
    return source


def _fitting(
    source: Source, choice: Choice, units: Sequence[str], is_absolute: bool = False
) -> list[Option]:
    low, high = choice.known.typical
    options = _readings(source, choice, units, is_absolute)
    return [option for option in options if low <= option.usual <= high]


def _readings(
    source: Source, choice: Choice, units: Sequence[str], is_absolute: bool
) -> Iterator[Option]:
    entry, own = choice.entry, choice.known.unit
    for unit in units:
        with suppress(ValueError):  # it is a unit of another quantity
            plain = Option(source, unit, *((1, 0) if unit == own else conversion(unit, own)))
            absolute = replace(plain, offset=entry.absolute)
            if entry.absolute and (is_absolute or _rests_at(plain, -entry.absolute)):
                yield absolute
                continue
            for offset in entry.offsets:
                yield replace(plain, offset=offset, needs_proof=entry.needs_proof)
            if entry.absolute:
                yield replace(absolute, needs_proof=True)


def _rests_at(option: Option, level: float) -> bool:
    """Whether the lowest values pile up at that level, far below the usual one."""
    if not option.usual > 1.5 * level:
        return False
    raw = option.source.raw.value
    shares = (raw[np.abs(raw) > 0] * option.scale + option.zero) / level - 1
    below, at, above = np.histogram(shares, [-1, -_AT_REST, _AT_REST, 5 * _AT_REST])[0]
    return bool(at >= max(MIN_ROWS, 10 * below, 2 * above))


def _difference(choice: Choice, matcher: Matcher) -> list[Option]:
    assert choice.entry.difference
    found = [matcher.named(pattern, choice.entry) for pattern in choice.entry.difference]
    if any(len(matches) != 1 for matches in found):
        return []
    [first], [second] = found
    why = " less ".join(" ".join(pattern) for pattern in choice.entry.difference)
    source = Source(first.columns, minus=second.columns, why=f"by their names, {why}")
    return _fitting(source, choice, [first.sense.unit] if first.sense.unit else choice.entry.units)


def _nameless(choice: Choice, columns: list[Column], units: list[str]) -> list[Option]:
    sources = [Source((c,), doubt="only its size fits", provable=True) for c in columns]
    options = [
        replace(option, needs_proof=True)
        for source in sources
        for option in _fitting(source, choice, units)
        if not option.offset
    ]
    return options if len(options) <= _MAX_NAMELESS else []
