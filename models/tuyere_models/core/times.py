"""Times and durations. Inside Tuyere both are whole milliseconds, and times are UTC."""

import re
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import orjson

from tuyere_models.core.arrays import Times
from tuyere_models.core.errors import InputError, quoted
from tuyere_models.core.messages import Message

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_WALL_EPOCH = datetime(1970, 1, 1)
_MILLISECOND = timedelta(milliseconds=1)


def milliseconds(moment: datetime) -> int:
    """Milliseconds since 1970: in UTC if the moment has an offset, and in local time if not."""
    return (moment - (_EPOCH if moment.tzinfo else _WALL_EPOCH)) // _MILLISECOND


# A controller whose clock was never set stamps its samples 1970, or 1980.
EARLIEST = milliseconds(datetime(1981, 1, 1))
LATEST = milliseconds(datetime(2200, 1, 1))
# The start time that a table without times is given. Only the order of its rows matters.
UNDATED_START = milliseconds(datetime(2000, 1, 1))
UNREADABLE = -(2**63)  # in place of a time that could not be read
# How far a sender's clock may run ahead of ours.
CLOCK_TOLERANCE = 5 * MINUTE


def now() -> int:
    return time.time_ns() // 1_000_000


def iso(at: int) -> str:
    moment = _WALL_EPOCH + int(at) * _MILLISECOND
    return moment.isoformat(timespec="milliseconds" if moment.microsecond else "seconds") + "Z"


def iso_each(times: Times) -> list[str]:
    options = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NAIVE_UTC | orjson.OPT_UTC_Z
    written = orjson.dumps(times.astype("datetime64[ms]"), option=options)
    # It writes several times faster than NumPy does, but gives a fraction in microseconds.
    texts: list[str] = orjson.loads(written.replace(b"000Z", b"Z"))
    return texts


def time_of(text: str) -> int:
    """The inverse of `iso`, for times that Tuyere wrote itself."""
    return milliseconds(datetime.fromisoformat(text))


def with_times_as(shown: Callable[[int], str], text: str) -> str:
    """The text, with each time that `iso` wrote in it as `shown` writes it."""

    def rewritten(found: re.Match[str]) -> str:
        try:
            return shown(time_of(found[0]))
        except (ValueError, OverflowError, OSError):  # users' text may only look like a time
            return found[0]

    return re.sub(r"\d{4}-\d\d-\d\dT[\d:.]+Z", rewritten, text)


def parse_time(text: str, zone: ZoneInfo, field: str) -> int:
    """One ISO 8601 time. Without an offset it is the unit's local time."""
    # The + of an offset arrives as a space when a query string is not escaped.
    mended = re.sub(r"(:\d\d(?:\.\d{1,9})?) (\d\d:?\d\d)$", r"\1+\2", text.strip())
    try:
        moment = datetime.fromisoformat(mended)
    except ValueError:
        raise InputError(
            f"{field}: {quoted(text)} is not a time like 2026-03-01T08:00:00Z", field
        ) from None
    if not EARLIEST <= milliseconds(moment) < LATEST:
        raise InputError(f"{field}: {quoted(text)} is not between 1981 and 2199", field)
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=zone)
        if moment.utcoffset() != moment.replace(fold=1).utcoffset():
            raise InputError(
                f"{field}: the clocks change at {quoted(text)} in {zone.key}; add the offset", field
            )
    return milliseconds(moment)


_DURATION_UNITS = {"d": DAY, "h": HOUR, "min": MINUTE, "m": MINUTE, "s": SECOND}


def parse_duration(text: object) -> int:
    """A duration as the plant file writes it: "2h", "90min", "1h 30min"."""
    spelled = str(text).strip().lower()
    part = r"(\d+(?:\.\d+)?)\s*(min|[dhms])\s*"
    if spelled != "0" and not re.fullmatch(f"(?:{part})+", spelled):
        raise ValueError(f'{quoted(text)} is not a duration like "2h" or "45min"')
    return round(sum(float(n) * _DURATION_UNITS[unit] for n, unit in re.findall(part, spelled)))


def duration(span: float) -> Message:
    """A duration for people to read."""
    if span >= 2 * DAY:
        return Message("{} d", f"{round(span / DAY, 1):g}")
    if span >= HOUR:
        return Message("{} h", f"{round(span / HOUR, 1):g}")
    if span >= MINUTE:
        return Message("{} min", f"{round(span / MINUTE, 1):g}")
    return Message("{} s", f"{span / SECOND:g}")
