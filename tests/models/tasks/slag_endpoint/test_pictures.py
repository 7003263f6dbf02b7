import contextlib
import struct
import zlib
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image
from scipy import stats

from tests.flames import CAMERA, END, UNIT, frame, model, reading, saved
from tuyere_models.core.errors import InputError, TooLargeError
from tuyere_models.runtime.task import Question
from tuyere_models.tasks.slag_endpoint import colour
from tuyere_models.tasks.slag_endpoint.pictures import GRID, open_picture, small_copy
from tuyere_models.tasks.slag_endpoint.track import Track
from tuyere_training.simulators.histories import START

SCENES = {"early": 120, "middle": END - 900, "endpoint": END + 200}


def png(width, height, depth, rows):
    """An RGB file, written by hand since Pillow writes none of 16 bits."""

    def chunk(name, content):
        return struct.pack(
            f">I4s{len(content)}sI", len(content), name, content, zlib.crc32(name + content)
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


def sixteen_bits(picture):
    levels = (np.asarray(picture).astype(int) * 257).astype(">u2")
    return png(*picture.size, 16, b"".join(b"\0" + row.tobytes() for row in levels))


def turned(picture, kind, orientation, undone_by):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return saved(picture.transpose(undone_by), kind, exif=exif)


def with_alpha(picture, alpha):
    return Image.merge("RGBA", [*picture.split(), Image.new("L", picture.size, alpha)])


FORMS = {
    "jpeg": saved,
    "progressive": lambda p: saved(p, progressive=True),
    "cmyk": lambda p: saved(p.convert("CMYK")),
    "opaque alpha": lambda p: saved(with_alpha(p, 255), "PNG"),
    "half alpha": lambda p: saved(with_alpha(p, 128), "PNG"),
    "palette": lambda p: saved(p.quantize(256), "PNG"),
    "palette with alpha": lambda p: saved(p.quantize(256), "PNG", transparency=b"\x80" * 256),
    "16 bits": sixteen_bits,
    "exif 3": lambda p: turned(p, "JPEG", 3, Image.Transpose.ROTATE_180),
    "exif 6": lambda p: turned(p, "JPEG", 6, Image.Transpose.ROTATE_90),
    "exif 8 in png": lambda p: turned(p, "PNG", 8, Image.Transpose.ROTATE_270),
    "1080p": lambda p: saved(p.resize((1920, 1080))),
    "odd size": lambda p: saved(p.resize((1283, 957))),
    "large png": lambda p: saved(p.resize((701, 523)), "PNG", compress_level=1),
    "small": lambda p: saved(p.resize((96, 72)), "PNG"),
}


@cache
def scene(second):
    picture = CAMERA.picture(second)
    return picture, saved(picture, "PNG")


@cache
def alone(content):
    track, own = Track().add(reading(content))
    return model().answer(Question(UNIT, START, given=track.given("1", own)))


@pytest.mark.parametrize("form", FORMS)
def test_one_scene_gets_one_answer_in_any_form(form):
    for stage, second in SCENES.items():
        picture, plain = scene(second)
        other = FORMS[form](picture)
        assert alone(other)["stage"] == alone(plain)["stage"] == stage
        assert alone(other)["probabilities"] == pytest.approx(
            alone(plain)["probabilities"], abs=0.05
        )
        # A region that is off centre shows whether the picture was turned upright first.
        moments = (reading(each, region=(0.1, 0.3, 0.6, 0.95)) for each in (plain, other))
        assert next(moments)[colour.MOMENTS][:6] == pytest.approx(
            next(moments)[colour.MOMENTS][:6], abs=1.5
        )


def test_a_reading_holds_the_three_moments_and_the_channels_correlations():
    levels = np.random.default_rng(0).gamma(2, 20, (GRID * GRID, 3)) @ np.tril(np.ones((3, 3))) / 2
    levels = levels.clip(0, 255).astype(np.uint8)
    read = reading(saved(Image.fromarray(levels.reshape(GRID, GRID, 3)), "PNG"))
    assert read[colour.MEAN] == pytest.approx(levels.mean(0), abs=0.01)
    assert read[colour.DEVIATION] == pytest.approx(levels.std(0), abs=0.01)
    assert read[colour.THIRD] == pytest.approx(np.cbrt(stats.moment(levels * 1.0, 3)), abs=0.01)
    pairs = np.corrcoef(levels.T)[[0, 1, 2], [1, 2, 0]]
    assert read[colour.CORRELATION] == pytest.approx(pairs, abs=0.002)


def test_only_the_region_is_read():
    wide = Image.new("RGB", (512, 192), "blue")
    wide.paste(CAMERA.picture(120).resize((256, 192)), (256, 0))
    read = reading(saved(wide, "PNG"), region=(0.51, 0, 1, 1))
    assert read[colour.MEAN] == pytest.approx(reading(frame(120))[colour.MEAN], abs=1)
    with pytest.raises(InputError, match="flame_region"):
        reading(frame(120), region=(0.5, 0.5, 0.51, 1))


GREY = CAMERA.picture(120).convert("L")


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (saved(GREY), "greyscale"),
        (saved(GREY.convert("LA"), "PNG"), "greyscale"),
        (saved(GREY.convert("I;16"), "PNG"), "greyscale"),
        (saved(GREY.convert("RGB")), "greyscale"),
        (saved(GREY.convert("P"), "PNG"), "greyscale"),
        (frame(120)[:-400], "cut off"),
        (frame(120)[:30], "cut off"),
        (saved(CAMERA.picture(120), "PNG")[:-400], "cut off"),
        (saved(CAMERA.picture(120), "GIF"), "not a JPEG or PNG"),
        (b"", "empty"),
        (png(1_000_000, 9, 8, b""), "10 times the other"),
        (saved(Image.new("RGB", (1, 1), "red"), "PNG"), "less than 8 pixels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_file_is_refused_with_the_cause(content, said):
    with pytest.raises(InputError, match=said):
        reading(content)


@pytest.mark.parametrize(("progressive", "side"), [(False, 8001), (True, 5001), (None, 5001)])
def test_an_oversized_frame_is_refused_from_its_header(progressive, side):
    """These files lack their pixels, so decoding would call them cut off."""
    content = png(side, side, 8, b"")
    if progressive is not None:
        small = saved(CAMERA.picture(120), progressive=progressive)
        content = small.replace(struct.pack(">HH", 96, 128), struct.pack(">HH", side, side), 1)
    with pytest.raises(TooLargeError, match=f"{side} × {side}"):
        open_picture(content, None)


def test_a_large_jpeg_is_never_decoded_at_its_full_size(monkeypatch):
    content, sizes = saved(CAMERA.picture(120).resize((1920, 1080))), []
    new = Image.core.new
    monkeypatch.setattr(Image.core, "new", lambda mode, size: sizes.append(size) or new(mode, size))
    open_picture(content, None)
    assert max(sizes) == (240, 135)


DAMAGEABLE = [
    FORMS[form](CAMERA.picture(120).resize((32, 24)))
    for form in ("exif 6", "palette", "exif 8 in png")
]


@pytest.mark.filterwarnings("ignore::UserWarning")  # Pillow's, about EXIF
@given(st.sampled_from(DAMAGEABLE), st.integers(2, 250), st.binary(min_size=1, max_size=4))
def test_a_damaged_file_is_read_or_refused(content, place, junk):
    with contextlib.suppress(InputError):
        assert np.isfinite(reading(content[:place] + junk + content[place + len(junk) :])).all()


def test_the_small_copy_is_upright_and_has_no_metadata():
    picture = CAMERA.picture(120).resize((1600, 1200))
    copy = small_copy(open_picture(FORMS["exif 6"](picture), (0.4, 0.4, 0.6, 0.6)))
    assert open_picture(copy, (0.4, 0.4, 0.6, 0.6)).size == (320, 240) and b"Exif" not in copy
