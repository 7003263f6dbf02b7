"""A program that opens the workbook on its standard input under a ceiling on memory.

A small workbook can expand without bound, by cells far apart or by one long text in every cell,
and the reader ends its process when it cannot have the memory. It prints the cells that the
sheets span. It imports nothing of Tuyere's, and so starts at once.
"""

import io
import sys

import python_calamine as calamine


def main() -> None:
    most_bytes, most_cells = map(int, sys.argv[1:])
    content, cells, sheets = sys.stdin.buffer.read(), 0, []
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (most_bytes, most_bytes))
    try:
        with calamine.load_workbook(io.BytesIO(content)) as workbook:
            for each in workbook.sheets_metadata:
                if each.typ == calamine.SheetTypeEnum.WorkSheet and cells <= most_cells:
                    sheets.append(workbook.get_sheet_by_name(each.name, load_merged_cells=False))
                    rows, columns = sheets[-1].end or (-1, -1)
                    cells += (rows + 1) * (columns + 1)
    except calamine.CalamineError:
        pass  # the reader meets it again, and says what is wrong
    print(cells)


if __name__ == "__main__":
    main()
