"""The shift report's table of a task's advice, with the decisions on it."""

from collections.abc import Sequence
from typing import Any

from tuyere.advice.rules import DECISION, RECOMMENDATION, AdviceRules, advice_in
from tuyere.reports.shift import Rows, Sheet, Shift
from tuyere_models.core.messages import Name
from tuyere_models.core.times import iso, time_of

COLUMNS = ("Issued", "Advice", "Reasons", "Decided", "Who", "Decision", "Note")


def advice_of(shift: Shift, rules: type[AdviceRules], own: Sequence[str]) -> list[dict[str, Any]]:
    """All that stood in the shift, whether or not anyone looked, and the shift's decisions.

    `own` names the task's own fields of the advice that each row keeps.
    """
    stored, span = shift.stored, (shift.start, shift.end - 1)
    shown, decided = (
        stored.events_between(rules.kind(name), *span) for name in (RECOMMENDATION, DECISION)
    )
    recorded = [advice_in(entry.answer) for entry in stored.answers(rules.task, *span)]
    given = [
        *(each for each in recorded if isinstance(each, dict)),
        *(event.body for event in shown),
        *(event.body["advice"] for event in decided),
    ]
    kept = ("id", "issued", "action", *own, "reasons")
    rows: dict[str, dict[str, Any]] = {
        each["id"]: {part: each[part] for part in kept} | {"decisions": []} for each in given
    }
    for event in decided:
        said = {part: event.body[part] for part in ("who", "decision", "note")}
        rows[event.key]["decisions"].append({"time": iso(event.time), **said})
    return sorted(rows.values(), key=lambda row: time_of(row["issued"]))


def advice_rows(advice: list[dict[str, Any]], sheet: Sheet) -> Rows:
    for row in advice:
        reasons = " ".join(map(sheet.say, row["reasons"]))
        given = sheet.time(row["issued"]), sheet.say(Name(row["action"])), reasons
        for each in row["decisions"]:
            said = each["who"], sheet.say(Name(each["decision"])), each["note"]
            yield *given, sheet.time(each["time"]), *said
        if not row["decisions"]:
            yield given
