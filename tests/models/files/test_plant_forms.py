"""Tables in the forms that historians, recorders and control rooms write, in several languages."""

import io
import re
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest
import xlwt

from tests.plants import plain, read, unit
from tuyere_models.core.errors import InputError
from tuyere_models.data.history import read_history
from tuyere_models.files import tables
from tuyere_models.files.source import Reading

PLANT = 'quality = "opc_da"\nsignals.top_pressure.tag = ["PI7", "top_pressure", "炉顶压力"]\n'
SHORT = {"top_pressure": "p", "blast_pressure": "b", "si": "si", "blast_temperature": "t"}


def served(content, settings="", reading=None):
    """Each good value in May 2024, as "signal day hour:minute value". A / in text ends a line."""
    if isinstance(content, str):
        content = content.replace(" / ", "\n")
    described, reading = unit(PLANT + settings), reading or Reading(whole=True)
    history = plain(read_history(read(content, described, reading).samples, described))
    return ", ".join(
        f"{short} {at.removeprefix('2024-05-')[:8].replace('T', ' ')} {value:g}"
        for name, short in SHORT.items()
        for at, value in history.get(name, {}).items()
        if value is not None
    )


OWN_TIMES = "p 14 08:00 201, p 14 08:10 202, si 14 08:05 0.4"
NIGHT = "p 14 22:00 201, p 14 23:00 202, p 15 00:00 203, p 15 01:00 204"
BOTH = "p 14 08:00 201, b 14 08:00 351"
ONE_BAD = "p 14 08:00 201, si 14 08:00 0.4, si 14 09:00 0.5"
SAMPLED = "si 14 06:10 0.4, si 14 23:50 0.5"
ONE = "p 14 14:30 201"
D = "2024-05-14"

