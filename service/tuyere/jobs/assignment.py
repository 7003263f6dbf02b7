"""Which worker should hold which lease. A plain function, with no I/O."""

from collections import Counter

from tuyere.storage.leases import Lease, Snapshot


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
