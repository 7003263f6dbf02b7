"""Loads what the files in `vocabulary` say about one kind of unit."""

import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from typing import Annotated, Any, NamedTuple, Self

from pydantic import BeforeValidator, Field

from tuyere_models.plant.sections import Section
from tuyere_models.plant.unit import Unit

Terms = Annotated[tuple[str, ...], BeforeValidator(str.split)]


class Ratio(Section):
    to: str
    usual: tuple[float, float]  # of the two medians, each in its signal's unit


class SignalNames(Section):
    """How to recognise one signal. A name fits only if each of its terms is accounted for."""

    names: tuple[Terms, ...] = ()  # the terms that a name must have, the best first
    also: Terms = ()  # those that it may have besides
    maybe: tuple[Terms, ...] = ()  # names that make a candidate, and no more
    # A name with one of these terms is doubtful if any column has the terms beside it.
    unless: dict[str, Terms] = Field(default={})
    difference: tuple[Terms, Terms] | None = None  # the names of two columns that give it
    units: tuple[str, ...] = ()  # tried where none is stated
    rare_units: tuple[str, ...] = ()  # they count if none of `units` fits
    typical: tuple[float, float] | None = None  # if wider than the kind's own
    offsets: tuple[float, ...] = (0,)
    absolute: float = 0  # the offset of a column that is absolute
    may_be_negative: bool = False  # some plants count it the other way
    several: float = 0  # numbered instruments are averaged if their medians are within this share
    adds_up: bool = False  # numbered instruments may each measure a part
    needs_proof: bool = False  # plants define it differently, so physics must confirm it
    # Other quantities that go by the same name, each with its usual size.
    mistakable: dict[str, tuple[float, float]] = Field(default={})
    ratio: Ratio | None = None
    period: str | None = None  # the unit's key that must be as long as the time between values


class Region(Section):
    script: str | None = None  # as Unicode's character names begin
    units: tuple[str, ...]


class Meaning(NamedTuple):
    terms: frozenset[str]
    unit: str | None = None


@dataclass(frozen=True)
class Lexicon:
    words: dict[str, list[Meaning]]  # by spelling
    signals: dict[str, SignalNames]
    columns: dict[str, list[Terms]]  # by the unit's key that names such a column
    inputs: dict[str, list[Terms]]
    regions: list[Region]

    @classmethod
    def of(cls, kind: type[Unit]) -> Self:
        """A kind without a file takes its base's. A signal without an entry goes by its name."""
        shared = _load("words")
        own = next(filter(None, (_load(vars(base).get("kind_name")) for base in kind.__mro__)), {})
        words = defaultdict(list)
        for terms, spellings in (*shared["words"].items(), *own.get("words", {}).items()):
            for spelling in _spellings(spellings):
                words[spelling].append(Meaning(frozenset(terms.split())))
        for terms, units in shared["units"].items():
            for unit, spellings in units.items():
                for spelling in _spellings(spellings):
                    words[spelling].append(Meaning(frozenset(terms.split()), unit))
        signals = {}
        for name, known in kind.known.items():
            if not (entry := own.get("signals", {}).get(name)):
                for word in name.split("_"):
                    words[word].append(Meaning(frozenset([word])))
                units = [known.unit, *known.mistaken_for]
                entry = {"names": [name.replace("_", " ")], "units": units}
            signals[name] = SignalNames.model_validate(entry)
        columns, inputs = (
            {key: [tuple(n.split()) for n in names] for key, names in own.get(part, {}).items()}
            for part in ("columns", "inputs")
        )
        regions = [Region.model_validate(each) for each in shared["regions"].values()]
        return cls(dict(words), signals, columns, inputs, regions)


def without_accents(text: str) -> str:
    parts = unicodedata.normalize("NFKD", text)
    return unicodedata.normalize("NFC", "".join(c for c in parts if not unicodedata.combining(c)))


def _load(name: str | None) -> dict[str, Any]:
    file = files(__package__) / "vocabulary" / f"{name}.toml"
    return tomllib.loads(file.read_text(encoding="utf-8")) if file.is_file() else {}


def _spellings(text: str) -> Iterator[str]:
    for word in without_accents(text).casefold().split():
        if found := re.search(r"\{(.*?)\}", word):
            for choice in found[1].split(","):
                yield from _spellings(word[: found.start()] + choice + word[found.end() :])
        else:
            yield word
