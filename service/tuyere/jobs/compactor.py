"""Keeps the units' logs short. Every worker does so, and two that meet do no harm."""

import time

from tuyere.storage import schema
from tuyere.storage.database import Database
from tuyere.storage.record.compaction import compact, due
from tuyere_models.core.times import now

_TURN_SECONDS = 0.5  # so that a fleet whose logs fill together leaves time for answers
_VACUUM_SHARE = 0.05  # of the time


class Compactor:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._has_deleted, self._next_vacuum = False, 0.0

    def compact_due(self) -> None:
        failures, ends = [], time.monotonic() + _TURN_SECONDS
        for unit in due(self._database, now()):
            try:
                compact(self._database, unit)
                self._has_deleted = True
            except Exception as error:  # one unit's fault must not let the others' logs grow
                failures.append(error)
            if time.monotonic() > ends:
                break
        if self._has_deleted and (began := time.monotonic()) >= self._next_vacuum:
            self._database.reuse_space(schema.sample_log, schema.blocks, schema.units)
            self._has_deleted = False
            self._next_vacuum = began + (time.monotonic() - began) / _VACUUM_SHARE
        if failures:
            raise ExceptionGroup("logs were not compacted", failures)
