"""One file of a folder: how far it has been read, and what to read of it next."""

import hashlib
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from io import BufferedReader
from pathlib import Path
from typing import NamedTuple

from tuyere.ingest.posts import is_stored, moved, times_of
from tuyere.ingest.sources.folder.damage import damaged
from tuyere.ingest.sources.folder.lines import Lines, is_packed
from tuyere.ingest.sources.tables import Rows
from tuyere_models.core.errors import InputError
from tuyere_models.core.times import MINUTE, SECOND, now
from tuyere_models.files.batches import Batch
from tuyere_models.files.source import Source
from tuyere_models.files.stray_rows import SecondHeaderError
from tuyere_models.plant.unit import Unit

PIECE_BYTES = 8 << 20  # of text, read at once
_COMPARED_BYTES = 2 << 20  # at each end of what has been read
_MAX_PACKED_BYTES = 200 << 20
_NAMED_LINES = 3
_GROWING_SETTLES = 20  # a logger's buffer may stop within a number for minutes


class Stamp(NamedTuple):
    size: int
    changed: int


class Mark(NamedTuple):
    """How far a file has been read."""

    offset: int = 0
    digest: str = ""  # of the bytes before the offset
    changed: int = 0  # as in the stamp that it then had
    due: int | None = None  # when to read it again, for rows that were too early
    table: int = 0  # where the last table begins: a logger may restart with other columns


