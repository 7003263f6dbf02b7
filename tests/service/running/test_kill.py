"""kill -9 in the middle of ingestion."""

import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import httpx
import numpy as np
import orjson

from tests import record
from tests.forks import Site
from tests.plants import PLANT, T0
from tuyere_models.core.times import MINUTE, iso, iso_each

KILLS, ROWS, TAGS = 20, 300, ("oxygen_enrichment", "co", "co2", "h2")
SAMPLES = "/v1/units/bf2/samples"


def times(number):
    return iso_each(T0 + MINUTE * (number * ROWS + np.arange(ROWS)))


def value(number):
    return 1 + number / 4096


def test_no_acknowledged_sample_is_lost_and_no_request_is_half_stored(tmp_path, backend):
    site, chance = Site(tmp_path, PLANT, **backend), random.Random(0)
    numbers, acknowledged, cut_off = count(), set(), set()

    def post(client, flowing):
        for number in numbers:
            body = {"time": times(number), "values": dict.fromkeys(TAGS, [value(number)] * ROWS)}
            try:
                client.post(SAMPLES, content=orjson.dumps(body)).raise_for_status()
            except httpx.TransportError:
                cut_off.add(number)
                return
            acknowledged.add(number)
            flowing.set()

    for _ in range(KILLS):
        with site.serving() as client, ThreadPoolExecutor() as pool:
            flowing = threading.Event()
            posters = [pool.submit(post, client, flowing) for _ in range(3)]
            flowing.wait(60)
            time.sleep(chance.uniform(0, 0.1))
            client.server.kill()
        assert flowing.is_set() and [each.result() for each in posters] == [None] * 3

    with site.database() as database:
        stored = Counter(record.stored(database, "bf2").values())
    assert set(stored.values()) == {ROWS * len(TAGS)}
    assert set(map(value, acknowledged)) <= stored.keys() <= set(map(value, acknowledged | cut_off))
    assert set(map(value, cut_off)) - stored.keys()  # so some were killed before their commit

    with site.serving() as client:  # and the service shows what the table holds
        span = {"from": iso(T0), "to": times(max(cut_off))[-1]}
        shown = client.get(SAMPLES, params=span).json()["values"]["h2"]
    assert shown == [each for each in sorted(stored) for _ in range(ROWS)]
