"""When a frame was taken, by its name or its EXIF. A file's own date changes with each copy."""

import re
from datetime import datetime
from zoneinfo import ZoneInfo

from PIL import ExifTags, Image

from tuyere_models.core.times import SECOND, milliseconds

_STAMP = re.compile(
    r"(?<!\d)(20\d\d)[-_.]?(\d\d)[-_.]?(\d\d)(?:[T_ -]{0,3}| at )"
    r"(\d\d)[-_.:h]?(\d\d)[-_.:m]?(\d\d)(?:[-_.,]?(\d{3})(?:\d{3})?(?!\d))?(Z|\+\d\d:?\d\d)?",
    re.IGNORECASE,
)
_UNIX = re.compile(r"(?<!\d)(1\d{9})\.?(\d{3})?(?!\d)")


def time_in(name: str, zone: ZoneInfo) -> int | None:
    """Year first, or Unix time. Day-first and month-first dates cannot be told apart."""
    if found := _STAMP.search(name):
        text = "{}-{}-{}T{}:{}:{}.{}".format(*found.groups("0")) + (found[8] or "").upper()
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            return None
        return milliseconds(moment if moment.tzinfo else moment.replace(tzinfo=zone))
    found = _UNIX.search(name)
    return int(found[1]) * SECOND + int(found[2] or 0) if found else None


def time_in_exif(picture: Image.Image, zone: ZoneInfo) -> int | None:
    try:
        exif = picture.getexif().get_ifd(ExifTags.IFD.Exif)
    except SyntaxError:  # Pillow's word for a block that is no EXIF
        return None
    return time_in(str(exif.get(ExifTags.Base.DateTimeOriginal, "")).replace(":", ""), zone)
