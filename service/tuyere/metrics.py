"""What a worker counts. With several workers, each counts in a file, and a scrape adds them up.

Every label comes from a closed set: a route's name, never a path.
"""

import os
from collections.abc import Iterable

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, disable_created_metrics
from prometheus_client.multiprocess import MultiProcessCollector

disable_created_metrics()  # type: ignore[no-untyped-call]
_OWN = CollectorRegistry()
_SLOT = ("unit", "task", "role")


def _counter(name: str, meaning: str, *labels: str) -> Counter:
    return Counter(name, meaning, labels, namespace="tuyere", registry=_OWN)


REQUESTS = _counter("requests", "HTTP requests, without the probes", "route", "status")
LATENCY = Histogram(
    "tuyere_request_seconds",
    "From a request's headers to the end of its reply",
    ["route"],
    registry=_OWN,
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10),
)
ANSWERS = _counter("answers", "Answers, withheld or not", *_SLOT, "source")
WITHHELD = _counter("withheld", "Withheld answers, by reason", *_SLOT, "source", "code")
CACHE_HITS = _counter("cache_hits", "Hours of samples that were read from the cache")
CACHE_MISSES = _counter("cache_misses", "Hours of samples that were read from SQL")
SHADOW_DROPPED = _counter("shadow_dropped", "Questions that a shadow had no time for", *_SLOT[:2])


def counted() -> Iterable[Metric]:
    """The totals of all workers of this server, dead ones included."""
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        totals: Iterable[Metric] = MultiProcessCollector(None).collect()  # type: ignore[no-untyped-call]
        return totals
    return _OWN.collect()
