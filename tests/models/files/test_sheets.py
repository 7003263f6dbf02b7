"""From bytes to text."""

import pytest

from tests.plants import read, unit
from tuyere_models.core.errors import InputError
from tuyere_models.files.data_summary import DataSummary
from tuyere_models.files.source import Reading
from tuyere_models.plant.unit import fold

UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
CHINESE = ["顶压", "硅", "BF1.冷风流量", "炉顶温度℃", "上上部 °C"]
WESTERN = ["T °C", "Düse °C", "Wind Nm³/h", "Température"]
NAMES = [
    *((encoding, name) for encoding in [*UNICODE, "gbk"] for name in CHINESE),
    *((encoding, name) for encoding in ["utf-8", "cp1252"] for name in WESTERN),
]
SECONDS = [f"{1_700_000_000 + n}" for n in range(60_000)]


def table(name, rows=1):
    return f'"time","{name}",quality\r\n' + "".join(
        f"{time},1220.125,Good\r\n" for time in SECONDS[:rows]
    )


@pytest.mark.parametrize(("encoding", "name"), NAMES)
@pytest.mark.parametrize("rows", [1, 5000])
def test_each_promised_encoding_is_found_from_one_name_in_the_header(encoding, name, rows):
    samples = read(table(name, rows).encode(encoding), reading=Reading(whole=True)).samples
    assert {tag: len(each) for tag, each in samples.items()} == {fold(name): rows}


@pytest.mark.parametrize("encoding", [*UNICODE, "gbk", "cp1252"])
def test_the_only_name_that_is_not_ascii_may_come_after_a_megabyte(encoding):
    name = "Düse °C" if encoding == "cp1252" else "顶压"
    rows = [f"{time},top_pressure,220\n" for time in SECONDS]
    text = "".join(["time,tag,value\n", *rows, f"{SECONDS[0]},{name},1\n"])
    assert set(read(text.encode(encoding)).samples) == {"top_pressure", fold(name)}


@pytest.mark.parametrize("encoding", [*UNICODE, "gbk"])
def test_one_chinese_tag_may_stand_in_every_row_among_english_words(encoding):
    rows = [f"{time},Furnace.Top.顶压,220,Good\n" for time in SECONDS[:5000]]
    content = "".join(["time,tag,value,quality\n", *rows]).encode(encoding)
    assert list(read(content).samples) == ["furnace.top.顶压"]


def test_a_log_that_a_power_cut_has_padded_with_zero_bytes_is_read():
    assert list(read(table("si").encode() + bytes(4096)).samples) == ["si"]


@pytest.mark.parametrize("encoding", UNICODE)
@pytest.mark.parametrize("name", ["si", "顶压"])
def test_unicode_needs_no_note(encoding, name):
    read(table(name).encode(encoding), reading=(reading := Reading()))
    assert reading.notes == []


@pytest.mark.parametrize(("encoding", "name"), [("cp1251", "Давление"), ("big5", "頂壓")])
def test_a_guess_that_may_be_wrong_is_noted_and_the_plant_file_overrules_it(encoding, name):
    content, guessed, told = table(name).encode(encoding), Reading(), Reading()
    read(content, reading=guessed)
    assert "is a guess" in guessed.notes[0] and "`encoding`" in guessed.notes[0]
    assert list(read(content, unit(f'encoding = "{encoding}"'), told).samples) == [fold(name)]
    assert told.notes == []


def test_gbk_that_is_also_valid_utf_8_feeds_no_signal_and_is_reported():
    described, reading = unit('signals.carbon.tag = "碳"'), Reading()
    summary = DataSummary(described)
    summary.add(read(table("碳").encode("gbk"), described, reading))
    assert summary.found() == [] and len(summary.unmapped(reading)) == 1


def test_a_utf_8_byte_order_mark_outranks_the_plant_file():
    content = table("顶压").encode("utf-8-sig")
    assert list(read(content, unit('encoding = "gbk"')).samples) == ["顶压"]


@pytest.mark.parametrize(
    ("content", "settings", "said"),
    [
        (table("顶压", 10_000).encode() + "合计".encode("gbk"), "", "is not all utf-8 text"),
        (table("顶压").encode("gbk"), 'encoding = "utf-8"', "is not all utf-8 text"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "", "is not a CSV, Excel or Parquet file"),
    ],
    ids=["two encodings", "another than stated", "no text"],
)
def test_bytes_that_do_not_fit_the_encoding_are_refused(content, settings, said):
    with pytest.raises(InputError, match=said):
        read(content, unit(settings))
