"""Says which columns date a table's rows, and what their names and its title tell."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, timedelta, timezone, tzinfo
from typing import Any

from tuyere_models.core.times import UNREADABLE
from tuyere_models.files.cells.dates import DateFormat
from tuyere_models.files.cells.days import dates_in
from tuyere_models.files.columns import cell_text, plain
from tuyere_models.files.source import Row
from tuyere_models.plant.unit import Unit

Columns = Sequence[Sequence[Any]]
SAMPLING = re.compile(
    r"sampl|source|measur|probe|entnahme|pr[ée]l[èe]v|muestr|amostr|coleta|preliev|campion|отбор"
    r"|[取采採][样樣取]|测量|채취"
)
ENTRY = re.compile(
    r"entry|entered|submit|report|receiv|server|arriv|insert|creat|modif|updat|print|export|generat"
    r"|eingabe|erfass|gedruckt|druckdatum|erstell|saisi|imprim|impres|ввод|печат|录入|上传|报告|打印|导出|制表|入力"
    r"|印刷|입력|출력|^_st(art|op)$"
)


@dataclass(frozen=True)
class Timeline:
    column: int
    clock_column: int | None  # where the time of day has a column of its own, or the only one
    span: range  # the columns that it dates, and its own
    form: DateFormat
    zone: tzinfo
    days_only: bool = False  # whether the first rows give no time of day
    first_day: int = UNREADABLE  # from a title
    clock_numbers: str | None = None  # the spelling, if its times of day are bare numbers
    is_near: bool = False  # whether `column` has another time, within hours of the clock's

    def written(self, columns: Columns, row: int) -> str:
        own = dict.fromkeys(n for n in (self.column, self.clock_column) if n is not None)
        return " ".join(str(columns[column][row]) for column in own)


def title_dates(row: Row) -> list[str]:
    """The dates in a row of a title, other than that of its printing."""
    found = dates_in(" ".join(filter(None, map(cell_text, row))))
    return [day for day, before in found if not ENTRY.search(before[-16:].replace("report", ""))]


def named_zone(name: str, unit: Unit) -> tzinfo:
    """The unit's time zone, unless the column's name gives another, as Time (UTC+8) does."""
    if found := re.search(r"(?:utc|gmt)_?([+-])_?(1[0-4]|0?\d)(?::?([0-5]\d))?", name):
        offset = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
        return timezone(offset if found[1] == "+" else -offset)
    # OPC UA's times are UTC, whether or not the export says so.
    is_opc = plain(name).startswith(("sourcetimestamp", "servertimestamp")) and "local" not in name
    return UTC if is_opc or re.search(r"utc\b|\butc|gmt", name) else unit.zone
