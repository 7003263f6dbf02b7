"""The bundle: one zip file with a manifest, ONNX graphs, recorded cases and a report."""

import hashlib
import io
import re
import zipfile
import zlib
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Any, Literal, Self, TypeVar

import numpy as np
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from tuyere_models.core.arrays import Floats
from tuyere_models.core.errors import InputError, TooLargeError, invalid, quoted
from tuyere_models.core.json_size import check_json_size
from tuyere_models.core.messages import Message
from tuyere_models.core.times import DAY, EARLIEST, LATEST, time_of
from tuyere_models.core.withheld import Withheld
from tuyere_models.data.events import Event
from tuyere_models.data.samples import Readings
from tuyere_models.plant.kinds import AnyUnit
from tuyere_models.plant.measures import as_first_read
from tuyere_models.plant.quality import FIRST_GOOD_CODES, SAID_BAD
from tuyere_models.plant.unit import Unit
from tuyere_models.runtime.task import Outcome, Question

MANIFEST, CASES, REPORT = "manifest.json", "cases.json", "report.html"
HELD_OUT = "held_out.json"
MAX_UNPACKED_BYTES = 256 << 20
MAX_FILES = 64
MAX_MANIFEST_BYTES = 8 << 20
MAX_CASE_VALUES = 12_000_000  # enough for nine days of 300 tags, read every minute
MAX_HELD_OUT_VALUES = 400_000
_FILE_NAME = re.compile(r"\w[\w.+-]{0,99}")
_ZIP_ENTRY = b"PK\x01\x02"

Identifier = Annotated[str, Field(pattern=r"^[\w.+-]{1,64}$")]
# The last is fitted on a plant's records, but owes most of what it knows to the simulator.
TrainedOn = Literal["plant", "simulated", "plant_and_simulated"]
Item = TypeVar("Item")
# Without fail_fast, a million bad entries would make a million errors.
FailFastList = Annotated[list[Item], Field(fail_fast=True)]
FailFastDict = Annotated[dict[str, Item], Field(fail_fast=True)]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class InputSignal(_Record):
    name: str
    unit: str
    has_entry: bool  # in training's plant file; if not, a column had the signal's name
    training_range: tuple[float, float]
    usual: tuple[float, float, float]  # training's 5th, 50th and 95th percentiles

    @classmethod
    def of(cls, name: str, values: Floats, unit: Unit) -> Self:
        """Describes a signal by its values in the training rows."""
        lowest, low, median, high, highest = np.nanpercentile(values, [0, 5, 50, 95, 100]).tolist()
        return cls(
            name=name,
            unit=unit.signal(name).unit,
            has_entry=name in unit.signals,
            training_range=(lowest, highest),
            usual=(low, median, high),
        )


class Score(_Record):
    target: str
    measure: str
    rows: int
    model: float
    naive: float | None = None

    @property
    def shown(self) -> tuple[str, str]:
        """The model's figure and the naive one, to the same number of decimals."""
        decimals = 1 if "% of" in self.measure else 4 if abs(self.model) < 1 else 2
        naive = "" if self.naive is None else f"{self.naive:.{decimals}f}"
        return f"{self.model:.{decimals}f}", naive


class Provenance(_Record):
    unit: str
    fingerprint: str  # of the samples and events, whatever file they came in
    # The first and last time of training, validation and test; and of the refit, if there was one.
    splits: dict[str, tuple[str, str]]
    seed: int
    libraries: dict[str, str]

    @field_validator("splits")
    @classmethod
    def _check_times(cls, splits: dict[str, tuple[str, str]]) -> dict[str, tuple[str, str]]:
        if not _learned_times(splits):
            raise ValueError("it does not say what the model was trained on")
        return splits

    @property
    def learned(self) -> tuple[int, int]:
        """The first and last time of the rows that the bundle's model was fitted or chosen on."""
        times = _learned_times(self.splits)
        return min(times), max(times)


