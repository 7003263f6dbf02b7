"""Reads the files that appear, grow or are rewritten in a folder.

It scans, since a network share tells of no change, and it opens files only to read them.
"""

import os
import re
import stat
import time
from collections.abc import Generator, Iterator
from pathlib import Path, PurePath
from typing import Any

from pydantic import field_validator

from tuyere.ingest.sources import Collected, Context, Seen
from tuyere.ingest.sources.folder.followed_file import FollowedFile, Mark, Stamp
from tuyere.ingest.sources.tables import Rows, TableSource, last_values
from tuyere_models.core.errors import InputError
from tuyere_models.core.times import SECOND
from tuyere_models.files.batches import Batch
from tuyere_models.files.source import is_table_name, natural_order
from tuyere_models.plant.sections import Duration

_ROTATED = re.compile(r"[.-](\d[\d_.-]*|old|bak)$", re.IGNORECASE)  # as in log.csv.1
_UNFINISHED = (".tmp", ".temp", ".part", ".partial", ".filepart")
_MARKS_A_SECOND = 50  # that are stored; a file whose mark is lost is only read again
_CHECKED_FILES = 3


class FolderSource(TableSource):
    kind_name = "folder"

    path: Path
    files: str | None = None  # a pattern; without it, all tables and archives
    subfolders: bool = False
    settle: Duration = 30 * SECOND

    @field_validator("files")
    @classmethod
    def _check_files(cls, pattern: str) -> str:
        if not pattern or re.search(r"[/\\]", pattern):
            raise ValueError('it is a pattern for names, like "lab_*.csv"; see also `subfolders`')
        return pattern

    @property
    def patience(self) -> float:
        return 120  # a large workbook is read whole

    @property
    def origin(self) -> object:
        return [str(self.path), self.timezone]

    def collect(self, context: Context) -> Generator[Collected, Any, None]:
        unit = self.as_written(context)
        files = {
            name: FollowedFile(self.path, name, self.settle, Mark(*mark))
            for name, mark in context.position.items()
        }
        saved = 0.0
        while True:
            listed, faults = self._listed()
            known = {each.mark.digest: each.mark for each in files.values()}
            if listed:
                files = {n: files.get(n) or FollowedFile(self.path, n, self.settle) for n in listed}
            elif files:  # their marks are kept, since a share that is not mounted looks so
                faults.append(f"{self.path} has become empty")
            has_more = False
            for name, stamp in listed.items():
                if (rows := files[name].read(stamp, unit, known)) is None:
                    continue
                warnings = faults + _warnings(files)
                yield from (Collected(b, warnings=warnings) for b in rows.batches or [Batch()])
                has_more |= files[name].has_more
            position = None
            if time.monotonic() - saved > len(files) / _MARKS_A_SECOND:
                position = {n: list(each.mark) for n, each in files.items() if each.mark.offset}
                saved = time.monotonic()
            wait = 0 if has_more else self.every / SECOND
            yield Collected(position=position, warnings=faults + _warnings(files), wait=wait)

    def check(self, context: Context) -> Generator[Seen | str, None, None]:
        (listed, faults), unit = self._listed(), self.as_written(context)
        yield from faults
        yield f"files to read in {self.path}: {len(listed):,}"

        def tables() -> Iterator[Rows]:
            for name, stamp in list(listed.items())[-_CHECKED_FILES:]:
                yield FollowedFile(self.path, name, self.settle).read_end(stamp, unit)

        yield from last_values(tables())

    def _listed(self) -> tuple[dict[str, Stamp], list[str]]:
        """The files, oldest first so that a correction comes last; and what cannot be listed."""
        faults: list[str] = []
        try:
            found = dict(self._scan("", faults))
        except OSError as error:
            raise InputError(f"cannot read the folder {self.path}: {error.strerror}") from None
        order = sorted(found, key=lambda name: (found[name].changed, natural_order(name)))
        return {name: found[name] for name in order}, faults

    def _scan(self, under: str, faults: list[str]) -> Iterator[tuple[str, Stamp]]:
        with os.scandir(self.path / under) as listing:
            entries = [each for each in listing if not each.name.startswith((".", "~$"))]
        for entry in entries:
            try:
                if self.subfolders and entry.is_dir(follow_symlinks=False):
                    yield from self._scan(f"{under}{entry.name}/", faults)
                # Windows lists an open file's size late, and so each is asked for its own.
                elif self._wants(entry.name) and stat.S_ISREG((own := Path(entry).stat()).st_mode):
                    name = os.fsencode(under + entry.name).decode("latin-1")  # JSON takes any such
                    yield name, Stamp(own.st_size, own.st_mtime_ns)
            except FileNotFoundError:
                continue  # it has just been moved away
            except OSError as error:
                faults.append(f"cannot read {under}{entry.name}: {error.strerror}")

    def _wants(self, name: str) -> bool:
        names = name, _ROTATED.sub("", name)
        if self.files is None:
            return any(map(is_table_name, names))
        is_named = any(PurePath(each.lower()).match(self.files.lower()) for each in names)
        return is_named and not name.lower().endswith(_UNFINISHED)


def _warnings(files: dict[str, FollowedFile]) -> list[str]:
    """The newest files' come first."""
    return [warning for each in reversed(files.values()) for warning in each.warnings]
