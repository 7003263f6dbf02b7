"""Proposes what a table of heats needs: the column that numbers them, and the inputs."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from tuyere_models.core.errors import quoted
from tuyere_models.data.heats import TAP_TEMPERATURE, TARGET_TEMPERATURE
from tuyere_models.data.history import Series
from tuyere_models.data.leaks import find_leaks
from tuyere_models.plant.arc_furnace import ArcFurnace
from tuyere_models.proposal.columns import MIN_ROWS, Column
from tuyere_models.proposal.exports import Exports
from tuyere_models.proposal.lexicon import Lexicon
from tuyere_models.proposal.lines import Line, comment, one_or_list, toml_value
from tuyere_models.proposal.matching import columns_named
from tuyere_models.proposal.names import parse_name
from tuyere_models.proposal.options import Choice

# A 16-bit counter that runs below 0 shows values just under 65,536.
_OVERFLOW = 60_000


class HeatTable:
    def __init__(self, exports: Exports, choices: Mapping[str, Choice], lexicon: Lexicon) -> None:
        self._choices, self._lexicon = choices, lexicon
        keys = [*dict.fromkeys(name for each in exports.layouts for name in each.identifiers)]
        self._numbering = columns_named(keys, lexicon.columns.get("heat_column", []), lexicon)
        self._target = next(iter(choices[TAP_TEMPERATURE].credible), None)
        table = self._target and self._target.source.columns[0].table
        own = (each.header for each in exports.layouts if each.name == table)
        self.header = next(own, exports.header)
        sources = [each.credible[0].source for each in choices.values() if each.is_sure]
        taken = {*choices, *(column.tag for source in sources for column in source.columns)}
        free = {c.tag: c for c in exports.columns if c.tag not in taken}.values()
        self._columns = [c for c in free if c.written in {*self.header} - {*self._numbering}]
        self._aim = self._aim_column()
        self._columns = [column for column in self._columns if column is not self._aim]

    def lines(self) -> Iterator[str]:
        for name in self._numbering:
            is_sure = len(self._numbering) == 1
            why = "its name says that it numbers the heats"
            yield str(Line("heat_column", name, why if is_sure else f"unsure: {why}", is_sure))
        doubts = {column: self._doubt(column) for column in self._columns} | self._leaks()
        late = [c.written for c, doubt in doubts.items() if not doubt and self._is("at_tapping", c)]
        if late:
            yield str(Line("at_tapping", one_or_list(late), "counted from the probe to the tap"))
        inputs = [
            (name, "see its entry below", choice.is_sure)
            for name, choice in self._choices.items()
            if name != TAP_TEMPERATURE and choice.credible
        ]
        varies = "a number that varies from heat to heat"
        inputs += [(column.written, doubt or varies, not doubt) for column, doubt in doubts.items()]
        if self._target and (self._choices[TAP_TEMPERATURE].is_sure or doubts):
            yield f"inputs = [  {comment('strike out any that is known only after tapping')}"
            for name, why, is_sure in inputs:
                yield f"    {'' if is_sure else '# '}{toml_value(name)},  {comment(why)}"
            yield "]"
            yield from map(str, self._energy([c for c, doubt in doubts.items() if not doubt]))

    def entries(self) -> Iterator[Line]:
        if self._aim:
            why = "the temperature that the melter aims at, for advice on energy"
            yield Line(TARGET_TEMPERATURE, {"tag": self._aim.written}, why)
        for column in self._columns:
            high = column.value[column.value > _OVERFLOW]
            rest = column.value[column.value <= _OVERFLOW]
            if len(high) >= MIN_ROWS and high.max() < 2**16 and 0 <= rest.max(initial=-1) < 2**15:
                why = f"in {len(high):,} heats its counter has overflowed, to nearly 65,535"
                yield Line(column.written, {"range": [min(rest.min(), 0), _OVERFLOW]}, why)

    def _energy(self, inputs: Sequence[Column]) -> Iterator[Line]:
        """The energy since the probe, or else the only one. Advice is given in its own unit."""
        found = [*filter(self._is_energy, inputs)]
        found = [column for column in found if self._is("at_tapping", column)] or found
        for column in found:
            why = "the energy that the melter can still change, for advice on reaching a target"
            is_sure = len(found) == 1
            yield Line(
                "energy_input", column.written, why if is_sure else f"unsure: {why}", is_sure
            )

    def _aim_column(self) -> Column | None:
        """The heats' target in °C, if one column is that and another is an energy to reach it."""
        low, high = ArcFurnace.known[TAP_TEMPERATURE].typical
        named = (c for c in self._columns if self._is("aim", c) and len(c.value))
        found = [column for column in named if low <= np.nanmedian(column.value) <= high]
        return found[0] if len(found) == 1 and any(map(self._is_energy, self._columns)) else None

    def _is_energy(self, column: Column) -> bool:
        return self._is("energy", column) and not self._is("not_energy", column)

    def _is(self, kind: str, column: Column) -> bool:
        senses = parse_name(column.written, self._lexicon.words).senses
        patterns = self._lexicon.inputs.get(kind, ())
        return any(sense.terms.issuperset(pattern) for sense in senses for pattern in patterns)

    def _doubt(self, column: Column) -> str:
        if column.is_constant or column.counts_up:
            return "it never changes" if column.is_constant else "it only counts up"
        for choice in self._choices.values():
            if any(column in o.source.columns for o in (*choice.options, *choice.others)):
                return f"unsure: it may be the {choice.signal}"
        is_late = self._is("after_tapping", column) and not self._is("before_tapping", column)
        if is_late and not self._is("at_tapping", column):
            return "unsure: by its name, it may be known only after tapping"
        return ""

    def _leaks(self) -> dict[Column, str]:
        if not (self._target and self._columns and self._choices[TAP_TEMPERATURE].is_sure):
            return {}
        times, probes = self._target.source.raw.time, _probes([*self._choices.values()])
        values = [Series(c.time, c.value).at(times) for c in self._columns]
        values += [self._choices[name].credible[0].at(times) for name in probes]
        names = [*(quoted(column.written) for column in self._columns), *probes]
        leaks = find_leaks(names, np.column_stack(values), self._target.at(times))
        return {c: leaks[n] for c, n in zip(self._columns, names, strict=False) if n in leaks}


def _probes(choices: Sequence[Choice]) -> list[str]:
    return [each.signal for each in choices if each.is_sure and each.signal != TAP_TEMPERATURE]
