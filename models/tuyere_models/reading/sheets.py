"""From a CSV or Excel file to sheets of cells."""

import codecs
import csv
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import Any, TypeAlias

import charset_normalizer
import python_calamine as calamine

from tuyere_models.errors import InputError, TooLargeError, quoted
from tuyere_models.plant import Unit
from tuyere_models.reading.columns import HEADER_WITHIN, find_header
from tuyere_models.reading.source import Limits, Source
from tuyere_models.text import fold

Row: TypeAlias = Sequence[Any]  # text from CSV; also numbers and dates from Excel

MOST_COLUMNS = 16_384  # as in Excel
MOST_SHEETS = 500
_CELL_LINES = 20  # the most that a quoted cell may run over
_BLOCK = 1 << 20
_ZIP, _COMPOUND_FILE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
# What plant systems write. A header is too little text to tell more encodings apart.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "gb18030", "cp1252"]


@dataclass(frozen=True)
class Sheet:
    name: str
    rows: Callable[[], Iterator[Row]]  # from the top, each time that it is called
    height: int
    semicolons: bool = False  # as spreadsheets write where the comma marks decimals


def read_sheets(source: Source, unit: Unit, limits: Limits) -> Iterator[Sheet]:
    with source.open() as file:
        head = file.read(_BLOCK)
    if not head.strip():
        raise InputError(f"{source.name} is empty")
    if head.startswith(_ZIP):
        _check_xlsx(source, limits)
    if head.startswith((_ZIP, _COMPOUND_FILE)):
        yield from _workbook(source)
    else:
        yield _text_sheet(source, head, unit)


def _text_sheet(source: Source, head: bytes, unit: Unit) -> Sheet:
    whole_lines = head if len(head) < _BLOCK else re.split(rb"[\r\n][^\r\n]{0,99999}\Z", head)[0]
    marked = "utf_8" if head.startswith(codecs.BOM_UTF8) else None
    encoding = marked or unit.encoding or _encoding(source, whole_lines, unit)

    def rows(separator: str) -> Iterator[Row]:
        with io.TextIOWrapper(source.open(), encoding, newline="") as text:
            if text.read(1) != "\ufeff":
                text.seek(0)
            # The added lines expose a quotation mark that is still open at the end.
            reader = csv.reader(
                chain(text, ["\n"] * _CELL_LINES), delimiter=separator, skipinitialspace=True
            )
            line = 0
            try:
                for row in reader:
                    if reader.line_num - line > _CELL_LINES:
                        raise csv.Error("a quotation mark is not closed")
                    line = reader.line_num
                    if row or line <= height:
                        yield row
            except csv.Error as error:
                raise InputError(f"{source.name}, line {line + 1}: {error}") from None

    def header_score(separator: str) -> tuple[int, int]:
        top: list[Row] = []
        with suppress(InputError):  # raised again on reading, if this is the separator
            top.extend(islice(rows(separator), HEADER_WITHIN))
        header = find_header(top, unit)
        return header.score if header else (0, 0)

    try:
        with io.TextIOWrapper(source.open(), encoding) as text:
            height = sum(block.count("\n") for block in iter(partial(text.read, _BLOCK), ""))
    except UnicodeError:
        raise InputError(
            f"{source.name} is not all {encoding} text: save it as UTF-8, or give the unit an "
            "`encoding` in the plant file"
        ) from None
    separator = max(",;\t|", key=header_score)
    return Sheet(source.name, partial(rows, separator), height, separator == ";")


def _encoding(source: Source, content: bytes, unit: Unit) -> str:
    readings = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=1)
    if not readings:
        raise InputError(f"{source.name} is not a CSV, xlsx or xls file")
    # "°C" in Windows-1252 is also a Chinese character: the right reading has the unit's tags.
    texts = {each.encoding: fold(str(each)[:50_000]) for each in readings}
    return max(texts, key=lambda encoding: sum(tag in texts[encoding] for tag in unit.tags))


def _workbook(source: Source) -> Iterator[Sheet]:
    try:
        with source.open() as file, calamine.load_workbook(file) as workbook:
            if len(workbook.sheet_names) > MOST_SHEETS:
                raise TooLargeError(f"{source.name} has more than {MOST_SHEETS} sheets")
            for each in workbook.sheets_metadata:
                if each.typ == calamine.SheetTypeEnum.WorkSheet:
                    sheet = workbook.get_sheet_by_name(each.name, load_merged_cells=False)
                    if sheet.end:
                        name = f"{source.name}, sheet {quoted(each.name)}"
                        yield Sheet(name, partial(_rows, sheet), sheet.end[0] + 1)
    except calamine.CalamineError as error:
        raise InputError(f"{source.name} cannot be read as Excel: {quoted(error)}") from None


def _rows(sheet: calamine.CalamineSheet) -> Iterator[Row]:
    for row in sheet.iter_rows(preserve_errors=True):
        yield [cell.value if isinstance(cell, calamine.CellError) else cell for cell in row]


def _check_xlsx(source: Source, limits: Limits) -> None:
    """Refuse a small file that unpacks to a huge one, or has two cells very far apart."""
    try:
        with source.open() as file, zipfile.ZipFile(file) as archive:
            parts = archive.infolist()
            if "xl/workbook.xml" not in archive.namelist():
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
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise InputError(f"{source.name} cannot be read as Excel: {quoted(error)}") from None


def _extent(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> int:
    """Rows times columns, up to the furthest cell that is not written as an empty element."""
    letters, height, block = {b""}, 0, b""
    with archive.open(part) as xml:
        while more := xml.read(_BLOCK):
            block = block[-200:] + more
            cells = re.findall(rb"""\sr=["']([A-Z]{1,3})(\d{1,9})[^<>]{0,99}(?<!/)>""", block)
            letters |= {column for column, _ in cells}
            height = max([height, *(int(row) for _, row in cells)])
    furthest = max(letters, key=lambda column: (len(column), column))
    return height * sum((letter - 64) * 26**n for n, letter in enumerate(reversed(furthest)))
