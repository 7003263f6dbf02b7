"""Throughput on one core.

All of a server's processes share one core, and wrk has the other. Every reply must be a 200, and
every health answer `ok` and the network's. The rows are post, get, get-postgresql, infer,
infer-json, and the peers. A ratio is of two runs of one round.
"""

from contextlib import ExitStack
from functools import partial
from itertools import repeat

import numpy as np
import orjson

from benchmarks.figures import print_table, spread, times
from benchmarks.speed import furnace, live, peers, sites, wrk
from benchmarks.speed.windows import windows
from tuyere.api.v2.tensors import HEADER_LENGTH
from tuyere_models.tasks.health.windows import on_blast

HEALTH = "/v1/units/bf1/health"
LIVE_POSTS = 10  # a second, which is a hundred times a furnace's usual rate
MODEL_SERVERS = ("mlserver", "bentoml", "litserve")  # FastAPI is shown, and is no model server


def posting(site):
    bodies, headers = [each.body for each in windows()], site.headers | peers.JSON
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
    return wrk.Contestant("Tuyere, V2 infer, binary", site.port, site.pids, *asked)


def inferring_json(site):
    """The very requests that MLServer gets."""
    bodies = [orjson.dumps(peers.PEERS["mlserver"].request(each.tensors)) for each in windows()]
    asked = "/v2/models/bf1.health/infer", bodies, site.headers | peers.JSON
    return wrk.Contestant("Tuyere, V2 infer, JSON", site.port, site.pids, *asked)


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
        others = {
            name: stack.enter_context(peers.serving(name, peer.settings[0]))
            for name, peer in peers.PEERS.items()
            if options.wants(name) and not options.no_peers
        }
        log = furnace.Log()

        def serve(**storage):
            stored = {"bf1": log.batch(furnace.PAST)}
            return stack.enter_context(sites.serving(furnace.plant(1), stored, **storage))

        site = serve()
        ours = {
            "post": lambda: posting(site),
            "get": lambda: getting(site, log, "Tuyere, GET /health"),
            "get-postgresql": lambda: getting(
                serve(postgresql=True), log, "Tuyere, GET /health, PostgreSQL and Redis"
            ),
            "infer": lambda: inferring(site),
            "infer-json": lambda: inferring_json(site),
        }
        rows = {name: made() for name, made in ours.items() if options.wants(name)} | others
        check_answers(site, rows)
        wrk.race(list(rows.values()), options)
    report(rows, options)


def report(rows, options):
    print(
        f"Medians of {options.runs} runs of {options.seconds} s on {options.connections} "
        f"connections, with the least and the most. GET is beside {LIVE_POSTS} posts a second.\n"
    )
    header, table = ["", "Body, kB", *wrk.COLUMNS], []
    rivals = [rows[name] for name in MODEL_SERVERS if name in rows]
    if fastest := max(rivals, key=lambda each: np.median(each.rates), default=None):
        header += [f"Rate against {fastest.title}", "p99 against it"]
    for each in rows.values():
        size = np.mean([len(body or b"") for body in each.bodies])
        table.append([each.title, f"{size / 1000:.0f}", *each.cells()])
        if fastest:
            table[-1].append(spread(np.divide(each.rates, fastest.rates), 2))
            table[-1].append(times(np.median(np.divide(each.p99s, fastest.p99s))))
    print_table(header, table)
