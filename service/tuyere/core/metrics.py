"""Prometheus counters. With several workers, each counts in a file, and a scrape adds them up.

Every label has few possible values: it is a route's name, for example, and never a path.
"""

import os
from collections.abc import Callable, Iterable
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, disable_created_metrics
from prometheus_client.multiprocess import MultiProcessCollector

disable_created_metrics()  # type: ignore[no-untyped-call]
_OWN = CollectorRegistry()
_SLOT = ("unit", "task", "role")


def _by_labels(name: str, meaning: str, *labels: str) -> Callable[..., Counter]:
    """A counter whose series are cached, since looking one up takes longer than counting does."""
    return cache(Counter(f"tuyere_{name}", meaning, labels, registry=_OWN).labels)


REQUESTS = _by_labels("requests", "HTTP requests, without the probes", "route", "status")
LATENCY = cache(
    Histogram(
        "tuyere_request_seconds",
        "From a request's headers to the end of its reply",
        ["route"],
        registry=_OWN,
        buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10),
    ).labels
)
ANSWERS = _by_labels("answers", "Answers, withheld or not", *_SLOT, "source")
WITHHELD = _by_labels("withheld", "Withheld answers, by reason", *_SLOT, "source", "code")
STEPS_MISSED = _by_labels("steps_missed", "Steps that the ledger had no time for", *_SLOT)
SHADOW_DROPPED = _by_labels("shadow_dropped", "Questions that a shadow had no time for", *_SLOT[:2])
CACHE_HITS = Counter("tuyere_cache_hits", "Windows of samples that were in memory", registry=_OWN)
CACHE_MISSES = Counter("tuyere_cache_misses", "Windows of samples read from SQL", registry=_OWN)


def counted() -> Iterable[Metric]:
    """The totals of all workers of this server, dead ones included."""
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        totals: Iterable[Metric] = MultiProcessCollector(None).collect()  # type: ignore[no-untyped-call]
        return totals
    return _OWN.collect()
