"""Bundles, the wanted version of each unit's tasks, and who changed it when."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from sqlalchemy import Connection, delete, func, insert, select

from tuyere.errors import ConflictError, NotFoundError
from tuyere.storage.database import Database, insert_new, revise, upsert
from tuyere.storage.schema import bundles, model_changes, wanted_models
from tuyere_models.bundle import Bundle, Manifest
from tuyere_models.errors import quoted
from tuyere_models.times import now

LIVE, SHADOW = "live", "shadow"
_CHANGES_SO_FAR = select(func.count()).select_from(model_changes)


class Slot(NamedTuple):
    unit: str
    task: str
    role: str = LIVE

    @property
    def shadow(self) -> "Slot":
        return Slot(self.unit, self.task, SHADOW)


@dataclass(frozen=True)
class Change:
    action: Literal["upload", "promote", "rollback", "shadow", "unshadow"]
    version: str
    who: str
    time: int
    note: str | None = None
    overrode: str | None = None  # the objection that the note sets aside


def promoted(changes: Iterable[Change]) -> list[str]:
    """The live version, last, after those that rollbacks would return to in turn."""
    stack = []
    for change in changes:
        if change.action == "promote":
            stack.append(change.version)
        elif change.action == "rollback":
            stack.pop()
    return stack


def shadowed(changes: Iterable[Change]) -> str | None:
    """The shadow version. Becoming live ends its time as one."""
    version = None
    for change in changes:
        if change.action == "shadow":
            version = change.version
        elif change.version == version and change.action != "upload":
            version = None
    return version


class ModelStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, slot: Slot, bundle: Bundle, content: bytes, who: str) -> None:
        manifest = bundle.manifest.model_dump_json()
        row = {"version": bundle.version, "manifest": manifest, "content": content}
        with self._database.writing() as connection:
            insert_new(connection, bundles, [row])  # before the lock, which live posts wait for
            revise(connection, slot.unit)
            if all(change.version != bundle.version for change in _changes(connection, slot)):
                _append(connection, slot, Change("upload", bundle.version, who, now()))

    def promote(
        self, slot: Slot, version: str, who: str, note: str | None, overrode: str | None = None
    ) -> None:
        with self._database.writing() as connection:
            revise(connection, slot.unit)
            if promoted(_changes(connection, slot))[-1:] != [version]:
                _want(connection, slot, Change("promote", version, who, now(), note, overrode))

    def shadow(self, slot: Slot, version: str, who: str, note: str | None) -> None:
        with self._database.writing() as connection:
            revise(connection, slot.unit)
            if shadowed(_changes(connection, slot)) != version:
                _want(connection, slot.shadow, Change("shadow", version, who, now(), note))

    def unshadow(self, slot: Slot, who: str) -> str | None:
        """Returns the version that was the shadow."""
        with self._database.writing() as connection:
            revise(connection, slot.unit)
            if version := shadowed(_changes(connection, slot)):
                _append(connection, slot, Change("unshadow", version, who, now()))
                connection.execute(delete(wanted_models).filter_by(**slot.shadow._asdict()))
            return version

    def roll_back(self, slot: Slot, version: str, who: str) -> None:
        """To `version`, which must still be the one before the live one."""
        with self._database.writing() as connection:
            revise(connection, slot.unit)
            if promoted(_changes(connection, slot))[-2:-1] != [version]:
                raise ConflictError("the live version was changed meanwhile: look, and try again")
            _want(connection, slot, Change("rollback", version, who, now()))

    def wanted(self, role: str) -> dict[Slot, str]:
        with self._database.reading() as connection:
            rows = connection.execute(select(wanted_models).filter_by(role=role))
            return {Slot(row.unit, row.task, row.role): row.version for row in rows}

    def changes_so_far(self) -> int:
        """While it stays the same, so do the wanted versions."""
        with self._database.reading() as connection:
            return connection.execute(_CHANGES_SO_FAR).scalar_one()

    def changes(self, slot: Slot) -> list[Change]:
        with self._database.reading() as connection:
            return _changes(connection, slot)

    def manifests(self, versions: Iterable[str]) -> dict[str, Manifest]:
        query = select(bundles.c.version, bundles.c.manifest).where(bundles.c.version.in_(versions))
        with self._database.reading() as connection:
            rows = connection.execute(query)
            return {row.version: Manifest.model_validate_json(row.manifest) for row in rows}

    def require(self, slot: Slot, version: str) -> None:
        """That it was uploaded for this unit and task."""
        with self._database.reading() as connection:
            _require(connection, slot, version)

    def content(self, slot: Slot, version: str) -> bytes:
        """A bundle that was uploaded for this unit and task."""
        with self._database.reading() as connection:
            _require(connection, slot, version)
            query = select(bundles.c.content).where(bundles.c.version == version)
            return bytes(connection.execute(query).scalar_one())


def _require(connection: Connection, slot: Slot, version: str) -> None:
    if all(change.version != version for change in _changes(connection, slot)):
        raise NotFoundError(f"{slot.unit} has no {slot.task} version {quoted(version)}", "version")


def _changes(connection: Connection, slot: Slot) -> list[Change]:
    query = select(model_changes).filter_by(unit=slot.unit, task=slot.task)
    rows = connection.execute(query.order_by(model_changes.c.id))
    return [
        Change(row.action, row.version, row.who, row.time, row.note, row.overrode) for row in rows
    ]


def _append(connection: Connection, slot: Slot, change: Change) -> None:
    connection.execute(
        insert(model_changes), {"unit": slot.unit, "task": slot.task, **vars(change)}
    )


def _want(connection: Connection, slot: Slot, change: Change) -> None:
    _append(connection, slot, change)
    upsert(connection, wanted_models, [slot._asdict() | {"version": change.version}])
    if slot.role == LIVE:
        risen = slot.shadow._asdict() | {"version": change.version}
        connection.execute(delete(wanted_models).filter_by(**risen))
