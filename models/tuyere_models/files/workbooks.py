"""Reads the sheets of an Excel file, and refuses one that would take too much memory."""

import re
import subprocess
import sys
import zipfile
import zlib
from collections.abc import Iterator
from functools import partial
from operator import itemgetter
from pathlib import Path

import python_calamine as calamine

from tuyere_models.core.errors import InputError, TooLargeError, quoted
from tuyere_models.files.source import Limits, Row, Sheet, Source

XLSX_SETTINGS = "xl/workbook.xml"
MAX_SHEETS = 500
TRIAL_BYTES = 400 << 20
TRIAL_SECONDS = 60
_MAX_PARTS = 20 * MAX_SHEETS
_BLOCK = 1 << 20
_ZIP, _ZIP_ENTRY, _COMPOUND_FILE = b"PK\x03\x04", b"PK\x01\x02", b"\xd0\xcf\x11\xe0"
# A cell's column and row. It starts with plain letters, which `re` finds fastest.
_CELL = re.compile(rb"""r=(?<=\sr=)["']([A-Z]{1,3})(\d{1,9})[^<>]{0,99}(?<!/)>""")
_XLSX_1904 = re.compile(rb"""date1904=["'](1|true)""")
_XLS_1904 = b"\x22\0\2\0\1\0\x0e\0\2\0"  # the record DATEMODE, set, and the start of the next


def is_workbook(head: bytes) -> bool:
    return head.startswith((_ZIP, _COMPOUND_FILE))


def read_workbook(source: Source, head: bytes, limits: Limits) -> Iterator[Sheet]:
    from_1904 = _XLS_1904 in head
    if head.startswith(_ZIP):
        from_1904 = bool(_XLSX_1904.search(_checked_xlsx(source, limits)))
    if limits != Limits():  # in a request, where a crash would stop the whole service
        _try_in_subprocess(source, limits)
    try:
        with source.open() as file, calamine.load_workbook(file) as workbook:
            if len(workbook.sheet_names) > MAX_SHEETS:
                raise TooLargeError(f"{source.name} has more than {MAX_SHEETS} sheets")
            for each in workbook.sheets_metadata:
                if each.typ == calamine.SheetTypeEnum.WorkSheet:
                    sheet = workbook.get_sheet_by_name(each.name, load_merged_cells=False)
                    if sheet.end:
                        name = f"{source.name}, sheet {quoted(each.name)}"
                        rows, height = partial(_rows, sheet), sheet.end[0] + 1
                        yield Sheet(name, rows, height, title=each.name, from_1904=from_1904)
    except calamine.CalamineError as error:
        raise InputError(f"{source.name} cannot be read as Excel: {quoted(error)}") from None


def _rows(sheet: calamine.CalamineSheet) -> Iterator[Row]:
    for row in sheet.iter_rows(preserve_errors=True):
        if calamine.CellError in map(type, row):
            yield [cell.value if isinstance(cell, calamine.CellError) else cell for cell in row]
        else:
            yield row


def _try_in_subprocess(source: Source, limits: Limits) -> None:
    program = Path(__file__).with_name("workbook_trial.py")
    # -P, or this folder's modules would hide the standard library's.
    command = [sys.executable, "-P", str(program), str(TRIAL_BYTES), str(limits.cells)]
    advice = "send it in parts or as CSV, or use `tuyere import`"
    with source.open() as file:
        try:
            tried = subprocess.run(
                command, input=file.read(), capture_output=True, timeout=TRIAL_SECONDS, check=True
            )
        except (subprocess.CalledProcessError, subprocess.TimeoutExpired):
            raise TooLargeError(
                f"{source.name} cannot be opened in {TRIAL_BYTES >> 20} MB and {TRIAL_SECONDS} s. "
                f"If it is not damaged, {advice}"
            ) from None
    if int(tried.stdout) > limits.cells:
        raise TooLargeError(f"{source.name} spans more than {limits.cells:,} cells: {advice}")


def check_parts(source: Source) -> None:
    """Refuses a zip file of too many parts."""
    with source.open() as file:  # listing a million parts would take seconds
        entries = sum(b.count(_ZIP_ENTRY) for b in iter(partial(file.read, _BLOCK), b""))
    if entries > _MAX_PARTS:
        raise TooLargeError(f"{source.name} has more than {_MAX_PARTS:,} parts")


def _checked_xlsx(source: Source, limits: Limits) -> bytes:
    """The start of the workbook's settings.

    Refuses a small file that unpacks to a huge one, or has two cells very far apart.
    """
    check_parts(source)
    try:
        with source.open() as file, zipfile.ZipFile(file) as archive:
            parts = archive.infolist()
            if XLSX_SETTINGS not in archive.namelist():
                raise InputError(f"{source.name} is a zip archive, but not an xlsx workbook")
            if sum(part.file_size for part in parts) > limits.unpacked_bytes:
                raise TooLargeError(
                    f"{source.name} unpacks to more than {limits.unpacked_bytes >> 20} MB"
                )
            for part in parts:
                if _extent(archive, part) > limits.sheet_cells:
                    raise TooLargeError(
                        f"{source.name} has a sheet that spans more than "
                        f"{limits.sheet_cells:,} cells: split it, or save it as CSV"
                    )
            with archive.open(XLSX_SETTINGS) as settings:
                return settings.read(_BLOCK)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise InputError(f"{source.name} cannot be read as Excel: {quoted(error)}") from None


def _extent(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> int:
    """Rows times columns, up to the furthest cell that is not written as an empty element."""
    letters, height, block = {b""}, 0, b""
    with archive.open(part) as xml:
        while more := xml.read(_BLOCK):
            block = block[-200:] + more
            cells = _CELL.findall(block)
            letters.update(map(itemgetter(0), cells))
            height = max([height, *map(int, set(map(itemgetter(1), cells)))])
    furthest = max(letters, key=lambda column: (len(column), column))
    return height * sum((letter - 64) * 26**n for n, letter in enumerate(reversed(furthest)))
