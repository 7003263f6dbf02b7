"""The advice that was shown, and the decisions on it. Neither is ever rewritten."""

from typing import Any, Literal

from tuyere.advice import voiding
from tuyere.app import Service
from tuyere.core.errors import ConflictError, NotFoundError
from tuyere.inference.answering import Envelope
from tuyere.storage.database import revise
from tuyere.storage.journal import Journal
from tuyere.storage.models import Slot
from tuyere_models.core.arrays import Floats
from tuyere_models.core.errors import InputError, quoted
from tuyere_models.core.times import EARLIEST, HOUR, iso, time_of
from tuyere_models.data.events import Event, Recent
from tuyere_models.data.matrices import MATRIX
from tuyere_models.plant.blast_furnace import BlastFurnace
from tuyere_models.plant.chute import Bounds, Matrix, as_body, violations
from tuyere_models.tasks.charging.placement import charges_alike, table_of
from tuyere_models.tasks.charging.record import Charged
from tuyere_models.tasks.charging.steps import with_idle_angles
from tuyere_models.tasks.charging.watch import RESTART, STOPPED, UPSET, VOIDED

RECOMMENDATION, DECISION = "recommendation", "decision"  # kinds of event
MAX_DECISIONS = 20  # on one recommendation
# The matrix that an operator chose may be charged this long after the advice expired.
_SEQUEL_WITHIN = 4 * HOUR
_MAX_FAULTS_TOLD = 5
_DISTURBED = (UPSET, STOPPED, VOIDED, RESTART)
_KEPT = (
    "id",
    "action",
    "going_back",
    "present",
    "matrix",
    "changes",
    "reasons",
    "issued",
    "expires",
)

Decision = Literal["accepted", "modified", "rejected"]


def recommend(service: Service, slot: Slot, at: int | None) -> Envelope:
    """Advice that is still open is kept, as a decision may come when it is no longer given."""
    envelope, now = voiding.standing(service, slot, at), service.clock(slot.unit)
    result = envelope["result"]
    if not result and time_of(envelope["at"]) <= now:
        _keep_void(service, slot.unit, envelope)
    if not result or not time_of(result["issued"]) <= now < time_of(result["expires"]):
        return envelope
    if _shown(service, slot.unit, result["id"]) is None:
        body = {name: result[name] for name in _KEPT} | {"version": envelope["model"]["version"]}
        body["expected_eta_co"] = result["expected"]["settled"]["eta_co"]["value"]
        with service.database.writing() as connection:
            revise(connection, slot.unit)
            journal = Journal(connection, slot.unit, RECOMMENDATION)
            if not journal.since(EARLIEST, 1, result["id"]):
                journal.write(Event(RECOMMENDATION, result["id"], now, body), now, None)
    return envelope


def decide(
    service: Service,
    slot: Slot,
    id_: str,
    who: str,
    decision: Decision,
    matrix: Matrix | None,
    note: str | None,
) -> Event:
    """The same decision sent again adds nothing. Another one is added after the first."""
    now = service.clock(slot.unit)
    if _shown(service, slot.unit, id_) is None:
        recommend(service, slot, now)  # its id may have been read from the ledger
    if (advice := _shown(service, slot.unit, id_)) is None:
        why = "it is not known, or had expired when it was asked for"
        raise NotFoundError(f"{slot.unit} has no open recommendation {quoted(id_)}: {why}", "id")
    bounds = BlastFurnace.of(service.plant.units[slot.unit]).matrix_bounds
    chosen = _chosen(advice, decision, _legal(matrix, bounds) if matrix else None)
    if decision == "accepted":  # the bounds may have been narrowed since it was shown
        _legal(Matrix(**advice["matrix"]), bounds)
    if decision != "rejected":
        _check_open(service, slot, advice, chosen, now)
    body = {"who": who, "decision": decision, "matrix": chosen, "note": note, "advice": advice}
    with service.database.writing() as connection:
        revise(connection, slot.unit)
        journal = Journal(connection, slot.unit, DECISION)
        earlier = journal.since(EARLIEST, MAX_DECISIONS, id_)
        if earlier and earlier[-1].body == body:
            return earlier[-1]
        if len(earlier) == MAX_DECISIONS:
            raise ConflictError(f"a recommendation takes {MAX_DECISIONS} decisions at most")
        event = Event(DECISION, id_, max(now, earlier[-1].time + 1 if earlier else 0), body)
        journal.write(event, now, None)
    return event


