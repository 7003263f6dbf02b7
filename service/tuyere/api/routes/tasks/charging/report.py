"""The shift report's sections on charging: advice with its decisions, and changes of matrix."""

from typing import Any

from tuyere.advice.rules import DECISION, RECOMMENDATION
from tuyere.api.routes.tasks.charging.rules import TASK, charged_matrices
from tuyere.api.routes.tasks.charging.schemas import Advised, Changed
from tuyere.reports.shift import Rows, Section, Sheet, Shift
from tuyere_models.core.messages import Name
from tuyere_models.core.times import iso, time_of
from tuyere_models.tasks.charging.steps import changes


def _advice(shift: Shift) -> list[dict[str, Any]]:
    """All that stood in the shift, whether or not anyone looked, and the shift's decisions."""
    stored, span = shift.stored, (shift.start, shift.end - 1)
    shown, decided = (stored.events_between(kind, *span) for kind in (RECOMMENDATION, DECISION))
    recorded = stored.answers(TASK, *span)
    given = [
        *(entry.answer["result"] for entry in recorded if entry.answer["result"]),
        *(event.body for event in shown),
        *(event.body["advice"] for event in decided),
    ]
    kept = ("id", "issued", "action", "changes", "reasons")
    rows: dict[str, dict[str, Any]] = {
        each["id"]: {part: each[part] for part in kept} | {"decisions": []} for each in given
    }
    for event in decided:
        said = {part: event.body[part] for part in ("who", "decision", "note")}
        rows[event.key]["decisions"].append({"time": iso(event.time), **said})
    return sorted(rows.values(), key=lambda row: time_of(row["issued"]))


def _advice_rows(advice: list[dict[str, Any]], sheet: Sheet) -> Rows:
    for row in advice:
        reasons = " ".join(map(sheet.say, row["reasons"]))
        given = sheet.time(row["issued"]), sheet.say(Name(row["action"])), reasons
        for each in row["decisions"]:
            said = each["who"], sheet.say(Name(each["decision"])), each["note"]
            yield *given, sheet.time(each["time"]), *said
        if not row["decisions"]:
            yield given


def _matrices(shift: Shift) -> list[dict[str, Any]]:
    charged = charged_matrices(shift.stored, shift.start, shift.end - 1)
    return [
        {"time": iso(since), "changes": changes(*charged.tables[n - 1 : n + 1]) if n else []}
        for n, since in enumerate(charged.since.tolist())
        if since >= shift.start
    ]


def _matrix_rows(matrices: list[dict[str, Any]], sheet: Sheet) -> Rows:
    for row in matrices:
        for each in row["changes"]:
            what = (sheet.say(Name(each[part])) for part in ("material", "setting"))
            yield sheet.time(row["time"]), *what, each["position"], each["from"], each["to"]
        if not row["changes"]:
            yield (sheet.time(row["time"]),)


ADVICE = Section(
    "advice",
    lambda unit: unit.has_matrices,
    _advice,
    ("Advice and decisions", "Issued", "Advice", "Reasons", "Decided", "Who", "Decision", "Note"),
    _advice_rows,
    list[Advised],
)
MATRICES = Section(
    "matrices",
    lambda unit: unit.has_matrices,
    _matrices,
    ("Changes of matrix", "Time", "Material", "Setting", "Position", "Before", "After"),
    _matrix_rows,
    list[Changed],
)
