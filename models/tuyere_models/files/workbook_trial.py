"""A program that opens a workbook from standard input, with a limit on its memory.

A small workbook can need any amount of memory, and calamine ends the process when that runs out.
The program prints how many cells the sheets span. It imports nothing of Tuyere, so it starts fast.
"""

import io
import sys

import python_calamine as calamine


def main() -> None:
    max_bytes, max_cells = map(int, sys.argv[1:])
    content, cells, sheets = sys.stdin.buffer.read(), 0, []
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (max_bytes, max_bytes))
    try:
        with calamine.load_workbook(io.BytesIO(content)) as workbook:
            for each in workbook.sheets_metadata:
                if each.typ == calamine.SheetTypeEnum.WorkSheet and cells <= max_cells:
                    sheets.append(workbook.get_sheet_by_name(each.name, load_merged_cells=False))
                    rows, columns = sheets[-1].end or (-1, -1)
                    cells += (rows + 1) * (columns + 1)
    except calamine.CalamineError:
        pass  # the caller gets the same error, and reports it
    print(cells)


if __name__ == "__main__":
    main()