def _learned_times(splits: dict[str, tuple[str, str]]) -> list[int]:
    return [time_of(time) for name, span in splits.items() if name != "test" for time in span]


class Description(_Record):
    """The part of the manifest that training writes. `pack` adds the rest."""

    task: Identifier
    recipe: int
    method: Identifier
    trained_on: TrainedOn
    # The time between answers in the ledger, in ms. None for a task that answers only on request.
    step: Annotated[int, Field(ge=60_000, le=86_400_000)] | None
    inputs: FailFastList[InputSignal]
    settings: dict[str, Any]  # the task's own
    scores: FailFastList[Score]  # on the test rows
    lost_to_naive: bool = False  # on the test rows, by the task's main measure
    provenance: Provenance


class Manifest(Description):
    format: Literal[1]
    files: dict[str, str]  # the SHA-256 of every other file


class Case(_Record):
    """Raw samples, and the answer that the trained model gave to them."""

    at: int
    samples: FailFastDict[
        tuple[FailFastList[int], FailFastList[float | None], FailFastList[int]]
    ]  # time, value, quality
    events: FailFastList[Event]
    given: dict[str, Any]
    answer: dict[str, Any]

    @classmethod
    def of(cls, question: Question, outcome: Outcome) -> Self:
        samples = {
            tag: (
                each.time.tolist(),
                [None if np.isnan(value) else value for value in each.value.tolist()],
                each.quality.tolist(),
            )
            for tag, each in question.samples.items()
        }
        events, given = list(question.events), dict(question.given)
        return cls(
            at=question.at, samples=samples, events=events, given=given, answer=recorded(outcome)
        )

    def question(self, unit: Unit) -> Question:
        samples = {
            tag: Readings(np.array(time, np.int64), np.array(value, float), np.array(quality))
            for tag, (time, value, quality) in self.samples.items()
        }
        return Question(unit, self.at, samples, self.events, self.given)


class Cases(_Record):
    # 1 in the first release, which read some units of measure and quality codes otherwise.
    vocabulary: Literal[1, 2] = 1
    unit: AnyUnit  # as it was in training, since the cases hold its raw tags
    cases: FailFastList[Case] = Field(min_length=1, max_length=20)

    @field_validator("unit", mode="before")
    @classmethod
    def _keep_measures(cls, unit: Any, info: ValidationInfo) -> Any:
        if info.data.get("vocabulary") == 1:
            with suppress(AttributeError, KeyError, TypeError):  # for the field's own check to name
                for entry in unit["signals"].values():
                    if entry.get("unit"):
                        entry["unit"] = as_first_read(entry["unit"])
        return unit

    @model_validator(mode="after")
    def _keep_qualities(self) -> Self:
        if self.vocabulary == 1 and (good := FIRST_GOOD_CODES.get(self.unit.quality)) is not None:
            for case in self.cases:
                for _, _, codes in case.samples.values():
                    codes[:] = [code if code < 0 or code == good else SAID_BAD for code in codes]
        return self


_Time = Annotated[int, Field(ge=EARLIEST, lt=LATEST)]
_Figure = Annotated[float, Field(gt=-1e12, lt=1e12)]
# Its target's place in the list, when it is due, the span of its truth, the value, the naive value.
_HeldOutClaim = tuple[int, _Time, Annotated[int, Field(ge=0, le=DAY)], _Figure, _Figure]


class HeldOut(_Record):
    """What the model said of its newest test rows, before it was refitted on them."""

    targets: FailFastList[tuple[str, str, float, bool]]  # as the fields of a scorer's `Target`
    # The time, the heat, whether it was withheld, whether it was an alarm, and its claims.
    answers: FailFastList[tuple[_Time, str | None, bool, bool, FailFastList[_HeldOutClaim]]]

    @model_validator(mode="after")
    def _check_rows(self) -> Self:
        if any(earlier[0] > later[0] for earlier, later in pairwise(self.answers)):
            raise ValueError("the test predictions are not in time order")
        for at, *_, claims in self.answers:
            if not all(0 <= n < len(self.targets) and at <= due for n, due, *_ in claims):
                raise ValueError("a test prediction has no target, or is about the past")
        return self


