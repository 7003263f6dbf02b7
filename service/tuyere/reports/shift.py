"""The shift report, as JSON or CSV. It is made of sections, to which each task may add its own."""

import io
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias
from zoneinfo import ZoneInfo

from tuyere.core.spreadsheets import write_rows
from tuyere.storage.samples import MAX_READ
from tuyere.storage.unit_history import UnitHistory
from tuyere_models.core.messages import Message
from tuyere_models.core.times import EARLIEST, HOUR, LATEST, SECOND, iso, milliseconds, parse_time
from tuyere_models.data.history import History
from tuyere_models.files.columns import text_cell
from tuyere_models.plant.unit import Unit

LEAD = 6 * HOUR  # of history before the shift, which shows each signal's usual interval
HEADINGS = ("Shift report", "Unit", "From", "To", "Time zone", "Shift", "Counted up to", "Data")

Rows: TypeAlias = Iterator[Sequence[Any]]


@dataclass(frozen=True)
class Shift:
    """A unit from `start` up to, but without, `end`. So two shifts never share a moment."""

    stored: UnitHistory
    start: int
    end: int

    @cached_property
    def history(self) -> History:
        """The signals from LEAD before the start. They are read once for all sections."""
        return self.stored.history(self.start - LEAD, self.end, limit=MAX_READ)


class Sheet(NamedTuple):
    """How the cells of the CSV file are written."""

    zone: ZoneInfo
    say: Callable[[str], str]  # puts a Message or a Name into the reader's language

    def time(self, time: str | None) -> str | None:
        """Local. In the hour that the clocks repeat, its offset says which of the two it is."""
        if not time:
            return None
        moment = datetime.fromisoformat(time).astimezone(self.zone)
        shown = moment if _clocks_change_at(moment) else moment.replace(tzinfo=None)
        return shown.isoformat(" ", "seconds")


class Section(NamedTuple):
    """One field of the report's JSON, and one table of its CSV file."""

    name: str
    applies: Callable[[Unit], bool]
    read: Callable[[Shift], Any]  # None leaves the table out
    headings: Sequence[str]  # ids of messages: the table's title, and then its columns
    rows: Callable[[Any, Sheet], Rows]  # the table, from what `read` returned
    shape: Any = None  # the type of what `read` returns, for the API docs
    place: int = 2  # lower ones come first


def sections_of(unit: Unit, sections: Iterable[Section]) -> list[Section]:
    """The unit's sections, in order."""
    return sorted((each for each in sections if each.applies(unit)), key=lambda each: each.place)


def shift_around(unit: Unit, at: int) -> tuple[int, int]:
    """The start of the shift that holds `at`, and of the next. Shifts follow the local clock."""
    today = datetime.fromtimestamp(at // SECOND, unit.zone).date()
    starts = sorted(
        milliseconds(datetime.combine(today + timedelta(days), start, unit.zone))
        for days in range(-2, 3)
        for start in unit.shifts
    )
    following = bisect_right(starts, at)
    return starts[following - 1], starts[following]


def shift_at(unit: Unit, text: str) -> tuple[int, int]:
    """As `shift_around`. A repeated local time needs its offset only if two shifts have it."""
    with suppress(ValueError):  # `parse_time` says what is wrong
        local = datetime.fromisoformat(text.strip())
        if not local.tzinfo and _clocks_change_at(moment := local.replace(tzinfo=unit.zone)):
            first, second = (milliseconds(moment.replace(fold=fold)) for fold in (0, 1))
            # A skipped time is read by the clock before the change, as a shift's start is.
            if second < (shift := shift_around(unit, first))[1] and EARLIEST <= first < LATEST:
                return shift
    return shift_around(unit, parse_time(text, unit.zone, "at"))


def file_name(name: str, unit: Unit, start: int) -> str:
    moment = datetime.fromtimestamp(start // SECOND, unit.zone)
    return f"{name}-{moment:%Y-%m-%d-%H%M{'%z' * _clocks_change_at(moment)}}.csv"


def _clocks_change_at(moment: datetime) -> bool:
    """Whether they repeat or skip that local time."""
    return moment.replace(fold=0).utcoffset() != moment.replace(fold=1).utcoffset()


def shift_report(planned: Shift, now: int, sections: Iterable[Section]) -> dict[str, Any]:
    """A shift that has not ended is reported up to `now`."""
    unit, start, end = planned.stored.unit, planned.start, planned.end
    so_far = replace(planned, end=max(min(end, now + 1), start))
    return {
        "unit": planned.stored.name,
        "timezone": unit.timezone,
        "simulated": unit.simulated,
        "from": iso(start),
        "to": iso(end),
        "until": iso(max(min(end, now), start)),
        "complete": end <= now,
    } | {section.name: section.read(so_far) for section in sections}


def report_csv(
    report: dict[str, Any], sections: Iterable[Section], unit: Unit, say: Callable[[str], str]
) -> bytes:
    """The tables one below the other, in the unit's local time."""
    sheet = Sheet(unit.zone, say)
    present = (each for each in sections if report[each.name] is not None)
    tables = [(each.headings, each.rows(report[each.name], sheet)) for each in present]
    rows: list[Sequence[Any]] = []
    for ids, table in [(HEADINGS, [_first_row(report, sheet)]), *tables]:
        title, *headings = map(say, map(Message, ids))
        rows += [[title], headings, *table, []]
    file = io.StringIO()
    write_rows(file, ([text_cell(c) if isinstance(c, str) else c for c in r] for r in rows), unit)
    return file.getvalue().encode()


def _first_row(report: dict[str, Any], sheet: Sheet) -> Sequence[Any]:
    span = sheet.time(report["from"]), sheet.time(report["to"]), report["timezone"]
    begun = Message("not begun") if report["until"] == report["from"] else Message("in progress")
    state = sheet.say(Message("complete") if report["complete"] else begun)
    data = Message("simulated") if report["simulated"] else Message("plant")
    return report["unit"], *span, state, sheet.time(report["until"]), sheet.say(data)
