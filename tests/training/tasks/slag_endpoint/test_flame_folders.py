from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from PIL import ExifTags, Image

from tests.flames import CAMERA, frame, read, reading, saved, write
from tuyere_models.core.times import HOUR, milliseconds
from tuyere_training.pipeline.records import Selection
from tuyere_training.simulators.histories import START
from tuyere_training.tasks.slag_endpoint.flame_folders import stage_named, time_in


def test_a_folder_as_users_keep_it_reads_like_a_clean_one(tmp_path):
    pictures = [saved(CAMERA.picture(second), "PNG") for second in range(5)]
    clean = [
        "b2/early/1.png",
        "b2/early/2.png",
        "b2/middle/3.png",
        "b2/endpoint/4.png",
        "b10/early/5.png",
    ]
    kept = [
        "b2/Early/frame9.PNG",
        "b2/Early/frame10.JPEG",
        "b2/2 MIDDLE/a.jpg",
        "b2/End Point/a.png",
        "b10/early/x.png",
    ]
    litter = [
        "Thumbs.db",
        "b2/.DS_Store",
        "b2/Early/._frame9.PNG",
        "__MACOSX/b2/x.jpg",
        "b2/notes.txt",
        "b2/Early/cut.jpg",
        "b2/cover.jpg",
    ]
    plain = read(write(tmp_path / "a", dict(zip(clean, pictures, strict=True))))
    files = dict(zip(kept, pictures, strict=True)) | dict.fromkeys(litter, frame(0)[:900])
    messy = read(write(tmp_path / "b", files))
    assert messy.events == plain.events == read(tmp_path / "b/b2", tmp_path / "b/b10").events
    assert [event.body["reading"] for event in plain.events] == [
        [0, *reading(each)[1:]] for each in pictures
    ]
    left_out = " ".join(text for heading, text in messy.summary if heading == "Left out")
    assert "cut.jpg: the frame is cut off" in left_out and "cover.jpg" in left_out


@pytest.mark.parametrize(
    ("name", "later"),
    [
        ("20260301T080509", 0),
        ("cam2_2026-03-01_08-05-09", 0),
        ("IMG_20260301_080509_250", 250),
        ("20260301080509250", 250),
        ("Screenshot 2026-03-01 at 08.05.09", 0),
        ("2026-03-01T00-05-09Z", 0),
        ("2026-03-01T010509+0100", 0),
        ("1772323509", 0),
        ("flame-1772323509250", 250),
        ("frame_000123", None),
        ("01-03-2026 08-05-09", None),
        ("20261301_080509", None),
    ],
)
def test_a_time_is_read_from_a_name_where_it_is_beyond_doubt(name, later):
    zone = ZoneInfo("Asia/Shanghai")
    taken = milliseconds(datetime(2026, 3, 1, 8, 5, 9, tzinfo=zone))
    assert time_in(name, zone) == (None if later is None else taken + later)


def test_exif_gives_the_time_where_the_name_does_not(tmp_path):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2024:01:01 01:00:00"
    exif[ExifTags.Base.Orientation] = 3
    [event] = read(write(tmp_path, {"1/early/a.jpg": saved(CAMERA.picture(0), exif=exif)})).events
    assert (event.time, event.body["dated"]) == (START + HOUR, True)
    broken = saved(CAMERA.picture(0), exif=b"Exif\0\0nonsense")
    assert not read(write(tmp_path, {"1/early/a.jpg": broken})).events[0].body["dated"]


def test_a_class_that_is_a_number_keeps_its_name():
    named = [stage_named(each) for each in ("1150", "03_end-point", "Late")]
    assert named == ["1150", "endpoint", "Late"]


def test_blows_are_selected_whole_and_a_reused_number_is_another_blow(tmp_path):
    names = [f"day{d}/1/early/2024010{d}T0{h}0000.jpg" for d in (1, 2) for h in (1, 2)]
    write(tmp_path, dict.fromkeys(names, frame(0)))
    assert len({event.key for event in read(tmp_path).events}) == 2
    later = read(tmp_path, selection=Selection(start=START + 2 * HOUR))
    assert [(event.time - START) // HOUR for event in later.events] == [25, 26]
