import io
import zipfile
from datetime import date, datetime, time

import openpyxl
import pytest
import xlwt
from hypothesis import given
from hypothesis import strategies as st

from tests.plants import T0, plain, read, unit
from tuyere_models.core.errors import InputError, TooLargeError
from tuyere_models.core.times import LATEST
from tuyere_models.data.history import read_history
from tuyere_models.files import tables
from tuyere_models.files.source import Limits, Reading
from tuyere_models.files.timing.local_times import LiveTimes

FIRST, SECOND = "2024-01-31T08:00:00Z", "2024-01-31T20:30:00Z"
EXPECTED = {"顶压": {FIRST: 220.5, SECOND: 1221.0}, "si": {FIRST: 0.45, SECOND: 0.5}}
BF = unit('signals.top_pressure.tag = "顶压"')
ROWS = "2024-01-31 08:00,220.5,0.45\n2024-01-31 20:30,1221,0.5\n"
CLEAN = "时间,顶压,Si\n" + ROWS

FORMS = {
    "clean": CLEAN,
    "gbk": CLEAN.encode("gbk"),
    "utf-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "byte-order mark and quotes": ('"时间","顶压","Si"\n' + ROWS).encode("utf-8-sig"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "title": "1号高炉, 日报\nExported,2024-02-01 09:00\nDate,Monday\n\n" + CLEAN,
    "units": "时间,顶压,Si\n,kPa,%\n" + ROWS,
    "groups": ",Top,Lab\n" + CLEAN,
    "blank rows": CLEAN.replace("0.45\n", "0.45\n\n , ,\n") + ",,\n",
    "total": CLEAN + "Total,1441.5,0.95\n",
    "header repeated": CLEAN.replace("0.45\n", "0.45\n时间,顶压,Si\n"),
    "spaces and case": " 时间 , 顶压 , SI ,\n" + ROWS.replace(",", ", ").replace("\n", ",\n"),
    "newest first": "si,顶压,t\n0.5,1221,2024-01-31 20:30\n0.45,220.5,2024-01-31 08:00\n",
    "decimal commas": "sep=;\nZeit;顶压;Si\n31.01.2024 08:00;220,5;0,45\n"
    "31.01.2024 20:30;1.221;0,5\n",
    "thousands": CLEAN.replace("1221", '"1,221"'),
    "full width": CLEAN.replace("220.5", "２２０．５"),
    "date and time apart": "Date,Time,顶压,Si\n2024/1/31,8:00,220.5,0.45\n"
    "2024/1/31,20:30,1221,0.5\n",
    "midnight beside the time": "Date,Time,顶压,Si\n1/31/2024 12:00:00 AM,8:00,220.5,0.45\n"
    "1/31/2024 12:00:00 AM,20:30,1221,0.5\n",
    "offset in the name": "Time (UTC-01:30),顶压,Si\n2024-01-31 06:30,220.5,0.45\n"
    "2024-01-31 19:00,1221,0.5\n",
    "long": "tag,time,value\n顶压,2024-01-31 08:00,220.5\nSi,2024-01-31 08:00,0.45\n"
    "SI,2024-01-31 20:30,0.5\n顶压,2024-01-31 20:30,1221\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_users_save_it_reads_like_a_clean_one(form):
    assert plain(read(FORMS[form], BF, Reading(whole=True)).samples) == EXPECTED


def test_windows_1252_is_not_taken_for_gbk():
    described = unit('signals.top_temperature.tag = "Düse °C"')
    content = "Zeit;Düse °C\n31.01.2024 08:00;170,5\n".encode("cp1252")
    assert plain(read(content, described).samples) == {"düse_°c": {FIRST: 170.5}}


def xlsx(**sheets):
    workbook = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(file := io.BytesIO())
    return file.getvalue()


def test_every_sheet_of_a_workbook_is_read_by_its_own_times():
    first, second = datetime(2024, 1, 31, 8), datetime(2024, 1, 31, 20, 30)
    content = xlsx(
        notes=[["Read me"], ["Si is in %"]],
        process=[[], [None, "时间", "顶压"], [None, first, 220.5], [None, second, "1221"]],
        lab=[
            ["Day", "Clock", "Si"],
            [date(2024, 1, 31), time(8), 0.45],
            [date(2024, 1, 31), time(20, 30), 0.5],
        ],
        summary=[["Si"], [0.475]],
    )
    reading = Reading(next_undated=T0)
    assert plain(read(content, BF, reading).samples) == EXPECTED
    assert "sheet 'summary' has no column of dates" in reading.notes[-1]


def test_an_excel_error_is_a_sample_without_a_value():
    content = xlsx(lab=[["Time", "Si"], [datetime(2024, 1, 31, 8), "#DIV/0!"], [SECOND, 0.5]])
    assert plain(read(content).samples) == {"si": {FIRST: None, SECOND: 0.5}}


def test_an_xls_table_without_times_is_consecutive_casts():
    workbook = xlwt.Workbook()
    sheet = workbook.add_sheet("casts")
    for row, cells in enumerate([["", "Si"], [1, 0.4], [2, ""], [3, 0.6], ["Average", 0.5]]):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    workbook.save(file := io.BytesIO())
    casts = read(file.getvalue(), reading=Reading(next_undated=T0)).samples
    assert plain(casts) == {"si": {"2024-03-01T00:00:00Z": 0.4, "2024-03-01T04:00:00Z": 0.6}}
    with pytest.raises(InputError, match="--start"):
        read(file.getvalue())


@pytest.mark.parametrize("text", ["Bad Input", "I/O Timeout", "#DIV/0!", "NaN", "inf", "3 pcs"])
def test_text_among_numbers_is_a_sample_without_a_value(text):
    samples = read(CLEAN.replace("0.45", text), BF).samples
    assert plain(samples)["si"] == {FIRST: None, SECOND: 0.5}


HISTORIANS = {
    "opc_da": "Item,Value,Timestamp,Quality\nSi,0.45,2024-01-31 16:00,192\n"
    "Si,0.9,2024-01-31 17:00,0\n",
    "opc_ua": "NodeId,Value,StatusCode,ServerTimestamp,SourceTimestamp\n"
    "Si,0.45,0,2024-01-31 08:01,2024-01-31 08:00\n"
    "Si,0.9,0x80000000,2024-01-31 09:01,2024-01-31 09:00\n",
    "wincc": '"VarName";"TimeString";"VarValue";"Validity";"Time_ms"\n'
    '"Si";"31.01.2024 16:00:00";0,45;1;45322666666,6667\n'
    '"$RT_OFF$";"31.01.2024 16:30:00";0;2;45322687500\n'
    '"Si";"31.01.2024 17:00:00";0,9;0;45322708333,3333\n"$RT_COUNT$";3;;;\n',
    "aspen": "NAME,IP_TREND_TIME,IP_TREND_VALUE,IP_TREND_QLEVEL\n"
    "Si,31-JAN-24 16:00:00.0,0.45,0\nSi,31-JAN-24 17:00:00.0,0.9,2\n",
}


@pytest.mark.parametrize("scheme", HISTORIANS)
def test_a_historians_log_is_read_with_its_quality(scheme):
    described = unit(f'quality = "{scheme}"', zone="Asia/Shanghai")
    samples = read(HISTORIANS[scheme], described, Reading(whole=True)).samples
    assert plain(samples) == {"si": {FIRST: 0.45, "2024-01-31T09:00:00Z": 0.9}}
    assert plain(read_history(samples, described))["si"] == {
        FIRST: 0.45,
        "2024-01-31T09:00:00Z": None,
    }


def test_a_signals_name_may_be_written_in_words():
    assert list(read_history(read("Time,Top Pressure\n2024-01-31,220\n").samples, unit())) == [
        "top_pressure"
    ]


@pytest.mark.parametrize(
    "content",
    [
        "tag,time,value,OPC Quality\nsi,2024-01-31 08:00,0.9,0",
        "tag,time,value,Good\nsi,2024-01-31 08:00,0.9,False",
        "tag,time,value,Güte\nsi,2024-01-31 08:00,0.9,Bad",
        "time,si,Si [Quality]\n2024-01-31 08:00,0.9,Bad",
    ],
)
def test_a_quality_column_is_found_under_other_names(content):
    described = unit('quality = "opc_da"')
    assert plain(read_history(read(content, described).samples, described)) == {"si": {FIRST: None}}


def test_two_values_for_one_time_are_reported():
    reading = Reading()
    samples = read(CLEAN + "2024-01-31 20:30,1221,0.6\n", BF, reading).samples
    assert plain(samples)["si"][SECOND] == 0.55
    assert reading.notes == ["f: 'si' has several values for one time; their mean counts"]


def test_heats_without_a_number_stay_apart_and_text_erases_nothing():
    rows = [
        "-,2024-03-01 00:00,1",
        "-,2024-03-01 01:00,2",
        "A,2024-03-01 02:00,3",
        "A,2024-03-01 02:00,No Data",
    ]
    heats = read("\n".join(["heat,time,lime", *rows]), unit(kind="eaf")).events
    assert [heat.body["lime"] for heat in heats] == [1, 2, 3]


def test_a_wide_table_may_give_each_tag_a_quality():
    content = "time,si,si quality,s\n2024-01-31 08:00,0.4,Bad,0.02\n"
    history = plain(read_history(read(content).samples, unit()))
    assert history == {"si": {FIRST: None}, "s": {FIRST: 0.02}}


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (HISTORIANS["aspen"], "`quality` in the plant file"),
        ("time,si\n01/02/2024 08:00,0.4\n", "'01/02/2024 08:00' can be read in more than one way"),
        ('time,blast_volume\n2024-01-31,"4,200"\n', "'4,200' may have decimals or thousands"),
        ("time,si,SI\n2024-01-31,0.4,0.5\n", "two columns are called 'si'"),
        ("tapped,analysed,si\n2024-01-31,2024-02-01,0.4\n", "`time_column`"),
        ("time,si\nMonday 3,0.4\n", "column 'time' holds no dates"),
        (
            "time,si,s\n2024-01-30,0.4,0.02\ntime,s,si\n2024-01-31,0.02,0.4\n",
            "row 3: a second header",
        ),
        ("time,si\n2024-01-31,0,4\n", "row 2: the row has more cells than the header"),
        ('time,si\n2024-01-31,"0.4\n' + "2024-01-31,0.4\n" * 30, "line 2: a quotation mark"),
        ("time,si\n1970-01-01 00:00,0.4\n", "row 2, '1970-01-01 00:00': the time is before 1981"),
        ("time,si\n2024-01-30,0.4\n\ntime,s\n2024-01-31,0.02\n", "row 4: a second header"),
        ("time,si\n2024-01-30,0.4\ntime,si,s\n2024-01-31,0.5,0.02\n", "row 3: a second header"),
        ('time,si,note\n2024-01-30,0.4,"cold\n2024-01-31,0.5,', "line 2: a quotation mark"),
        ("Zeit;x\n31.01.2024 08:00;252.100\n", "'252.100' may have decimals or thousands"),
        ("date,cast,si\n2024-01-31,1,0.4\n2024-01-31,2,0.5\n", "several values of 'si' a day"),
        ("time,si\n", "no header with rows of numbers"),
        ("", "is empty"),
        (b"PK\x03\x04 cut off", "cannot be read as Excel"),
    ],
)
def test_what_is_ambiguous_or_broken_is_refused_with_its_cause(content, said):
    with pytest.raises(InputError, match=said):
        read(content)