FORMS = {
    OWN_TIMES: [
        f"Zeit;PI7;Zeit.1;Si / {D} 08:00;201;{D} 08:05;0,4 / {D} 08:10;202;;",
        f"PI7 Time,PI7 ValueY,,Si Time,Si / {D} 08:00,201,,{D} 08:05,0.4 / {D} 08:10,202",
        f"炉顶压力时间,炉顶压力,Si时间,Si / {D} 08:00,201,{D} 08:05,0.4 / {D} 08:10,202,,",
        f"PI7|Tid|Si|Tid / 201|{D} 08:00|0.4|{D} 08:05 / 202|{D} 08:10||",
        f",PI7,,Si / {D} 08:00,201,{D} 08:05,0.4 / {D} 08:10,202,,",
        f"PI7,,Si, / Time,Value,Time,Value / {D} 08:00,201,{D} 08:05,0.4 / {D} 08:10,202,,",
        f"Date,Time,PI7,Date,Time,Si / {D},8:00,201,{D},8:05,0.4 / {D},8:10,202,,,",
        f"Fecha,Hora 1,PI7,Hora 2,Si / {D},8:00,201,8:05,0.4 / {D},8:10,202,,",
        f"Tag,Time,Value,Tag,Time,Value / PI7,{D} 08:00,201,Si,{D} 08:05,0.4 / PI7,{D} 08:10,202",
        "t1,PI7,t2,Si / 1715673600000,201,1715673900000,0.4 / 1715674200000,202,,",
        f"Serie;Horodatage;Mesure / PI7;{D} 08:00;201 / PI7;{D} 08:10;202 / Si;{D} 08:05;0,4",
        "Kanal;Zeit;Wert / " + f"x;{D} 07:00;1 / " * 250
        + f"PI7;{D} 08:00;201 / PI7;{D} 08:10;202 / Si;{D} 08:05;0,4",
    ],
    NIGHT: [
        f"日期,时间,PI7 / {D},22:00,201 / {D},23:00,202 / {D},0:00,203 / 2024-05-15,1:00,204",
        f"Datum;Uhrzeit;PI7 / {D};22:00;201 / {D};23:00;202 / {D};24:00;203 / {D};01:00;204",
        f"time,PI7 / {D} 22:00,201 / {D} 23:00,202 / {D} 00:00,203 / {D} 01:00,204",
        f"time,PI7 / {D} 22:00,201 / {D} 23:00,202 / {D} 24:00,203 / {D} 01:00,204",
        f"time,PI7 / {D} 01:00,204 / {D} 00:00,203 / {D} 23:00,202 / {D} 22:00,201",
        "Дата;Время;PI7 / 14.05.2024;22:00;201 / ;23:00;202 / ;0:00;203 / ;1:00;204",
        f'Day,Clock,PI7 / {D},10 PM,201 / 〃,11 PM,202 / 2024-05-15,12 AM,203 / 〃,1 AM,204',
        f"Date,Hour,PI7 / {D},22,201 / {D},23,202 / {D},24,203 / 2024-05-15,1,204",
        f"Datum;Zeit;PI7 / {D};22.00;201 / {D};23.00;202 / {D};0.00;203 / {D};1.00;204",
        f"Date,Time,PI7 / {D},2200,201 / {D},2300,202 / {D},0,203 / {D},100,204",
        "Date,Time,PI7 / 14.05.24,22:00,201 / 14.05.24,23:00,202 / 14.05.24,0:00,203 / "
        "15.05.24,1:00,204 / 31.05.99,,",
        "Aika;PI7 / 45426,916667;201 / 45426,958333;202 / 45427;203 / 45427,041667;204",
        f"time,PI7 / {D} 22:00,201 / 23:00,202 / 00:00,203 / 01:00,204",
        f"time,PI7 / {D}, / 22:00,201 / 23:00,202 / 2024-05-15, / 00:00,203 / 01:00,204",
        "2号高炉日报 2024年5月14日 / 时间,PI7 / 22时,201 / 23时,202 / 0时,203 / 1时,204",
        "Journal du 14 mai 2024;Imprimé le 16/05/2024 / Heure;PI7 / 22h00;201 / 23h00;202 / "
        "00h00;203 / 01h00;204",
        "Report date:,14/05/2024 /  / Time,PI7 / 22:00,201 / 23:00,202 / 0:00,203 / 1:00,204",
        f"tag,time,value / PI7,{D} 22:00,201 / x,{D} 22:00,1 / PI7,{D} 23:00,202 / "
        f"PI7,{D} 00:00,203 / x,{D} 00:00,1 / PI7,{D} 01:00,204",
    ],
    "p 14 04:00 201, p 14 22:00 202, p 15 04:00 203": [
        f"Date,Time,PI7 / 2024-05-13,04:00,201 / {D},22:00,202 / {D},04:00,203",
    ],
    # Rows in no order, newest first, or there twice do not cross midnight.
    "p 14 02:00 202, p 14 22:00 201, p 15 01:00 203": [
        f"time,PI7 / {D} 22:00,201 / {D} 02:00,202 / 2024-05-15 01:00,203",
        f"time,PI7 / 2024-05-15 01:00,203 / {D} 22:00,201 / {D} 02:00,202",
        "time,PI7 / " + f"{D} 02:00,202 / {D} 22:00,201 / " * 2 + "2024-05-15 01:00,203",
    ],
    "p 14 06:00 201, p 14 21:00 202, p 14 22:00 203": [
        f"time,PI7 / {D} 22:00,203 / {D} 21:00,202 / {D} 06:00,201",
        f"Date,Time,PI7 / {D},22:00,203 / ,21:00,202 / ,06:00,201",
    ],
    "p 14 00:00 201, p 14 12:00 202": [f"time,PI7 / {D} 12:00,202 / {D} 00:00,201"],
    # Nor does a row that was typed late, where another date begins at its hour.
    "p 13 02:00 201, p 13 20:00 202, p 14 02:00 203, p 14 08:00 204, p 14 20:00 205": [
        f"time,PI7 / 2024-05-13 02:00,201 / 2024-05-13 20:00,202 / {D} 08:00,204 / "
        f"{D} 20:00,205 / {D} 02:00,203",
    ],
    "p 13 22:00 201, p 14 02:00 202, p 14 06:00 203, p 14 10:00 204": [
        "time,PI7 / 2024-05-13 22:00,201 / 2024-05-13 02:00,202 / 2024-05-13 06:00,203 / "
        f"{D} 06:00,203 / {D} 10:00,204",
    ],
    SAMPLED: [
        f"Zeitstempel;Probenahme;Si / {D} 07:00;{D} 06:10;0,4 / 2024-05-15 00:20;{D} 23:50;0,5",
        f"录入时间,时间,Si / {D} 07:00,{D} 06:10,0.4 / 2024-05-15 00:20,{D} 23:50,0.5",
        f"Timestamp,Sampled at,Si / {D} 07:00,06:10,0.4 / 2024-05-15 00:20,23:50,0.5",
        f"Entry date,Entry time,Sample date,Sample time,Si / {D},7:00,{D},6:10,0.4 / "
        f"2024-05-15,0:20,{D},23:50,0.5",
        f"Time,Time UTC,Calibrated,Si / {D} 06:10,{D} 06:10,2024-01-02 10:00,0.4 / "
        f"{D} 23:50,{D} 23:50,2024-01-02 10:00,0.5",
        f"time,Cast duration,Si / {D} 06:10,02:10,0.4 / {D} 23:50,20:55,0.5",
        f"Timestamp,Sampled,Si / 2024-05-21 09:00,{D} 06:10,0.4 / 2024-05-21 09:05,{D} 23:50,0.5",
        f"Date,Time,Timestamp,Si / {D},6:10,{D} 06:10,0.4 / {D},23:50,{D} 23:50,0.5",
        f"time,Si / {D} 06:10,<0.40 / {D} 23:50,> 0.5 %",
        f"time;Si / {D} 06:10;＜0,4 / {D} 23:50;0,5",
    ],
    ONE_BAD: [
        f"time,PI7,Sts_0,Si,Sts_1 / {D} 08:00,201,,0.4, / {D} 09:00,201,E,0.5,",
        f"time,PI7,Sts_0,Si,Sts_1,x,Sts_2 / {D} 08:00,201,,0.4,,0,U / {D} 09:00,201,S,0.5,,0,U",
        f"Zeit;PI7;Zust 1;Si;Zust 2 / {D} 08:00;201;;0,4; / {D} 09:00;201;U;0,5;",
        f"time,PI7,状态,Si,状态 / {D} 08:00,201,正常,0.4,正常 / {D} 09:00,201,故障,0.5,正常",
        f"time,PI7,Status,Si,Status / {D} 08:00,201,192,0.4,192 / {D} 09:00,201,0,0.5,192",
        f"time,Q1,PI7,Q2,Si / {D} 08:00,Good,201,Good,0.4 / {D} 09:00,Bad,201,Good,0.5",
        f"time,PI7,Si,Qualité PI7 / {D} 08:00,201,0.4,Bon / {D} 09:00,201,0.5,Mauvais",
        f"time,PI7,Si,PI7_Sts / {D} 08:00,201,0.4, / {D} 09:00,201,0.5,Stale",
        f",PI7,,Si, / Time,Value,Quality,Value,Quality / {D} 08:00,201,192,0.4,192 / "
        f"{D} 09:00,201,24,0.5,192",
        f"Tag;Zeit;Wert;Zustand / PI7;{D} 08:00;201;gut / PI7;{D} 09:00;201;gestört / "
        f"Si;{D} 08:00;0,4;gut / Si;{D} 09:00;0,5;gut",
    ],
    BOTH: [
        f"Time,Top,Blast, / ,Pressure,Pressure,Flow / ,kPa,kPa,m³/min / {D} 08:00,201,351,1",
        f",Pressure, / Time,Top,Blast / {D} 08:00,201,351",
        f"时间,炉顶,炉顶,Blast / ,温度,压力,pressure / {D} 08:00,150,201,351",
        f"Time,PI7,,Blast pressure, / ,SP,PV,SP,PV / {D} 08:00,1,201,2,351",
        f"Modell;R1 /  / ;Kanal;1;2 / ;Messstelle;PI7;Blast pressure / ;Einheit;kPa;kPa / "
        f";Bereich;400;600 / Datum;Zeit;; / {D};08:00;201;351",
        f"Time,PI7,Soll,Blast pressure,Soll / {D} 08:00,201,1,351,2",
        f"Time,PI7,Blast pressure / {D} 08:00,0.201 MPa,3.51bar",
        f"Time;PI7;Blast pressure / {D} 08:00;201,0 kPa;'+351",
        f"Time,PI7,Blast pressure,Status / {D} 08:00,201,351,Good / {D} 09:00,1,2,Bad",
        f"Time,PI7,Blast pressure,PI7 state / {D} 08:00,201,351,Auto",
        f"Time,PI7,Blast pressure,Quality,OPCQuality / {D} 08:00,201,351,0,192",
        f"Time;PI7;Blast pressure / {D} 08:00;2 010 hPa;351",
        f"Time,PI7,Blast pressure,Status,Tapping / {D} 08:00,201,351,Running,false",
        f"Time,PI7,Blast pressure / {D} 08:00,200,351 / {D} 08:00,-9999, / {D} 08:00,202,No Data",
    ],
    ONE: [
        f"when,PI7 / {cell},201"
        for cell in (
            "2024. 5. 14. 오후 2:30:00",
            "2024년 5월 14일 14시 30분",
            "2024/05/14 午後 02:30",
            "14/5/2024 2:30:00 p. m.",
            "14/05/2024 2:30 CH",
            "14. Mai 2024 14:30 Uhr",
            "martes 14 de mayo de 2024 14:30",
            "14 мая 2024 г. 14:30",
            '"Tuesday, May 14th, 2024 2:30 PM"',
            "14.5.2024 14.30.00",
            "14-MAY-24 02.30.00.000000 PM",
            "20240514 14:30",
            "Tue May 14 14:30:00 2024",
            "2024-05-14 22:30 UTC+8",
            "1715697000",
            "1715697000000000",
        )
    ],
}  # fmt: skip


