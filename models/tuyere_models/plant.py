"""The plant file: what the plant's units are, and what their tags and columns mean."""

import difflib
import math
import re
import tomllib
from collections.abc import Container, Iterable
from dataclasses import replace
from datetime import time
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    ValidationError,
    field_validator,
    model_validator,
)

from tuyere_models.errors import InputError, invalid, quoted
from tuyere_models.matrix import ANGLE_STEP, DEFAULT_BOUNDS, POSITIONS, Bounds
from tuyere_models.measures import conversion
from tuyere_models.quality import Scheme
from tuyere_models.signals import DERIVED, KNOWN, LARGEST, Kind
from tuyere_models.text import fold
from tuyere_models.times import DAY, HOUR, MINUTE, SECOND, parse_duration


def _keyword(value: object) -> object:
    return fold(value).replace("-", "_") if isinstance(value, str) else value


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _time_of_day(value: object) -> object:
    if isinstance(value, time):
        return value
    found = re.fullmatch(r"([01]?\d|2[0-3]|24(?=.00))[:.]([0-5]\d)(:00)?", fold(str(value)))
    if not found:
        raise ValueError(f'{quoted(value)} is not a time of day like "06:00"')
    return time(int(found[1]) % 24, int(found[2]))


def _suggestion(word: str, choices: Iterable[str]) -> str:
    close = difflib.get_close_matches(word, list(choices), n=1)
    return f"; did you mean {close[0]}?" if close else ""


@cache
def _zones() -> dict[str, str]:
    return {fold(name): name for name in available_timezones()}


Name = Annotated[str, AfterValidator(fold), Field(min_length=1)]
Names = Annotated[tuple[Name, ...], BeforeValidator(_listed)]
Shifts = Annotated[
    tuple[Annotated[time, BeforeValidator(_time_of_day)], ...],
    BeforeValidator(_listed),
    Field(min_length=1, max_length=24),
]
Duration = Annotated[
    int, BeforeValidator(parse_duration), PlainSerializer(lambda span: f"{span / SECOND:.3f}s")
]


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {quoted(key)}{_suggestion(key, cls.model_fields)}")
        return given


class SignalEntry(_Section):
    tag: Names = ()  # the signal's own name, if none is given
    unit: str | None = None
    range: tuple[float, float] | None = None  # in the signal's unit, after conversion
    on_change: bool = False
    delay: Annotated[Duration, Field(le=DAY)] = 0
    stages: Annotated[Literal["counter", "rate", "batches"] | None, BeforeValidator(_keyword)] = (
        None
    )

    @model_validator(mode="after")
    def _check_range(self) -> Self:
        if self.range and not self.range[0] < self.range[1]:
            raise ValueError("range must be [lowest, highest]")
        return self


class RowBounds(_Section):
    lower: Annotated[tuple[float, ...], Field(min_length=POSITIONS, max_length=POSITIONS)]
    upper: Annotated[tuple[float, ...], Field(min_length=POSITIONS, max_length=POSITIONS)]

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        for position, (low, high) in enumerate(zip(self.lower, self.upper, strict=True), 1):
            if not 0 <= low <= high <= 70:
                raise ValueError(f"position {position} needs 0 <= lower <= upper <= 70")
        return self


