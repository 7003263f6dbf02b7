"""Finds the columns whose names fit each signal."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tuyere_models.core.errors import quoted
from tuyere_models.data.history import Series
from tuyere_models.proposal.columns import Column, move_together
from tuyere_models.proposal.lexicon import Lexicon, SignalNames, Terms
from tuyere_models.proposal.names import FURNACE, Name, Sense, parse_name

_MIN_SHARED = 3  # an unknown word in the names of this many signals is the plant's own prefix


@dataclass(frozen=True)
class Match:
    """A column, or several numbered ones, whose name fits a signal."""

    columns: tuple[Column, ...]
    name: Name
    sense: Sense
    place: int  # of the pattern that it fits; the lowest is the best
    is_maybe: bool
    unknown: tuple[str, ...]
    doubt: str = ""

    @property
    def rank(self) -> tuple[int, ...]:
        is_numbered = bool(self.sense.marks) and len(self.columns) == 1
        doubts = bool(self.doubt), self.is_maybe, bool(self.unknown)
        return *doubts, self.place, is_numbered, -len(self.columns)


def best_sense(name: Name, patterns: Sequence[Terms], also: Terms = ()) -> tuple[int, Sense] | None:
    """The place of the first pattern that accounts for the whole name, and the sense that fits."""
    for place, pattern in enumerate(patterns):
        fitting = [s for s in name.senses if {*pattern} <= s.terms <= {*pattern, *also, FURNACE}]
        if fitting:
            # In TOP_TEMP_C the letter may be a unit or a mark; as a mark, it joins A, B and D.
            return place, max(fitting, key=lambda s: (len(s.marks), bool(s.unit), -len(s.terms)))
    return None


def columns_named(header: Sequence[str], patterns: Sequence[Terms], lexicon: Lexicon) -> list[str]:
    """The names that fit the best pattern that any fits."""
    names = {text: parse_name(text, lexicon.words) for text in header}
    fits = {text: best_sense(name, patterns) for text, name in names.items() if not name.unknown}
    places = {text: fit[0] for text, fit in fits.items() if fit}
    return [text for text, place in places.items() if place == min(places.values())]


class Matcher:
    """The columns that fit each signal, judged among all the names of the exports."""

    def __init__(self, columns: Sequence[Column], lexicon: Lexicon, unit_name: str) -> None:
        self.names = {c: _name_of(c, lexicon) for c in columns}
        self._signals = lexicon.signals
        found = {
            signal: list(self._matches((*entry.names, *entry.maybe), entry))
            for signal, entry in lexicon.signals.items()
        }
        self._prefixes = _shared_words(found, [*self.names.values()])
        self._furnaces = {m.name.furnace for own in found.values() for m in own} - {None}
        self._only_furnace = _only_furnace(found)
        number = re.search(r"(\d+|(?<=[\W_])[abc]|(?<=bf)[abc])$", unit_name.lower())
        self._own_furnace = number and number[0].lstrip("0")
        self._found = {name: self._judged(own, self._signals[name]) for name, own in found.items()}
        self._furnace_marks = self._marks_of_twins()

    def matches(self, signal: str) -> list[Match]:
        """The best first."""
        found, entry = self._found[signal], self._signals[signal]
        if entry.adds_up:
            found = _with_sums(found)
        return sorted([*self._groups(found, entry), *found], key=lambda match: match.rank)

    def named(self, pattern: Terms, entry: SignalNames) -> list[Match]:
        """The columns that have this name, beyond doubt."""
        found = self._judged(list(self._matches([pattern], entry)), entry)
        return [match for match in found if not (match.doubt or match.unknown)]

    def nameless(self, entry: SignalNames) -> list[Column]:
        """The columns whose names are codes, or say no more than what quantity they hold."""
        quantities = {"pressure", "temperature", "flow", "share", "level", "difference"}
        allowed = quantities & {*entry.also}.union(*entry.names) | {FURNACE}
        return [
            column
            for column, name in self.names.items()
            if not self._is_foreign(name) and any(sense.terms <= allowed for sense in name.senses)
        ]

    def _matches(self, patterns: Sequence[Terms], entry: SignalNames) -> Iterator[Match]:
        for column, name in self.names.items():
            if found := best_sense(name, patterns, entry.also):
                place, sense = found
                yield Match((column,), name, sense, place, place >= len(entry.names), name.unknown)

    def _judged(self, matches: list[Match], entry: SignalNames) -> list[Match]:
        """Without those of another furnace, and with the doubts that other names raise."""
        judged = []
        for match in (each for each in matches if not self._is_foreign(each.name)):
            doubt = ""
            if match.name.furnace not in (None, self._own_furnace, self._only_furnace):
                doubt = f"it is of furnace {quoted(match.name.furnace)}, which may not be this unit"
            for term, terms in entry.unless.items():
                senses = (sense for name in self.names.values() for sense in name.senses)
                if term in match.sense.terms and any(each.terms >= {*terms} for each in senses):
                    doubt = f"beside a {' '.join(terms)}, that is likely something else"
            unknown = tuple(word for word in match.unknown if word not in self._prefixes)
            judged.append(replace(match, unknown=unknown, doubt=doubt))
        return judged

    def _is_foreign(self, name: Name) -> bool:
        return name.furnace not in (None, self._own_furnace) and self._own_furnace in self._furnaces

    def _marks_of_twins(self) -> set[tuple[str, ...]]:
        """Where what a furnace has once is there twice, the marks may number furnaces."""
        marks = set()
        for signal, found in self._found.items():
            if not (self._signals[signal].several or self._signals[signal].adds_up):
                for twins in _alike(found):
                    first, second = (
                        Series(m.columns[0].time, m.columns[0].value) for m in twins[:2]
                    )
                    if not move_together(first, second):
                        marks |= {match.sense.marks for match in twins}
        return marks

    def _groups(self, found: list[Match], entry: SignalNames) -> Iterator[Match]:
        """Numbered instruments that measure the same thing, without any that is dead."""
        for alike in _alike(found) if entry.several else ():
            live = [match for match in alike if not match.columns[0].is_constant]
            middle = np.median([match.columns[0].usual for match in live or alike])
            near = [m for m in live if abs(m.columns[0].usual / middle - 1) <= entry.several]
            if len(near) > 1 and not {m.sense.marks for m in near} <= self._furnace_marks:
                yield replace(near[0], columns=tuple(match.columns[0] for match in near))


def _name_of(column: Column, lexicon: Lexicon) -> Name:
    """Its tag, description and unit together. Of the first two, one may be a bare code."""
    whole = parse_name(f"{column.written} | {column.description} | {column.unit}", lexicon.words)
    if not column.description:
        return whole
    texts = (f"{text} | {column.unit}" for text in (column.description, column.written))
    parts = [parse_name(text, lexicon.words) for text in texts]
    telling = [part for part in parts if any(len(sense.terms) > 1 for sense in part.senses)]
    return replace(whole, unknown=min((part.unknown for part in telling or parts[:1]), key=len))


def _with_sums(found: list[Match]) -> list[Match]:
    """Nothing shows whether numbered meters measure parts, or the same thing twice."""
    sums, parts = [], set[Column]()
    for alike in _alike(found):
        columns = tuple(match.columns[0] for match in alike)
        sums.append(replace(alike[0], columns=columns, doubt="they may measure the same thing"))
        parts.update(columns)
    doubt = "it may be only a part"
    return sums + [replace(m, doubt=doubt) if m.columns[0] in parts else m for m in found]


def _alike(matches: list[Match]) -> list[list[Match]]:
    """The sets of names that differ only in their last mark, or in an instrument's number."""
    sets = defaultdict(list)
    for match in matches:
        sense, name = match.sense, match.name
        if sense.marks:
            short = tuple(mark for mark in sense.marks if not re.fullmatch(r"\d{3,}", mark))
            sets[sense.terms, short[:-1], name.unknown, name.furnace].append(match)
    return [own for own in sets.values() if len({m.sense.marks for m in own}) == len(own) > 1]


def _only_furnace(found: dict[str, list[Match]]) -> str | None:
    """The furnace that most names give, unless some signal is there for another or for none."""
    named = [{match.name.furnace for match in own if not match.is_maybe} for own in found.values()]
    counts = Counter(furnace for own in named for furnace in own)
    if len(counts.keys() - {None}) != 1 or any(len(own) > 1 for own in named):
        return None
    return counts.most_common(1)[0][0]


def _shared_words(found: dict[str, list[Match]], names: list[Name]) -> set[str]:
    signals = Counter(w for own in found.values() for w in {w for m in own for w in m.unknown})
    everywhere = set.intersection(*(set(name.unknown) for name in names)) if names[1:] else set()
    return {word for word, count in signals.items() if count >= _MIN_SHARED} | everywhere
