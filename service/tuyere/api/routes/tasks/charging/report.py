"""The shift report's sections on charging: advice with its decisions, and changes of matrix."""

from typing import Any

from tuyere.api.routes.tasks.charging.rules import ChargingRules, charged_matrices
from tuyere.api.routes.tasks.charging.schemas import Advised, Changed
from tuyere.reports.shift import Rows, Section, Sheet, Shift
from tuyere.reports.shift_advice import COLUMNS, advice_of, advice_rows
from tuyere_models.core.messages import Name
from tuyere_models.core.times import iso
from tuyere_models.data.matrices import MATRIX
from tuyere_models.plant.blast_furnace import BlastFurnace
from tuyere_models.tasks.charging.steps import changes


def _matrices(shift: Shift) -> list[dict[str, Any]]:
    charged = charged_matrices(shift.stored, shift.start, shift.end - 1)
    chute, tables = BlastFurnace.of(shift.stored.unit).chute, charged.tables
    found = {
        since: changes(tables[n - 1], tables[n], chute) if n else []
        for n, since in enumerate(charged.since.tolist())
        if since >= shift.start
    }
    # Those of an earlier chute are listed too, though they cannot be compared.
    stored = shift.stored.events_between(MATRIX, shift.start, shift.end - 1)
    found |= {event.time: [] for event in stored if not chute.fits(event.body)}
    return [{"time": iso(time), "changes": found[time]} for time in sorted(found)]


def _matrix_rows(matrices: list[dict[str, Any]], sheet: Sheet) -> Rows:
    for row in matrices:
        for each in row["changes"]:
            names = each.get("dump", each["material"]), each["setting"]
            what = (sheet.say(Name(name)) for name in names)
            yield sheet.time(row["time"]), *what, each["position"], each["from"], each["to"]
        if not row["changes"]:
            yield (sheet.time(row["time"]),)


ADVICE = Section(
    "advice",
    lambda unit: unit.has_matrices,
    lambda shift: advice_of(shift, ChargingRules, ["changes"]),
    ("Advice and decisions", *COLUMNS),
    advice_rows,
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
