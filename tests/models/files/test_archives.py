import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import numpy as np
import pytest
from arro3.core import Array, DataType, Table
from arro3.io import write_parquet

from tests.plants import T0, plain, read, unit
from tuyere_models.core.errors import InputError, TooLargeError
from tuyere_models.files.source import Limits, Reading, Source

TABLE = b"time,si\n2024-03-01 00:00,0.125\n"
EXPECTED = {"si": {"2024-03-01T00:00:00Z": 0.125}}
SMALL = Limits(rows=1000, cells=10_000, unpacked_bytes=1 << 20)


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def tarred(content):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as archive:
        member = tarfile.TarInfo("logs/a.csv")
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return file.getvalue()


def parquet(rows=1, zone=None, **more):
    times = Array.from_numpy(T0 + np.arange(rows)).cast(DataType.timestamp("ms", tz=zone))
    columns = {"si": Array.from_numpy(np.full(rows, 0.125, np.float32)), "time": times}
    write_parquet(Table.from_pydict(columns | more), file := io.BytesIO(), compression="zstd(1)")
    return file.getvalue()


PACKERS = [gzip.compress, bz2.compress, lzma.compress, tarred, lambda c: zipped({"x/a.CSV": c})]


@pytest.mark.parametrize("pack", PACKERS)
def test_an_archive_reads_as_its_file_within_the_same_limits(pack):
    assert plain(read(pack(TABLE), reading=Reading(SMALL)).samples) == EXPECTED
    with pytest.raises(TooLargeError, match="unpacks to more than 1 MB"):
        read(pack(TABLE + b"\n" * (2 << 20)), reading=Reading(SMALL))
    with pytest.raises(TooLargeError, match="more than 1,000 rows"):
        read(pack(TABLE + TABLE[8:] * 1000), reading=Reading(SMALL))
    with pytest.raises(InputError, match="cannot be"):
        read(pack(TABLE * 50)[:-25])


def test_files_are_read_in_the_order_of_their_numbers(tmp_path):
    members = {"lab_10.csv": TABLE, "lab_9.csv": TABLE.replace(b"125", b"5")}
    assert plain(read(zipped(members)).samples) == EXPECTED
    for name, content in members.items():
        (tmp_path / name).write_bytes(content)
    assert [each.name for each in Source.at(tmp_path)] == ["lab_9.csv", "lab_10.csv"]


def test_a_zip_file_reads_as_a_folder():
    members = {"b.csv.gz": gzip.compress(TABLE), "a.csv": TABLE.replace(b"125", b"5")}
    members |= {"README.txt": "Hello", "__MACOSX/._a.csv": b"\0\5", "plan.pdf": "%PDF"}
    assert plain(read(zipped(members), reading=(reading := Reading())).samples) == EXPECTED
    assert "'plan.pdf' is no table" in reading.notes[-1]


@pytest.mark.parametrize("zone", [None, "UTC", "Asia/Seoul"])
def test_parquet_keeps_its_own_zone_encoding_and_decimal_mark(zone):
    described = unit('decimal = ","\nencoding = "utf-16"')
    assert plain(read(parquet(zone=zone), described, Reading(SMALL)).samples) == EXPECTED


def test_a_nested_column_of_parquet_does_not_cost_the_others():
    spectrum = Array.from_numpy(np.ones((1, 3)))
    assert plain(read(parquet(spectrum=spectrum)).samples) == EXPECTED


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (parquet(2000), "more than 1,000 rows"),
        (parquet(100_000), "unpacks to more than 1 MB"),
        (parquet()[:-20], "cannot be read as Parquet"),
        (zipped({"a.pdf": "x"}), "an archive without"),
        (zipped({f"{n}.pdf": "" for n in range(501)}), "more than 500 files"),
        (gzip.compress(gzip.compress(gzip.compress(gzip.compress(TABLE)))), "within archives"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_what_is_too_large_or_damaged_is_refused(content, said):
    with pytest.raises(InputError, match=said):
        read(content, reading=Reading(SMALL))