def test_the_plant_file_settles_what_is_ambiguous():
    described = unit(
        'time_format = "%d-%m-%y %H:%M"\ndecimal = "."\ntime_column = ["x", "sampled"]'
    )
    content = 'reported,sampled,blast_volume\n02-02-24 08:00,01-02-24 08:00,"4,200"\n'
    assert plain(read(content, described).samples) == {
        "blast_volume": {"2024-02-01T08:00:00Z": 4200}
    }


def test_a_row_with_an_unusable_time_is_left_out_and_reported():
    reading = Reading(latest=T0)
    content = CLEAN + "2024-13-45 08:00,1,0.1\n2099-01-01 08:00,1,0.1\n"
    assert plain(read(content, BF, reading).samples) == EXPECTED
    assert list(reading.first_left_out.values()) == [
        "f, row 4, '2024-13-45 08:00'",
        "f, row 5, '2099-01-01 08:00'",
    ]


@pytest.mark.parametrize("chunk_cells", [2, 6, 1000])
@pytest.mark.parametrize("direction", [1, -1])
def test_the_repeated_autumn_hour_is_told_apart_by_order(monkeypatch, chunk_cells, direction):
    monkeypatch.setattr(tables, "CHUNK_CELLS", chunk_cells)
    clocks = ["01:30", "02:00", "02:30", "02:00", "02:30", "03:00"]
    rows = [f"2024-10-27 {clock},{n}\n" for n, clock in enumerate(clocks)]
    samples = read("time,x\n" + "".join(rows[::direction]), unit(zone="Europe/Berlin")).samples
    assert samples["x"].value.tolist() == [0, 1, 2, 3, 4, 5]
    assert list(plain(samples)["x"])[::5] == ["2024-10-26T23:30:00Z", "2024-10-27T02:00:00Z"]


