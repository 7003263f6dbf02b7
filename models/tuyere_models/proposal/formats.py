"""Proposes the keys that say how the files are written: times, decimals and quality codes."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, get_args

import numpy as np

from tuyere_models.core.errors import InputError, quoted
from tuyere_models.plant.quality import Scheme, is_good
from tuyere_models.proposal.exports import Exports, Layout, SettingNeededError
from tuyere_models.proposal.lexicon import Lexicon
from tuyere_models.proposal.lines import Line, one_or_list
from tuyere_models.proposal.matching import columns_named

_ORDERS = {"dmy": "%d/%m/%y", "mdy": "%m/%d/%y", "ymd": "%y/%m/%d"}
_DATE = re.compile(r"\s*(\d\d?)([-/.])\d\d?\2(\d\d|\d{4})\b")
_CLOCKS = (" %H:%M:%S", " %H:%M", " %H:%M:%S.%f", " %I:%M:%S %p", " %I:%M %p")
# Read in the wrong order, days become months, and the rows are spread this much further at least.
_SPREAD = 3
# Codes that only one scheme sends. 0 and 1 are good in some, and bad in others.
_TELLING_CODES = {"opc_ua": range(1 << 30, 1 << 32), "opc_da": range(192, 256), "wincc": [128]}


class Formats:
    """Reads the exports, and tries a value for each key that the reader asks for."""

    def __init__(self, read: Callable[[dict[str, Any]], Exports], lexicon: Lexicon) -> None:
        self._read, self._lexicon = read, lexicon
        self.tried: dict[str, Any] = {}
        self._doubtful: set[str] = set()
        self._rival_times: list[str] = []
        self.exports = self._read_with(self.tried)

    def prefer_named_time(self) -> None:
        """Takes the time that the lexicon ranks first, such as a heat's tapping."""
        layouts, header = self.exports.layouts, self.exports.header
        named = columns_named(header, self._lexicon.columns.get("time_column", []), self._lexicon)
        if len(named) == 1 and not any(named[0] in each.time_columns for each in layouts):
            with suppress(InputError):
                self.exports = self._read_with(self.tried | {"time_column": named})

    def tags_of_open_size(self) -> set[str]:
        """Those whose values depend on the decimal mark, which the user has yet to choose."""
        if "decimal" not in self.tried:
            return set()
        other = {each.tag: each.usual for each in self._read(self.tried | {"decimal": "."}).columns}
        return {each.tag for each in self.exports.columns if other.get(each.tag) != each.usual}

    def lines(self) -> list[Line]:
        return [*self._time_column(), *self._time_format(), *self._decimal(), *self._quality()]

    def _read_with(self, keys: dict[str, Any]) -> Exports:
        try:
            exports = self._read(keys)
        except SettingNeededError as error:
            refusal = error
        else:
            self.tried = keys
            return exports
        if "time_column" in refusal.keys and (column := self._next_time_column(refusal, keys)):
            return self._read_with(keys | {"time_column": [*keys.get("time_column", ()), column]})
        for key, value in (("decimal", ","), ("quality", "opc_ua")):
            if key in refusal.keys and key not in keys:
                return self._read_with(keys | {key: value})
        if refusal.keys == ["time_format"] and "time_format" not in keys:
            return self._in_likeliest_order(keys, refusal)
        raise refusal

    def _next_time_column(self, refusal: SettingNeededError, keys: dict[str, Any]) -> str | None:
        if "time_format" in refusal.keys:  # the column that the reader tried holds no dates
            return None
        header = [name for name in refusal.header if name not in keys.get("time_column", ())]
        patterns = self._lexicon.columns.get("time_column", [])
        named = columns_named(header, patterns, self._lexicon)
        rivals = [name for name in header if name and quoted(name.lower()) in _spaced(refusal)]
        if len(named) != 1:
            self._doubtful.add("time_column")
            self._rival_times = named or rivals
        return next(iter(named or rivals), None)

    def _in_likeliest_order(self, keys: dict[str, Any], refusal: InputError) -> Exports:
        read = []
        for pattern in _ORDERS.values():
            with suppress(InputError):
                exports = self._read_with(keys | {"time_format": pattern})
                rows = sum(map(len, exports.times))
                read.append((-rows, exports.span, exports, self.tried))
        if not read:
            raise refusal
        (rows, span, exports, self.tried), *others = sorted(read, key=lambda each: each[:2])
        if any(other[0] == rows and other[1] <= _SPREAD * span for other in others):
            self._doubtful.add("time_format")
        return exports

    def _time_column(self) -> Iterator[Line]:
        layouts = self.exports.layouts
        names = [*dict.fromkeys(name for each in layouts for name in each.time_columns)]
        if "time_column" in self._doubtful:
            for name in self._rival_times:
                kept = [each for each in names if each not in self._rival_times]
                why = "unsure: several columns hold times; take that of the measurement"
                yield Line("time_column", one_or_list([*kept, name]), why, is_sure=False)
        elif names and all(names) and not _hides_another(names, layouts):
            first = next(each.first_time for each in layouts if each.time_columns)
            yield Line("time_column", one_or_list(names), f"it holds times like {quoted(first)}")

    def _time_format(self) -> Iterator[Line]:
        found = {
            form: each for each in self.exports.layouts if (form := _pattern(each, each.order))
        }
        if len({each.order or "dmy" for each in found.values()}) != 1:
            return
        form, layout = next(iter(found.items()))
        example = quoted(layout.first_time)
        if "time_format" in self._doubtful:
            for each in filter(None, (_pattern(layout, order) for order in _ORDERS)):
                yield Line("time_format", each, f"unsure: {example} can be read so", is_sure=False)
        elif "time_format" in self.tried:
            yield Line(
                "time_format", form, f"as in {example}; in another order, months are missing"
            )
        else:
            yield Line("time_format", form, f"as in {example}; no other order fits")

    def _decimal(self) -> Iterator[Line]:
        for mark in ",." if "decimal" in self.tried else ():
            why = f"unsure: if 1{mark}250 is one and a quarter"
            yield Line("decimal", mark, why, is_sure=False)

    def _quality(self) -> Iterator[Line]:
        if not (codes := self.exports.codes):
            return
        code = max(codes, key=codes.__getitem__)
        schemes = get_args(Scheme)
        fitting = [each for each in schemes if is_good(np.array([code]), each)[0]] or schemes
        telling = [name for name, own in _TELLING_CODES.items() if any(c in own for c in codes)]
        told = next((name for name in telling if name in fitting), None)
        for scheme in [told] if told else fitting:
            why = f"{'' if told else 'unsure: '}most values have the code {code}"
            yield Line("quality", scheme, why, is_sure=bool(told))


def _spaced(refusal: InputError) -> str:
    return str(refusal) + str(refusal).replace("_", " ")


def _hides_another(names: Sequence[str], layouts: Sequence[Layout]) -> bool:
    """Whether one table's time column is in another table too, which has a better one."""
    return any(set(names) & set(each.header) - set(each.time_columns) for each in layouts)


def _pattern(layout: Layout, order: str | None) -> str | None:
    """The format of dates that are all numbers and do not begin with the year. Others need none."""
    cell = layout.first_time
    if not (isinstance(cell, str) and (found := _DATE.match(cell))):
        return None
    if not (order := order or ("dmy" if found[2] == "." else None)):
        return None
    date = _ORDERS[order].replace("/", found[2])
    if len(found[3]) == 4:
        date = date.replace("%y", "%Y")
    for pattern, text in (*((date + c, cell) for c in _CLOCKS), (date, found[0])):
        with suppress(ValueError):
            datetime.strptime(text.strip(), pattern)
            return pattern
    return None