def matrix_changes(service: Service, unit: str, start: int, end: int) -> Charged:
    """The matrix that was in force before `start`, if one is known, and those up to `end`."""
    events = service.events.recent(unit, Recent(MATRIX, end - start, 1), end)
    return Charged.of(events, BlastFurnace.of(service.plant.units[unit]).matrix_bounds)


def first_change(service: Service, unit: str, advice: dict[str, Any]) -> tuple[int, Floats] | None:
    """The time and the matrix of the first change after the advice fell due, if one came soon."""
    start, end = time_of(advice["issued"]), time_of(advice["expires"]) + _SEQUEL_WITHIN
    charged = matrix_changes(service, unit, start, end)
    for since, table in zip(charged.since.tolist(), charged.tables, strict=True):
        if since >= start and not is_matrix(table, advice["present"]):
            return since, table
    return None


def is_matrix(table: Floats, body: dict[str, Any] | None) -> bool:
    return body is not None and bool(charges_alike(table, table_of(Matrix(**body))))


def _shown(service: Service, unit: str, id_: str) -> dict[str, Any] | None:
    with service.database.reading() as connection:
        found = Journal(connection, unit, RECOMMENDATION).since(EARLIEST, 1, id_)
    return found[0].body if found else None


def _keep_void(service: Service, unit: str, refusal: Envelope) -> None:
    with service.database.reading() as connection:
        last = Journal(connection, unit, RECOMMENDATION).newest()
    if last:
        voiding.keep(service, last.body, refusal)


def _legal(matrix: Matrix, bounds: Bounds) -> dict[str, Any]:
    if faults := violations(with_idle_angles(matrix, bounds), bounds):
        listed = "; ".join(faults[:_MAX_FAULTS_TOLD])
        raise InputError(f"The unit's bounds do not allow this matrix: {listed}.", "matrix")
    return as_body(matrix)


def _chosen(
    advice: dict[str, Any], decision: Decision, matrix: dict[str, Any] | None
) -> dict[str, Any] | None:
    if decision == "modified" and matrix is None:
        raise InputError("matrix: a modified decision needs the matrix that was chosen", "matrix")
    if (
        decision == "accepted"
        and matrix
        and not is_matrix(table_of(Matrix(**matrix)), advice["matrix"])
    ):
        raise InputError(
            "matrix: it is not the advised one, so the decision is `modified`", "matrix"
        )
    return advice["matrix"] if decision == "accepted" else matrix


def _check_open(
    service: Service, slot: Slot, advice: dict[str, Any], matrix: dict[str, Any] | None, now: int
) -> None:
    """Advice can be taken only while it is on offer.

    An operator may charge a matrix first and say so later, unless the advice was void by then.
    """
    charged, expires = first_change(service, slot.unit, advice), time_of(advice["expires"])
    if charged and is_matrix(charged[1], matrix):
        before = max(min(charged[0] - 1, now), time_of(advice["issued"]))
        # A late change also falls in the time of the advice that followed.
        for at in sorted({min(before, expires - 1), before}):
            reason = recommend(service, slot, at)["reason"]
            if reason and reason["code"] in _DISTURBED:
                raise ConflictError(
                    f"The matrix was charged at {iso(charged[0])}, when the advice no longer "
                    f"stood. {reason['message']}"
                )
        return
    if charged and charged[0] <= now:
        raise ConflictError(f"the matrix was changed at {iso(charged[0])}: ask for new advice")
    if now >= expires:
        raise ConflictError(
            f"the recommendation expired at {advice['expires']}: ask for new advice"
        )
    answer = recommend(service, slot, now)
    if reason := answer["reason"]:
        raise ConflictError(f"The advice cannot be taken now. {reason['message']}")
    if not is_matrix(table_of(Matrix(**answer["result"]["present"])), advice["present"]):
        raise ConflictError("the advice was for a matrix that is not in force: ask for new advice")