@pytest.mark.parametrize("to_utc", [None, LiveTimes(LATEST).to_utc], ids=["file", "post"])
@pytest.mark.parametrize(("first", "second"), [([2, 2], [3, 3]), ([2, 2], [3]), ([2], [2])])
def test_a_row_that_is_written_twice_is_not_the_second_pass_of_its_hour(to_utc, first, second):
    hours = {"01": [1], "02": first + second, "03": [4]}
    rows = [f"2024-10-27 {hour}:00,{x}\n" for hour, values in hours.items() for x in values]
    reading = Reading(whole=True, to_utc=to_utc)
    samples = read("time,x\n" + "".join(rows), unit(zone="Europe/Berlin"), reading).samples
    assert samples["x"].value.tolist() == [1, first[0], second[0], 4]


@pytest.mark.parametrize("moment", ["2024-10-27 02:30", "2024-03-31 02:30"])
def test_a_lone_time_in_a_clock_change_is_not_guessed(moment):
    with pytest.raises(InputError, match="needs its UTC offset"):
        read(f"time,x\n{moment},1\n", unit(zone="Europe/Berlin"))


def test_a_later_row_settles_the_order_of_day_and_month(monkeypatch):
    monkeypatch.setattr(tables, "CHUNK_CELLS", 4)
    content = "time,x\n" + "".join(f"{day:02}/02/2024,{day}\n" for day in range(1, 14))
    assert plain(read(content).samples)["x"]["2024-02-01T00:00:00Z"] == 1


