"""Gives each field of line protocol a tag of its own.

A field's plain name leaves out what seldom matters, so two fields may want the same one. SQL keeps
whose each name is, and the field that comes later takes a longer one.
"""

import hashlib
from collections.abc import Collection, Container, Mapping
from typing import TypeAlias

import orjson
import structlog

from tuyere.core.clock import Clock
from tuyere.ingest.line_protocol.fields import Field
from tuyere.storage.events import FIELD_OWNERS, EventStore
from tuyere.storage.record.heads import MAX_TAGS
from tuyere_models.data.events import Event
from tuyere_models.files.samples import MAX_NAME
from tuyere_models.plant.unit import Unit, fold

log = structlog.get_logger()

Owners: TypeAlias = dict[str, str]  # by tag, its field's fingerprint


def give_tags(
    fields: Collection[Field], owners: Owners, unit_name: str, mapped: Container[str]
) -> dict[Field, str]:
    """Enters new names in `owners`. A field is left out if there is no room for its name."""
    tags, own_series = {}, (fold(unit_name), ())

    def is_units_own(field: Field) -> bool:
        return (fold(field.series.measurement), field.series.tags) == own_series

    for field in sorted(fields, key=is_units_own, reverse=True):  # it has the first choice
        (measurement, pairs), key = field
        mark = hashlib.sha256(orjson.dumps([measurement, pairs, key])).hexdigest()[:12]
        plain, full = fold(key), fold(".".join([measurement, *dict(pairs).values(), key]))
        names = [full] if pairs or full in mapped else [plain, full]
        free = [n for n in names if 0 < len(n) <= MAX_NAME and owners.get(n, mark) == mark]
        tag = free[0] if free else f"{full[: MAX_NAME - len(mark) - 1]}~{mark}"
        if tag in owners or len(owners) < MAX_TAGS:
            owners[tag], tags[field] = mark, tag
    return tags


class FieldNames:
    """One for each worker."""

    def __init__(self, units: Mapping[str, Unit], events: EventStore, clock: Clock) -> None:
        self._units, self._events, self._clock = units, events, clock
        self._known: dict[str, dict[Field, str]] = {}  # by unit; a name never changes hands

    def known(self, unit: str, fields: Collection[Field]) -> list[str | None] | None:
        """As `look_up`, if that needs no SQL."""
        tags = list(map(self._known.get(unit, {}).get, fields))
        return tags if all(tags) else None

    def look_up(self, unit: str, fields: Collection[Field]) -> list[str | None]:
        """Each field's tag, or None if the unit has no room for it."""
        with self._events.locked(unit) as transaction:
            events = self._events.log(unit, FIELD_OWNERS, transaction)
            stored, now = events.newest(), self._clock(unit)
            before: Owners = dict(stored.body["owners"]) if stored else {}
            tags = give_tags(fields, owners := dict(before), unit, self._units[unit].tags)
            if owners != before:
                events.write(Event(FIELD_OWNERS, "all", now, {"owners": owners}), now, stored)
        self._known.setdefault(unit, {}).update(tags)
        if new := [tag for tag in owners if tag not in before]:
            log.info("line protocol brought new tags", unit=unit, count=len(new), tags=new[:50])
        return list(map(tags.get, fields))
