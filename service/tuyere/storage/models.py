"""Bundles, the wanted version of each unit's tasks, and who changed it when."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

from sqlalchemy import Connection, delete, func, insert, select

from tuyere.core.errors import ConflictError, NotFoundError
from tuyere.storage.database import Database, insert_new, lock_unit, upsert
from tuyere.storage.schema import bundles, model_changes, wanted_models
from tuyere_models.core.errors import quoted
from tuyere_models.core.messages import Message, Name, from_stored, to_stored
from tuyere_models.core.times import now
from tuyere_models.runtime.bundle import Bundle, Manifest

LIVE, SHADOW = "live", "shadow"
NO_VERSION = "none"  # what a caller expects of an empty slot; a version is hexadecimal
_CHANGES_SO_FAR = select(func.count()).select_from(model_changes)

Action: TypeAlias = Literal["upload", "promote", "rollback", "withdraw", "shadow", "unshadow"]


class Slot(NamedTuple):
    """The place for one model: a unit's task, either live or as a shadow."""

    unit: str
    task: str
    role: str = LIVE

    @property
    def shadow(self) -> "Slot":
        return Slot(self.unit, self.task, SHADOW)


class Refusal(NamedTuple):
    """A wanted version that a worker could not load."""

    slot: Slot
    version: str
    why: str
    answering: str | None  # the version that it had before, and keeps


@dataclass(frozen=True)
class Change:
    action: Action
    version: str
    who: str
    time: int
    note: str | None = None
    overrode: str | None = None  # the objection that the note sets aside
    comparison: dict[str, Any] | None = None  # of a promoted version with the one that was live


def promoted(changes: Iterable[Change]) -> list[str]:
    """The stack of promoted versions. The last is live, and a rollback removes it."""
    stack = []
    for change in changes:
        if change.action == "promote":
            stack.append(change.version)
        elif change.action == "rollback":
            stack.pop()
        elif change.action == "withdraw":
            stack.clear()  # so that only a promotion puts a task back into service
    return stack


def shadowed(changes: Iterable[Change]) -> str | None:
    """The shadow version. A version stops being the shadow when it becomes live."""
    version = None
    for change in changes:
        if change.action == "shadow":
            version = change.version
        elif change.version == version and change.action in ("promote", "rollback", "unshadow"):
            version = None
    return version


def in_place(slot: Slot, changes: Iterable[Change], expected: str | None = None) -> str | None:
    """The version in the slot's role. It is a conflict if the caller `expected` another."""
    version = shadowed(changes) if slot.role == SHADOW else next(reversed(promoted(changes)), None)
    if expected not in (None, found := version or NO_VERSION):
        raise ConflictError(
            Message(
                "nothing was changed: the {} version is {}, and you expected {}. See the history "
                "of changes, and decide again",
                Name(slot.role),
                Name(found),
                Name(str(expected)),
            ),
            "expected",
        )
    return version


class ModelStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, slot: Slot, bundle: Bundle, content: bytes, who: str) -> None:
        manifest = bundle.manifest.model_dump_json()
        row = {"version": bundle.version, "manifest": manifest, "content": content}
        with self._database.writing() as connection:
            insert_new(connection, bundles, [row])  # before the lock, which live posts wait for
            lock_unit(connection, slot.unit)
            if all(change.version != bundle.version for change in _changes(connection, slot)):
                _append(connection, slot, Change("upload", bundle.version, who, now()))

    def promote(
        self,
        slot: Slot,
        version: str,
        who: str,
        note: str | None,
        overrode: str | None = None,
        expected: str | None = None,
        comparison: dict[str, Any] | None = None,
    ) -> None:
        """Put the version in the slot's role: make it live, or the shadow."""
        action: Action = "shadow" if slot.role == SHADOW else "promote"
        with self._changing(slot, expected) as (connection, present):
            if present != version:
                change = Change(action, version, who, now(), note, overrode, comparison)
                _want(connection, slot, change)

    def withdraw(self, slot: Slot, who: str, note: str | None, expected: str | None) -> str | None:
        """Leave the slot's role without a version. Returns the one that it had."""
        action: Action = "unshadow" if slot.role == SHADOW else "withdraw"
        with self._changing(slot, expected) as (connection, version):
            if version:
                _append(connection, slot, Change(action, version, who, now(), note))
                connection.execute(delete(wanted_models).filter_by(**slot._asdict()))
            return version

    def roll_back(
        self, slot: Slot, version: str, who: str, note: str | None, expected: str
    ) -> None:
        """Go back to `version`, which must still be the one before the live one."""
        with self._changing(slot, expected) as (connection, _):
            if promoted(_changes(connection, slot))[-2:-1] != [version]:
                raise ConflictError(
                    Message("the live version was changed meanwhile: look, and try again")
                )
            _want(connection, slot, Change("rollback", version, who, now(), note))

    @contextmanager
    def _changing(
        self, slot: Slot, expected: str | None
    ) -> Iterator[tuple[Connection, str | None]]:
        """A transaction, and the version in place, which nobody else can change before it ends."""
        with self._database.locked(slot.unit) as connection:
            yield connection, in_place(slot, _changes(connection, slot), expected)

    def wanted(self, role: str) -> dict[Slot, str]:
        rows = self._database.rows(select(wanted_models).filter_by(role=role))
        return {Slot(row.unit, row.task, row.role): row.version for row in rows}

    def ever_withdrawn(self) -> set[Slot]:
        query = select(model_changes.c.unit, model_changes.c.task).filter_by(action="withdraw")
        return {Slot(row.unit, row.task) for row in self._database.rows(query)}

    def changes_so_far(self) -> int:
        """The number of changes. While it stays the same, so do the wanted versions."""
        return int(self._database.rows(_CHANGES_SO_FAR)[0][0])

    def changes(self, slot: Slot) -> list[Change]:
        with self._database.reading() as connection:
            return _changes(connection, slot)

    def manifests(self, versions: Iterable[str]) -> dict[str, Manifest]:
        query = select(bundles.c.version, bundles.c.manifest).where(bundles.c.version.in_(versions))
        rows = self._database.rows(query)
        return {row.version: Manifest.model_validate_json(row.manifest) for row in rows}

    def require(self, slot: Slot, version: str) -> None:
        """Raises unless the version was uploaded for this unit and task."""
        if all(change.version != version for change in self.changes(slot)):
            why = f"{slot.unit} has no {slot.task} version {quoted(version)}"
            raise NotFoundError(why, "version")

    def content(self, slot: Slot, version: str) -> bytes:
        """A bundle that was uploaded for this unit and task."""
        self.require(slot, version)
        [row] = self._database.rows(select(bundles.c.content).filter_by(version=version))
        return bytes(row.content)


def _changes(connection: Connection, slot: Slot) -> list[Change]:
    query = select(model_changes).filter_by(unit=slot.unit, task=slot.task)
    rows = connection.execute(query.order_by(model_changes.c.id))
    return [
        Change(
            row.action,
            row.version,
            row.who,
            row.time,
            row.note,
            _objection(row.overrode),
            from_stored(row.comparison) if row.comparison else None,
        )
        for row in rows
    ]


def _objection(stored: str | None) -> str | None:
    """The first release stored its English, and not JSON."""
    return from_stored(stored)["text"] if stored and stored.startswith("{") else stored


def _append(connection: Connection, slot: Slot, change: Change) -> None:
    overrode = change.overrode and to_stored({"text": change.overrode})
    row = vars(change) | {"unit": slot.unit, "task": slot.task, "overrode": overrode}
    row["comparison"] = change.comparison and to_stored(change.comparison)
    connection.execute(insert(model_changes), row)


def _want(connection: Connection, slot: Slot, change: Change) -> None:
    _append(connection, slot, change)
    upsert(connection, wanted_models, [slot._asdict() | {"version": change.version}])
    if slot.role == LIVE:
        as_shadow = slot.shadow._asdict() | {"version": change.version}
        connection.execute(delete(wanted_models).filter_by(**as_shadow))
