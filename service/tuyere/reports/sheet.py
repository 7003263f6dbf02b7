"""A shift report as one CSV file: its tables one below the other, in the unit's local time."""

import io
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from tuyere.core.spreadsheets import ENCODING, write_rows
from tuyere.reports.shift import Section, Sheet
from tuyere_models.core.messages import Message
from tuyere_models.files.columns import text_cell
from tuyere_models.plant.unit import Unit

HEADINGS = ("Shift report", "Unit", "From", "To", "Time zone", "Shift", "Counted up to", "Data")


def report_csv(
    report: dict[str, Any], sections: Iterable[Section], unit: Unit, say: Callable[[str], str]
) -> bytes:
    sheet = Sheet(unit.zone, say)
    tables = [(each.headings, each.rows(report[each.name], sheet)) for each in sections]
    rows: list[Sequence[Any]] = []
    for ids, table in [(HEADINGS, [_first_row(report, sheet)]), *tables]:
        title, *headings = map(say, map(Message, ids))
        rows += [[title], headings, *table, []]
    file = io.StringIO()
    write_rows(file, ([text_cell(c) if isinstance(c, str) else c for c in r] for r in rows), unit)
    return file.getvalue().encode(ENCODING)


def _first_row(report: dict[str, Any], sheet: Sheet) -> Sequence[Any]:
    span = sheet.time(report["from"]), sheet.time(report["to"]), report["timezone"]
    begun = Message("not begun") if report["until"] == report["from"] else Message("in progress")
    state = sheet.say(Message("complete") if report["complete"] else begun)
    data = Message("simulated") if report["simulated"] else Message("plant")
    return report["unit"], *span, state, sheet.time(report["until"]), sheet.say(data)