@pytest.mark.parametrize("chunk_cells", [1, 1000])
@pytest.mark.parametrize(
    ("content", "expected"),
    [pytest.param(c, expected, id=c[:50]) for expected, each in FORMS.items() for c in each],
)
def test_a_table_is_read_as_its_plant_means_it(monkeypatch, content, expected, chunk_cells):
    monkeypatch.setattr(tables, "CHUNK_CELLS", chunk_cells)
    assert served(content) == expected


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (f"Time,Näyte,Si / {D} 07:00,{D} 06:10,0.4", "'time' and 'näyte'.*`time_column`"),
        (f"Time,Näyte,Si / {D} 07:00,06:10,0.4", "'time' and 'näyte'.*`time_column`"),
        (f"Time,PI7,Sample time,Si / {D} 07:00,201,{D} 06:10,0.4", "`time_column`"),
        (f"Time,Sample time,PI7 / {D} 07:00,{D} 06:10,201", "`time_column`"),
        (
            "Time,Sample time,Si / " + " / ".join(f"{D} 07:0{n},{D} 06:10,0.4" for n in range(3)),
            "`time_column`",
        ),
        (f"Time,Device,PI7 / {D} 07:00,a,201 / {D} 07:01,b,202", "'a' and 'b' in column 'device'"),
        (
            "tag,time,value,Anturi / "
            + " / ".join(f"PI7,{D} 07:0{n},20{n},{name}" for name in "ab" for n in range(3)),
            "column 'anturi'",
        ),
        (f"From {D} to 2024-05-16 / Time,PI7 / 08:00,201", "give the table a column of dates"),
        ("Log of 03/05/2024 / Time,PI7 / 08:00,201", "in the title.*`time_format`"),
        (f"Printed {D} / Time,PI7 / 08:00,201", "holds no dates"),
        (
            f"Date,Time,PI7 / {D},20:00,201 / {D},04:00,202 / {D},12:00,203 / {D},19:00,204",
            "of their start or of their end",
        ),
        (f"Date,Time,PI7 / {D},22:00,201 / 2024-05-41,23:00,202", "row 3.*cannot be read"),
    ],
)
def test_what_could_mean_two_things_is_refused_by_name(content, said):
    with pytest.raises(InputError, match=said):
        served(content)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (f"time,PI7,Si,Status / {D} 08:00,201,0.4,3", "'status' was not taken for"),
        (f"time,PI7,Checked / {D} 08:00,201,2023-01-05 10:00", "'checked' holds"),
        (f"time,PI7, / {D} 08:00,201,E", "column 3 has no name"),
        (f"time,PI7 / {D} 08:00,201 °C", "cells of 'pi7' were not read"),
    ],
)
def test_a_column_that_is_set_aside_is_named(content, said):
    served(content, reading=(reading := Reading()))
    assert any(said in note for note in reading.notes), reading.notes


