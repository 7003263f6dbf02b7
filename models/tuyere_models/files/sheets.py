"""Reads a CSV or Excel file as sheets of cells."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice

import chardet

from tuyere_models.core.errors import InputError, TooLargeError
from tuyere_models.files.headers import HEADER_WITHIN, find_header
from tuyere_models.files.matrix_blocks import holds_blocks
from tuyere_models.files.source import Limits, Reading, Row, Sheet, Source
from tuyere_models.files.workbooks import is_workbook, read_workbook
from tuyere_models.plant.unit import Unit

MAX_COLUMNS = 16_384  # as in Excel
MAX_CELL_LINES = 20  # of a quoted cell
_BLOCK = 1 << 20
# The encodings that plant systems write. A header is too little text to tell more of them apart.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252")
# The inside of a run of ASCII, in pairs of bytes so that UTF-16 stays aligned; or padding.
_FILLER = re.compile(rb"(?<=[\t-~])(?:[\t-~]{2})+(?=[\t-~])|\0{4,}")


def read_sheets(source: Source, unit: Unit, reading: Reading) -> Iterator[Sheet]:
    with source.open() as file:
        head = file.read(_BLOCK)
    if not head.strip():
        raise InputError(f"{source.name} is empty")
    if is_workbook(head):
        yield from read_workbook(source, head, reading.limits)
    else:
        # The byte-order mark outranks the plant file, so that Tuyere's own exports read back.
        stated = "utf-8" if head.startswith(codecs.BOM_UTF8) else unit.encoding
        yield _csv_sheet(source, stated or _guess_encoding(source, reading), unit, reading.limits)


def _csv_sheet(source: Source, encoding: str, unit: Unit, limits: Limits) -> Sheet:
    def rows(separator: str) -> Iterator[Row]:
        with io.TextIOWrapper(source.open(), encoding, newline="") as text:
            if text.read(1) != "\ufeff":
                text.seek(0)
            # The added lines expose a quotation mark that is still open at the end.
            reader = csv.reader(
                chain(text, ["\n"] * MAX_CELL_LINES), delimiter=separator, skipinitialspace=True
            )
            line = 0
            try:
                for row in reader:
                    if reader.line_num - line > MAX_CELL_LINES:
                        raise csv.Error("a quotation mark is not closed")
                    if len(row) > MAX_COLUMNS:
                        raise TooLargeError(f"{source.name} has more than {MAX_COLUMNS:,} columns")
                    line = reader.line_num
                    if row or line <= height:
                        yield row
            except csv.Error as error:
                raise InputError(f"{source.name}, line {line + 1}: {error}") from None

    def header_score(separator: str) -> tuple[int, int]:
        top: list[Row] = []
        with suppress(InputError):  # raised again on reading, if this is the separator
            top.extend(islice(rows(separator), HEADER_WITHIN))
        if holds_blocks(top):  # they need no header
            return MAX_COLUMNS, 0
        header = find_header(top, unit)
        return header.score if header else (0, 0)

    try:
        with io.TextIOWrapper(source.open(), encoding) as text:
            lines = [(b.count("\n"), len(b)) for b in iter(partial(text.read, _BLOCK), "")]
    except UnicodeError:
        raise InputError(
            f"{source.name} is not all {encoding} text: save it as UTF-8, or give the unit an "
            "`encoding` in the plant file"
        ) from None
    if (0, _BLOCK) in lines:
        raise TooLargeError(f"{source.name} has a line of more than a million characters")
    # Some exports have a blank line after each row. The rows themselves are counted on reading.
    if (height := sum(count for count, _ in lines)) > 3 * limits.rows:
        raise TooLargeError(
            f"{source.name} has more than {limits.rows:,} rows: send it in parts, or use "
            "`tuyere import`"
        )
    separator = max(",;\t|", key=header_score)
    return Sheet(source.name, partial(rows, separator), height, separator == ";", source.decimal)


def _guess_encoding(source: Source, reading: Reading) -> str:
    encoding = chardet.detect(_non_ascii_sample(source), include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise InputError(f"{source.name} is not a CSV, Excel or Parquet file")
    # The same bytes are often valid in both: "°C" in Windows-1252 is a Chinese character in GBK.
    if not encoding.lower().startswith("utf"):
        reading.note(
            f"{source.name} was read as {encoding} text, which is a guess: if names look wrong, "
            "give the unit an `encoding` in the plant file"
        )
    return encoding


def _non_ascii_sample(source: Source) -> bytes:
    """The first words that are not ASCII, each once. The rows around them would outweigh them."""
    with source.open() as file:
        blocks = iter(partial(file.read, 1 << 16), b"")
        first = next((block for block in blocks if not block.isascii() or b"\0" in block), b"")
        return b"".join(dict.fromkeys(_FILLER.split(first + next(blocks, b""))))
