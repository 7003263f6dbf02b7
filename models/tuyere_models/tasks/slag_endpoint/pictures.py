"""From a camera's JPEG or PNG file to a small upright RGB picture, in bounded time and memory."""

import io
import math
import struct
from typing import TypeAlias

import numpy as np
from PIL import ExifTags, Image, ImageFile, ImageOps
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile

from tuyere_models.core.errors import InputError, TooLargeError

Region: TypeAlias = tuple[float, float, float, float]  # left, top, right and bottom, as shares

WHOLE: Region = (0.0, 0.0, 1.0, 1.0)
# The flame's region is averaged to this many cells each way, whatever the camera's size.
GRID = 48
MAX_BYTES = 32 << 20
MAX_PIXELS = 64_000_000
# A PNG or a progressive JPEG is held whole while it is decoded, at up to 8 bytes a pixel.
MAX_PIXELS_HELD = 25_000_000
_MAX_SCANS = 100  # each is a pass over a progressive JPEG; cameras write about ten
_MIN_SIDE, _MAX_OBLONG = 8, 10
_MAX_NEEDED = 768  # pixels a side, however small the region
_SHOWN = (320, 240)

_GREYSCALE = "the frame is greyscale, and the stage is judged by colour: send the camera's RGB"
_DAMAGED = (OSError, SyntaxError, ValueError, EOFError, struct.error)  # as Pillow reports it


def open_picture(content: bytes, region: Region | None) -> Image.Image:
    """No larger than the region needs. Its `info` keeps the file's comment and EXIF."""
    try:
        picture = _header(content)
        _check(picture, content)
        small = _decoded(picture, region or WHOLE)
    except _DAMAGED:
        raise InputError("the frame is cut off or damaged: send the whole file") from None
    if _lacks_colour(small):
        raise InputError(_GREYSCALE)
    return small


def cells(picture: Image.Image, region: Region | None) -> Image.Image:
    left, top, right, bottom = region or WHOLE
    width, height = picture.size
    box = (left * width, top * height, right * width, bottom * height)
    if min(box[2] - box[0], box[3] - box[1]) < _MIN_SIDE:
        what = "the unit's flame_region of this frame" if region else "the frame"
        raise InputError(f"{what} is less than {_MIN_SIDE} pixels wide or high")
    return picture.resize((GRID, GRID), Image.Resampling.BILINEAR, box)


def small_copy(picture: Image.Image) -> bytes:
    """A JPEG for people to look at, without the file's metadata."""
    shown, content = picture.copy(), io.BytesIO()
    shown.thumbnail(_SHOWN, Image.Resampling.BILINEAR)
    shown.info = {}
    shown.save(content, "JPEG", quality=80)
    return content.getvalue()


def _header(content: bytes) -> ImageFile.ImageFile:
    if content.startswith(b"\xff\xd8"):
        return JpegImageFile(io.BytesIO(content))
    if content.startswith(b"\x89PNG"):
        return PngImageFile(io.BytesIO(content))
    raise InputError(f"the frame is {'not a JPEG or PNG file' if content else 'empty'}")


def _check(picture: Image.Image, content: bytes) -> None:
    """Refuses a frame by its header, before it is decoded."""
    progressive = "progressive" in picture.info
    held = progressive or picture.format == "PNG"
    if picture.width * picture.height > (MAX_PIXELS_HELD if held else MAX_PIXELS):
        raise TooLargeError(
            f"the frame has {picture.width} × {picture.height} pixels; the most is "
            f"{MAX_PIXELS // 10**6} million, or {MAX_PIXELS_HELD // 10**6} million as PNG or "
            "progressive JPEG"
        )
    if max(picture.size) > _MAX_OBLONG * min(picture.size):
        raise InputError(f"one side of the frame is over {_MAX_OBLONG} times the other")
    if progressive and content.count(b"\xff\xda") > _MAX_SCANS:
        raise TooLargeError(f"the frame is a progressive JPEG of more than {_MAX_SCANS} scans")
    if Image.getmodebase(picture.mode) == "L":
        raise InputError(_GREYSCALE)


def _decoded(picture: Image.Image, region: Region) -> Image.Image:
    # Two pixels a cell, whichever way up the picture turns out to be.
    share = min(region[2] - region[0], region[3] - region[1])
    side = min(math.ceil(2 * GRID / share), _MAX_NEEDED)
    picture.draft("RGB", (side, side))  # a JPEG is decoded at up to an eighth of its size
    picture.load()
    orientation = picture.getexif().get(ExifTags.Base.Orientation, 1)
    # A camera's scene is opaque, so alpha is dropped and not blended with some background.
    picture.info.pop("transparency", None)
    small = picture if picture.mode == "RGB" else picture.convert("RGB")
    small = small.reduce(max(min(small.size) // side, 1))
    if orientation != 1:
        # Without the rest of the EXIF, which Pillow would write anew, and cannot if it is odd.
        info, small.info = small.info, {}
        small.getexif()[ExifTags.Base.Orientation] = orientation
        small = ImageOps.exif_transpose(small).copy()
        small.info = info
    return small


def _lacks_colour(picture: Image.Image) -> bool:
    """Grey saved as RGB, as in night mode. An all-black or all-white frame is withheld later."""
    glance = picture.resize((16, 16), Image.Resampling.NEAREST).tobytes()  # nearly always enough
    if any(abs(red - blue) > 1 for red, blue in zip(glance[::3], glance[2::3], strict=True)):
        return False
    pixels = np.asarray(picture.resize((256, 256), Image.Resampling.NEAREST))
    grey = np.ptp(pixels, axis=2).max() <= 1
    return bool(grey and pixels.std() > 8 and (pixels >= 250).mean() < 0.2)
