"""Imports, their undoing, and withdrawals of values. Each is logged before it changes anything."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum

from sqlalchemy import Connection, insert, select, update

from tuyere.core.errors import ConflictError
from tuyere.storage.database import Database
from tuyere.storage.events import remove_imported
from tuyere.storage.record import editing
from tuyere.storage.schema import data_changes
from tuyere_models.core.progress import Progress, quietly
from tuyere_models.core.times import iso


class Action(StrEnum):
    IMPORT = "import"
    UNDO = "undo"
    WITHDRAWAL = "withdrawal"


@dataclass(frozen=True)
class Change:
    """A row of `data_changes`."""

    id: int
    unit: str
    action: str
    subject: str
    who: str
    time: int
    first: int | None
    last: int | None
    count: int
    finished: bool


class DataChanges:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self, unit: str) -> list[Change]:
        """The oldest first."""
        query = select(data_changes).filter_by(unit=unit).order_by(data_changes.c.id)
        return [Change(*row) for row in self._database.rows(query)]

    def undoings(self, unit: str) -> dict[int, Change]:
        """By the id of the import that each takes out."""
        with self._database.reading() as connection:
            return _undoings(connection, unit)

    def begin(self, unit: str, action: Action, subject: str, who: str, now: int) -> int:
        with self._database.locked(unit) as connection:
            return _begin(connection, unit, action, subject, who, now)

    def finish(self, number: int) -> Change:
        with self._database.writing() as connection:
            connection.execute(update(data_changes).filter_by(id=number).values(finished=True))
            return _read(connection, number)

    def withdraw(
        self, unit: str, tags: Collection[str], span: tuple[int, int], who: str, now: int
    ) -> Change:
        """Takes back the values of those tags in the span, or of all tags if none is named."""
        with self._database.locked(unit) as connection:
            subject, (first, last) = ", ".join(sorted(tags)), span
            same = {"unit": unit, "action": Action.WITHDRAWAL.value, "subject": subject, "who": who}
            cut_off = select(data_changes.c.id).filter_by(
                **same, first=first, last=last, finished=False
            )
            number = connection.scalar(cut_off) or _begin(
                connection, unit, Action.WITHDRAWAL, subject, who, now
            )
            add_to(connection, number, 0, span)

        def count(connection: Connection, values: int, *_: int) -> None:
            add_to(connection, number, values, span)

        editing.withdraw(self._database, unit, tags, span, who, now, count)
        return self.finish(number)

    def undo(self, imported: Change, who: str, now: int, progress: Progress = quietly) -> Change:
        """One that was cut off is taken up again."""
        unit = imported.unit
        with self._database.locked(unit) as connection:
            begun = _undoings(connection, unit).get(imported.id)
            if begun and begun.finished:
                when = f"by {begun.who} at {iso(begun.time)}"
                raise ConflictError(f"import {imported.id} was undone already, {when}")
            subject = str(imported.id)
            number = begun.id if begun else _begin(connection, unit, Action.UNDO, subject, who, now)
            imported = _read(connection, imported.id)  # if it is still running, it stops here
        span = imported.first or 0, imported.last or 0

        def count(connection: Connection, values: int, done: int, total: int) -> None:
            add_to(connection, number, values, span)
            progress("Taking the import out", done, total)

        editing.remove_author(self._database, unit, -imported.id, span, count)
        while True:
            with self._database.locked(unit) as connection:
                if (changed := remove_imported(connection, unit, imported.id)) is None:
                    break
                add_to(connection, number, changed, span)
        return self.finish(number)


def add_to(connection: Connection, number: int, count: int, span: tuple[int, int]) -> None:
    """Notes a part of a change, in the part's own transaction. The caller holds the unit's lock."""
    change = _read(connection, number)
    if change.action == Action.IMPORT and (undo := _undoings(connection, change.unit).get(number)):
        raise ConflictError(f"this import has been undone by {undo.who}, and stops")
    first, last = min(change.first or span[0], span[0]), max(change.last or span[1], span[1])
    values = {"count": change.count + count, "first": first, "last": last}
    connection.execute(update(data_changes).filter_by(id=number).values(values))


def _begin(
    connection: Connection, unit: str, action: Action, subject: str, who: str, now: int
) -> int:
    row = {"unit": unit, "action": action.value, "subject": subject, "who": who, "time": now}
    added = insert(data_changes).values(row | {"count": 0, "finished": False})
    number: int = connection.execute(added.returning(data_changes.c.id)).scalar_one()
    return number


def _read(connection: Connection, number: int) -> Change:
    return Change(*connection.execute(select(data_changes).filter_by(id=number)).one())


def _undoings(connection: Connection, unit: str) -> dict[int, Change]:
    rows = connection.execute(select(data_changes).filter_by(unit=unit, action=Action.UNDO.value))
    return {int(row.subject): Change(*row) for row in rows}
