"""Throughput on one core.

All of a server's processes share one core, and wrk has the other. Every reply must be a 200, and
every health answer `ok` and the network's. The rows are post, get, get-postgresql, infer,
infer-json, and the peers. A ratio is of two runs of one round.
"""

from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import repeat

import numpy as np
import orjson

from benchmarks.figures import print_table, spread
from benchmarks.speed import furnace, live, peers, sites, wrk
from benchmarks.speed.windows import windows
from tuyere.api.v2.tensors import HEADER_LENGTH
from tuyere_models.tasks.health.windows import on_blast

HEALTH = "/v1/units/bf1/health"
LIVE_POSTS = 10  # a second, which is a hundred times a furnace's usual rate
V2_REPLY = peers.PEERS["mlserver"].expected
ALONE = ("post", "infer", "infer-json", "mlserver", "mlserver-raw")  # also on one connection


@contextmanager
def serving(log, postgresql=False):
    with sites.serving(furnace.plant(1), postgresql) as site:
        site.load("bf1", log.posts(furnace.HEALTH_PAST), ["health"])
        yield site


def posting(site):
    bodies, headers = [each.body for each in windows()], site.headers | sites.JSON
    title = "Tuyere, POST /health"
    return wrk.Contestant(title, site.port, site.pids, HEALTH, bodies, headers, sites.BY_NETWORK)


def getting(site, log, title):
    posts = partial(live.steadily, live.poster(site, log, repeat("bf1")), LIVE_POSTS)
    asked = HEALTH, [None], site.headers, sites.BY_NETWORK
    return wrk.Contestant(title, site.port, site.pids, *asked, meanwhile=posts)


def inferring(site):
    inputs = [
        {"name": name, "datatype": "FP32", "shape": each.shape}
        | {"parameters": {"binary_data_size": each.nbytes}}
        for name, each in windows()[0].tensors.items()
    ]
    head = orjson.dumps({"inputs": inputs, "parameters": {"binary_data_output": True}})
    bodies = [b"".join([head, *(t.tobytes() for t in each.tensors.values())]) for each in windows()]
    asked = "/v2/models/bf1.health/infer", bodies, site.headers | {HEADER_LENGTH: len(head)}
    return wrk.Contestant("Tuyere, V2 infer, binary", site.port, site.pids, *asked, V2_REPLY)


def inferring_json(site):
    """The very requests that MLServer gets."""
    bodies = [orjson.dumps(peers.PEERS["mlserver"].request(each)) for each in windows()]
    asked = "/v2/models/bf1.health/infer", bodies, site.headers | sites.JSON
    return wrk.Contestant("Tuyere, V2 infer, JSON", site.port, site.pids, *asked, V2_REPLY)


def answers(contestant, read):
    """The nine probabilities for every tenth window."""
    connection = sites.Connection(contestant.port, contestant.headers)
    with contestant.meanwhile():
        replies = [connection.ask(contestant.path, body)[1] for body in contestant.bodies[::10]]
    return on_blast(np.array([read(reply) for reply in replies], float))


def check_answers(site, rows):
    def graded(reply):
        return list(orjson.loads(reply)["result"]["probabilities"].values())

    readers = {"infer": lambda reply: np.frombuffer(reply[-4 * 9 :], "<f4")}
    for name, peer in peers.PEERS.items():
        readers[name] = lambda reply, peer=peer: peer.probabilities(orjson.loads(reply))
    readers["infer-json"] = readers["mlserver"]
    expected = answers(posting(site), graded)
    for name in rows.keys() & readers.keys():
        found = answers(rows[name], readers[name])
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-3, err_msg=name)


def measure(options):
    with ExitStack() as stack:
        enter, log = stack.enter_context, furnace.Log()
        others = {
            name: enter(peers.serving(name, peer.settings[0]))
            for name, peer in peers.PEERS.items()
            if options.wants(name) and not options.no_peers
        }
        site = enter(serving(log))
        ours = {
            "post": lambda: posting(site),
            "infer-json": lambda: inferring_json(site),
            "infer": lambda: inferring(site),
            "get": lambda: getting(site, log, "Tuyere, GET /health"),
            "get-postgresql": lambda: getting(
                enter(serving(log, True)), log, "Tuyere, GET /health, PostgreSQL and Redis"
            ),
        }
        rows = {name: made() for name, made in ours.items() if options.wants(name)} | others
        check_answers(site, rows)
        print(
            f"Medians of {options.runs} runs of {options.seconds} s, with the least and the most. "
            f"GET is beside {LIVE_POSTS} posts a second.\n"
        )
        race(rows, options, options.connections)
        if "mlserver-raw" in rows:  # one client never fills a batch, and would only wait for it
            rows["mlserver-raw"] = enter(peers.serving("mlserver-raw", {"workers": 0, "batch": 0}))
        race({name: each for name, each in rows.items() if name in ALONE}, options, 1)


def race(rows, options, connections):
    wrk.race(list(rows.values()), options, connections)
    rivals = [rows[name] for name in ("mlserver", "mlserver-raw") if name in rows]
    header = [f"Connections: {connections}", "Body, kB", *wrk.COLUMNS]
    table = []
    for each in rows.values():
        size = np.mean([len(body or b"") for body in each.bodies])
        against = [spread(np.divide(each.rates, rival.rates), 2) for rival in rivals]
        table.append([each.title, f"{size / 1000:.0f}", *each.cells(), *against])
    print_table([*header, *(f"Against {each.title}" for each in rivals)], table)