@pytest.mark.parametrize(
    ("names", "usual", "odd", "is_kept", "said"),
    [
        ("Si,Remark", "OK", "high Si", True, "'remark' holds text"),
        ("Si,x,Status", "1,OK", "1,Fail", True, "'status' was not taken"),
        ("Si,Status", "OK", "Off spec", True, "'status' has words .* 'Off spec'.* kept"),
        ("Si,Stove 1,x,Stove 2", "OK,1,OK", "Fault,1,OK", True, "'stove_1' holds text"),
        ("Si,Si state", "", "HI", True, "taken from 'si_state'"),
        ("Si,Si state", "", "No alarm", True, "'No alarm'"),
        ("Si,Shift", "", "D", True, "'shift' holds text"),
        ("Si,Check", "Good", "2 ladles", True, "'2 ladles'"),
        ("Si,Check", "Good", "Comm Fail", False, "taken from 'check'"),
        ("Si,Status", "OK", "Error", False, "taken from 'status'"),
        ("Si,Sts", "", "D", False, "taken from 'sts'"),
        ("Si,Quality", "Good", "Odd", False, "'quality' has words .* 'Odd'.* bad"),
        ("Value,Alarm,Tag", "OK,Si", "HIHI,Si", True, "'alarm' was not read"),
        ("Value,State,Tag", "OK,Si", "HIHI,Si", True, "taken from 'state'"),
        ("Value,Status,Tag", "OK,Si", "Shutdown,Si", False, "'Shutdown'"),
    ],
)
def test_a_text_voids_a_value_only_as_its_quality_and_the_column_is_named(
    names, usual, odd, is_kept, said
):
    rows = [f"{D} 0{n}:00,0.{n},{cells}" for n, cells in enumerate([usual, usual, odd], 4)]
    found = served(" / ".join([f"Time,{names}", *rows]), reading=(reading := Reading()))
    assert found == "si 14 04:00 0.4, si 14 05:00 0.5" + ", si 14 06:00 0.6" * is_kept
    assert any(re.search(said, note) for note in reading.notes), reading.notes