class FollowedFile:
    def __init__(self, folder: Path, name: str, settle: int, mark: Mark | None = None) -> None:
        """`name` has a character for each byte of the file's name."""
        self._path = folder / os.fsdecode(name.encode("latin-1"))
        self._name, self._settle = name.encode("latin-1").decode(errors="replace"), settle
        self.mark, self.has_more = mark or Mark(), False
        self.warnings: list[str] = []
        self._stamp = Stamp(self.mark.offset, self.mark.changed)  # at the last scan
        self._steady_since, self._has_grown = time.monotonic(), bool(mark)
        self._is_done = bool(mark)  # with the file as it was then
        self._unended, self._replacements = (0, b""), 0

    def read(self, stamp: Stamp, unit: Unit, known: Mapping[str, Mark]) -> Rows | None:
        """Its new rows, unless it needs no look. `known` has all files' marks, by digest."""
        is_steady = stamp == self._stamp
        if not is_steady:
            self._has_grown |= stamp.size > self._stamp.size > 0
            self._stamp, self._steady_since, self._is_done = stamp, time.monotonic(), False
        if self.mark.due and self.mark.due <= now():
            self.mark, self._is_done = self.mark._replace(offset=0, due=None, table=0), False
        if self._is_done or not stamp.size:
            return None
        settle = self._settle / SECOND * (_GROWING_SETTLES if self._has_grown else 1)
        has_settled = is_steady and time.monotonic() - self._steady_since >= settle
        rows, self.has_more = Rows(), False
        try:
            is_whole = self._read_on(rows, unit, known, is_steady, has_settled)
        except OSError as error:  # as when it is locked, so it is tried at each scan
            self.warnings = [f"cannot read {self._name}: {error.strerror}"]
        except Exception as error:  # whatever it does to the reader, the others are still read
            self.warnings, self._is_done = [self._refusal(error)], is_steady
        else:
            # A change within a tick of the share's clock leaves the stamp, so it gets two looks.
            self._is_done = is_steady and (is_whole or has_settled) and not self.has_more
        return rows

    def read_end(self, stamp: Stamp, unit: Unit) -> Rows:
        """For a check: the rows at its end, as if it were finished."""
        rows, self._stamp = Rows(), stamp
        try:
            with self._path.open("rb") as file:
                if not is_packed(top := file.read(1024)) and stamp.size > PIECE_BYTES:
                    start = (stamp.size - _COMPARED_BYTES) // 2 * 2
                    file.seek(start)
                    offset = start + Lines.of(top).first_end(file.read(_COMPARED_BYTES))
                    self.mark = Mark(offset, _digest(file, offset), stamp.changed)
            self.has_more = True
            while self.has_more:
                self.has_more = False
                self._read_on(rows, unit, {}, is_steady=True, has_settled=True)
        except Exception as error:
            rows.warnings.append(self._refusal(error))
        return rows

    def _refusal(self, error: Exception) -> str:
        why = error.message if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        return why if self._name in why else f"{self._name}: {why}"

    def _read_on(
        self, rows: Rows, unit: Unit, known: Mapping[str, Mark], is_steady: bool, has_settled: bool
    ) -> bool:
        """Adds the next piece to `rows`, and moves the mark. True if no byte is left."""
        size, changed = self._stamp
        with self._path.open("rb") as file:  # only briefly, since on Windows it holds up a writer
            top, (start, table) = file.read(PIECE_BYTES // 8), self._resumed(file, known)
            lines = None if is_packed(top) else Lines.of(top)
            if start == size:
                self.mark = Mark(size, _digest(file, size), changed, self.mark.due, table)
                self.warnings = [w for w in self.warnings if not w.startswith("cannot read")]
                return True
            if not lines and not is_steady:
                return False
            if not lines and size > _MAX_PACKED_BYTES:
                raise InputError("it is too large for a source: use `tuyere import`")
            file.seek(table)
            head = lines.head(file.read(min(start - table, PIECE_BYTES // 8))) if lines else b""
            file.seek(start := start if lines else 0)
            piece = file.read(min(size - start, PIECE_BYTES) if lines else size)
            is_last = start + len(piece) >= size or len(piece) < PIECE_BYTES
            end = lines.last_end(piece) if lines else len(piece)
            digest = _digest(file, start + end)
        if lines:
            is_finished = is_last and (self._is_snapshot(start, piece, end) or has_settled)
            if not (is_finished and lines.ends_whole(head + piece)):
                piece = piece[:end]
            if not (piece or is_last):
                raise InputError("it has a line of several million characters")
            # A header may wait for its first row.
            if not piece or (not head and lines.first_end(piece) == len(piece)):
                return False
            cut = self._read_table(lines, head, range(table, start), piece, rows, unit)
            if cut < len(piece):  # another table begins there
                end, table, is_last = cut, start + cut, False
                with self._path.open("rb") as file:
                    digest = _digest(file, table)
        else:
            rows.read(Source.of_bytes(self._name, piece), unit)
        dues = [rows.due and max(rows.due, now() + MINUTE), self.mark.due if start else None]
        self.mark = Mark(start + end, digest, changed, min(filter(None, dues), default=None), table)
        self.warnings, self.has_more = rows.warnings, not is_last
        return start + end == size

    def _is_snapshot(self, start: int, piece: bytes, end: int) -> bool:
        """Whether its unended last line is replaced again and again, and so will never settle."""
        offset, line = self._unended
        if (start + end, piece[end:]) != self._unended:
            is_replaced = bool(line) and not piece.startswith(line, max(offset - start, 0))
            self._replacements = self._replacements + 1 if is_replaced else 0
        self._unended = start + end, piece[end:]
        return self._replacements > 1  # once may be a rotation

    def _resumed(self, file: BufferedReader, known: Mapping[str, Mark]) -> tuple[int, int]:
        """Where its unread part begins, and that part's table.

        That is at 0 if the file was rewritten, and at its end if it was renamed.
        """
        (size, changed), mark = self._stamp, self.mark
        if not mark.digest:
            return (size, same.table) if (same := known.get(_digest(file, size))) else (0, 0)
        # The middle of a long file is not compared.
        may_be_edited = mark.offset == size > 2 * _COMPARED_BYTES and changed != mark.changed
        is_same = mark.offset <= size and _digest(file, mark.offset) == mark.digest
        return (mark.offset, mark.table) if is_same and not may_be_edited else (0, 0)

    def _read_table(
        self, lines: Lines, head: bytes, read: range, piece: bytes, rows: Rows, unit: Unit
    ) -> int:
        """Reads the piece up to any header with other columns, and returns that length."""
        while piece:
            try:
                self._read_after(head, read, piece, rows, unit)
                break
            except SecondHeaderError as error:
                cut = lines.end_of(error.row - 1, head + piece) - len(head)
                if not 0 <= cut < len(piece) or not (head or cut):  # its rows are not its lines
                    raise
                piece = piece[:cut]
        return len(piece)

    def _read_after(self, head: bytes, read: range, piece: bytes, rows: Rows, unit: Unit) -> None:
        """The table's first lines give the piece its header, and the form of dates and numbers.

        `read` are the bytes of the table that have been read.
        """
        name = f"{self._name} (its first and its newest lines)" if head else self._name
        old = Rows()
        if head:
            with suppress(InputError):  # they may be the header alone
                _read_text(old, name, head, unit)
        if old.has_blocks and len(head) < len(read):  # the piece may begin within a matrix
            with self._path.open("rb") as file:
                file.seek(read.start)
                return self._read_after(file.read(len(read)), read, piece, rows, unit)
        _read_text(rows, name, head + piece, unit)
        if old.batches:
            rows.batches = [_without(Batch.of_all(old.batches), each) for each in rows.batches]
        rows.warnings = [each for each in rows.warnings if each not in old.warnings]
        return None


def _read_text(rows: Rows, name: str, text: bytes, unit: Unit) -> None:
    """A damaged line costs only itself, or a log would never be read beyond it."""
    try:
        rows.read(Source.of_bytes(name, text), unit)
    except InputError:
        lines = text.split(b"\n")
        if Lines.of(text).newline != b"\n" or not (bad := damaged(lines, unit.encoding)):
            raise
        for place in bad:
            lines[place] = b""
        rows.read(Source.of_bytes(name, b"\n".join(lines)), unit)
        rows.warnings += [f"{name}, line {n + 1}: it is damaged" for n in bad[-_NAMED_LINES:]]


def _without(old: Batch, batch: Batch) -> Batch:
    """The batch's rows that say anything new."""
    times = times_of(batch)
    is_new = ~is_stored(Batch(batch.samples), times, 0 * times, lambda *_: old)
    samples = moved(Batch(batch.samples), times, 0 * times, is_new).samples
    said = {(event.key, event.time): event for event in old.events}
    events = [event for event in batch.events if said.get((event.key, event.time)) != event]
    return replace(batch, samples=samples, events=events)


def _digest(file: BufferedReader, length: int) -> str:
    digest = hashlib.blake2b(str(length).encode(), digest_size=9)
    for start in sorted({0, max(length - _COMPARED_BYTES, 0)}):
        file.seek(start)
        digest.update(file.read(min(length, _COMPARED_BYTES)))
    return digest.hexdigest()
