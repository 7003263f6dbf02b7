"""A shift report as one sheet: its tables one below the other, in the unit's local time."""

import io
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import Any

from tuyere.core.spreadsheets import ENCODING, write_rows
from tuyere_models.files.columns import text_cell
from tuyere_models.plant.unit import Unit
from tuyere_models.tasks.health.grades import LABELS

# By the part of the report that it shows: each table's title, and its columns.
HEADINGS = {
    "unit": ("Shift report", "Unit", "From", "To", "Time zone", "Shift", "Counted up to", "Data"),
    "grades": ("Time in each grade", "Grade", "State", "Minutes"),
    "signals": (
        *("Means and spreads", "Signal", "Unit of measure"),
        *("Mean", "SD", "Lowest", "Highest", "Values"),
    ),
    "casts": ("Casts", "Time", "Si, %", "S, %", "Hot metal, °C"),
    "advice": (
        *("Advice and decisions", "Issued", "Advice", "Reasons"),
        *("Decided", "Who", "Decision", "Note"),
    ),
    "matrices": ("Changes of matrix", "Time", "Material", "Setting", "Position", "Before", "After"),
    "heats": ("Heats", "Heat", "Time", "Measured, °C", "Predicted, °C", "Low", "High", "Withheld"),
    "blows": ("Blows", "Blow", "First frame", "Last frame", "Called"),
    "gaps": ("Data gaps", "From", "To", "Minutes", "Signals"),
}


def report_csv(report: dict[str, Any], unit: Unit, say: Callable[[str], str]) -> bytes:
    """`say` puts Tuyere's own words into the reader's language."""
    rows: list[Sequence[Any]] = []
    for title, headings, table in _Tables(report, unit, say):
        rows += [[say(title)], list(map(say, headings)), *table, []]
    file = io.StringIO()
    write_rows(file, ([text_cell(c) if isinstance(c, str) else c for c in r] for r in rows), unit)
    return file.getvalue().encode(ENCODING)


class _Tables:
    def __init__(self, report: dict[str, Any], unit: Unit, say: Callable[[str], str]) -> None:
        self._report, self._zone, self._say = report, unit.zone, say

    def __iter__(self) -> Iterator[tuple[str, Sequence[str], list[Sequence[Any]]]]:
        for part, (title, *headings) in HEADINGS.items():
            if part in self._report:
                yield title, headings, list(getattr(self, f"_{part}")())

    def _local(self, time: str | None) -> str | None:
        return time and f"{datetime.fromisoformat(time).astimezone(self._zone):%Y-%m-%d %H:%M:%S}"

    def _unit(self) -> Iterator[Sequence[Any]]:
        report = self._report
        span = self._local(report["from"]), self._local(report["to"]), report["timezone"]
        begun = "not begun" if report["until"] == report["from"] else "in progress"
        state = self._say("complete" if report["complete"] else begun)
        data = "simulated" if report["simulated"] else "plant"
        yield report["unit"], *span, state, self._local(report["until"]), self._say(data)

    def _grades(self) -> Iterator[Sequence[Any]]:
        grades = self._report["grades"]
        for grade, minutes in grades["minutes"].items():
            yield int(grade), self._say(LABELS[int(grade)]), minutes
        for state in ("withheld", "unrecorded"):
            yield None, self._say(state), grades[state]

    def _signals(self) -> Iterator[Sequence[Any]]:
        for row in self._report["signals"]:
            figures = (row[name] for name in ("mean", "sd", "min", "max", "count"))
            yield self._say(row["signal"]), row["unit"], *figures

    def _casts(self) -> Iterator[Sequence[Any]]:
        for row in self._report["casts"]:
            yield self._local(row["time"]), row["si"], row["s"], row["hot_metal_temperature"]

    def _advice(self) -> Iterator[Sequence[Any]]:
        for row in self._report["advice"]:
            reasons = " ".join(map(self._say, row["reasons"]))
            given = self._local(row["issued"]), self._say(row["action"]), reasons
            for each in row["decisions"]:
                said = each["who"], self._say(each["decision"]), each["note"]
                yield *given, self._local(each["time"]), *said
            if not row["decisions"]:
                yield given

    def _matrices(self) -> Iterator[Sequence[Any]]:
        for row in self._report["matrices"]:
            for each in row["changes"]:
                what = self._say(each["material"]), self._say(each["setting"]), each["position"]
                yield self._local(row["time"]), *what, each["from"], each["to"]
            if not row["changes"]:
                yield (self._local(row["time"]),)

    def _heats(self) -> Iterator[Sequence[Any]]:
        for row in self._report["heats"]:
            answer = row["answer"] or {}
            said = ((answer.get("result") or {}).get(part) for part in ("value", "low", "high"))
            why = answer.get("reason") and self._say(answer["reason"]["message"])
            yield row["heat"], self._local(row["time"]), row["tap_temperature"], *said, why

    def _blows(self) -> Iterator[Sequence[Any]]:
        for row in self._report["blows"]:
            times = (row[name] for name in ("first_frame", "last_frame", "called_at"))
            yield row["blow"], *map(self._local, times)

    def _gaps(self) -> Iterator[Sequence[Any]]:
        for row in self._report["gaps"]:
            signals = ", ".join(map(self._say, row["signals"]))
            yield self._local(row["from"]), self._local(row["to"]), row["minutes"], signals
