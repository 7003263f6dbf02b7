"""The stored form of a block: some of one slot's ledger entries, compressed together.

An answer's words and keys repeat from entry to entry, and zstd removes them. Most of a forecast is
curves, which pcodec packs five times smaller than zstd packs their digits.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from operator import getitem
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import orjson
import zstandard
from pcodec import ChunkConfig, standalone

from tuyere_models.core.arrays import Floats
from tuyere_models.core.messages import from_stored
from tuyere_models.core.times import DAY
from tuyere_models.scoring.entry import Entry

MAX_ENTRIES = 512
MAX_SPAN = DAY  # readers rely on it to find the blocks that hold a time, so never lower it
_MAX_CHARACTERS = 1 << 20  # of answers; the entry that passes it is the last
_MIN_CURVE = 32  # numbers in a list that pcodec takes
_MIN_WITH_CURVES = 2000  # characters; a shorter answer is not worth searching
_ZSTD_LEVEL = 9  # 19 saves a tenth more, and takes fifty times as long

Path: TypeAlias = tuple[str | int, ...]  # the keys that lead to a part of an answer


class Position(NamedTuple):
    """An entry's place in its slot's order. No two entries share one."""

    at: int
    recorded: int
    number: int
    digest: str


class Record(NamedTuple):
    """An entry as the table `ledger` holds it. It begins with the fields of its `Position`."""

    at: int
    recorded: int
    number: int
    digest: str
    subject: str | None
    version: str
    backfill: bool
    answer: str
    basis: str | None


class Stored(NamedTuple):
    """An entry that has been found, and is not parsed until it is wanted."""

    record: Record
    curves: Sequence[tuple[Path, Floats]] = ()  # those that were taken out of the answer

    @property
    def position(self) -> Position:
        return Position(*self.record[:4])

    def entry(self) -> Entry:
        curves = [(path, values.tolist()) for path, values in self.curves]
        return self._parsed(from_stored(self.record.answer), curves, self.record.basis)

    def figures(self) -> Entry:
        """Quicker than `entry`: its sentences are not readable, and its curves may be arrays."""
        return self._parsed(orjson.loads(self.record.answer), self.curves, self.record.basis)

    def outline(self) -> Entry:
        """As `figures`, and quicker still, with no basis or curves."""
        return self._parsed(orjson.loads(self.record.answer), (), None)

    def _parsed(self, answer: Any, curves: Iterable[tuple[Path, Any]], basis: str | None) -> Entry:
        at, recorded, number, _, subject, version, backfill, _, _ = self.record
        for (*parents, key), values in curves:
            reduce(getitem, parents, answer)[key] = values
        noted = orjson.loads(basis) if basis else None
        return Entry(at, version, answer, recorded, subject, backfill, noted, number)


def first_block(rows: Iterable[Sequence[Any]]) -> list[Record]:
    """As many of the rows as go into one block. They have a record's fields, and are in order."""
    records: list[Record] = []
    size = 0
    for record in map(Record._make, rows):
        if records and record.at - records[0].at > MAX_SPAN:
            break
        records.append(record)
        size += len(record.answer)
        if len(records) == MAX_ENTRIES or size >= _MAX_CHARACTERS:
            break
    return records


def pack(records: Sequence[Record]) -> dict[str, Any]:
    """The block's columns in `ledger_blocks`, apart from its slot."""
    numbers: list[float] = []
    rows = []
    for record in records:
        text, places = record.answer, []
        if len(text) >= _MIN_WITH_CURVES:
            answer = orjson.loads(text)
            for path, curve in _take_curves(answer, ()):
                places.append((path, len(curve)))
                numbers += curve
            text = orjson.dumps(answer).decode()
        rows.append((*record._replace(answer=text), places))
    compressor = zstandard.ZstdCompressor(_ZSTD_LEVEL, write_checksum=True)
    return {
        "first": records[0].at,
        "last": records[-1].at,
        "records": compressor.compress(orjson.dumps(list(zip(*rows, strict=True)))),
        "curves": standalone.simple_compress(np.array(numbers), ChunkConfig()) if numbers else None,
    }


def unpack(records: bytes, curves: bytes | None) -> Iterator[Stored]:
    *columns, places = orjson.loads(zstandard.decompress(records))
    numbers: Any = curves and standalone.simple_decompress(curves)
    end = 0
    taken = (
        own and [(path, numbers[end : (end := end + size)]) for path, size in own] for own in places
    )
    return map(Stored, map(Record._make, zip(*columns, strict=True)), taken)


def times_and_answers(records: bytes) -> tuple[list[int], list[str]]:
    """Much quicker than `unpack`. The answers lack their curves."""
    columns = dict(zip(Record._fields, orjson.loads(zstandard.decompress(records)), strict=False))
    return columns["at"], columns["answer"]


def numbers_in(times: Sequence[int], answers: Iterable[str], field: str) -> Floats:
    """Shape (2, entries): each time, and that field of its stored answer's result, or NaN."""
    results = (orjson.loads(answer)["result"] or {} for answer in answers)
    return np.array([times, [result.get(field) for result in results]], float)


def _take_curves(part: Any, path: Path) -> Iterator[tuple[Path, list[float]]]:
    """Each long list of floats in that part of an answer. A null is left in its place."""
    for key, value in part.items() if type(part) is dict else enumerate(part):
        if type(value) is list and len(value) >= _MIN_CURVE and set(map(type, value)) == {float}:
            part[key] = None
            yield (*path, key), value
        elif type(value) in (dict, list):
            yield from _take_curves(value, (*path, key))
