"""Matrices as plants keep them: a row of angles and a row of rings for each dump."""

import io
from datetime import datetime

import openpyxl
import pytest

from tests.chutes import MATRIX, UNBOUNDED, block
from tests.plants import read, unit
from tuyere_models.core.errors import InputError
from tuyere_models.core.times import time_of
from tuyere_models.data.matrices import BACKWARDS, charged
from tuyere_models.files.source import Reading
from tuyere_models.plant.matrix import Matrix

SECOND = MATRIX | {"ore_rings": (0, 1.5, 2, 3, 3.5, 1.5)}
BOTH = ("2024-03-01 08:30", MATRIX), ("2024-03-13 14:00", SECOND)
EVENTS = [charged(time_of(f"{time.replace(' ', 'T')}Z"), matrix) for time, matrix in BOTH]
HEADER = ["time", "dump", "row", 1, 2, 3, 4, 5, 6]
CHINESE = {"coke": "焦", "small_ore": "小矿", "ore": "矿", "angles": "角度", "rings": "圈数"}
LETTERS = {
    "coke": "C",
    "small_ore": "O",
    "ore": "O",
    "angles": "Angle (°)",
    "rings": "No. of rings",
}


def events(rows, keys="", separator=",", reading=None):
    text = "\n".join(separator.join(map(str, row)) for row in rows)
    return read(text, unit(UNBOUNDED + keys), reading=reading or Reading(whole=True)).events


def timed(words=None, **look):
    return [[time, *row] for time, matrix in BOTH for row in block(matrix, words, **look)]


def once(rows):
    """As merged cells are read: the time and the dump stand only in their first rows."""
    return [[row[0] * (n % 6 == 0), row[1] * (n % 2 == 0), *row[2:]] for n, row in enumerate(rows)]


def under(*heading):
    return [
        row
        for time, matrix in BOTH
        for row in ([each.format(*time.split()) for each in heading], *block(matrix, CHINESE), [])
    ]


LAYOUTS = {
    "a time in each row": [HEADER, *timed()],
    "a time in the first row": [HEADER, *once(timed())],
    "Chinese": [
        ["时间", "料种", "角度/圈数", *(f"{n}档" for n in range(1, 7))],
        *once(timed(CHINESE)),
    ],
    "letters": [HEADER, *timed(LETTERS)],
    "dashes": [HEADER, *timed(blank="-")],
    "zeros": [HEADER, *timed(blank=0)],
    "no header": timed(),
    "counted down": [[*row[:3], *row[:2:-1]] for row in [HEADER, *timed()]],
    "the wall first, without numbers": [[*row[:3], *row[:2:-1]] for row in timed()],
    "the labels last": [row[::-1] for row in [HEADER, *timed()]],
    "a total": [HEADER, *timed(), ["", "Total", "rings", 1, 2, 3, 4, 5, 6]],
    "one label": [[r[0], f"{r[1]}_{r[2]}", *r[3:]] for r in [HEADER, *timed()]],
    "one Chinese label": [[r[0], r[1] + r[2], *r[3:]] for r in timed(CHINESE)],
    "sorted by dump": [HEADER, *sorted(timed(), key=lambda row: row[1:3])],
    "newest first": [HEADER, *timed()[::-1]],
    "under a date": under("{} {}"),
    "under a title": [["Printed 2024-04-02"], *under("1号高炉布料矩阵 {} {}")],
    "under a date and a time": under("Date", "{}", "Time", "{1}"),
    "a header for each": [
        row for time, matrix in BOTH for row in ([time, "", *range(1, 7)], *block(matrix))
    ],
    "a date and a time of day": [
        ["Report of 2024-04-02"],
        ["date", *HEADER],
        *([*row[0].split(), *row[1:]] for row in timed()),
    ],
    "other columns": [
        ["time", "shift", "dump", "row", "t", *(f"P{n}" for n in range(1, 7)), "sum", "remark"],
        *([row[0], "C", *row[1:3], 14.4, *row[3:], 12, "wet coke"] for row in timed()),
    ],
    "the dump above its rows": [
        line
        for time, matrix in BOTH
        for n, row in enumerate(block(matrix))
        for line in [[time]] * (n == 0) + [row[:1]] * (n % 2 == 0) + [row[1:]]
    ],
}


