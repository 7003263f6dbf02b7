"""The peers' settings that were tried.

Throughout: uvloop and httptools, one runtime thread, and no access log, metrics or compression.
"""

from contextlib import ExitStack

from benchmarks.figures import print_table
from benchmarks.speed import peers, wrk


def measure(options):
    for name in filter(options.wants, peers.PEERS):
        tried = peers.PEERS[name].settings
        with ExitStack() as stack:
            servers = [stack.enter_context(peers.serving(name, each)) for each in tried]
            wrk.race(servers, options, options.connections)
        rows = [[each, *server.cells()] for each, server in zip(tried, servers, strict=True)]
        print_table([servers[0].title, *wrk.COLUMNS], rows)