def test_the_plant_file_chooses_between_two_times():
    content = f"Time,Näyte,Si / {D} 07:00,06:10,0.4 / 2024-05-15 00:20,23:50,0.5"
    assert served(content, 'time_column = ["Time", "Näyte"]') == SAMPLED
    assert served(content, 'time_column = "Time"') == "si 14 07:00 0.4, si 15 00:20 0.5"


@pytest.mark.parametrize(
    ("tag", "name", "cells"),
    [
        ("PI7", "Probe calibrated", ["2024-03-10 09:00"] * 4),
        ("Si", "Probe calibrated", ["2024-03-10 09:00"] * 4),
        ("PI7", "Last sample time", [f"{D} 00:10"] * 2 + [f"{D} 04:15"] * 2),
        ("Unmapped", "Letzte Probe", [f"{D} 00:10"] * 2 + [f"{D} 04:15"] * 2),
        ("Si", "Sample prep time", ["00:10", "00:12", "00:09", "00:10"]),
        ("Si", "Kesto", ["00:50", "00:55", "00:45", "00:50"]),
    ],
)
def test_a_column_that_does_not_move_with_the_time_does_not_date_the_rows(tag, name, cells):
    rows = [f"{D} 0{2 * n + 1}:00,{n},{cell}" for n, cell in enumerate(cells)]
    [values] = plain(read("\n".join([f"time,{tag},{name}", *rows]), unit(PLANT)).samples).values()
    assert values == {f"{D}T0{2 * n + 1}:00:00Z": n for n in range(4)}