@pytest.mark.parametrize("rows", LAYOUTS.values(), ids=LAYOUTS)
def test_each_layout_gives_the_same_matrices(rows):
    assert events(rows) == EVENTS


def test_semicolons_and_decimal_commas_need_no_header():
    rows = [[str(cell).replace(".", ",") for cell in row] for row in under("{} {}")]
    assert events(rows, separator=";") == EVENTS


def test_a_workbook_may_merge_the_cells_of_the_time_and_the_dump():
    sheet = (book := openpyxl.Workbook()).active
    sheet.append(["时间", "料种", "", 1, 2, 3, 4, 5, 6])
    for time, *row in timed(CHINESE, blank=None):
        sheet.append([datetime.fromisoformat(time), *row])
    for span in ("A2:A7", "A8:A13", *(f"B{n}:B{n + 1}" for n in range(2, 14, 2))):
        sheet.merge_cells(span)
    book.save(content := io.BytesIO())
    assert read(content.getvalue(), unit(UNBOUNDED)).events == EVENTS


def test_dumps_may_share_one_row_of_angles():
    text = "2024-03-01 08:30\n档位,1,2,3\n角度,40,36,15\n焦炭,3,2,2\n矿石,4,3,\n"
    [event] = read(text, unit("chute.positions = 3")).events
    angles = {"ore_angles": [40, 36, 15], "coke_angles": [40, 36, 15]}
    assert event.body == angles | {"ore_rings": [4, 3, 0], "coke_rings": [3, 2, 2]}


def test_a_wide_table_may_have_a_plants_own_names():
    names = [f"{row[0]}{n}档{row[1]}" for row in block(MATRIX, CHINESE) for n in range(1, 7)]
    rows = [[time, *(c for row in block(m, blank="/") for c in row[2:])] for time, m in BOTH]
    assert events([["时间", *names], *rows]) == EVENTS


def changed(number, *cells):
    rows = [HEADER, *timed()]
    rows[number] = [*rows[number][: -len(cells)], *cells] if cells else []
    return rows


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        (changed(2), "row 2, 'coke' has no row of rings"),
        (
            [HEADER, *timed()[2:]],
            "dumps 'small_ore', 'ore', and the unit's `chute.dumps` are coke,",
        ),
        ([HEADER, *timed({"ore": "flux"})], "it has the dumps 'coke', 'small_ore', 'flux'"),
        ([[*HEADER, 7], *([*row, 2] for row in timed())], "position 7, and the unit's `chute.pos"),
        (block(MATRIX), "it has no date"),
        (changed(1, 386), "coke_angles: each must be a number from 0 to 70 degrees"),
        (changed(1, ""), "coke_angles: each must be a number"),
        (changed(2, "three"), "coke_rings: each must be a number"),
        ([HEADER, *(["01/02/2024", *row] for row in block(MATRIX))], "`time_format`"),
    ],
)
def test_what_is_unclear_is_refused_with_its_cause(rows, said):
    with pytest.raises(InputError, match=said):
        events(rows)


def test_one_bad_matrix_costs_no_other():
    assert events(changed(2), reading=(reading := Reading())) == EVENTS[1:]
    assert reading.left_out == {"it is no charging matrix": 1}


def test_positions_that_are_numbered_from_the_wrong_end_are_recorded_and_reported():
    rows = [HEADER, *([*row[:3], *row[:2:-1]] for row in timed())]
    first, _ = events(rows, reading=(reading := Reading()))
    assert Matrix(**first.body) == MATRIX.turned()
    assert BACKWARDS in reading.notes[0]


def test_a_wide_table_of_another_chute_is_not_taken_for_samples():
    text = f"time,{','.join(MATRIX.columns())}\n2024-03-01 08:30{',1' * 36}"
    with pytest.raises(InputError, match="holds charging matrices, but it has the dumps"):
        read(text)


def test_a_long_table_may_have_tags_that_sound_like_a_matrix():
    rows = (f"2024-03-01 08:30,{tag},38,1,40" for tag in ("coke_angle", "coke_rings"))
    text = "\n".join(["time,tag,value,min,max", *rows])
    assert set(read(text).samples) == {"coke_angle", "coke_rings"}
