"""Opens exports with the reader, before any plant file says what they hold."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress, groupby
from typing import Any

import numpy as np

from tuyere_models.core.arrays import Mask, Times
from tuyere_models.core.errors import InputError
from tuyere_models.core.times import EARLIEST
from tuyere_models.data.history import is_sentinel
from tuyere_models.data.samples import Readings, Samples, merge, settle
from tuyere_models.files.archives import unpacked
from tuyere_models.files.batches import Batch, read_batches
from tuyere_models.files.columns import SIMULATED, cell_text
from tuyere_models.files.matrices import named_entries
from tuyere_models.files.source import Reading, Source
from tuyere_models.files.table_finder import read_tables
from tuyere_models.files.table_samples import SampleReader
from tuyere_models.files.tables import Table
from tuyere_models.plant.quality import is_good
from tuyere_models.plant.signals import MAX_VALUE
from tuyere_models.plant.unit import Unit
from tuyere_models.proposal.chute import Entries
from tuyere_models.proposal.columns import Column

MAX_HELD = 5_000_000  # values in memory; beyond this, a share of a table's times is kept


@dataclass(frozen=True)
class Layout:
    """A table's header, and how it gives its times."""

    name: str
    header: list[str]  # as written
    identifiers: list[str]  # the columns that may number the rows, or runs of rows
    time_columns: list[str] = field(default_factory=list)  # the date, and any time of day
    first_time: Any = None  # a cell of the first of those
    order: str | None = None  # of day, month and year, where the dates do not show it at a glance


@dataclass
class Exports:
    columns: list[Column] = field(default_factory=list)
    layouts: list[Layout] = field(default_factory=list)
    codes: Counter[int] = field(default_factory=Counter)  # how often each quality code is sent
    matrices: Entries = field(default_factory=dict)

    @property
    def header(self) -> list[str]:
        """The names in all tables' headers."""
        return [*dict.fromkeys(name for each in self.layouts for name in each.header)]

    @property
    def times(self) -> list[Times]:
        """Of each column that has a value."""
        entries = (time for time, _ in self.matrices.values() if len(time))
        return [*(column.time for column in self.columns), *entries]

    @property
    def span(self) -> int:
        times = [end for time in self.times for end in time[[0, -1]].tolist()]
        return max(times, default=0) - min(times, default=0)


class SettingNeededError(InputError):
    """The reader's refusal, with the keys of the plant file that it asks for."""

    def __init__(self, message: str, header: Sequence[str]) -> None:
        super().__init__(message)
        self.keys, self.header = re.findall(r"`(\w+)", message), header


