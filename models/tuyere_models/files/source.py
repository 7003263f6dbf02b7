"""Input files and their sheets, size limits, and the warnings collected while reading."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

from tuyere_models.core.errors import InputError
from tuyere_models.core.progress import Progress, quietly
from tuyere_models.core.times import LATEST
from tuyere_models.files.timing.time_columns import ToUtc

Row: TypeAlias = Sequence[Any]  # text from CSV; also numbers and dates from Excel

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".parquet", ".pq")
ARCHIVE_SUFFIXES = (".zip", ".gz", ".tgz", ".bz2", ".xz", ".tar")
_MAX_NOTES = 20


def is_table_name(name: str) -> bool:
    """Whether a file in a folder or an archive is one to read."""
    # Excel keeps a lock file named ~$… beside an open workbook.
    is_aside = name.lower().startswith(("~$", ".", "readme"))
    return name.lower().endswith(TABLE_SUFFIXES + ARCHIVE_SUFFIXES) and not is_aside


def natural_order(name: str) -> tuple[list[str | int], str]:
    """A key by which lab_9 comes before lab_10."""
    parts = re.split(r"(\d{1,30})", name)
    return [int(part) if n % 2 else part for n, part in enumerate(parts)], name


@dataclass(frozen=True)
class Limits:
    rows: int = 10**12  # in all of a file's sheets
    cells: int = 10**12
    tags: int = 1_000_000
    sheet_cells: int = 50_000_000  # an Excel sheet is held whole, at 32 bytes a cell
    unpacked_bytes: int = 4 << 30  # of an archive, an xlsx or a Parquet file


@dataclass(frozen=True)
class Source:
    """A file on disk or in a request."""

    name: str
    open: Callable[[], BinaryIO]  # may be called several times
    decimal: str | None = None  # its decimal mark, where the format fixes that

    @classmethod
    def of_bytes(cls, name: str, content: bytes) -> "Source":
        return cls(name, lambda: BytesIO(content))

    @classmethod
    def at(cls, path: Path) -> list["Source"]:
        """The file itself, or the tables and archives in a folder."""
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
        if not path.is_dir():
            return [cls(path.name, lambda: path.open("rb"))]
        names = sorted((each.name for each in path.iterdir()), key=natural_order)
        tables = [path / name for name in names if is_table_name(name)]
        if not tables:
            raise InputError(f"{path}: the folder holds no CSV, Excel or Parquet file")
        return [source for each in tables if each.is_file() for source in cls.at(each)]


@dataclass(frozen=True)
class Sheet:
    name: str
    rows: Callable[[], Iterator[Row]]  # each call starts at the first row
    height: int
    semicolons: bool = False  # as the separator, which hints at decimal commas
    decimal: str | None = None  # as its source's
    title: str = ""  # on its tab in a workbook
    from_1904: bool = False  # whether Excel counts its days from that year


@dataclass
class Reading:
    """The options, counts and warnings of one pass over one or more files."""

    limits: Limits = Limits()
    latest: int = LATEST  # rows stamped later than this are left out
    whole: bool = False  # if true, one row that cannot be used is an error
    is_post: bool = False  # if true, a cell or tag that would need a setting costs only itself
    # The time to give the next row of a table without times. With None, such a table is an error.
    next_undated: int | None = None
    progress: Progress = quietly
    to_utc: ToUtc | None = None  # for local times, in place of the rule for files

    cells: int = 0
    rows: int = 0
    undated_rows: int = 0
    has_blocks: bool = False  # matrices that take several rows each, and cannot be read in pieces
    tags: set[str] = field(default_factory=set)
    written: dict[str, str] = field(default_factory=dict)  # how the file spells each folded name
    # By tag, where a header, a column or the cells give them.
    units: dict[str, str] = field(default_factory=dict)
    descriptions: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)  # rows, by cause
    first_left_out: dict[str, str] = field(default_factory=dict)  # by cause
    first_field: str | None = None  # of the first part of a JSON body that was left out

    def leave_out(self, where: str, cause: str, field: str | None = None, count: int = 1) -> None:
        if self.whole:
            raise InputError(f"{where}: {cause}", field)
        self.first_field = self.first_field or field
        self.left_out[cause] += count
        self.first_left_out.setdefault(cause, where)

    def note(self, text: str) -> None:
        if len(self.notes) <= _MAX_NOTES and text not in self.notes:
            self.notes.append(text if len(self.notes) < _MAX_NOTES else "there are more such notes")
