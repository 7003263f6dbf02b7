"""This worker's leases: it takes its share of the units, renews them, and hands them over.

A worker that freezes may still finish a piece of work after its lease has passed to another. So a
leased job must do no harm if a piece is done twice.
"""

import os
import platform
import secrets
import time
from collections.abc import Mapping, Set

from tuyere.jobs.assignment import assign
from tuyere.storage.database import Database
from tuyere.storage.leases import Lease, LeaseStore, Snapshot

# Shorter than the shortest step of a model, a minute, so that a takeover loses no ledger entry.
LIFETIME_SECONDS = 30.0
_RENEWALS_A_LIFETIME = 3


class Leases:
    """One thread calls `update`. Any thread may call `holds`."""

    def __init__(self, database: Database) -> None:
        self.worker = f"{platform.node()}-{os.getpid()}-{secrets.token_hex(4)}"
        self._store = LeaseStore(database, LIFETIME_SECONDS)
        self._offered: Set[Lease] = set()
        self._held: Set[Lease] = set()
        self._renewed = 0.0  # by the monotonic clock, just before the database noted it
        self._renewals: dict[str, int] = {}  # of all workers, at the last look

    def holds(self, lease: Lease) -> bool:
        """False too once the other workers may count this one as dead."""
        return lease in self._held and time.monotonic() < self._renewed + LIFETIME_SECONDS

    def update(self, offers: Set[Lease]) -> None:
        """Offer to take these leases; without any, hand all over. Most calls only read."""
        if not (offers or self._offered):
            return
        is_due = time.monotonic() >= self._renewed + LIFETIME_SECONDS / _RENEWALS_A_LIFETIME
        if is_due or offers != self._offered:
            self._renew(offers)
        if offers and (renewals := self._store.renewals()) != self._renewals:
            snapshot = self._store.snapshot()
            self._keep(snapshot.holders)
            if self.worker not in renewals or assign(snapshot, self.worker) != snapshot.holders:
                self._renew(offers)
            self._renewals = renewals

    def _renew(self, offers: Set[Lease]) -> None:
        started, holders = time.monotonic(), {}

        def reassign(snapshot: Snapshot) -> dict[Lease, str]:
            holders.update(assign(snapshot, self.worker))
            # It stops working on a lease before the commit lets another worker begin.
            self._held = {lease for lease in self._held if holders.get(lease) == self.worker}
            return holders

        self._renewals = {}  # if the commit fails, the next call reads what is held
        self._store.renew(self.worker, offers, reassign)
        self._keep(holders)
        self._offered, self._renewed = offers, started

    def _keep(self, holders: Mapping[Lease, str]) -> None:
        self._held = {lease for lease, worker in holders.items() if worker == self.worker}
