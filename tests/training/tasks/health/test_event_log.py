import pandas as pd
import pytest

from tests.plants import ms, unit
from tuyere_models.core.errors import InputError
from tuyere_training.tasks.health.event_log import Condition, read_event_log

HANG = (ms("2012-05-13T15:55+08:00"), ms("2012-05-14T08:17+08:00"), Condition.UPSET)


def read(folder, content, name="log.csv"):
    if content is not None:
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    found = read_event_log(folder / name, unit(zone="Asia/Shanghai"))
    return [(each.start, each.end, each.condition) for each in found]


@pytest.mark.parametrize(
    "content",
    [
        "start,end,condition\n2012-05-13 15:55,2012-05-14 08:17,hanging\n",
        "Log\n\nEvent;From;To\nHANGING;13.05.2012 15:55;14.05.2012 08:17\n;;\nTotal;1;\n",
        "start\tend\tcondition\n5/13/2012 3:55 PM\t5/14/2012 8:17 AM\tslip\n".encode("utf-16"),
        "开始时间,结束时间,炉况\n2012/5/13 15:55,2012年5月14日 8:17,悬料\n".encode("gbk"),
        "start,end,condition\n2012-05-13T07:55Z,2012-05-14T00:17Z,not normal\n",
    ],
)
def test_a_log_reads_the_same_however_it_was_saved(tmp_path, content):
    assert read(tmp_path, content) == [HANG]


def test_a_workbook_is_read(tmp_path):
    times = pd.to_datetime(["2012-05-13 15:55", "2012-05-14 08:17"])
    table = pd.DataFrame([[*times, "hanging"]], columns=["Start", "End", "Condition"])
    table.to_excel(tmp_path / "log.xlsx", index=False)
    assert read(tmp_path, None, "log.xlsx") == [HANG]


@pytest.mark.parametrize(
    ("words", "condition"),
    [("Normal", "NORMAL"), ("abnormal", "UPSET"), ("休风", "STOP"), ("stove change", "UNKNOWN")],
)
def test_conditions_are_known_by_their_words(tmp_path, words, condition):
    [(_, _, found)] = read(tmp_path, f"start,end,condition\n2012-05-13,2012-05-14,{words}\n")
    assert found is Condition[condition]


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (None, "no such file"),
        ("when,what\n2012-05-13,hanging\n", "columns start, end, condition"),
        ("start,end,condition\n2012-05-13 10:00,soon,hanging\n", "row 2, 'soon'"),
        ("start,end,condition\n2012-05-13 10:00,2012-05-13 09:00,slip\n", "ends before it starts"),
        ("start,end,condition\n01/02/2012 10:00,01/02/2012 11:00,slip\n", "more than one way"),
    ],
)
def test_a_log_that_cannot_be_read_is_refused_with_the_place(tmp_path, content, why):
    with pytest.raises(InputError, match=why):
        read(tmp_path, content)