def test_heats_keep_their_number_and_text():
    content = xlsx(
        heats=[["Heat", "Time", "Grade", "Lime"], [12, datetime(2024, 3, 1), "Q235", 2.5]]
    )
    [heat] = read(content, unit(kind="eaf")).events
    assert (heat.key, heat.time, heat.body) == ("12", T0, {"grade": "Q235", "lime": 2.5})


def test_a_workbook_that_would_take_too_much_memory_is_refused():
    workbook = openpyxl.Workbook()
    workbook.active["A1"], workbook.active["XFD5000"] = "time", 1
    workbook.save(far_apart := io.BytesIO())
    with pytest.raises(TooLargeError, match="spans more than"):
        read(far_apart.getvalue())
    with zipfile.ZipFile(padded := io.BytesIO(xlsx()), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", bytes(3 << 20))
    with pytest.raises(TooLargeError, match="unpacks to more than 2 MB"):
        read(padded.getvalue(), reading=Reading(Limits(unpacked_bytes=2 << 20)))


CELLS = st.sampled_from(
    [
        "time",
        "si",
        "tag",
        "value",
        "quality",
        "heat",
        "",
        '"',
        "2024-01-31",
        "1/2/24",
        "0,5",
        "1",
        "8:00",
        "é",
    ]
)


@given(st.lists(st.lists(CELLS, max_size=4), max_size=5), st.sampled_from(["eaf", "blast_furnace"]))
def test_any_table_is_read_in_time_order_or_refused_clearly(rows, kind):
    try:
        batch = read("\n".join(map(";".join, rows)), unit(kind=kind), Reading(next_undated=T0))
    except InputError as error:
        assert 0 < len(str(error)) < 500
    else:
        assert all((each.time[1:] > each.time[:-1]).all() for each in batch.samples.values())


@pytest.mark.parametrize("tag", ["vië_mégô", "葛纲涸告葛纲涸告"])
def test_utf_8_is_not_taken_for_another_encoding_where_no_tag_is_known(tag):
    text = f"time,tag,value\n2024-03-01 08:00,{tag},221.5\n2024-03-01 08:01,{tag},222.5\n"
    assert list(read(text).samples) == [tag]