class MatrixBounds(_Section):
    """A row that is left out keeps its default bounds."""

    ore_angles: RowBounds | None = None
    ore_rings: RowBounds | None = None
    coke_angles: RowBounds | None = None
    coke_rings: RowBounds | None = None

    @field_validator("ore_rings", "coke_rings")
    @classmethod
    def _check_rings(cls, row: RowBounds | None) -> RowBounds | None:
        if row and not (all(n in range(31) for n in row.lower + row.upper) and any(row.upper)):
            raise ValueError("rings are whole numbers to 30, and some position needs one")
        return row

    @field_validator("ore_angles", "coke_angles")
    @classmethod
    def _check_angles(cls, row: RowBounds | None) -> RowBounds | None:
        highest = math.inf
        for position, (low, high) in enumerate(
            zip(row.lower, row.upper, strict=True) if row else (), 1
        ):
            highest = min(highest - ANGLE_STEP, high // ANGLE_STEP * ANGLE_STEP)
            if highest < low:
                raise ValueError(
                    f"no angles in steps of {ANGLE_STEP}° descend from the wall, which is "
                    f"position 1, to position {position} within these"
                )
        return row


class StepLimits(_Section):
    """How far and how often advice may change the matrix. A step changes one material."""

    angle: float = Field(default=ANGLE_STEP, ge=0, le=3, multiple_of=ANGLE_STEP)  # degrees
    rings: int = Field(default=1, ge=0, le=2)
    interval: Duration = Field(default=8 * HOUR)  # the burden takes six hours to descend
    centre_rings: bool = False  # one ring at positions 9 to 11 can halve the centre flow

    @field_validator("interval")
    @classmethod
    def _check_interval(cls, interval: int) -> int:
        if not HOUR <= interval <= DAY or interval % MINUTE:
            raise ValueError("it must be whole minutes, from 1h to 24h")
        return interval


class Signal(BaseModel, frozen=True):
    """All that is needed to turn a signal's raw tags into values."""

    name: str
    tags: tuple[str, ...]
    unit: str
    scale: float
    offset: float
    possible: tuple[float, float]
    on_change: bool
    sampled: bool
    delay: int


class Unit(_Section):
    kind: Annotated[Kind, BeforeValidator(_keyword)]
    timezone: str
    time_format: str | None = None
    time_column: Names = ()
    heat_column: Name = "heat"
    start_column: Name = "start"
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    quality: Annotated[Scheme | None, BeforeValidator(_keyword)] = None
    cast_period: Duration = Field(default=2 * HOUR)
    shifts: Shifts = (time(0), time(8), time(16))  # when each begins, in local time
    inputs: Names | None = None
    at_tapping: Names = ("minutes_since_probe",)
    bounds: MatrixBounds = MatrixBounds()
    step_limits: StepLimits = StepLimits()
    # The left, top, right and bottom of the flame, as shares of the upright picture's size.
    flame_region: tuple[float, float, float, float] | None = None
    simulated: bool = False
    signals: dict[Name, SignalEntry] = {}

    @field_validator("timezone")
    @classmethod
    def _check_timezone(cls, name: str) -> str:
        if fold(name) not in _zones():
            hint = _suggestion(name, _zones().values())
            raise ValueError(f"{quoted(name)} is not a time zone like Asia/Shanghai{hint}")
        return _zones()[fold(name)]

    @field_validator("time_format")
    @classmethod
    def _check_time_format(cls, pattern: str | None) -> str | None:
        if pattern and not all(re.search(part, pattern) for part in ("%d", "%[mbB]", "%[yY]")):
            raise ValueError('it needs a day, a month and a year, as in "%d-%m-%y %H:%M"')
        return pattern

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, name: str | None) -> str | None:
        try:
            "a".encode(name or "utf-8")
        except LookupError:
            raise ValueError(f"{quoted(name)} is not an encoding like gbk or cp1251") from None
        return name

    @field_validator("cast_period")
    @classmethod
    def _check_cast_period(cls, period: int) -> int:
        if not 10 * MINUTE <= period <= DAY or period % MINUTE:
            raise ValueError("it must be whole minutes, from 10min to 24h")
        return period

    @field_validator("flame_region")
    @classmethod
    def _check_flame_region(cls, box: tuple[float, ...] | None) -> tuple[float, ...] | None:
        if box and not (0 <= box[0] < box[2] <= 1 and 0 <= box[1] < box[3] <= 1):
            raise ValueError("it must be [left, top, right, bottom], each a share from 0 to 1")
        return box

    @model_validator(mode="after")
    def _check_signals(self) -> Self:
        if "tap_temperature" in (self.inputs or ()):
            raise ValueError("inputs: tap_temperature is what is predicted, so it is no input")
        for name, entry in self.signals.items():
            if entry.stages and (self.kind != "eaf" or name in KNOWN["eaf"]):
                raise ValueError(f"signals.{name}.stages: only what an arc furnace uses has stages")
        _ = self.named_signals  # converts each unit of measure, and so checks it
        return self

    @cached_property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @cached_property
    def named_signals(self) -> dict[str, Signal]:
        """Every signal that is looked for: those with an entry, and those taken by their name."""
        claimed = {tag for entry in self.signals.values() for tag in entry.tag}
        by_name = [
            name for name in (*KNOWN[self.kind], *(self.inputs or ())) if name not in claimed
        ]
        return {name: self.signal(name) for name in (*by_name, *self.signals)}

    @cached_property
    def tags(self) -> frozenset[str]:
        return frozenset(tag for signal in self.named_signals.values() for tag in signal.tags)

    @cached_property
    def staged(self) -> dict[str, tuple[str, ...]]:
        """The names of the stage totals of each signal that has them."""
        names = [name for name, entry in self.signals.items() if entry.stages]
        return {name: tuple(f"{name}_stage_{n}" for n in (1, 2, 3, 4)) for name in names}

    @cached_property
    def matrix_bounds(self) -> Bounds:
        stated = {row: given for row, given in self.bounds if given}
        return Bounds(
            replace(DEFAULT_BOUNDS.lower, **{row: each.lower for row, each in stated.items()}),
            replace(DEFAULT_BOUNDS.upper, **{row: each.upper for row, each in stated.items()}),
        )

    def signal(self, name: str) -> Signal:
        entry = self.signals.get(name, SignalEntry())
        known = KNOWN[self.kind].get(name)
        try:
            scale, offset = conversion(entry.unit, known.unit) if known and entry.unit else (1, 0)
        except ValueError as error:
            raise ValueError(f"signals.{name}.unit: {error}") from None
        return Signal(
            name=name,
            tags=entry.tag or (name,),
            unit=known.unit if known else entry.unit or "",
            scale=scale,
            offset=offset,
            possible=entry.range or (known.possible if known else (-LARGEST, LARGEST)),
            on_change=entry.on_change,
            sampled=entry.delay > 0 or bool(known and known.sampled),
            delay=entry.delay,
        )

    def provides(self, name: str, present: Container[str]) -> bool:
        """Whether the signal has an entry, is `present` by its name, or can be derived."""
        if name in self.signals or name in (self.inputs or ()) or name in present:
            return True
        if any(name in totals for totals in self.staged.values()):
            return True
        return name in DERIVED and all(self.provides(part, present) for part in DERIVED[name])


class Plant(_Section):
    units: dict[Annotated[str, Field(pattern=r"^[\w-]{1,64}$")], Unit] = Field(min_length=1)

    def unit(self, name: str) -> Unit:
        if name not in self.units:
            raise InputError(
                f"the plant file has no unit {quoted(name)}; it has {', '.join(self.units)}", "unit"
            )
        return self.units[name]


def parse_plant(text: str) -> Plant:
    try:
        return Plant.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise InputError(str(error)) from None
    except ValidationError as error:
        raise invalid(error) from None


def load_plant(path: Path) -> Plant:
    try:
        return parse_plant(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{path}: save the plant file as UTF-8") from None
    except OSError as error:
        raise InputError(
            f"cannot read the plant file {path}: {error.strerror}. Set TUYERE_PLANT to its path"
        ) from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
