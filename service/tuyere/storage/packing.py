"""The bytes of a cache entry: the samples of several tags, after a header with their revision.

Each tag has three columns: times, values and qualities. Equal columns are kept once, so tags that
are read together take little more than their values.
"""

import struct
import zlib
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from tuyere_models.data.samples import Readings

Columns: TypeAlias = Sequence[bytes | memoryview]  # of 8-byte numbers, tag by tag

_HEADER = struct.Struct("<qI")  # the revision, and a checksum of the rest


def pack(columns: Columns, revision: int) -> bytes:
    """After the header come each column's start and end, and then the columns."""
    kept: dict[bytes | memoryview, tuple[int, int]] = {}
    end = _HEADER.size + 8 * len(columns)
    for column in columns:
        if column not in kept:
            kept[column] = end, (end := end + len(column))
    places = np.array([kept[column] for column in columns], "<u4")
    content = b"".join([places.tobytes(), *kept])
    return _HEADER.pack(revision, zlib.crc32(content)) + content


def unpack(entry: bytes | None, revision: int, tags: int) -> Columns | None:
    """None unless the entry is undamaged, and has that revision."""
    whole = memoryview(entry or b"")
    if whole[: _HEADER.size] != _HEADER.pack(revision, zlib.crc32(whole[_HEADER.size :])):
        return None
    places = whole[_HEADER.size : _HEADER.size + 24 * tags]
    return [whole[start:end] for start, end in struct.iter_unpack("<II", places)]


def joined(parts: Sequence[Columns]) -> list[Readings]:
    """Each tag's readings, from parts in the order of their times."""
    columns = [b"".join(pieces) for pieces in zip(*parts, strict=True)]
    return [
        Readings(
            np.frombuffer(time, "<i8"), np.frombuffer(value, "<f8"), np.frombuffer(code, "<i8")
        )
        for time, value, code in zip(columns[::3], columns[1::3], columns[2::3], strict=True)
    ]


def count(columns: Columns) -> int:
    return sum(map(len, columns[::3])) // 8
