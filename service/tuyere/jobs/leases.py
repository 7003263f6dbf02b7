"""This worker's leases: it takes its share of the units, renews them, and hands them over.

A worker that freezes may still finish a piece of work after its lease has passed to another. So a
leased job must do no harm if a piece is done twice.
"""

import os
import platform
import secrets
import time
from collections import Counter
from collections.abc import Callable, Mapping, Set

from tuyere.storage.database import Database
from tuyere.storage.leases import Lease, LeaseStore, Snapshot
from tuyere.storage.models import Refusal

# So that a source is read again within 30 s of its worker's death, and no ledger entry is lost.
LIFETIME_SECONDS = 15.0
_RENEWALS_A_LIFETIME = 3


def assign(snapshot: Snapshot, me: str) -> dict[Lease, str]:
    """The holders as worker `me` may leave them. Each job's units are shared evenly.

    A lease without a living holder goes to the worker that has the fewest of that job. Only its
    holder may pass on any other lease, so a holder always knows what it holds.
    """
    offers = snapshot.offers
    holders = {
        lease: worker
        for lease, worker in snapshot.holders.items()
        if lease in offers.get(worker, ())
    }
    load = Counter((lease.job, worker) for lease, worker in holders.items())

    def least_busy(lease: Lease) -> str:
        return min((load[lease.job, each], each) for each in offers if lease in offers[each])[1]

    for lease in sorted(set().union(*offers.values()) - holders.keys()):
        holders[lease] = least_busy(lease)
        load[lease.job, holders[lease]] += 1
    for lease in sorted(lease for lease, worker in holders.items() if worker == me):
        if load[lease.job, other := least_busy(lease)] + 1 < load[lease.job, me]:
            holders[lease] = other
            load[lease.job, me] -= 1
            load[lease.job, other] += 1
    return holders


class Leases:
    """One thread calls `update`. Any thread may call `holds`."""

    def __init__(self, database: Database, refusals: Callable[[], list[Refusal]] = list) -> None:
        """The worker's `refusals` are kept with its offers, so they go when it dies."""
        self._refusals, self._refused = refusals, list[Refusal]()
        self.worker = f"{platform.node()}-{os.getpid()}-{secrets.token_hex(4)}"
        self._store = LeaseStore(database, LIFETIME_SECONDS)
        self._offered: Set[Lease] = set()
        self._held: Set[Lease] = set()
        self._renewed = 0.0  # by the monotonic clock, just before the database noted it
        self._assignments: dict[str, int] = {}  # of all workers, at the last look

    def holds(self, lease: Lease) -> bool:
        """False too once the other workers may count this one as dead."""
        return lease in self._held and time.monotonic() < self._renewed + LIFETIME_SECONDS

    def refusals(self) -> list[list[Refusal]]:
        """Of each living worker. Another's are up to a second old."""
        return [*(self._store.refusals() | {self.worker: self._refusals()}).values()]

    def update(self, offers: Set[Lease]) -> None:
        """Offer to take these leases; without any, hand all over. Most calls only read."""
        if not (offers or self._offered):
            return
        started = time.monotonic()
        if offers != self._offered or self._refusals() != self._refused:
            self._reassign(offers)
        elif started >= self._renewed + LIFETIME_SECONDS / _RENEWALS_A_LIFETIME:
            if self._store.renew(self.worker):
                self._renewed = started
            else:
                self._reassign(offers)
        if offers and (seen := self._store.assignments()) != self._assignments:
            snapshot = self._store.snapshot()
            self._keep(snapshot.holders)
            if self.worker not in seen or assign(snapshot, self.worker) != snapshot.holders:
                self._reassign(offers)
            self._assignments = seen

    def _reassign(self, offers: Set[Lease]) -> None:
        started, holders, refused = time.monotonic(), {}, self._refusals()

        def reassign(snapshot: Snapshot) -> dict[Lease, str]:
            holders.update(assign(snapshot, self.worker))
            # It stops working on a lease before the commit lets another worker begin.
            self._held = {lease for lease in self._held if holders.get(lease) == self.worker}
            return holders

        self._assignments = {}  # if the commit fails, the next call reads what is held
        self._store.reassign(self.worker, offers, refused, reassign)
        self._keep(holders)
        self._offered, self._refused, self._renewed = offers, refused, started

    def _keep(self, holders: Mapping[Lease, str]) -> None:
        self._held = {lease for lease, worker in holders.items() if worker == self.worker}