@pytest.mark.parametrize(("name", "hour"), [("SourceTimestamp", "08"), ("Source Time", "06")])
def test_only_opc_uas_own_name_makes_a_time_utc(name, hour):
    samples = read(f"{name},si\n{D} 08:00,0.4", unit(zone="Europe/Berlin")).samples
    assert plain(samples) == {"si": {f"{D}T{hour}:00:00Z": 0.4}}


def test_a_header_gives_units_and_descriptions():
    reading = Reading()
    read(f"time,A1,A2\n,Top gas,Hot blast\n,bar,°C\n{D} 08:00,2,1100", reading=reading)
    assert reading.units == {"a1": "bar", "a2": "°C"}
    assert reading.descriptions == {"a1": "Top gas", "a2": "Hot blast"}


def workbook(rows, title="Sheet", clock_format=None, from_1904=False):
    book = openpyxl.Workbook()
    book.active.title = title
    if from_1904:
        book.epoch = datetime(1904, 1, 1)
    for row in rows:
        book.active.append(row)
        if clock_format:
            book.active.cell(book.active.max_row, 2).number_format = clock_format
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("clock_format", ["h:mm", "[h]:mm", "General"])
@pytest.mark.parametrize("from_1904", [False, True])
def test_excels_hours_may_reach_24_and_pass_it(clock_format, from_1904):
    rows = [[None if n else date(2024, 5, 14), (22 + n) / 24, 201 + n] for n in range(4)]
    content = workbook([["Date", "Time", "PI7"], *rows], "Log", clock_format, from_1904)
    assert served(content) == NIGHT


def test_a_daily_sheet_is_dated_by_its_tab_or_a_cell_above_it():
    rows = [["Time", "PI7"], [time(14, 30), 201]]
    assert served(workbook(rows, "14.05.2024")) == ONE
    assert served(workbook([["Datum", date(2024, 5, 14)], *rows])) == ONE


def test_day_numbers_count_from_1904_where_the_workbook_says_so():
    number = (datetime(2024, 5, 14, 14, 30) - datetime(1904, 1, 1)) / timedelta(days=1)
    rows = [["Time", "PI7"], [number, 201]]
    old = xlwt.Workbook()
    old.dates_1904, sheet = True, old.add_sheet("log")
    for row, cells in enumerate(rows):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    old.save(file := io.BytesIO())
    assert served(file.getvalue()) == served(workbook(rows, from_1904=True)) == ONE


@pytest.mark.parametrize("chunk_cells", [1, 1000])
def test_a_heats_latest_probe_counts_wherever_its_row_stands(monkeypatch, chunk_cells):
    monkeypatch.setattr(tables, "CHUNK_CELLS", chunk_cells)
    content = f"heat;time;tap_temperature\n1;{D} 08:50;1640\n2;{D} 09:40;1650\n1;{D} 08:40;1590"
    heats = read(content, unit(kind="eaf")).events
    assert [heat.body["tap_temperature"] for heat in heats] == [1640, 1650]
