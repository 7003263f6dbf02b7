"""Unpacks archives, and turns Parquet into CSV, within the limits of size."""

import bz2
import codecs
import gzip
import lzma
import shutil
import subprocess
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO, Any, TypeAlias

from tuyere_models.core.errors import InputError, TooLargeError, quoted
from tuyere_models.files.source import Limits, Reading, Source, is_table_name, natural_order
from tuyere_models.files.workbooks import (
    MAX_SHEETS,
    TRIAL_BYTES,
    TRIAL_SECONDS,
    XLSX_SETTINGS,
    check_parts,
)

# The name of each file in an archive, and its bytes in blocks.
_Contents: TypeAlias = Generator[tuple[str, Iterable[bytes]], None, None]

_BLOCK = 1 << 20
_MAX_DEPTH = 3  # as of a Parquet file in a .tar.gz
_MAX_MEMBERS = 20 * MAX_SHEETS
_COMPRESSIONS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
    b"\xfd7zXZ\0": lzma.open,
}
_DAMAGE = (
    OSError,
    EOFError,
    RuntimeError,
    ValueError,
    zlib.error,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
)


def unpacked(sources: Iterable[Source], reading: Reading) -> Iterator[Source]:
    """The CSV and Excel files that the sources are or hold. Each lasts until the next is taken."""
    for source in sources:
        yield from _Unpacker(source.name, reading).files(source, 0)


class _Unpacker:
    """Counts all that one source unpacks to."""

    def __init__(self, name: str, reading: Reading) -> None:
        self._name, self._reading = name, reading
        self._is_request = reading.limits != Limits()
        self._bytes = self._members = 0

    def files(self, source: Source, depth: int) -> Iterator[Source]:
        with source.open() as file:
            head = file.read(262)
        contents = self._contents(source, head)
        if contents is None:
            yield source
            return
        if depth == _MAX_DEPTH:
            raise InputError(f"{self._name} has archives within archives: unpack it first")
        is_empty = True
        with TemporaryDirectory(prefix="tuyere-") as folder, closing(contents):
            path = Path(folder, "unpacked")
            for name in self._copied(source, contents, path):
                is_empty, [inner] = False, Source.at(path)
                if head.startswith(b"PAR1"):
                    yield replace(inner, name=name, decimal=".")
                else:
                    yield from self.files(replace(inner, name=name), depth + 1)
        if is_empty:
            raise InputError(f"{source.name} is an archive without a CSV, Excel or Parquet file")

    def _contents(self, source: Source, head: bytes) -> _Contents | None:
        """Each name and stream of bytes in the file. None if it is not packed."""
        if head.startswith(b"PAR1"):
            return self._parquet(source)
        if head[257:] == b"ustar":
            return self._tar(source)
        if head.startswith(b"PK\x03\x04") and not _is_for_excel(source):
            return self._zip(source)
        opener = next((o for mark, o in _COMPRESSIONS.items() if head.startswith(mark)), None)
        return _decompressed(source, opener) if opener else None

    def _copied(self, source: Source, contents: _Contents, path: Path) -> Iterator[str]:
        """Writes each stream to the path in turn, and gives its name."""
        limit = self._reading.limits.unpacked_bytes
        try:
            for name, blocks in contents:
                with path.open("wb") as copy:
                    for block in blocks:
                        self._bytes += len(block)
                        if self._bytes > limit:
                            raise TooLargeError(
                                f"{self._name} unpacks to more than {limit >> 20} MB"
                            )
                        copy.write(block)
                yield name
        except InputError:
            raise
        except _DAMAGE as error:
            raise InputError(f"{source.name} cannot be unpacked: {quoted(error)}") from None

    def _is_wanted(self, source: Source, member: str) -> bool:
        self._members += 1
        if self._members > (most := MAX_SHEETS if self._is_request else _MAX_MEMBERS):
            raise TooLargeError(f"{self._name} holds more than {most:,} files")
        name = PurePosixPath(member).name
        if not is_table_name(name) and not name.startswith("."):
            self._reading.note(f"{source.name}: {quoted(member)} is no table, so it was not read")
        return is_table_name(name)

    def _zip(self, source: Source) -> _Contents:
        with source.open() as file, zipfile.ZipFile(file) as archive:
            for member in sorted(archive.infolist(), key=lambda each: natural_order(each.filename)):
                if not member.is_dir() and self._is_wanted(source, member.filename):
                    with archive.open(member) as stream:
                        yield f"{source.name}, {quoted(member.filename)}", _blocks(stream)

    def _tar(self, source: Source) -> _Contents:
        with source.open() as file, tarfile.open(fileobj=file, mode="r:") as archive:
            wanted = [m for m in archive if not m.isdir() and self._is_wanted(source, m.name)]
            for member in sorted(wanted, key=lambda each: natural_order(each.name)):
                if member.isfile() and (stream := archive.extractfile(member)):
                    yield f"{source.name}, {quoted(member.name)}", _blocks(stream)

    def _parquet(self, source: Source) -> _Contents:
        program = Path(__file__).with_name("parquet_to_csv.py")
        limits = (TRIAL_BYTES, TRIAL_SECONDS) if self._is_request else ()
        with TemporaryDirectory(prefix="tuyere-") as folder:
            with source.open() as file, (path := Path(folder, "table")).open("wb") as copy:
                shutil.copyfileobj(file, copy)
            # -P, or this folder's modules would hide the standard library's.
            command = [sys.executable, "-P", str(program), str(path), *map(str, limits)]
            with subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
            ) as child:
                yield source.name, self._output(child, source.name)

    def _output(self, child: "subprocess.Popen[bytes]", name: str) -> Iterator[bytes]:
        assert child.stdout
        yield codecs.BOM_UTF8  # which outranks the plant file's encoding
        yield from _blocks(child.stdout)
        if child.wait() < 0 and self._is_request:  # ended by a signal
            raise TooLargeError(
                f"{name} cannot be opened in {TRIAL_BYTES >> 20} MB and {TRIAL_SECONDS} s: send it "
                "in parts, or use `tuyere import`"
            )
        if child.returncode:
            raise InputError(f"{name} cannot be read as Parquet: it may be damaged")


def _blocks(stream: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(stream.read, _BLOCK), b"")


def _decompressed(source: Source, opener: Callable[[Any], Any]) -> _Contents:
    with source.open() as file, opener(file) as stream:
        yield source.name, _blocks(stream)


def _is_for_excel(source: Source) -> bool:
    """Also true of a damaged zip file, for which the reader of workbooks has the message."""
    check_parts(source)
    try:
        with source.open() as file, zipfile.ZipFile(file) as archive:
            return XLSX_SETTINGS in archive.namelist()
    except _DAMAGE:
        return True