def read_exports(sources: Sequence[Source], unit: Unit, reading: Reading) -> Exports:
    """Every tag of every table. A table of heats is read as samples too."""
    exports, reading.next_undated = Exports(), EARLIEST
    # By tag, and then by header: files of one layout continue each other, as months do.
    parts: dict[str, dict[frozenset[str], tuple[str, list[Samples]]]] = defaultdict(dict)
    for source in unpacked(sources, reading):
        for table in _tables(source, unit, reading):
            exports.layouts.append(_layout(table))
            for tag, readings in _thinned(table, MAX_HELD // len(sources)).items():
                exports.codes.update(readings.quality[readings.quality >= 0].tolist())
                if len(good := readings[_is_usable(readings)]):
                    _, own = parts[tag].setdefault(frozenset(table.names), (table.name, []))
                    own.append({tag: good})
    entries = named_entries([*reading.written, *parts], ())
    for entry, tag in entries.items():
        own = [part for _, each in parts.pop(tag, {}).values() for part in each]
        read = merge(own).get(tag)
        exports.matrices[entry] = (
            (read.time, read.value) if read else (np.empty(0, np.int64), np.empty(0))
        )
    for tag, layouts in parts.items():
        if tag != SIMULATED:
            exports.columns += _columns(tag, [*layouts.values()], reading)
    return exports


def read_as_training_does(sources: Sequence[Source], unit: Unit, reading: Reading) -> Batch:
    reading.next_undated = EARLIEST
    return Batch.of_all(
        Batch({tag: each for tag, each in batch.samples.items() if tag in unit.tags}, batch.events)
        for batch in read_batches(sources, unit, reading)
    )


def _tables(source: Source, unit: Unit, reading: Reading) -> Iterator[Table]:
    before = len(reading.written)
    try:
        yield from read_tables(source, unit, reading)
    except InputError as error:
        header = [*reading.written.values()][before:] or [*reading.written.values()]
        if "no column of dates" not in str(error) or unit.inputs:
            raise SettingNeededError(str(error), header) from None
        # A table without dates is read only if the unit has one of its columns.
        named = Unit.model_validate(unit.model_dump() | {"inputs": [*filter(None, header)]})
        yield from _tables(source, named, reading)


def _columns(tag: str, tables: list[tuple[str, list[Samples]]], reading: Reading) -> list[Column]:
    """One column, unless tables of different layouts have values of another size under the tag."""

    def column(table: str, parts: list[Samples]) -> Column:
        whole = merge(parts)[tag]
        beside = reading.units.get(tag, ""), reading.descriptions.get(tag, "")
        return Column(tag, _written(tag, reading), table, whole.time, whole.value, *beside)

    first, *others = (column(*each) for each in tables)
    if others and all(0.5 < other.usual / first.usual < 2 for other in others):
        return [column(first.table, [part for _, parts in tables for part in parts])]
    return [first, *others]


def _written(name: str, reading: Reading) -> str:
    return " ".join(reading.written.get(name, name).split())


def _is_usable(readings: Readings) -> Mask:
    # Until the scheme of the codes is known, only a word can show that a value is bad.
    is_bad = (readings.quality < 0) & ~is_good(readings.quality, None)
    usable: Mask = ~(is_bad | is_sentinel(readings.value)) & (np.abs(readings.value) < MAX_VALUE)
    return usable


def _layout(table: Table) -> Layout:
    header = [_written(name, table.reading) for name in table.names]
    identifiers = list(compress(header, map(_identifies, table.sample)))
    if not table.time_columns:
        return Layout(table.name, header, identifiers)
    dated, *others = table.time_columns
    places = dict.fromkeys(n for n in (dated.column, dated.clock_column) if n is not None)
    # Where each tag has its own times, no one column is to be named.
    names = [""] if others else [header[n] for n in places]
    first = next((cell for cell in table.sample[dated.column] if re.search(r"\d\d", str(cell))), "")
    return Layout(table.name, header, identifiers, names, first, dated.form.order)


def _identifies(cells: Sequence[Any]) -> bool:
    runs = [text for text, _ in groupby(filter(None, map(cell_text, cells)))]
    has_decimals = any(re.fullmatch(r"-?\d+[.,]\d*[1-9]\d*", text) for text in runs)
    return not has_decimals and len(set(runs)) >= max(0.9 * len(runs), len(cells) / 20)


def _thinned(table: Table, limit: int) -> Samples:
    parts: list[Samples] = []
    held = halvings = 0
    try:
        reader = SampleReader(table)
        for chunk in table.chunks():
            parts.append(_share(reader.read(chunk), halvings))
            held += sum(map(len, parts[-1].values()))
            if held > limit and halvings < 32:
                halvings += 1
                parts = [_share(part, halvings) for part in parts]
                held = sum(len(readings) for part in parts for readings in part.values())
    except InputError as error:
        raise SettingNeededError(str(error), ()) from None
    return merge({tag: settle(each) for tag, each in part.items()} for part in parts)


def _share(samples: Samples, halvings: int) -> Samples:
    def kept(time: Times) -> Mask:
        """By a hash of the time, so that all tags keep the same rows."""
        hashed = time.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
        return hashed < np.uint64(2 ** (64 - halvings))

    return {tag: each[kept(each.time)] for tag, each in samples.items()} if halvings else samples