def recorded(outcome: Outcome) -> dict[str, Any]:
    """An outcome as a bundle stores it: without a reason's wording, which may change."""
    return {"withheld": outcome.code} if isinstance(outcome, Withheld) else outcome


@dataclass(frozen=True)
class Bundle:
    version: str
    manifest: Manifest
    graphs: dict[str, bytes]  # in the manifest's order
    cases: Cases
    report: bytes
    held_out: HeldOut | None = None


def pack(
    description: Description,
    graphs: dict[str, bytes],
    cases: Cases,
    report: str,
    held_out: HeldOut | None = None,
) -> bytes:
    files = {f"{name}.onnx": graph for name, graph in graphs.items()}
    files |= {CASES: cases.model_dump_json(exclude_defaults=True).encode(), REPORT: report.encode()}
    if held_out:
        files[HELD_OUT] = held_out.model_dump_json().encode()
    digests = {name: _digest(content) for name, content in files.items()}
    manifest = Manifest(format=1, files=digests, **dict(description))
    files = {MANIFEST: manifest.model_dump_json(indent=1).encode()} | files
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)  # undated, so that equal bundles are equal files
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def unpack(content: bytes) -> Bundle:
    files = _files(content)
    for name in {MANIFEST, CASES, REPORT} - files.keys():
        raise InputError(Message("the bundle has no {}", name))
    written = files.pop(MANIFEST)
    if len(written) > MAX_MANIFEST_BYTES:
        raise TooLargeError(f"a bundle's {MANIFEST} may have {MAX_MANIFEST_BYTES >> 20} MB")
    for name, text in ((MANIFEST, written), (CASES, files[CASES])):
        check_json_size(f"the bundle's {name}", text, MAX_CASE_VALUES)
    if kept := files.get(HELD_OUT):
        check_json_size(f"the bundle's {HELD_OUT}", kept, MAX_HELD_OUT_VALUES)
    try:
        manifest = Manifest.model_validate_json(written)
        for name in files.keys() | manifest.files.keys():
            if name not in files or manifest.files.get(name) != _digest(files[name]):
                raise InputError(f"the bundle's {quoted(name)} is not what its manifest lists")
        cases = Cases.model_validate_json(files[CASES])
        held_out = HeldOut.model_validate_json(kept) if kept else None
    except ValidationError as error:
        raise InputError(f"the bundle is not in a known format: {invalid(error)}") from None
    graphs = {name[:-5]: files[name] for name in manifest.files if name.endswith(".onnx")}
    return Bundle(_digest(written)[:16], manifest, graphs, cases, files[REPORT], held_out)


def _files(content: bytes) -> dict[str, bytes]:
    too_large = f"a bundle may hold {MAX_FILES} files and {MAX_UNPACKED_BYTES >> 20} MB"
    # Listing a million entries takes seconds. Packed data may hold the entry mark by chance.
    if content.count(_ZIP_ENTRY) > 10 * MAX_FILES:
        raise TooLargeError(too_large)
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            entries = archive.infolist()
            if len(entries) > MAX_FILES or sum(e.file_size for e in entries) > MAX_UNPACKED_BYTES:
                raise TooLargeError(too_large)
            for name in archive.namelist():
                # Tuyere writes none of them to disk, but whoever is given the bundle may.
                if not _FILE_NAME.fullmatch(name):
                    raise InputError(f"the bundle's {quoted(name)} is not a plain file name")
            return {entry.filename: _read(archive, entry) for entry in entries}
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise InputError(Message("the bundle is not a whole zip file: {}", quoted(error))) from None


def _read(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile("only deflate is read")
    with archive.open(entry) as file:
        return file.read(entry.file_size)  # no more than it declares, whatever it holds


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
