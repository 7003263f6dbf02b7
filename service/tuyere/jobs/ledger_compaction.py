"""Packs a slot's newest ledger entries into blocks, once they are many or old enough."""

import time

from tuyere.core.clock import Clock
from tuyere.jobs.scheduler import IsMine
from tuyere.storage.database import Database
from tuyere.storage.ledger_blocks import MAX_ENTRIES
from tuyere.storage.ledger_compaction import backlogs, compact_block
from tuyere_models.core.times import HOUR

MAX_AGE = 6 * HOUR  # a furnace's rows then take 1.4 MB, and longer blocks would save little
_TURN_SECONDS = 3  # units that began together fall due together, and must leave time for answers


def compact_ledger(database: Database, clock: Clock, is_mine: IsMine = lambda unit: True) -> None:
    ends = time.monotonic() + _TURN_SECONDS
    for slot, entries, oldest in sorted(backlogs(database), key=lambda each: each.oldest):
        if is_mine(slot.unit) and (entries >= MAX_ENTRIES or clock(slot.unit) - oldest >= MAX_AGE):
            while entries > 0 and (moved := compact_block(database, slot)):
                entries -= moved
                if time.monotonic() > ends:
                    return
